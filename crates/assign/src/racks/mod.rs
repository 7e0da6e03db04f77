//! Rack awareness (KIP-881): range and sticky prefer a member in the rack of one of a partition's
//! replicas, as far as their balance allows.

mod locality;

use std::ops::Range;

use groupscope_sorted::{SortedMap, SortedSet};

pub use self::locality::RackLocality;
use crate::Layout;
use crate::group::{Group, Member, Partition};

/// For each topic, and each of its partitions in order, the racks of the brokers with a replica.
pub type ReplicaRacks = SortedMap<String, Vec<Vec<String>>>;

/// A rack's name as a dense integer.
pub(crate) type Rack = usize;

pub(crate) struct Racks {
    pub(crate) of_member: Vec<Option<Rack>>,
    /// Each ascending, without repeats.
    pub(crate) of_partition: Vec<Vec<Rack>>,
    pub(crate) count: usize,
}

impl Racks {
    /// `None` for a layout without replica racks.
    pub(crate) fn new(layout: &Layout, group: &Group) -> Option<Self> {
        if layout.replica_racks.is_empty() {
            return None;
        }
        let mut numbers = SortedMap::new();
        let mut number = |name| {
            let next = numbers.len();
            *numbers.entry(name).or_insert(next)
        };
        let of_member = group.members.iter().map(|it| it.known_rack().map(&mut number)).collect();
        let mut of_partition = vec![Vec::new(); group.partition_count];
        for topic in &group.topics {
            let listed = layout.replica_racks.get(topic.name).into_iter().flatten();
            for (racks, names) in of_partition[topic.partitions.clone()].iter_mut().zip(listed) {
                racks.extend(names.iter().map(|name| number(name.as_str())));
                racks.sort_unstable();
                racks.dedup();
            }
        }
        Some(Self { of_member, of_partition, count: numbers.len() })
    }

    pub(crate) fn has_replica(&self, rack: Rack, partition: Partition) -> bool {
        self.of_partition[partition].binary_search(&rack).is_ok()
    }

    /// Racks count only if some member is in a replica's rack, and the partitions' racks differ.
    pub(crate) fn matter(
        &self,
        mut members: impl Iterator<Item = Member>,
        among: Range<Partition>,
    ) -> bool {
        let partitions = &self.of_partition[among];
        let in_use: SortedSet<Rack> = partitions.iter().flatten().copied().collect();
        members.any(|member| self.of_member[member].is_some_and(|rack| in_use.contains(&rack)))
            && partitions.iter().any(|racks| racks.len() < in_use.len())
    }
}
