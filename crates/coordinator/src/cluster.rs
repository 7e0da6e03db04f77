//! What all brokers agree on.

use groupscope_jvm::string_hash;
use groupscope_sorted::SortedMap;
use groupscope_wire::Uuid;

use crate::BrokerConfig;

/// Stands for "no broker" wherever the protocol has a node id.
pub(crate) const NO_NODE: i32 = -1;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct BrokerAddress {
    pub node_id: i32,
    pub host: String,
    pub port: i32,
}

/// The brokers, the topics, and who leads each partition of the offsets topic.
#[derive(Debug, Clone)]
pub struct Cluster {
    brokers: Vec<BrokerAddress>,
    topics: SortedMap<String, Topic>,
    topic_names: SortedMap<Uuid, String>,
    offsets_leaders: Vec<i32>,
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Topic {
    pub(crate) id: Uuid,
    pub(crate) partitions: i32,
}

impl Cluster {
    /// Deals the offsets partitions to the brokers in turn.
    pub fn new(brokers: Vec<BrokerAddress>, config: &BrokerConfig) -> Self {
        let mut cluster = Self {
            brokers,
            topics: SortedMap::new(),
            topic_names: SortedMap::new(),
            offsets_leaders: Vec::new(),
        };
        let partitions = 0..config.offsets_partitions as i32;
        cluster.offsets_leaders = partitions.map(|index| cluster.dealt_leader(index)).collect();
        cluster
    }

    /// Creates a topic or changes its partition count.
    pub fn set_topic(&mut self, name: &str, id: Uuid, partitions: i32) {
        if let Some(old) = self.topics.insert(name.to_owned(), Topic { id, partitions }) {
            self.topic_names.remove(&old.id);
        }
        self.topic_names.insert(id, name.to_owned());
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

    pub(crate) fn brokers(&self) -> &[BrokerAddress] {
        &self.brokers
    }

    /// The broker that gets a partition when a topic's partitions are dealt in turn.
    pub(crate) fn dealt_leader(&self, partition: i32) -> i32 {
        let turn = (partition as usize).checked_rem(self.brokers.len());
        turn.map_or(NO_NODE, |turn| self.brokers[turn].node_id)
    }

    pub(crate) fn topic(&self, name: &str) -> Option<Topic> {
        self.topics.get(name).copied()
    }

    pub(crate) fn topic_name(&self, id: Uuid) -> Option<&str> {
        self.topic_names.get(&id).map(String::as_str)
    }

    pub(crate) fn topic_names(&self) -> impl Iterator<Item = &str> {
        self.topics.keys().map(String::as_str)
    }
}
