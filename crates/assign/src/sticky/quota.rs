//! Sticky for equal subscriptions: everyone gets the quota, and some get one extra.

use std::collections::VecDeque;

use super::claims::Claims;
use crate::group::{Group, Member, NOBODY, Owners, Partition};

pub(super) fn assign(group: &Group, claims: &Claims) -> Owners {
    let (mut owners, dealer) = keep_held(group, claims);
    let free = owners.iter_mut().filter(|owner| **owner == NOBODY);
    for (owner, member) in free.zip(dealer) {
        *owner = member;
    }
    owners
}

/// Leaves each member what it may keep, and lines up the members for the rest.
pub(super) fn keep_held(group: &Group, claims: &Claims) -> (Owners, Dealer) {
    let mut owners = vec![NOBODY; group.partition_count];
    // A group without members has no partitions either.
    let member_count = group.members.len().max(1);
    let quota = group.partition_count / member_count;
    let mut extras = group.partition_count % member_count;

    let mut held = held_partitions(group, claims);
    for &member in &group.hash_order {
        let held = &mut held[member];
        let keeps_extra = held.len() > quota && extras > 0;
        extras -= usize::from(keeps_extra);
        let kept = quota + usize::from(keeps_extra);
        if held.len() > kept {
            held.select_nth_unstable(kept);
            held.truncate(kept);
        }
        for &(_, partition) in held.iter() {
            owners[partition] = member;
        }
    }
    (owners, Dealer::new(held.iter().map(Vec::len).collect(), quota))
}

/// Each member's undisputed partitions behind their numbers, so that they order by number and
/// then topic. A member over its quota keeps the lowest.
fn held_partitions(group: &Group, claims: &Claims) -> Vec<Vec<(usize, Partition)>> {
    let mut held = vec![Vec::new(); group.members.len()];
    for topic in &group.topics {
        for (number, partition) in topic.partitions.clone().enumerate() {
            let holder = claims.holders[partition];
            if holder != NOBODY && !claims.tied[partition] {
                held[holder].push((number, partition));
            }
        }
    }
    held
}

/// Who gets each free partition: those under the quota in turn, and then one extra each for those
/// at it, in the order they got there.
pub(super) struct Dealer {
    pub(super) loads: Vec<usize>,
    pub(super) quota: usize,
    pub(super) under: VecDeque<Member>,
    pub(super) full: VecDeque<Member>,
}

impl Dealer {
    fn new(loads: Vec<usize>, quota: usize) -> Self {
        let under = (0..loads.len()).filter(|&it| loads[it] < quota).collect();
        let full = (0..loads.len()).filter(|&it| loads[it] == quota).collect();
        Self { loads, quota, under, full }
    }
}

impl Iterator for Dealer {
    type Item = Member;

    fn next(&mut self) -> Option<Member> {
        let Some(member) = self.under.pop_front() else { return self.full.pop_front() };
        self.loads[member] += 1;
        let queue = if self.loads[member] < self.quota { &mut self.under } else { &mut self.full };
        queue.push_back(member);
        Some(member)
    }
}
