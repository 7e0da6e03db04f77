use crate::{ErrorCode, Uuid};

records! {
    /// All that a KIP-848 member says: it joins, stays, acknowledges and leaves with this.
    struct ConsumerGroupHeartbeatRequest {
        /// The sender's group.
        group_id: String,
        /// The sender's id, which it makes itself. In v0 it may be empty, and is then given one.
        member_id: String,
        /// The epoch it was last told; 0 to join, -1 to leave, -2 for a static member that will be back.
        member_epoch: i32,
        /// The fixed name of a static member; null if it has none, or has already said it.
        instance_id: Option<String> => nullable(),
        /// Its client.rack; null if it has none, or has already said it.
        rack_id: Option<String> => nullable(),
        /// How long it may take to give partitions up; -1 if that is unchanged.
        rebalance_timeout_ms: i32 = -1,
        /// The topics that it wants; null if they are unchanged.
        subscribed_topic_names: Option<Vec<String>> => nullable(),
        /// A pattern for more topics, matched by the broker; empty for none, null if unchanged.
        subscribed_topic_regex: Option<String> => since(1) nullable(),
        /// The broker's assignor that it votes for; null if it has no wish, or no new one.
        server_assignor: Option<String> => nullable(),
        /// What it holds. Leaving a partition out acknowledges its revocation; null acknowledges nothing.
        topic_partitions: Option<Vec<TopicIdPartitions>> => nullable(),
    }

    struct ConsumerGroupHeartbeatResponse {
        /// How long a quota held this reply back, in milliseconds.
        throttle_time_ms: i32,
        /// 0 to carry on, 110 or 25 to drop all partitions and join again at epoch 0.
        error_code: ErrorCode,
        /// The error in words, if there is one.
        error_message: Option<String> => nullable(),
        /// The member's id; null in a refusal.
        member_id: Option<String> => nullable(),
        /// The epoch for its next requests. It stays behind the group's while the member has partitions to give up.
        member_epoch: i32,
        /// How long to wait before the next heartbeat. The broker decides it.
        heartbeat_interval_ms: i32,
        /// All that the member may hold now; null if that is unchanged.
        assignment: Option<HeartbeatAssignment> => nullable(),
    }

    struct HeartbeatAssignment {
        /// Its partitions, by topic. It must give up any others.
        topic_partitions: Vec<TopicIdPartitions>,
    }

    struct TopicIdPartitions {
        /// The topic's id. Metadata gives its name.
        topic_id: Uuid,
        /// Partition numbers in that topic.
        partitions: Vec<i32>,
    }
}
