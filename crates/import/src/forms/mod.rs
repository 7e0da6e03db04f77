//! The ways in which bytes are written as text.

mod hex;
pub(crate) mod packet;
mod stream;
mod tcpdump;

use crate::ImportError;

/// The bytes that a text spells out.
pub(crate) struct Dump {
    pub form: &'static str,
    pub runs: Vec<Run>,
    pub notes: Vec<String>,
}

/// Bytes that follow one another without a gap.
#[derive(Default)]
pub(crate) struct Run {
    pub bytes: Vec<u8>,
    /// Where each line or packet starts, in order from 0. Frames tend to start there too.
    pub marks: Vec<Mark>,
    /// `None` if the text does not show a connection.
    pub flow: Option<Flow>,
}

#[derive(Clone, Copy)]
pub(crate) struct Mark {
    pub offset: usize,
    /// The line's or packet's place in the text.
    pub order: usize,
    /// Whether a blank line or other text comes before it.
    pub is_set_apart: bool,
}

/// One direction of one TCP connection.
#[derive(Clone)]
pub(crate) struct Flow {
    /// The same for both directions.
    pub connection: usize,
    /// Tells the two directions apart.
    pub is_forward: bool,
    /// The sender and the receiver.
    pub endpoints: (String, String),
}

pub(crate) fn read(text: &str) -> Result<Dump, ImportError> {
    if tcpdump::is_recognised(text) { tcpdump::read(text) } else { hex::read(text) }
}
