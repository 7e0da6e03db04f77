use crate::ErrorCode;

records! {
    /// Deletes a group's offsets in topics that none of its members subscribes to.
    struct OffsetDeleteRequest {
        /// The group whose offsets these are.
        group_id: String,
        /// The offsets to delete, by topic.
        topics: Vec<OffsetDeleteRequestTopic>,
    }

    struct OffsetDeleteRequestTopic {
        /// The topic's name.
        name: String,
        /// The partitions to delete offsets for.
        partitions: Vec<OffsetDeleteRequestPartition>,
    }

    struct OffsetDeleteRequestPartition {
        /// The partition's number.
        partition_index: i32,
    }

    struct OffsetDeleteResponse {
        /// An error for the request as a whole, or 0.
        error_code: ErrorCode,
        /// How long a quota held this reply back, in milliseconds.
        throttle_time_ms: i32,
        /// The outcome, by topic.
        topics: Vec<OffsetDeleteResponseTopic>,
    }

    struct OffsetDeleteResponseTopic {
        /// The topic's name.
        name: String,
        /// The outcome for each partition.
        partitions: Vec<OffsetDeleteResponsePartition>,
    }

    struct OffsetDeleteResponsePartition {
        /// The partition's number.
        partition_index: i32,
        /// Why the offset was not deleted, or 0.
        error_code: ErrorCode,
    }
}
