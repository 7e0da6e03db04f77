//! Why an input cannot be explained.

use std::fmt;

use groupscope_import::{ImportError, Position};

#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Error {
    /// The name of the input at fault, if it is one of them.
    pub input: Option<String>,
    pub position: Option<Position>,
    pub cause: String,
    /// What the user can do about it.
    pub help: Option<String>,
    /// Whether the input is sound, and only has nothing about groups in it.
    pub is_off_topic: bool,
}

impl Error {
    pub(crate) fn new(cause: impl Into<String>) -> Self {
        Self { input: None, position: None, cause: cause.into(), help: None, is_off_topic: false }
    }

    pub(crate) fn with_help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }

    pub(crate) fn off_topic(self) -> Self {
        Self { is_off_topic: true, ..self }
    }

    pub(crate) fn in_input(self, name: &str) -> Self {
        Self { input: Some(name.to_owned()), ..self }
    }
}

impl From<ImportError> for Error {
    fn from(error: ImportError) -> Self {
        let help = error.help.map(str::to_owned);
        Self {
            input: None,
            position: error.position,
            cause: error.cause,
            help,
            is_off_topic: false,
        }
    }
}

/// The place in the input, the cause and the help. The input's name is left to the caller.
impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(Position { line, column }) = self.position {
            write!(f, "line {line}, column {column}: ")?;
        }
        f.write_str(&self.cause)?;
        self.help.as_ref().map_or(Ok(()), |help| write!(f, "; {help}"))
    }
}

impl std::error::Error for Error {}
