//! `uniform` for members whose subscriptions differ: the load is levelled one topic at a time.

use groupscope_sorted::sort_by;

use super::{order, previous_owners};
use crate::Layout;
use crate::group::{Group, Member, NOBODY, Owners, Partition, Topic, positions};

/// Kafka stops here even if the load could be more even.
const MOST_PASSES: usize = 16;

pub(super) fn assign(layout: &Layout, group: &Group) -> Owners {
    let topics = most_burdensome_first(layout, group);
    let mut table = Table::new(group);
    for &index in &topics {
        table.deal(&group.topics[index]);
    }
    for _ in 0..MOST_PASSES {
        let moved: usize = topics.iter().map(|&index| table.level(&group.topics[index])).sum();
        if moved == 0 {
            break;
        }
    }
    table.owners
}

/// By partitions for each subscriber; then the topics with fewer subscribers; then by id.
fn most_burdensome_first(layout: &Layout, group: &Group) -> Vec<usize> {
    let ids: Vec<_> = group.topics.iter().map(|it| order::topic_id(layout, it.name)).collect();
    let rank = |index: usize, rival: usize| {
        let readers = group.topics[index].subscribers.len() as u64;
        (group.topics[rival].partitions.len() as u64 * readers, readers, ids[index])
    };
    let mut topics: Vec<usize> = (0..ids.len()).collect();
    sort_by(&mut topics, |&a, &b| rank(a, b).cmp(&rank(b, a)));
    topics
}

struct Table {
    owners: Owners,
    loads: Vec<usize>,
    /// Each member's place in hash order, which settles ties.
    places: Vec<usize>,
    /// While a topic is levelled, what each subscriber has of it and has not yet given up.
    spare: Vec<Vec<Partition>>,
}

impl Table {
    fn new(group: &Group) -> Self {
        let owners = previous_owners(group);
        let mut loads = vec![0; group.members.len()];
        for &owner in owners.iter().filter(|&&owner| owner != NOBODY) {
            loads[owner] += 1;
        }
        let spare = vec![Vec::new(); loads.len()];
        Self { owners, loads, places: positions(&group.hash_order), spare }
    }

    /// Hands each partition without an owner to the lightest subscriber.
    fn deal(&mut self, topic: &Topic) {
        let mut takers = self.line_up(topic);
        for partition in topic.partitions.clone() {
            if self.owners[partition] == NOBODY {
                let taker = takers.lightest(&self.loads);
                self.owners[partition] = taker;
                self.loads[taker] += 1;
            }
        }
    }

    /// Passes partitions from the heaviest subscribers to the lightest, and counts them.
    fn level(&mut self, topic: &Topic) -> usize {
        let mut takers = self.line_up(topic);
        let mut givers = takers.line.clone();
        givers.iter().for_each(|&member| self.spare[member].clear());
        topic.partitions.clone().for_each(|it| self.spare[self.owners[it]].push(it));

        let mut moved = 0;
        while let Some(&heaviest) = givers.last() {
            let top = self.loads[heaviest];
            for place in (0..givers.len()).rev() {
                let giver = givers[place];
                if self.loads[giver] != top {
                    break;
                }
                let Some(partition) = self.spare[giver].pop() else {
                    givers.swap_remove(place);
                    continue;
                };
                let taker = takers.lightest(&self.loads);
                if self.loads[taker] + 1 >= top {
                    return moved;
                }
                self.owners[partition] = taker;
                self.loads[giver] -= 1;
                self.loads[taker] += 1;
                moved += 1;
            }
        }
        moved
    }

    fn line_up(&self, topic: &Topic) -> Takers {
        let rank = |member: Member| (self.loads[member], self.places[member]);
        let mut line = topic.subscribers.to_vec();
        sort_by(&mut line, |&a, &b| rank(a).cmp(&rank(b)));
        Takers { line, served: 0 }
    }
}

/// A topic's subscribers, who keep the order that their loads gave them when the topic came up.
struct Takers {
    line: Vec<Member>,
    served: usize,
}

impl Takers {
    /// The next in line if it has fallen behind the first, and otherwise the first again.
    fn lightest(&mut self, loads: &[usize]) -> Member {
        let behind = self.line.get(self.served).is_some_and(|&it| loads[it] < loads[self.line[0]]);
        self.served = if behind { self.served + 1 } else { 1 };
        self.line[self.served - 1]
    }
}
