//! Files as people save them, into text.

use crate::{ImportError, capture};

/// Reads UTF-8 or UTF-16, with or without a byte order mark, which is dropped.
pub fn text_from_bytes(bytes: &[u8]) -> Result<String, ImportError> {
    if capture::is_capture(bytes) {
        return Err(ImportError::new("this is a packet capture or a compressed file, not text")
            .with_help("give it to `groupscope explain` or `groupscope decode`"));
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
