//! Whether a trace can be analysed in reasonable time and memory.
//!
//! A step costs in proportion to the state that it touches, so a small file could ask for hours of
//! work. This replays the trace, and charges each step before it is taken.

use groupscope_events::{
    ConsumerGroupEvent, Detail, GroupEvent, MemberEvent, Partitions, Standing,
};
use groupscope_sorted::SortedMap;

use super::{FileError, MAX_PARTITIONS, check};
use crate::analysis::STEPS_PER_CHECKPOINT;
use crate::{Change, ClientId, Consumer, GroupId, Snapshot, Step, Trace};

/// A unit is about one comparison, or one byte that the analysis keeps.
const BUDGET: u64 = 400_000_000;
/// A name in a list or map, apart from its own bytes.
const ENTRY: u64 = 4;
/// A stretch of ownership.
const STRETCH: u64 = 48;

pub(super) fn check(trace: &Trace) -> Result<(), FileError> {
    let mut spent = 0;
    for group in (0..trace.groups.len()).map(GroupId) {
        let mut replay = Replay { now: Snapshot::new(group), spent, ..Replay::default() };
        for (index, step) in trace.steps.iter().enumerate() {
            replay.step(trace, index, step).map_err(|cause| FileError::at_step(index, cause))?;
        }
        spent = replay.spent;
    }
    Ok(())
}

#[derive(Default)]
struct Replay {
    now: Snapshot,
    spent: u64,
    /// The most partitions that each topic has had, and how it last stood.
    lanes: SortedMap<String, (usize, (bool, i32))>,
    lane_count: usize,
    /// The generations so far and the largest of them, which an assignment is looked up in.
    generations: u64,
    largest_generation: u64,
}

impl Replay {
    fn step(&mut self, trace: &Trace, index: usize, step: &Step) -> Result<(), String> {
        self.charge(ENTRY + step.changes.len() as u64)?;
        if index.is_multiple_of(STEPS_PER_CHECKPOINT) {
            self.charge(self.checkpoint())?;
        }
        if let Some(client) = step.client().filter(|_| step.happening().is_some()) {
            self.charge(self.roll() + 2 * self.holdings(client))?;
        }
        if self.now.is_kip848() && !step.changes.is_empty() {
            self.charge(self.standings())?;
        }
        self.now.apply_stimulus(trace, step);
        for change in &step.changes {
            let cost = self.cost_of(step, change);
            self.charge(cost)?;
            self.now.apply_change(step, change);
        }
        if step.may_change_wanted_topics() {
            let subscribed =
                |it: &Consumer| ENTRY + names(&mut it.topics.iter().chain(self.now.matches_of(it)));
            let subscriptions: u64 = self.now.consumers.values().map(subscribed).sum();
            let has_pattern = |it: &&Consumer| it.settings.contains_key(Consumer::PATTERN);
            let searches = self.now.consumers.values().filter(has_pattern).count();
            self.charge((searches * self.now.members.len()) as u64)?;
            self.charge(subscriptions + self.roll() + names(&mut self.now.topics.keys()))?;
            self.now.finish(step);
            self.redraw_lanes()?;
        } else {
            self.now.finish(step);
        }
        Ok(())
    }

    fn cost_of(&mut self, step: &Step, change: &Change) -> u64 {
        let everyone = self.now.consumers.len() as u64 + self.now.members.len() as u64;
        match change {
            Change::Group(group, _) if *group != self.now.group => 0,
            Change::Group(_, GroupEvent::JoinCompleted { members, .. }) => {
                self.generations += 1;
                self.largest_generation = self.largest_generation.max(names(&mut members.iter()));
                4 * self.roll() + everyone + step.changes.len() as u64
            }
            Change::Group(_, GroupEvent::Consumer(event)) => self.cost_of_epoch_event(event),
            Change::Group(_, GroupEvent::Shown { detail: Detail::Assignment(shares), .. }) => {
                // Each owner is looked up among the members of its generation.
                let each = self.largest_generation + everyone;
                self.generations + shares.iter().map(|it| each + 8 * size(&it.1)).sum::<u64>()
            }
            Change::Group(..) => self.roll() + self.generations + self.standings(),
            Change::Member(client, MemberEvent::Assigned { partitions, .. }) => {
                let lookup = self.generations + self.largest_generation + self.roll() + everyone;
                lookup + 2 * self.holdings(*client) + self.stretches(partitions)
            }
            Change::Member(_, MemberEvent::Reading(_)) | Change::Rates(_) => 0,
            Change::Member(client, _) => self.holdings(*client),
        }
    }

