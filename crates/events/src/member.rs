//! What a consumer reports about itself.

use serde::{Deserialize, Serialize};

use crate::{Partitions, Reading};

/// One change inside a consumer, of the kind that its own log would show.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
#[non_exhaustive]
pub enum MemberEvent {
    PhaseChanged(Phase),
    CoordinatorFound {
        broker: i32,
    },
    CoordinatorLost(CoordinatorLoss),
    /// It decided to join again. Its JoinGroup follows when the application next polls.
    Rejoining(RejoinReason),
    /// It is leaving the group. A static member does so without sending LeaveGroup.
    Leaving(LeaveReason),
    /// It gave partitions up in good order, and has stopped reading them.
    Revoked(Partitions),
    /// It found out that it no longer owned these partitions.
    Lost(Partitions),
    /// It took on these partitions in addition to any that it kept. There may be none.
    Assigned {
        generation: i32,
        partitions: Partitions,
    },
    /// It gave up for good, on this error code if a reply was the cause.
    Failed {
        code: Option<i16>,
        message: String,
    },
    /// At a poll, it changed which records it reads. This is bookkeeping, which no log would show.
    /// Trace files leave it out.
    #[serde(skip_deserializing)]
    Reading(Box<Reading>),
    /// The client refused the application's commit without sending it, because it is in the middle
    /// of a rebalance or else outside the group.
    CommitWithheld {
        is_rebalancing: bool,
    },
}

/// Where a consumer is in the group protocol.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Phase {
    /// Starting up, and not yet able to join.
    Discovering,
    /// Committing and running the revoke callback.
    Revoking,
    Joining,
    Syncing,
    Stable,
    /// Running but outside the group, until it polls or finds the coordinator again.
    Unjoined,
    Closing,
    /// The process has ended, cleanly or on a fatal error.
    Closed,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum CoordinatorLoss {
    /// A reply said to look elsewhere.
    Refused {
        code: i16,
    },
    /// No heartbeat was answered for a whole session timeout.
    SessionTimedOut,
    RequestTimedOut,
    Disconnected,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum RejoinReason {
    /// A reply's error code called for it, such as 27, 25 or 22.
    Error {
        code: i16,
    },
    SubscriptionChanged,
    /// Metadata showed another partition count for a subscribed topic.
    PartitionsChanged,
    /// It revoked partitions under a cooperative assignor, so they need a second round.
    RevokedCooperatively,
    /// The application polls again after missing `max.poll.interval.ms`.
    PollResumed,
    /// Its own clock says that its session has expired.
    SessionTimedOut,
    /// Its JoinGroup or SyncGroup got no reply.
    RequestFailed,
    /// It was given a topic that the subscription it joined with does not have.
    AssignmentRefused,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum LeaveReason {
    Closed,
    PollIntervalExceeded,
    /// It subscribed to no topics.
    Unsubscribed,
}
