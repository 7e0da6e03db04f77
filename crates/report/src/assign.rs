//! What assignors make of a layout.

use groupscope_assign::{Assignment, Layout, Measures, ServerAssignor, compare};
use serde::Serialize;

pub use crate::choice::Choice;

/// What one assignor made of one layout.
#[derive(Serialize)]
pub struct Answer {
    pub assignment: Assignment,
    pub moved: usize,
    pub assignor: Choice,
    #[serde(flatten)]
    pub measures: Measures,
    /// Only a comparison plays the whole rebalance.
    #[serde(flatten)]
    pub rebalance: Option<Rebalance>,
}

#[derive(Clone, Copy, Serialize)]
pub struct Rebalance {
    pub paused: usize,
    pub rounds: usize,
}

#[derive(Serialize)]
pub struct SideBySide {
    pub outcomes: Vec<Answer>,
    pub why: String,
    pub server_outcomes: Vec<Answer>,
}

impl Answer {
    pub fn new(layout: &Layout, assignor: Choice) -> Self {
        let assignment = assignor.assign(layout);
        let measures = Measures::of(layout, &assignment);
        Self { assignment, moved: measures.moved(), assignor, measures, rebalance: None }
    }
}

impl SideBySide {
    pub fn new(layout: &Layout) -> Self {
        let comparison = compare::layout(layout);
        let outcomes = comparison.outcomes.into_iter().map(|outcome| Answer {
            moved: outcome.measures.moved(),
            assignor: Choice::Client(outcome.assignor),
            rebalance: Some(Rebalance { paused: outcome.paused, rounds: outcome.rounds }),
            assignment: outcome.assignment,
            measures: outcome.measures,
        });
        let server_outcomes = ServerAssignor::ALL.iter().map(|&assignor| {
            let answer = Answer::new(layout, Choice::Server(assignor));
            Answer { rebalance: Some(Rebalance { paused: answer.moved, rounds: 0 }), ..answer }
        });
        Self {
            outcomes: outcomes.collect(),
            why: comparison.why,
            server_outcomes: server_outcomes.collect(),
        }
    }
}
