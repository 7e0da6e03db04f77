//! The order in which a client lists things. Java's is that of its hash tables.

use groupscope_events::Partitions;
use groupscope_jvm::{DEFAULT_CAPACITY, JavaHashSet, hash_map_order, string_hash};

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

    /// Java walks one set of all the partitions, and sorts them into a map by topic. For an
    /// OffsetFetch it uses `groupingBy`, which puts the newest first among topics that share a bucket.
    pub(crate) fn list_partitions(
        &self,
        partitions: Partitions,
        newest_first: bool,
    ) -> Vec<(String, Vec<i32>)> {
        if !self.encoding.hash_order {
            return partitions.into_iter().collect();
        }
        let mut set = JavaHashSet::default();
        for (topic, numbers) in &partitions {
            for &number in numbers {
                set.insert(partition_hash(topic, number), (topic, number));
            }
        }
        let (mut by_topic, mut met) = (Partitions::new(), Vec::new());
        while let Some((topic, number)) = set.first() {
            set.remove(partition_hash(topic, number), (topic, number));
            let numbers = by_topic.entry(topic.clone()).or_default();
            if numbers.is_empty() {
                met.insert(if newest_first { 0 } else { met.len() }, topic.as_str());
            }
            numbers.push(number);
        }
        let topics = hash_map_order(met, DEFAULT_CAPACITY).into_iter();
        topics.map(|topic| (topic.to_owned(), by_topic[topic].clone())).collect()
    }
}

/// `TopicPartition.hashCode()`.
fn partition_hash(topic: &str, number: i32) -> i32 {
    number.wrapping_add(31).wrapping_mul(31).wrapping_add(string_hash(topic))
}

#[cfg(test)]
mod tests {
    use crate::Client;

    /// As kafka-clients 4.4 sent them.
    #[test]
    fn topics_that_share_a_bucket_are_fetched_newest_first() {
        let names = ["orders", "payments"].map(|it| format!("members-{}-{it}", "Aa".repeat(36)));
        let partitions = names.iter().map(|name| (name.clone(), vec![0, 1])).collect();
        let listed = Client::Java.preset().list_partitions(partitions, true);
        assert_eq!([&listed[0].0, &listed[1].0], [&names[1], &names[0]]);
    }
}
