//! What a coordinator reports about a KIP-848 group, which Kafka calls a consumer group.

use serde::{Deserialize, Serialize};

use crate::{GroupState, LoadedMember, Partitions, Trigger};

/// Replaying these gives the three epochs, and each member's target beside what it holds.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
#[non_exhaustive]
pub enum ConsumerGroupEvent {
    /// The group is of this kind from now on, and stands like this. It replaces all that was known.
    Adopted {
        why: Adoption,
        state: GroupState,
        epoch: i32,
        target_epoch: i32,
        members: Vec<Standing>,
    },
    /// The group is classic from now on: Stable if it has members, and otherwise Empty.
    Downgraded {
        generation: i32,
        protocol: Option<String>,
        leader: Option<String>,
        members: Vec<LoadedMember>,
    },
    /// A member is new, or has changed what it asks for or the protocol that it speaks.
    Subscribed {
        member_id: String,
        topics: Vec<String>,
        pattern: Option<String>,
        is_classic: bool,
    },
    /// All the topics that a pattern matches now.
    PatternResolved {
        pattern: String,
        topics: Vec<String>,
    },
    EpochRaised {
        epoch: i32,
        trigger: Trigger,
        member_id: Option<String>,
    },
    /// The assignor ran for this group epoch.
    TargetComputed {
        epoch: i32,
        assignor: String,
        /// The whole new target of each member whose target changed, by member id.
        targets: Vec<(String, Partitions)>,
    },
    /// A member took a step towards its target, or went away at epoch -2.
    Reconciled {
        member_id: String,
        progress: Progress,
    },
    /// It comes last among the events of one change.
    StateChanged(GroupState),
}

/// How a group came to be a KIP-848 group on this broker.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Adoption {
    /// It is new, or was an empty classic group.
    Created,
    /// It was a classic group with members, who stay.
    Upgraded,
    /// It was rebuilt from its stored records.
    Loaded,
}

/// How far a member has come, as the coordinator sees it.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Progress {
    /// -2 for a static member that is away.
    pub epoch: i32,
    /// What it may hold.
    pub assigned: Partitions,
    /// What it must give up, and has not acknowledged yet.
    pub revoking: Partitions,
}

impl Progress {
    pub fn new(epoch: i32, assigned: Partitions, revoking: Partitions) -> Self {
        Self { epoch, assigned, revoking }
    }
}

/// All that the coordinator knows of one member.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Standing {
    pub member_id: String,
    pub instance_id: Option<String>,
    /// It speaks the classic protocol, and takes its epoch for a generation.
    pub is_classic: bool,
    pub topics: Vec<String>,
    pub pattern: Option<String>,
    pub progress: Progress,
    pub target: Partitions,
}

impl Standing {
    /// Of a member that has just been added.
    pub fn new(member_id: &str, instance_id: Option<String>) -> Self {
        Self { member_id: member_id.to_owned(), instance_id, ..Self::default() }
    }
}
