use crate::ErrorCode;
use crate::schema::Role;

records! {
    /// Asks for the state and members of classic groups, as `kafka-consumer-groups --describe` does.
    struct DescribeGroupsRequest {
        /// The ids of the groups to describe.
        groups: Vec<String>,
        /// Whether to report what this client may do to each group.
        include_authorized_operations: bool => since(3),
    }

    struct DescribeGroupsResponse {
        /// How long a quota held this reply back, in milliseconds.
        throttle_time_ms: i32 => since(1),
        /// One description for each group that was asked about.
        groups: Vec<DescribedGroup>,
    }

    struct DescribedGroup {
        /// Why this group could not be described, or 0.
        error_code: ErrorCode,
        /// The error in words, if there is one.
        error_message: Option<String> => since(6) nullable(),
        /// The group's id.
        group_id: String,
        /// Empty, PreparingRebalance, CompletingRebalance, Stable or Dead.
        group_state: String,
        /// The kind of group, such as consumer or connect.
        protocol_type: String => role(Role::ProtocolType),
        /// The assignor in use. It is empty unless the group is Stable.
        protocol_data: String => role(Role::ProtocolName),
        /// The group's members.
        members: Vec<DescribedMember>,
        /// A bit for each thing this client may do to the group; the lowest int32 if not asked.
        authorized_operations: i32 = i32::MIN => since(3),
    }

    struct DescribedMember {
        /// The member's id.
        member_id: String,
        /// Its fixed name, if it is a static member.
        group_instance_id: Option<String> => since(4) nullable(),
        /// The client.id in the header of its JoinGroup.
        client_id: String,
        /// The address that it connected from.
        client_host: String,
        /// Its subscription. It is empty unless the group is Stable.
        member_metadata: Vec<u8> => role(Role::Subscription),
        /// Its partitions, as the leader last assigned them.
        member_assignment: Vec<u8> => role(Role::Assignment),
    }
}
