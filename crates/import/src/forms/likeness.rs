//! A quick test of whether bytes are Kafka's, for text that may not be bytes at all.

use crate::frame::i32_at;
use crate::split::SMALLEST_FRAME_BYTES;

/// Ids and lists of numbers stay below this.
pub(crate) const CONVINCING: usize = 3;
/// Sizes that add up outweigh any names.
const FRAMED: usize = 1000;
const EXAMINED_BYTES: usize = 512;

/// Sizes, API keys, versions and counts are all small numbers in wide fields.
pub(super) fn starts_like_kafka(bytes: &[u8]) -> bool {
    bytes.first() == Some(&0) && bytes.iter().take(8).filter(|&&byte| byte == 0).count() >= 3
}

/// Greater is more like Kafka.
pub(crate) fn likeness(bytes: &[u8]) -> usize {
    if !starts_like_kafka(bytes) {
        return 0;
    }
    usize::from(is_framed(bytes)) * FRAMED + name_bytes(&bytes[..bytes.len().min(EXAMINED_BYTES)])
}

/// Whether size prefixes lead from the start to the very end.
pub(super) fn is_framed(bytes: &[u8]) -> bool {
    let mut end = 0;
    while let Some(size) = size_at(bytes, end) {
        end += 4 + size;
    }
    end > 0 && end == bytes.len()
}

/// The number at `offset`, if it can be a frame's size.
pub(super) fn size_at(bytes: &[u8], offset: usize) -> Option<usize> {
    usize::try_from(i32_at(bytes, offset)?).ok().filter(|&size| size >= SMALLEST_FRAME_BYTES)
}

/// How many bytes are in names that have their length in front, in either encoding.
fn name_bytes(bytes: &[u8]) -> usize {
    let is_letter = |byte: &u8| byte.is_ascii_alphanumeric() || b"._-".contains(byte);
    let (mut total, mut at) = (0, 1);
    while at < bytes.len() {
        let (prefix, rest) = (usize::from(bytes[at]), &bytes[at + 1..]);
        let letters = rest.iter().take_while(|byte| is_letter(byte)).count();
        let is_cut = letters == rest.len() && letters >= 6;
        let length = match bytes[at - 1] {
            0 if letters >= prefix || is_cut => prefix.min(letters),
            _ if prefix == letters + 1 && letters >= 3 => letters,
            _ => 0,
        };
        total += length;
        at += length + 1;
    }
    total
}
