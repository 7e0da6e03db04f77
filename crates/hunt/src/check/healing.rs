//! After healing the group is Stable and at rest. Its members are the consumers that run and
//! subscribe, and each subscribed partition is owned by one of its subscribers.

use groupscope_events::{GroupState, Millis};
use groupscope_wire::ApiKey;

use super::consumer;
use crate::hazards::{
    excuse_duel, excuse_fatal, excuse_gap, excuse_new_epochs, excuse_stranded, excuse_unowned,
    excuse_unrest, excuse_unwanted_target,
};
use crate::judgement::Reporter;
use crate::last_plan::Plan;
use crate::replay::{Replay, each};
use crate::run::Run;

/// A group that rebalances for ever is Stable now and then.
const AT_REST_MS: Millis = 5_000;

pub(super) fn check(run: &Run<'_>, report: &mut Reporter<'_>) {
    let (mut end, end_ms) = (Replay::default(), run.trace.end_ms);
    run.trace.steps.iter().for_each(|step| end.apply(run.trace, step));
    excuse_shut_out(run, &mut end, report);
    let subscribers = end.consumers.values().filter(|it| it.subscribes()).count();
    let rest = check_rest(run, &end, subscribers);
    let stranded = rest.as_ref().err().and_then(|_| excuse_stranded(run, &end));
    if let Err(message) = check_members(&end, subscribers) {
        let excuse = stranded.or_else(|| excuse_duel(run, &end));
        return report.fail_unless(excuse, end_ms, rest.err().unwrap_or(message));
    }
    if let (Err(message), Some(_)) = (&rest, stranded) {
        return report.fail_unless(stranded, end_ms, message.clone());
    }
    // Nobody owns anything for long in a group that never rests, so its last plan is judged.
    let last_plan = || Plan::last(run).filter(|_| end.ledger.is_none());
    let (mut restless_plan, restless_ledger) =
        (None, end.ledger.as_ref().filter(|_| rest.is_err()));
    if let Err(message) = rest {
        restless_plan = last_plan();
        let excuse = restless_plan.as_ref().and_then(|plan| excuse_unrest(plan, &end));
        let excuse = excuse.or_else(|| excuse_new_epochs(run, restless_ledger?));
        let excuse = excuse.or_else(|| excuse_unwanted_target(run, &end));
        report.fail_unless(excuse, end_ms, message);
        if excuse.is_none() {
            return;
        }
    }
    for (&topic, &count) in &end.topics {
        let subscribers: Vec<_> = end.consumers.values().filter(|it| it.wants(topic)).collect();
        for number in (0..count).filter(|_| !subscribers.is_empty()) {
            let partition = (topic, number);
            report.count(match end.ledger {
                Some(_) => "KIP-848: partitions after healing",
                None => "partitions after healing",
            });
            if let Some(plan) = &restless_plan {
                if !plan.gives(partition) {
                    report.fail(end_ms, format!("the last assignment leaves out {topic}-{number}"));
                }
            } else if let Some(ledger) = restless_ledger {
                if !ledger.members.values().any(|it| each(&it.target).any(|it| it == partition)) {
                    let message = format!("the last target leaves out {topic}-{number}");
                    report.fail_unless(excuse_gap(run, &end, partition), end_ms, message);
                }
            } else if !subscribers.iter().any(|it| it.held.contains(&partition)) {
                let excuse = last_plan().and_then(|plan| excuse_unowned(&plan, &end, partition));
                let excuse = excuse_gap(run, &end, partition).or(excuse);
                let message = format!("no subscriber owns {topic}-{number}");
                report.fail_unless(excuse, end_ms, message);
            }
        }
    }
}

/// The Go clients try for ever where the others give up. Those that are refused for a reason that
/// would excuse giving up no longer count.
fn excuse_shut_out(run: &Run<'_>, end: &mut Replay<'_>, report: &mut Reporter<'_>) {
    end.consumers.retain(|name, consumer| {
        let mut calls = run.calls.iter().rev().filter(|it| run.sender(it) == *name);
        let is_join = |api| matches!(api, ApiKey::JOIN_GROUP | ApiKey::CONSUMER_GROUP_HEARTBEAT);
        let persists = matches!(consumer.library, "sarama" | "franz-go") && consumer.subscribes();
        let last = calls.find(|it| persists && is_join(it.asked.api) && it.reply().is_some());
        let Some(hazard) = last.and_then(|it| excuse_fatal(run, it)) else { return true };
        report.fail_unless(Some(hazard), run.trace.end_ms, format!("{name} is refused for ever"));
        false
    });
}

fn check_members(end: &Replay<'_>, subscribers: usize) -> Result<(), String> {
    let mut consumers = end.consumers.iter();
    if let Some((name, _)) = consumers.find(|(_, it)| !it.subscribes() && !it.held.is_empty()) {
        return Err(format!("{name} owns partitions, but subscribes to nothing"));
    }
    match end.members.len() {
        size if size == subscribers => Ok(()),
        size => {
            Err(format!("the group's size is {size}, but its subscribers number {subscribers}"))
        }
    }
}

fn check_rest(run: &Run<'_>, end: &Replay<'_>, subscribers: usize) -> Result<(), String> {
    if let Some(ledger) = &end.ledger {
        consumer::healing::check_rest(run, end, ledger, AT_REST_MS)?;
    }
    let classic = end.consumers.iter().filter(|(_, it)| it.subscribes() && end.ledger.is_none());
    for (name, consumer) in classic {
        let is_member = consumer.title.as_ref().is_some_and(|(id, generation)| {
            end.members.contains_key(id.as_str()) && *generation == end.generation
        });
        if !is_member {
            return Err(format!("{name} has no assignment of generation {}", end.generation));
        }
    }
    let state = end.state.unwrap_or(GroupState::Empty);
    if state != if subscribers == 0 { GroupState::Empty } else { GroupState::Stable } {
        return Err(format!("the group is {}", state.name()));
    }
    match run.calls_of(ApiKey::JOIN_GROUP).rfind(|it| end.consumers.contains_key(run.sender(it))) {
        Some(join) if join.at_ms + AT_REST_MS > run.trace.end_ms => {
            Err(format!("{} is still joining", run.sender(join)))
        }
        _ => Ok(()),
    }
}
