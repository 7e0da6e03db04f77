//! One scenario under each strategy, with and without static membership.

mod chart;
mod csv;
mod fewest;
mod outcome;
mod plot;
mod poster;
mod svg;
mod table;

use groupscope_assign::{Assignor, ServerAssignor};
use groupscope_sorted::SortedSet;
use groupscope_trace::Analysis;

use crate::{Scenario, Simulation};
pub use outcome::Outcome;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Strategy {
    Classic(Assignor),
    /// `None` keeps the scenario's server assignor, or else the broker's first.
    Kip848(Option<ServerAssignor>),
}

impl Strategy {
    const ALL: [Self; 5] = [
        Self::Classic(Assignor::Range),
        Self::Classic(Assignor::RoundRobin),
        Self::Classic(Assignor::Sticky),
        Self::Classic(Assignor::CooperativeSticky),
        Self::Kip848(None),
    ];

    /// As in JSON and CSV: the classic assignor's name, or `kip-848`.
    pub fn id(self) -> &'static str {
        match self {
            Self::Classic(assignor) => assignor.name(),
            Self::Kip848(_) => "kip-848",
        }
    }

    /// As people read it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Classic(assignor) => assignor.name(),
            Self::Kip848(_) => "KIP-848",
        }
    }
}

#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Row {
    pub strategy: Strategy,
    pub is_static: bool,
    /// How the scenario was changed for this row, and whose algorithm it shows.
    pub changes: Vec<String>,
    /// The error says why it could not be played, such as a client that lacks the assignor.
    pub outcome: Result<Outcome, String>,
}

/// Plays its rows one after another, and keeps only their outcomes.
#[derive(Debug, Clone)]
pub struct Comparison {
    scenario: Scenario,
    /// Every consumer, in the order of their first starts, which gives each its colour.
    names: Vec<String>,
    rows: Vec<Row>,
    playing: Option<Playing>,
}

#[derive(Debug, Clone)]
struct Playing {
    simulation: Simulation,
    analysis: Analysis,
    changes: Vec<String>,
}

impl Comparison {
    /// Plays nothing yet.
    pub fn new(scenario: &Scenario) -> Self {
        let mut seen = SortedSet::new();
        let starts = scenario.events.iter().flat_map(|event| event.action.starts());
        let names = starts.map(|(name, _)| name.to_owned()).filter(|it| seen.insert(it.clone()));
        Self { scenario: scenario.clone(), names: names.collect(), rows: Vec::new(), playing: None }
    }

    /// Plays every row.
    pub fn run(scenario: &Scenario) -> Self {
        let mut comparison = Self::new(scenario);
        while !comparison.is_finished() {
            comparison.advance(usize::MAX);
        }
        comparison
    }

    /// Works on the next row, for a budget as in [`Simulation::advance`] or to that row's end.
    pub fn advance(&mut self, budget: usize) {
        let Some(&strategy) = Strategy::ALL.get(self.rows.len() / 2) else { return };
        let is_static = self.rows.len() % 2 == 1;
        let mut playing = match self.playing.take() {
            Some(playing) => playing,
            None => match self.scenario.varied(strategy, is_static) {
                (changes, Ok(scenario)) => {
                    let simulation = Simulation::new(scenario);
                    let analysis = Analysis::new(simulation.trace(), Simulation::GROUP);
                    Playing { simulation, analysis, changes }
                }
                (changes, Err(why)) => {
                    return self.rows.push(Row { strategy, is_static, changes, outcome: Err(why) });
                }
            },
        };
        let outcome = match playing.simulation.advance(budget) {
            Err(problem) => Err(problem.to_string()),
            Ok(()) => {
                playing.analysis.catch_up(playing.simulation.trace());
                if !playing.simulation.is_finished() {
                    self.playing = Some(playing);
                    return;
                }
                Outcome::new(&playing.simulation, &playing.analysis, &self.names)
            }
        };
        let changes = if outcome.is_ok() { playing.changes } else { Vec::new() };
        self.rows.push(Row { strategy, is_static, changes, outcome });
    }

    /// How many rows it has once it is finished.
    pub fn row_count(&self) -> usize {
        2 * Strategy::ALL.len()
    }

    pub fn is_finished(&self) -> bool {
        self.rows.len() == self.row_count()
    }

    /// Those that have been played.
    pub fn rows(&self) -> &[Row] {
        &self.rows
    }
}
