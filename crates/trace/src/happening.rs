//! What befalls a client or the cluster outside the protocol.

use groupscope_events::{Millis, Partitions};
use groupscope_sorted::SortedMap;
use serde::{Deserialize, Serialize};

use crate::{GroupId, RolloutStage};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
#[non_exhaustive]
pub enum Happening {
    /// What is known of the cluster as the trace begins.
    Began {
        topics: SortedMap<String, i32>,
        group: GroupId,
        offsets_partition: i32,
        coordinator: i32,
    },
    /// `settings` holds whatever is known, under Kafka's key names.
    Started {
        library: String,
        topics: Vec<String>,
        settings: SortedMap<String, String>,
    },
    AskedToStop,
    Killed,
    Stalled {
        until_ms: Millis,
    },
    PollResumed,
    CutOff {
        until_ms: Millis,
    },
    Reconnected,
    Subscribed {
        topics: Vec<String>,
    },
    /// Something was to be done to a client that had already ended.
    Skipped,
    Rollout(RolloutStage),
    TopicGrew {
        topic: String,
        partitions: i32,
    },
    CoordinatorMoved {
        group: GroupId,
        broker: i32,
    },
    /// The trace picks up in the middle of the group's life. The step's changes restate how the
    /// group stood, and are not news.
    Resumed {
        wanted_topics: Vec<String>,
    },
    /// The client was there before the trace knew this much of it. As with [`Self::Resumed`], the
    /// step's changes restate.
    Recognized {
        member_id: Option<String>,
        /// Ids from its earlier lives, which the coordinator may still count.
        earlier_ids: Vec<String>,
        library: String,
        topics: Vec<String>,
        settings: SortedMap<String, String>,
    },
    /// The last connection that the server knew to be this member's has closed.
    Disconnected,
    /// An operator takes the client out of its group.
    Evicted,
    RebalanceForced,
    /// An injected fault delays or fails the request in the next step. A delayed one is held there,
    /// and has a second step if it reaches the coordinator.
    Tampered {
        delay_ms: Option<Millis>,
        error: Option<i16>,
    },
    /// Topics that were there all along, and that the group has now taken an interest in.
    TopicsNoticed {
        topics: SortedMap<String, i32>,
    },
    TopicCreated {
        topic: String,
        partitions: i32,
    },
    TopicDeleted {
        topic: String,
    },
    /// A pasted table shows the group at some moment, which it does not date. As with
    /// [`Self::Resumed`], the step's changes restate.
    Tabulated {
        group: GroupId,
        /// Whether nothing in it says that a rebalance is under way.
        is_settled: bool,
        assignor: Option<String>,
        /// How many partitions each member holds, by member id, where that is shown.
        holdings: Vec<(String, u32)>,
        /// Idle members that it counts and does not name.
        unnamed_idle: u32,
        member_count: Option<u32>,
        /// Partitions without an owner, in topics whose other partitions have one.
        unowned: Partitions,
    },
}
