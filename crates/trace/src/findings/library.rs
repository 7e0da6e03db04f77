//! Which client library a consumer runs, since one library's cure can stop another.

use crate::Consumer;

pub(super) const STRATEGY: &str = "partition.assignment.strategy";
pub(super) const INSTANCE_ID: &str = "group.instance.id";
pub(super) const MAX_POLL: &str = "max.poll.interval.ms";
pub(super) const SESSION: &str = "session.timeout.ms";
pub(super) const METADATA_AGE: &str = "metadata.max.age.ms";
pub(super) const REMOTE_ASSIGNOR: &str = "group.remote.assignor";
pub(super) const KAFKAJS_ASSIGNOR: &str = "RoundRobinAssigner";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Library {
    Java,
    Librdkafka,
    KafkaJs,
    Sarama,
    FranzGo,
    Unknown,
}

/// Words in a preset's name, or in the software name that a real client gives.
const SIGNS: [(&str, Library); 8] = [
    ("rdkafka", Library::Librdkafka),
    ("confluent-kafka", Library::Librdkafka),
    ("kafkajs", Library::KafkaJs),
    ("sarama", Library::Sarama),
    ("franz", Library::FranzGo),
    ("kgo", Library::FranzGo),
    ("apache-kafka-java", Library::Java),
    ("java", Library::Java),
];

/// Kafka's key, and the names for it in KafkaJS, sarama and franz-go.
const OWN_NAMES: [[&str; 4]; 5] = [
    [STRATEGY, "partitionAssigners", "Consumer.Group.Rebalance.GroupStrategies", "Balancers"],
    [INSTANCE_ID, INSTANCE_ID, "Consumer.Group.InstanceId", "InstanceID"],
    [SESSION, "sessionTimeout", "Consumer.Group.Session.Timeout", "SessionTimeout"],
    [MAX_POLL, "rebalanceTimeout", "Consumer.Group.Rebalance.Timeout", "RebalanceTimeout"],
    [METADATA_AGE, "metadataMaxAge", "Metadata.RefreshFrequency", "MetadataMaxAge"],
];

impl Library {
    pub(super) fn of(consumer: &Consumer) -> Self {
        let name = consumer.library.to_ascii_lowercase();
        // A name such as `some-javascript-client` is not Java's.
        let shows = |sign: &str| if sign == "java" { name == sign } else { name.contains(sign) };
        match SIGNS.iter().find(|(sign, _)| shows(sign)) {
            Some(&(_, library)) => library,
            // KafkaJS gives no software name.
            None if setting(consumer, STRATEGY) == KAFKAJS_ASSIGNOR => Self::KafkaJs,
            None => Self::Unknown,
        }
    }

    pub(super) fn name(self) -> &'static str {
        ["Java", "librdkafka", "KafkaJS", "sarama", "franz-go", "unknown"][self as usize]
    }

    /// What this library calls one of Kafka's keys.
    pub(super) fn key(self, key: &'static str) -> &'static str {
        let column = match self {
            Self::Librdkafka if key == METADATA_AGE => return "topic.metadata.refresh.interval.ms",
            Self::KafkaJs => 1,
            Self::Sarama => 2,
            Self::FranzGo => 3,
            _ => 0,
        };
        OWN_NAMES.iter().find(|names| names[0] == key).map_or(key, |names| names[column])
    }

    /// Whether it comes with the assignor that has this name on the wire.
    pub(super) fn has_assignor(self, name: &str) -> bool {
        match name {
            _ if self == Self::KafkaJs => name == KAFKAJS_ASSIGNOR,
            "sticky" => self != Self::Librdkafka,
            _ => matches!(name, "range" | "roundrobin" | "cooperative-sticky"),
        }
    }
}

/// Empty if it is not known.
pub(super) fn setting<'a>(consumer: &'a Consumer, key: &str) -> &'a str {
    consumer.settings.get(key).map_or("", String::as_str)
}

/// The names of its assignors, as they are on the wire.
pub(super) fn offers(consumer: &Consumer) -> Vec<&str> {
    let is_preset = consumer.library == "kafkajs";
    let names = setting(consumer, STRATEGY).split(',').filter(|name| !name.is_empty());
    names.map(|name| if is_preset { KAFKAJS_ASSIGNOR } else { name }).collect()
}

pub(super) fn is_cooperative(assignor: &str) -> bool {
    assignor.starts_with("cooperative")
}
