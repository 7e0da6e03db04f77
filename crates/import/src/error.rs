//! Why a text could not be read.

use std::fmt;

#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct ImportError {
    /// `None` if the input as a whole is at fault.
    pub position: Option<Position>,
    pub cause: String,
    /// What the user can do about it.
    pub help: Option<&'static str>,
}

/// A place in a text. Both count from 1, and columns count characters.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Position {
    pub line: usize,
    pub column: usize,
}

impl ImportError {
    pub(crate) fn new(cause: impl Into<String>) -> Self {
        Self { position: None, cause: cause.into(), help: None }
    }

    /// Places the error where `part`, a slice of `text`, starts.
    pub(crate) fn at(self, text: &str, part: &str) -> Self {
        let before = &text[..part.as_ptr().addr() - text.as_ptr().addr()];
        let before = crate::clean(before);
        let column = before.rsplit('\n').next().unwrap_or_default().chars().count() + 1;
        let position = Position { line: before.matches('\n').count() + 1, column };
        Self { position: Some(position), ..self }
    }

    pub(crate) fn with_help(self, help: &'static str) -> Self {
        Self { help: Some(help), ..self }
    }
}

impl fmt::Display for ImportError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(Position { line, column }) = self.position {
            write!(f, "line {line}, column {column}: ")?;
        }
        f.write_str(&self.cause)?;
        self.help.map_or(Ok(()), |help| write!(f, "; {help}"))
    }
}

impl std::error::Error for ImportError {}
