//! The order in which a client lists things. Java's is that of its hash tables.

use groupscope_events::Partitions;
use groupscope_jvm::{DEFAULT_CAPACITY, JavaHashMap, JavaHashSet, hash_map_order, string_hash};

use super::Preset;

impl Preset {
    pub(crate) fn list<'a>(&self, names: impl Iterator<Item = &'a String>) -> Vec<&'a str> {
        let names = names.map(String::as_str);
        if self.encoding.hash_order {
            hash_map_order(names, DEFAULT_CAPACITY)
        } else {
            names.collect()
        }
    }

    /// Java walks one set of all the partitions, and sorts them into a map by topic.
    pub(crate) fn list_partitions(&self, partitions: Partitions) -> Vec<(String, Vec<i32>)> {
        if !self.encoding.hash_order {
            return partitions.into_iter().collect();
        }
        let mut set = JavaHashSet::default();
        for (topic, numbers) in &partitions {
            for &number in numbers {
                set.insert(partition_hash(topic, number), (topic, number));
            }
        }
        let mut by_topic = JavaHashMap::<Vec<i32>>::new();
        while let Some((topic, number)) = set.first() {
            set.remove(partition_hash(topic, number), (topic, number));
            match by_topic.get_mut(topic) {
                Some(numbers) => numbers.push(number),
                None => drop(by_topic.insert(topic, vec![number])),
            }
        }
        by_topic.iter().map(|(topic, numbers)| (topic.to_owned(), numbers.clone())).collect()
    }
}

/// `TopicPartition.hashCode()`.
fn partition_hash(topic: &str, number: i32) -> i32 {
    number.wrapping_add(31).wrapping_mul(31).wrapping_add(string_hash(topic))
}
