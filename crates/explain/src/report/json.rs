//! A report as JSON: the shape of `run --json`, with member ids for names, and places.

use groupscope_events::{Millis, Partitions};
use groupscope_logs::GroupLayout;
use groupscope_sorted::SortedMap;
use groupscope_trace::{
    Cause, CommitCounts, Evidence, Fate, FindingKind, FindingTable, Gaps, Move, SettingChange,
    Severity, Start, Totals,
};
use serde::{Serialize, Serializer};

use super::Report;
use crate::incident::UNNAMED_GROUP;
use crate::{Location, Source};

#[derive(Serialize)]
struct Document<'a> {
    group: Option<&'a str>,
    groups: Vec<GroupCount<'a>>,
    inputs: &'a [Source],
    began_unix_ms: Option<u64>,
    rebalances: Vec<Rebalance<'a>>,
    emptied: Vec<Emptying<'a>>,
    in_progress: Option<InProgress<'a>>,
    errors: Vec<Refusal>,
    assignment: SortedMap<String, Option<Partitions>>,
    /// The short name that findings use for each member id.
    names: SortedMap<&'a str, String>,
    totals: &'a Totals,
    commits: &'a CommitCounts,
    findings: Vec<Finding<'a>>,
    layouts: Vec<Layout<'a>>,
    notes: &'a [String],
}

#[derive(Serialize)]
struct GroupCount<'a> {
    name: Option<&'a str>,
    rebalances: usize,
}

#[derive(Serialize)]
struct Rebalance<'a> {
    generation: Option<i32>,
    protocol: Option<&'a str>,
    started_ms: Option<Millis>,
    joined_ms: Option<Millis>,
    completed_ms: Option<Millis>,
    cause: Cause,
    trigger: Option<&'a str>,
    waited_for: Option<&'a str>,
    members: Option<Vec<&'a str>>,
    members_seen: Vec<&'a str>,
    member_count: Option<usize>,
    moved: Option<u64>,
    moves: Option<Vec<Handover<'a>>>,
    assigned: Vec<Handover<'a>>,
    /// The fields that are null because the input does not show them.
    unknown: Vec<&'static str>,
    places: Places,
}

#[derive(Serialize)]
struct Places {
    started: Option<Location>,
    joined: Option<Location>,
    completed: Option<Location>,
    waited_for: Option<Location>,
}

#[derive(Serialize)]
struct Handover<'a> {
    from: Option<&'a str>,
    to: &'a str,
    partitions: &'a Partitions,
    place: Option<Location>,
}

/// A rebalance that has no row.
#[derive(Serialize)]
struct Opening<'a> {
    started_ms: Option<Millis>,
    /// Its first sign, which is its start only if the cause shows.
    seen_ms: Option<Millis>,
    cause: Cause,
    trigger: Option<&'a str>,
    place: Option<Location>,
}

#[derive(Serialize)]
struct Emptying<'a> {
    generation: Option<i32>,
    #[serde(flatten)]
    opening: Opening<'a>,
}

#[derive(Serialize)]
struct InProgress<'a> {
    #[serde(flatten)]
    opening: Opening<'a>,
    waiting_for: Option<Vec<&'a str>>,
}

#[derive(Serialize)]
struct Refusal {
    at_ms: Option<Millis>,
    consumer: String,
    api: String,
    code: i16,
    name: Option<&'static str>,
    place: Option<Location>,
}

#[derive(Serialize)]
struct Finding<'a> {
    kind: FindingKind,
    severity: Severity,
    title: &'a str,
    evidence: Vec<PlacedEvidence<'a>>,
    table: &'a Option<FindingTable>,
    advice: &'a str,
    changes: &'a [SettingChange],
}

#[derive(Serialize)]
struct PlacedEvidence<'a> {
    #[serde(flatten)]
    evidence: &'a Evidence,
    place: Option<Location>,
}

#[derive(Serialize)]
struct Layout<'a> {
    input: usize,
    #[serde(flatten)]
    layout: &'a GroupLayout,
}

impl Serialize for Report<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (incident, summary) = (self.incident, &self.summary);
        let groups = incident.trace.groups.iter().zip(incident.rebalance_counts());
        let members = self.analysis.rebalances().iter().flat_map(|it| &it.members);
        let members = members.chain(self.analysis.latest().members.iter().map(|it| &it.id));
        let document = Document {
            group: incident.trace.groups.get(self.group.0).and_then(|it| given_name(it)),
            groups: groups
                .map(|(name, rebalances)| GroupCount { name: given_name(name), rebalances })
                .collect(),
            inputs: &incident.sources,
            began_unix_ms: incident.began_unix_ms,
            rebalances: (0..self.rows.len()).map(|at| self.rebalance(at)).collect(),
            emptied: self.analysis.emptyings().iter().map(|it| self.emptied(it)).collect(),
            in_progress: self.in_progress(),
            errors: self.refusals(),
            assignment: self.owners().into_iter().collect(),
            names: members.map(|id| (id.as_str(), self.name(id))).collect(),
            totals: &summary.totals,
            commits: &summary.commits,
            findings: summary.findings.iter().map(|it| self.finding(it)).collect(),
            layouts: self.layouts.iter().map(|&(input, layout)| Layout { input, layout }).collect(),
            notes: &self.notes,
        };
        document.serialize(serializer)
    }
}

