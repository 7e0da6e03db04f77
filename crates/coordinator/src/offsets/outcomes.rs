//! The error code of each partition that a commit or a deletion names, in Kafka's order.

use groupscope_sorted::SortedMap;
use groupscope_wire::{ErrorCode, Uuid};

/// A topic's name and id, with an error code for some of its partitions.
pub(super) type Outcome = ((String, Uuid), Vec<(i32, ErrorCode)>);

#[derive(Debug, Clone, Default)]
pub(super) struct Outcomes {
    /// Partitions that the cluster does not have. They never reach the group, and lead the reply.
    pub(super) unknown: Vec<Outcome>,
    pub(super) known: Vec<Outcome>,
}

impl Outcomes {
    /// One entry for each topic.
    pub(super) fn merged(self) -> Vec<Outcome> {
        if self.unknown.is_empty() && self.known.len() == 1 {
            return self.known;
        }
        let mut topics: Vec<Outcome> = Vec::new();
        let mut places = SortedMap::new();
        for (topic, mut codes) in self.unknown.into_iter().chain(self.known) {
            let place = *places.entry(topic).or_insert_with_key(|topic| {
                topics.push((topic.clone(), Vec::new()));
                topics.len() - 1
            });
            topics[place].1.append(&mut codes);
        }
        topics
    }
}
