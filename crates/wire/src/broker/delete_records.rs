use crate::ErrorCode;

records! {
    /// Drops the oldest records of partitions.
    struct DeleteRecordsRequest {
        /// What to drop, by topic.
        topics: Vec<DeleteRecordsTopic>,
        /// How long the broker may wait for replicas, in milliseconds.
        timeout_ms: i32,
    }

    struct DeleteRecordsTopic {
        /// The topic's name.
        name: String,
        /// What to drop from each partition.
        partitions: Vec<DeleteRecordsPartition>,
    }

    struct DeleteRecordsPartition {
        /// The partition's number.
        partition_index: i32,
        /// The first offset to keep, or -1 to keep nothing.
        offset: i64,
    }

    struct DeleteRecordsResponse {
        /// How long a quota held this reply back, in milliseconds.
        throttle_time_ms: i32,
        /// The outcome, by topic.
        topics: Vec<DeleteRecordsTopicResult>,
    }

    struct DeleteRecordsTopicResult {
        /// The topic's name.
        name: String,
        /// The outcome for each partition.
        partitions: Vec<DeleteRecordsPartitionResult>,
    }

    struct DeleteRecordsPartitionResult {
        /// The partition's number.
        partition_index: i32,
        /// The offset at which the partition now starts.
        low_watermark: i64,
        /// Why the records were not dropped, or 0.
        error_code: ErrorCode,
    }
}
