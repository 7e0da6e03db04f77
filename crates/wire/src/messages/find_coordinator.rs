use crate::ErrorCode;

records! {
    /// Asks any broker which broker coordinates a group.
    struct FindCoordinatorRequest {
        /// The group id. Its hash picks a partition of __consumer_offsets, whose leader coordinates.
        key: String => until(3),
        /// What is being looked up: 0 a group, 1 a transaction, 2 a share partition.
        key_type: i8 => since(1),
        /// Group ids. Each one's hash picks a partition of __consumer_offsets, whose leader coordinates.
        coordinator_keys: Vec<String> => since(4),
    }

    struct FindCoordinatorResponse {
        /// How long a quota held this reply back, in milliseconds.
        throttle_time_ms: i32 => since(1),
        /// Why no coordinator can be named, or 0.
        error_code: ErrorCode => until(3),
        /// The error in words, if there is one.
        error_message: Option<String> => since(1) until(3) nullable(),
        /// The id of the broker that coordinates the group.
        node_id: i32 => until(3),
        /// That broker's host name.
        host: String => until(3),
        /// That broker's port.
        port: i32 => until(3),
        /// One answer for each key that was asked about.
        coordinators: Vec<FoundCoordinator> => since(4),
    }

    struct FoundCoordinator {
        /// The group id that this answer is for.
        key: String,
        /// The id of the broker that coordinates the group.
        node_id: i32,
        /// That broker's host name.
        host: String,
        /// That broker's port.
        port: i32,
        /// Why no coordinator can be named, or 0.
        error_code: ErrorCode,
        /// The error in words, if there is one.
        error_message: Option<String> => nullable(),
    }
}
