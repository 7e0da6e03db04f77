//! The topics' partitions, and how many records each holds by now.

use groupscope_coordinator::Cluster;
use groupscope_events::Millis;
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
    rate: f64,
    /// The partition count at the start and after each growth, with its time.
    sizes: Vec<(i32, Millis)>,
}

impl Topics {
    pub(super) fn new(scenario: &Scenario, cluster: &mut Cluster) -> Self {
        let mut topics = Self(SortedMap::new());
        for (name, topic) in &scenario.topics {
            let id =
                Uuid(Source::new(scenario.seed, name, 0).draw_wide("topic id", 0).to_be_bytes());
            topics.0.insert(name.clone(), Topic { id, rate: topic.rate, sizes: Vec::new() });
            topics.grow(name, topic.partitions, 0, cluster);
        }
        topics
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
        let Some(topic) = self.0.get(topic) else { return 0 };
        let created = topic.sizes.iter().find(|(partitions, _)| partition < *partitions);
        let age_ms = created.map_or(0, |(_, created_ms)| at_ms.saturating_sub(*created_ms));
        (topic.rate * age_ms as f64 / 1000.0) as i64
    }
}
