//! A set of partitions, each with the epoch in which its member was given it.

use groupscope_events::Partitions;
use groupscope_wire::Uuid;
use groupscope_wire::consumer::{Assignment, LATEST_VERSION, TopicPartitions, Versioned};
use groupscope_wire::messages::TopicIdPartitions;
use serde::{Deserialize, Serialize};

use crate::Cluster;

pub(super) type TopicId = [u8; 16];

/// Sorted by topic id. No topic in it is without partitions.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub(super) struct Holdings(Vec<TopicShare>);

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct TopicShare {
    pub(super) id: TopicId,
    /// Events name a topic even after it is deleted.
    pub(super) name: String,
    /// Numbers in rising order, with their epochs.
    pub(super) partitions: Vec<(i32, i32)>,
}

impl TopicShare {
    pub(super) fn numbers(&self) -> Vec<i32> {
        self.partitions.iter().map(|&(number, _)| number).collect()
    }

    /// A new topic of the same name is another topic.
    pub(super) fn exists(&self, cluster: &Cluster) -> bool {
        cluster.topic_name(Uuid(self.id)).is_some()
    }
}

impl Holdings {
    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(super) fn topics(&self) -> &[TopicShare] {
        &self.0
    }

    pub(super) fn epoch_of(&self, topic: &TopicId, partition: i32) -> Option<i32> {
        let partitions = &self.0[self.place_of(topic).ok()?].partitions;
        Some(partitions[place_in(partitions, partition).ok()?].1)
    }

    pub(super) fn contains(&self, topic: &TopicId, partition: i32) -> bool {
        self.epoch_of(topic, partition).is_some()
    }

    pub(super) fn insert(&mut self, id: TopicId, name: &str, partition: i32, epoch: i32) {
        let place = self.place_of(&id).unwrap_or_else(|place| {
            self.0.insert(place, TopicShare { id, name: name.to_owned(), partitions: Vec::new() });
            place
        });
        let partitions = &mut self.0[place].partitions;
        if let Err(place) = place_in(partitions, partition) {
            partitions.insert(place, (partition, epoch));
        }
    }

    /// A topic that the cluster lacks is left out.
    pub(super) fn insert_named(&mut self, cluster: &Cluster, name: &str, numbers: &[i32]) {
        let Some(topic) = cluster.topic(name) else { return };
        let mut numbers = numbers.to_vec();
        groupscope_sorted::sort(&mut numbers);
        for number in numbers {
            self.insert(topic.id.0, name, number, 0);
        }
    }

    pub(super) fn at_epoch(mut self, epoch: i32) -> Self {
        for topic in &mut self.0 {
            topic.partitions.iter_mut().for_each(|partition| partition.1 = epoch);
        }
        self
    }

    pub(super) fn for_each(&self, visit: &mut dyn FnMut(&TopicShare, i32, i32)) {
        for topic in &self.0 {
            for &(partition, epoch) in &topic.partitions {
                visit(topic, partition, epoch);
            }
        }
    }

    /// Whether a member that reports `owned` may still have one of these. No report clears nothing.
    pub(super) fn is_still_in(&self, owned: Option<&[TopicIdPartitions]>) -> bool {
        let overlaps = |it: &TopicIdPartitions| {
            it.partitions.iter().any(|&partition| self.contains(&it.topic_id.0, partition))
        };
        owned.is_none_or(|owned| owned.iter().any(overlaps))
    }

    pub(super) fn covers(&self, owned: &[TopicIdPartitions]) -> bool {
        owned.iter().all(|it| {
            let id = &it.topic_id.0;
            self.place_of(id).is_ok() && it.partitions.iter().all(|&p| self.contains(id, p))
        })
    }

    pub(super) fn by_id(&self) -> Vec<TopicIdPartitions> {
        let entry = |topic: &TopicShare| TopicIdPartitions {
            topic_id: Uuid(topic.id),
            partitions: topic.numbers(),
            ..Default::default()
        };
        self.0.iter().map(entry).collect()
    }

    pub(super) fn by_name(&self) -> Partitions {
        let mut named = Partitions::new();
        for topic in &self.0 {
            named.insert(topic.name.clone(), topic.numbers());
        }
        named
    }

    /// What a classic member expects in SyncGroup, in the version of the `subscription` that it sent.
    pub(super) fn embedded(&self, cluster: Option<&Cluster>, subscription: &[u8]) -> Vec<u8> {
        let version = subscription.first_chunk().map_or(0, |bytes| i16::from_be_bytes(*bytes));
        let mut assignment = Assignment::default();
        for topic in self.0.iter().filter(|topic| cluster.is_none_or(|it| topic.exists(it))) {
            let entry = TopicPartitions { topic: topic.name.clone(), partitions: topic.numbers() };
            assignment.assigned_partitions.push(entry);
        }
        Versioned::new(version.clamp(0, LATEST_VERSION), assignment).encode().unwrap_or_default()
    }

    /// No less than it takes in a reply or in one of Kafka's records.
    pub(super) fn size_bytes(&self) -> usize {
        self.0.iter().map(|topic| 24 + topic.name.len() + 8 * topic.partitions.len()).sum()
    }

    fn place_of(&self, id: &TopicId) -> Result<usize, usize> {
        self.0.binary_search_by(|topic| topic.id.cmp(id))
    }
}

fn place_in(partitions: &[(i32, i32)], partition: i32) -> Result<usize, usize> {
    partitions.binary_search_by(|(number, _)| number.cmp(&partition))
}
