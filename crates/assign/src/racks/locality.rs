use std::fmt;

use crate::layout::each_partition;
use crate::{Assignment, Layout};

/// How many partitions can be read without leaving the owner's rack. Displays as `5 of 6`,
/// which is `local` of `known`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "json", derive(serde::Serialize))]
#[non_exhaustive]
pub struct RackLocality {
    /// The partitions with a replica in their owner's rack.
    pub local: usize,
    /// All that have an owner, whether or not the racks of either are known.
    pub assigned: usize,
    /// Those of `assigned` with a replica whose rack is known.
    pub known: usize,
}

impl RackLocality {
    /// `None` for a layout that gives no replica racks.
    pub(crate) fn of(layout: &Layout, assignment: &Assignment) -> Option<Self> {
        if layout.replica_racks.is_empty() {
            return None;
        }
        let replicas = |topic: &str, number: i32| {
            layout.replica_racks.get(topic)?.get(usize::try_from(number).ok()?)
        };
        let mut locality = Self::default();
        for member in &layout.members {
            for (topic, number) in assignment.get(&member.id).into_iter().flat_map(each_partition) {
                let mut racks = replicas(topic, number).into_iter().flatten().peekable();
                locality.known += usize::from(racks.peek().is_some());
                locality.local += usize::from(racks.any(|it| Some(&**it) == member.known_rack()));
                locality.assigned += 1;
            }
        }
        Some(locality)
    }
}

impl fmt::Display for RackLocality {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} of {}", self.local, self.known)
    }
}
