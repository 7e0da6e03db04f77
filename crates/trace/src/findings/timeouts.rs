//! Members that lose their place because the application is busy.

use groupscope_events::{GroupEvent, LeaveReason, MemberEvent, Millis, Removal};
use groupscope_sorted::{SortedMap, SortedSet};
use groupscope_wire::ErrorCode;

use super::facts::{Facts, times};
use super::library::{Library, MAX_POLL, SESSION, setting};
use super::{Finding, FindingKind, Severity};
use crate::{Cause, ClientId, CommitOutcome, Consumer, Happening, Origin, words};

/// The most removals of one kind that are looked into, since each takes a replay.
const MAX_EXAMINED: usize = 200;
/// The longest that librdkafka and, by default, a broker's session allow.
const MAX_POLL_MS: Millis = 86_400_000;
const MAX_SESSION_MS: Millis = 1_800_000;

/// A member that was dropped, and how it stood just before.
struct Dropout {
    step: usize,
    client: ClientId,
    consumer: Consumer,
}

/// The members that the coordinator removed for one of these reasons while their process was in reach.
fn removed_alive(facts: &Facts, reasons: &[Removal]) -> Vec<Dropout> {
    let removals = facts.group_events.iter().filter_map(|&(step, event)| match event {
        GroupEvent::MemberRemoved { member_id, why } if reasons.contains(why) => {
            Some((step, member_id))
        }
        _ => None,
    });
    let alive = removals.take(MAX_EXAMINED).filter_map(|(step, id)| {
        let client = facts.end.client_of(id)?;
        let consumer = facts.before(step).consumers.remove(&client)?;
        let is_in_reach = consumer.is_running() && !consumer.cut_off && !consumer.disconnected;
        let session_ms = consumer.setting_ms(SESSION).unwrap_or(0);
        let was_cut_off = facts.happenings.iter().any(|&(at, who, what)| {
            (who, what) == (Some(client), &Happening::Reconnected)
                && at < step
                && facts.at_ms(at).saturating_add(session_ms) >= facts.at_ms(step)
        });
        let is_its_own = consumer.member_id.as_ref() == Some(id) && consumer.leaving.is_none();
        (is_in_reach && is_its_own && !was_cut_off).then_some(Dropout { step, client, consumer })
    });
    alive.collect()
}

/// How long the stall that the consumer is in lasts in all.
fn stall_ms(facts: &Facts, drop: &Dropout) -> Option<Millis> {
    let (mut from_ms, mut to_ms) = (0, 0);
    for &(step, client, happening) in facts.happenings.iter().take_while(|it| it.0 <= drop.step) {
        if let (true, Happening::Stalled { until_ms }) = (client == Some(drop.client), happening) {
            from_ms = if facts.at_ms(step) > to_ms { facts.at_ms(step) } else { from_ms };
            to_ms = *until_ms;
        }
    }
    drop.consumer.stalled.then(|| to_ms.saturating_sub(from_ms))
}

/// Twice the work, in whole seconds.
fn roomy_ms(work_ms: Millis, most_ms: Millis) -> Millis {
    work_ms.div_ceil(500).saturating_mul(1000).min(most_ms)
}

