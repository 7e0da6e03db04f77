//! Whether the members in sight are all that there are, going by what they hold.

use groupscope_events::Partitions;
use groupscope_sorted::SortedMap;

use super::Scene;

pub(super) fn add(all: &mut Partitions, more: &Partitions) {
    for (topic, numbers) in more {
        let known = all.entry(topic.clone()).or_default();
        known.extend(numbers);
        groupscope_sorted::sort(known);
        known.dedup();
    }
}

pub(super) fn count(partitions: &Partitions) -> usize {
    partitions.values().map(Vec::len).sum()
}

/// Whether the shares hold each partition of their topics, and of `wanted`, exactly once.
pub(super) fn cover(
    scene: &Scene,
    tick: usize,
    shares: &[&Partitions],
    wanted: &[&String],
) -> bool {
    let mut held: SortedMap<&str, Vec<i32>> =
        wanted.iter().map(|it| (it.as_str(), Vec::new())).collect();
    for (topic, numbers) in shares.iter().copied().flatten() {
        held.entry(topic).or_default().extend(numbers);
    }
    !held.is_empty()
        && held.into_iter().all(|(topic, mut numbers)| {
            groupscope_sorted::sort(&mut numbers);
            // One client's partitions may be the lowest few, and so look like all that there are.
            scene.cluster.size(topic, tick).is_some_and(|(size, is_counted)| {
                (is_counted || scene.group.is_wide) && numbers.into_iter().eq(0..size as i32)
            })
        })
}

/// Whether one more member with the same topics would have been given something.
pub(super) fn leave_no_room(shares: &[&Partitions]) -> bool {
    shares.iter().any(|share| share.values().any(|numbers| numbers.len() > 1))
}
