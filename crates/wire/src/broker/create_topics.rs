use crate::{ErrorCode, Uuid};

records! {
    /// Creates topics.
    struct CreateTopicsRequest {
        /// The topics to create.
        topics: Vec<CreatableTopic>,
        /// How long the broker may take, in milliseconds.
        timeout_ms: i32 = 60_000,
        /// Whether only to check the request, and create nothing.
        validate_only: bool,
    }

    struct CreatableTopic {
        /// The topic's name.
        name: String,
        /// How many partitions it gets; -1 for the broker's default, or when assignments are given.
        num_partitions: i32,
        /// How many copies each gets; -1 for the broker's default, or when assignments are given.
        replication_factor: i16,
        /// Which brokers hold each partition; empty to let the cluster choose.
        assignments: Vec<CreatableReplicaAssignment>,
        /// The settings in which the topic departs from the broker's.
        configs: Vec<CreatableTopicConfig>,
    }

    struct CreatableReplicaAssignment {
        /// The partition's number.
        partition_index: i32,
        /// The brokers that hold a copy, the preferred leader first.
        broker_ids: Vec<i32>,
    }

    struct CreatableTopicConfig {
        /// The setting's name.
        name: String,
        /// The value to give it.
        value: Option<String> => nullable(),
    }

    struct CreateTopicsResponse {
        /// How long a quota held this reply back, in milliseconds.
        throttle_time_ms: i32,
        /// The outcome for each topic.
        topics: Vec<CreatableTopicResult>,
    }

    struct CreatableTopicResult {
        /// The topic's name.
        name: String,
        /// The id that the topic was given.
        topic_id: Uuid => since(7),
        /// Why the topic was not created, or 0.
        error_code: ErrorCode,
        /// The error in words, if there is one.
        error_message: Option<String> => nullable(),
        /// Why the settings are left out although the topic was created.
        topic_config_error_code: Option<ErrorCode> => since(5) tag(0),
        /// How many partitions it has.
        num_partitions: i32 = -1 => since(5),
        /// How many copies each partition has.
        replication_factor: i16 = -1 => since(5),
        /// The settings that apply to it.
        configs: Option<Vec<CreatableTopicConfigs>> => since(5) nullable(),
    }

    struct CreatableTopicConfigs {
        /// The setting's name.
        name: String,
        /// Its value; null if it has none or is a secret.
        value: Option<String> => nullable(),
        /// Whether clients are barred from changing it.
        read_only: bool,
        /// Where the value comes from: 1 the topic, 4 the broker's file, 5 the default.
        config_source: i8 = -1,
        /// Whether it is a secret.
        is_sensitive: bool,
    }
}
