use std::cmp::Reverse;
use std::collections::BinaryHeap;

use crate::group::{Member, NOBODY, Owners, Partition, Topic};

/// Who owns each partition, and how many each member owns.
#[derive(Clone)]
pub(super) struct Loads {
    pub(super) owners: Owners,
    pub(super) counts: Vec<usize>,
}

impl Loads {
    pub(super) fn empty(member_count: usize, partition_count: usize) -> Self {
        Self { owners: vec![NOBODY; partition_count], counts: vec![0; member_count] }
    }

    pub(super) fn give(&mut self, partition: Partition, member: Member) {
        let former = std::mem::replace(&mut self.owners[partition], member);
        if former != NOBODY {
            self.counts[former] -= 1;
        }
        self.counts[member] += 1;
    }

    /// Whether handing `partition` to `member` would bring it and the owner closer together.
    pub(super) fn evens_out(&self, partition: Partition, member: Member) -> bool {
        self.counts[self.owners[partition]] > self.counts[member] + 1
    }

    /// The sum of the differences in load over all pairs of `members`.
    pub(super) fn unevenness(&self, members: impl Iterator<Item = Member>) -> u64 {
        let mut counts: Vec<u64> = members.map(|member| self.counts[member] as u64).collect();
        groupscope_sorted::sort(&mut counts);
        let mut sum_below = 0;
        let mut total = 0;
        for (count, members_below) in counts.into_iter().zip(0..) {
            total += count * members_below - sum_below;
            sum_below += count;
        }
        total
    }
}

/// One topic's subscribers by load and then id. Outdated entries are dropped as they surface.
pub(super) struct LightestFirst(BinaryHeap<Reverse<(usize, Member)>>);

impl LightestFirst {
    pub(super) fn new(topic: &Topic, loads: &Loads) -> Self {
        Self(topic.subscribers.iter().map(|&it| Reverse((loads.counts[it], it))).collect())
    }

    /// To be called whenever a subscriber's load has changed.
    pub(super) fn update(&mut self, subscriber: Member, loads: &Loads) {
        self.0.push(Reverse((loads.counts[subscriber], subscriber)));
    }

    pub(super) fn lightest(&mut self, loads: &Loads) -> Member {
        loop {
            let &Reverse((count, member)) = self.0.peek().expect("a topic has subscribers");
            if count == loads.counts[member] {
                return member;
            }
            self.0.pop();
        }
    }
}
