//! A KIP-848 group's epochs and members, rebuilt from the coordinator's events.

use std::collections::{BTreeMap, BTreeSet};

use groupscope_events::{ConsumerGroupEvent, GroupEvent, Standing};

use crate::replay::{Partition, each};

pub(crate) const JOINING: i32 = 0;
pub(crate) const LEAVING: i32 = -1;
/// The epoch of a static member that has left and keeps its place.
pub(crate) const AWAY: i32 = -2;

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Ledger {
    pub epoch: i32,
    pub target_epoch: i32,
    pub members: BTreeMap<String, Standing>,
}

impl Ledger {
    /// `slot` is `None` while the group is classic, or no broker has it.
    pub(crate) fn follow(slot: &mut Option<Self>, event: &GroupEvent) {
        match event {
            GroupEvent::Consumer(ConsumerGroupEvent::Adopted {
                epoch,
                target_epoch,
                members,
                ..
            }) => {
                let members = members.iter().map(|it| (it.member_id.clone(), it.clone())).collect();
                *slot = Some(Self { epoch: *epoch, target_epoch: *target_epoch, members });
            }
            GroupEvent::Consumer(ConsumerGroupEvent::Downgraded { .. })
            | GroupEvent::Unloaded
            | GroupEvent::Deleted => *slot = None,
            _ => slot.iter_mut().for_each(|ledger| ledger.apply(event)),
        }
    }

    pub(crate) fn epoch_of(&self, id: &str) -> Option<i32> {
        self.members.get(id).map(|it| it.progress.epoch)
    }

    fn apply(&mut self, event: &GroupEvent) {
        match event {
            GroupEvent::MemberAdded { member_id, instance_id } => {
                self.member(member_id).instance_id.clone_from(instance_id);
            }
            GroupEvent::MemberReplaced { old_id, member_id, .. } => {
                let mut heir = self.members.remove(old_id).unwrap_or_default();
                (heir.member_id, heir.progress.epoch) = (member_id.clone(), JOINING);
                self.members.insert(member_id.clone(), heir);
            }
            GroupEvent::MemberRemoved { member_id, .. } => {
                self.members.remove(member_id);
            }
            GroupEvent::Consumer(event) => self.apply_own(event),
            _ => {}
        }
    }

    fn apply_own(&mut self, event: &ConsumerGroupEvent) {
        match event {
            ConsumerGroupEvent::Subscribed { member_id, topics, pattern, is_classic } => {
                let member = self.member(member_id);
                (member.topics, member.pattern) = (topics.clone(), pattern.clone());
                member.is_classic = *is_classic;
            }
            ConsumerGroupEvent::EpochRaised { epoch, .. } => self.epoch = *epoch,
            ConsumerGroupEvent::TargetComputed { epoch, targets, .. } => {
                self.target_epoch = *epoch;
                for (id, target) in targets {
                    self.member(id).target.clone_from(target);
                }
            }
            ConsumerGroupEvent::Reconciled { member_id, progress } => {
                self.member(member_id).progress.clone_from(progress);
            }
            _ => {}
        }
    }

    fn member(&mut self, id: &str) -> &mut Standing {
        let new = || Standing::new(id, None);
        self.members.entry(id.to_owned()).or_insert_with(new)
    }
}

/// What the coordinator counts as the member's, whether or not it has to give it up.
pub(crate) fn holdings(member: &Standing) -> BTreeSet<Partition<'_>> {
    each(&member.progress.assigned).chain(each(&member.progress.revoking)).collect()
}
