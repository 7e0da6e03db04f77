use crate::ErrorCode;
use crate::schema::Role;

records! {
    /// Asks for the member's partitions. The leader's request also delivers everyone's.
    struct SyncGroupRequest {
        /// The sender's group.
        group_id: String,
        /// The generation from the JoinGroup reply. Any other is refused.
        generation_id: i32,
        /// The id that the coordinator gave the sender.
        member_id: String,
        /// The fixed name of a static member, so that a replaced one can be fenced; else null.
        group_instance_id: Option<String> => since(3) nullable(),
        /// The kind of group that the sender believes it is in.
        protocol_type: Option<String> => since(5) nullable() role(Role::ProtocolType),
        /// The assignor that the sender believes won the vote.
        protocol_name: Option<String> => since(5) nullable() role(Role::ProtocolName),
        /// From the leader, each member's share. Followers send an empty list.
        assignments: Vec<SyncGroupAssignment>,
    }

    struct SyncGroupAssignment {
        /// The member that gets this share.
        member_id: String,
        /// Its partitions. The coordinator stores and forwards them without checking.
        assignment: Vec<u8> => role(Role::Assignment),
    }

    struct SyncGroupResponse {
        /// How long a quota held this reply back, in milliseconds.
        throttle_time_ms: i32 => since(1),
        /// Why there is no assignment, or 0. 27 means that another rebalance has begun.
        error_code: ErrorCode,
        /// The kind of group, such as consumer.
        protocol_type: Option<String> => since(5) nullable() role(Role::ProtocolType),
        /// The assignor that made this assignment.
        protocol_name: Option<String> => since(5) nullable() role(Role::ProtocolName),
        /// The receiver's own share, exactly as the leader wrote it.
        assignment: Vec<u8> => role(Role::Assignment),
    }
}
