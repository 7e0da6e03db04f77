//! The topics, and the bounds of each partition.

use std::collections::BTreeMap;
use std::sync::Arc;

use groupscope_wire::{ErrorCode, Uuid};

use crate::{Bounds, PartitionId, Refusal, Topic};

const MAX_TOPICS: usize = 10_000;
const MAX_TOPIC_PARTITIONS: i32 = 10_000;
const MAX_PARTITIONS: i32 = 100_000;
const MAX_CONFIG_BYTES: usize = 16 << 10;

/// A clone shares whatever is not changed afterwards, so each commit can publish one.
#[derive(Debug, Clone, Default)]
pub(crate) struct Catalog {
    entries: BTreeMap<Uuid, Arc<Entry>>,
    ids: Arc<BTreeMap<String, Uuid>>,
    partitions: i32,
}

#[derive(Debug, Clone)]
struct Entry {
    topic: Topic,
    bounds: Vec<Bounds>,
}

impl Catalog {
    /// In the order of their names.
    pub(crate) fn topics(&self) -> Vec<Topic> {
        self.ids.values().map(|id| self.entries[id].topic.clone()).collect()
    }

    pub(crate) fn named(&self, name: &str) -> Option<&Topic> {
        self.ids.get(name).map(|id| &self.entries[id].topic)
    }

    pub(crate) fn topic(&self, id: Uuid) -> Result<&Topic, Refusal> {
        let unknown =
            || Refusal::new(ErrorCode::UNKNOWN_TOPIC_ID, format!("No topic has the id {id}."));
        self.entries.get(&id).map(|entry| &entry.topic).ok_or_else(unknown)
    }

    pub(crate) fn bounds(
        &self,
        PartitionId { topic, index }: PartitionId,
    ) -> Result<Bounds, Refusal> {
        let unknown = |message| Refusal::new(ErrorCode::UNKNOWN_TOPIC_OR_PARTITION, message);
        let entry = self
            .entries
            .get(&topic)
            .ok_or_else(|| unknown(format!("No topic has the id {topic}.")))?;
        let bounds = usize::try_from(index).ok().and_then(|index| entry.bounds.get(index));
        bounds.copied().ok_or_else(|| {
            unknown(format!("Topic {:?} has no partition {index}.", entry.topic.name))
        })
    }

    pub(crate) fn check_new(&self, topic: &Topic) -> Result<(), Refusal> {
        let Topic { name, id, partitions, configs } = topic;
        let config_bytes: usize = configs.iter().map(|(key, value)| key.len() + value.len()).sum();
        let (code, message) = if self.ids.contains_key(name) {
            (ErrorCode::TOPIC_ALREADY_EXISTS, format!("Topic {name:?} exists already."))
        } else if self.entries.contains_key(id) {
            (ErrorCode::TOPIC_ALREADY_EXISTS, format!("A topic with the id {id} exists already."))
        } else if *partitions < 1 {
            (
                ErrorCode::INVALID_PARTITIONS,
                format!("Topic {name:?} needs at least 1 partition, not {partitions}."),
            )
        } else if config_bytes > MAX_CONFIG_BYTES {
            let message = format!(
                "Topic {name:?} has {config_bytes} bytes of settings, and the limit is {MAX_CONFIG_BYTES}."
            );
            (ErrorCode::INVALID_CONFIG, message)
        } else if self.entries.len() >= MAX_TOPICS {
            (
                ErrorCode::POLICY_VIOLATION,
                format!("Topic {name:?} would pass the limit of {MAX_TOPICS} topics."),
            )
        } else {
            return self.check_room(name, 0, *partitions);
        };
        Err(Refusal::new(code, message))
    }

    pub(crate) fn check_growth(&self, id: Uuid, wanted: i32) -> Result<(), Refusal> {
        let Topic { name, partitions, .. } = self.topic(id)?;
        if wanted <= *partitions {
            let message = format!(
                "Topic {name:?} has {partitions} partitions, so it cannot grow to {wanted}."
            );
            return Err(Refusal::new(ErrorCode::INVALID_PARTITIONS, message));
        }
        self.check_room(name, *partitions, wanted)
    }

    fn check_room(&self, name: &str, held: i32, wanted: i32) -> Result<(), Refusal> {
        if wanted > MAX_TOPIC_PARTITIONS {
            let message = format!(
                "Topic {name:?} cannot have {wanted} partitions: the limit is {MAX_TOPIC_PARTITIONS}."
            );
            return Err(Refusal::new(ErrorCode::INVALID_PARTITIONS, message));
        }
        if self.partitions - held + wanted > MAX_PARTITIONS {
            let message = format!(
                "Topic {name:?} would pass the limit of {MAX_PARTITIONS} partitions in all."
            );
            return Err(Refusal::new(ErrorCode::POLICY_VIOLATION, message));
        }
        Ok(())
    }

    /// Adds a topic, or replaces it and keeps its bounds.
    pub(crate) fn put(&mut self, topic: Topic) {
        let mut bounds = self.remove(topic.id);
        bounds.resize(topic.partitions as usize, Bounds::default());
        self.partitions += topic.partitions;
        Arc::make_mut(&mut self.ids).insert(topic.name.clone(), topic.id);
        self.entries.insert(topic.id, Arc::new(Entry { topic, bounds }));
    }

    pub(crate) fn remove(&mut self, id: Uuid) -> Vec<Bounds> {
        let Some(entry) = self.entries.remove(&id) else { return Vec::new() };
        self.partitions -= entry.topic.partitions;
        Arc::make_mut(&mut self.ids).remove(&entry.topic.name);
        Arc::unwrap_or_clone(entry).bounds
    }

    /// The partition must exist.
    pub(crate) fn set_bounds(&mut self, partition: PartitionId, bounds: Bounds) {
        let entry = self.entries.get_mut(&partition.topic).expect("the caller found the partition");
        Arc::make_mut(entry).bounds[partition.index as usize] = bounds;
    }
}
