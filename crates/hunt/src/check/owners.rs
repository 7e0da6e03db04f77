//! No partition has two unfenced owners.
//!
//! A consumer owns a partition from its assigned callback until its revoked or lost one. Kafka
//! cannot stop one that is cut off or stalled from believing so. It fences it: the member is taken
//! out of the group, or a generation forms without its JoinGroup. [`super::removals`] asks whether
//! the coordinator had cause to.

use std::collections::{BTreeMap, BTreeSet};

use groupscope_events::GroupEvent;

use crate::judgement::Reporter;
use crate::replay::{Consumer, Replay, group_events};
use crate::run::Run;

pub(super) fn check(run: &Run<'_>, report: &mut Reporter<'_>) {
    let (mut now, mut fences) = (Replay::default(), Fences::default());
    let mut has_met_zombie = false;
    for step in &run.trace.steps {
        now.apply(run.trace, step);
        if step.changes.is_empty() {
            continue;
        }
        // Without its id, a consumer would pass for fenced whatever it held.
        let mut consumers = now.consumers.iter();
        if let Some((name, _)) = consumers.find(|(_, it)| it.title.is_none() && !it.held.is_empty())
        {
            return report
                .fail(step.at_ms, format!("{name} owns partitions under no known member id"));
        }
        group_events(step).for_each(|event| fences.apply(event));
        let (unfenced, fenced): (Vec<_>, Vec<_>) =
            now.consumers.iter().partition(|(_, consumer)| fences.admit(&now, consumer));
        for (index, (name, consumer)) in unfenced.iter().enumerate() {
            has_met_zombie |= fenced.iter().any(|(_, it)| !it.held.is_disjoint(&consumer.held));
            for (other_name, other) in &unfenced[..index] {
                if let Some((topic, number)) = consumer.held.intersection(&other.held).next() {
                    let message = format!("{other_name} and {name} both own {topic}-{number}");
                    return report.fail(step.at_ms, message);
                }
            }
        }
    }
    if has_met_zombie {
        report.count("runs in which a fenced owner overlaps its heir");
    }
}

#[derive(Default)]
struct Fences<'a> {
    /// For each member id, the oldest generation whose assignment still stands.
    oldest: BTreeMap<&'a str, i32>,
    /// Who has joined in this join phase.
    joined: BTreeSet<&'a str>,
}

impl<'a> Fences<'a> {
    fn apply(&mut self, event: &'a GroupEvent) {
        match event {
            GroupEvent::JoinParked { member_id } => {
                self.joined.insert(member_id);
            }
            GroupEvent::JoinCompleted { generation, members, .. } => {
                for absent in members.iter().filter(|id| !self.joined.contains(id.as_str())) {
                    self.oldest.insert(absent, *generation);
                }
                self.joined.clear();
            }
            // A move undoes the generations that were never stored, and their fences with them.
            GroupEvent::Loaded { generation, .. } => {
                self.oldest.values_mut().for_each(|oldest| *oldest = (*oldest).min(*generation));
                self.joined.clear();
            }
            _ => {}
        }
    }

    fn admit(&self, now: &Replay<'_>, consumer: &Consumer<'_>) -> bool {
        consumer.title.as_ref().is_some_and(|(id, generation)| {
            now.members.contains_key(id.as_str())
                && self.oldest.get(id.as_str()).is_none_or(|oldest| oldest <= generation)
        })
    }
}
