//! The offsets partitions that this broker leads, and the groups in each.

use groupscope_events::{GroupEvent, Millis};
use groupscope_sorted::{SortedMap, SortedSet};
use groupscope_wire::ErrorCode;

use crate::classic::ClassicGroup;
use crate::consumer::{self, StoredConsumer};
use crate::context::Context;
use crate::membership::Membership;
use crate::offsets::Offsets;
use crate::record::Entry;
use crate::timers::{Timer, TimerSlot};
use crate::{Cluster, Record};

#[derive(Debug, Clone, Default)]
pub(crate) struct Shards {
    /// By offsets partition. `None` is still loading.
    led: SortedMap<i32, Option<Shard>>,
    is_shut_down: bool,
}

/// The groups of one offsets partition.
#[derive(Debug, Clone)]
pub(crate) struct Shard {
    pub(crate) partition: i32,
    pub(crate) groups: SortedMap<String, Group>,
    /// Groups made by a commit that stored nothing. Kafka reads a partition as of its last write,
    /// so they cannot be described or listed until its next one.
    pub(crate) unwritten_ids: SortedSet<String>,
    loaded_ms: Millis,
    retention_check: TimerSlot,
}

#[derive(Debug, Clone)]
pub(crate) struct Group {
    pub(crate) membership: Membership,
    pub(crate) offsets: Offsets,
}

#[derive(Debug, Clone)]
pub(crate) struct GroupKey {
    pub(crate) partition: i32,
    pub(crate) id: String,
}

impl Group {
    fn close(mut self, cx: &mut Context, error: ErrorCode, event: GroupEvent) {
        self.membership.close(cx, error);
        cx.emit(self.membership.key(), event);
    }
}

impl Shards {
    pub(crate) fn begin_load(&mut self, partition: i32) {
        self.led.entry(partition).or_default();
    }

    pub(crate) fn load(&mut self, cx: &mut Context, partition: i32, records: Vec<Record>) {
        let Some(loading @ None) = self.led.get_mut(&partition) else { return };
        let shard = loading.insert(Shard {
            partition,
            groups: SortedMap::new(),
            unwritten_ids: SortedSet::new(),
            loaded_ms: cx.now_ms,
            retention_check: TimerSlot::default(),
        });
        // Members need their group, whose record may come after theirs.
        let mut consumers = SortedMap::new();
        for record in records {
            match record.0 {
                Entry::Consumer { group_id, member_id, value } => {
                    consumers.insert((group_id, member_id), value);
                }
                _ => shard.replay(record, cx.now_ms),
            }
        }
        for ((group_id, member_id), stored) in consumers {
            if let Some(stored) = stored {
                shard.restore_consumer(cx, group_id, &member_id, *stored);
            }
        }
        for group in shard.groups.values_mut() {
            group.membership.resume(cx);
            group.offsets.drop_orphans(cx, group.membership.key());
        }
        shard.schedule_retention_check(cx);
    }

    pub(crate) fn unload(&mut self, cx: &mut Context, partition: i32) {
        let Some(mut shard) = self.led.remove(&partition).flatten() else { return };
        cx.timers.cancel(&mut shard.retention_check);
        for group in shard.groups.into_values() {
            group.close(cx, ErrorCode::NOT_COORDINATOR, GroupEvent::Unloaded);
        }
    }

    /// Returns the partitions that are still to be unloaded.
    pub(crate) fn shut_down(&mut self) -> Vec<i32> {
        self.is_shut_down = true;
        self.led.keys().copied().collect()
    }

    pub(crate) fn check_running(&self) -> Result<(), ErrorCode> {
        if self.is_shut_down { Err(ErrorCode::COORDINATOR_NOT_AVAILABLE) } else { Ok(()) }
    }

    /// The group, if it exists, or why this broker cannot say.
    pub(crate) fn find(&self, cluster: &Cluster, id: &str) -> Result<Option<&Group>, ErrorCode> {
        self.check_running()?;
        let shard = self.led.get(&cluster.offsets_partition(id));
        let shard = shard.ok_or(ErrorCode::NOT_COORDINATOR)?.as_ref();
        Ok(shard.ok_or(ErrorCode::COORDINATOR_LOAD_IN_PROGRESS)?.groups.get(id))
    }

    pub(crate) fn is_readable(&self, group: &Group) -> bool {
        let key = group.membership.key();
        !matches!(self.led.get(&key.partition), Some(Some(it)) if it.unwritten_ids.contains(&key.id))
    }

    pub(crate) fn active_mut(&mut self, partition: i32) -> Result<&mut Shard, ErrorCode> {
        self.check_running()?;
        let shard = self.led.get_mut(&partition).ok_or(ErrorCode::NOT_COORDINATOR)?;
        shard.as_mut().ok_or(ErrorCode::COORDINATOR_LOAD_IN_PROGRESS)
    }

    pub(crate) fn membership_mut(&mut self, key: &GroupKey) -> Option<&mut Membership> {
        Some(&mut self.active_mut(key.partition).ok()?.groups.get_mut(&key.id)?.membership)
    }

    pub(crate) fn find_mut(&mut self, cluster: &Cluster, id: &str) -> Option<&mut Group> {
        self.active_mut(cluster.offsets_partition(id)).ok()?.groups.get_mut(id)
    }

