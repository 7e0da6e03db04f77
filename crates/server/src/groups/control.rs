//! What an operator can see of the groups, and do to them.

use groupscope_coordinator::{GroupView, Input};
use groupscope_observe::{Sight, Surroundings};
use groupscope_trace::file::{Saved, Update};

use super::{Around, Groups};

impl Groups {
    /// Sorted by id. A group whose partition is loading is left out.
    pub(crate) fn all(&self) -> Vec<GroupView> {
        let mut all: Vec<_> = self.brokers.iter().flat_map(|it| it.coordinator.groups()).collect();
        all.sort_by(|a, b| a.id.cmp(&b.id));
        all
    }

    pub(crate) fn find(&self, group: &str) -> Option<GroupView> {
        Around(&self.cluster, &self.brokers).group(group)
    }

    pub(crate) fn coordinator(&self, group: &str) -> i32 {
        Around(&self.cluster, &self.brokers).coordinator(group)
    }

    /// The member's short name in the group's trace.
    pub(crate) fn name_of(&self, group: &str, member_id: &str) -> Option<&str> {
        self.recorder.name_of(group, member_id)
    }

    pub(crate) fn trace(&self, group: &str) -> Option<Saved> {
        self.recorder.saved(group, self.clock.now_ms())
    }

    pub(crate) fn update(&self, group: &str, cursor: Option<&str>) -> Option<Update> {
        self.recorder.update(group, cursor, self.clock.now_ms())
    }

    pub(crate) fn evict(&mut self, group: &str, member_id: &str) {
        self.see(Sight::Evicted { group, member_id });
        let input = Input::Evict { group: group.to_owned(), member_id: member_id.to_owned() };
        self.run(self.coordinator(group), input);
    }

    pub(crate) fn force_rebalance(&mut self, group: &str) {
        self.see(Sight::Forced { group });
        self.run(self.coordinator(group), Input::ForceRebalance { group: group.to_owned() });
    }

    /// Moves the group's offsets partition, and so every group that shares it.
    pub(crate) fn move_coordinator(&mut self, group: &str, to: i32) {
        let (partition, from) = (self.cluster.offsets_partition(group), self.coordinator(group));
        if from == to {
            return;
        }
        self.cluster.set_offsets_leader(partition, to);
        for moved in self.broker(from).coordinator.groups() {
            if self.cluster.offsets_partition(&moved.id) == partition {
                self.see(Sight::Moved { group: &moved.id, broker: to });
            }
        }
        self.wake(from, Input::Resigned { partition });
        self.wake(to, Input::Elected { partition });
        self.reload(partition);
    }
}