pub(super) fn missed_polls(facts: &Facts) -> Option<Finding> {
    let mut misses: Vec<(usize, ClientId)> = Vec::new();
    for client in facts.clients() {
        let is_miss = |it: &&(usize, &MemberEvent)| {
            *it.1 == MemberEvent::Leaving(LeaveReason::PollIntervalExceeded)
        };
        misses.extend(facts.events_of(client).iter().filter(is_miss).map(|it| (it.0, client)));
    }
    // A broker's log has only the reason that the member gave for leaving, and maybe no client.
    let mut strangers: Vec<(usize, String)> = Vec::new();
    let own_words: SortedSet<ClientId> = misses.iter().map(|it| it.1).collect();
    for (_, start) in facts.starts().iter().filter(|it| it.1.cause == Cause::PollIntervalExceeded) {
        let id = start.trigger.as_deref();
        match id.and_then(|id| facts.end.client_of(id)) {
            Some(client) if own_words.contains(&client) => {}
            Some(client) => misses.push((start.step, client)),
            None => strangers.push((start.step, id.map_or("a member".to_owned(), words::short_id))),
        }
    }
    let has_left = !(misses.is_empty() && strangers.is_empty());
    if !has_left {
        let late = removed_alive(facts, &[Removal::MissedJoin, Removal::MissedRevocation]);
        misses.extend(late.iter().map(|it| (it.step, it.client)));
    }
    groupscope_sorted::sort_by(&mut misses, |a, b| a.0.cmp(&b.0));
    let (step, client, who) = match misses.first() {
        Some(&(step, client)) => (step, client, facts.name(client)),
        None => strangers.first().map(|it| (it.0, ClientId(usize::MAX), it.1.as_str()))?,
    };
    let known = facts.before(step).consumers.remove(&client);
    let consumer = known.or_else(|| facts.end.consumers.get(&client).cloned());
    let consumer = consumer.unwrap_or_else(|| Consumer::new("", &[], &SortedMap::new()));
    let drop = Dropout { step, client, consumer };
    let key = Library::of(&drop.consumer).key(MAX_POLL);
    let clients: SortedSet<ClientId> = misses.iter().map(|it| it.1).collect();
    let ids: SortedSet<String> = strangers.iter().map(|it| it.1.clone()).collect();
    let names = clients.iter().map(|it| facts.name(*it)).chain(ids.iter().map(String::as_str));
    let (names, count) = (words::list(&names.collect::<Vec<_>>()), misses.len() + strangers.len());
    let title = format!("{key} is shorter than the work: {names} dropped out {}", times(count));
    let mut finding = Finding::new(FindingKind::PollIntervalExceeded, Severity::Warning, title);
    let limit = drop
        .consumer
        .setting_ms(MAX_POLL)
        .map(|ms| format!(" ({})", words::span(ms)))
        .unwrap_or_default();
    let clause = match has_left {
        true => format!("{who} had not polled for {key}{limit}, and gave up its place."),
        false => format!("{who} was removed, as it had held up a rebalance for {key}{limit}."),
    };
    facts.cite(&mut finding, step, &clause);
    advise_on_work(facts, &mut finding, &drop);
    tell_aftermath(facts, &mut finding, &drop);
    Some(finding)
}

/// The advice comes from the length of the work. The overrun that a client logs is only how late
/// its timer fired.
fn advise_on_work(facts: &Facts, finding: &mut Finding, drop: &Dropout) {
    let library = Library::of(&drop.consumer);
    let key = library.key(MAX_POLL);
    let limit_ms = drop.consumer.setting_ms(MAX_POLL).unwrap_or(Millis::MAX);
    let reading = facts.reading(drop.client, drop.step);
    let (record_us, batch) = reading.map_or((0, 1), |it| (it.process_us, it.batch));
    let (record_ms, batch_ms) = (record_us.div_ceil(1000), record_us.saturating_mul(batch) / 1000);
    let fewer = match library {
        Library::Java => "max.poll.records",
        _ => "the number of records that the application takes at a time",
    };
    if let Some(stall_ms) = stall_ms(facts, drop).filter(|ms| *ms >= limit_ms) {
        let wanted_ms = roomy_ms(stall_ms, MAX_POLL_MS);
        finding.say(format!("The application went {} without polling.", words::span(stall_ms)));
        finding.advise(&format!("Raise {key} to {wanted_ms} ms, which is twice that pause."));
        finding.set(MAX_POLL, &wanted_ms);
    } else if batch_ms < limit_ms {
        finding.say(format!(
            "The {} shows when the limit ran out, and not how long the work took.",
            facts.source()
        ));
        finding.advise(&format!(
            "Measure the longest time between two polls, rebalance callbacks included, and set {key} \
             well above it, or lower {fewer}. An overrun in the client's log is only how late its \
             timer noticed: adding that much will not help."
        ));
    } else if record_ms > limit_ms / 2 {
        let wanted_ms = roomy_ms(record_ms, MAX_POLL_MS);
        finding.say(format!("One record takes {}.", words::span(record_ms)));
        finding
            .advise(&format!("Raise {key} to {wanted_ms} ms, which is twice one record's time."));
        finding.set(MAX_POLL, &wanted_ms);
        if batch > 1 {
            finding.advise(&format!("Lower {fewer} to 1."));
            finding.set("max.poll.records", &1);
        }
    } else {
        let fitting = (limit_ms.saturating_mul(500) / record_us.max(1)).max(1);
        finding.say(format!(
            "One record takes {}, so the limit passes in any batch of over {}.",
            words::span(record_ms),
            fitting.saturating_mul(2)
        ));
        finding.advise(&format!("Lower {fewer} to {fitting}, which takes half of {key}."));
        finding.set("max.poll.records", &fitting);
    }
    if matches!(library, Library::Java | Library::Librdkafka) {
        finding.advise("Or pause the partitions, and keep polling while another thread works.");
    }
}

