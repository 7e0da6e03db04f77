use crate::ErrorCode;

records! {
    /// Deletes groups that have no members, and their offsets with them.
    struct DeleteGroupsRequest {
        /// The ids of the groups to delete.
        groups_names: Vec<String>,
    }

    struct DeleteGroupsResponse {
        /// How long a quota held this reply back, in milliseconds.
        throttle_time_ms: i32,
        /// The outcome for each group.
        results: Vec<DeletableGroupResult>,
    }

    struct DeletableGroupResult {
        /// The group's id.
        group_id: String,
        /// Why the group was not deleted, or 0.
        error_code: ErrorCode,
        /// The error in words, if there is one.
        error_message: Option<String> => since(3) nullable(),
    }
}
