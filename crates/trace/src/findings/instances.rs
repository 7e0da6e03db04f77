//! Two processes with one instance id.

use groupscope_events::GroupEvent;
use groupscope_sorted::SortedMap;
use groupscope_wire::{ErrorCode, Request};

use super::facts::{Facts, times};
use super::library::{INSTANCE_ID, Library};
use super::{Finding, FindingKind, Severity};
use crate::{ClientId, Happening, Message, RolloutStage, words};

/// One member id taking another's place.
struct Takeover<'a> {
    step: usize,
    instance_id: &'a str,
    old_id: &'a str,
    new_id: &'a str,
}

const HEADINGS: [&str; 4] = ["instance id", "consumer", "member id", "what happened"];

pub(super) fn duplicate(facts: &Facts) -> Option<Finding> {
    fenced(facts).or_else(|| unreleased(facts))
}

/// The newcomer wins. A takeover alone is only a restart: the old process must still be asking.
fn fenced(facts: &Facts) -> Option<Finding> {
    let mut takeovers = SortedMap::new();
    for &(step, event) in &facts.group_events {
        if let GroupEvent::MemberReplaced { old_id, member_id, instance_id } = event {
            takeovers
                .insert(old_id.as_str(), Takeover { step, instance_id, old_id, new_id: member_id });
        }
    }
    let mut clashes: Vec<(Takeover, usize, &Message)> = Vec::new();
    let refusals =
        || facts.refusals.iter().filter(|it| it.1.error == ErrorCode::FENCED_INSTANCE_ID);
    for &(step, reply) in refusals() {
        let takeover = sender_id(facts, step, reply).and_then(|id| takeovers.remove(id.as_str()));
        clashes.extend(takeover.filter(|it| it.step <= step).map(|it| (it, step, reply)));
    }
    let (first, step, reply) = clashes.first()?;
    let name = |id: &str| facts.analysis.name_of(facts.trace, id).to_owned();
    let (winner, loser) = (name(first.new_id), facts.name(reply.client));
    let mut finding = begin(first.instance_id);
    let clause = format!(
        "{winner} joined as {}, and took the place of member {}.",
        first.instance_id,
        words::short_id(first.old_id)
    );
    facts.cite(&mut finding, first.step, &clause);
    let fate = if facts.failed_at(reply.client, *step) { ", and it ended" } else { "" };
    let clause = format!(
        "{loser} was still running as that member. Its {} got {}{fate}.",
        reply.api, reply.error
    );
    facts.cite(&mut finding, *step, &clause);
    finding.say(format!(
        "The newcomer always wins, so processes that restart fence each other in turn. The error came {}.",
        times(refusals().count())
    ));
    let row = |(it, ..): &(Takeover, usize, &Message)| {
        let at = facts.time(facts.at_ms(it.step));
        let fate =
            format!("fenced by {} ({}) at {at}", name(it.new_id), words::short_id(it.new_id));
        vec![it.instance_id.to_owned(), name(it.old_id), words::short_id(it.old_id), fate]
    };
    finding.tabulate(&HEADINGS, clashes.iter().map(row).collect());
    advise(facts, &mut finding, reply.client, first.instance_id);
    Some(finding)
}

/// The member id that the refused request stood for.
fn sender_id(facts: &Facts, step: usize, reply: &Message) -> Option<String> {
    let id = match facts.request_of(reply) {
        Some(Request::Heartbeat(it)) => it.member_id,
        Some(Request::JoinGroup(it)) => it.member_id,
        Some(Request::SyncGroup(it)) => it.member_id,
        Some(Request::OffsetCommit(it)) => it.member_id,
        Some(Request::ConsumerGroupHeartbeat(it)) => it.member_id,
        _ => String::new(),
    };
    if !id.is_empty() {
        return Some(id);
    }
    let asked = reply.request.map_or(step, |request| request + 1);
    facts.before(asked).consumers.get(&reply.client)?.member_id.clone()
}

/// Under KIP-848 the holder wins, even if it is dead.
fn unreleased(facts: &Facts) -> Option<Finding> {
    let refusals =
        || facts.refusals.iter().filter(|it| it.1.error == ErrorCode::UNRELEASED_INSTANCE_ID);
    let &(step, reply) = refusals().next()?;
    let now = facts.before(reply.request.unwrap_or(step));
    let instance_id = now.consumers.get(&reply.client)?.instance_id()?;
    let holder = now.members.iter().find(|member| {
        member.standing.as_ref().is_some_and(|it| it.instance_id.as_deref() == Some(instance_id))
    })?;
    let (who, holder_name) =
        (facts.name(reply.client), facts.analysis.name_of(facts.trace, &holder.id));
    let mut finding = begin(instance_id);
    let fate = if facts.failed_at(reply.client, step) { ", and ended" } else { "" };
    facts.cite(
        &mut finding,
        step,
        &format!("{who} asked to join as {instance_id}, got {}{fate}.", reply.error),
    );
    finding.say(format!(
        "Under KIP-848 the newcomer loses: the id stays with its member until that leaves or its \
         session expires. The error came {}.",
        times(refusals().count())
    ));
    let row = |name: &str, id: &str, fate: &str| {
        [instance_id, name, id, fate].map(str::to_owned).to_vec()
    };
    finding.tabulate(
        &HEADINGS,
        vec![row(holder_name, &holder.id, "kept it"), row(who, "-", "refused")],
    );
    let has_ended =
        holder.client.and_then(|it| now.consumers.get(&it)).is_some_and(|it| !it.is_running());
    // A server sees every process with one instance id as one consumer, so it cannot tell.
    if !facts.trace.is_observed && (has_ended || now.is_superseded(&holder.id)) {
        finding.title =
            format!("The instance id {instance_id} was still held by a process that had died");
        finding.advise(
            "Close the consumer before its process ends, or wait for group.consumer.session.timeout.ms \
             before starting it again. Without an instance id, a new process joins at once.",
        );
        finding.unset(INSTANCE_ID);
    } else {
        advise(facts, &mut finding, reply.client, instance_id);
    }
    Some(finding)
}

pub(super) fn begin(instance_id: &str) -> Finding {
    let title = match instance_id {
        "" => "Two processes use one instance id".to_owned(),
        _ => format!("Two processes use the instance id {instance_id}"),
    };
    Finding::new(FindingKind::DuplicateInstanceId, Severity::Error, title)
}

pub(super) fn advise(facts: &Facts, finding: &mut Finding, client: ClientId, instance_id: &str) {
    let key =
        facts.end.consumers.get(&client).map_or(INSTANCE_ID, |it| Library::of(it).key(INSTANCE_ID));
    let is_surge = facts.happenings.iter().any(|it| {
        matches!(it.2, Happening::Rollout(RolloutStage::Surging { shared_instance_id: Some(id), .. }) if id == instance_id)
    });
    if is_surge {
        finding.advise(&format!(
            "The rollout starts each new process beside the old one. Turn surge off, so that the old \
             one ends first, or do without {key}."
        ));
        finding.unset(INSTANCE_ID);
    } else {
        finding.advise(&format!(
            "Give each consumer its own {key}, one that survives a restart, such as its pod's name \
             in a StatefulSet, and end a process before its successor starts."
        ));
        finding.set(INSTANCE_ID, &"{name}");
    }
}
