//! The outcome of a whole trace, in the shape that `--json` prints.

use std::collections::BTreeMap;

use groupscope_events::{Millis, Partitions};
use serde::Serialize;

use crate::{Analysis, Cause, Fate, Rebalance, Trace};

#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Summary {
    pub group: String,
    pub rebalances: Vec<RebalanceRow>,
    pub errors: Vec<ErrorRow>,
    /// What each running consumer owns at the end.
    pub assignment: BTreeMap<String, Partitions>,
    pub totals: Totals,
}

/// A [`Rebalance`] with names in place of member ids.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct RebalanceRow {
    pub generation: i32,
    pub protocol: Option<String>,
    pub started_ms: Option<Millis>,
    pub joined_ms: Millis,
    pub completed_ms: Option<Millis>,
    pub cause: Cause,
    pub trigger: Option<String>,
    pub waited_for: Option<String>,
    pub members: Vec<String>,
    pub moved: u64,
}

/// A reply with an error code that reached its consumer.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct ErrorRow {
    pub at_ms: Millis,
    pub consumer: String,
    pub api: String,
    pub code: i16,
    pub name: Option<&'static str>,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Totals {
    pub moved: u64,
    pub unread_partition_ms: Millis,
    /// `None` when it is not known. A trace does not follow records.
    pub duplicates: Option<u64>,
    pub lost: Option<u64>,
}

impl Summary {
    pub fn new(trace: &Trace, analysis: &Analysis) -> Self {
        let end = analysis.latest();
        let running = end.consumers.iter().filter(|(_, consumer)| consumer.is_running());
        Self {
            group: trace.groups.get(end.group.0).cloned().unwrap_or_default(),
            rebalances: (analysis.rebalances().iter())
                .map(|rebalance| RebalanceRow::new(trace, analysis, rebalance))
                .collect(),
            errors: errors(trace, analysis),
            assignment: running
                .map(|(client, consumer)| (trace.name(*client).to_owned(), consumer.owned.clone()))
                .collect(),
            totals: Totals {
                moved: analysis.rebalances().iter().map(|rebalance| rebalance.moved).sum(),
                unread_partition_ms: analysis.ownership().unread_partition_ms(trace.end_ms),
                duplicates: None,
                lost: None,
            },
        }
    }
}

impl RebalanceRow {
    pub fn new(trace: &Trace, analysis: &Analysis, rebalance: &Rebalance) -> Self {
        let name = |id: &String| analysis.name_of(trace, id).to_owned();
        let mut members: Vec<String> = rebalance.members.iter().map(name).collect();
        members.sort_unstable();
        Self {
            generation: rebalance.generation,
            protocol: rebalance.protocol.clone(),
            started_ms: rebalance.started_ms,
            joined_ms: rebalance.joined_ms,
            completed_ms: rebalance.completed_ms,
            cause: rebalance.cause,
            trigger: rebalance.trigger.as_ref().map(name),
            waited_for: rebalance.waited_for.as_ref().map(name),
            members,
            moved: rebalance.moved,
        }
    }

    /// The cause as a clause, such as "b joined".
    pub fn reason(&self) -> String {
        self.cause.describe(self.trigger.as_deref().unwrap_or("a member"))
    }
}

fn errors(trace: &Trace, analysis: &Analysis) -> Vec<ErrorRow> {
    let group = analysis.latest().group;
    let rows = trace.steps.iter().filter_map(|step| {
        let reply = step.message().filter(|m| m.error.is_error() && m.fate == Fate::Delivered)?;
        let client = trace.clients.get(reply.client.0).filter(|client| client.group == group)?;
        Some(ErrorRow {
            at_ms: step.at_ms,
            consumer: client.name.clone(),
            api: reply.api.to_string(),
            code: reply.error.0,
            name: reply.error.name(),
        })
    });
    rows.collect()
}
