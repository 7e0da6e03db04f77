//! One group of an incident: a row for each rebalance, how it ends, and the findings.

mod json;
mod notes;

use groupscope_events::{Detail, GroupEvent, GroupState, Millis, Partitions};
use groupscope_logs::GroupLayout;
use groupscope_trace::{
    Analysis, Cause, Change, GroupId, Move, Rebalance, Sighting, Start, Summary, words,
};

use crate::Incident;

/// It serializes as `groupscope explain --json` prints it, with member ids for names.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Report<'a> {
    pub incident: &'a Incident,
    pub group: GroupId,
    pub analysis: Analysis,
    /// With the clients' short names.
    pub summary: Summary,
    /// One for each of the summary's rebalances.
    pub rows: Vec<Row>,
    /// The rebalances that left the group with no members, which have no row.
    pub emptyings: Vec<Emptying>,
    /// What tables show of this group, each with the position of its input.
    pub layouts: Vec<(usize, &'a GroupLayout)>,
    /// The incident's notes, and what the input cannot show of this group.
    pub notes: Vec<String>,
}

/// The steps that show a rebalance, for [`Incident::place`], and what moved in it.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Row {
    /// Where it was set off.
    pub started_step: Option<usize>,
    /// Where its generation or epoch first appears.
    pub joined_step: usize,
    pub completed_step: Option<usize>,
    /// Where the member that it waited for arrived or was removed.
    pub waited_step: Option<usize>,
    /// `None` unless the input shows every new owner and every last one. See [`Report::name`].
    pub moves: Option<Vec<Move>>,
    /// What the members in sight were given, whoever had it before.
    pub given: Vec<Move>,
}

/// A classic group's last member went.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Emptying {
    pub step: usize,
    pub at_ms: Millis,
    pub generation: i32,
    pub cause: Cause,
    /// A member id.
    pub trigger: Option<String>,
}

impl Incident {
    pub fn report(&self, group: GroupId) -> Report<'_> {
        let trace = &self.trace;
        let analysis = Analysis::new(trace, group);
        let summary = Summary::new(trace, &analysis);
        let rows = analysis.rebalances().iter().zip(analysis.sightings(trace)).map(Row::new);
        let layouts = self.layouts.iter().filter(|(_, layout)| self.is_about(group, layout));
        let mut report = Report {
            incident: self,
            group,
            rows: rows.collect(),
            emptyings: emptyings(&analysis),
            layouts: layouts.map(|(input, layout)| (*input, layout)).collect(),
            notes: self.notes.clone(),
            analysis,
            summary,
        };
        report.notes.extend(notes::about_gaps(&report));
        report
    }

    /// A table that names no group can be placed only if there is no choice.
    pub(crate) fn is_about(&self, group: GroupId, layout: &GroupLayout) -> bool {
        match &layout.group {
            Some(named) => Some(named) == self.trace.groups.get(group.0),
            None => self.trace.groups.len() <= 1 || layout.is_topics_only(),
        }
    }

    /// How many rebalances each group has.
    pub fn rebalance_counts(&self) -> Vec<usize> {
        let mut counts = vec![0; self.trace.groups.len()];
        for step in &self.trace.steps {
            for change in &step.changes {
                if let Change::Group(group, event) = change
                    && let Some(count) = counts.get_mut(group.0)
                {
                    *count += usize::from(step.makes_a_rebalance(event));
                }
            }
        }
        counts
    }

    /// The group that rebalanced most, and of those the first. `None` if the input names no group.
    pub fn main_group(&self) -> Option<GroupId> {
        let counts = self.rebalance_counts();
        let most = counts.iter().max()?;
        counts.iter().position(|count| count == most).map(GroupId)
    }
}

impl Row {
    fn new((rebalance, sighting): (&Rebalance, Sighting)) -> Self {
        let Sighting { joined_step, completed_step, waited_step, moves, given, .. } = sighting;
        let started_step = rebalance.start.as_ref().map(|start| start.step);
        Self { started_step, joined_step, completed_step, waited_step, moves, given }
    }
}

impl Report<'_> {
    /// The short name of the client behind a member id.
    pub fn name(&self, member_id: &str) -> String {
        let trace = &self.incident.trace;
        match self.analysis.latest().client_of(member_id) {
            Some(client) => trace.name(client).to_owned(),
            None if trace.clients.iter().any(|it| it.name == member_id) => member_id.to_owned(),
            None => words::short_id(member_id),
        }
    }

    /// Each member as the input ends, by id, with what it owns if that is shown.
    pub fn owners(&self) -> Vec<(String, Option<Partitions>)> {
        let (trace, end) = (&self.incident.trace, self.analysis.latest());
        let mut owners: Vec<(String, Option<Partitions>)> = Vec::new();
        let stated = self.last_stated_assignment();
        let share = |id: &String| Some(stated?.iter().find(|it| it.0 == *id)?.1.clone());
        for (client, consumer) in end.consumers.iter().filter(|(_, it)| it.is_running()) {
            let is_shown = trace.origin.is_none() || self.analysis.shows_owned(*client);
            // A capture or a log may show no end to a process that was killed.
            if is_shown || end.is_member(*client) {
                let id = consumer.member_id.as_deref().unwrap_or(trace.name(*client)).to_owned();
                let owned = if is_shown { Some(consumer.owned.clone()) } else { share(&id) };
                owners.push((id, owned.filter(|_| consumer.shows_partitions())));
            }
        }
        let strangers = end.members.iter().filter(|member| member.client.is_none());
        owners.extend(strangers.map(|member| (member.id.clone(), share(&member.id))));
        owners
    }

    /// The whole assignment of the generation that the group ends in, if a step states it.
    fn last_stated_assignment(&self) -> Option<&[(String, Partitions)]> {
        let end = self.analysis.latest();
        (end.state == Some(GroupState::Stable)).then_some(())?;
        let changes = self.incident.trace.steps.iter().flat_map(|step| &step.changes);
        changes.rev().find_map(|change| match change {
            Change::Group(
                group,
                GroupEvent::Shown { generation, detail: Detail::Assignment(all) },
            ) if (*group, *generation) == (self.group, end.generation) => Some(all.as_slice()),
            _ => None,
        })
    }
}

fn emptyings(analysis: &Analysis) -> Vec<Emptying> {
    let of = |(generation, start): &(i32, Start)| Emptying {
        step: start.step,
        at_ms: start.at_ms,
        generation: *generation,
        cause: start.cause,
        trigger: start.trigger.clone(),
    };
    analysis.emptyings().iter().map(of).collect()
}
