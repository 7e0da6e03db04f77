//! A group's members, with the counts that spare a scan on each heartbeat.

use groupscope_jvm::string_hash;
use groupscope_sorted::{SortedMap, SortedSet};

use super::holdings::{Holdings, TopicId};
use super::member::{Member, Position, Profile};
use crate::limits::MEMBER_BYTES;

/// How many members name each thing. What nobody names is absent.
#[derive(Debug, Clone, Default)]
pub(super) struct Counts(SortedMap<String, usize>);

impl Counts {
    pub(super) fn of(&self, name: &str) -> usize {
        self.0.get(name).copied().unwrap_or(0)
    }

    pub(super) fn len(&self) -> usize {
        self.0.len()
    }

    pub(super) fn names(&self) -> impl Iterator<Item = &String> {
        self.0.keys()
    }

    fn add(&mut self, name: &str, change: isize) {
        match self.of(name).saturating_add_signed(change) {
            0 => self.0.remove(name),
            count => self.0.insert(name.to_owned(), count),
        };
    }
}

#[derive(Debug, Clone, Default)]
pub(super) struct Members {
    by_id: SortedMap<String, Member>,
    ids_by_instance: SortedMap<String, String>,
    pub(super) topics: Counts,
    pub(super) patterns: Counts,
    pub(super) assignors: Counts,
    pub(super) protocols: Counts,
    classic_count: usize,
    /// Every partition that some member is assigned or is revoking.
    held: SortedSet<(TopicId, i32)>,
    target_epoch: i32,
    /// How many hold the target of `target_epoch`.
    reconciled_count: usize,
    size_bytes: usize,
    arrivals: u64,
    /// Members up to this arrival are in Kafka's table, which has two to this power slots.
    seated: (u64, u32),
    /// How many came with an upgrade that the change at hand has made.
    migrant_count: u64,
    /// Kafka judges the subscriptions before it forgets a leaver's pattern, and again only once a
    /// member changes.
    pub(super) seem_unlike: bool,
    /// Those whose records are out of date, the departed included.
    pub(super) unstored_ids: SortedSet<String>,
}

impl Members {
    pub(super) fn len(&self) -> usize {
        self.by_id.len()
    }

    pub(super) fn is_empty(&self) -> bool {
        self.by_id.is_empty()
    }

    pub(super) fn classic_count(&self) -> usize {
        self.classic_count
    }

    pub(super) fn size_bytes(&self) -> usize {
        self.size_bytes
    }

    pub(super) fn target_epoch(&self) -> i32 {
        self.target_epoch
    }

    pub(super) fn are_reconciled(&self) -> bool {
        self.reconciled_count == self.len()
    }

    pub(super) fn get(&self, id: &str) -> Option<&Member> {
        self.by_id.get(id)
    }

    pub(super) fn id_of_instance(&self, instance_id: &str) -> Option<&str> {
        self.ids_by_instance.get(instance_id).map(String::as_str)
    }

    pub(super) fn is_held(&self, topic: TopicId, partition: i32) -> bool {
        self.held.contains(&(topic, partition))
    }

    /// In the order of Kafka's table of members: by the top bits of a multiplied hash, and within
    /// a slot the latest first. One who joins with the request at hand comes last.
    pub(super) fn in_order(&self) -> Vec<(&str, &Member)> {
        const GOLDEN_RATIO: u64 = 0x9e37_79b9_7f4a_7c15;
        let (last_seated, slot_bits) = self.seated;
        let members: Vec<_> = self.by_id.iter().map(|(id, it)| (id.as_str(), it)).collect();
        let mut places = Vec::new();
        for (index, (id, member)) in members.iter().enumerate() {
            let hash = (i64::from(string_hash(id)) as u64).wrapping_mul(GOLDEN_RATIO);
            let slot = hash >> (64 - slot_bits.max(1));
            let slot = if member.arrival > last_seated { u64::MAX } else { slot };
            places.push((slot, !member.arrival, index));
        }
        groupscope_sorted::sort(&mut places);
        places.into_iter().map(|(_, _, index)| members[index]).collect()
    }

    /// Kafka upgrades a group in a table that serves one request, and fills the lasting one from it.
    pub(super) fn seat_migrants(&mut self) {
        self.migrant_count = self.arrivals;
        self.seat(self.len());
    }

