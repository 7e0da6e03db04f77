//! Committed offsets, which a group keeps whatever protocol it runs.

mod commit;
mod fetch;
mod retention;

pub(crate) use commit::{PendingCommit, commit};
pub(crate) use fetch::{StableFetches, fetch};
pub(crate) use retention::{Retention, check_retention};

use groupscope_sorted::SortedMap;

use crate::record::StoredOffset;

/// One group's offsets. A commit shows here only once it is stored.
#[derive(Debug, Clone, Default)]
pub(crate) struct Offsets {
    by_topic: SortedMap<String, SortedMap<i32, StoredOffset>>,
}

impl Offsets {
    pub(crate) fn is_empty(&self) -> bool {
        self.by_topic.is_empty()
    }

    pub(crate) fn insert(&mut self, topic: String, partition: i32, offset: StoredOffset) {
        self.by_topic.entry(topic).or_default().insert(partition, offset);
    }

    pub(crate) fn remove(&mut self, topic: &str, partition: i32) {
        let Some(partitions) = self.by_topic.get_mut(topic) else { return };
        partitions.remove(&partition);
        if partitions.is_empty() {
            self.by_topic.remove(topic);
        }
    }

    fn get(&self, topic: &str, partition: i32) -> Option<&StoredOffset> {
        self.by_topic.get(topic)?.get(&partition)
    }
}
