//! Commits that a rebalance made fail, and what that cost.

use groupscope_events::MemberEvent;
use groupscope_sorted::SortedMap;
use groupscope_wire::ErrorCode;

use super::facts::Facts;
use super::library::{Library, setting};
use super::{Finding, FindingKind, Severity};
use crate::{Cause, ClientId, Commit, CommitOutcome, Origin, Rebalance, Start, words};

/// The scenario key that makes librdkafka act as it did before 2.10.0.
const STALE_COMMIT_BUG: &str = "stale_commit_bug";

struct Failure<'a> {
    commit: &'a Commit,
    /// Where the client learnt of it.
    step: usize,
    meaning: Meaning,
    is_fatal_to_application: bool,
    /// The rebalance that would not have come without it.
    extra: Option<&'a Rebalance>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Meaning {
    /// The member is in a rebalance, and may commit once that is over.
    Retry,
    /// It is no longer in the group.
    Rejoin,
    Fatal,
}

fn meaning(facts: &Facts, commit: &Commit) -> Option<Meaning> {
    Some(match commit.outcome {
        CommitOutcome::Refused(
            ErrorCode::REBALANCE_IN_PROGRESS | ErrorCode::STALE_MEMBER_EPOCH,
        ) => Meaning::Retry,
        // The broker checks the member first, so this one is in the generation that it has yet to hear of.
        CommitOutcome::Refused(ErrorCode::ILLEGAL_GENERATION)
            if commit.sent.is_some_and(|sent| {
                sent != -1 && commit.held.map_or(facts.trace.origin.is_some(), |held| sent <= held)
            }) =>
        {
            Meaning::Retry
        }
        CommitOutcome::Refused(ErrorCode::ILLEGAL_GENERATION | ErrorCode::UNKNOWN_MEMBER_ID) => {
            Meaning::Rejoin
        }
        CommitOutcome::Refused(ErrorCode::FENCED_INSTANCE_ID) => Meaning::Fatal,
        CommitOutcome::Withheld => {
            let events = facts.events_from(commit.client, commit.step).iter();
            let mut events = events.take_while(|it| it.0 == commit.step);
            match events.any(|it| *it.1 == MemberEvent::CommitWithheld { is_rebalancing: true }) {
                true => Meaning::Retry,
                false => Meaning::Rejoin,
            }
        }
        _ => return None,
    })
}

fn failures<'a>(facts: &Facts<'a>) -> Vec<Failure<'a>> {
    let mut replies = SortedMap::new();
    for (step, reply) in &facts.refusals {
        replies.insert(reply.request.unwrap_or(usize::MAX), *step);
    }
    let mut failures: Vec<Failure> = Vec::new();
    for commit in facts.flow.commits() {
        let Some(meaning) = meaning(facts, commit) else { continue };
        let step = replies.get(&commit.step).copied().unwrap_or(commit.step);
        let is_fatal_to_application = facts.failed_at(commit.client, step);
        failures.push(Failure { commit, step, meaning, is_fatal_to_application, extra: None });
    }
    let mut since_ms = 0;
    for rebalance in facts.analysis.rebalances() {
        if let Some(start) = &rebalance.start
            && let Some(client) = start.trigger.as_ref().and_then(|id| facts.end.client_of(id))
        {
            let earlier = failures.partition_point(|it| it.commit.step < start.step);
            let is_cause =
                |it: &&mut Failure| it.commit.client == client && it.led_to(start, since_ms);
            let cause = failures[..earlier].iter_mut().rfind(is_cause);
            if let Some(failure) = cause.filter(|it| it.extra.is_none()) {
                failure.extra = Some(rebalance);
            }
        }
        since_ms = rebalance.joined_ms;
    }
    failures
}

impl Failure<'_> {
    /// `since_ms` is when the generation before that rebalance formed.
    fn led_to(&self, start: &Start, since_ms: u64) -> bool {
        self.meaning == Meaning::Retry
            && match start.cause {
                Cause::MemberRejoined => {
                    self.commit.at_ms >= since_ms && self.commit.outcome != CommitOutcome::Withheld
                }
                Cause::MemberLeft | Cause::SessionExpired => self.is_fatal_to_application,
                _ => false,
            }
    }

    fn row(&self, facts: &Facts) -> Vec<String> {
        let commit = self.commit;
        let was_sent = facts.trace.origin.is_some() && commit.outcome != CommitOutcome::Withheld;
        let absent = if was_sent { words::UNKNOWN } else { "-" };
        let number = |it: Option<i32>| it.map_or(absent.to_owned(), |it| it.to_string());
        let error = match commit.outcome {
            CommitOutcome::Refused(error) => error.to_string(),
            _ => "refused by the client".to_owned(),
        };
        let followed = match self.extra {
            _ if self.is_fatal_to_application => "the application ended".to_owned(),
            Some(it) => format!("it rejoined: generation {}", it.generation),
            None => "-".to_owned(),
        };
        let meaning = ["retry", "rejoin", "fatal"][self.meaning as usize].to_owned();
        let (at, who) = (facts.time(commit.at_ms), facts.name(commit.client).to_owned());
        vec![at, who, number(commit.sent), number(commit.held), error, meaning, followed]
    }
}

