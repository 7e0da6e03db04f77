//! After healing the group is Stable and at rest. Its members are the consumers that run and
//! subscribe, and each subscribed partition is owned by one of its subscribers.

use groupscope_events::{GroupState, Millis};
use groupscope_wire::ApiKey;

use super::Run;
use super::last_plan::Plan;
use crate::Verdict;
use crate::replay::Replay;

/// A group that rebalances for ever is Stable now and then.
const AT_REST_MS: Millis = 5_000;

pub(super) fn check(run: &Run<'_>, verdict: &mut Verdict) {
    let (mut end, end_ms) = (Replay::default(), run.trace.end_ms);
    run.trace.steps.iter().for_each(|step| end.apply(run.trace, step));
    if let Err(message) = check_membership(run, &end) {
        let excuse = Plan::last(run).and_then(|plan| plan.excuse_unrest(&end));
        return verdict.fail_unless(excuse, end_ms, message);
    }
    for (&topic, &count) in &end.topics {
        let subscribers: Vec<_> = end.consumers.values().filter(|it| it.wants(topic)).collect();
        for number in (0..count).filter(|_| !subscribers.is_empty()) {
            let partition = (topic, number);
            verdict.count("partitions after healing");
            if !subscribers.iter().any(|it| it.held.contains(&partition)) {
                let excuse = Plan::last(run).and_then(|plan| plan.excuse_unowned(&end, partition));
                let message = format!("no subscriber owns {topic}-{number}");
                verdict.fail_unless(excuse, end_ms, message);
            }
        }
    }
}

fn check_membership(run: &Run<'_>, end: &Replay<'_>) -> Result<(), String> {
    let mut subscribers = 0;
    for (name, consumer) in &end.consumers {
        let is_member = consumer.title.as_ref().is_some_and(|(id, generation)| {
            end.members.contains_key(id.as_str()) && *generation == end.generation
        });
        match consumer.topics {
            [] if consumer.held.is_empty() => {}
            [] => return Err(format!("{name} owns partitions, but subscribes to nothing")),
            _ if is_member => subscribers += 1,
            _ => return Err(format!("{name} has no assignment of generation {}", end.generation)),
        }
    }
    if end.members.len() != subscribers {
        return Err(format!("{} members stand for {subscribers} consumers", end.members.len()));
    }
    let state = end.state.unwrap_or(GroupState::Empty);
    if state != if subscribers == 0 { GroupState::Empty } else { GroupState::Stable } {
        return Err(format!("the group is {}", state.name()));
    }
    match run.exchanges_of(ApiKey::JOIN_GROUP).next_back() {
        Some(join) if join.at_ms + AT_REST_MS > run.trace.end_ms => {
            Err(format!("{} is still joining", run.sender(join)))
        }
        _ => Ok(()),
    }
}
