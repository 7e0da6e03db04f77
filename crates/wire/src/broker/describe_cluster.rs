use crate::ErrorCode;

records! {
    /// Asks for the cluster's id and brokers, without its topics.
    struct DescribeClusterRequest {
        /// Whether to report what this client may do to the cluster.
        include_cluster_authorized_operations: bool,
        /// Which nodes to list: 1 the brokers, 2 the controllers.
        endpoint_type: i8 = 1 => since(1),
        /// Whether also to list brokers that are registered but out of service.
        include_fenced_brokers: bool => since(2),
    }

    struct DescribeClusterResponse {
        /// How long a quota held this reply back, in milliseconds.
        throttle_time_ms: i32,
        /// An error for the request as a whole, or 0.
        error_code: ErrorCode,
        /// The error in words, if there is one.
        error_message: Option<String> => nullable(),
        /// Which nodes are listed: 1 the brokers, 2 the controllers.
        endpoint_type: i8 = 1 => since(1),
        /// The id that tells this cluster from any other.
        cluster_id: String,
        /// The broker that takes admin requests, or -1.
        controller_id: i32 = -1,
        /// The nodes and where to reach them.
        brokers: Vec<DescribeClusterBroker>,
        /// A bit for each thing this client may do to the cluster; the lowest int32 if not asked.
        cluster_authorized_operations: i32 = i32::MIN,
    }

    struct DescribeClusterBroker {
        /// The broker's id.
        broker_id: i32,
        /// The host name that the broker advertises.
        host: String,
        /// The port that the broker advertises.
        port: i32,
        /// The broker's rack or zone, if it has one.
        rack: Option<String> => nullable(),
        /// Whether it is out of service.
        is_fenced: bool => since(2),
    }
}
