//! What all brokers agree on.

use std::ops::RangeInclusive;

use groupscope_jvm::string_hash;
use groupscope_sorted::SortedMap;
use groupscope_wire::messages::ApiVersionsResponse;
use groupscope_wire::{ApiKey, ErrorCode, Response, Uuid};

use crate::{BrokerConfig, discovery};

/// Stands for "no broker" wherever the protocol has a node id.
pub(crate) const NO_NODE: i32 = -1;
pub(crate) const OFFSETS_TOPIC_ID: Uuid = Uuid(*b"consumer_offsets");
const MAX_TOPIC_NAME_LEN: usize = 249;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct BrokerAddress {
    pub node_id: i32,
    pub host: String,
    pub port: i32,
}

/// The brokers, the APIs and topics that they serve, and who leads each partition.
#[derive(Debug, Clone)]
pub struct Cluster {
    brokers: Vec<BrokerAddress>,
    topics: SortedMap<String, Topic>,
    topic_names: SortedMap<Uuid, String>,
    /// How often a topic has been created, changed or deleted.
    revision: u64,
    creations: u64,
    offsets_leaders: Vec<i32>,
    /// In key order.
    apis: Vec<(ApiKey, RangeInclusive<i16>)>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Topic {
    pub id: Uuid,
    pub partitions: i32,
}

impl Cluster {
    /// Kafka's form, 16 bytes in URL-safe base64. These spell `groupscope-local`.
    pub const ID: &str = "Z3JvdXBzY29wZS1sb2NhbA";
    /// Metadata shows it and it has [`leader`](Self::leader)s, but it is none of the
    /// [`topic`](Self::topic)s.
    pub const OFFSETS_TOPIC: &str = "__consumer_offsets";
    /// What a broker without an authorizer reports: a bit for each operation on a cluster.
    pub const ALL_OPERATIONS: i32 = 8096;

    /// Deals the offsets partitions to the brokers in turn.
    pub fn new(brokers: Vec<BrokerAddress>, config: &BrokerConfig) -> Self {
        let apis = discovery::ANSWERED.into_iter().filter_map(|api| Some((api, api.versions()?)));
        let mut cluster = Self {
            brokers,
            topics: SortedMap::new(),
            topic_names: SortedMap::new(),
            revision: 0,
            creations: 0,
            offsets_leaders: Vec::new(),
            apis: apis.collect(),
        };
        let partitions = 0..config.offsets_partitions as usize;
        cluster.offsets_leaders = partitions.map(|turn| cluster.broker_in_turn(turn)).collect();
        cluster
    }

    pub fn brokers(&self) -> &[BrokerAddress] {
        &self.brokers
    }

    /// Makes ApiVersions list an API that the caller answers itself.
    pub fn offer(&mut self, api: ApiKey, versions: RangeInclusive<i16>) {
        match self.apis.binary_search_by_key(&api, |(api, _)| *api) {
            Ok(place) => self.apis[place].1 = versions,
            Err(place) => self.apis.insert(place, (api, versions)),
        }
    }

    /// The versions that ApiVersions lists for an API, whoever answers it.
    pub fn offered(&self, api: ApiKey) -> Option<RangeInclusive<i16>> {
        self.apis.iter().find(|(offered, _)| *offered == api).map(|(_, versions)| versions.clone())
    }

    /// The reply to an ApiVersions request of a version that is not offered. Send it in version 0.
    pub fn unsupported_api_versions() -> Response {
        let api = ApiKey::API_VERSIONS;
        let own = api.versions().map(|versions| discovery::version_range(api, &versions));
        let (error_code, api_keys) = (ErrorCode::UNSUPPORTED_VERSION, own.into_iter().collect());
        ApiVersionsResponse { error_code, api_keys, ..Default::default() }.into()
    }

    /// Creates a topic or changes its partition count.
    pub fn set_topic(&mut self, name: &str, id: Uuid, partitions: i32) {
        self.creations += u64::from(!self.topic_names.contains_key(&id));
        self.remove_topic(name);
        self.topics.insert(name.to_owned(), Topic { id, partitions });
        self.topic_names.insert(id, name.to_owned());
    }

