//! The topics' partitions, and how many records each holds by now.

use groupscope_coordinator::Cluster;
use groupscope_events::{Millis, Rate, Supply};
use groupscope_member::Log;
use groupscope_sorted::SortedMap;
use groupscope_wire::Uuid;

use crate::Scenario;
use crate::random::Source;

#[derive(Debug, Clone)]
pub(super) struct Topics(SortedMap<String, Topic>);

#[derive(Debug, Clone)]
struct Topic {
    id: Uuid,
    rate: Rate,
    /// The partition count at the start and after each growth, with its time.
    sizes: Vec<(i32, Millis)>,
}

impl Topics {
    pub(super) fn new(scenario: &Scenario, cluster: &mut Cluster) -> Self {
        let mut topics = Self(SortedMap::new());
        for (name, topic) in &scenario.topics {
            let id =
                Uuid(Source::new(scenario.seed, name, 0).draw_wide("topic id", 0).to_be_bytes());
            let rate = Rate((topic.rate * Rate::ONE_A_SECOND.0 as f64 + 0.5) as u64);
            topics.0.insert(name.clone(), Topic { id, rate, sizes: Vec::new() });
            topics.grow(name, topic.partitions, 0, cluster);
        }
        topics
    }

    pub(super) fn rates(&self) -> SortedMap<String, Rate> {
        let flowing = self.0.iter().filter(|(_, topic)| topic.rate.0 > 0);
        flowing.map(|(name, topic)| (name.clone(), topic.rate)).collect()
    }

    pub(super) fn grow(
        &mut self,
        name: &str,
        partitions: i32,
        at_ms: Millis,
        cluster: &mut Cluster,
    ) {
        if let Some(topic) = self.0.get_mut(name) {
            topic.sizes.push((partitions, at_ms));
            cluster.set_topic(name, topic.id, partitions);
        }
    }
}

impl Log for Topics {
    fn end_offset(&self, topic: &str, partition: i32, at_ms: Millis) -> i64 {
        self.supply(topic, partition).map_or(0, |supply| supply.end_offset(at_ms) as i64)
    }

    fn supply(&self, topic: &str, partition: i32) -> Option<Supply> {
        let topic = self.0.get(topic)?;
        let &(_, since_ms) = topic.sizes.iter().find(|(partitions, _)| partition < *partitions)?;
        Some(Supply::new(topic.rate, since_ms))
    }
}
