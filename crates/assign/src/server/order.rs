//! The orders in which the broker's hash tables yield topics and partitions.

use groupscope_jvm::{JavaHashSet, capacity_for_copy, hash_map_order, string_hash};

use crate::group::{Group, Member, Partition, Topic};
use crate::{Layout, LayoutMember};

/// A topic's id as the two signed halves by which Java compares it.
pub(super) fn topic_id(layout: &Layout, name: &str) -> (i64, i64) {
    match layout.topic_ids.get(name) {
        Some(&bytes) => {
            let id = u128::from_be_bytes(bytes);
            ((id >> 64) as i64, id as i64)
        }
        None => (0, string_hash(name).cast_unsigned().into()),
    }
}

fn topic_id_hash(layout: &Layout, name: &str) -> i32 {
    let (high, low) = topic_id(layout, name);
    ((high ^ low) >> 32) as i32 ^ (high ^ low) as i32
}

/// The member's topics, which go from a set of names into a set of ids.
pub(super) fn subscribed<'a>(
    layout: &Layout,
    group: &'a Group,
    member: &LayoutMember,
) -> Vec<&'a Topic<'a>> {
    let listed = member.topics.iter().map(String::as_str);
    let names = hash_map_order(listed, capacity_for_copy(member.topics.len()));
    let mut ids = JavaHashSet::with_capacity(capacity_for_copy(names.len()));
    for index in names.into_iter().filter_map(|name| group.topic_index(name)) {
        ids.insert(topic_id_hash(layout, group.topics[index].name), index);
    }
    ids.iter().map(|index| &group.topics[index]).collect()
}

/// The member's previous target, which is a map from topic ids to sets of numbers.
pub(super) fn previous_target(layout: &Layout, group: &Group, member: Member) -> Vec<Partition> {
    let owned: Vec<_> = group.members[member].owned.iter().collect();
    let mut ids = JavaHashSet::default();
    for (place, (name, _)) in owned.iter().enumerate() {
        ids.insert(topic_id_hash(layout, name), place);
    }
    let mut target = Vec::new();
    for (name, numbers) in ids.iter().map(|place| owned[place]) {
        let Some(index) = group.topic_index(name) else { continue };
        let mut partitions = JavaHashSet::with_capacity(capacity_for_copy(numbers.len()));
        for &number in numbers {
            if let Some(partition) = group.topics[index].partition(number) {
                partitions.insert(number, partition);
            }
        }
        target.extend(partitions.iter());
    }
    target
}
