use crate::group::{Group, Owners};

pub(crate) fn assign(group: &Group) -> Owners {
    let turns = group.turns();
    let mut owners = Owners::with_capacity(group.partition_count);
    for topic in &group.topics {
        let mut circle = topic.subscribers_in_turn(&turns);
        // The deal goes on from whoever got the last partition of the topic before.
        let next_turn = owners.last().map_or(0, |&member| turns[member] + 1);
        let passed = circle.partition_point(|&member| turns[member] < next_turn);
        circle.rotate_left(passed);
        owners.extend(circle.iter().cycle().take(topic.partitions.len()));
    }
    owners
}
