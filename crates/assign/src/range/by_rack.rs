//! range with racks. Each subscriber still gets its share of each topic, but first takes the
//! partitions that have a replica in its rack. A member without a rack is at home anywhere.

use std::collections::VecDeque;

use groupscope_sorted::SortedMap;

use crate::group::{Group, Member, NOBODY, Owners, Topic};
use crate::racks::{Rack, Racks};

/// `None` if racks matter to no topic.
pub(crate) fn assign(group: &Group, racks: &Racks) -> Option<Owners> {
    let matter_to =
        |topic: &Topic| racks.matter(topic.subscribers.iter().copied(), topic.partitions.clone());
    if !group.topics.iter().any(matter_to) {
        return None;
    }

    // Topics of one size with the same subscribers may be joined by key, so they are cut alike.
    let mut families = SortedMap::<_, Vec<&Topic>>::new();
    for topic in &group.topics {
        families.entry((topic.partitions.len(), &topic.subscribers)).or_default().push(topic);
    }
    let turns = group.turns();
    let mut owners = vec![NOBODY; group.partition_count];
    for family in families.values() {
        let mut cut = Cut::new(family[0], &turns);
        match family[..] {
            [topic] if matter_to(topic) => cut.match_alone(topic, racks),
            [_] => {}
            _ => cut.match_together(family, racks),
        }
        cut.fill();
        for topic in family {
            owners[topic.partitions.clone()].copy_from_slice(&cut.owners);
        }
    }
    Some(owners)
}

/// Who gets each partition number of a family. A place is an index into `line`.
struct Cut {
    line: Vec<Member>,
    /// By place.
    counts: Vec<usize>,
    /// By partition number.
    owners: Owners,
    block: usize,
    /// How many more members may get one over the block.
    extras: usize,
}

impl Cut {
    fn new(topic: &Topic, turns: &[usize]) -> Self {
        let (size, line) = (topic.partitions.len(), topic.subscribers_in_turn(turns));
        Self {
            counts: vec![0; line.len()],
            owners: vec![NOBODY; size],
            block: size / line.len(),
            extras: size % line.len(),
            line,
        }
    }

    /// Member by member, each takes all it may.
    fn match_alone(&mut self, topic: &Topic, racks: &Racks) {
        let mut offers = SortedMap::<Option<Rack>, VecDeque<usize>>::new();
        for (number, partition) in topic.partitions.clone().enumerate() {
            for rack in racks.of_partition[partition].iter().copied().map(Some).chain([None]) {
                offers.entry(rack).or_default().push_back(number);
            }
        }
        for place in 0..self.line.len() {
            if let Some(numbers) = offers.get_mut(&racks.of_member[self.line[place]]) {
                self.take(place, std::iter::from_fn(|| numbers.pop_front()));
            }
        }
    }

    /// Number by number, each goes to the first member whose rack has it in every topic.
    fn match_together(&mut self, family: &[&Topic], racks: &Racks) {
        let mut waiting = SortedMap::<Option<Rack>, VecDeque<usize>>::new();
        for (place, &member) in self.line.iter().enumerate() {
            waiting.entry(racks.of_member[member]).or_default().push_back(place);
        }
        for (number, partition) in family[0].partitions.clone().enumerate() {
            let has_all = |&rack: &Rack| {
                family.iter().all(|it| racks.has_replica(rack, it.partitions.start + number))
            };
            let shared = racks.of_partition[partition].iter().copied().filter(has_all);
            let firsts = shared.map(Some).chain([None]).filter_map(|rack| {
                let places = waiting.get_mut(&rack)?;
                while !self.has_room(*places.front()?) {
                    places.pop_front();
                }
                places.front().copied()
            });
            if let Some(place) = firsts.min() {
                self.give(number, place);
            }
        }
    }

    fn fill(&mut self) {
        let mut numbers = 0..self.owners.len();
        for place in 0..self.line.len() {
            self.take(place, &mut numbers);
        }
    }

    /// Draws no more of `numbers` than it needs, and passes over those that are taken.
    fn take(&mut self, place: usize, mut numbers: impl Iterator<Item = usize>) {
        while self.has_room(place)
            && let Some(number) = numbers.find(|&it| self.owners[it] == NOBODY)
        {
            self.give(number, place);
        }
    }

    fn has_room(&self, place: usize) -> bool {
        self.counts[place] < self.block + usize::from(self.extras > 0)
    }

    fn give(&mut self, number: usize, place: usize) {
        self.owners[number] = self.line[place];
        self.counts[place] += 1;
        self.extras -= usize::from(self.counts[place] > self.block);
    }
}
