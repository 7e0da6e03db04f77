//! Excuses for what a migration, or a static member's change of protocol or topics, leaves unowned.

use std::collections::{BTreeMap, BTreeSet};

use groupscope_events::{Adoption, ConsumerGroupEvent, GroupEvent, GroupState, Standing};
use groupscope_wire::{ApiKey, ErrorCode};

use super::Hazard;
use crate::ledger::Ledger;
use crate::replay::{Partition, Replay, each, group_events};
use crate::run::Run;

/// For a partition that no subscriber owns in a Stable group.
pub(crate) fn excuse_gap(
    run: &Run<'_>,
    end: &Replay<'_>,
    partition: Partition<'_>,
) -> Option<Hazard> {
    let is_target = |member: &Standing| each(&member.target).any(|it| it == partition);
    if heirs(run, end).into_iter().any(is_target) {
        return Some(Hazard::StaticInheritsSubscription);
    }
    let (mut ledger, mut excuse, mut is_downgraded) = (None::<Ledger>, None, false);
    for event in run.trace.steps.iter().flat_map(group_events) {
        match event {
            GroupEvent::Consumer(ConsumerGroupEvent::Adopted {
                why: Adoption::Upgraded,
                members,
                ..
            }) => {
                excuse = (!members.iter().any(is_target)).then_some(Hazard::UpgradeSkipsRound);
                is_downgraded = false;
            }
            GroupEvent::Consumer(ConsumerGroupEvent::Downgraded { .. }) => {
                let mut members = ledger.iter().flat_map(|it| it.members.values());
                let is_owed = match members.find(|it| is_target(it)) {
                    Some(member) => !each(&member.progress.assigned).any(|it| it == partition),
                    // Nobody has been told that it leads, so nobody watches the topics.
                    None => partition.1 >= end.first_topics[partition.0],
                };
                excuse = is_owed.then_some(Hazard::DowngradeSkipsRound).or(excuse);
                is_downgraded = true;
            }
            // The classic group is stored as Stable, so a move forgets the rebalance that it began with.
            GroupEvent::Loaded { .. } if is_downgraded => {
                excuse = Some(Hazard::DowngradeSkipsRound)
            }
            GroupEvent::Stabilized { .. }
            | GroupEvent::Consumer(ConsumerGroupEvent::TargetComputed { .. }) => {
                (excuse, is_downgraded) = (None, false);
            }
            _ => {}
        }
        Ledger::follow(&mut ledger, event);
    }
    excuse
}

/// For a member that does not hold its target.
pub(crate) fn excuse_unwanted_target(run: &Run<'_>, end: &Replay<'_>) -> Option<Hazard> {
    let is_shunned = |heir: &Standing| {
        let mut consumers = end.consumers.values();
        let own = consumers.find(|it| it.answered_as.as_ref() == Some(&heir.member_id));
        own.is_some_and(|own| {
            each(&heir.target).any(|it| !own.wants(it.0) && !own.held.contains(&it))
        })
    };
    if heirs(run, end).into_iter().any(is_shunned) {
        return Some(Hazard::StaticInheritsSubscription);
    }
    let events = run.trace.steps.iter().flat_map(group_events);
    let turns = events.filter_map(|event| match event {
        GroupEvent::Consumer(ConsumerGroupEvent::Adopted { why: Adoption::Upgraded, .. }) => {
            Some(true)
        }
        GroupEvent::Consumer(
            ConsumerGroupEvent::EpochRaised { .. } | ConsumerGroupEvent::Downgraded { .. },
        ) => Some(false),
        _ => None,
    });
    turns.last()?.then_some(Hazard::UpgradeSkipsRound)
}

/// Two processes with one instance id and different protocols are told only that they are unknown,
/// so each joins again and displaces the other.
pub(crate) fn excuse_duel(run: &Run<'_>, end: &Replay<'_>) -> Option<Hazard> {
    const LATELY_MS: u64 = 30_000;
    let lately = run.trace.steps.iter().filter(|it| it.at_ms + LATELY_MS > run.trace.end_ms);
    let mut winners = BTreeMap::<&str, BTreeSet<&str>>::new();
    for step in lately {
        for event in group_events(step) {
            if let GroupEvent::MemberReplaced { instance_id, .. } = event {
                let name = step.client().map(|it| run.trace.name(it));
                let running = name.filter(|it| end.consumers.contains_key(it));
                winners.entry(instance_id).or_default().extend(running);
            }
        }
    }
    winners.values().any(|it| it.len() > 1).then_some(Hazard::SharedInstanceId)
}

/// A static member that a failed upgrade sent away, and that has ended since, holds the group's
/// first join phase open for five minutes.
pub(crate) fn excuse_stranded(run: &Run<'_>, end: &Replay<'_>) -> Option<Hazard> {
    let is_sent_away = run.calls_of(ApiKey::CONSUMER_GROUP_HEARTBEAT).any(|upgrade| {
        let mut replies = run.calls_of(ApiKey::JOIN_GROUP).filter_map(|it| it.reply());
        upgrade.reply().is_some_and(|it| it.error == ErrorCode::UNKNOWN_SERVER_ERROR)
            && replies.any(|it| {
                (it.error, it.sent_ms) == (ErrorCode::REBALANCE_IN_PROGRESS, upgrade.at_ms)
            })
    });
    let has_ended = |instance: &&str| {
        !end.consumers.values().any(|it| it.subscribes() && it.instance_id == Some(instance))
    };
    let is_deserted = (end.state, end.generation) == (Some(GroupState::PreparingRebalance), 0)
        && end.members.values().flatten().any(has_ended);
    (is_sent_away && is_deserted).then_some(Hazard::UpgradeBeforeFirstVote)
}

/// The members that took a static place, and with it a pattern or topics that their joins left null.
fn heirs<'a>(run: &Run<'_>, end: &'a Replay<'_>) -> Vec<&'a Standing> {
    let has_replaced = |id: &String| {
        let mut events = run.trace.steps.iter().flat_map(group_events);
        events
            .any(|it| matches!(it, GroupEvent::MemberReplaced { member_id, .. } if member_id == id))
    };
    let heirs = end.consumers.values().filter_map(|consumer| {
        let member = end.ledger.as_ref()?.members.get(consumer.answered_as.as_ref()?)?;
        let has_more = match consumer.pattern {
            None => member.pattern.is_some() && consumer.library != "librdkafka",
            Some(_) => !member.topics.is_empty() && consumer.library == "franz-go",
        };
        (has_more && has_replaced(&member.member_id)).then_some(member)
    });
    heirs.collect()
}
