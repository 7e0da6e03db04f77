//! Who read each partition over time, going by what the consumers themselves did.

use groupscope_events::{Millis, Partitions};
use groupscope_sorted::SortedMap;

use crate::{ClientId, Snapshot};

/// A partition's holder from `from_ms` until its next stretch begins.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stretch {
    pub from_ms: Millis,
    pub holder: Holder,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Holder {
    Reader(ClientId),
    /// Its owner is stalled, cut off or disconnected, so nobody reads it.
    Stuck(ClientId),
    Nobody,
    /// No consumer subscribes to its topic, or the topic has been deleted.
    Unwanted,
}

#[derive(Debug, Clone, Default)]
pub struct Ownership {
    topics: SortedMap<String, Topic>,
    /// What each client held when it was last looked at, and whether it was reading.
    held: SortedMap<ClientId, (Partitions, bool)>,
    first_assignment_ms: Option<Millis>,
    /// The running total of moved partitions, each time it rose.
    moved: Vec<(Millis, u64)>,
    unread: Unread,
}

/// A running total, so that a moving cursor need not add up every lane.
#[derive(Debug, Clone, Default)]
struct Unread(Vec<Level>);

#[derive(Debug, Clone, Copy, Default)]
struct Level {
    from_ms: Millis,
    partitions: u64,
    earlier_ms: Millis,
}

#[derive(Debug, Clone, Default)]
struct Topic {
    wanted: bool,
    /// Fewer than its lanes once the topic has been deleted.
    partitions: usize,
    lanes: Vec<Lane>,
}

#[derive(Debug, Clone, Default)]
struct Lane {
    stretches: Vec<Stretch>,
    /// Oldest first. There are two while an evicted owner has not found out yet.
    owners: Vec<(ClientId, bool)>,
    last_owner: Option<ClientId>,
    is_deleted: bool,
}

impl Ownership {
    /// Each partition of each topic, with its stretches in time order.
    pub fn lanes(&self) -> impl Iterator<Item = (&str, usize, &[Stretch])> {
        self.topics.iter().flat_map(|(name, topic)| {
            let lanes = topic.lanes.iter().enumerate();
            lanes.map(|(partition, lane)| (name.as_str(), partition, lane.stretches.as_slice()))
        })
    }

    /// The time that wanted partitions went unread, summed from the first assignment to `until_ms`.
    pub fn unread_partition_ms(&self, until_ms: Millis) -> Millis {
        let Some(since_ms) = self.first_assignment_ms else { return 0 };
        self.unread.total_ms(until_ms).saturating_sub(self.unread.total_ms(since_ms))
    }

    /// How many partitions had gone to a new owner by `until_ms`.
    pub fn moved(&self, until_ms: Millis) -> u64 {
        let reached = self.moved.partition_point(|(at_ms, _)| *at_ms <= until_ms);
        self.moved[..reached].last().map_or(0, |(_, total)| *total)
    }

    /// Notes an assignment, and returns how many of its partitions changed hands.
    pub(crate) fn assign(&mut self, at_ms: Millis, client: ClientId, added: &Partitions) -> u64 {
        self.first_assignment_ms.get_or_insert(at_ms);
        let mut moved = 0;
        for_each_lane(&mut self.topics, added, &mut |lane, _| {
            moved += u64::from(lane.last_owner.replace(client).is_some_and(|last| last != client));
        });
        if moved > 0 {
            self.moved.push((at_ms, self.moved(at_ms) + moved));
        }
        moved
    }

    pub(crate) fn update_topics(&mut self, at_ms: Millis, now: &Snapshot) {
        for (name, &partitions) in &now.topics {
            let topic = self.topics.entry(name.clone()).or_default();
            let shape = (now.wanted_topics.contains(name), partitions as usize);
            if shape != (topic.wanted, topic.partitions) {
                (topic.wanted, topic.partitions) = shape;
                topic.lanes.resize_with(topic.lanes.len().max(shape.1), Lane::default);
                for (partition, lane) in topic.lanes.iter_mut().enumerate() {
                    lane.is_deleted = partition >= shape.1;
                    lane.refresh(at_ms, shape.0, &mut self.unread);
                }
            }
        }
    }

    pub(crate) fn update_client(&mut self, at_ms: Millis, client: ClientId, now: &Snapshot) {
        let Some(consumer) = now.consumers.get(&client) else { return };
        let reading = consumer.is_reading();
        let held = self.held.entry(client).or_default();
        if held.0 == consumer.owned && held.1 == reading {
            return;
        }
        let (before, _) = std::mem::replace(held, (consumer.owned.clone(), reading));
        for_each_lane(&mut self.topics, &before, &mut |lane, wanted| {
            lane.owners.retain(|(owner, _)| *owner != client);
            lane.refresh(at_ms, wanted, &mut self.unread);
        });
        for_each_lane(&mut self.topics, &consumer.owned, &mut |lane, wanted| {
            lane.owners.push((client, reading));
            lane.refresh(at_ms, wanted, &mut self.unread);
        });
    }
}

impl Unread {
    fn total_ms(&self, until_ms: Millis) -> Millis {
        let reached = self.0.partition_point(|level| level.from_ms <= until_ms);
        self.0[..reached].last().map_or(0, |level| level.total_ms(until_ms))
    }

    fn change(&mut self, from_ms: Millis, by: i64) {
        let last = self.0.last().copied().unwrap_or_default();
        let partitions = last.partitions.saturating_add_signed(by);
        self.0.pop_if(|last| last.from_ms == from_ms);
        self.0.push(Level { from_ms, partitions, earlier_ms: last.total_ms(from_ms) });
    }
}

impl Level {
    fn total_ms(self, until_ms: Millis) -> Millis {
        let since_ms = self.partitions.saturating_mul(until_ms.saturating_sub(self.from_ms));
        self.earlier_ms.saturating_add(since_ms)
    }
}

impl Lane {
    fn refresh(&mut self, from_ms: Millis, wanted: bool, unread: &mut Unread) {
        let reader = self.owners.iter().rfind(|(_, reading)| *reading);
        let holder = match (reader, self.owners.last()) {
            _ if self.is_deleted => Holder::Unwanted,
            (Some(&(client, _)), _) => Holder::Reader(client),
            (None, Some(&(client, _))) => Holder::Stuck(client),
            (None, None) if wanted => Holder::Nobody,
            (None, None) => Holder::Unwanted,
        };
        let is_unread = |holder| matches!(holder, Holder::Nobody | Holder::Stuck(_));
        let was_unread = self.stretches.last().is_some_and(|last| is_unread(last.holder));
        if is_unread(holder) != was_unread {
            unread.change(from_ms, if was_unread { -1 } else { 1 });
        }
        self.stretches.pop_if(|last| last.from_ms == from_ms);
        if self.stretches.last().is_none_or(|last| last.holder != holder) {
            self.stretches.push(Stretch { from_ms, holder });
        }
    }
}

fn for_each_lane(
    topics: &mut SortedMap<String, Topic>,
    partitions: &Partitions,
    visit: &mut dyn FnMut(&mut Lane, bool),
) {
    for (name, partitions) in partitions {
        let Some(topic) = topics.get_mut(name) else { continue };
        for &partition in partitions {
            if let Some(lane) = topic.lanes.get_mut(partition as usize) {
                visit(lane, topic.wanted);
            }
        }
    }
}
