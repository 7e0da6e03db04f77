//! Pasted text into Kafka frames.
//!
//! A form (`forms`) turns text into runs of bytes, `split` cuts each run into frames, and
//! `identify` decides what each frame is. A new kind of input only has to produce runs.
//!
//! ```
//! let paste = groupscope_import::read_paste("0000000a 0012 0000 00000001 ffff", None)?;
//! assert_eq!(paste.frames[0].title(), "ApiVersions request v0");
//! # Ok::<(), groupscope_import::ImportError>(())
//! ```

pub mod capture;
mod diagnose;
mod error;
mod fit;
mod forms;
mod frame;
mod identify;
mod read;
mod split;
mod text;

pub use error::{ImportError, Position};
pub use forms::Form;
pub use frame::{Basis, PastedFrame, Reading};
pub use groupscope_text::clean;
pub use read::{holds_bytes, is_raw, read_paste, read_paste_as, read_raw};
pub use text::text_from_bytes;

/// The longest text that [`read_paste`] accepts.
pub const MAX_PASTE_BYTES: usize = 8 << 20;

/// The most frames that [`read_paste`] accepts.
pub const MAX_FRAMES: usize = 50_000;

/// The frames found in a text.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Paste {
    /// How the bytes were written: the name of a [`Form`], or `tcpdump -X`, `tcpdump -x`, `mixed`,
    /// `raw`, `pcap` or `pcapng`.
    pub form: &'static str,
    /// In the order in which they start in the text. There is at least one.
    pub frames: Vec<PastedFrame>,
    /// What was skipped or assumed, a sentence each.
    pub notes: Vec<String>,
    /// Whether times are Unix time. If not, they count from some midnight or first packet.
    pub has_dates: bool,
    /// The connections that were seen to end, in the order in which they did.
    pub closings: Vec<Closing>,
}

/// A connection's first FIN or RST.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Closing {
    pub connection: usize,
    pub at_us: Option<u64>,
    pub line_or_packet: usize,
    pub by_client: bool,
}
