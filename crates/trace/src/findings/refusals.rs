//! A setting or a protocol that the broker will not have.

use groupscope_events::MemberEvent;
use groupscope_wire::{ApiKey, ErrorCode, Request, Response};

use super::assignors::{is_inconsistent, is_kept_out_by_policy};
use super::facts::Facts;
use super::library::{Library, REMOTE_ASSIGNOR, SESSION, setting};
use super::{Finding, FindingKind, Severity};
use crate::{ClientId, Consumer, Message};

const PROTOCOL: &str = "group.protocol";
const POLICY: &str = "group.consumer.migration.policy";
const INVALID_PATTERN: ErrorCode = ErrorCode(128);
const MAX_QUOTED_CHARS: usize = 300;

pub(super) fn settings(facts: &Facts, found: &mut Vec<Finding>) {
    for error in [
        ErrorCode::INVALID_SESSION_TIMEOUT,
        ErrorCode::GROUP_MAX_SIZE_REACHED,
        ErrorCode::UNSUPPORTED_ASSIGNOR,
        INVALID_PATTERN,
    ] {
        found.extend(by_broker(facts, error));
    }
}

fn by_broker(facts: &Facts, error: ErrorCode) -> Option<Finding> {
    let refusals = || facts.refusals.iter().filter(|it| it.1.error == error);
    let &(step, reply) = refusals().next()?;
    let now = facts.before(step);
    let consumer = now.consumers.get(&reply.client)?;
    let mut finding = Finding::new(FindingKind::SettingRefused, Severity::Error, String::new());
    cite_refusal(facts, &mut finding, step, reply);
    let what = match error {
        ErrorCode::INVALID_SESSION_TIMEOUT => {
            let key = Library::of(consumer).key(SESSION);
            if let Some(ms) = consumer.setting_ms(SESSION) {
                finding.say(format!("It asked for a session of {ms} ms."));
                if !(6000..=1_800_000).contains(&ms) {
                    finding.set(SESSION, &ms.clamp(6000, 1_800_000));
                }
            }
            finding.advise(&format!(
                "Keep {key} between the broker's group.min.session.timeout.ms and \
                 group.max.session.timeout.ms, which are 6000 and 1800000 by default."
            ));
            "its session timeout"
        }
        ErrorCode::GROUP_MAX_SIZE_REACHED => {
            let key = if now.is_kip848() { "group.consumer.max.size" } else { "group.max.size" };
            let size = now.members.len();
            let is_counted = facts.trace.origin.is_none();
            if is_counted {
                finding.say(format!("The group's size was {size}."));
            }
            finding.advise(&format!(
                "Run fewer consumers, or raise the broker's {key}. Leave room for a deploy: a \
                 process that was killed counts until its session expires."
            ));
            if is_counted {
                finding.set_on_broker(key, &(2 * now.consumers.len().max(size)));
            }
            "the group's size limit"
        }
        ErrorCode::UNSUPPORTED_ASSIGNOR => {
            finding.advise(&format!(
                "Remove {REMOTE_ASSIGNOR}, or name one of the broker's group.consumer.assignors. \
                 Client-side names such as cooperative-sticky mean nothing there."
            ));
            finding.unset(REMOTE_ASSIGNOR);
            "its server assignor"
        }
        _ => {
            finding.advise(
                "Write the pattern in RE2's syntax, which has no lookaround or back-references.",
            );
            "its pattern"
        }
    };
    let names = facts.names(&mut refusals().map(|it| it.1.client));
    finding.title = format!("The broker refused {names} over {what}");
    Some(finding)
}

fn cite_refusal(facts: &Facts, finding: &mut Finding, step: usize, reply: &Message) {
    let fate = if facts.failed_at(reply.client, step) { ", and it ended" } else { "" };
    let who = facts.name(reply.client);
    facts.cite(finding, step, &format!("{who}'s {} got {}{fate}.", reply.api, reply.error));
    if let Some(words) = brokers_words(reply) {
        finding.say(format!("The broker said: {words}"));
    }
}

fn brokers_words(reply: &Message) -> Option<String> {
    let Response::ConsumerGroupHeartbeat(body) = reply.response_body()? else { return None };
    let words = body.error_message.filter(|it| !it.is_empty())?;
    Some(words.chars().take(MAX_QUOTED_CHARS).collect())
}

pub(super) fn protocol(facts: &Facts) -> Option<Finding> {
    upgrade_refused(facts).or_else(|| classic_refused(facts)).or_else(|| not_offered(facts))
}

