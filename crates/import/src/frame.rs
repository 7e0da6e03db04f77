//! One frame from a paste, and how it is read.

use std::fmt::{self, Write};

use groupscope_wire::inspect::{self, Context, Inspection};
use groupscope_wire::{ApiKey, Direction};

/// A frame, or a bare subscription or assignment.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct PastedFrame {
    /// A frame's bytes start with its size prefix, even if the paste left that out.
    pub bytes: Vec<u8>,
    pub reading: Reading,
    pub basis: Basis,
    /// The readings that fit as well as the one taken.
    pub alternatives: Vec<Reading>,
    /// Whether the size prefix was missing and has been put in front of `bytes`.
    pub size_was_added: bool,
    /// The sender and the receiver, if the paste shows them.
    pub endpoints: Option<(String, String)>,
    /// When its last byte passed, in microseconds. See [`Paste::has_dates`](crate::Paste).
    pub at_us: Option<u64>,
    /// The same for both directions of a TCP connection, if the paste shows connections.
    pub connection: Option<usize>,
    /// Where it starts, from 1, as an editor numbers lines or Wireshark numbers packets.
    pub line_or_packet: usize,
    pub(crate) protocol: Protocol,
}

/// What to take bytes for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Reading {
    /// Its header gives its API and version.
    Request,
    Response {
        api: ApiKey,
        version: i16,
    },
    Subscription,
    Assignment,
    /// What a sticky assignor keeps in a subscription, in either layout.
    StickyUserData,
    /// Nothing fits, so the bytes are shown as they are.
    Unknown,
}

/// How a frame's reading was arrived at.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Basis {
    /// The caller chose it.
    Chosen,
    /// A request's header says what it is.
    Header,
    /// It answers the request at this index in the paste's frames.
    Paired { request: usize },
    /// The bytes fit it from end to end.
    Shape,
    /// Nothing fits from end to end, and this gets furthest.
    Closest,
}

/// What earlier frames said about the group, which older versions do not repeat.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) struct Protocol {
    pub kind: Option<String>,
    pub name: Option<String>,
}

impl PastedFrame {
    /// Labels every byte.
    pub fn inspect(&self) -> Inspection {
        let Protocol { kind, name } = &self.protocol;
        let context = Context { protocol_type: kind.as_deref(), protocol_name: name.as_deref() };
        self.reading.inspect(&self.bytes, context)
    }

    /// Who wrote bytes that another client cannot read, and which clients those are.
    pub fn diagnoses(&self) -> Vec<String> {
        crate::diagnose::diagnoses(self, &self.inspect())
    }

    /// Such as `JoinGroup request v5` or `Subscription v3`.
    pub fn title(&self) -> String {
        match (self.reading, i16_at(&self.bytes, 0), request_kind(&self.bytes)) {
            (Reading::Request, _, Some((api, version))) => format!("{api} request v{version}"),
            (Reading::Subscription | Reading::Assignment, Some(version), _) => {
                format!("{} v{version}", self.reading)
            }
            _ => self.reading.to_string(),
        }
    }

    /// How the reading was arrived at and what else fits, in a sentence or three.
    pub fn note(&self) -> String {
        let mut note = match self.basis {
            Basis::Chosen => "Read as you chose.".to_owned(),
            Basis::Header => "Its header gives the API and version.".to_owned(),
            Basis::Paired { request } => format!("It answers frame {}.", request + 1),
            Basis::Shape => "Inferred from its shape.".to_owned(),
            Basis::Closest if self.reading == Reading::Unknown => "No reading fits.".to_owned(),
            Basis::Closest => "No reading fits all of it; this one gets furthest.".to_owned(),
        };
        let mut previous_api = None;
        for (index, &reading) in self.alternatives.iter().enumerate() {
            note += if index == 0 { " It also fits " } else { ", " };
            let _ = match reading {
                Reading::Response { api, version } if previous_api.replace(api) == Some(api) => {
                    write!(note, "v{version}")
                }
                _ => write!(note, "{reading}"),
            };
        }
        if !self.alternatives.is_empty() {
            note += ".";
        }
        if self.size_was_added {
            note += " The size prefix was missing and has been added.";
        }
        note
    }
}

impl Reading {
    /// `None` for anything but a frame.
    pub fn direction(self) -> Option<Direction> {
        match self {
            Self::Request => Some(Direction::Request),
            Self::Response { .. } => Some(Direction::Response),
            _ => None,
        }
    }

    pub(crate) fn inspect(self, bytes: &[u8], context: Context<'_>) -> Inspection {
        match self {
            Self::Request => inspect::request(bytes, context),
            Self::Response { api, version } => inspect::response(bytes, api, version, context),
            Self::Subscription => inspect::subscription(bytes, context),
            Self::Assignment => inspect::assignment(bytes),
            Self::StickyUserData => inspect::sticky_user_data(bytes),
            Self::Unknown => inspect::unrecognised(bytes),
        }
    }
}

impl fmt::Display for Reading {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Request => f.write_str("Request"),
            Self::Response { api, version } => write!(f, "{api} response v{version}"),
            Self::Subscription => f.write_str("Subscription"),
            Self::Assignment => f.write_str("Assignment"),
            Self::StickyUserData => f.write_str("Sticky user data"),
            Self::Unknown => f.write_str("Unknown bytes"),
        }
    }
}

/// The API and version in the header of a request that starts with its size.
pub(crate) fn request_kind(frame: &[u8]) -> Option<(ApiKey, i16)> {
    Some((ApiKey(i16_at(frame, 4)?), i16_at(frame, 6)?))
}

pub(crate) fn i16_at(bytes: &[u8], offset: usize) -> Option<i16> {
    Some(i16::from_be_bytes(*bytes.get(offset..)?.first_chunk()?))
}

pub(crate) fn i32_at(bytes: &[u8], offset: usize) -> Option<i32> {
    Some(i32::from_be_bytes(*bytes.get(offset..)?.first_chunk()?))
}
