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
mod error;
mod fit;
mod forms;
mod frame;
mod identify;
mod split;
mod text;

pub use error::{ImportError, Position};
pub use frame::{Basis, PastedFrame, Reading};
pub use text::{clean, text_from_bytes};

/// The longest text that [`read_paste`] accepts.
pub const MAX_PASTE_BYTES: usize = 8 << 20;

/// The most frames that [`read_paste`] accepts.
pub const MAX_FRAMES: usize = 50_000;

/// The frames found in a text.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Paste {
    /// How the bytes were written: `hex`, `tcpdump -X` or `tcpdump -x`.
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

/// Finds the frames in `text`. With a `reading`, every frame is read that way.
///
/// Cut or malformed bytes are not an error here: [`PastedFrame::inspect`] reports them.
pub fn read_paste(text: &str, reading: Option<Reading>) -> Result<Paste, ImportError> {
    if text.len() > MAX_PASTE_BYTES {
        let cause = format!("the text is over the limit of {} MiB", MAX_PASTE_BYTES >> 20);
        return Err(ImportError::new(cause).with_help("keep only the packets that matter"));
    }
    let forms::Dump { form, runs, mut notes } = forms::read(text)?;
    let mut judge = fit::Judge::new(reading);
    let pieces = split::pieces(&runs, &mut judge)?;
    let frames = identify::frames(&pieces, &mut judge);
    if judge.is_spent() {
        let note = "Too many frames had to be recognised by their shape. The later ones were only \
                    tried as what had been seen before.";
        notes.push(note.to_owned());
    }
    Ok(Paste { form, frames, notes, has_dates: false, closings: Vec::new() })
}
