//! One labelled run of bytes.

use std::fmt;
use std::ops::Range;

use crate::{ApiKey, ErrorCode, Uuid};

#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Field {
    pub name: Name,
    /// The index of the container that holds this field.
    pub parent: Option<usize>,
    /// How many containers hold this field.
    pub depth: u8,
    pub offset: usize,
    /// A string's or raw value's span includes the length in front of it.
    pub length: usize,
    pub value: Value,
    /// The encoding, such as `int32` or `compact string`.
    pub encoding: &'static str,
    /// What the field is for, in one line.
    pub explanation: &'static str,
}

impl Field {
    /// For another protocol's bytes. It has no container, encoding or explanation until given one.
    #[doc(hidden)]
    pub fn new(name: Name, span: Range<usize>, value: Value) -> Self {
        let (offset, length) = (span.start, span.len());
        Self { name, parent: None, depth: 0, offset, length, value, encoding: "", explanation: "" }
    }

    pub fn span(&self) -> Range<usize> {
        self.offset..self.offset + self.length
    }

    pub fn is_leaf(&self) -> bool {
        !matches!(self.value, Value::Record | Value::Array(_) | Value::Embedded(_))
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Name {
    Field(&'static str),
    /// A position in an array.
    Item(usize),
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Field(name) => f.write_str(name),
            Self::Item(index) => write!(f, "[{index}]"),
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Value {
    Null,
    Bool(bool),
    Integer(i64),
    Error(ErrorCode),
    Api(ApiKey),
    Uuid(Uuid),
    Text(String),
    Bytes(Vec<u8>),
    /// A container of named fields.
    Record,
    /// A container of a length and this many items; `None` for a null array.
    Array(Option<usize>),
    /// A container of opaque bytes that were read in the named layout.
    Embedded(&'static str),
}

/// Text is quoted, with control characters escaped, so that it is safe to print.
impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Null | Self::Array(None) => f.write_str("null"),
            Self::Bool(value) => value.fmt(f),
            Self::Integer(value) => value.fmt(f),
            Self::Error(code) => code.fmt(f),
            Self::Api(api) => write!(f, "{} {}", api.0, api.name().unwrap_or("(unknown API)")),
            Self::Uuid(id) if *id == Uuid::default() => f.write_str("none"),
            Self::Uuid(id) => id.fmt(f),
            Self::Text(text) => write!(f, "{text:?}"),
            Self::Bytes(bytes) if bytes.is_empty() => f.write_str("empty"),
            Self::Bytes(bytes) => f.write_str(&hex::encode(bytes)),
            Self::Record => Ok(()),
            Self::Array(Some(1)) => f.write_str("1 item"),
            Self::Array(Some(count)) => write!(f, "{count} items"),
            Self::Embedded(layout) => f.write_str(layout),
        }
    }
}