    /// Every coordinator must then be told, by [`TopicDeleted`](crate::Input::TopicDeleted).
    pub fn remove_topic(&mut self, name: &str) {
        self.revision += 1;
        if let Some(topic) = self.topics.remove(name) {
            self.topic_names.remove(&topic.id);
        }
    }

    pub fn topic(&self, name: &str) -> Option<Topic> {
        self.topics.get(name).copied()
    }

    /// Knows the offsets topic's id too.
    pub fn topic_name(&self, id: Uuid) -> Option<&str> {
        let internal = (id == OFFSETS_TOPIC_ID).then_some(Self::OFFSETS_TOPIC);
        self.topic_names.get(&id).map(String::as_str).or(internal)
    }

    /// In sorted order.
    pub fn topic_names(&self) -> impl Iterator<Item = &str> {
        self.topics.keys().map(String::as_str)
    }

    /// Applies Kafka's rules for a topic's name. The error says which one is broken.
    pub fn check_topic_name(name: &str) -> Result<(), String> {
        broken_naming_rule(name).map_or(Ok(()), |rule| Err(format!("a topic's name {rule}")))
    }

    /// The node id that Metadata shows as a partition's leader, or none if there is no such
    /// partition. A topic's partitions are dealt in turn, from a broker that its id picks.
    pub fn leader(&self, topic: &str, partition: i32) -> Option<i32> {
        let index = usize::try_from(partition).ok()?;
        if topic == Self::OFFSETS_TOPIC {
            return self.offsets_leaders.get(index).copied();
        }
        let topic = self.topic(topic).filter(|topic| partition < topic.partitions)?;
        let first_turn: usize = topic.id.0.into_iter().map(usize::from).sum();
        Some(self.broker_in_turn(first_turn + index))
    }

    /// The partition of `__consumer_offsets` whose leader coordinates the group.
    pub fn offsets_partition(&self, group_id: &str) -> i32 {
        string_hash(group_id).checked_abs().unwrap_or(0) % self.offsets_partition_count()
    }

    pub fn offsets_partition_count(&self) -> i32 {
        self.offsets_leaders.len() as i32
    }

    /// The leader's node id, or -1 if there is no leader or no such partition.
    pub fn offsets_leader(&self, partition: i32) -> i32 {
        self.offsets_leaders.get(partition as usize).copied().unwrap_or(NO_NODE)
    }

    /// Changes what FindCoordinator answers. The two coordinators must be told as well, by
    /// [`Resigned`](crate::Input::Resigned) and [`Elected`](crate::Input::Elected).
    pub fn set_offsets_leader(&mut self, partition: i32, node_id: i32) {
        if let Some(leader) = self.offsets_leaders.get_mut(partition as usize) {
            *leader = node_id;
        }
    }

    pub(crate) fn revision(&self) -> u64 {
        self.revision
    }

    pub(crate) fn creations(&self) -> u64 {
        self.creations
    }

    pub(crate) fn apis(&self) -> &[(ApiKey, RangeInclusive<i16>)] {
        &self.apis
    }

    pub(crate) fn controller(&self) -> i32 {
        self.broker_in_turn(0)
    }

    fn broker_in_turn(&self, turn: usize) -> i32 {
        turn.checked_rem(self.brokers.len()).map_or(NO_NODE, |turn| self.brokers[turn].node_id)
    }
}

pub(crate) fn broken_naming_rule(name: &str) -> Option<&'static str> {
    let is_legal = |byte: u8| byte.is_ascii_alphanumeric() || b"._-".contains(&byte);
    match name {
        "" => Some("cannot be empty"),
        "." | ".." => Some("cannot be `.` or `..`"),
        _ if !name.bytes().all(is_legal) => {
            Some("may hold only ASCII letters, digits, `.`, `_` and `-`")
        }
        _ if name.len() > MAX_TOPIC_NAME_LEN => Some("may have 249 characters at most"),
        _ => None,
    }
}