fn given_name(group: &str) -> Option<&str> {
    Some(group).filter(|it| *it != UNNAMED_GROUP)
}

impl Report<'_> {
    fn location(&self, step: Option<usize>) -> Option<Location> {
        self.incident.locate(self.incident.place(step?)?)
    }

    fn time(&self, at_ms: Millis) -> Option<Millis> {
        (!self.incident.trace.is_untimed).then_some(at_ms)
    }

    fn rebalance<'a>(&'a self, at: usize) -> Rebalance<'a> {
        let (with_ids, named, row) =
            (&self.analysis.rebalances()[at], &self.summary.rebalances[at], &self.rows[at]);
        let mut members_seen: Vec<&str> = with_ids.members.iter().map(String::as_str).collect();
        members_seen.sort_unstable();
        let handovers = |moves: &'a Vec<Move>| {
            let handover = |it: &'a Move| Handover {
                from: it.from.as_deref(),
                to: &it.to,
                partitions: &it.partitions,
                place: self.location(Some(it.step)),
            };
            moves.iter().map(handover).collect()
        };
        let Gaps { start, join, end, wait, members, .. } = named.gaps;
        let unknown = [
            (named.generation < 0, "generation"),
            (start, "started_ms"),
            (join, "joined_ms"),
            (end, "completed_ms"),
            (wait, "waited_for"),
            (members, "members"),
            (named.moved.is_none(), "moved"),
            (row.moves.is_none(), "moves"),
            (named.member_count.is_none(), "member_count"),
            (named.protocol.is_none(), "protocol"),
            (named.trigger.is_none() && named.cause == Cause::Unknown, "trigger"),
        ];
        Rebalance {
            generation: Some(named.generation).filter(|it| *it >= 0),
            protocol: named.protocol.as_deref(),
            started_ms: named.started_ms,
            joined_ms: named.joined_ms,
            completed_ms: named.completed_ms,
            cause: named.cause,
            trigger: with_ids.start.as_ref().and_then(|start| start.trigger.as_deref()),
            waited_for: with_ids.waited_for.as_deref(),
            members: (!members).then(|| members_seen.clone()),
            members_seen,
            member_count: named.member_count,
            moved: named.moved,
            moves: row.moves.as_ref().map(handovers),
            assigned: handovers(&row.given),
            unknown: unknown.iter().filter(|it| it.0).map(|it| it.1).collect(),
            places: Places {
                started: self.location(row.started_step),
                joined: self.location(Some(row.joined_step)),
                completed: self.location(row.completed_step),
                waited_for: self.location(row.waited_step),
            },
        }
    }

    fn opening<'a>(&self, start: &'a Start) -> Opening<'a> {
        let seen_ms = self.time(start.at_ms);
        Opening {
            started_ms: seen_ms.filter(|_| start.cause != Cause::Unknown),
            seen_ms,
            cause: start.cause,
            trigger: start.trigger.as_deref(),
            place: self.location(Some(start.step)),
        }
    }

    fn emptied<'a>(&self, (generation, start): &'a (i32, Start)) -> Emptying<'a> {
        let generation = Some(*generation).filter(|it| *it >= 0);
        Emptying { generation, opening: self.opening(start) }
    }

    fn in_progress(&self) -> Option<InProgress<'_>> {
        let (start, named) = (self.analysis.open_rebalance()?, self.summary.in_progress.as_ref()?);
        let waiting = self.analysis.latest().waiting_for().into_iter().map(|it| it.id.as_str());
        let waiting_for = (!named.is_wait_unknown).then(|| waiting.collect());
        Some(InProgress { opening: self.opening(start), waiting_for })
    }

    /// Each under the id that its client had once the reply was handled.
    fn refusals(&self) -> Vec<Refusal> {
        let trace = &self.incident.trace;
        let mut now = self.analysis.before(trace, 0);
        let mut refusals = Vec::new();
        for (index, step) in trace.steps.iter().enumerate() {
            now.apply(trace, step);
            let reply =
                step.message().filter(|it| it.error.is_error() && it.fate == Fate::Delivered);
            let is_ours = |client: usize| {
                trace.clients.get(client).is_some_and(|it| it.group == Some(self.group))
            };
            let Some(reply) = reply.filter(|it| is_ours(it.client.0)) else { continue };
            let id = now.consumers.get(&reply.client).and_then(|it| it.member_id.as_deref());
            refusals.push(Refusal {
                at_ms: self.time(step.at_ms),
                consumer: id.unwrap_or(trace.name(reply.client)).to_owned(),
                api: reply.api.to_string(),
                code: reply.error.0,
                name: reply.error.name(),
                place: self.location(Some(index)),
            });
        }
        refusals
    }

    fn finding<'a>(&self, finding: &'a groupscope_trace::Finding) -> Finding<'a> {
        let placed = |evidence: &'a Evidence| PlacedEvidence {
            evidence,
            place: self.location(evidence.step),
        };
        Finding {
            kind: finding.kind,
            severity: finding.severity,
            title: &finding.title,
            evidence: finding.evidence.iter().map(placed).collect(),
            table: &finding.table,
            advice: &finding.advice,
            changes: &finding.changes,
        }
    }
}
