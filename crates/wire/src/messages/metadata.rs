use crate::{ErrorCode, Uuid};

records! {
    /// Asks for the cluster's brokers and for the partitions of some topics.
    struct MetadataRequest {
        /// The topics to describe. Null means all of them, as does an empty list in version 0.
        topics: Option<Vec<MetadataRequestTopic>> => nullable_since(1),
        /// Whether the broker may create a listed topic that does not exist.
        allow_auto_topic_creation: bool = true => since(4),
        /// Whether to report what this client may do to the cluster.
        include_cluster_authorized_operations: bool => since(8) until(10),
        /// Whether to report what this client may do to each topic.
        include_topic_authorized_operations: bool => since(8),
    }

    struct MetadataRequestTopic {
        /// The topic's id, or all zeros to ask by name.
        topic_id: Uuid => since(10),
        /// The topic's name, or null to ask by id.
        name: Option<String> => nullable_since(10),
    }

    struct MetadataResponse {
        /// How long a quota held this reply back, in milliseconds.
        throttle_time_ms: i32 => since(3),
        /// The live brokers and where to reach them.
        brokers: Vec<MetadataBroker>,
        /// The id that tells this cluster from any other.
        cluster_id: Option<String> => since(2) nullable(),
        /// The broker that takes admin requests, or -1.
        controller_id: i32 = -1 => since(1),
        /// The topics that were asked for. The group's leader assigns their partitions.
        topics: Vec<MetadataTopic>,
        /// A bit for each thing this client may do to the cluster; the lowest int32 if not asked.
        cluster_authorized_operations: i32 = i32::MIN => since(8) until(10),
        /// An error for the request as a whole.
        error_code: ErrorCode => since(13),
    }

    struct MetadataBroker {
        /// The broker's id.
        node_id: i32,
        /// The host name that the broker advertises.
        host: String,
        /// The port that the broker advertises.
        port: i32,
        /// The broker's rack or zone, if it has one.
        rack: Option<String> => since(1) nullable(),
    }

    struct MetadataTopic {
        /// Why this topic could not be described, or 0.
        error_code: ErrorCode,
        /// The topic's name; null if it was asked for by an unknown id.
        name: Option<String> => nullable_since(12),
        /// The topic's id, which changes if the topic is deleted and made again.
        topic_id: Uuid => since(10),
        /// Whether Kafka keeps the topic for itself, as it does __consumer_offsets.
        is_internal: bool => since(1),
        /// The topic's partitions.
        partitions: Vec<MetadataPartition>,
        /// A bit for each thing this client may do to the topic; the lowest int32 if not asked.
        topic_authorized_operations: i32 = i32::MIN => since(8),
    }

    struct MetadataPartition {
        /// What is wrong with this partition, or 0.
        error_code: ErrorCode,
        /// The partition's number.
        partition_index: i32,
        /// The broker that serves the partition, or -1 if none does.
        leader_id: i32,
        /// Rises each time the partition's leader changes.
        leader_epoch: i32 = -1 => since(7),
        /// The brokers that hold a copy.
        replica_nodes: Vec<i32>,
        /// The brokers whose copy is up to date.
        isr_nodes: Vec<i32>,
        /// The brokers whose copy is out of reach.
        offline_replicas: Vec<i32> => since(5),
    }
}
