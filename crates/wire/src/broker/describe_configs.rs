use crate::ErrorCode;

records! {
    /// Asks for the settings of topics or brokers.
    struct DescribeConfigsRequest {
        /// The things whose settings are wanted.
        resources: Vec<DescribeConfigsResource>,
        /// Whether to list every place from which each setting could take its value.
        include_synonyms: bool,
        /// Whether to explain each setting.
        include_documentation: bool => since(3),
    }

    struct DescribeConfigsResource {
        /// The kind of thing: 2 a topic, 4 a broker, 32 a group.
        resource_type: i8,
        /// Its name, which for a broker is its id as text.
        resource_name: String,
        /// The settings wanted, or null for all of them.
        configuration_keys: Option<Vec<String>> => nullable(),
    }

    struct DescribeConfigsResponse {
        /// How long a quota held this reply back, in milliseconds.
        throttle_time_ms: i32,
        /// One answer for each thing that was asked about.
        results: Vec<DescribeConfigsResult>,
    }

    struct DescribeConfigsResult {
        /// Why this thing could not be described, or 0.
        error_code: ErrorCode,
        /// The error in words, if there is one.
        error_message: Option<String> => nullable(),
        /// The kind of thing, as the request gave it.
        resource_type: i8,
        /// The name as the request gave it.
        resource_name: String,
        /// Its settings.
        configs: Vec<DescribeConfigsResourceResult>,
    }

    struct DescribeConfigsResourceResult {
        /// The setting's name.
        name: String,
        /// Its value; null if it has none or is a secret.
        value: Option<String> => nullable(),
        /// Whether clients are barred from changing it.
        read_only: bool,
        /// Where the value comes from: 1 the topic, 4 the broker's file, 5 the default.
        config_source: i8 = -1,
        /// Whether it is a secret.
        is_sensitive: bool,
        /// The places that give it a value, the one that wins first.
        synonyms: Vec<DescribeConfigsSynonym>,
        /// 0 unknown, 1 boolean, 2 string, 3 int, 4 short, 5 long, 6 double, 7 list, 8 class, 9 password.
        config_type: i8 => since(3),
        /// What the setting does, if that was asked for.
        documentation: Option<String> => since(3) nullable(),
    }

    struct DescribeConfigsSynonym {
        /// What the setting is called in this place.
        name: String,
        /// The value that it has there.
        value: Option<String> => nullable(),
        /// The place, numbered as in config_source.
        source: i8,
    }
}
