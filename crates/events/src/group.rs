//! What a coordinator reports about one group.

use serde::{Deserialize, Serialize};

use crate::{ConsumerGroupEvent, Millis, Partitions};

/// Empty, Stable and Dead belong to both protocols.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum GroupState {
    Empty,
    PreparingRebalance,
    CompletingRebalance,
    Stable,
    Dead,
    /// Under KIP-848, the targets are behind the group epoch.
    Assigning,
    /// Under KIP-848, some member does not hold its target yet.
    Reconciling,
}

impl GroupState {
    /// The name in DescribeGroups and in the broker's log.
    pub fn name(self) -> &'static str {
        match self {
            Self::Empty => "Empty",
            Self::PreparingRebalance => "PreparingRebalance",
            Self::CompletingRebalance => "CompletingRebalance",
            Self::Stable => "Stable",
            Self::Dead => "Dead",
            Self::Assigning => "Assigning",
            Self::Reconciling => "Reconciling",
        }
    }
}

/// One change to a group. Replaying a group's events gives its state, members and leader.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
#[non_exhaustive]
pub enum GroupEvent {
    /// The group now exists, Empty at generation 0.
    Created,
    /// An id went out with MEMBER_ID_REQUIRED. It is pending until it is added or dropped.
    MemberIdIssued {
        member_id: String,
    },
    /// A pending id expired or left without ever joining.
    PendingIdDropped {
        member_id: String,
    },
    MemberAdded {
        member_id: String,
        instance_id: Option<String>,
    },
    /// A static member came back, and its new id inherits the old one's place.
    MemberReplaced {
        old_id: String,
        member_id: String,
        instance_id: String,
    },
    MemberRemoved {
        member_id: String,
        why: Removal,
    },
    /// The group entered PreparingRebalance. Any parked SyncGroup has been refused.
    RebalanceStarted {
        trigger: Trigger,
        member_id: Option<String>,
        client_reason: Option<String>,
    },
    /// The join phase ends at `until_ms` at the latest. During the initial delay, no sooner.
    JoinDeadlineSet {
        until_ms: Millis,
        initial_delay: bool,
    },
    /// The member's JoinGroup waits for the join phase to end.
    JoinParked {
        member_id: String,
    },
    /// The join phase ended, in CompletingRebalance, or in Empty if there are no `members`.
    JoinCompleted {
        generation: i32,
        protocol: Option<String>,
        leader: Option<String>,
        members: Vec<String>,
        /// Each protocol that got a vote, with its count.
        votes: Vec<(String, u32)>,
    },
    /// The member's SyncGroup waits for the leader's assignment to be stored.
    SyncParked {
        member_id: String,
    },
    /// The assignment is stored and the group is Stable.
    Stabilized {
        generation: i32,
    },
    /// This broker stopped coordinating the group and forgot it.
    Unloaded,
    /// This broker rebuilt the group from its stored records.
    Loaded {
        state: GroupState,
        generation: i32,
        protocol: Option<String>,
        leader: Option<String>,
        members: Vec<LoadedMember>,
    },
    /// The group is Dead: it had neither members nor offsets left, or a client deleted it.
    Deleted,
    /// A change that only a KIP-848 group has. Its members are added, replaced and removed as above.
    Consumer(ConsumerGroupEvent),
    /// What a capture or a log shows, or fails to show, of a rebalance that has been reported
    /// already, by `JoinCompleted` or `EpochRaised`. It changes nothing in the group.
    Shown {
        generation: i32,
        detail: Detail,
    },
}

/// What the other events of a rebalance would not say, or would say wrongly, about an import.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
#[non_exhaustive]
pub enum Detail {
    /// It began before the step that says so, at a time that is not shown. Its cause stands.
    StartUnknown,
    /// Its join phase ended before the step that says so, at a time that is not shown.
    JoinUnknown,
    /// It became Stable before the step that says so, at a time that is not shown.
    EndUnknown,
    /// The members that were listed may be only some of them.
    SomeMembers { count: Option<u32> },
    /// This member held it up, or nobody did.
    WaitedFor { member_id: Option<String> },
    /// Whom it waited for is not shown.
    WaitUnknown,
    /// What changed hands is not shown, whatever the members' own events suggest.
    MovesUnknown,
    /// All that every member is to own in this generation, by member id.
    Assignment(Vec<(String, Partitions)>),
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct LoadedMember {
    pub member_id: String,
    pub instance_id: Option<String>,
}

/// Why a member is no longer in its group.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Removal {
    /// By LeaveGroup, or a heartbeat at epoch -1.
    Left,
    SessionExpired,
    /// Its first JoinGroup stayed parked for five minutes.
    FirstJoinExpired,
    /// It had not joined again when the rebalance timeout ran out.
    MissedJoin,
    /// It sent no SyncGroup within the rebalance timeout.
    MissedSync,
    /// It joined again, but the group is over its size limit.
    GroupFull,
    /// An operator took it out.
    Evicted,
    /// Under KIP-848, it had not given partitions up when its rebalance timeout ran out.
    MissedRevocation,
    /// A capture or a log shows only that it is gone.
    Unknown,
}

/// What made the coordinator start a rebalance, or raise the group epoch.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Trigger {
    MemberAdded,
    MemberRemoved(Removal),
    /// The leader joined again while the group was Stable, which always rebalances.
    LeaderRejoined,
    /// A member joined again with other protocols or metadata.
    ProtocolsChanged,
    /// A static member came back at a moment, or with protocols, that needs a rebalance.
    StaticMemberReplaced,
    /// The assignment could not be stored.
    StoreFailed,
    /// The group was loaded with more members than the size limit allows.
    OverSizeLimit,
    /// An operator asked for it.
    Forced,
    /// Under KIP-848, a member named other topics or another pattern.
    SubscriptionChanged,
    /// Under KIP-848, a subscribed topic was created, grew or was deleted.
    TopicsChanged,
    /// Under KIP-848, the topics that match the members' patterns have changed.
    PatternsResolved,
    /// Under KIP-848, the members' votes now favour another assignor.
    AssignorChanged,
    /// A capture or a log shows only that there was a rebalance.
    Unknown,
}
