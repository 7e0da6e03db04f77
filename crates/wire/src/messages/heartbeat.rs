use crate::ErrorCode;

records! {
    /// Keeps the member's session alive. Its reply is how a member learns of a rebalance.
    struct HeartbeatRequest {
        /// The sender's group.
        group_id: String,
        /// The generation that the sender believes is current.
        generation_id: i32,
        /// The id that the coordinator gave the sender.
        member_id: String,
        /// The fixed name of a static member, so that a replaced one can be fenced; else null.
        group_instance_id: Option<String> => since(3) nullable(),
    }

    struct HeartbeatResponse {
        /// How long a quota held this reply back, in milliseconds.
        throttle_time_ms: i32 => since(1),
        /// 0 to carry on, 27 to join again, 25 if the member has been removed.
        error_code: ErrorCode,
    }
}
