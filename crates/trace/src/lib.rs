//! The trace of a consumer group, and what is derived from it.
//!
//! A [`Trace`] is a list of steps. An [`Analysis`] reads one group out of it: its state at any
//! step, its rebalances and who read what. [`narrate`] puts a step into words when it is asked for.
//! [`file`] writes a trace down and reads it back.

mod analysis;
mod bookmark;
mod consumer;
mod epochs;
pub mod file;
mod findings;
mod flow;
mod happening;
mod moves;
mod narrate;
mod ownership;
mod prelude;
mod rebalance;
mod rollout;
#[doc(hidden)]
pub mod sequence;
mod shown;
mod snapshot;
mod summary;
mod trace;
mod wanted;
mod watch;
mod waypoints;
pub mod words;

pub use analysis::{Analysis, Weight};
pub use bookmark::Bookmark;
pub use consumer::{Consumer, Process};
pub use findings::{
    Evidence, Finding, FindingKind, FindingTable, SettingChange, Severity, findings,
};
pub use flow::{
    Commit, CommitCounts, CommitOutcome, Flow, Lag, Load, NoProgress, PartitionLag, Records,
};
pub use happening::Happening;
pub use moves::Move;
pub use narrate::{Narration, Note, Sentence, Tone, narrate};
pub use ownership::{Holder, Ownership, Stretch};
pub use rebalance::{Cause, Rebalance, Start};
pub use rollout::{Readiness, RolloutStage};
pub use shown::{Gaps, Sighting};
pub use snapshot::{Member, Snapshot};
pub use summary::{ErrorRow, InProgress, RebalanceRow, Summary, Totals};
pub use trace::{Change, Client, ClientId, Fate, GroupId, Message, Origin, Step, Stimulus, Trace};
pub use watch::Watch;

/// Links the code that the page fetches after its first load.
#[doc(hidden)]
pub fn link_deferred() {
    epochs::link_deferred();
    narrate::epochs::link_deferred();
}

/// Links the code that only imported traces need.
#[doc(hidden)]
pub fn link_imports() {
    findings::tables::link_deferred();
    findings::partial::link_deferred();
    narrate::imported::link_deferred();
    shown::link_deferred();
}
