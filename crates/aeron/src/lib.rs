//! Four ways to share one Aeron stream among workers, simulated side by side.
//!
//! The scenario and the JSON are stable interfaces, described in `docs/aeron.md`. The Rust items are not.

#![doc(hidden)]

mod frames;
mod record;
mod report;
mod scenario;
mod schemes;
mod stream;

pub use frames::{Frame, Publication};
pub use groupscope_document::Problem;
pub use record::Moment;
pub use report::{Band, Document, Fate, Outcome, Play, Receipt, Report};
pub use scenario::{Deal, Scenario, edited, is_schemes};
pub use schemes::Scheme;
pub use stream::{Message, Stream};

/// A run lasts minutes at most, and has a delivery for each message and worker.
pub type Millis = u32;
