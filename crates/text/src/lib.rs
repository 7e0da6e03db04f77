//! Undoes what editors, terminals and web pages do to text, so that every reader sees the same.
//!
//! Every line keeps its number, so errors still point at the user's own.

mod document;
mod markup;

use std::borrow::Cow;

pub use document::document;
#[doc(hidden)]
pub use markup::{printable, xml_text};

/// Undoes what editors, terminals and web pages do to text.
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
            } else if matches!(odd, '\u{200c}' | '\u{200d}')
                && cleaned.ends_with(|it: char| !it.is_ascii())
            {
                // Emoji and some scripts are spelled with joiners.
                cleaned.push(odd);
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
fn lines(text: &str) -> impl Iterator<Item = &str> {
    text.split('\n').flat_map(|line| line.trim_end_matches('\r').split('\r'))
}

/// White space, and the invisible characters that web pages and editors slip into text.
fn is_blank(character: char) -> bool {
    character.is_whitespace()
        || matches!(
            character,
            '\u{200b}'..='\u{200f}' | '\u{2060}' | '\u{feff}' | '\u{ad}' | '\u{1a}'
        )
}
