use super::{LeaderIdAndEpoch, NodeEndpoint};
use crate::{ErrorCode, Uuid};

records! {
    /// Reads record batches from partitions, waiting a while if there are too few.
    struct FetchRequest {
        /// The cluster that a replica expects to have reached.
        cluster_id: Option<String> => since(12) tag(0) nullable(),
        /// The sender's broker id, or -1 from a consumer.
        replica_id: i32 = -1 => until(14),
        /// Who is asking, if it is a replica. Consumers leave it out.
        replica_state: Option<ReplicaState> => since(15) tag(1),
        /// How long the broker may hold the request while it has too little, in milliseconds.
        max_wait_ms: i32,
        /// How many bytes of records are enough to reply at once.
        min_bytes: i32,
        /// A cap on the records in the reply. The first batch is sent even if it is larger.
        max_bytes: i32 = i32::MAX,
        /// 0 reads everything; 1 stops at the first open transaction.
        isolation_level: i8,
        /// The session in which the broker remembers the partitions, or 0 for none.
        session_id: i32 => since(7),
        /// Counts the session's requests. 0 asks for a new session, and -1 for none.
        session_epoch: i32 = -1 => since(7),
        /// What to read, by topic. Within a session, only what has changed.
        topics: Vec<FetchTopic>,
        /// The partitions to drop from the session.
        forgotten_topics_data: Vec<ForgottenTopic> => since(7),
        /// The consumer's client.rack, so that it can be sent to a nearer replica.
        rack_id: String => since(11),
    }

    struct ReplicaState {
        /// The sender's broker id.
        replica_id: i32 = -1,
        /// Rises each time that broker registers; -1 if unknown.
        replica_epoch: i64 = -1,
    }

    struct FetchTopic {
        /// The topic's name.
        topic: String => until(12),
        /// The topic's id, which takes the place of its name from version 13.
        topic_id: Uuid => since(13),
        /// The partitions to read in this topic.
        partitions: Vec<FetchPartition>,
    }

    struct FetchPartition {
        /// The partition's number.
        partition: i32,
        /// The leader epoch that the sender knows, which fences a stale one; -1 skips the check.
        current_leader_epoch: i32 = -1 => since(9),
        /// The first offset wanted.
        fetch_offset: i64,
        /// The leader epoch of the last record read, to detect a truncated log; -1 if unknown.
        last_fetched_epoch: i32 = -1 => since(12),
        /// The oldest offset that a replica holds; -1 from a consumer.
        log_start_offset: i64 = -1 => since(5),
        /// A cap on this partition's records in the reply.
        partition_max_bytes: i32,
        /// The log directory in which a replica keeps the partition.
        replica_directory_id: Option<Uuid> => since(17) tag(0),
        /// The high watermark as a replica last heard it.
        high_watermark: Option<i64> => since(18) tag(1),
    }

    struct ForgottenTopic {
        /// The topic's name.
        topic: String => until(12),
        /// The topic's id, which takes the place of its name from version 13.
        topic_id: Uuid => since(13),
        /// The numbers of the partitions to drop.
        partitions: Vec<i32>,
    }

    struct FetchResponse {
        /// How long a quota held this reply back, in milliseconds.
        throttle_time_ms: i32,
        /// An error for the request as a whole, or 0.
        error_code: ErrorCode => since(7),
        /// The session to name in the next request, or 0 if the broker keeps none.
        session_id: i32 => since(7),
        /// The records, by topic.
        responses: Vec<FetchableTopicResponse>,
        /// Where to reach the new leaders that this reply names.
        node_endpoints: Option<Vec<NodeEndpoint>> => since(16) tag(0),
    }

    struct FetchableTopicResponse {
        /// The topic's name.
        topic: String => until(12),
        /// The topic's id, which takes the place of its name from version 13.
        topic_id: Uuid => since(13),
        /// The records, by partition.
        partitions: Vec<PartitionData>,
    }

    struct PartitionData {
        /// The partition's number.
        partition_index: i32,
        /// Why this partition could not be read, or 0.
        error_code: ErrorCode,
        /// One past the last record that consumers may read.
        high_watermark: i64,
        /// Where the first open transaction starts, or else the high watermark.
        last_stable_offset: i64 = -1,
        /// The oldest offset that the partition still holds.
        log_start_offset: i64 = -1 => since(5),
        /// Where the sender's log parts from the leader's, if it does.
        diverging_epoch: Option<DivergingEpoch> => since(12) tag(0),
        /// The broker to try instead, if this one does not lead the partition.
        current_leader: Option<LeaderIdAndEpoch> => since(12) tag(1),
        /// The snapshot that a replica of the metadata log must load first.
        snapshot_id: Option<SnapshotId> => since(12) tag(2),
        /// The transactions among these records that a read_committed consumer must skip.
        aborted_transactions: Option<Vec<AbortedTransaction>> => nullable(),
        /// The replica to read from next time, or -1 to stay here.
        preferred_read_replica: i32 = -1 => since(11),
        /// Record batches as they were stored. The first may start before the offset asked for.
        records: Option<Vec<u8>> => nullable(),
    }

    struct DivergingEpoch {
        /// The last leader epoch that both logs have.
        epoch: i32 = -1,
        /// One past that epoch's last record on the leader.
        end_offset: i64 = -1,
    }

    struct SnapshotId {
        /// One past the last record that the snapshot covers.
        end_offset: i64 = -1,
        /// The leader epoch of that record.
        epoch: i32 = -1,
    }

    struct AbortedTransaction {
        /// The producer whose transaction it was.
        producer_id: i64,
        /// The offset of the transaction's first record.
        first_offset: i64,
    }
}
