//! How Produce and Fetch replies point a client at a partition's new leader.

records! {
    struct LeaderIdAndEpoch {
        /// The broker that now serves the partition, or -1 if unknown.
        leader_id: i32 = -1,
        /// That leader's epoch, or -1.
        leader_epoch: i32 = -1,
    }

    struct NodeEndpoint {
        /// The broker's id.
        node_id: i32,
        /// The host name that the broker advertises.
        host: String,
        /// The port that the broker advertises.
        port: i32,
        /// The broker's rack or zone, if it has one.
        rack: Option<String> => nullable(),
    }
}
