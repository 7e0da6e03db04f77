//! Committed offsets, which a group keeps whatever protocol it runs.

mod commit;
mod delete;
mod fetch;
mod outcomes;
mod retention;

pub(crate) use commit::{PendingCommit, commit};
pub(crate) use delete::{PendingDelete, delete};
pub(crate) use fetch::{StableFetches, fetch, fetch_refusal};
pub(crate) use retention::{Retention, check_retention};

use groupscope_sorted::{SortedMap, SortedSet};

use crate::context::Context;
use crate::record::{Entry, StoredOffset};
use crate::shard::GroupKey;
use crate::writes::Sequel;
use crate::{Cluster, Record};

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

    /// Takes a commit's records. A topic that was deleted meanwhile has had its offsets tombstoned.
    fn store(&mut self, cluster: &Cluster, records: Vec<Record>) {
        let mut offsets = records
            .into_iter()
            .filter_map(|record| match record.0 {
                Entry::Offset { topic, partition, value, .. } => Some((topic, partition, value?)),
                _ => None,
            })
            .peekable();
        while let Some((topic, partition, first)) = offsets.next() {
            let is_orphan = first.is_orphan(cluster, &topic);
            let rest = std::iter::from_fn(|| offsets.next_if(|it| it.0 == topic));
            let run = [(partition, first)].into_iter().chain(rest.map(|it| (it.1, it.2)));
            match self.by_topic.get_mut(&*topic) {
                _ if is_orphan => run.for_each(drop),
                Some(stored) => stored.extend(run),
                None => self.by_topic.entry(topic.to_string()).or_default().extend(run),
            }
        }
    }

    pub(crate) fn remove(&mut self, topic: &str, partition: i32) {
        let Some(partitions) = self.by_topic.get_mut(topic) else { return };
        partitions.remove(&partition);
        if partitions.is_empty() {
            self.by_topic.remove(topic);
        }
    }

    /// Tombstones for the chosen offsets, including those whose commit is still being stored.
    pub(crate) fn tombstones(
        &self,
        cx: &Context,
        group_id: &str,
        is_chosen: &dyn Fn(&str, i32) -> bool,
    ) -> Vec<Record> {
        let mut keys = SortedSet::new();
        for (topic, partitions) in &self.by_topic {
            for &partition in partitions.keys() {
                keys.insert((topic.as_str(), partition));
            }
        }
        for sequel in cx.writes.of_group(group_id) {
            let Sequel::Commit(commit) = sequel else { continue };
            for record in commit.records() {
                if let Entry::Offset { topic, partition, .. } = &record.0 {
                    keys.insert((&**topic, *partition));
                }
            }
        }
        let chosen = keys.iter().filter(|(topic, partition)| is_chosen(topic, *partition));
        chosen.map(|&(topic, index)| Record::offset_tombstone(group_id, topic, index)).collect()
    }

    /// The offsets go at once, since a new topic of the same name must never see them.
    pub(crate) fn drop_topic(&mut self, cx: &mut Context, group: &GroupKey, topic: &str) {
        let mut dropped = Self::default();
        if let Some(partitions) = self.by_topic.remove(topic) {
            dropped.by_topic.insert(topic.to_owned(), partitions);
        }
        let tombstones = dropped.tombstones(cx, &group.id, &|name, _| name == topic);
        cx.write_unawaited(group, tombstones);
    }

    /// For a load: a topic may have been deleted while no coordinator was there to hear of it.
    pub(crate) fn drop_orphans(&mut self, cx: &mut Context, group: &GroupKey) {
        let is_orphan = |topic: &str, offset: &StoredOffset| offset.is_orphan(cx.cluster, topic);
        let tombstones = self.remove_where(&group.id, &is_orphan);
        cx.write_unawaited(group, tombstones);
    }

    /// Returns the tombstones of what it removed.
    fn remove_where(
        &mut self,
        group_id: &str,
        is_gone: &dyn Fn(&str, &StoredOffset) -> bool,
    ) -> Vec<Record> {
        let mut tombstones = Vec::new();
        self.by_topic.retain(|topic, partitions| {
            partitions.retain(|&partition, offset| {
                let is_kept = !is_gone(topic, offset);
                if !is_kept {
                    tombstones.push(Record::offset_tombstone(group_id, topic, partition));
                }
                is_kept
            });
            !partitions.is_empty()
        });
        tombstones
    }

    fn get(&self, topic: &str, partition: i32) -> Option<&StoredOffset> {
        self.by_topic.get(topic)?.get(&partition)
    }
}
