use crate::ErrorCode;

records! {
    /// Asks where partitions start or end, or where they reach a given time.
    struct ListOffsetsRequest {
        /// The sender's broker id, or -1 from a client.
        replica_id: i32,
        /// 0 counts everything; 1 ends a partition at its first open transaction.
        isolation_level: i8 => since(2),
        /// What to look up, by topic.
        topics: Vec<ListOffsetsTopic>,
        /// How long the broker may search remote storage, in milliseconds.
        timeout_ms: i32 => since(10),
    }

    struct ListOffsetsTopic {
        /// The topic's name.
        name: String,
        /// What to look up in each partition.
        partitions: Vec<ListOffsetsPartition>,
    }

    struct ListOffsetsPartition {
        /// The partition's number.
        partition_index: i32,
        /// The leader epoch that the sender knows, which fences a stale one; -1 skips the check.
        current_leader_epoch: i32 = -1 => since(4),
        /// A time, or -1 the end, -2 the start, -3 the latest time, -4 the local start, -5 the tiered end.
        timestamp: i64,
    }

    struct ListOffsetsResponse {
        /// How long a quota held this reply back, in milliseconds.
        throttle_time_ms: i32 => since(2),
        /// The offsets, by topic.
        topics: Vec<ListOffsetsTopicResponse>,
    }

    struct ListOffsetsTopicResponse {
        /// The topic's name.
        name: String,
        /// The offset found in each partition.
        partitions: Vec<ListOffsetsPartitionResponse>,
    }

    struct ListOffsetsPartitionResponse {
        /// The partition's number.
        partition_index: i32,
        /// Why this partition could not be searched, or 0.
        error_code: ErrorCode,
        /// The time of the record found; -1 for a start, an end or no record.
        timestamp: i64 = -1,
        /// The offset found, or -1 if no record is that late.
        offset: i64 = -1,
        /// The leader epoch at that offset, or -1.
        leader_epoch: i32 = -1 => since(4),
    }
}
