//! The assignors side by side, on one layout or through a history of joins and leaves.

mod why;

use groupscope_sorted::{SortedMap, SortedSet};

use crate::layout::each_partition;
use crate::{Assignment, Assignor, Layout, LayoutError, LayoutMember, Measures};

/// The most steps that [`play`] accepts.
pub const MAX_STEPS: usize = 1_000;
/// Every step's result is kept, so [`play`] limits steps times (partitions plus members).
pub const MAX_HISTORY_SIZE: u64 = 5_000_000;
/// A cooperative rebalance is cut off here, and its last round is reported as it stands.
const MAX_ROUNDS: usize = 32;

/// A group's first members and what happens to it afterwards.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct History {
    pub start: Layout,
    pub steps: Vec<Step>,
}

/// One change of membership, followed by a whole rebalance.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Step {
    Join(LayoutMember),
    /// The member with this id leaves.
    Leave(String),
}

/// One rebalance under every assignor.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "json", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Comparison {
    /// In the order of [`Assignor::ALL`].
    pub outcomes: Vec<Outcome>,
    /// A few short sentences on why the outcomes differ.
    pub why: String,
}

/// One rebalance under one assignor, after its last round.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "json", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Outcome {
    pub assignor: Assignor,
    pub assignment: Assignment,
    /// Its moves include the partitions of a member that left, and count once across rounds.
    pub measures: Measures,
    /// The partitions that were being read and stopped: all of them if the assignor is eager, and
    /// otherwise those that an owner gave up or left behind.
    pub paused: usize,
    /// Rounds of JoinGroup and SyncGroup; none for a group without members.
    pub rounds: usize,
}

/// Why a history cannot be played. Steps count from 1, and 0 is the start.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum HistoryError {
    #[error("step {step}: {cause}")]
    Layout { step: usize, cause: LayoutError },
    #[error("step {step}: {id:?} cannot leave, because it is not a member")]
    NotAMember { step: usize, id: String },
    #[error("there are more than {MAX_STEPS} steps, which is the limit")]
    TooManySteps,
    #[error("steps times (partitions plus members) is over {MAX_HISTORY_SIZE}, which is the limit")]
    TooLarge,
}

impl History {
    pub fn new(start: Layout, steps: Vec<Step>) -> Self {
        Self { start, steps }
    }

    fn check_size(&self) -> Result<(), HistoryError> {
        let partitions: u64 = self.start.topics.values().map(|&count| count.max(0) as u64).sum();
        let size = partitions + self.start.members.len() as u64;
        if self.steps.len() > MAX_STEPS {
            Err(HistoryError::TooManySteps)
        } else if size.saturating_mul(self.steps.len() as u64) > MAX_HISTORY_SIZE {
            Err(HistoryError::TooLarge)
        } else {
            Ok(())
        }
    }
}

/// Rebalances one layout with every assignor, each starting from what the members own there.
pub fn layout(layout: &Layout) -> Comparison {
    let rebalance = |&assignor| rebalance(assignor, &layout.members, &mut layout.clone());
    Comparison::new(Assignor::ALL.iter().map(rebalance).collect())
}

/// Plays a history, with each assignor carrying its own result forward. The first comparison is
/// for the start, and one follows for each step.
pub fn play(history: &History) -> Result<Vec<Comparison>, HistoryError> {
    history.check_size()?;
    let mut groups = vec![history.start.clone(); Assignor::ALL.len()];
    let mut comparisons = Vec::new();
    let changes = std::iter::once(None).chain(history.steps.iter().map(Some));
    for (step, change) in changes.enumerate() {
        let mut outcomes = Vec::new();
        for (&assignor, group) in Assignor::ALL.iter().zip(&mut groups) {
            let former_members = group.members.clone();
            apply(change, step, group)?;
            outcomes.push(rebalance(assignor, &former_members, group));
        }
        comparisons.push(Comparison::new(outcomes));
    }
    Ok(comparisons)
}

impl Comparison {
    fn new(outcomes: Vec<Outcome>) -> Self {
        Self { why: why::explain(&outcomes), outcomes }
    }
}

fn apply(change: Option<&Step>, step: usize, group: &mut Layout) -> Result<(), HistoryError> {
    match change {
        None => {}
        Some(Step::Join(member)) => group.members.push(member.clone()),
        Some(Step::Leave(id)) => {
            let place = group.members.iter().position(|member| member.id == *id);
            let place = place.ok_or_else(|| HistoryError::NotAMember { step, id: id.clone() })?;
            group.members.remove(place);
        }
    }
    group.check().map_err(|cause| HistoryError::Layout { step, cause })
}

/// Runs rounds until nobody has to re-join, and leaves the result in `group` as what is owned.
fn rebalance(assignor: Assignor, former_members: &[LayoutMember], group: &mut Layout) -> Outcome {
    let mut read_throughout: SortedMap<&str, SortedSet<(&str, i32)>> =
        former_members.iter().map(|it| (&*it.id, each_partition(&it.owned).collect())).collect();
    let mut paused = SortedSet::new();
    let mut rounds = 0;
    loop {
        let assignment = assignor.assign(group);
        rounds += usize::from(!group.members.is_empty());
        for (member, partitions) in &mut read_throughout {
            partitions.retain(|&partition| {
                let goes_on =
                    assignor.supports_cooperative() && has(&assignment, member, partition);
                if !goes_on {
                    paused.insert(partition);
                }
                goes_on
            });
        }
        let some_revoked = adopt(&assignment, group);
        if !(assignor.supports_cooperative() && some_revoked) || rounds == MAX_ROUNDS {
            let measures = Measures::since(former_members, group, &assignment);
            return Outcome { assignor, assignment, measures, paused: paused.len(), rounds };
        }
    }
}

/// Starts the next generation, and says whether any member had to give something up.
fn adopt(assignment: &Assignment, group: &mut Layout) -> bool {
    let latest = group.members.iter().map(LayoutMember::claim_generation).max().unwrap_or(0);
    let mut some_revoked = false;
    for member in &mut group.members {
        some_revoked |= each_partition(&member.owned).any(|it| !has(assignment, &member.id, it));
        member.owned = assignment[&member.id].clone();
        member.generation = Some(latest.max(0).saturating_add(1));
    }
    some_revoked
}

fn has(assignment: &Assignment, member: &str, (topic, number): (&str, i32)) -> bool {
    let numbers = assignment.get(member).and_then(|share| share.get(topic));
    numbers.is_some_and(|numbers| numbers.binary_search(&number).is_ok())
}
