//! What coordinators and members report, and why.
//!
//! The state machines emit these and the trace stores them, so neither needs to know the other.
//! They are data: the sentences that users read are written from them in `groupscope-trace`.
//! Trace files hold them under these names, so a rename changes the file format.

mod consumer_group;
mod group;
mod member;
mod pace;
mod reading;

pub use consumer_group::{Adoption, ConsumerGroupEvent, Progress, Standing};
pub use group::{Detail, GroupEvent, GroupState, LoadedMember, Removal, Trigger};
pub use member::{CoordinatorLoss, LeaveReason, MemberEvent, Phase, RejoinReason};
#[doc(hidden)]
pub use pace::{Moment, Pace};
pub use reading::{Rate, Reading, Source, Supply};

/// Milliseconds on whatever clock the caller keeps.
pub type Millis = u64;

/// Partition numbers by topic, ascending. A topic with none is left out.
pub type Partitions = groupscope_sorted::SortedMap<String, Vec<i32>>;
