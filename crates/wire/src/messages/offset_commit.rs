use crate::{ErrorCode, Uuid};

records! {
    /// Stores how far the group has read, so that a partition's next owner resumes there.
    struct OffsetCommitRequest {
        /// The group whose offsets these are.
        group_id: String,
        /// The sender's generation, which fences a stale member; -1 from outside the group.
        generation_id_or_member_epoch: i32 = -1 => since(1),
        /// The id that the coordinator gave the sender; empty from outside the group.
        member_id: String => since(1),
        /// The fixed name of a static member; else null.
        group_instance_id: Option<String> => since(7) nullable(),
        /// How long to keep these offsets, or -1 to let the broker decide.
        retention_time_ms: i64 = -1 => since(2) until(4),
        /// The offsets, by topic. The coordinator does not check that the sender owns them.
        topics: Vec<OffsetCommitRequestTopic>,
    }

    struct OffsetCommitRequestTopic {
        /// The topic's name.
        name: String => until(9),
        /// The topic's id, which takes the place of its name from version 10.
        topic_id: Uuid => since(10),
        /// The partitions to commit in this topic.
        partitions: Vec<OffsetCommitRequestPartition>,
    }

    struct OffsetCommitRequestPartition {
        /// The partition's number.
        partition_index: i32,
        /// The next record to read: one past the last that was processed.
        committed_offset: i64,
        /// The leader epoch of the last record read, to detect a truncated log; -1 if unknown.
        committed_leader_epoch: i32 = -1 => since(6),
        /// When the commit was made, or -1 for the broker's own time.
        commit_timestamp: i64 = -1 => since(1) until(1),
        /// Any text that the application wants stored with the offset.
        committed_metadata: Option<String> => nullable(),
    }

    struct OffsetCommitResponse {
        /// How long a quota held this reply back, in milliseconds.
        throttle_time_ms: i32 => since(3),
        /// The outcome, by topic. An error about the member is repeated on every partition.
        topics: Vec<OffsetCommitResponseTopic>,
    }

    struct OffsetCommitResponseTopic {
        /// The topic's name.
        name: String => until(9),
        /// The topic's id, which takes the place of its name from version 10.
        topic_id: Uuid => since(10),
        /// The outcome for each partition.
        partitions: Vec<OffsetCommitResponsePartition>,
    }

    struct OffsetCommitResponsePartition {
        /// The partition's number.
        partition_index: i32,
        /// Why the offset was not stored, or 0.
        error_code: ErrorCode,
    }
}
