//! A group that goes round and round: in its rebalances, or over the same records.

use groupscope_events::{GroupEvent, Millis};
use groupscope_sorted::SortedMap;
use groupscope_wire::{ApiKey, Direction, ErrorCode};

use super::facts::{Facts, times};
use super::library::{Library, STRATEGY};
use super::{Finding, FindingKind, Severity, partial};
use crate::{Cause, ClientId, Happening, Origin, Rebalance, Start, words};

/// How many rebalances one member must set off, unprompted, to make a loop.
pub(super) const LOOP_ROUNDS: usize = 4;
/// Rebalances further apart than this are separate mishaps.
pub(super) const MAX_GAP_MS: Millis = 20 * 60_000;
/// The default of `message.max.bytes`.
const RECORD_LIMIT_BYTES: usize = 1_048_588;
/// An import does not show the limit, and no real broker has one this low.
const LEAST_LIKELY_LIMIT_BYTES: usize = 4096;

type Round<'a> = (&'a Rebalance, &'a Start);

pub(super) fn no_progress(facts: &Facts, found: &[Finding]) -> Option<Finding> {
    let verdict = facts.records?.no_progress.as_ref()?;
    let title = format!("No progress on {}", words::partitions(&verdict.partitions));
    let mut finding = Finding::new(FindingKind::NoProgress, Severity::Error, title);
    let clause = format!(
        "the group reached records that it then handed out {} more times. No commit got past them.",
        verdict.redeliveries
    );
    facts.cite(&mut finding, facts.trace.step_at(verdict.since_ms), &clause);
    let commits = facts.flow.commit_counts();
    finding.say(format!(
        "In all, {} commits were accepted and {} failed, and {} records were processed again.",
        commits.accepted,
        commits.refused + commits.withheld,
        facts.records?.duplicates
    ));
    if !take_cure(&mut finding, found) {
        finding.advise("Each owner loses the partition before it commits. Take fewer records at a time, and commit after each batch.");
        finding.set("max.poll.records", &1);
        finding.set("commit", &"sync");
    }
    Some(finding)
}

/// Takes over the advice of the finding that names the cause, if there is one.
fn take_cure(symptom: &mut Finding, found: &[Finding]) -> bool {
    use FindingKind::{
        CommitRefused, DuplicateInstanceId, HeartbeatsStopped, PollIntervalExceeded,
    };
    let cause = found.iter().find(|it| {
        matches!(
            it.kind,
            DuplicateInstanceId | PollIntervalExceeded | HeartbeatsStopped | CommitRefused
        ) && it.severity != Severity::Note
    });
    let Some(cause) = cause else { return false };
    symptom.say(format!("Its cause is another finding: {}.", cause.title));
    symptom.advice.clone_from(&cause.advice);
    symptom.changes.clone_from(&cause.changes);
    true
}

/// The longest run of rebalances that one member set off while nothing was done to it.
fn longest_run<'a>(facts: &Facts<'a>) -> Vec<Round<'a>> {
    // A run is there once the rebalance that the last happening explains has been seen.
    let mut runs: SortedMap<Option<ClientId>, Vec<Round>> = SortedMap::new();
    let (mut longest, mut second_rounds) = (Vec::new(), Vec::new());
    let mut happenings = facts.happenings.iter().peekable();
    for rebalance in facts.analysis.rebalances() {
        let Some(start) = &rebalance.start else { continue };
        while let Some(&(_, client, happening)) = happenings.next_if(|it| it.0 <= start.step) {
            match (client, happening) {
                (
                    _,
                    Happening::Rollout(_)
                    | Happening::Recognized { .. }
                    | Happening::Tampered { .. },
                ) => continue,
                (None, _) => runs.clear(),
                _ => drop(runs.remove(&client)),
            }
            second_rounds.clear();
        }
        let client = start.trigger.as_ref().and_then(|id| facts.end.client_of(id));
        let run = match start.cause {
            Cause::CooperativeSecondRound => &mut second_rounds,
            Cause::SubscriptionChanged | Cause::PartitionsChanged | Cause::Forced => continue,
            cause if client.is_none() && cause != Cause::StoreFailed => continue,
            _ => {
                second_rounds.clear();
                let Some(run) = runs.get_mut(&client) else {
                    runs.insert(client, Vec::new());
                    continue;
                };
                run
            }
        };
        if run
            .last()
            .is_some_and(|last: &Round| start.at_ms.saturating_sub(last.1.at_ms) > MAX_GAP_MS)
        {
            run.clear();
        }
        run.push((rebalance, start));
        if run.len() > longest.len() {
            // A run that already is the longest need not be copied again.
            let is_same = longest.first().is_some_and(|it: &Round| it.1.step == run[0].1.step);
            if is_same { longest.push((rebalance, start)) } else { longest.clone_from(run) }
        }
    }
    longest
}

