use crate::{ApiKey, ErrorCode};

records! {
    /// Asks which versions of each API the broker speaks. It opens every connection.
    struct ApiVersionsRequest {
        /// The client library, for the broker's metrics.
        client_software_name: String => since(3),
        /// The client library's release.
        client_software_version: String => since(3),
        /// The cluster that the client expects to have reached, or null if it does not know yet.
        cluster_id: Option<String> => since(5) nullable(),
        /// The broker that the client expects to have reached, or -1.
        node_id: i32 = -1 => since(5),
    }

    struct ApiVersionsResponse {
        /// 35 if the broker is too old for this request; it then answers in version 0.
        error_code: ErrorCode,
        /// Each API that the broker offers. A client uses the highest version that both know.
        api_keys: Vec<ApiVersionRange>,
        /// How long a quota held this reply back, in milliseconds.
        throttle_time_ms: i32 => since(1),
        /// The cluster features that this broker is able to run.
        supported_features: Option<Vec<SupportedFeature>> => since(3) tag(0),
        /// Rises with each change to the features in force; -1 if unknown.
        finalized_features_epoch: Option<i64> => since(3) tag(1),
        /// The features in force across the cluster. group.version 1 turns on KIP-848.
        finalized_features: Option<Vec<FinalizedFeature>> => since(3) tag(2),
        /// Whether this controller is set up to migrate from ZooKeeper.
        zk_migration_ready: Option<bool> => since(3) tag(3),
    }

    struct ApiVersionRange {
        /// The API that this range is for.
        api_key: ApiKey,
        /// The oldest version that the broker accepts.
        min_version: i16,
        /// The newest version that the broker accepts.
        max_version: i16,
    }

    struct SupportedFeature {
        /// The feature's name.
        name: String,
        /// The lowest level that this broker can run.
        min_version: i16,
        /// The highest level that this broker can run.
        max_version: i16,
    }

    struct FinalizedFeature {
        /// The feature's name.
        name: String,
        /// The highest level in force.
        max_version_level: i16,
        /// The lowest level in force.
        min_version_level: i16,
    }
}