    /// Ends a change.
    pub(super) fn seat_newcomers(&mut self) {
        let migrant_count = std::mem::take(&mut self.migrant_count);
        if migrant_count > 0 {
            for member in self.by_id.values_mut().filter(|it| it.arrival <= migrant_count) {
                member.arrival = migrant_count + 1 - member.arrival;
            }
        }
        self.seat(self.len() + 1);
    }

    /// Kafka's table grows late, and never shrinks.
    fn seat(&mut self, count: usize) {
        self.seated.0 = self.arrivals;
        while 3 * count > 4 << self.seated.1 {
            self.seated.1 += 1;
        }
    }

    /// Puts a member in as the latest to arrive. Its id must be free.
    pub(super) fn add(&mut self, id: &str, member: Member) {
        self.restore(id, Member { arrival: self.arrivals + 1, ..member });
        self.touch(id);
    }

    pub(super) fn restore(&mut self, id: &str, member: Member) {
        self.arrivals = self.arrivals.max(member.arrival);
        self.count_profile(id, &member.profile, 1);
        self.count_position(&member.position, 1);
        self.by_id.insert(id.to_owned(), member);
    }

    pub(super) fn remove(&mut self, id: &str) -> Option<Member> {
        let member = self.by_id.remove(id)?;
        self.count_profile(id, &member.profile, -1);
        self.count_position(&member.position, -1);
        self.touch(id);
        Some(member)
    }

    pub(super) fn set_profile(&mut self, id: &str, profile: Profile) {
        let Some(member) = self.by_id.get_mut(id) else { return };
        let before = std::mem::replace(&mut member.profile, profile.clone());
        self.count_profile(id, &before, -1);
        self.count_profile(id, &profile, 1);
        self.touch(id);
    }

    pub(super) fn set_position(&mut self, id: &str, position: &Position) {
        let Some(member) = self.by_id.get_mut(id) else { return };
        let before = std::mem::replace(&mut member.position, position.clone());
        self.count_position(&before, -1);
        self.count_position(position, 1);
        self.touch(id);
    }

    /// Returns whether it differs from the target before.
    pub(super) fn set_target(&mut self, id: &str, target: Holdings) -> bool {
        let Some(member) = self.by_id.get_mut(id).filter(|it| it.target != target) else {
            return false;
        };
        member.target = target;
        self.touch(id);
        true
    }

    pub(super) fn set_target_epoch(&mut self, epoch: i32) {
        self.target_epoch = epoch;
        self.reconciled_count =
            self.by_id.values().filter(|member| member.position.has_reached(epoch)).count();
    }

    fn touch(&mut self, id: &str) {
        self.unstored_ids.insert(id.to_owned());
    }

    fn count_profile(&mut self, id: &str, profile: &Profile, change: isize) {
        self.seem_unlike = false;
        match &profile.instance_id {
            Some(instance_id) if change < 0 => self.ids_by_instance.remove(instance_id),
            Some(instance_id) => self.ids_by_instance.insert(instance_id.clone(), id.to_owned()),
            None => None,
        };
        profile.topics.iter().for_each(|topic| self.topics.add(topic, change));
        profile.pattern.iter().for_each(|pattern| self.patterns.add(pattern, change));
        profile.assignor.iter().for_each(|assignor| self.assignors.add(assignor, change));
        profile.protocols().iter().for_each(|(name, _)| self.protocols.add(name, change));
        add(&mut self.classic_count, usize::from(profile.classic.is_some()), change);
        add(&mut self.size_bytes, member_size_bytes(id, profile), change);
    }

    fn count_position(&mut self, position: &Position, change: isize) {
        self.seem_unlike = false;
        let is_reconciled = position.has_reached(self.target_epoch);
        add(&mut self.reconciled_count, usize::from(is_reconciled), change);
        for holdings in [&position.assigned, &position.revoking] {
            holdings.for_each(&mut |topic, partition, _| {
                if change < 0 {
                    self.held.remove(&(topic.id, partition));
                } else {
                    self.held.insert((topic.id, partition));
                }
            });
        }
    }
}

pub(super) fn member_size_bytes(id: &str, profile: &Profile) -> usize {
    MEMBER_BYTES + id.len() + profile.size_bytes()
}

fn add(total: &mut usize, amount: usize, sign: isize) {
    *total = total.saturating_add_signed(amount as isize * sign);
}
