//! `uniform` for members that all subscribe to the same topics: each fills a quota.

use super::{order, previous_owners};
use crate::Layout;
use crate::group::{Group, NOBODY, Owners};

/// The group must have a member.
pub(super) fn assign(layout: &Layout, group: &Group) -> Owners {
    let mut owners = previous_owners(group);
    let mut loads = vec![0; group.members.len()];
    let mut pool = Vec::new();
    for topic in order::subscribed(layout, group, group.members[group.hash_order[0]]) {
        for partition in topic.partitions.clone() {
            match owners[partition] {
                NOBODY => pool.push(partition),
                owner => loads[owner] += 1,
            }
        }
    }

    let share = group.partition_count / loads.len();
    let mut extras = group.partition_count % loads.len();
    let mut vacancies = Vec::new();
    for (place, &member) in group.hash_order.iter().enumerate() {
        // An extra partition stays where it is. Those that are left over go to the last members.
        let gets_extra = extras > 0 && (loads[member] > share || place + extras >= loads.len());
        extras -= usize::from(gets_extra);
        let quota = share + usize::from(gets_extra);
        if loads[member] > quota {
            let target = order::previous_target(layout, group, member);
            pool.extend(target.into_iter().filter(|&it| owners[it] == member).skip(quota));
        }
        vacancies.resize(vacancies.len() + quota.saturating_sub(loads[member]), member);
    }

    for (partition, member) in pool.into_iter().zip(vacancies) {
        owners[partition] = member;
    }
    owners
}
