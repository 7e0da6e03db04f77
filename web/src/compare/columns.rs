//! A plan played through the clients' assignors and the broker's.

use groupscope_assign::compare::{self, HistoryError};
use groupscope_assign::{Assignment, Layout, Measures, ServerAssignor};

use super::plan::Plan;

/// One step under every assignor.
pub(super) struct Round {
    pub columns: Vec<Column>,
    /// Why the clients' assignors differ.
    pub why: String,
}

pub(super) struct Column {
    pub name: &'static str,
    pub description: &'static str,
    pub assignment: Assignment,
    pub measures: Measures,
    pub paused: usize,
    /// Of JoinGroup and SyncGroup, which KIP-848 does without.
    pub rounds: Option<usize>,
}

/// One round for the start, and one for each change.
pub(super) fn play(plan: &Plan) -> Result<Vec<Round>, HistoryError> {
    let mut rounds: Vec<Round> = Vec::new();
    for (step, comparison) in compare::play(&plan.history())?.into_iter().enumerate() {
        let clients = comparison.outcomes.into_iter().map(|it| Column {
            name: it.assignor.name(),
            description: it.assignor.description(),
            assignment: it.assignment,
            measures: it.measures,
            paused: it.paused,
            rounds: Some(it.rounds),
        });
        let mut columns: Vec<Column> = clients.collect();
        for &assignor in ServerAssignor::ALL.iter() {
            let before = rounds.last().map(|round| &round.columns[columns.len()].assignment);
            columns.push(on_broker(assignor, plan, step, before.unwrap_or(&Assignment::new())));
        }
        rounds.push(Round { columns, why: comparison.why });
    }
    Ok(rounds)
}

fn on_broker(assignor: ServerAssignor, plan: &Plan, step: usize, before: &Assignment) -> Column {
    let layout_at = |step| {
        let members = plan.present(step).into_iter().map(|index| {
            let mut member = plan.members[index].clone();
            member.owned = before.get(&member.id).cloned().unwrap_or_default();
            member
        });
        Layout::new(plan.topics.clone(), members.collect())
    };
    let mut layout = layout_at(step);
    let assignment = assignor.assign(&layout);
    let mut measures = Measures::of(&layout, &assignment);
    // The partitions of a member that left have moved too.
    let mut leavers = layout_at(step.saturating_sub(1)).members;
    leavers.retain(|it| !assignment.contains_key(&it.id));
    layout.members.append(&mut leavers);
    measures.moves = Measures::of(&layout, &assignment).moves;
    let name = if assignor == ServerAssignor::Range { "server-range" } else { assignor.name() };
    Column {
        name,
        description: assignor.description(),
        assignment,
        paused: measures.moved(),
        measures,
        rounds: None,
    }
}
