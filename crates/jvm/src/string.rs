use std::cmp::Ordering;

/// Java's `String.hashCode`.
pub fn string_hash(text: &str) -> i32 {
    let add = |hash: i32, unit: i32| hash.wrapping_mul(31).wrapping_add(unit);
    if !text.is_ascii() {
        return text.encode_utf16().map(i32::from).fold(0, add);
    }
    // Four at a time, so that each multiplication need not wait for the one before.
    let hash_of = |bytes: &[u8], hash| bytes.iter().map(|&it| i32::from(it)).fold(hash, add);
    let (fours, rest) = text.as_bytes().as_chunks::<4>();
    let add_four = |hash: i32, four: &[u8; 4]| {
        hash.wrapping_mul(31 * 31 * 31 * 31).wrapping_add(hash_of(four, 0))
    };
    hash_of(rest, fours.iter().fold(0, add_four))
}

/// Java's `String.compareTo`. It compares UTF-16 units, so unlike Rust's order it puts an emoji
/// before the characters from U+E000 to U+FFFF.
pub fn compare_strings(left: &str, right: &str) -> Ordering {
    if left.is_ascii() || right.is_ascii() {
        return left.cmp(right);
    }
    left.encode_utf16().cmp(right.encode_utf16())
}
