//! Plain hex, with any spacing, on lines of its own or among other words.

use super::likeness::likeness;
use super::scan::{Find, Scan, Standing};
use super::{Dump, Form, Mark, Run, Source, form};
use crate::ImportError;

/// How many of a line's words that open with zeros are tried as the start of its bytes.
const TRIED_STARTS: usize = 3;

/// Hex digits, which need not come in pairs on each line.
#[derive(Default)]
struct Digits {
    nibbles: Vec<u8>,
    marks: Vec<Mark>,
}

impl Digits {
    /// Adds the line's digits, or none if it holds anything else, which is returned.
    fn push<'a>(&mut self, line: &'a str, order: usize, is_set_apart: bool) -> Result<(), &'a str> {
        let start = self.nibbles.len();
        read_line(line, &mut self.nibbles).inspect_err(|_| self.nibbles.truncate(start))?;
        if self.nibbles.len() > start && start.is_multiple_of(2) {
            self.marks.push(Mark { offset: start / 2, order, is_set_apart });
        }
        Ok(())
    }

    fn run(&self) -> Run {
        let bytes: Vec<_> = self.nibbles.chunks_exact(2).map(|it| it[0] << 4 | it[1]).collect();
        let marks = self.marks.iter().filter(|mark| mark.offset < bytes.len()).copied().collect();
        Run { bytes, marks, flow: None }
    }
}

/// Reads a text that holds nothing but hex and captions. `None` if it holds no hex.
pub(super) fn read(source: &Source) -> Result<Option<Dump>, ImportError> {
    let order = |part: &str| part.as_ptr().addr() - source.text.as_ptr().addr();
    let mut digits = Digits::default();
    let mut is_set_apart = true;
    let mut skipped = Vec::new();
    // The line that left half a byte. Text wrapped at an odd width completes it on the next.
    let mut unfinished = None;
    // Dots at the very end say that the rest was cut.
    for line in source.text.trim_end().trim_end_matches(['.', '…']).lines().map(str::trim) {
        let start = digits.nibbles.len();
        if !is_comment(line)
            && let Err(stray) = digits.push(line, order(line), is_set_apart)
        {
            if is_meant_as_hex(line) {
                return Err(source.place(order(stray), not_hex(stray)));
            }
            skipped.push(source.line_of(order(line)));
        }
        is_set_apart = digits.nibbles.len() == start;
        if !is_set_apart && start % 2 == 0 {
            unfinished = Some(line);
        }
    }
    if let Some(line) = unfinished.filter(|_| digits.nibbles.len() % 2 == 1) {
        let error = ImportError::new("this line has an odd number of hex digits")
            .with_help("each byte takes two, so one was lost or added");
        return Err(source.place(order(line) + line.len(), error));
    }
    let notes = match skipped[..] {
        [] => Vec::new(),
        [line] => vec![format!("Skipped line {line}, which is not hex.")],
        [line, ..] => {
            vec![format!("Skipped {} lines that are not hex, from line {line}.", skipped.len())]
        }
    };
    let dump = Dump { form: Form::HEX.name(), runs: vec![digits.run()], notes, ..Dump::default() };
    Ok((!digits.nibbles.is_empty()).then_some(dump))
}

/// Finds hex among other text: after a caption, and on the lines that follow or stand alone.
pub(super) fn find(scan: &mut Scan<'_>) {
    let mut lines = scan.text.lines().map(str::trim).peekable();
    while scan.allows(Form::HEX)
        && let Some(line) = lines.next()
    {
        if is_comment(line) || !line.contains('0') {
            continue;
        }
        let is_plain = is_all_hex(line);
        let parts = if is_plain { vec![line] } else { inline_parts(line) };
        if parts.is_empty() && opens_like_kafka(line) {
            scan.survey.typos.push(scan.order(line));
        }
        for part in parts {
            let (mut digits, mut span) = (Digits::default(), scan.span(part));
            let _ = digits.push(part, span.start, true);
            while span.end >= scan.span(line).end
                && let Some(next) = lines.next_if(|next| !is_comment(next) && is_all_hex(next))
            {
                let _ = digits.push(next, scan.order(next), false);
                span.end = scan.span(next).end;
            }
            let note = (digits.nibbles.len() % 2 == 1)
                .then(|| format!("The hex on line {} ends in half a byte.", scan.line(part)));
            let standing = if is_plain { Standing::PlainHex } else { Standing::Inline };
            scan.offer(Find::new(Form::HEX, vec![digits.run()], span, standing).noting(note));
        }
    }
}

