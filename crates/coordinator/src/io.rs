//! What goes into a coordinator and what comes out.

use groupscope_events::{GroupEvent, Millis};
use groupscope_wire::{ErrorCode, RequestFrame, Response};

use crate::Record;

#[derive(Debug, Clone)]
#[non_exhaustive]
#[allow(
    clippy::large_enum_variant,
    reason = "nearly every input is a request, so a box saves nothing"
)]
pub enum Input {
    Request {
        token: ReplyToken,
        frame: RequestFrame,
        /// Shown by DescribeGroups as it is given. Kafka writes it as `/127.0.0.1`.
        client_host: String,
        /// Random bits for the UUID of a member id, should this request need one.
        entropy: u128,
    },
    /// Fires all that is due. It does no harm when nothing is.
    Timer,
    /// The writes of one partition must complete in the order in which they were asked for.
    Stored(WriteId),
    StoreFailed(WriteId, StoreError),
    /// This broker now leads an offsets partition, which is loading until [`Input::Loaded`].
    Elected {
        partition: i32,
    },
    /// The partition's records: the whole log in order, or the last record of each key in any
    /// order. The cluster must have its topics by now, since offsets of other topics are deleted.
    Loaded {
        partition: i32,
        records: Vec<Record>,
    },
    /// This broker no longer leads the partition. Its unfinished writes need no answer.
    Resigned {
        partition: i32,
    },
    /// The cluster no longer has this topic, so its offsets go from every group.
    TopicDeleted {
        topic: String,
    },
    /// Removes a member as the end of its session would, even while a request of its is parked.
    /// It does nothing for an unknown group or member.
    Evict {
        group: String,
        member_id: String,
    },
    /// Starts a join phase. It does nothing unless the group has members and is past its last one.
    /// Under KIP-848 it raises the epoch of a group that has members.
    ForceRebalance {
        group: String,
    },
    /// The broker is stopping. It resigns every partition, and refuses group requests from now on.
    ShutDown,
}

#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Effects {
    pub replies: Vec<Reply>,
    pub writes: Vec<Write>,
    /// Each with its group's id, causes before their effects.
    pub events: Vec<(String, GroupEvent)>,
    /// When to send [`Input::Timer`]. It replaces any earlier deadline.
    pub next_deadline_ms: Option<Millis>,
}

/// The caller's name for a request. Each gets exactly one [`Reply`], at once or later.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ReplyToken(pub u64);

#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Reply {
    pub token: ReplyToken,
    /// It holds only what the request's version can carry.
    pub body: Response,
}

/// Records to append to an offsets partition, all or none.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Write {
    pub id: WriteId,
    pub partition: i32,
    pub records: Vec<Record>,
}

/// Unique among one coordinator's writes.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct WriteId(pub(crate) u64);

/// Why a write failed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum StoreError {
    /// It timed out, or too few replicas were in sync. Clients get COORDINATOR_NOT_AVAILABLE.
    Unavailable,
    /// The partition has another leader, or its disk failed. Clients get NOT_COORDINATOR.
    NotLeader,
    /// The records are too large for the log. Clients get UNKNOWN_SERVER_ERROR.
    TooLarge,
}

impl StoreError {
    pub(crate) fn code(self) -> ErrorCode {
        match self {
            Self::Unavailable => ErrorCode::COORDINATOR_NOT_AVAILABLE,
            Self::NotLeader => ErrorCode::NOT_COORDINATOR,
            Self::TooLarge => ErrorCode::UNKNOWN_SERVER_ERROR,
        }
    }
}
