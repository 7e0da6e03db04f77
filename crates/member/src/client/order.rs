//! The order in which a client lists things. Java's is that of its hash tables.

use groupscope_events::Partitions;
use groupscope_jvm::{DEFAULT_CAPACITY, hash_map_order, order_of_distinct, string_hash};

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
        let mut topics: Vec<(String, Vec<i32>)> = partitions.into_iter().collect();
        let (mut members, mut hashes) = (Vec::new(), Vec::new());
        for (index, (topic, numbers)) in topics.iter_mut().enumerate() {
            let topic_hash = string_hash(topic);
            hashes.extend(numbers.iter().map(|&number| partition_hash(topic_hash, number)));
            members.extend(numbers.drain(..).map(|number| (index, number)));
        }
        let mut met = Vec::new();
        for (index, number) in
            order_of_distinct(&hashes, DEFAULT_CAPACITY).into_iter().map(|it| members[it])
        {
            if topics[index].1.is_empty() {
                met.push(index);
            }
            topics[index].1.push(number);
        }
        if newest_first {
            met.reverse();
        }
        let hashes: Vec<i32> = met.iter().map(|&index| string_hash(&topics[index].0)).collect();
        let order = order_of_distinct(&hashes, DEFAULT_CAPACITY).into_iter();
        order.map(|place| std::mem::take(&mut topics[met[place]])).collect()
    }
}

/// `TopicPartition.hashCode()`.
fn partition_hash(topic_hash: i32, number: i32) -> i32 {
    number.wrapping_add(31).wrapping_mul(31).wrapping_add(topic_hash)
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