fn refusal(title: String) -> Finding {
    Finding::new(FindingKind::ProtocolRefused, Severity::Error, title)
}

fn upgrade_refused(facts: &Facts) -> Option<Finding> {
    let is_it = |reply: &Message| {
        reply.error == ErrorCode::GROUP_ID_NOT_FOUND
            && matches!(facts.request_of(reply), Some(Request::ConsumerGroupHeartbeat(it)) if it.member_epoch == 0)
    };
    let refusals = || facts.refusals.iter().filter(|it| is_it(it.1));
    let &(step, reply) = refusals().next()?;
    let names = facts.names(&mut refusals().map(|it| it.1.client));
    let mut finding =
        refusal(format!("The group cannot move to KIP-848 while it runs, and refused {names}"));
    cite_refusal(facts, &mut finding, step, reply);
    if brokers_words(reply).is_some_and(|it| it.contains("disabled") || it.contains(POLICY)) {
        finding.advise(&format!("Set the broker's {POLICY} to bidirectional or upgrade."));
        finding.set_on_broker(POLICY, &"bidirectional");
    } else {
        finding.advise(
            "A running group moves only if the broker can read every member's subscription and \
             assignment, and no assignment carries user data. First move the members to a plain \
             assignor such as range.",
        );
    }
    finding.advise("An empty group can always change: stop every member and then start them all.");
    Some(finding)
}

fn classic_refused(facts: &Facts) -> Option<Finding> {
    let refusals = || facts.refusals.iter().filter(|it| is_inconsistent(it.1));
    let &(step, reply) = refusals().next()?;
    is_kept_out_by_policy(&facts.before(reply.request.unwrap_or(step)), reply.client)
        .then_some(())?;
    let names = facts.names(&mut refusals().map(|it| it.1.client));
    let mut finding =
        refusal(format!("The KIP-848 group takes no classic members, and refused {names}"));
    cite_refusal(facts, &mut finding, step, reply);
    finding.say("Its assignors do not clash with any member's, which leaves the migration policy.");
    finding.advise(&format!(
        "Set the broker's {POLICY} to bidirectional, or stop every member before going back to classic."
    ));
    finding.set_on_broker(POLICY, &"bidirectional");
    Some(finding)
}

/// The heartbeat is refused, or the client does not find it among the broker's APIs.
fn not_offered(facts: &Facts) -> Option<Finding> {
    let is_it = |it: &Message| {
        (it.api, it.error) == (ApiKey::CONSUMER_GROUP_HEARTBEAT, ErrorCode::UNSUPPORTED_VERSION)
    };
    let mut sightings: Vec<(usize, ClientId)> =
        facts.refusals.iter().filter(|it| is_it(it.1)).map(|it| (it.0, it.1.client)).collect();
    for client in facts.clients() {
        let gave_up = facts.events_of(client).iter().find(|it| {
            matches!(it.1, MemberEvent::Failed { message, .. } if message.contains("not offer the consumer protocol"))
        });
        sightings.extend(gave_up.map(|it| (it.0, client)));
    }
    let &(step, client) = sightings.first()?;
    let names = facts.names(&mut sightings.iter().map(|it| it.1));
    let mut finding = refusal(format!("The broker does not offer KIP-848, and refused {names}"));
    match facts.trace.steps[step].message().filter(|it| is_it(it)) {
        Some(reply) => cite_refusal(facts, &mut finding, step, reply),
        None => {
            let clause = format!(
                "{} found no ConsumerGroupHeartbeat among the broker's APIs, and ended.",
                facts.name(client)
            );
            facts.cite(&mut finding, step, &clause);
        }
    }
    let fell_back = |it: &Consumer| it.is_running() && setting(it, PROTOCOL) != "consumer";
    if sightings.iter().all(|it| facts.end.consumers.get(&it.1).is_some_and(fell_back)) {
        finding.severity = Severity::Warning;
        finding.say("It went on with the classic protocol.");
    }
    finding.advise(
        "KIP-848 needs Kafka 4 with the feature group.version at 1: run kafka-features.sh upgrade \
         --feature group.version=1. Until then, keep group.protocol at classic. Under KIP-848, Java \
         and librdkafka also refuse to start with session.timeout.ms, heartbeat.interval.ms or \
         partition.assignment.strategy.",
    );
    finding.set_on_broker("group.version", &1);
    Some(finding)
}
