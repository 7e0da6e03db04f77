//! One line of styled text that is safe to print.

use std::fmt::{self, Write};

use anstyle::Style;
use unicode_width::UnicodeWidthStr;

use super::style;

/// Control characters are escaped on the way in, so users' text cannot steer the terminal.
#[derive(Clone, Default)]
pub(crate) struct Text {
    styled: String,
    width: usize,
}

impl Text {
    pub(crate) fn new(style: Style, content: impl fmt::Display) -> Self {
        Self::default().then(style, content)
    }

    pub(crate) fn plain(content: impl fmt::Display) -> Self {
        Self::new(style::PLAIN, content)
    }

    pub(crate) fn then(mut self, style: Style, content: impl fmt::Display) -> Self {
        let mut safe = String::new();
        for character in content.to_string().chars() {
            if is_unsafe(character) {
                safe.extend(character.escape_default());
            } else {
                safe.push(character);
            }
        }
        if !safe.is_empty() {
            self.width += safe.width();
            let _ = write!(self.styled, "{style}{safe}{style:#}");
        }
        self
    }

    /// In terminal columns.
    pub(crate) fn width(&self) -> usize {
        self.width
    }
}

impl fmt::Display for Text {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.styled)
    }
}

/// Controls, and the characters that break a line or change its direction.
pub(super) fn is_unsafe(character: char) -> bool {
    character.is_control() || matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}
