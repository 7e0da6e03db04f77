//! One row of a dump: an offset, groups of hex digits, and perhaps the same bytes as ASCII.

use super::scan::{hex_bytes, next_word};

/// The widest that xxd prints.
const MAX_ROW_BYTES: usize = 256;
/// Less of an ASCII column could match by chance.
const MIN_TELLING_BYTES: usize = 4;

pub(super) struct Row<'a> {
    /// From the offset to the last word that belongs to the row.
    pub text: &'a str,
    /// Its digits, which od writes in octal.
    pub offset: &'a str,
    pub has_colon: bool,
    /// How many blanks come before it.
    pub indent: usize,
    /// None in the row that only gives the dump's length.
    pub bytes: Vec<u8>,
    pub group_bytes: usize,
    pub ascii: Option<Ascii>,
    /// Whether a `*` comes before it, which stands for repeats of the row above.
    pub follows_star: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Ascii {
    Bare,
    /// Between `|` and `|`, or `>` and `<`.
    Framed,
}

impl Row<'_> {
    pub(super) fn is_first(&self) -> bool {
        self.offset.bytes().all(|digit| digit == b'0')
    }

    /// Whether it cannot be plain hex or words, even with no other row beside it.
    pub(super) fn is_unmistakable(&self) -> bool {
        self.bytes.len() >= MIN_TELLING_BYTES
            && (self.ascii.is_some() || self.has_colon && self.offset.starts_with("0000"))
    }
}

/// Everything in the text that has a row's shape, wherever on its line it starts.
pub(super) fn rows(text: &str) -> impl Iterator<Item = Row<'_>> {
    let mut rest = text;
    std::iter::from_fn(move || {
        let mut follows_star = false;
        loop {
            let (blanks, word, after) = next_word(rest);
            if word.is_empty() {
                rest = after.strip_prefix('\n')?;
                continue;
            }
            // A quote or a key may be joined to the first offset.
            let word = word.rsplit(['"', '`', '=']).next().unwrap_or(word);
            let start = &rest[rest.len() - after.len() - word.len()..];
            if let Some(row) = row(start, word, after) {
                rest = &start[row.text.len()..];
                return Some(Row { indent: blanks.len(), follows_star, ..row });
            }
            follows_star |= word == "*";
            rest = after;
        }
    })
}

fn row<'a>(start: &'a str, word: &'a str, mut rest: &'a str) -> Option<Row<'a>> {
    let offset = word.strip_suffix(':').unwrap_or(word);
    if !(4..=16).contains(&offset.len()) || !offset.bytes().all(|it| it.is_ascii_hexdigit()) {
        return None;
    }
    let has_colon = offset.len() < word.len();
    let (mut bytes, mut group_bytes) = (Vec::new(), 0);
    // The most bytes that an ASCII column repeats. Groups after them are that column.
    let mut confirmed = None;
    loop {
        let (_, digits, after) = next_word(rest);
        let is_next_offset = !has_colon && digits.len() == offset.len();
        let is_in_row = bytes.len() + digits.len() / 2 <= MAX_ROW_BYTES
            && (bytes.is_empty() || digits.len() <= 2 * group_bytes);
        let is_group = !digits.is_empty() && is_in_row && !is_next_offset;
        let Some(group) = is_group.then(|| hex_bytes(digits)).flatten() else { break };
        group_bytes = group_bytes.max(group.len());
        bytes.extend_from_slice(&group);
        rest = after;
        if let Some((ascii, after)) = ascii_column(&bytes, rest) {
            confirmed = Some((bytes.len(), ascii, after));
        }
        if group.len() < group_bytes {
            break;
        }
    }
    if let Some((count, _, after)) = confirmed {
        bytes.truncate(count);
        rest = after;
    }
    let ascii = confirmed.map(|(_, ascii, _)| ascii);
    let text = &start[..start.len() - rest.len()];
    let is_length = !has_colon && next_word(rest).1.is_empty();
    (!bytes.is_empty() || is_length).then_some(Row {
        text,
        offset,
        has_colon,
        indent: 0,
        bytes,
        group_bytes,
        ascii,
        follows_star: false,
    })
}

/// If `rest` opens with `bytes` as ASCII, whatever became of its blanks, the text after that.
fn ascii_column<'a>(bytes: &[u8], rest: &'a str) -> Option<(Ascii, &'a str)> {
    let shown = bytes.iter().filter(|&&byte| byte != b' ');
    let shown = shown.map(|&byte| if byte.is_ascii_graphic() { char::from(byte) } else { '.' });
    let eat = |rest: &'a str, it: char| rest.trim_start_matches([' ', '\t']).strip_prefix(it);
    let framed = [('|', '|'), ('>', '<')]
        .into_iter()
        .find_map(|(open, close)| eat(shown.clone().try_fold(eat(rest, open)?, eat)?, close));
    if let Some(after) = framed {
        return Some((Ascii::Framed, after));
    }
    let after = shown.clone().try_fold(rest, eat)?;
    // One blank away, hex digits are more of the row.
    let is_more_hex = !rest.starts_with("  ") && shown.clone().all(|it| it.is_ascii_hexdigit());
    let is_whole = after.len() < rest.len() && after.starts_with([' ', '\t', '\n', '"', '`']);
    (is_whole && !is_more_hex).then_some((Ascii::Bare, after))
}
