//! One file or paste, read.

use std::fmt::Write;

use groupscope_import::{Form, Paste, Reading};
use groupscope_trace::file::Saved;
use groupscope_trace::words;
use serde::Serialize;

use crate::{Error, Source, sniff};

#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Input {
    pub name: String,
    pub content: Content,
    /// Frames that a log holds among its lines.
    pub(crate) bytes_within: Option<Paste>,
}

#[derive(Debug, Clone)]
#[non_exhaustive]
pub enum Content {
    Frames(Paste),
    /// `text` has been cleaned, and keeps the lines of what was given.
    Text {
        text: String,
        reading: groupscope_logs::Reading,
    },
    Trace(Saved),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Kind {
    /// pcap or pcapng.
    Capture,
    /// Frames or blobs, raw or written out in any form.
    Bytes,
    /// Log lines, tables or both.
    Text,
    /// A trace file.
    Trace,
}

/// What the user says an input is. What is left as `None` is worked out.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Options {
    pub kind: Option<Kind>,
    /// How the bytes are written. It implies [`Kind::Bytes`].
    pub form: Option<Form>,
    /// What every frame is. It implies [`Kind::Bytes`].
    pub reading: Option<Reading>,
}

impl Kind {
    pub const ALL: &[Self] = &[Self::Capture, Self::Bytes, Self::Text, Self::Trace];

    pub fn name(self) -> &'static str {
        match self {
            Self::Capture => "capture",
            Self::Bytes => "bytes",
            Self::Text => "text",
            Self::Trace => "trace",
        }
    }

    pub fn description(self) -> &'static str {
        match self {
            Self::Capture => "a pcap or pcapng capture",
            Self::Bytes => "bytes",
            Self::Text => "logs and tables",
            Self::Trace => "a saved trace",
        }
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|kind| kind.name() == name)
    }
}

impl Input {
    /// For text that is at hand whole. [`Intake`](crate::Intake) takes a file of any kind.
    pub fn from_text(name: &str, text: &str, options: Options) -> Result<Self, Error> {
        sniff::read(name, text, options).map_err(|error| error.in_input(name))
    }

    /// For tests, which make frames of their own.
    #[doc(hidden)]
    pub fn from_paste(name: &str, paste: Paste) -> Self {
        Self::new(name, Content::Frames(paste))
    }

    pub(crate) fn new(name: &str, content: Content) -> Self {
        Self { name: name.to_owned(), content, bytes_within: None }
    }

    pub fn kind(&self) -> Kind {
        match &self.content {
            Content::Frames(paste) if paste.form.starts_with("pcap") => Kind::Capture,
            Content::Frames(_) => Kind::Bytes,
            Content::Text { .. } => Kind::Text,
            Content::Trace(_) => Kind::Trace,
        }
    }

    /// Its frames, which a log may have too.
    pub fn paste(&self) -> Option<&Paste> {
        match &self.content {
            Content::Frames(paste) => Some(paste),
            _ => self.bytes_within.as_ref(),
        }
    }

    /// The reading that was taken, such as `pcap capture, 812 frames about groups`.
    pub fn describe(&self) -> String {
        let frames = |paste: &Paste| words::count(paste.frames.len(), "frame");
        match &self.content {
            Content::Frames(paste) if self.kind() == Kind::Capture => {
                format!("{} capture, {} about groups", paste.form, frames(paste))
            }
            Content::Frames(paste) => format!("{}, {}", paste.form, frames(paste)),
            Content::Trace(saved) => {
                format!("saved trace, {}", words::count(saved.trace.steps.len(), "step"))
            }
            Content::Text { reading, .. } => {
                let mut told = words::list(&reading.forms);
                if !reading.entries.is_empty() {
                    let lines = words::count(reading.entries.len(), "line");
                    let _ = write!(told, ", {lines} about groups");
                }
                if let Some(paste) = &self.bytes_within {
                    let _ = write!(told, "; {} as {}", frames(paste), paste.form);
                }
                told
            }
        }
    }

    /// What was skipped, assumed or unreadable, a sentence each.
    pub fn notes(&self) -> Vec<String> {
        const MAX_PROBLEMS: usize = 5;
        let mut notes = self.paste().map(|paste| paste.notes.clone()).unwrap_or_default();
        match &self.content {
            Content::Text { reading, .. } => {
                notes.extend(reading.notes.iter().cloned());
                for problem in reading.problems.iter().take(MAX_PROBLEMS) {
                    let cause = problem.cause.trim_end_matches('.');
                    notes.push(format!("Line {} was left out: {cause}.", problem.line));
                }
                if let more @ 1.. = reading.problems.len().saturating_sub(MAX_PROBLEMS) {
                    notes.push(format!("{} could not be read.", words::count(more, "more line")));
                }
            }
            Content::Trace(saved) if saved.is_trimmed => {
                notes.push("Steps were dropped from this trace to keep it small.".to_owned());
            }
            _ => {}
        }
        notes
    }

    pub(crate) fn source(&self) -> Source {
        let frames = self.paste().into_iter().flat_map(|paste| &paste.frames);
        Source {
            name: self.name.clone(),
            kind: self.kind(),
            read_as: self.describe(),
            frame_starts: frames.map(|frame| frame.line_or_packet).collect(),
        }
    }
}
