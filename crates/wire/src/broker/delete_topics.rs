use crate::{ErrorCode, Uuid};

records! {
    /// Deletes topics, with their records and every group's offsets in them.
    struct DeleteTopicsRequest {
        /// The topics to delete, each by name or by id.
        topics: Vec<DeleteTopicState> => since(6),
        /// The names of the topics to delete.
        topic_names: Vec<String> => until(5),
        /// How long the broker may take, in milliseconds.
        timeout_ms: i32,
    }

    struct DeleteTopicState {
        /// The topic's name, or null to delete by id.
        name: Option<String> => nullable(),
        /// The topic's id, or all zeros to delete by name.
        topic_id: Uuid,
    }

    struct DeleteTopicsResponse {
        /// How long a quota held this reply back, in milliseconds.
        throttle_time_ms: i32,
        /// The outcome for each topic.
        responses: Vec<DeletableTopicResult>,
    }

    struct DeletableTopicResult {
        /// The topic's name; null if it was asked for by an unknown id.
        name: Option<String> => nullable_since(6),
        /// The topic's id; all zeros if it was asked for by an unknown name.
        topic_id: Uuid => since(6),
        /// Why the topic was not deleted, or 0.
        error_code: ErrorCode,
        /// The error in words, if there is one.
        error_message: Option<String> => since(5) nullable(),
    }
}
