use crate::{ErrorCode, Uuid};

records! {
    /// Asks for the epochs, members and targets of KIP-848 groups.
    struct ConsumerGroupDescribeRequest {
        /// The ids of the groups to describe.
        group_ids: Vec<String>,
        /// Whether to report what this client may do to each group.
        include_authorized_operations: bool,
    }

    struct ConsumerGroupDescribeResponse {
        /// How long a quota held this reply back, in milliseconds.
        throttle_time_ms: i32,
        /// One description for each group that was asked about.
        groups: Vec<DescribedConsumerGroup>,
    }

    struct DescribedConsumerGroup {
        /// Why this group could not be described, or 0. A classic group gets 69.
        error_code: ErrorCode,
        /// The error in words, if there is one.
        error_message: Option<String> => nullable(),
        /// The group's id.
        group_id: String,
        /// Empty, Assigning, Reconciling, Stable or Dead.
        group_state: String,
        /// It rises when the members, their subscriptions or their topics change.
        group_epoch: i32,
        /// The group epoch for which the targets were computed.
        assignment_epoch: i32,
        /// The broker's assignor that the group uses.
        assignor_name: String,
        /// The group's members.
        members: Vec<DescribedConsumer>,
        /// A bit for each thing this client may do to the group; the lowest int32 if not asked.
        authorized_operations: i32 = i32::MIN,
    }

    struct DescribedConsumer {
        /// The member's id.
        member_id: String,
        /// Its fixed name, if it is a static member.
        instance_id: Option<String> => nullable(),
        /// Its client.rack, if it has one.
        rack_id: Option<String> => nullable(),
        /// The epoch that it has reached; -2 for a static member that is away.
        member_epoch: i32,
        /// The client.id in the header of its requests.
        client_id: String,
        /// The address that it connected from.
        client_host: String,
        /// The topics that it asked for by name.
        subscribed_topic_names: Vec<String>,
        /// Its pattern for more topics; empty or null for none.
        subscribed_topic_regex: Option<String> => nullable(),
        /// What it may hold now.
        assignment: DescribedAssignment,
        /// What it is to hold once the group has reconciled.
        target_assignment: DescribedAssignment,
        /// 0 if it speaks the classic protocol, 1 if it speaks KIP-848, -1 if that is not known.
        member_type: i8 = -1 => since(1),
    }

    struct DescribedAssignment {
        /// The partitions, by topic.
        topic_partitions: Vec<DescribedPartitions>,
    }

    struct DescribedPartitions {
        /// The topic's id.
        topic_id: Uuid,
        /// The topic's name.
        topic_name: String,
        /// Partition numbers in that topic.
        partitions: Vec<i32>,
    }
}
