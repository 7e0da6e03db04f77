//! The trace of a consumer group, and what is derived from it.
//!
//! A [`Trace`] is a list of steps. An [`Analysis`] reads one group out of it: its state at any
//! step, its rebalances and who read what. [`narrate`] puts a step into words when it is asked for.

mod analysis;
mod consumer;
mod narrate;
mod ownership;
mod rebalance;
mod snapshot;
mod summary;
mod trace;
pub mod words;

pub use analysis::{Analysis, Weight};
pub use consumer::{Consumer, Process};
pub use narrate::{Narration, Note, Sentence, Tone, narrate};
pub use ownership::{Holder, Ownership, Stretch};
pub use rebalance::{Cause, Rebalance, Start};
pub use snapshot::{Member, Snapshot};
pub use summary::{ErrorRow, InProgress, RebalanceRow, Summary, Totals};
pub use trace::{
    Change, Client, ClientId, Fate, GroupId, Happening, Message, Step, Stimulus, Trace,
};
