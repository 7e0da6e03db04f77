//! Writes that the store has not answered yet, and what follows from each.

use groupscope_sorted::SortedMap;

use crate::WriteId;
use crate::classic::ClassicWrite;
use crate::offsets::PendingCommit;
use crate::shard::GroupKey;

#[derive(Debug, Clone)]
pub(crate) enum Sequel {
    /// Nobody waits for the outcome.
    Nothing,
    /// The first record of a group that a JoinGroup made.
    GroupCreated,
    Classic(ClassicWrite),
    Commit(PendingCommit),
}

#[derive(Debug, Clone, Default)]
pub(crate) struct PendingWrites {
    pending: SortedMap<WriteId, (GroupKey, Sequel)>,
    started_count: u64,
}

impl PendingWrites {
    pub(crate) fn start(&mut self, group: GroupKey, sequel: Sequel) -> WriteId {
        self.started_count += 1;
        let id = WriteId(self.started_count);
        self.pending.insert(id, (group, sequel));
        id
    }

    pub(crate) fn finish(&mut self, id: WriteId) -> Option<(GroupKey, Sequel)> {
        self.pending.remove(&id)
    }

    pub(crate) fn contains(&self, id: WriteId) -> bool {
        self.pending.contains_key(&id)
    }

    /// The unfinished writes of one offsets partition, oldest first, each with its group's id.
    pub(crate) fn of_partition(
        &self,
        partition: i32,
    ) -> impl DoubleEndedIterator<Item = (WriteId, &str)> {
        let writes = self.pending.iter().filter(move |(_, (key, _))| key.partition == partition);
        writes.map(|(&id, (key, _))| (id, key.id.as_str()))
    }

    /// Gives a sequel to the write that was started last.
    pub(crate) fn follow_latest(&mut self, sequel: Sequel) {
        if let Some(write) = self.pending.get_mut(&WriteId(self.started_count)) {
            write.1 = sequel;
        }
    }
}
