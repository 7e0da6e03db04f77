use crate::ErrorCode;
use crate::schema::Role;

records! {
    /// Asks to be in the group's next generation. The reply waits until the join phase ends.
    struct JoinGroupRequest {
        /// The group to join: the consumer's group.id.
        group_id: String,
        /// The coordinator removes the member after this long without a heartbeat.
        session_timeout_ms: i32,
        /// How long a rebalance may wait for this member: the consumer's max.poll.interval.ms.
        rebalance_timeout_ms: i32 = -1 => since(1),
        /// The id that the coordinator gave this member. Empty on a first join, which asks for one.
        member_id: String,
        /// A fixed name that lets a restarted member take its old place; null for a dynamic member.
        group_instance_id: Option<String> => since(5) nullable(),
        /// The kind of group, such as consumer or connect. Every member must say the same.
        protocol_type: String => role(Role::ProtocolType),
        /// The assignors that this member can use, favourite first. The members' votes pick one.
        protocols: Vec<JoinGroupProtocol>,
        /// Why the member is joining, for the broker's log.
        reason: Option<String> => since(8) nullable(),
    }

    struct JoinGroupProtocol {
        /// The assignor's name. Names are compared as exact strings.
        name: String => role(Role::ProtocolName),
        /// The member's subscription. The coordinator passes it to the leader as it is.
        metadata: Vec<u8> => role(Role::Subscription),
    }

    struct JoinGroupResponse {
        /// How long a quota held this reply back, in milliseconds.
        throttle_time_ms: i32 => since(2),
        /// Why the member did not get in, or 0. 79 only hands out a member id.
        error_code: ErrorCode,
        /// The group's generation, which rises by one as each join phase ends; -1 with an error.
        generation_id: i32 = -1,
        /// The kind of group, such as consumer.
        protocol_type: Option<String> => since(7) nullable() role(Role::ProtocolType),
        /// The assignor that won the vote.
        protocol_name: Option<String> => nullable_since(7) role(Role::ProtocolName),
        /// The member that computes the assignment. A member that finds its own id here leads.
        leader: String,
        /// Tells a restarted static leader to keep the assignment that is in force.
        skip_assignment: bool => since(9),
        /// The receiver's own id, which it puts in every later request.
        member_id: String,
        /// Every member with its subscription, for the leader. Followers get an empty list.
        members: Vec<JoinGroupMember>,
    }

    struct JoinGroupMember {
        /// The member's id.
        member_id: String,
        /// Its fixed name, if it is a static member.
        group_instance_id: Option<String> => since(5) nullable(),
        /// The subscription that it sent for the winning assignor.
        metadata: Vec<u8> => role(Role::Subscription),
    }
}
