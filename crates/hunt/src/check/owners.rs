//! No partition has two unfenced owners.
//!
//! A consumer owns a partition from its assigned callback until its revoked or lost one. Kafka
//! cannot stop one that is cut off or stalled from believing so. It fences it: the member is taken
//! out of the group, or a generation forms without its JoinGroup. [`super::removals`] asks whether
//! the coordinator had cause to. Under KIP-848 a static member that is away is fenced too, and the
//! coordinator itself never counts a partition as two members'.

use std::collections::{BTreeMap, BTreeSet};

use groupscope_events::{ConsumerGroupEvent, GroupEvent};
use groupscope_wire::ApiKey;

use crate::hazards::excuse_overlap;
use crate::judgement::Reporter;
use crate::ledger::{AWAY, Ledger, holdings};
use crate::replay::{Consumer, Replay, group_events};
use crate::run::Run;

pub(super) fn check(run: &Run<'_>, report: &mut Reporter<'_>) {
    let (mut now, mut fences) = (Replay::default(), Fences::default());
    let (mut zombies, mut excused) = (BTreeSet::new(), BTreeSet::new());
    for (position, (step, call)) in run.steps().enumerate() {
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
        if let Some(message) = now.ledger.as_ref().and_then(find_double_grant) {
            return report.fail(step.at_ms, message);
        }
        let is_join_group = call.is_some_and(|it| it.asked.api == ApiKey::JOIN_GROUP);
        group_events(step).for_each(|event| fences.apply(event, is_join_group));
        let (unfenced, fenced): (Vec<_>, Vec<_>) =
            now.consumers.iter().partition(|(_, consumer)| fences.admit(&now, consumer));
        for (index, (name, consumer)) in unfenced.iter().enumerate() {
            if fenced.iter().any(|(_, it)| !it.held.is_disjoint(&consumer.held)) {
                zombies.insert(match now.ledger {
                    Some(_) => "KIP-848: runs in which a fenced owner overlaps its heir",
                    None => "runs in which a fenced owner overlaps its heir",
                });
            }
            for (other_name, other) in &unfenced[..index] {
                for &(topic, number) in consumer.held.intersection(&other.held) {
                    let titles = [consumer, other].map(|it| it.title.clone());
                    if !excused.insert((titles, topic, number)) {
                        continue;
                    }
                    let excuse = |owner| excuse_overlap(run, position, owner, (topic, number));
                    let excuse = excuse(consumer).or_else(|| excuse(other));
                    let message = format!("{other_name} and {name} both own {topic}-{number}");
                    report.fail_unless(excuse, step.at_ms, message);
                    if excuse.is_none() {
                        return;
                    }
                }
            }
        }
    }
    zombies.into_iter().for_each(|what| report.count(what));
}

fn find_double_grant(ledger: &Ledger) -> Option<String> {
    let mut holders = BTreeMap::new();
    ledger.members.iter().find_map(|(id, member)| {
        holdings(member).into_iter().find_map(|(topic, number)| {
            let other = holders.insert((topic, number), id)?;
            Some(format!("the coordinator has given {topic}-{number} to both {other} and {id}"))
        })
    })
}

#[derive(Default)]
struct Fences<'a> {
    /// For each member id, the oldest generation whose assignment still stands.
    oldest: BTreeMap<&'a str, i32>,
    /// Who has joined in this join phase.
    joined: BTreeSet<&'a str>,
    ledger: Option<Ledger>,
}

impl<'a> Fences<'a> {
    fn apply(&mut self, event: &'a GroupEvent, is_join_group: bool) {
        match event {
            // A KIP-848 group lets a classic member back in under its old id, unaware that it was out.
            GroupEvent::MemberAdded { member_id, .. } if is_join_group => {
                if let Some(ledger) = &self.ledger {
                    self.oldest.insert(member_id, ledger.target_epoch);
                }
            }
            // Whoever is behind the group epoch is in an old generation from here on.
            GroupEvent::Consumer(ConsumerGroupEvent::Downgraded {
                generation, members, ..
            }) => {
                let epoch_of = |id| self.ledger.as_ref()?.epoch_of(id);
                for id in members.iter().map(|it| it.member_id.as_str()) {
                    if epoch_of(id) != Some(*generation) {
                        self.oldest.insert(id, *generation);
                    }
                }
                self.joined.clear();
            }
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
        Ledger::follow(&mut self.ledger, event);
    }

    fn admit(&self, now: &Replay<'_>, consumer: &Consumer<'_>) -> bool {
        consumer.title.as_ref().is_some_and(|(id, generation)| {
            now.members.contains_key(id.as_str())
                && self.ledger.as_ref().is_none_or(|it| it.epoch_of(id) != Some(AWAY))
                && self.oldest.get(id.as_str()).is_none_or(|oldest| oldest <= generation)
        })
    }
}
