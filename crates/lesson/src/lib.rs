//! Lessons in Markdown, and the checking of their claims and answers.
//!
//! The file format is a stable interface, described in `docs/lessons.md`. The Rust items are not.

#![doc(hidden)]

mod check;
mod course;
mod fact;
mod figure;
mod lesson;
mod markup;
mod query;
mod question;
mod schemes;
mod subject;

use std::fmt;

pub use check::{Checked, check};
pub use course::{Course, Entry};
pub use figure::{Cue, Figure, View, is_scenario};
pub use lesson::{Block, Lesson, Scene};
pub use markup::{MAX_TEXT_BYTES, Node};
pub use question::{Choice, Question, Setting, Task, Verdict};
pub use schemes::link_schemes;
pub use subject::{link_comparing, link_pasting};

/// What is wrong with a lesson's file, and on which line.
#[derive(Debug, Clone, PartialEq)]
pub struct Flaw {
    pub line: usize,
    pub cause: String,
}

impl Flaw {
    fn new(line: usize, cause: impl Into<String>) -> Self {
        Self { line, cause: cause.into() }
    }
}

impl fmt::Display for Flaw {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "line {}: {}", self.line, self.cause)
    }
}
