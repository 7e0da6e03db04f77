use super::{LeaderIdAndEpoch, NodeEndpoint};
use crate::{ErrorCode, Uuid};

records! {
    /// Appends record batches to partitions.
    struct ProduceRequest {
        /// The sender's transactional.id, or null outside a transaction.
        transactional_id: Option<String> => nullable(),
        /// When to reply: 0 never, 1 once the leader has the records, -1 once all in-sync replicas do.
        acks: i16,
        /// How long the broker may wait for replicas, in milliseconds.
        timeout_ms: i32,
        /// The records, by topic.
        topic_data: Vec<TopicProduceData>,
    }

    struct TopicProduceData {
        /// The topic's name.
        name: String => until(12),
        /// The topic's id, which takes the place of its name from version 13.
        topic_id: Uuid => since(13),
        /// The records, by partition.
        partition_data: Vec<PartitionProduceData>,
    }

    struct PartitionProduceData {
        /// The partition's number.
        index: i32,
        /// The record batch, as it is to be stored.
        records: Option<Vec<u8>> => nullable(),
    }

    struct ProduceResponse {
        /// The outcome, by topic.
        responses: Vec<TopicProduceResponse>,
        /// How long a quota held this reply back, in milliseconds.
        throttle_time_ms: i32,
        /// Where to reach the new leaders that this reply names.
        node_endpoints: Option<Vec<NodeEndpoint>> => since(10) tag(0),
    }

    struct TopicProduceResponse {
        /// The topic's name.
        name: String => until(12),
        /// The topic's id, which takes the place of its name from version 13.
        topic_id: Uuid => since(13),
        /// The outcome for each partition.
        partition_responses: Vec<PartitionProduceResponse>,
    }

    struct PartitionProduceResponse {
        /// The partition's number.
        index: i32,
        /// Why the batch was not stored, or 0.
        error_code: ErrorCode,
        /// The offset that the batch's first record was given.
        base_offset: i64,
        /// The time that the broker stamped on the records, or -1 if they keep the producer's.
        log_append_time_ms: i64 = -1,
        /// The oldest offset that the partition still holds.
        log_start_offset: i64 = -1 => since(5),
        /// The records for which the whole batch was refused.
        record_errors: Vec<BatchIndexAndErrorMessage> => since(8),
        /// The error in words, if there is one.
        error_message: Option<String> => since(8) nullable(),
        /// The broker to try instead, if this one does not lead the partition.
        current_leader: Option<LeaderIdAndEpoch> => since(10) tag(0),
    }

    struct BatchIndexAndErrorMessage {
        /// The record's place in its batch, from 0.
        batch_index: i32,
        /// What is wrong with the record.
        batch_index_error_message: Option<String> => nullable(),
    }
}
