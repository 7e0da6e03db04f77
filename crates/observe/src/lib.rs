//! Turns what a server sees into one bounded trace a group.
//!
//! The server shows a [`Recorder`] each [`Sight`], and hands it its coordinators' events. The
//! recorder works out which client is behind each frame and what that client holds, so that the
//! views of a simulated trace can show a real one. It does no I/O and reads no clock.

mod address;
mod connection;
mod group;
mod names;
mod recorder;
mod report;
mod sight;
mod transcriber;

pub use groupscope_coordinator::GroupView;
pub use recorder::{Limits, Recorder};
pub use report::Report;
pub use sight::{Sight, Surroundings};
#[doc(hidden)]
pub use transcriber::{Acquaintance, Transcriber, Transcript};

/// Partitions as members' frames list them, for the crate that reads captures.
#[doc(hidden)]
pub mod partitions {
    pub use crate::group::infer::{assigned, tidy, without};
}
