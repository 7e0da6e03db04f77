use crate::ErrorCode;

records! {
    /// Asks one broker for the groups that it coordinates.
    struct ListGroupsRequest {
        /// List only groups in these states; empty for all.
        states_filter: Vec<String> => since(4),
        /// List only groups of these types, such as classic or consumer; empty for all.
        types_filter: Vec<String> => since(5),
    }

    struct ListGroupsResponse {
        /// How long a quota held this reply back, in milliseconds.
        throttle_time_ms: i32 => since(1),
        /// Why the list is missing or incomplete, or 0.
        error_code: ErrorCode,
        /// This broker's groups. A whole cluster's list takes a request to each broker.
        groups: Vec<ListedGroup>,
    }

    struct ListedGroup {
        /// The group's id.
        group_id: String,
        /// The kind of group, such as consumer or connect; empty if it only holds offsets.
        protocol_type: String,
        /// The group's state, such as Stable.
        group_state: String => since(4),
        /// The group protocol that it runs: classic, or consumer for KIP-848.
        group_type: String => since(5),
    }
}
