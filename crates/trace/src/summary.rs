//! The outcome of a whole trace, in the shape that `--json` prints.

use groupscope_events::{Millis, Partitions};
use groupscope_sorted::SortedMap;
use serde::Serialize;

use crate::{
    Analysis, Cause, CommitCounts, Fate, Finding, Flow, Gaps, Origin, Rebalance, Records, Trace,
    words,
};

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
    /// What an import does not show, which tells "unknown" from "nobody" and "never".
    #[serde(skip)]
    pub gaps: Gaps,
    /// `None` if an import does not say. `members` may list fewer.
    #[serde(skip)]
    pub member_count: Option<usize>,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct InProgress {
    pub started_ms: Millis,
    pub cause: Cause,
    pub trigger: Option<String>,
    pub waiting_for: Vec<String>,
    /// Whether an import leaves unknown whom it waits for.
    #[serde(skip)]
    pub is_wait_unknown: bool,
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
        let ownership = Some(analysis.ownership()).filter(|_| analysis.shows_ownership(trace));
        let running = end.consumers.iter().filter(|(client, consumer)| {
            consumer.is_running() && (trace.origin.is_none() || analysis.shows_owned(**client))
        });
        let rebalances: Vec<RebalanceRow> = (analysis.rebalances().iter())
            .map(|rebalance| RebalanceRow::new(trace, analysis, rebalance))
            .collect();
        let moved = match trace.origin {
            None => ownership.map(|it| it.moved(trace.end_ms)),
            Some(_) if rebalances.is_empty() => None,
            Some(_) => rebalances.iter().map(|row| row.moved).sum(),
        };
        let timed = ownership.filter(|_| !trace.is_untimed);
        let flow = Flow::new(trace, end.group);
        let records = Records::new(trace, analysis, &flow);
        Self {
            group: trace.groups.get(end.group.0).cloned().unwrap_or_default(),
            rebalances,
            in_progress: InProgress::of(trace, analysis),
            errors: errors(trace, analysis),
            assignment: running
                .map(|(client, consumer)| (trace.name(*client).to_owned(), consumer.owned.clone()))
                .collect(),
            totals: Totals {
                moved,
                unread_partition_ms: timed.map(|it| it.unread_partition_ms(trace.end_ms)),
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
        let mut row = Self::named(rebalance, &|id| name_of(trace, analysis, id));
        let shows_moves = match trace.origin {
            None => analysis.shows_ownership(trace),
            Some(_) => !rebalance.gaps.moved,
        };
        row.moved = shows_moves.then_some(rebalance.moved);
        if trace.is_untimed {
            (row.started_ms, row.joined_ms, row.completed_ms) = (None, None, None);
            (row.gaps.start, row.gaps.join, row.gaps.end) = (true, !row.is_kip848, true);
        }
        row
    }

    pub(crate) fn named(rebalance: &Rebalance, name_of: &dyn Fn(&str) -> String) -> Self {
        let name = |id: &String| name_of(id);
        let mut members: Vec<String> = rebalance.members.iter().map(name).collect();
        groupscope_sorted::sort(&mut members);
        let (start, gaps) = (rebalance.start.as_ref(), rebalance.gaps);
        let listed = (!gaps.members).then_some(members.len());
        Self {
            generation: rebalance.generation,
            is_kip848: rebalance.is_kip848,
            is_running: rebalance.is_running(),
            protocol: rebalance.protocol.clone(),
            started_ms: start.filter(|_| !gaps.start).map(|start| start.at_ms),
            joined_ms: (!rebalance.is_kip848 && !gaps.join).then_some(rebalance.joined_ms),
            completed_ms: rebalance.completed_ms.filter(|_| !gaps.end),
            cause: start.map_or(Cause::Unknown, |start| start.cause),
            trigger: start.and_then(|start| start.trigger.as_ref()).map(name),
            waited_for: rebalance.waited_for.as_ref().map(name),
            waited_for_old_process: rebalance.waited_for_old_process,
            members,
            moved: None,
            gaps,
            member_count: rebalance.member_count.or(listed),
        }
    }

    /// How long it took, or `unknown`. `None` if it never finished.
    pub fn took(&self) -> Option<String> {
        let join_ms = self.started_ms.zip(self.joined_ms).map(|it| it.1.saturating_sub(it.0));
        match self.started_ms.zip(self.completed_ms) {
            None if self.gaps.end && join_ms > Some(0) => {
                join_ms.map(|ms| format!("at least {}", words::span(ms)))
            }
            Some((start, end)) => Some(words::span(end.saturating_sub(start))),
            None if self.gaps.end || (self.gaps.start && self.completed_ms.is_some()) => {
                Some(words::UNKNOWN.to_owned())
            }
            None => None,
        }
    }

    /// As [`Self::laggard`], but `unknown` where an import does not show it.
    pub fn wait(&self) -> Option<String> {
        self.laggard().or_else(|| self.gaps.wait.then(|| words::UNKNOWN.to_owned()))
    }

    /// How many members it had, or `unknown`.
    pub fn size(&self) -> String {
        self.member_count.map_or_else(|| words::UNKNOWN.to_owned(), |count| count.to_string())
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
        let name = |id: &String| name_of(trace, analysis, id);
        let sees_everyone = match trace.origin {
            None => true,
            Some(Origin::Frames) => analysis.rebalances().last().is_some_and(|it| !it.gaps.members),
            Some(Origin::Logs) => false,
        };
        let waiting = if sees_everyone { analysis.latest().waiting_for() } else { Vec::new() };
        Some(Self {
            started_ms: start.at_ms,
            cause: start.cause,
            trigger: start.trigger.as_ref().map(name),
            waiting_for: waiting.iter().map(|member| name(&member.id)).collect(),
            is_wait_unknown: trace.origin.is_some() && waiting.is_empty(),
        })
    }

    /// The cause as a clause, such as "b joined".
    pub fn reason(&self) -> String {
        self.cause.describe(self.trigger.as_deref().unwrap_or("a member"))
    }

    /// Such as "still waiting for b".
    pub fn outlook(&self) -> String {
        match self.waiting_for.as_slice() {
            [] if self.is_wait_unknown => "not seen to end".to_owned(),
            [] => "still in its initial delay".to_owned(),
            names => format!("still waiting for {}", words::list(names)),
        }
    }
}

/// An import may have a member and no client for it, whose whole id would crowd a row.
fn name_of(trace: &Trace, analysis: &Analysis, member_id: &str) -> String {
    match analysis.latest().client_of(member_id) {
        None if trace.origin.is_some() => words::short_id(member_id),
        _ => analysis.name_of(trace, member_id).to_owned(),
    }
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