pub(super) fn rebalance_loop(facts: &Facts, found: &[Finding]) -> Option<Finding> {
    let is_logged = facts.trace.origin == Some(Origin::Logs);
    let bounds = match is_logged {
        true => partial::longest_run(facts),
        false => match longest_run(facts)[..] {
            ref run @ [first, .., last] if run.len() >= LOOP_ROUNDS => {
                Some((first.1.step, last.1.step))
            }
            _ => None,
        },
    };
    let Some((from, to)) = bounds else {
        // A client that takes the error for fatal goes round only as its process is restarted.
        let stored =
            facts.group_events.iter().rfind(|it| matches!(it.1, GroupEvent::Stabilized { .. }));
        let title = "The group cannot finish a rebalance".to_owned();
        let mut finding = Finding::new(FindingKind::RebalanceLoop, Severity::Error, title);
        return hint_at_size(facts, &mut finding, stored.map_or(0, |it| it.0)).then_some(finding);
    };
    let name = |it: &Start| {
        it.trigger
            .as_ref()
            .map_or("a member", |id| facts.analysis.name_of(facts.trace, id))
            .to_owned()
    };
    let is_within = |start: &Start| (from..=to).contains(&start.step);
    let rebalances = facts.analysis.rebalances().iter();
    let opening = rebalances.clone().find(|it| it.start.as_ref().is_some_and(is_within));
    let mut rounds = match is_logged {
        true => facts.starts(),
        false => rebalances.filter_map(|it| Some((it.generation, it.start.as_ref()?))).collect(),
    };
    rounds.retain(|it| is_within(it.1));
    let (first, last) = (rounds.first()?.1, rounds.last()?.1);
    let mut title = format!("A rebalance loop: {}", words::count(rounds.len(), "rebalance"));
    if !facts.trace.is_untimed {
        title += &format!(" in {}", words::span(last.at_ms.saturating_sub(first.at_ms)));
    }
    let mut finding = Finding::new(FindingKind::RebalanceLoop, Severity::Error, title);
    facts.cite(
        &mut finding,
        first.step,
        &format!("it began: {}.", first.cause.describe(&name(first))),
    );
    let verdict = match facts.trace.origin {
        None => "No start, stop or fault explains these.",
        Some(_) => "The input shows no start or stop that explains these.",
    };
    let clause = format!("{}. {verdict}", last.cause.describe(&name(last)));
    facts.cite(&mut finding, last.step, &clause);
    let row = |(generation, start): &(i32, &Start)| {
        vec![
            if *generation < 0 { words::UNKNOWN.to_owned() } else { generation.to_string() },
            facts.time(start.at_ms),
            start.cause.describe(&name(start)),
        ]
    };
    let counter = if opening.is_some_and(|it| it.is_kip848) { "epoch" } else { "generation" };
    finding.tabulate(&[counter, "started", "cause"], rounds.iter().map(row).collect());
    if hint_at_size(facts, &mut finding, first.step) {
        return Some(finding);
    }
    let culprit =
        last.trigger.as_ref().and_then(|id| facts.end.consumers.get(&facts.end.client_of(id)?));
    if last.cause == Cause::AssignmentRefused {
        finding.say(
            "It is given a topic that it does not subscribe to, refuses that, and joins again.",
        );
        if opening.and_then(|it| it.protocol.as_deref()) == Some("sticky") {
            finding.advise(
                "sticky keeps handing it a partition of a topic that it has dropped. \
                 Restart it, which clears its claim, or use range.",
            );
            finding.set(STRATEGY, &"range");
        } else {
            finding.advise("Subscribe every member to the same topics, or give each subscription a group id of its own.");
        }
    } else if !take_cure(&mut finding, found) {
        let is_java = culprit.is_some_and(|it| Library::of(it) == Library::Java);
        finding.advise(&format!("The {} does not show why.", facts.source()));
        finding.advise(match is_java {
            true => "The member's log gives a reason on each line with \"Request joining group\".",
            false => "Look in that member's log just before each of these times.",
        });
    }
    Some(finding)
}

/// Says what a SyncGroup that got -1 after step `since` most likely means, if there is one.
fn hint_at_size(facts: &Facts, finding: &mut Finding, since: usize) -> bool {
    let refusals = facts.refusals.iter().filter(|(step, it)| {
        *step >= since
            && (it.api, it.error) == (ApiKey::SYNC_GROUP, ErrorCode::UNKNOWN_SERVER_ERROR)
    });
    let Some(&(step, reply)) = refusals.clone().next() else { return false };
    let size = |it: &crate::Message| it.bytes.as_ref().map_or(0, |bytes| bytes.len());
    let requests = facts.syncs.iter().filter(|it| it.1.direction == Direction::Request);
    let assignments = requests.map(|it| size(it.1)).max().unwrap_or(0);
    let joins = facts.trace.steps[..step].iter().filter_map(|it| it.message());
    let joins =
        joins.filter(|it| it.api == ApiKey::JOIN_GROUP && it.direction == Direction::Response);
    let subscriptions = joins
        .filter(|it| facts.end.consumers.contains_key(&it.client))
        .map(size)
        .max()
        .unwrap_or(0);
    let is_small = assignments > 0 && assignments + subscriptions < LEAST_LIKELY_LIMIT_BYTES;
    if is_small && facts.trace.origin.is_some() {
        return false;
    }
    let clause = format!(
        "{}'s SyncGroup got {}, which came {}.",
        facts.name(reply.client),
        reply.error,
        times(refusals.count())
    );
    facts.cite(finding, step, &clause);
    if assignments > 0 {
        finding.say(format!(
            "The leader's SyncGroup is {assignments} bytes, and the members' subscriptions are \
             {subscriptions}. The broker stores both in one record."
        ));
    }
    finding.advise(&format!(
        "Kafka answers -1 when the group's record is over the size limit of __consumer_offsets, \
         {RECORD_LIMIT_BYTES} bytes by default. If the broker's log says so, raise max.message.bytes on \
         that topic or message.max.bytes on the broker, or split the group."
    ));
    finding.set_on_broker(
        "message.max.bytes",
        &RECORD_LIMIT_BYTES.max(2 * (assignments + subscriptions)),
    );
    true
}
