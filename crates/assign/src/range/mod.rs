#[cfg(feature = "racks")]
pub(crate) mod by_rack;

use std::iter::repeat_n;

use crate::group::{Group, Owners};

pub(crate) fn assign(group: &Group) -> Owners {
    let turns = group.turns();
    let mut owners = Owners::with_capacity(group.partition_count);
    for topic in &group.topics {
        let block = topic.partitions.len() / topic.subscribers.len();
        let extras = topic.partitions.len() % topic.subscribers.len();
        for (place, member) in topic.subscribers_in_turn(&turns).into_iter().enumerate() {
            owners.extend(repeat_n(member, block + usize::from(place < extras)));
        }
    }
    owners
}