    fn cost_of_epoch_event(&mut self, event: &ConsumerGroupEvent) -> u64 {
        let searches = match event {
            ConsumerGroupEvent::EpochRaised { .. } => {
                self.generations += 1;
                self.largest_generation = self.largest_generation.max(self.roll());
                // The rebalance keeps a copy of every member's id.
                16
            }
            ConsumerGroupEvent::TargetComputed { targets, .. } => targets.len() as u64 / 4 + 1,
            // Its narration looks for the rest of the target in every other member.
            ConsumerGroupEvent::Reconciled { member_id, .. } => {
                1 + self.now.standing(member_id).map_or(0, |it| size(&it.target) / ENTRY)
            }
            _ => 1,
        };
        searches * self.roll() + self.standings()
    }

    /// A look at every target and at all that is held.
    fn standings(&self) -> u64 {
        let of = |Standing { topics, pattern, instance_id, progress, target, .. }: &Standing| {
            let texts = names(&mut topics.iter().chain(pattern).chain(instance_id));
            texts + size(target) + size(&progress.assigned) + size(&progress.revoking)
        };
        self.now.members.iter().filter_map(|member| member.standing.as_ref()).map(of).sum()
    }

    fn redraw_lanes(&mut self) -> Result<(), String> {
        for (name, &partitions) in &self.now.topics {
            let shape = (self.now.wanted_topics.contains(name), partitions);
            if self.lanes.get(name).is_some_and(|(_, drawn)| *drawn == shape) {
                continue;
            }
            let (lanes, drawn) = self.lanes.entry(name.clone()).or_default();
            let added = (partitions as usize).saturating_sub(*lanes);
            (*lanes, *drawn) = (*lanes + added, shape);
            self.lane_count += added;
            check::count_within("partitions in all", self.lane_count, MAX_PARTITIONS)?;
            self.spent += *lanes as u64 * (STRETCH + self.now.consumers.len() as u64 / 8);
        }
        self.charge(0)
    }

    fn charge(&mut self, cost: u64) -> Result<(), String> {
        self.spent += cost;
        match self.spent <= BUDGET {
            true => Ok(()),
            false => {
                Err("the trace has too many changes to too large a group to be shown".to_owned())
            }
        }
    }

    /// A search through the members.
    fn roll(&self) -> u64 {
        names(&mut self.now.members.iter().chain(&self.now.pending).map(|member| &member.id))
    }

    fn holdings(&self, client: ClientId) -> u64 {
        self.now.consumers.get(&client).map_or(0, |consumer| self.stretches(&consumer.owned))
    }

    /// A new stretch for each partition, which every consumer might claim too.
    fn stretches(&self, partitions: &Partitions) -> u64 {
        let count: usize = partitions.values().map(Vec::len).sum();
        let each = STRETCH / 2 + self.now.consumers.len() as u64 / 16;
        names(&mut partitions.keys()) + count as u64 * each
    }

    /// A copy of the whole state.
    fn checkpoint(&self) -> u64 {
        const BYTES_PER_UNIT: u64 = 16;
        let Snapshot { topics, wanted_topics, clients_by_id, protocol, leader_id, .. } = &self.now;
        let own = topics.keys().chain(wanted_topics).chain(clients_by_id.keys());
        let mut units = self.roll() + names(&mut own.chain(protocol).chain(leader_id));
        units += self.standings();
        for (pattern, topics) in &self.now.patterns {
            units += names(&mut topics.iter().chain([pattern]));
        }
        for it in self.now.consumers.values() {
            let texts = it.topics.iter().chain(it.owned.keys()).chain([&it.library]);
            units += ENTRY + names(&mut texts.chain(&it.member_id).chain(&it.trouble));
            units += it.owned.values().map(|numbers| numbers.len() as u64 / 4).sum::<u64>();
        }
        units * BYTES_PER_UNIT
    }
}

fn size(partitions: &Partitions) -> u64 {
    names(&mut partitions.keys()) + partitions.values().map(|it| it.len() as u64 / 4).sum::<u64>()
}

fn names(names: &mut dyn Iterator<Item = &String>) -> u64 {
    names.map(|name| ENTRY + name.len() as u64 / 16).sum()
}
