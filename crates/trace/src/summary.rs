//! The outcome of a whole trace, in the shape that `--json` prints.

use groupscope_events::{Millis, Partitions};
use groupscope_sorted::SortedMap;
use serde::Serialize;

use crate::{Analysis, Cause, CommitCounts, Fate, Finding, Flow, Rebalance, Records, Trace, words};

#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Summary {
    pub group: String,
    pub rebalances: Vec<RebalanceRow>,
    /// A rebalance whose join phase has not ended, and which so has no generation yet.
    pub in_progress: Option<InProgress>,
    pub errors: Vec<ErrorRow>,
    /// What each running consumer owns at the end.
    pub assignment: SortedMap<String, Partitions>,
    pub totals: Totals,
    /// `None` if the trace does not show records.
    pub records: Option<Records>,
    pub commits: CommitCounts,
    pub findings: Vec<Finding>,
}

/// A [`Rebalance`] with names in place of member ids.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct RebalanceRow {
    pub generation: i32,
    #[serde(skip)]
    pub is_kip848: bool,
    /// Whether members of a KIP-848 group are still on their way to its targets.
    #[serde(skip)]
    pub is_running: bool,
    pub protocol: Option<String>,
    pub started_ms: Option<Millis>,
    pub joined_ms: Option<Millis>,
    pub completed_ms: Option<Millis>,
    pub cause: Cause,
    pub trigger: Option<String>,
    pub waited_for: Option<String>,
    #[serde(skip)]
    waited_for_old_process: bool,
    pub members: Vec<String>,
    pub moved: Option<u64>,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct InProgress {
    pub started_ms: Millis,
    pub cause: Cause,
    pub trigger: Option<String>,
    pub waiting_for: Vec<String>,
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

/// `None` stands for what the trace does not show.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Totals {
    pub moved: Option<u64>,
    pub unread_partition_ms: Option<Millis>,
    pub duplicates: Option<u64>,
    pub lost: Option<u64>,
}

impl Summary {
    pub fn new(trace: &Trace, analysis: &Analysis) -> Self {
        let end = analysis.latest();
        let ownership = Some(analysis.ownership()).filter(|_| shows_ownership(analysis));
        let running = end.consumers.iter().filter(|(_, consumer)| consumer.is_running());
        let flow = Flow::new(trace, end.group);
        let records = Records::new(trace, analysis, &flow);
        Self {
            group: trace.groups.get(end.group.0).cloned().unwrap_or_default(),
            rebalances: (analysis.rebalances().iter())
                .map(|rebalance| RebalanceRow::new(trace, analysis, rebalance))
                .collect(),
            in_progress: InProgress::of(trace, analysis),
            errors: errors(trace, analysis),
            assignment: running
                .map(|(client, consumer)| (trace.name(*client).to_owned(), consumer.owned.clone()))
                .collect(),
            totals: Totals {
                moved: ownership.map(|it| it.moved(trace.end_ms)),
                unread_partition_ms: ownership.map(|it| it.unread_partition_ms(trace.end_ms)),
                duplicates: records.as_ref().map(|it| it.duplicates),
                lost: records.as_ref().map(|it| it.lost),
            },
            findings: crate::findings::with_records(trace, analysis, &flow, records.as_ref()),
            records,
            commits: flow.commit_counts(),
        }
    }
}

impl RebalanceRow {
    pub fn new(trace: &Trace, analysis: &Analysis, rebalance: &Rebalance) -> Self {
        let row = Self::named(rebalance, &|id| analysis.name_of(trace, id).to_owned());
        Self { moved: shows_ownership(analysis).then_some(rebalance.moved), ..row }
    }

    pub(crate) fn named(rebalance: &Rebalance, name_of: &dyn Fn(&str) -> String) -> Self {
        let name = |id: &String| name_of(id);
        let mut members: Vec<String> = rebalance.members.iter().map(name).collect();
        groupscope_sorted::sort(&mut members);
        let start = rebalance.start.as_ref();
        Self {
            generation: rebalance.generation,
            is_kip848: rebalance.is_kip848,
            is_running: rebalance.is_running(),
            protocol: rebalance.protocol.clone(),
            started_ms: start.map(|start| start.at_ms),
            joined_ms: (!rebalance.is_kip848).then_some(rebalance.joined_ms),
            completed_ms: rebalance.completed_ms,
            cause: start.map_or(Cause::Unknown, |start| start.cause),
            trigger: start.and_then(|start| start.trigger.as_ref()).map(name),
            waited_for: rebalance.waited_for.as_ref().map(name),
            waited_for_old_process: rebalance.waited_for_old_process,
            members,
            moved: None,
        }
    }

    /// Whom it waited for, such as "b" or "the old b".
    pub fn laggard(&self) -> Option<String> {
        let age = if self.waited_for_old_process { "the old " } else { "" };
        self.waited_for.as_ref().map(|name| format!("{age}{name}"))
    }

    /// The cause as a clause, such as "b joined".
    pub fn reason(&self) -> String {
        self.cause.describe(self.trigger.as_deref().unwrap_or("a member"))
    }
}

impl InProgress {
    pub fn of(trace: &Trace, analysis: &Analysis) -> Option<Self> {
        let start = analysis.open_rebalance()?;
        let name = |id: &String| analysis.name_of(trace, id).to_owned();
        Some(Self {
            started_ms: start.at_ms,
            cause: start.cause,
            trigger: start.trigger.as_ref().map(name),
            waiting_for: analysis
                .latest()
                .waiting_for()
                .iter()
                .map(|member| name(&member.id))
                .collect(),
        })
    }

    /// The cause as a clause, such as "b joined".
    pub fn reason(&self) -> String {
        self.cause.describe(self.trigger.as_deref().unwrap_or("a member"))
    }

    /// Such as "still waiting for b".
    pub fn outlook(&self) -> String {
        match self.waiting_for.as_slice() {
            [] => "still in its initial delay".to_owned(),
            names => format!("still waiting for {}", words::list(names)),
        }
    }
}

/// Ownership comes from the consumers' own events, which a broker's view of a group lacks.
fn shows_ownership(analysis: &Analysis) -> bool {
    let end = analysis.latest();
    !end.consumers.is_empty() || end.state.is_none()
}

fn errors(trace: &Trace, analysis: &Analysis) -> Vec<ErrorRow> {
    let group = analysis.latest().group;
    let rows = trace.steps.iter().filter_map(|step| {
        let reply = step.message().filter(|m| m.error.is_error() && m.fate == Fate::Delivered)?;
        let client =
            trace.clients.get(reply.client.0).filter(|client| client.group == Some(group))?;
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
