//! Why a request was refused, or a directory would not open.

use std::io;
use std::path::{Path, PathBuf};

use groupscope_wire::ErrorCode;

/// The error that a Kafka client should be given.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{code}: {message}")]
pub struct Refusal {
    pub code: ErrorCode,
    pub message: String,
}

impl Refusal {
    pub(crate) fn new(code: ErrorCode, message: impl Into<String>) -> Self {
        Self { code, message: message.into() }
    }

    pub(crate) fn closed() -> Self {
        Self::new(ErrorCode::KAFKA_STORAGE_ERROR, "The store is closed.")
    }
}

/// Displays as one line that names the directory and the cause.
#[derive(Debug, thiserror::Error)]
#[error("cannot use the data directory {dir:?}: {fault}{}", fault.advice())]
pub struct OpenError {
    dir: PathBuf,
    fault: Fault,
}

impl OpenError {
    pub(crate) fn new(dir: &Path, fault: Fault) -> Self {
        Self { dir: dir.to_owned(), fault }
    }
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum Fault {
    #[error("another server is using it")]
    InUse,
    #[error("it is not a directory")]
    NotADirectory,
    #[error("a newer groupscope wrote it in format {found}, and this one reads format {known}")]
    Newer { found: u32, known: u32 },
    #[error("its data is damaged ({0})")]
    Damaged(String),
    #[error("{0}")]
    Io(io::Error),
}

impl Fault {
    fn advice(&self) -> &'static str {
        match self {
            Self::Damaged(_) => {
                "; restore groupscope.db from a copy, or move it away to start afresh"
            }
            _ => "",
        }
    }

    /// The cause may quote damaged bytes, so it is made fit for one line of a terminal.
    pub(crate) fn damaged(cause: impl ToString) -> Self {
        Self::Damaged(cause.to_string().replace(char::is_control, " ").chars().take(200).collect())
    }
}

impl From<io::Error> for Fault {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::UnexpectedEof => Self::damaged("the file is cut short"),
            io::ErrorKind::InvalidData => Self::damaged(error),
            _ => Self::Io(error),
        }
    }
}

macro_rules! from_redb {
    ($($error:ident),*) => {$(
        impl From<redb::$error> for Fault {
            fn from(error: redb::$error) -> Self {
                match redb::Error::from(error) {
                    redb::Error::Io(error) => error.into(),
                    redb::Error::Corrupted(cause) => Self::damaged(cause),
                    error @ (redb::Error::PreviousIo | redb::Error::DatabaseClosed) => {
                        Self::Io(io::Error::other(error.to_string()))
                    }
                    error => Self::damaged(error),
                }
            }
        }
    )*};
}

from_redb!(CommitError, DatabaseError, StorageError, TableError, TransactionError);

impl From<Fault> for Refusal {
    fn from(fault: Fault) -> Self {
        Self::new(ErrorCode::KAFKA_STORAGE_ERROR, format!("The data directory failed: {fault}."))
    }
}