    pub(crate) fn drop_topic(&mut self, cx: &mut Context, topic: &str) {
        for shard in self.led.values_mut().flatten() {
            for group in shard.groups.values_mut() {
                group.offsets.drop_topic(cx, group.membership.key(), topic);
            }
        }
    }

    pub(crate) fn loaded_groups(&self) -> impl Iterator<Item = &Group> {
        self.led.values().flatten().flat_map(|shard| shard.groups.values())
    }

    /// Every readable group, unless some partition is still loading.
    pub(crate) fn all_groups(&self) -> Result<impl Iterator<Item = &Group>, ErrorCode> {
        self.check_running()?;
        self.led
            .values()
            .all(Option::is_some)
            .then(|| self.loaded_groups().filter(|group| self.is_readable(group)))
            .ok_or(ErrorCode::COORDINATOR_LOAD_IN_PROGRESS)
    }
}

impl Shard {
    pub(crate) fn get_or_create(&mut self, cx: &mut Context, id: &str) -> &mut Group {
        if !self.groups.contains_key(id) {
            let key = self.entry(id, cx.now_ms).membership.key();
            cx.emit(key, GroupEvent::Created);
            self.schedule_retention_check(cx);
        }
        self.entry(id, cx.now_ms)
    }

    /// Forgets a group whose first record could not be stored, unless a later one may have been.
    pub(crate) fn undo_creation(&mut self, cx: &mut Context, id: &str, error: ErrorCode) {
        let is_new = |group: &Group| {
            group.membership.classic().is_some_and(|it| it.generation() == 0)
                && group.offsets.is_empty()
        };
        if self.groups.get(id).is_some_and(is_new) {
            self.delete(cx, id, error);
        }
    }

    /// Returns whether the group existed. Whoever is parked in it gets `error`.
    pub(crate) fn delete(&mut self, cx: &mut Context, id: &str, error: ErrorCode) -> bool {
        let Some(group) = self.groups.remove(id) else { return false };
        group.close(cx, error, GroupEvent::Deleted);
        true
    }

    /// Checks keep to a beat that starts at the load. A partition without groups skips them, so
    /// that an idle coordinator has no deadline.
    pub(crate) fn schedule_retention_check(&mut self, cx: &mut Context) {
        if self.groups.is_empty() || cx.timers.is_running(&self.retention_check) {
            return;
        }
        let interval_ms = cx.config.retention_check_ms;
        let wait_ms = interval_ms - cx.now_ms.saturating_sub(self.loaded_ms) % interval_ms;
        if let Some(due_ms) = cx.now_ms.checked_add(wait_ms) {
            let timer = Timer::RetentionCheck { partition: self.partition };
            cx.timers.set(&mut self.retention_check, due_ms, timer);
        }
    }

    pub(crate) fn replay(&mut self, record: Record, now_ms: Millis) {
        match record.0 {
            Entry::Group { group_id, value: Some(stored) } => {
                let membership = &mut self.entry(&group_id, now_ms).membership;
                let mut group = ClassicGroup::new(membership.key().clone(), now_ms);
                group.restore(stored);
                *membership = Membership::Classic(group);
            }
            Entry::ConsumerGroup { group_id, value } => {
                let membership = &mut self.entry(&group_id, now_ms).membership;
                let group = consumer::restore(membership.key().clone(), value);
                *membership = Membership::Consumer(Box::new(group));
            }
            Entry::Consumer { .. } => {}
            Entry::Group { group_id, value: None } => {
                // Offsets that outlive a group's tombstone were committed after it.
                let offsets = self.groups.remove(&group_id).map(|group| group.offsets);
                if let Some(offsets) = offsets.filter(|offsets| !offsets.is_empty()) {
                    self.entry(&group_id, now_ms).offsets = offsets;
                }
            }
            Entry::Offset { group_id, topic, partition, value: Some(offset) } => {
                self.entry(&group_id, now_ms).offsets.insert(topic.to_string(), partition, offset);
            }
            Entry::Offset { group_id, topic, partition, value: None } => {
                if let Some(group) = self.groups.get_mut(&*group_id) {
                    group.offsets.remove(&topic, partition);
                }
            }
        }
    }

    /// A member whose group has gone or has changed its kind is removed from the store.
    fn restore_consumer(
        &mut self,
        cx: &mut Context,
        id: String,
        member_id: &str,
        stored: StoredConsumer,
    ) {
        if let Some(Group { membership: Membership::Consumer(group), .. }) =
            self.groups.get_mut(&id)
            && consumer::restore_member(group, member_id, stored)
        {
            return;
        }
        let tombstone = Record::consumer_tombstone(&id, member_id);
        cx.write_unawaited(&GroupKey { partition: self.partition, id }, vec![tombstone]);
    }

    fn entry(&mut self, id: &str, now_ms: Millis) -> &mut Group {
        let partition = self.partition;
        self.groups.entry(id.to_owned()).or_insert_with(|| Group {
            membership: Membership::Classic(ClassicGroup::new(
                GroupKey { partition, id: id.to_owned() },
                now_ms,
            )),
            offsets: Offsets::default(),
        })
    }
}
