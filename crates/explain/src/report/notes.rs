//! What the input cannot show of a group, and what would show it.

use groupscope_events::{GroupEvent, MemberEvent, RejoinReason, Removal};
use groupscope_trace::{Cause, Change, ClientId, Origin, RebalanceRow, Start, Stimulus, words};
use groupscope_wire::ErrorCode;

use super::Report;

/// How many leaves are looked into, and how far back from each.
const MAX_LEAVES: usize = 500;
const MAX_CHANGES_BACK: usize = 10_000;
const MAX_ERRORS: usize = 1000;
const MAX_EVENTS: usize = 100;

pub(super) fn about_gaps(report: &Report) -> Vec<String> {
    let (trace, rows) = (&report.incident.trace, &report.summary.rebalances);
    let Some(origin) = trace.origin else { return Vec::new() };
    let has_brokers_log = origin == Origin::Logs
        && trace.steps.iter().any(|step| matches!(step.stimulus, Stimulus::Broker(_)));
    let mut notes = Vec::from_iter(about_silent_leaves(report));
    if origin == Origin::Frames {
        notes.extend(about_sight(rows).map(str::to_owned));
    }
    if rows.is_empty() && report.summary.findings.is_empty() {
        notes.extend(about_errors(report).into_iter().chain(about_events(report)));
    }
    let mut note = |lacks: &dyn Fn(&RebalanceRow) -> bool, what: &str, remedy: &str| {
        let which = match rows.iter().filter(|row| lacks(row)).count() {
            0 => return,
            1 if rows.len() == 1 => "the rebalance".to_owned(),
            all if all == rows.len() => "the rebalances".to_owned(),
            some => words::count(some, "rebalance"),
        };
        notes.push(format!("The input does not show {}. {remedy}", what.replace("{}", &which)));
    };
    if !has_brokers_log {
        let remedy = "The log of the group's coordinator gives each one's reason.";
        note(&|row| row.cause == Cause::Unknown, "what set off {}", remedy);
    }
    let (for_waits, for_moves) = match origin {
        Origin::Logs => (
            "A capture on the coordinator would.",
            "Every member's log would, or a capture on the coordinator.",
        ),
        _ => (
            "That takes every member's frames, from before it began.",
            "That takes every member's assignment, in this generation and the one before.",
        ),
    };
    note(&|row| row.gaps.wait, "who held up {}", for_waits);
    note(&|row| row.moved.is_none(), "what moved in {}", for_moves);
    if trace.is_untimed && !rows.is_empty() {
        notes.push("The input has no clock, so it shows the order of events and no times.".into());
    }
    notes
}

fn about_sight(rows: &[RebalanceRow]) -> impl Iterator<Item = &'static str> {
    let unseen = rows.iter().any(|it| it.gaps.members).then_some(
        "The frames may not show every member, and one that is out of sight can start a rebalance. \
         A capture on the coordinator, or its log, shows them all.",
    );
    let undated = rows.iter().any(|it| it.cause == Cause::SessionExpired && it.gaps.start).then_some(
        "No frame gives the session timeout of a member that fell silent, so its removal is dated \
         by the first reply that shows it.",
    );
    unseen.into_iter().chain(undated)
}

/// What a line or two say, where they make no row.
fn about_events(report: &Report) -> Option<String> {
    let trace = &report.incident.trace;
    let is_ours = |client: ClientId| trace.clients[client.0].group == Some(report.group);
    let told = trace.steps.iter().flat_map(|it| &it.changes).filter_map(|change| match change {
        Change::Group(group, GroupEvent::MemberRemoved { member_id, why })
            if *group == report.group =>
        {
            let name = report.name(member_id);
            Some(match why {
                Removal::Left => format!("{name} left"),
                Removal::SessionExpired => format!("{name}'s session expired"),
                _ => format!("{name} was removed"),
            })
        }
        Change::Member(client, MemberEvent::Rejoining(RejoinReason::SessionTimedOut))
            if is_ours(*client) =>
        {
            Some(format!(
                "{} heard nothing from its coordinator for a whole session",
                trace.name(*client)
            ))
        }
        _ => None,
    });
    let told: Vec<String> = told.take(MAX_EVENTS).collect();
    let has_no_row = report.emptyings.is_empty() && report.summary.in_progress.is_none();
    (has_no_row && !told.is_empty())
        .then(|| format!("The input shows that {}.", words::list(&told)))
}

/// Without rows or findings, a refusal may be all that the input has to tell.
fn about_errors(report: &Report) -> Option<String> {
    let mut errors: Vec<String> = Vec::new();
    for error in report.summary.errors.iter().take(MAX_ERRORS) {
        let told = format!("{} got {}", error.api, ErrorCode(error.code));
        if !errors.contains(&told) {
            errors.push(told);
        }
    }
    (!errors.is_empty()).then(|| format!("Requests were refused: {}.", words::list(&errors)))
}

/// A member that misses its poll leaves just as one that closes does.
fn about_silent_leaves(report: &Report) -> Option<String> {
    let (trace, analysis) = (&report.incident.trace, &report.analysis);
    let is_silent = |start: &&Start| {
        let client = start.trigger.as_ref().and_then(|id| analysis.latest().client_of(id));
        let changes =
            trace.steps[..=start.step].iter().rev().flat_map(|it| it.changes.iter().rev());
        let has_reason = trace.steps[start.step].changes.iter().any(|change| {
            matches!(
                change,
                Change::Group(_, GroupEvent::RebalanceStarted { client_reason: Some(reason), .. })
                    if !reason.is_empty() && reason != "not provided"
            )
        });
        let mut own = changes.take(MAX_CHANGES_BACK).filter_map(|change| match change {
            Change::Member(by, event) if Some(*by) == client => Some(event),
            _ => None,
        });
        let last_word =
            own.find(|it| matches!(it, MemberEvent::Leaving(_) | MemberEvent::Assigned { .. }));
        !has_reason && !matches!(last_word, Some(MemberEvent::Leaving(_)))
    };
    let starts = analysis.rebalances().iter().filter_map(|it| it.start.as_ref());
    let starts = starts.chain(analysis.emptyings().iter().map(|it| &it.1));
    let leaves = starts.chain(analysis.open_rebalance()).filter(|it| it.cause == Cause::MemberLeft);
    let mut names: Vec<String> = Vec::new();
    for start in leaves.take(MAX_LEAVES).filter(is_silent) {
        let name = start.trigger.as_ref().map_or("a member".to_owned(), |id| report.name(id));
        if !names.contains(&name) {
            names.push(name);
        }
    }
    (!names.is_empty()).then(|| {
        format!(
            "No reason is given for the leave of {}. The client's log can tell a missed poll from a \
             clean stop.",
            words::list(&names)
        )
    })
}
