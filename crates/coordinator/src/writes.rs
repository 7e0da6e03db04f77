//! Writes that the store has not answered yet, and what follows from each.

use groupscope_sorted::SortedMap;

use crate::WriteId;
use crate::classic::ClassicWrite;
use crate::consumer::ConsumerWrite;
use crate::delete_groups::ResultSlot;
use crate::offsets::{PendingCommit, PendingDelete};
use crate::shard::GroupKey;

#[derive(Debug, Clone)]
pub(crate) enum Sequel {
    /// Nobody waits for the outcome.
    Nothing,
    /// The first record of a group that a JoinGroup made.
    GroupCreated,
    GroupDeleted(ResultSlot),
    Classic(ClassicWrite),
    Consumer(ConsumerWrite),
    Commit(PendingCommit),
    OffsetsDeleted(PendingDelete),
}

#[derive(Debug, Clone, Default)]
pub(crate) struct PendingWrites {
    pending: SortedMap<WriteId, (GroupKey, Sequel)>,
    /// Spares a scan of all writes for each group that a request names.
    by_group: SortedMap<String, Vec<WriteId>>,
    started_count: u64,
}

impl PendingWrites {
    pub(crate) fn start(&mut self, group: GroupKey, sequel: Sequel) -> WriteId {
        self.started_count += 1;
        let id = WriteId(self.started_count);
        self.by_group.entry(group.id.clone()).or_default().push(id);
        self.pending.insert(id, (group, sequel));
        id
    }

    pub(crate) fn finish(&mut self, id: WriteId) -> Option<(GroupKey, Sequel)> {
        let (group, sequel) = self.pending.remove(&id)?;
        let ids = self.by_group.get_mut(&group.id)?;
        ids.retain(|&other| other != id);
        if ids.is_empty() {
            self.by_group.remove(&group.id);
        }
        Some((group, sequel))
    }

    pub(crate) fn started_count(&self) -> u64 {
        self.started_count
    }

    pub(crate) fn contains(&self, id: WriteId) -> bool {
        self.pending.contains_key(&id)
    }

    /// The unfinished writes of one offsets partition, oldest first.
    pub(crate) fn of_partition(&self, partition: i32) -> impl DoubleEndedIterator<Item = WriteId> {
        let writes = self.pending.iter().filter(move |(_, (key, _))| key.partition == partition);
        writes.map(|(&id, _)| id)
    }

    /// What will follow each unfinished write of one group.
    pub(crate) fn of_group<'a>(
        &'a self,
        group_id: &str,
    ) -> impl Iterator<Item = &'a Sequel> + use<'a> {
        let ids = self.by_group.get(group_id).map_or(&[][..], Vec::as_slice);
        ids.iter().filter_map(|id| self.pending.get(id)).map(|(_, sequel)| sequel)
    }

    /// Gives a sequel to the write that was started last.
    pub(crate) fn follow_latest(&mut self, sequel: Sequel) {
        if let Some(write) = self.pending.get_mut(&WriteId(self.started_count)) {
            write.1 = sequel;
        }
    }
}
