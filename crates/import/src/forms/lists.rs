//! Lists of numbers: Go's slices, Java's signed arrays, C's and Python's lists, and Node's Buffer.

use super::likeness::likeness;
use super::scan::{Find, Scan, Standing, split_while};
use super::{Form, Run};
use crate::ImportError;

const NODE_BUFFER: &str = "<Buffer";
/// Just before a list, these say that it is one of bytes.
const BYTE_TYPES: [&str; 6] = ["[]byte", "[]uint8", "byte[]", "Uint8Array", "Buffer", "char "];
const TYPE_REACH_BYTES: usize = 32;
/// Fewer numbers in a row, with no brackets around them, are just words.
const MIN_BARE_ITEMS: usize = 4;

pub(super) struct List<'a> {
    /// Each with whether it starts a line.
    items: Vec<(&'a str, bool)>,
    is_closed: bool,
    /// The count in Node's `... 124 more bytes`.
    left_out: Option<&'a str>,
    pub after: &'a str,
}

pub(super) fn find(scan: &mut Scan<'_>) {
    let text = scan.text;
    let mut rest = text;
    while let Some(at) = rest.find(['[', '{', '(', '<', '0']) {
        let start = &rest[at..];
        rest = if let Some(inside) = start.strip_prefix(NODE_BUFFER) {
            take(scan, start, List::parse(inside, true))
        } else if start.starts_with(['[', '{', '(']) {
            take(scan, start, List::parse(&start[1..], true))
        } else if start.starts_with('0') && opens_bare_list(&text[..scan.order(start)], start) {
            take(scan, start, List::parse(start, false))
        } else {
            &start[1..]
        };
    }
}

fn opens_bare_list(before: &str, start: &str) -> bool {
    let next_item = |rest, _| {
        let (item, rest) = split_while(split_while(rest, |it| b" \t,".contains(&it)).1, is_in_item);
        is_item(item).then_some(rest)
    };
    (before.is_empty() || before.ends_with([' ', '\t', '\n', '=', '"', '\'', '`']))
        && start[1..].starts_with([' ', '\t', ','])
        && (0..MIN_BARE_ITEMS).try_fold(start, next_item).is_some()
}

/// Offers the list in the radix that suits it, and returns the text after it.
fn take<'a>(scan: &mut Scan<'a>, start: &'a str, list: List<'a>) -> &'a str {
    if list.items.len() < 2 {
        return &start[1..];
    }
    let span = scan.order(start)..scan.order(list.after);
    let is_buffer = start.starts_with(NODE_BUFFER);
    let before = scan.before(span.start, TYPE_REACH_BYTES);
    let is_declared =
        is_buffer || list.is_closed && BYTE_TYPES.iter().any(|it| before.contains(it));
    let standing = if is_declared { Standing::Declared } else { scan.standing(&span) };

    // Nobody pads decimal bytes with zeros, and nobody writes hex ones with a sign or three digits.
    let is_only_hex = |item: &str| {
        item.len() > 1 && item.starts_with('0') && !item.contains(['x', 'X'])
            || item.starts_with(|it: char| it.is_ascii_alphabetic())
    };
    let is_hex = is_buffer || list.items.iter().all(|(item, _)| item.contains(['x', 'X']));
    let is_hex = is_hex || list.items.iter().any(|(item, _)| is_only_hex(item));
    let [decimal, hex] = [(Form::DECIMAL, 10), (Form::HEX, 16)].map(|(form, radix)| {
        let is_tried = scan.allows(form) && !(is_hex && form == Form::DECIMAL);
        is_tried.then(|| list.run(scan, radix))
    });
    let line = scan.line(start);
    let mut notes = Vec::from_iter(list.left_out.map(|count| {
        format!("Node left out the last {count} bytes on line {line}. Print `toString(\"hex\")`.")
    }));
    let (form, run) = match (decimal, hex) {
        (Some(Ok(decimal)), Some(Ok(hex))) if decimal.bytes != hex.bytes => {
            let is_hex = likeness(&hex.bytes) > likeness(&decimal.bytes);
            let (taken, other) = if is_hex { ("hex", "decimal") } else { ("decimal", "hex") };
            let why = if likeness(&hex.bytes) == likeness(&decimal.bytes) {
                "which is how programs print them"
            } else {
                "which fits Kafka better"
            };
            notes.push(format!(
                "The numbers on line {line} could be {other}. They were read as {taken}, {why}."
            ));
            if is_hex { (Form::HEX, hex) } else { (Form::DECIMAL, decimal) }
        }
        (Some(Ok(run)), _) => (Form::DECIMAL, run),
        (_, Some(Ok(run))) => (Form::HEX, run),
        (Some(Err(stray)), _) | (_, Some(Err(stray))) => {
            let opens_with_zero = list.items[0].0.trim_matches(['0', 'x']).is_empty();
            if is_declared || standing == Standing::Alone && list.is_closed && opens_with_zero {
                scan.fault(stray, ImportError::new(format!("{stray} does not fit in a byte")));
            }
            return list.after;
        }
        (None, None) => return list.after,
    };
    if !list.is_closed && start.starts_with(['[', '{', '<']) {
        notes.push(format!("The list on line {line} stops after {} bytes.", run.bytes.len()));
    }
    scan.offer(Find::new(form, vec![run], span, standing).noting(notes));
    list.after
}

