use groupscope_jvm::{JavaHashSet, string_hash};
use groupscope_sorted::SortedMap;

use crate::group::{Member, NOBODY, Partition, Topic};

/// A topic (by its first partition), the member that partitions of it left, and where they are now.
type Route = (Partition, Member, Member);

/// The moves made while levelling, kept so that two members never trade partitions of one topic.
pub(super) struct Routes {
    /// Where each partition started, or nobody for one that is still there.
    origins: Vec<Member>,
    travelled: SortedMap<Route, JavaHashSet<Partition>>,
}

impl Routes {
    pub(super) fn new(partition_count: usize) -> Self {
        Self { origins: vec![NOBODY; partition_count], travelled: SortedMap::new() }
    }

    /// A partition that went from `to` to where `partition` started, and can go home instead.
    pub(super) fn opposite(
        &self,
        topic: &Topic,
        partition: Partition,
        from: Member,
        to: Member,
    ) -> Option<Partition> {
        self.travelled.get(&(topic.partitions.start, to, self.origin(partition, from)))?.first()
    }

    pub(super) fn record(&mut self, topic: &Topic, partition: Partition, from: Member, to: Member) {
        let hash_code = topic_partition_hash(topic, partition);
        let origin = self.origin(partition, from);
        let old_route = (topic.partitions.start, origin, from);
        if let Some(partitions) = self.travelled.get_mut(&old_route) {
            partitions.remove(hash_code, partition);
            // Java starts over with a small table, which shows in the order.
            if partitions.first().is_none() {
                self.travelled.remove(&old_route);
            }
        }
        if origin == to {
            self.origins[partition] = NOBODY;
        } else {
            self.origins[partition] = origin;
            let route = (topic.partitions.start, origin, to);
            self.travelled.entry(route).or_default().insert(hash_code, partition);
        }
    }

    fn origin(&self, partition: Partition, owner: Member) -> Member {
        match self.origins[partition] {
            NOBODY => owner,
            origin => origin,
        }
    }
}

/// `hashCode` of Java's `TopicPartition`.
fn topic_partition_hash(topic: &Topic, partition: Partition) -> i32 {
    let number = (partition - topic.partitions.start) as i32;
    number.wrapping_add(31).wrapping_mul(31).wrapping_add(string_hash(topic.name))
}