/// The stretches of hex words in a line of other text, each from its likeliest start.
fn inline_parts(line: &str) -> Vec<&str> {
    let at = |word: &str| word.as_ptr().addr() - line.as_ptr().addr();
    let is_in_word = |it: char| it.is_alphanumeric() || matches!(it, ':' | '-' | '\\');
    let words = line.split(|it| !is_in_word(it)).filter(|word| !word.is_empty());
    // A key may be joined to its value by a colon.
    let mut words = words.map(|word| match word.split_once(':') {
        Some((key, value)) if is_caption(key) => value,
        _ => word,
    });
    let (mut parts, mut starts, mut end) = (Vec::new(), Vec::new(), 0);
    let first_caption = line.split(' ').find(|word| is_caption(word)).map_or(line.len(), at);
    loop {
        let word = words.next();
        let hex = word.filter(|word| at(word) >= first_caption && is_all_hex(word));
        if hex.is_none_or(|word| !line[end..at(word)].bytes().all(|it| b" \t,".contains(&it))) {
            let score = |part: &&str| {
                let mut digits = Digits::default();
                digits.push(part, 0, true).map_or(0, |()| likeness(&digits.run().bytes))
            };
            parts.extend(starts.drain(..).rev().map(|start| &line[start..end]).max_by_key(score));
        }
        let Some(word) = word else { return parts };
        if hex.is_some() && starts.len() < TRIED_STARTS && opens_with_zero(word) {
            starts.push(at(word));
        }
        end = at(word) + word.len();
    }
}

fn opens_with_zero(text: &str) -> bool {
    let digits = strip_hex_prefix(text).unwrap_or(text);
    digits.starts_with("00") || digits.len() < text.len() && digits.starts_with('0')
}

/// Whether the line is meant as the start of Kafka's bytes, typos or not.
pub(super) fn opens_like_kafka(line: &str) -> bool {
    let line = line.trim_start_matches([' ', '\t', '`', '"']);
    let is_uuid = matches!(line.as_bytes().get(8..14), Some([b'-', _, _, _, _, b'-']));
    opens_with_zero(line) && !is_uuid && is_meant_as_hex(line)
}

/// Whether the text has hex digits and nothing else.
pub(super) fn is_all_hex(text: &str) -> bool {
    let mut nibbles = Vec::new();
    read_line(text, &mut nibbles).is_ok() && !nibbles.is_empty()
}

fn is_comment(line: &str) -> bool {
    ["```", "~~~", "#", "//"].iter().any(|opening| line.starts_with(opening))
}

/// Tells a word or a key from hex with a typo.
fn is_caption(word: &str) -> bool {
    let word = word.trim_start_matches(|it: char| !it.is_alphanumeric());
    let (letters, rest) =
        word.split_at(word.find(|it: char| !it.is_alphabetic()).unwrap_or(word.len()));
    let strays = letters.chars().filter(|it| !it.is_ascii_hexdigit()).count();
    strays >= 2
        || strays == 1 && letters.len() >= 3 && !rest.starts_with(|it: char| it.is_ascii_digit())
}

/// Appends the line's digits, or returns the rest of the word that holds something else.
fn read_line<'a>(line: &'a str, nibbles: &mut Vec<u8>) -> Result<(), &'a str> {
    for word in line.split(|it: char| it.is_whitespace() || matches!(it, ',' | '`' | '"' | '\'')) {
        let mut rest = word;
        while !rest.is_empty() {
            let digits = strip_hex_prefix(rest).unwrap_or(rest);
            let count = count_digits(digits);
            if count == 0 {
                return Err(digits);
            }
            if count == 1 && digits.len() < rest.len() {
                nibbles.push(0);
            }
            nibbles.extend(digits[..count].chars().filter_map(|it| Some(it.to_digit(16)? as u8)));
            rest = &digits[count..];
            // A colon joins pairs, as in `00:0b`. After anything else it ends an offset.
            if count == 2 {
                rest = rest.strip_prefix([':', '-']).unwrap_or(rest);
            }
        }
    }
    Ok(())
}

fn strip_hex_prefix(word: &str) -> Option<&str> {
    ["0x", "0X", "\\x"].iter().find_map(|prefix| word.strip_prefix(prefix))
}

/// Counts the leading digits, leaving out a zero that opens the next `0x`.
fn count_digits(word: &str) -> usize {
    let count = word.bytes().take_while(u8::is_ascii_hexdigit).count();
    let opens_next = count > 1 && count % 2 == 1 && strip_hex_prefix(&word[count - 1..]).is_some();
    count - usize::from(opens_next)
}

/// Tells hex with a typo, which must not be skipped, from a prompt or a caption.
fn is_meant_as_hex(line: &str) -> bool {
    let digits = line.bytes().filter(u8::is_ascii_hexdigit).count();
    let others =
        line.chars().filter(|&it| !it.is_whitespace() && it != 'x' && it != ',').count() - digits;
    digits > others
        && (digits >= 16 && digits > 2 * others || line.starts_with('0'))
        && !line.split(' ').any(|word| word.len() > 3 && is_caption(word) && !is_mistyped(word))
}

/// Such as `zz00`, where a caption would go on in letters.
fn is_mistyped(word: &str) -> bool {
    word.bytes().all(|it| it.is_ascii_alphanumeric())
        && 2 * word.bytes().filter(u8::is_ascii_digit).count() >= word.len()
}

fn not_hex(stray: &str) -> ImportError {
    match stray.chars().next() {
        None => ImportError::new("hex digits must follow the prefix"),
        Some(character) => {
            ImportError::new(format!("{character:?} is not a hex digit")).with_help(form::HELP)
        }
    }
}
