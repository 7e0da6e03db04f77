//! Why bytes could not be read or written.

use crate::ApiKey;

/// A place in the bytes and what is wrong there.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct DecodeError {
    /// Counted from the frame's size prefix, or from the start of a bare blob.
    pub offset: usize,
    /// The field being read, such as `protocols[0].name`. Empty when no field is at fault.
    pub path: String,
    pub flaw: Flaw,
}

impl std::fmt::Display for DecodeError {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "at byte {}", self.offset)?;
        if !self.path.is_empty() {
            write!(f, ", in `{}`", self.path)?;
        }
        write!(f, ": {}", self.flaw)
    }
}

impl std::error::Error for DecodeError {}

#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Flaw {
    #[error("needs {needed} bytes, but only {left} are left")]
    Truncated { needed: usize, left: usize },
    #[error("claims {claimed} items, but only {left} bytes are left")]
    TooManyItems { claimed: usize, left: usize },
    #[error("the length is negative ({0})")]
    NegativeLength(i32),
    #[error("is null, which this version does not allow")]
    UnexpectedNull,
    #[error("the text is not valid UTF-8")]
    InvalidUtf8,
    #[error("the varint does not fit in 32 bits")]
    VarintTooLarge,
    #[error("the varint is written in more bytes than it needs")]
    VarintPadded,
    #[error("a boolean is 0 or 1, not {0}")]
    InvalidBool(u8),
    #[error("a record that may be null starts with 1 or -1, not {0}")]
    InvalidPresence(i8),
    #[error("tag {0} repeats or is out of order")]
    TagOutOfOrder(u32),
    #[error("{0} bytes follow the last field")]
    TrailingBytes(usize),
    #[error("the size prefix says {declared} bytes, but {actual} follow it")]
    SizeMismatch { declared: usize, actual: usize },
    #[error("a frame of {0} bytes is over the limit of 100 MiB")]
    FrameTooLarge(usize),
    #[error("a string of {0} bytes is over the protocol's limit of 32,767")]
    StringTooLong(usize),
    #[error("the request has more than {0} array items and tagged fields")]
    TooManyRequestItems(usize),
    #[error("the frame has more than {0} fields, which is the most that are labelled")]
    TooManyFields(usize),
    #[error("groupscope does not read the body of {0}")]
    UnsupportedApi(ApiKey),
    #[error("groupscope knows no version {version} of {api}")]
    UnsupportedVersion { api: ApiKey, version: i16 },
    #[error("the version is negative ({0})")]
    NegativeVersion(i16),
    #[error("these bytes are not a frame, subscription or assignment that groupscope knows")]
    Unrecognised,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum EncodeError {
    #[error("a string of {0} bytes is over the protocol's limit of 32,767")]
    StringTooLong(usize),
    #[error("a frame of {0} bytes is over the limit of 100 MiB")]
    FrameTooLarge(usize),
    #[error("groupscope knows no version {version} of {api}")]
    UnsupportedVersion { api: ApiKey, version: i16 },
    #[error("tag {0} is given twice")]
    DuplicateTag(u32),
}
