//! Files as people save them, into text.

use std::borrow::Cow;

use crate::ImportError;

/// The first bytes of pcap, in both byte orders and time units, and of pcapng.
const CAPTURE_MAGIC: [[u8; 4]; 5] = [
    [0xd4, 0xc3, 0xb2, 0xa1],
    [0xa1, 0xb2, 0xc3, 0xd4],
    [0x4d, 0x3c, 0xb2, 0xa1],
    [0xa1, 0xb2, 0x3c, 0x4d],
    [0x0a, 0x0d, 0x0d, 0x0a],
];

/// Reads UTF-8 or UTF-16, with or without a byte order mark, which is dropped.
pub fn text_from_bytes(bytes: &[u8]) -> Result<String, ImportError> {
    if CAPTURE_MAGIC.iter().any(|magic| bytes.starts_with(magic)) && bytes.contains(&0) {
        return Err(ImportError::new("this is a packet capture, which groupscope cannot open yet")
            .with_help("print it with `tcpdump -X -r FILE` and decode that text"));
    }
    let (text, is_whole) = match bytes {
        [0xff, 0xfe, ..] | [1..=0x7f, 0, 1..=0x7f, 0, ..] => utf16(bytes, u16::from_le_bytes),
        [0xfe, 0xff, ..] | [0, 1..=0x7f, 0, 1..=0x7f, ..] => utf16(bytes, u16::from_be_bytes),
        _ if bytes.contains(&0) => return Err(binary()),
        _ => {
            let valid = bytes.utf8_chunks().next().map_or("", |chunk| chunk.valid());
            (valid.to_owned(), valid.len() == bytes.len())
        }
    };
    if text.contains('\0') {
        return Err(binary());
    }
    if !is_whole {
        let error = ImportError::new("the text is neither UTF-8 nor UTF-16 from here on");
        return Err(error.at(&text, &text[text.len()..]).with_help("save the file as UTF-8"));
    }
    Ok(if text.starts_with('\u{feff}') { text.trim_start_matches('\u{feff}').into() } else { text })
}

/// Whether the bytes hold a zero that is no half of a UTF-16 character.
pub(crate) fn is_binary(bytes: &[u8]) -> bool {
    bytes.contains(&0) && text_from_bytes(bytes).is_err_and(|error| error == binary())
}

fn binary() -> ImportError {
    ImportError::new("this is binary data, not text")
}

/// The text up to the first invalid unit, and whether that is all of it.
fn utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> (String, bool) {
    let units = bytes.chunks_exact(2).map(|pair| unit([pair[0], pair[1]]));
    let text: String = char::decode_utf16(units).map_while(Result::ok).collect();
    let is_whole = text.chars().map(char::len_utf16).sum::<usize>() * 2 == bytes.len();
    (text, is_whole)
}

/// Undoes what editors, terminals and web pages do to text. Every line keeps its number.
///
/// Lines end in LF, blanks other than tabs become plain spaces, and byte order marks, invisible
/// characters and ANSI colours are dropped.
pub fn clean(text: &str) -> Cow<'_, str> {
    let is_odd = |it: char| it == '\u{1b}' || is_blank(it) && !matches!(it, ' ' | '\t' | '\n');
    if !text.contains(is_odd) {
        return Cow::Borrowed(text);
    }
    let mut cleaned = String::with_capacity(text.len());
    for mut line in lines(text) {
        while let Some((at, odd)) = line.char_indices().find(|&(_, it)| is_odd(it)) {
            cleaned += &line[..at];
            line = &line[at + odd.len_utf8()..];
            if odd == '\u{1b}' {
                line = after_escape_sequence(line);
            } else if odd.is_whitespace() {
                cleaned.push(' ');
            }
        }
        cleaned += line;
        cleaned.push('\n');
    }
    cleaned.pop();
    Cow::Owned(cleaned)
}

/// Skips the rest of a colour, a cursor movement or a choice of character set.
fn after_escape_sequence(rest: &str) -> &str {
    let Some(parameters) = rest.strip_prefix(['[', '(']) else { return rest };
    let last = parameters.trim_start_matches(|it| matches!(it, '0'..='?'));
    last.strip_prefix(|it| matches!(it, '@'..='~')).unwrap_or(rest)
}

/// Splits at LF, CRLF or a lone CR. A final line break is followed by an empty line.
pub(crate) fn lines(text: &str) -> impl Iterator<Item = &str> {
    text.split('\n').flat_map(|line| line.trim_end_matches('\r').split('\r'))
}

/// White space, and the invisible characters that web pages and editors slip into text.
pub(crate) fn is_blank(character: char) -> bool {
    character.is_whitespace()
        || matches!(
            character,
            '\u{200b}'..='\u{200f}' | '\u{2060}' | '\u{feff}' | '\u{ad}' | '\u{1a}'
        )
}
