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
    let undisputed = claims.holders.iter().zip(&claims.tied);
    let mut owners: Owners =
        undisputed.map(|(&holder, &tied)| if tied { NOBODY } else { holder }).collect();
    // A group without members has no partitions either.
    let member_count = group.members.len().max(1);
    let quota = group.partition_count / member_count;
    let mut extras = group.partition_count % member_count;

    let mut loads = vec![0; group.members.len()];
    owners.iter().filter(|&&owner| owner != NOBODY).for_each(|&owner| loads[owner] += 1);
    let mut is_over = vec![false; loads.len()];
    for &member in &group.hash_order {
        let keeps_extra = loads[member] > quota && extras > 0;
        extras -= usize::from(keeps_extra);
        let kept = quota + usize::from(keeps_extra);
        is_over[member] = loads[member] > kept;
        loads[member] = loads[member].min(kept);
    }
    if is_over.contains(&true) {
        let held = held_partitions(group, &owners, &is_over);
        for (mut held, &kept) in held.into_iter().zip(&loads).filter(|it| !it.0.is_empty()) {
            held.select_nth_unstable(kept);
            held[kept..].iter().for_each(|&(_, partition)| owners[partition] = NOBODY);
        }
    }
    (owners, Dealer::new(loads, quota))
}

/// The partitions of each member that is over its quota, behind their numbers, so that they order
/// by number and then topic. It keeps the lowest.
fn held_partitions(
    group: &Group,
    owners: &[Member],
    is_over: &[bool],
) -> Vec<Vec<(usize, Partition)>> {
    let mut held = vec![Vec::new(); group.members.len()];
    for topic in &group.topics {
        for (number, partition) in topic.partitions.clone().enumerate() {
            if is_over.get(owners[partition]) == Some(&true) {
                held[owners[partition]].push((number, partition));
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
