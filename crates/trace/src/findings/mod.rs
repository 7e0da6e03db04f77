//! What is wrong with a group, the evidence for it, and what would change it.
//!
//! Each family reads the trace alone, and says nothing where the trace does not show it.

mod assignors;
mod balance;
mod commits;
mod facts;
mod finding;
mod instances;
mod library;
mod loops;
pub(crate) mod partial;
mod refusals;
pub(crate) mod tables;
mod timeouts;
mod unowned;

use facts::Facts;
pub use finding::{Evidence, Finding, FindingKind, FindingTable, SettingChange, Severity};

use crate::{Analysis, Flow, Records, Trace};

/// The findings as the trace ends, the gravest first.
pub fn findings(trace: &Trace, analysis: &Analysis, flow: &Flow) -> Vec<Finding> {
    with_records(trace, analysis, flow, Records::new(trace, analysis, flow).as_ref())
}

pub(crate) fn with_records(
    trace: &Trace,
    analysis: &Analysis,
    flow: &Flow,
    records: Option<&Records>,
) -> Vec<Finding> {
    let facts = &Facts::new(trace, analysis, flow, records);
    let mut found = Vec::new();
    found.extend(assignors::none_in_common(facts));
    refusals::settings(facts, &mut found);
    found.extend(refusals::protocol(facts));
    found.extend(instances::duplicate(facts));
    found.extend(timeouts::missed_polls(facts));
    found.extend(timeouts::stopped_heartbeats(facts));
    found.extend(commits::refused(facts));
    if trace.origin.is_some() {
        partial::add(facts, &mut found);
    }
    // These two are symptoms, and take their cure from a cause above.
    found.extend(loops::no_progress(facts, &found));
    found.extend(loops::rebalance_loop(facts, &found));
    if let Some(rest) = facts.rest() {
        found.extend(unowned::unowned(facts, &rest));
        found.extend(unowned::unsubscribed(facts, &rest));
        found.extend(balance::idle(facts, &rest));
        found.extend(balance::uneven(facts, &rest));
    }
    tables::add(facts, &mut found);
    groupscope_sorted::sort_by(&mut found, |a, b| a.severity.cmp(&b.severity));
    found
}
