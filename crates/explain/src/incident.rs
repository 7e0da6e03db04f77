//! What the inputs show, as one trace, and where each step of it came from.

use std::fmt;

use groupscope_logs::GroupLayout;
use groupscope_trace::{GroupId, Trace};
use serde::Serialize;

use crate::Kind;

/// Stands in a trace for the name of a group that its input does not name.
pub(crate) const UNNAMED_GROUP: &str = "(not named)";

#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Incident {
    /// Any number of groups. Time 0 is the start of the input.
    pub trace: Trace,
    /// The wall-clock time of time 0, if the input has dates.
    pub began_unix_ms: Option<u64>,
    /// One for each step.
    pub(crate) places: Vec<Option<Place>>,
    /// What tables show, each with the position of its input.
    pub layouts: Vec<(usize, GroupLayout)>,
    /// What was skipped or assumed and what the input cannot show, a sentence or two each.
    pub notes: Vec<String>,
    /// Those of the notes that hold none of the input's words, and so can be shared.
    pub(crate) caveats: Vec<String>,
    /// One for each input.
    pub sources: Vec<Source>,
}

/// Where a step came from.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Place {
    /// A position among the inputs.
    pub input: usize,
    pub spot: Spot,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Spot {
    /// A position in the frames of the input's [`paste`](crate::Input::paste).
    Frame(usize),
    /// From 1.
    Line(usize),
}

/// An input, as far as a report needs to know it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Source {
    pub name: String,
    pub kind: Kind,
    /// How it was read, such as `a pcap capture with 412 frames about groups`.
    pub read_as: String,
    /// The packet or the line at which each frame starts.
    #[serde(skip)]
    pub(crate) frame_starts: Vec<usize>,
}

/// A [`Place`] as an editor or Wireshark numbers it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Location {
    /// A position among the inputs.
    pub input: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub packet: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line: Option<usize>,
}

impl Place {
    pub fn new(input: usize, spot: Spot) -> Self {
        Self { input, spot }
    }
}

/// Such as `packet 12` or `line 40`.
impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.packet, self.line) {
            (Some(packet), _) => write!(f, "packet {packet}"),
            (_, line) => write!(f, "line {}", line.unwrap_or(1)),
        }
    }
}

impl Incident {
    /// Whether the input has a clock. Without one, times give only the order of the steps.
    pub fn is_timed(&self) -> bool {
        !self.trace.is_untimed
    }

    /// Adds a note that quotes nothing, unless it is there already.
    pub(crate) fn caveat(&mut self, text: &str) {
        if !self.caveats.iter().any(|it| it == text) {
            self.caveats.push(text.to_owned());
            self.notes.push(text.to_owned());
        }
    }

    pub fn place(&self, step: usize) -> Option<Place> {
        *self.places.get(step)?
    }

    pub fn locate(&self, Place { input, spot }: Place) -> Option<Location> {
        let (number, is_packet) = match spot {
            Spot::Line(line) => (line, false),
            Spot::Frame(frame) => {
                let source = self.sources.get(input)?;
                (*source.frame_starts.get(frame)?, source.kind == Kind::Capture)
            }
        };
        let (packet, line) = if is_packet { (Some(number), None) } else { (None, Some(number)) };
        Some(Location { input, packet, line })
    }

    pub fn group_named(&self, name: &str) -> Option<GroupId> {
        self.trace.groups.iter().position(|it| it == name).map(GroupId)
    }
}
