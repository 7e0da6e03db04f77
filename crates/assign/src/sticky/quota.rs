//! Sticky for equal subscriptions: everyone gets the quota, and some get one extra.

use std::collections::VecDeque;

use super::claims::Claims;
use crate::group::{Group, Member, NOBODY, Owners, Partition};

pub(super) fn assign(group: &Group, claims: &Claims) -> Owners {
    let mut owners = vec![NOBODY; group.partition_count];
    let Some(quota) = group.partition_count.checked_div(group.members.len()) else { return owners };
    let mut extras = group.partition_count % group.members.len();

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

    let loads: Vec<usize> = held.iter().map(Vec::len).collect();
    let free = owners.iter_mut().filter(|owner| **owner == NOBODY);
    for (owner, member) in free.zip(deal_order(loads, quota)) {
        *owner = member;
    }
    owners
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
fn deal_order(mut loads: Vec<usize>, quota: usize) -> impl Iterator<Item = Member> {
    let mut under: VecDeque<Member> = (0..loads.len()).filter(|&it| loads[it] < quota).collect();
    let mut full: VecDeque<Member> = (0..loads.len()).filter(|&it| loads[it] == quota).collect();
    std::iter::from_fn(move || {
        let Some(member) = under.pop_front() else { return full.pop_front() };
        loads[member] += 1;
        if loads[member] < quota { &mut under } else { &mut full }.push_back(member);
        Some(member)
    })
}
