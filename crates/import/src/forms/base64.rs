//! Base64: standard or URL-safe, padded or not, on one line or wrapped.

use ::base64::Engine;
use ::base64::alphabet::STANDARD;
use ::base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};

use super::likeness::{CONVINCING, is_framed, likeness, size_at};
use super::scan::{Find, Scan, Standing, split_while};
use super::{Form, Mark, Run};

const LENIENT: GeneralPurpose = GeneralPurpose::new(
    &STANDARD,
    GeneralPurposeConfig::new()
        .with_decode_padding_mode(DecodePaddingMode::Indifferent)
        .with_decode_allow_trailing_bits(true),
);
/// Four bytes, which is the least that Kafka writes.
const MIN_DIGITS: usize = 6;
const MIN_WRAPPED_DIGITS: usize = 16;

pub(super) fn find(scan: &mut Scan<'_>) {
    let mut rest = scan.text;
    while scan.allows(Form::BASE64)
        && let Some(at) = rest.bytes().position(|byte| byte.is_ascii_alphanumeric())
    {
        let (word, after) = split_while(&rest[at..], is_digit);
        // Kafka's bytes open with a zero, which is an A.
        let is_tried = word.len() >= MIN_DIGITS && (word.starts_with('A') || scan.chosen.is_some());
        rest = if is_tried { take(scan, word, after) } else { after };
    }
}

/// Offers `first` and the lines that continue it, and returns the text after them.
fn take<'a>(scan: &mut Scan<'a>, first: &'a str, mut after: &'a str) -> &'a str {
    let mut lines = vec![first];
    while let Some((next, rest)) = next_line(after)
        && continues(&lines, next)
    {
        lines.push(next);
        after = rest;
    }
    let (padding, after) = split_while(after, |byte| byte == b'=');
    let mut run = Run { bytes: decode(&lines.concat()), ..Run::default() };
    let mut digits = 0;
    for line in &lines {
        if digits % 4 == 0 && digits / 4 * 3 < run.bytes.len() {
            let (offset, order) = (digits / 4 * 3, scan.order(line));
            run.marks.push(Mark { offset, order, is_set_apart: digits == 0 });
        }
        digits += line.len();
    }
    let span = scan.order(first)..scan.order(after);
    let may_be_hex = scan.chosen.is_none()
        && padding.is_empty()
        && lines.iter().all(|line| line.bytes().all(|byte| byte.is_ascii_hexdigit()));
    let standing = if may_be_hex { Standing::Inline } else { scan.standing(&span) };
    let note = may_be_hex.then(|| {
        let line = scan.line(first);
        format!("Line {line} could be hex. It was read as base64, which fits Kafka better.")
    });
    scan.offer(Find::new(Form::BASE64, vec![run], span, standing).noting(note));
    after
}

/// The digits that fill the next line, if nothing is left of this one.
fn next_line(after: &str) -> Option<(&str, &str)> {
    let start = after.trim_start_matches([' ', '\t']).strip_prefix('\n')?;
    let (digits, rest) = split_while(start.trim_start_matches([' ', '\t']), is_digit);
    let end = rest.trim_start_matches(['=', ' ', '\t', '"', '\'', '`']);
    (!digits.is_empty() && end.starts_with('\n')).then_some((digits, rest))
}

/// Tells a wrapped line from one that starts other bytes, which no padding may show.
fn continues(lines: &[&str], next: &str) -> bool {
    let starts_anew =
        |digits: usize| !digits.is_multiple_of(4) && likeness(&decode(next)) >= CONVINCING;
    let awaits_more =
        |bytes: &[u8]| size_at(bytes, 0).is_some_and(|it| (bytes.len()..1 << 16).contains(&it));
    match *lines {
        [first] if first.len() >= MIN_WRAPPED_DIGITS => {
            let bytes = decode(first);
            !is_framed(&bytes) && (awaits_more(&bytes) || !starts_anew(first.len()))
        }
        // A caption may have shortened the first line.
        [first, last] if last.len() > first.len() => {
            next.len() <= last.len()
                && (awaits_more(&decode(first)) || !starts_anew(first.len() + last.len()))
        }
        [.., full, last] => last.len() == full.len() && next.len() <= last.len(),
        _ => false,
    }
}

pub(super) fn is_digit(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"+/-_".contains(&byte)
}

/// Takes digits of either alphabet. A last one that makes no byte is dropped.
pub(super) fn decode(digits: &str) -> Vec<u8> {
    let whole = &digits[..digits.len() - usize::from(digits.len() % 4 == 1)];
    LENIENT.decode(whole.replace('-', "+").replace('_', "/")).unwrap_or_default()
}
