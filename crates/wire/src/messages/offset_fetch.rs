use crate::{ErrorCode, Uuid};

records! {
    /// Asks where the group left off. A member sends it for partitions that it has just been given.
    struct OffsetFetchRequest {
        /// The group whose offsets are wanted.
        group_id: String => until(7),
        /// The partitions to look up; null for all that have an offset.
        topics: Option<Vec<OffsetFetchRequestTopic>> => until(7) nullable_since(2),
        /// The groups whose offsets are wanted.
        groups: Vec<OffsetFetchRequestGroup> => since(8),
        /// Whether to refuse an offset that an open transaction may still change.
        require_stable: bool => since(7),
    }

    struct OffsetFetchRequestGroup {
        /// The group's id.
        group_id: String,
        /// The sender's id under KIP-848; null from a classic member.
        member_id: Option<String> => since(9) nullable(),
        /// The sender's epoch under KIP-848; -1 from a classic member.
        member_epoch: i32 = -1 => since(9),
        /// The partitions to look up; null for all that have an offset.
        topics: Option<Vec<OffsetFetchRequestTopic>> => nullable(),
    }

    struct OffsetFetchRequestTopic {
        /// The topic's name.
        name: String => until(9),
        /// The topic's id, which takes the place of its name from version 10.
        topic_id: Uuid => since(10),
        /// Partition numbers in that topic.
        partition_indexes: Vec<i32>,
    }

    struct OffsetFetchResponse {
        /// How long a quota held this reply back, in milliseconds.
        throttle_time_ms: i32 => since(3),
        /// The stored offsets, by topic.
        topics: Vec<OffsetFetchResponseTopic> => until(7),
        /// An error for the group as a whole, or 0.
        error_code: ErrorCode => since(2) until(7),
        /// One answer for each group that was asked about.
        groups: Vec<OffsetFetchResponseGroup> => since(8),
    }

    struct OffsetFetchResponseGroup {
        /// The group's id.
        group_id: String,
        /// The stored offsets, by topic.
        topics: Vec<OffsetFetchResponseTopic>,
        /// An error for this group as a whole, or 0.
        error_code: ErrorCode,
    }

    struct OffsetFetchResponseTopic {
        /// The topic's name.
        name: String => until(9),
        /// The topic's id, which takes the place of its name from version 10.
        topic_id: Uuid => since(10),
        /// The stored offset of each partition.
        partitions: Vec<OffsetFetchResponsePartition>,
    }

    struct OffsetFetchResponsePartition {
        /// The partition's number.
        partition_index: i32,
        /// The next record to read. -1 means no commit yet, and auto.offset.reset decides.
        committed_offset: i64,
        /// The leader epoch stored with the offset, or -1.
        committed_leader_epoch: i32 = -1 => since(5),
        /// The text stored with the offset.
        metadata: Option<String> => nullable(),
        /// Why this partition has no answer, or 0.
        error_code: ErrorCode,
    }
}
