//! A plan played through the clients' assignors and the broker's.

use groupscope_assign::compare;
use groupscope_assign::{Assignment, Layout, Measures, ServerAssignor};
use groupscope_trace::words;

use super::plan::Plan;

/// It is all played in one go, while the page stands still.
const MAX_WORK: u64 = 200_000;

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

/// One round for the start, and one for each change. The error is for the reader.
pub(super) fn play(plan: &Plan) -> Result<Vec<Round>, String> {
    check_size(plan)?;
    let comparisons = compare::play(&plan.history()).map_err(|error| error.to_string())?;
    let mut rounds: Vec<Round> = Vec::new();
    for (step, comparison) in comparisons.into_iter().enumerate() {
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

fn check_size(plan: &Plan) -> Result<(), String> {
    let partitions: u64 = plan.topics.values().map(|&count| count.max(0) as u64).sum();
    let subscriptions: u64 = plan.members.iter().map(|it| it.topics.len() as u64).sum();
    let steps = plan.changes.len() as u64 + 1;
    if steps * (partitions + subscriptions) <= MAX_WORK {
        return Ok(());
    }
    let [steps, partitions, subscriptions, limit] =
        [steps, partitions, subscriptions, MAX_WORK].map(words::figure);
    Err(format!(
        "This is too large for the page: {steps} steps × ({partitions} partitions + {subscriptions} \
         subscriptions) is over {limit}. On the command line, `groupscope assign` takes larger groups."
    ))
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
