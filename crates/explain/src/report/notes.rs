//! What the input cannot show of a group, and what would show it.

use groupscope_trace::{Cause, Origin, RebalanceRow, Stimulus, words};

use super::Report;

pub(super) fn about_gaps(report: &Report) -> Vec<String> {
    let (trace, rows) = (&report.incident.trace, &report.summary.rebalances);
    let Some(origin) = trace.origin.filter(|_| !rows.is_empty()) else { return Vec::new() };
    let has_brokers_log = origin == Origin::Logs
        && trace.steps.iter().any(|step| matches!(step.stimulus, Stimulus::Broker(_)));
    let mut notes = Vec::new();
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
    if trace.is_untimed {
        notes.push("The input has no clock, so it shows the order of events and no times.".into());
    }
    notes
}
