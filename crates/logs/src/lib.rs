//! Pasted logs and tables into facts and layouts.

mod tables;

pub use tables::{GroupLayout, PartitionRow, TableMember};
#[doc(hidden)]
pub use tables::{is_bare_member_id, member_id_stem};

/// One line of a paste, with whatever wrapped it taken off.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Line<'a> {
    /// From 1, as an editor numbers the paste.
    pub number: usize,
    pub text: &'a str,
}

/// All that a text says about groups.
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct Reading {
    pub entries: Vec<Entry>,
    /// One for each group and moment that tables show.
    pub layouts: Vec<GroupLayout>,
    /// The kinds of log and table that were found, in words for the user.
    pub forms: Vec<&'static str>,
    pub notes: Vec<String>,
    pub problems: Vec<Problem>,
}

/// One log line that says something about a group.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Entry {
    pub line: usize,
    pub group: Option<String>,
}

/// A line that was recognised and could not be read.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Problem {
    pub line: usize,
    pub cause: String,
}

/// The most text that [`read`] takes.
pub const MAX_BYTES: usize = 128 << 20;

/// Reads text that has LF line ends. Lines that it does not know are passed over.
pub fn read(text: &str) -> Reading {
    let lines: Vec<_> =
        (1..).zip(text.lines()).map(|(number, text)| Line { number, text }).collect();
    let mut reading = Reading::default();
    tables::read(&lines, &mut reading);
    reading
}
