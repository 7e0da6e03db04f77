use crate::ErrorCode;

records! {
    /// Adds partitions to topics. Groups that read them rebalance once they notice.
    struct CreatePartitionsRequest {
        /// The topics to grow.
        topics: Vec<CreatePartitionsTopic>,
        /// How long the broker may take, in milliseconds.
        timeout_ms: i32,
        /// Whether only to check the request, and add nothing.
        validate_only: bool,
    }

    struct CreatePartitionsTopic {
        /// The topic's name.
        name: String,
        /// How many partitions it is to have, the present ones included.
        count: i32,
        /// Which brokers hold each added partition; null to let the cluster choose.
        assignments: Option<Vec<CreatePartitionsAssignment>> => nullable(),
    }

    struct CreatePartitionsAssignment {
        /// The brokers that hold a copy, the preferred leader first.
        broker_ids: Vec<i32>,
    }

    struct CreatePartitionsResponse {
        /// How long a quota held this reply back, in milliseconds.
        throttle_time_ms: i32,
        /// The outcome for each topic.
        results: Vec<CreatePartitionsTopicResult>,
    }

    struct CreatePartitionsTopicResult {
        /// The topic's name.
        name: String,
        /// Why the topic did not grow, or 0.
        error_code: ErrorCode,
        /// The error in words, if there is one.
        error_message: Option<String> => nullable(),
    }
}
