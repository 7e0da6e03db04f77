//! What a few log lines or one client's frames are enough to find, where the families that see
//! both sides have found nothing.

use groupscope_events::MemberEvent;
use groupscope_sorted::SortedMap;
use groupscope_wire::ErrorCode;

use super::facts::{Facts, times};
use super::library::{Library, MAX_POLL, SESSION};
use super::loops::{LOOP_ROUNDS, MAX_GAP_MS};
use super::{Finding, FindingKind, Severity, instances};
use crate::{Cause, ClientId, CommitOutcome, Start};

groupscope_deferred::deferred! {
    pub(crate) fn link_deferred;

    pub(super) fn add(facts: &Facts, found: &mut Vec<Finding>) {
        let has = |found: &[Finding], kind| found.iter().any(|it| it.kind == kind);
        if !has(found, FindingKind::DuplicateInstanceId) {
            found.extend(fenced(facts));
        }
        let causes = [
            FindingKind::PollIntervalExceeded,
            FindingKind::HeartbeatsStopped,
            FindingKind::DuplicateInstanceId,
            FindingKind::CommitRefused,
        ];
        if !causes.iter().any(|kind| has(found, *kind)) {
            found.extend(commits_from_outside(facts));
        }
    }

    /// The longest run of rebalances that one member set off by mishap. A log need not show a
    /// start or a stop, so joins and clean leaves may be a deploy's, and do not count.
    pub(super) fn longest_run(facts: &Facts) -> Option<(usize, usize)> {
        mishaps(facts)
    }
}

/// The error alone says that the broker has the instance id under another member.
fn fenced(facts: &Facts) -> Option<Finding> {
    let is_clash = |error: ErrorCode| {
        matches!(error, ErrorCode::FENCED_INSTANCE_ID | ErrorCode::UNRELEASED_INSTANCE_ID)
    };
    let refusals = facts.refusals.iter().map(|(step, it)| (*step, it.client, it.error));
    let failures = facts.clients().flat_map(|client| {
        facts.events_of(client).iter().filter_map(move |(step, event)| match event {
            MemberEvent::Failed { code, .. } => Some((*step, client, ErrorCode((*code)?))),
            _ => None,
        })
    });
    let (step, client, error) = refusals.chain(failures).find(|it| is_clash(it.2))?;
    let instance_id = facts.end.consumers.get(&client).and_then(|it| it.instance_id());
    let mut finding = instances::begin(instance_id.unwrap_or_default());
    facts.cite(&mut finding, step, &format!("{} got {error}.", facts.name(client)));
    finding.say(match error {
        ErrorCode::FENCED_INSTANCE_ID => {
            "Another process had joined with its instance id. The input does not show which."
        }
        _ => {
            "Another member holds its instance id. The input does not show whether that is a \
             running process, or a dead one whose session has yet to expire."
        }
    });
    instances::advise(facts, &mut finding, client, instance_id.unwrap_or_default());
    Some(finding)
}

/// Commits that failed because their member was no longer in the group.
fn commits_from_outside(facts: &Facts) -> Option<Finding> {
    let is_outside = |commit: &&crate::Commit| match commit.outcome {
        CommitOutcome::Refused(ErrorCode::UNKNOWN_MEMBER_ID) => true,
        CommitOutcome::Refused(ErrorCode::ILLEGAL_GENERATION) => commit.sent.is_none(),
        CommitOutcome::Withheld => {
            let outside = (commit.step, &MemberEvent::CommitWithheld { is_rebalancing: false });
            let events = facts.events_from(commit.client, commit.step).iter();
            events.take_while(|it| it.0 == commit.step).any(|it| *it == outside)
        }
        _ => false,
    };
    // A commit with no generation is a tool's, or a consumer's that assigns itself.
    let failed = || facts.flow.commits().iter().filter(is_outside).filter(|it| it.sent != Some(-1));
    let first = failed().next()?;
    let names = facts.names(&mut failed().map(|it| it.client));
    let title = format!(
        "Commits were refused {}: the group had gone on without {names}",
        times(failed().count())
    );
    let mut finding = Finding::new(FindingKind::CommitRefused, Severity::Warning, title);
    let clause = format!("{}'s commit failed: {}.", facts.name(first.client), first.describe());
    facts.cite(&mut finding, first.step, &clause);
    finding.say("What it had processed since its last commit is processed again.");
    let library = facts.end.consumers.get(&first.client).map_or(Library::Unknown, Library::of);
    finding.advise(&format!(
        "Retrying the commit cannot help. Find out why it dropped out: its own log says so if it \
         missed {}, and the broker's if {} ran out.",
        library.key(MAX_POLL),
        library.key(SESSION)
    ));
    Some(finding)
}

/// The first and last steps of the run.
fn mishaps(facts: &Facts) -> Option<(usize, usize)> {
    /// Each mishap is followed by a join, so these make as many rebalances as the usual rule wants.
    const MISHAPS: usize = LOOP_ROUNDS - 1;
    let mut runs: SortedMap<Option<ClientId>, Vec<&Start>> = SortedMap::new();
    let mut longest = (0, 0, 0);
    let mut second_rounds = Vec::new();
    let mut last_cause = None;
    for (_, start) in facts.starts() {
        // librdkafka gives no reason for a cooperative second round.
        let follows_its_like = last_cause.replace(start.cause) == Some(start.cause);
        let client = start.trigger.as_ref().and_then(|id| facts.end.client_of(id));
        if start.cause != Cause::CooperativeSecondRound {
            second_rounds.clear();
        }
        let (run, enough) = match start.cause {
            Cause::CooperativeSecondRound => (&mut second_rounds, LOOP_ROUNDS),
            // No deploy does these, so it matters little to whom they happen.
            Cause::PollIntervalExceeded
            | Cause::StoreFailed
            | Cause::SyncTimedOut
            | Cause::AssignmentRefused
            | Cause::RevocationTimedOut
            | Cause::JoinTimedOut => (runs.entry(None).or_default(), MISHAPS),
            Cause::SessionExpired if client.is_some() => (runs.entry(client).or_default(), MISHAPS),
            Cause::MemberRejoined if client.is_some() && follows_its_like => {
                (runs.entry(client).or_default(), LOOP_ROUNDS)
            }
            _ => continue,
        };
        if run.last().is_some_and(|last| start.at_ms.saturating_sub(last.at_ms) > MAX_GAP_MS) {
            run.clear();
        }
        run.push(start);
        if run.len() >= enough && run.len() > longest.0 {
            longest = (run.len(), run[0].step, start.step);
        }
    }
    (longest.0 > 0).then_some((longest.1, longest.2))
}