impl<'a> List<'a> {
    /// Reads items up to a closing bracket, or as far as they go.
    pub(super) fn parse(mut rest: &'a str, has_brackets: bool) -> Self {
        let mut list = Self { items: Vec::new(), is_closed: false, left_out: None, after: rest };
        // How the list stood before its latest line, which may turn out to be other text.
        let mut before_line = None;
        loop {
            let (breaks, start) = skip_separators(rest);
            if has_brackets && start.starts_with([']', '}', ')', '>']) {
                return Self { is_closed: true, after: &start[1..], ..list };
            }
            if let Some((count, after)) = left_out(start) {
                (list.left_out, list.after, rest) = (Some(count), after, after);
                continue;
            }
            let (item, after) = split_while(start, is_in_item);
            let ends_word = !after.starts_with([':', '/', '_']);
            if !(is_item(item) && ends_word) || breaks > 1 && !has_brackets {
                if let Some((count, after)) =
                    before_line.filter(|_| breaks == 0 && !item.is_empty())
                {
                    list.items.truncate(count);
                    list.after = after;
                }
                return list;
            }
            if breaks > 0 && !list.items.is_empty() {
                before_line = Some((list.items.len(), list.after));
            }
            list.items.push((item, breaks > 0));
            (list.after, rest) = (after, after);
        }
    }

    /// Fails with the first item that is no byte. `0x` overrides the radix.
    pub(super) fn run(&self, scan: &Scan<'_>, radix: u32) -> Result<Run, &'a str> {
        let mut run = Run::default();
        for &(item, starts_line) in &self.items {
            let value = match item.strip_prefix("0x").or(item.strip_prefix("0X")) {
                Some(digits) => i16::from_str_radix(digits, 16).ok(),
                None if radix == 16 && (item.len() > 2 || item.starts_with('-')) => None,
                None => i16::from_str_radix(item, radix).ok(),
            };
            let byte = value.filter(|value| (-128..=255).contains(value)).ok_or(item)? as u8;
            // Inside brackets, a line break says nothing about where frames start.
            if run.bytes.is_empty() || starts_line && !self.is_closed {
                run.push(scan.order(item), &[byte]);
            } else {
                run.bytes.push(byte);
            }
        }
        Ok(run)
    }
}

fn is_in_item(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'-'
}

fn is_item(word: &str) -> bool {
    let is_hex = |digits: &str| {
        matches!(digits.len(), 1 | 2) && digits.bytes().all(|byte| byte.is_ascii_hexdigit())
    };
    let digits = word.strip_prefix('-').unwrap_or(word);
    is_hex(word.strip_prefix("0x").or(word.strip_prefix("0X")).unwrap_or(word))
        || matches!(digits.len(), 1..=3) && digits.bytes().all(|byte| byte.is_ascii_digit())
}

/// Skips blanks, commas, casts and short comments, and counts the line breaks among them.
fn skip_separators(mut rest: &str) -> (usize, &str) {
    const MAX_COMMENT_BYTES: usize = 120;
    const MAX_COMMENTS: usize = 8;
    let mut breaks = 0;
    for _ in 0..MAX_COMMENTS {
        let (gap, start) = split_while(rest, |byte| b" \t\n,".contains(&byte));
        breaks += gap.matches('\n').count();
        let up_to = |end: &[u8]| {
            start.as_bytes().windows(end.len()).take(MAX_COMMENT_BYTES).position(|it| it == end)
        };
        let skipped = match start.as_bytes() {
            [b'/', b'*', ..] => up_to(b"*/").map(|at| at + 2),
            [b'/', b'/', ..] => up_to(b"\n"),
            _ => start.starts_with("(byte)").then_some("(byte)".len()),
        };
        let Some(skipped) = skipped else { return (breaks, start) };
        rest = &start[skipped..];
    }
    (breaks, rest)
}

/// Reads `... 124 more bytes` or `... 74 more items`.
fn left_out(text: &str) -> Option<(&str, &str)> {
    let rest = text.strip_prefix("... ").or(text.strip_prefix("… "))?;
    let (count, rest) = split_while(rest, |byte| byte.is_ascii_digit());
    Some((count, split_while(rest.strip_prefix(" more ")?, |it| it.is_ascii_lowercase()).1))
}