fn tell_aftermath(facts: &Facts, finding: &mut Finding, drop: &Dropout) {
    let who = facts.name(drop.client);
    let is_outcome = |it: &&(usize, &MemberEvent)| {
        matches!(it.1, MemberEvent::Assigned { .. } | MemberEvent::Failed { .. })
    };
    let outcome = facts.events_from(drop.client, drop.step).iter().find(is_outcome);
    let until = outcome.map_or(usize::MAX, |it| it.0);
    let failed_commit = facts.flow.commits().iter().find(|it| {
        it.client == drop.client
            && (drop.step..=until).contains(&it.step)
            && matches!(it.outcome, CommitOutcome::Refused(_) | CommitOutcome::Withheld)
    });
    if let Some(commit) = failed_commit {
        facts.cite(
            finding,
            commit.step,
            &format!("its commit failed ({}), so that work is done again.", commit.describe()),
        );
    }
    match outcome {
        Some(&(step, MemberEvent::Failed { .. })) => {
            facts.cite(finding, step, &format!("{who} ended on the error."));
            finding.severity = Severity::Error;
            if setting(&drop.consumer, "on_error") == "die" {
                finding.advise(
                    "The error is not fatal: catch it and poll again, and the consumer rejoins.",
                );
                finding.set("on_error", &"continue");
            }
        }
        Some(&(step, _)) => facts.cite(finding, step, &format!("{who} was back in the group.")),
        None => {}
    }
}

pub(super) fn stopped_heartbeats(facts: &Facts) -> Option<Finding> {
    let may_stop = |it: &Consumer| matches!(Library::of(it), Library::KafkaJs | Library::Unknown);
    facts.end.consumers.values().any(may_stop).then_some(())?;
    let comeback = |drop: &Dropout| {
        let mut later =
            facts.refusals[facts.refusals.partition_point(|it| it.0 < drop.step)..].iter();
        later
            .find(|it| it.1.client == drop.client)
            .filter(|it| it.1.error == ErrorCode::UNKNOWN_MEMBER_ID)
    };
    let record_ms = |drop: &Dropout| {
        facts.reading(drop.client, drop.step).map_or(0, |it| it.process_us.div_ceil(1000))
    };
    let mut drops = removed_alive(facts, &[Removal::SessionExpired]);
    drops.retain(|it| {
        let was_busy = match facts.trace.is_observed {
            true => comeback(it).is_some(),
            false => it.consumer.stalled || record_ms(it) > 0,
        };
        was_busy
            && may_stop(&it.consumer)
            && setting(&it.consumer, "heartbeat_in_handler") != "true"
    });
    let drop = drops.first()?;
    let (who, library) = (facts.name(drop.client), Library::of(&drop.consumer));
    let (key, names) = (library.key(SESSION), facts.names(&mut drops.iter().map(|it| it.client)));
    let title = format!(
        "Heartbeats stop while the application works: {names} dropped out {}",
        times(drops.len())
    );
    let mut finding = Finding::new(FindingKind::HeartbeatsStopped, Severity::Warning, title);
    let session_ms = drop.consumer.setting_ms(SESSION);
    let limit = session_ms.map(|ms| format!(" ({})", words::span(ms))).unwrap_or_default();
    let is_logged = facts.trace.origin == Some(Origin::Logs);
    let state = if is_logged { "" } else { " while still connected" };
    let clause = format!("{who} had sent no heartbeat for {key}{limit}, and was removed{state}.");
    facts.cite(&mut finding, drop.step, &clause);
    if let Some(&(step, reply)) = comeback(drop) {
        facts.cite(
            &mut finding,
            step,
            &format!("it spoke again, and its {} got {}.", reply.api, reply.error),
        );
    }
    if library != Library::KafkaJs {
        finding.title = format!(
            "Heartbeats stopped in a live process: {names} dropped out {}",
            times(drops.len())
        );
        finding.advise(&format!(
            "If this client heartbeats on the thread that processes records, yield to it more often. \
             Otherwise look for a pause of the whole process. Or raise {key} above the longest silence."
        ));
        if facts.trace.origin.is_some() {
            finding.advise("A break in the network would look the same.");
        }
        return Some(finding);
    }
    finding.say(
        "KafkaJS has no background heartbeat: it sends one only between calls of the handler.",
    );
    finding.advise("Call heartbeat() from the handler after each record. Raising rebalanceTimeout will not help.");
    finding.set("heartbeat_in_handler", &true);
    let longest_ms = record_ms(drop);
    if session_ms.is_some_and(|ms| longest_ms >= ms) {
        let wanted_ms = roomy_ms(longest_ms, MAX_SESSION_MS);
        finding.advise(&format!(
            "One record takes {}, so also raise {key} to {wanted_ms} ms.",
            words::span(longest_ms)
        ));
        finding.set(SESSION, &wanted_ms);
    }
    Some(finding)
}
