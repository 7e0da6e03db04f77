//! A trace as a file, and as updates to one that is still growing. See `docs/traces.md`.

mod check;
mod effort;
mod layout;
mod update;

use std::fmt;

pub use check::MAX_UNIX_MS;
use groupscope_events::Millis;
pub use update::{Applied, Extent, Update};

use crate::Trace;
use layout::Document;

pub const MAX_FILE_BYTES: usize = 64 << 20;
pub const MAX_STEPS: usize = 200_000;
pub const MAX_CHANGES_PER_STEP: usize = 50_000;
pub const MAX_CLIENTS: usize = 50_000;
pub const MAX_GROUPS: usize = 1000;
/// Of a client.
pub const MAX_NAME_BYTES: usize = 256;
/// Over all topics.
pub const MAX_PARTITIONS: usize = 100_000;
/// The most that a recording keeps of one frame.
pub const MAX_FRAME_BYTES: usize = 512 << 10;
/// The same of an import, whose frames the user may have captured for their very size.
pub const MAX_IMPORTED_FRAME_BYTES: usize = 8 << 20;
/// 1,000 days.
pub const MAX_TIME_MS: Millis = 1000 * 24 * 60 * 60 * 1000;

const FORMAT: &str = "groupscope-trace";

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Saved {
    pub trace: Trace,
    /// The wall-clock time of the trace's time 0.
    pub began_unix_ms: Option<u64>,
    /// Whether steps have been dropped to keep it small.
    pub is_trimmed: bool,
}

impl Saved {
    /// JSON, with one step a line.
    pub fn write(&self) -> String {
        Document::of(FORMAT, self).write()
    }

    /// What this accepts, an [`Analysis`](crate::Analysis) and the narration can take.
    pub fn read(text: &str) -> Result<Self, FileError> {
        let saved = Document::read(FORMAT, text)?.into_saved()?;
        check::whole(&saved)?;
        effort::check(&saved.trace)?;
        Ok(saved)
    }
}

/// Why a trace cannot be read. It displays as the place and the cause.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct FileError(String);

impl FileError {
    fn at_step(index: usize, cause: impl fmt::Display) -> Self {
        Self(format!("steps[{index}]: {cause}"))
    }
}

impl fmt::Display for FileError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for FileError {}