/// A client's own commits often meet a rebalance and are made good. They count only if harm follows.
pub(super) fn refused(facts: &Facts) -> Option<Finding> {
    let failures = failures(facts);
    let retriable = || failures.iter().filter(|it| it.meaning == Meaning::Retry);
    let consumer_of = |client: ClientId| facts.end.consumers.get(&client);
    let is_applications = |it: &&Failure| {
        // A log does not say whose commit it was, and its reader has seen the error.
        facts.trace.origin == Some(Origin::Logs)
            || consumer_of(it.commit.client)
                .is_some_and(|it| !matches!(setting(it, "commit"), "" | "auto"))
    };
    let worst = (retriable().find(|it| it.is_fatal_to_application))
        .or_else(|| retriable().find(|it| it.extra.is_some()))
        .or_else(|| retriable().find(is_applications))?;
    let (commit, who) = (worst.commit, facts.name(worst.commit.client));
    let library = Library::of(consumer_of(commit.client)?);
    let title =
        format!("{} failed during a rebalance", words::count(retriable().count(), "commit"));
    let mut finding = Finding::new(FindingKind::CommitRefused, Severity::Note, title);
    facts.cite(&mut finding, worst.step, &format!("{who}'s commit failed: {}.", commit.describe()));
    finding.say("That error means retry: the member is still in the group.");
    if let others @ 1.. = failures.len() - retriable().count() {
        let others = words::count(others, "other commit");
        finding.say(format!("{others} failed because the sender was no longer a member."));
    }
    let extras: Vec<&Rebalance> = failures.iter().filter_map(|it| it.extra).collect();
    let all = facts.analysis.rebalances().len();
    match extras.len() {
        // Its partitions wait for a rebalance, though that may be one that was under way.
        0 if worst.is_fatal_to_application => {}
        0 if facts.trace.origin.is_some() => finding.say("The input shows no extra rebalance."),
        0 => finding.say("No extra rebalance followed."),
        extra => {
            finding.say(format!("Failed commits set off {extra} of the group's {all} rebalances."));
        }
    }
    if let Some(start) = worst.extra.and_then(|it| it.start.as_ref()) {
        for (step, event) in facts.events_from(commit.client, worst.step) {
            match event {
                _ if *step > start.step => break,
                MemberEvent::Lost(lost) => {
                    let clause = format!("{who} gave up {} as lost.", words::partitions(lost));
                    facts.cite(&mut finding, *step, &clause);
                }
                _ => {}
            }
        }
        facts.cite(
            &mut finding,
            start.step,
            &format!("a rebalance began because {}.", start.cause.describe(who)),
        );
    }
    if worst.is_fatal_to_application {
        finding.severity = Severity::Error;
        finding.title += &format!(", and {who} ended");
        finding.advise(match library {
            Library::Java if !commit.is_kip848 => {
                "Catch RebalanceInProgressException, poll so that the rebalance ends, and commit again. \
                 An eager assignor hides this, since nothing is read during its rebalances."
            }
            _ => "Catch the error, poll so that the rebalance ends, and commit again.",
        });
        finding.set("on_error", &"continue");
    } else if worst.extra.is_some() {
        finding.severity = Severity::Warning;
        finding.title += &format!(", and set off {}", words::count(extras.len(), "rebalance"));
        finding.advise(match library {
            Library::Librdkafka => {
                "Before 2.10.0, librdkafka drops its whole assignment on this error. Upgrade it."
            }
            Library::FranzGo => "Use BlockRebalanceOnPoll, and commit before AllowRebalance.",
            _ => {
                "Hold commits back from the start of a rebalance until the new assignment has come."
            }
        });
        if consumer_of(commit.client).is_some_and(|it| setting(it, STALE_COMMIT_BUG) == "true") {
            finding.set(STALE_COMMIT_BUG, &false);
        }
    } else {
        finding.advise(
            "No setting needs to change, so long as the application carries on after this error. Its \
             next commit covers the partitions that it kept. Commit the others in the revoke callback.",
        );
    }
    // The failures that did harm must not be the ones that a long table leaves out.
    let mut shown: Vec<&Failure> = failures.iter().collect();
    let is_harmless = |it: &Failure| !it.is_fatal_to_application && it.extra.is_none();
    groupscope_sorted::sort_by(&mut shown, |a, b| is_harmless(a).cmp(&is_harmless(b)));
    let headings = ["at", "consumer", "sent", "broker held", "error", "means", "what followed"];
    finding.tabulate(&headings, shown.iter().map(|it| it.row(facts)).collect());
    Some(finding)
}
