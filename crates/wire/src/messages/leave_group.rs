use crate::ErrorCode;

records! {
    /// Removes members at once, so that the group need not wait for their sessions to expire.
    struct LeaveGroupRequest {
        /// The group to leave.
        group_id: String,
        /// The id of the member that is leaving.
        member_id: String => until(2),
        /// The members to remove. A consumer lists itself; an admin tool may list several.
        members: Vec<LeavingMember> => since(3),
    }

    struct LeavingMember {
        /// The member's id. It may be empty when the fixed name is given.
        member_id: String,
        /// Its fixed name, if it is a static member.
        group_instance_id: Option<String> => nullable(),
        /// Why it is leaving, for the broker's log.
        reason: Option<String> => since(5) nullable(),
    }

    struct LeaveGroupResponse {
        /// How long a quota held this reply back, in milliseconds.
        throttle_time_ms: i32 => since(1),
        /// An error for the request as a whole, or 0.
        error_code: ErrorCode,
        /// The outcome for each member that was listed.
        members: Vec<LeftMember> => since(3),
    }

    struct LeftMember {
        /// The member id as the request gave it.
        member_id: String,
        /// The fixed name as the request gave it.
        group_instance_id: Option<String> => nullable(),
        /// Why this member was not removed, or 0.
        error_code: ErrorCode,
    }
}
