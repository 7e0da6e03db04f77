use crate::ErrorCode;

records! {
    /// Asks where a leader epoch ended, to learn whether records already read were since cut off.
    struct OffsetForLeaderEpochRequest {
        /// The sender's broker id; -1 from a consumer, -2 from a debugging tool.
        replica_id: i32 = -2 => since(3),
        /// What to look up, by topic.
        topics: Vec<OffsetForLeaderTopic>,
    }

    struct OffsetForLeaderTopic {
        /// The topic's name.
        topic: String,
        /// What to look up in each partition.
        partitions: Vec<OffsetForLeaderPartition>,
    }

    struct OffsetForLeaderPartition {
        /// The partition's number.
        partition: i32,
        /// The leader epoch that the sender knows, which fences a stale one; -1 skips the check.
        current_leader_epoch: i32 = -1,
        /// The epoch whose end is wanted.
        leader_epoch: i32,
    }

    struct OffsetForLeaderEpochResponse {
        /// How long a quota held this reply back, in milliseconds.
        throttle_time_ms: i32,
        /// The ends, by topic.
        topics: Vec<OffsetForLeaderTopicResult>,
    }

    struct OffsetForLeaderTopicResult {
        /// The topic's name.
        topic: String,
        /// The end found in each partition.
        partitions: Vec<EpochEndOffset>,
    }

    struct EpochEndOffset {
        /// Why this partition could not be searched, or 0.
        error_code: ErrorCode,
        /// The partition's number.
        partition: i32,
        /// The log's latest epoch that is not above the one asked for, or -1.
        leader_epoch: i32 = -1,
        /// One past that epoch's last record, or -1.
        end_offset: i64 = -1,
    }
}
