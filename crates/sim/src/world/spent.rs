//! What a run has cost so far, for slicing it and for its limits.

use groupscope_events::{ConsumerGroupEvent, GroupEvent};

/// About what one name or one stretch of ownership takes in memory.
pub(super) const ENTRY_BYTES: u64 = 48;

pub(crate) fn subscription_bytes(topics: &[String]) -> u64 {
    topics.iter().map(|topic| topic.len() as u64 + ENTRY_BYTES).sum()
}

/// A run stops with an error past any of these, so that it can neither hang nor exhaust memory.
const MAX_STEPS: usize = 3_000_000;
const MAX_INPUTS: u64 = 10_000_000;
const MAX_MEBIBYTES: u64 = 512;
const MAX_READING: u64 = 1 << 30;
const MAX_LISTINGS: u64 = 25_000_000;

#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Spent {
    pub(super) inputs: u64,
    /// Frames, and an estimate of what else the trace and its analysis hold in bulk.
    pub(super) bytes: u64,
    /// Many large frames can be under way at once, and each is decoded as it is delivered.
    pub(super) delivered_bytes: u64,
    /// The polls that members had to work out one by one, weighted by their topics.
    pub(super) reading: u64,
    /// The analysis lists the members of each KIP-848 epoch, and every join makes an epoch.
    listings: u64,
    members: u64,
}

impl Spent {
    pub(super) fn observe(&mut self, event: &GroupEvent) {
        use ConsumerGroupEvent::{Adopted, EpochRaised};
        match event {
            GroupEvent::MemberAdded { .. } => self.members += 1,
            GroupEvent::MemberRemoved { .. } => self.members = self.members.saturating_sub(1),
            GroupEvent::Loaded { members, .. } => self.members = members.len() as u64,
            GroupEvent::Consumer(Adopted { members, .. }) => self.members = members.len() as u64,
            GroupEvent::Consumer(EpochRaised { .. }) => self.listings += self.members,
            _ => {}
        }
    }

    /// In the units of [`Simulation::advance`](crate::Simulation::advance).
    pub(crate) fn work(self) -> u64 {
        let bytes = self.bytes + self.delivered_bytes + self.listings * ENTRY_BYTES;
        self.inputs + (bytes + self.reading) / 256
    }

    /// In words, for a run that has this many steps.
    pub(crate) fn passed_limit(self, steps: usize) -> Option<String> {
        Some(if steps > MAX_STEPS {
            format!("{MAX_STEPS} steps")
        } else if self.inputs > MAX_INPUTS {
            format!("{MAX_INPUTS} frames and timers")
        } else if self.bytes >> 20 >= MAX_MEBIBYTES {
            format!("{MAX_MEBIBYTES} MiB of frames and history")
        } else if self.listings > MAX_LISTINGS {
            format!("{MAX_LISTINGS} members, counted once in each epoch,")
        } else if self.reading > MAX_READING {
            "work on consumers that are busy almost exactly all of the time".to_owned()
        } else {
            return None;
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Scenario, Simulation, world::World};

    #[test]
    fn each_epoch_counts_its_members() {
        let text = "version = 1\ntopics.t = 1\nconsumer.group.protocol = 'consumer'\n\
                    events = [{ at = 0, scale = 'w', to = 5 }, { at = '9s', scale = 'w', to = 3 }]";
        let (scenario, mut trace) = (Scenario::parse(text).unwrap(), Default::default());
        let mut world = World::new(&scenario, &mut trace);
        while world.step(&scenario, 20_000, &mut trace).unwrap() {}
        let analysis = groupscope_trace::Analysis::new(&trace, Simulation::GROUP);
        let listed: Vec<usize> = analysis.rebalances().iter().map(|it| it.members.len()).collect();
        assert_eq!(listed, [1, 2, 3, 4, 5, 4, 3]);
        assert_eq!(world.spent().listings, 22);
        assert_eq!(world.spent().passed_limit(0), None);
        let spent = Spent { listings: MAX_LISTINGS + 1, ..world.spent() };
        assert!(spent.passed_limit(0).unwrap().contains("each epoch"));
    }
}
