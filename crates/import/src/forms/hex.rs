//! Plain hex, with any spacing.

use super::{Dump, Mark, Run};
use crate::ImportError;
use crate::text::{is_blank, lines};

const FORMS: &str = "give plain hex or the output of `tcpdump -X`";

pub(super) fn read(text: &str) -> Result<Dump, ImportError> {
    let mut nibbles = Vec::new();
    let mut marks = Vec::new();
    let mut is_set_apart = true;
    let mut skipped = Vec::new();
    // The line that left half a byte. Text wrapped at an odd width completes it on the next.
    let mut unfinished = None;
    for (order, line) in lines(text).enumerate() {
        let start = nibbles.len();
        let line = line.trim_start_matches(|it| is_blank(it) || it == '>');
        if !["```", "~~~", "#", "//"].iter().any(|opening| line.starts_with(opening))
            && let Err(stray) = read_line(line, &mut nibbles)
        {
            if is_meant_as_hex(line) {
                return Err(not_hex(stray).at(text, stray));
            }
            nibbles.truncate(start);
            skipped.push((order + 1, line));
        }
        let has_digits = nibbles.len() > start;
        if has_digits && start % 2 == 0 {
            marks.push(Mark { offset: start / 2, order, is_set_apart });
            unfinished = Some(line.trim_end());
        }
        is_set_apart = !has_digits;
    }
    if let Some(line) = unfinished.filter(|_| nibbles.len() % 2 == 1) {
        return Err(ImportError::new("this line has an odd number of hex digits")
            .at(text, &line[line.len()..])
            .with_help("each byte takes two, so one was lost or added"));
    }
    if nibbles.is_empty() {
        return Err(nothing_found(text, skipped.first().map(|&(_, line)| line)));
    }
    let bytes = nibbles.chunks_exact(2).map(|pair| pair[0] << 4 | pair[1]).collect();
    let notes = match skipped[..] {
        [] => Vec::new(),
        [(line, _)] => vec![format!("Skipped line {line}, which is not hex.")],
        [(line, _), ..] => {
            vec![format!("Skipped {} lines that are not hex, from line {line}.", skipped.len())]
        }
    };
    Ok(Dump { form: "hex", runs: vec![Run { bytes, marks, flow: None }], notes })
}

/// Appends the line's digits, or returns the rest of the word that holds something else.
fn read_line<'a>(line: &'a str, nibbles: &mut Vec<u8>) -> Result<(), &'a str> {
    for word in line.split(|it| is_blank(it) || matches!(it, ',' | '`' | '"' | '\'')) {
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
        line.chars().filter(|&it| !is_blank(it) && it != 'x' && it != ',').count() - digits;
    digits > others && (digits >= 16 && digits > 2 * others || line.starts_with('0'))
}

fn not_hex(stray: &str) -> ImportError {
    match stray.chars().next() {
        None => ImportError::new("hex digits must follow the prefix"),
        Some(':' | '|') => ImportError::new("a dump with offsets is only read in tcpdump's form")
            .with_help("print the bytes alone, as `xxd -p` does"),
        Some(character) => {
            ImportError::new(format!("{character:?} is not a hex digit")).with_help(FORMS)
        }
    }
}

fn nothing_found(text: &str, first_line: Option<&str>) -> ImportError {
    match first_line {
        None => ImportError::new("there are no bytes to decode").with_help(FORMS),
        Some(line) if text.contains(": Flags [") => {
            ImportError::new("this tcpdump output shows no bytes")
                .at(text, line)
                .with_help("run tcpdump again with -X")
        }
        Some(line) => ImportError::new("this text is not hex").at(text, line).with_help(FORMS),
    }
}
