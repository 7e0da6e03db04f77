//! Strings with escapes: Python's `b'…'`, and Go's `%q`.

use super::scan::{Find, Scan, Standing, split_while};
use super::{Form, Run, hex};
use crate::ImportError;

/// How the zero that opens Kafka's bytes is escaped.
const ZEROS: [&str; 3] = ["\\x00", "\\0", "\\u0000"];

struct Literal<'a> {
    body: &'a str,
    is_closed: bool,
    after: &'a str,
}

pub(super) fn find(scan: &mut Scan<'_>) {
    let text = scan.text;
    let mut rest = text;
    while scan.allows(Form::STRING)
        && let Some(at) = rest.find(['\'', '"', '\\'])
    {
        let start = &rest[at..];
        let before = &text[..scan.order(start)];
        let is_python = before
            .strip_suffix('b')
            .is_some_and(|before| !before.ends_with(|it: char| it.is_alphanumeric()));
        rest = if start.starts_with('\\') {
            unquoted(scan, start, before)
        } else if is_python || opens_with_zero(&start[1..]) {
            quoted(scan, start, is_python)
        } else {
            &start[1..]
        };
    }
}

fn opens_with_zero(body: &str) -> bool {
    ZEROS.iter().any(|zero| body.starts_with(zero))
}

/// A literal that lost its quotes runs to the end of its line. Returns the text after it.
fn unquoted<'a>(scan: &mut Scan<'a>, start: &'a str, before: &str) -> &'a str {
    let starts_word = before.is_empty() || before.ends_with([' ', '\t', '\n', '=', '`']);
    if !(starts_word && opens_with_zero(start)) {
        return &start[1..];
    }
    let (body, after) = start.split_at(start.find('\n').unwrap_or(start.len()));
    let body = body.trim_end_matches([' ', '\t', '`']);
    if !hex::is_all_hex(body)
        && let (bytes, None) = unescape(body)
    {
        let (span, run) = (scan.span(body), Run::starting_at(scan.order(body), &bytes));
        scan.offer(Find::new(Form::STRING, vec![run], span.clone(), scan.standing(&span)));
    }
    after
}

/// Reads a literal and those that are joined to it. Returns the text after them.
fn quoted<'a>(scan: &mut Scan<'a>, start: &'a str, is_python: bool) -> &'a str {
    let first = literal(start);
    // Python prints base64 and hex as bytes too.
    if !first.body.contains('\\') {
        return first.after;
    }
    let (mut run, mut note, mut literal_at_hand) = (Run::default(), None, first);
    let after = loop {
        let Literal { body, is_closed, after } = literal_at_hand;
        let kept = if is_closed { body } else { body.trim_end_matches(['.', '…', ' ']) };
        let (bytes, stray) = unescape(kept);
        if let Some(stray) = stray.filter(|stray| is_closed || stray.len() > 3) {
            scan.fault(stray, ImportError::new("this escape is not one that Python or Go writes"));
            return after;
        }
        run.push(scan.order(body), &bytes);
        if !is_closed {
            note = Some(format!("The string on line {} has no closing quote.", scan.line(body)));
        }
        match joined(after, is_python).filter(|_| is_closed) {
            Some(next) => literal_at_hand = literal(next),
            None => break after,
        }
    };
    let span = scan.order(start) - usize::from(is_python)..scan.order(after);
    scan.offer(Find::new(Form::STRING, vec![run], span, Standing::Declared).noting(note));
    after
}

/// The opening quote of a literal that continues the one before `after`.
fn joined(after: &str, is_python: bool) -> Option<&str> {
    let (gap, next) = split_while(after, |byte| b" \t\n+\\".contains(&byte));
    let next = if is_python { next.strip_prefix('b')? } else { next };
    let is_joined = gap.matches('\n').count() <= 1 && (is_python || gap.contains('+'));
    (is_joined && next.starts_with(['\'', '"'])).then_some(next)
}

/// `start` begins with a quote. A terminal may have wrapped the literal, or a logger cut it.
fn literal(start: &str) -> Literal<'_> {
    let (quote, inside) = (start.as_bytes()[0], &start[1..]);
    let mut is_escaped = false;
    for (at, byte) in inside.bytes().enumerate() {
        if byte == b'\n' {
            if inside[..at].contains('\\') && continues_literal(&inside[at + 1..], quote) {
                continue;
            }
            return Literal { body: &inside[..at], is_closed: false, after: &inside[at..] };
        }
        if byte == quote && !is_escaped {
            return Literal { body: &inside[..at], is_closed: true, after: &inside[at + 1..] };
        }
        is_escaped = byte == b'\\' && !is_escaped;
    }
    Literal { body: inside, is_closed: false, after: &inside[inside.len()..] }
}

fn continues_literal(rest: &str, quote: u8) -> bool {
    let line = rest.lines().next().unwrap_or_default();
    let opens_another = line.split(char::from(quote)).skip(1).any(opens_with_zero);
    let is_one_word = !line.is_empty() && !line.contains(' ') && !line.starts_with("```");
    !opens_another && (line.contains("\\x") || is_one_word)
}

/// The bytes up to the first bad escape, and the text from there on.
fn unescape(body: &str) -> (Vec<u8>, Option<&str>) {
    let mut bytes = Vec::new();
    let mut rest = body.char_indices().filter(|&(_, it)| it != '\n').peekable();
    while let Some((at, character)) = rest.next() {
        let mut write = |it: char| bytes.extend(it.encode_utf8(&mut [0; 4]).bytes());
        if character != '\\' {
            write(character);
            continue;
        }
        let Some((_, kind)) = rest.next() else { return (bytes, Some(&body[at..])) };
        let mut number = |radix: u32, most: usize, first: u32| {
            let digits = std::iter::from_fn(|| rest.next_if(|(_, it)| it.is_digit(radix)));
            let digits = digits.take(most).filter_map(|(_, it)| it.to_digit(radix));
            let (value, count) = digits.fold((first, 0), |(sum, n), it| (sum * radix + it, n + 1));
            (count == most || radix == 8).then_some(value)
        };
        let is_read = match kind {
            'u' | 'U' => {
                number(16, if kind == 'u' { 4 } else { 8 }, 0).and_then(char::from_u32).map(write)
            }
            _ => match kind {
                'x' => number(16, 2, 0),
                '0'..='3' => number(8, 2, kind as u32 - '0' as u32),
                '\\' | '\'' | '"' => Some(kind.into()),
                _ => "abtnvfr".find(kind).map(|index| index as u32 + 7),
            }
            .map(|byte| bytes.push(byte as u8)),
        };
        if is_read.is_none() {
            return (bytes, Some(&body[at..]));
        }
    }
    (bytes, None)
}
