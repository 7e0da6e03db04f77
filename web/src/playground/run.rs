//! The playground's model: a simulation, run a slice at a time, and its analysis.

use std::cell::OnceCell;

use groupscope_events::Millis;
use groupscope_sim::{Problem, Scenario, Simulation};
use groupscope_trace::{Analysis, Flow, Stimulus, Trace, Weight};
use groupscope_wire::ApiKey;

use super::editing;
use super::results::Results;
use crate::parts::Part;
use crate::views::{Cursor, Source};

/// Little enough that the page stays responsive, and enough for most scenarios to finish in one.
const WORK_PER_SLICE: usize = 20_000;
/// A fork keeps the steps before it, which are analysed afresh.
const MAX_STEPS_READ_AT_ONCE: usize = 2 * WORK_PER_SLICE;

/// A scenario opens this long after its group has formed, so that the timeline shows some reading.
const SETTLED_FOR_MS: Millis = 3000;

pub(super) struct Run {
    pub simulation: Simulation,
    analysis: Analysis,
    pub flow: Flow,
    results: OnceCell<Results>,
}

/// Where the cursor is to go once the simulation has got there.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Target {
    Time(Millis),
    /// The event that was just added at this time.
    Happening(Millis),
    FirstRest,
    /// The first request to join the group.
    FirstJoin,
}

impl Run {
    pub(super) fn new(scenario: Scenario) -> Self {
        let simulation = Simulation::new(scenario);
        Self {
            analysis: Analysis::new(simulation.trace(), Simulation::GROUP),
            flow: Flow::new(simulation.trace(), Simulation::GROUP),
            results: OnceCell::new(),
            simulation,
        }
    }

    /// `None` until the run has ended and the code that weighs it is there.
    pub(super) fn results(&self) -> Option<&Results> {
        let is_ready = self.is_finished() && Part::Results.is_loaded();
        is_ready.then(|| self.results.get_or_init(|| editing::weigh(self)))
    }

    pub(super) fn scenario(&self) -> &Scenario {
        self.simulation.scenario()
    }

    pub(super) fn is_finished(&self) -> bool {
        self.simulation.is_finished()
    }

    pub(super) fn advance(&mut self) -> Result<(), Problem> {
        let outcome = self.simulation.advance(WORK_PER_SLICE);
        self.analysis.catch_up(self.simulation.trace());
        self.flow.catch_up(self.simulation.trace());
        outcome
    }

    /// Forks to `scenario` and runs a slice of it. If that fails, the run goes back to what it was.
    pub(super) fn switch_to(&mut self, scenario: Scenario) -> Result<(), Problem> {
        let before = self.scenario().clone();
        self.simulation.fork(scenario);
        let outcome = self.simulation.advance(WORK_PER_SLICE);
        if outcome.is_err() {
            self.simulation.fork(before);
        }
        if self.trace().steps.len() > MAX_STEPS_READ_AT_ONCE {
            self.simulation.retell();
        }
        self.analysis = Analysis::new(self.simulation.trace(), Simulation::GROUP);
        self.flow = Flow::new(self.simulation.trace(), Simulation::GROUP);
        self.results.take();
        outcome
    }

    /// `None` until the simulation has passed the target.
    pub(super) fn find(&self, target: Target) -> Option<Cursor> {
        match target {
            Target::FirstJoin => {
                let joins =
                    |api| matches!(api, ApiKey::JOIN_GROUP | ApiKey::CONSUMER_GROUP_HEARTBEAT);
                let mut steps = self.trace().steps.iter();
                let step = steps.position(|step| step.message().is_some_and(|it| joins(it.api)));
                step.or(self.is_finished().then_some(0)).map(|step| self.at_step(step))
            }
            Target::FirstRest => match self.analysis.settled_steps().first() {
                Some(&step) => {
                    let next =
                        self.next_step(step, Weight::Notable).map(|next| self.at_step(next).at_ms);
                    let rest_ms = self.at_step(step).at_ms;
                    let at_ms = (rest_ms + SETTLED_FOR_MS).next_multiple_of(1000);
                    Some(self.at_time(if next.is_some_and(|next_ms| next_ms <= at_ms) {
                        rest_ms
                    } else {
                        at_ms
                    }))
                }
                None => self.is_finished().then(|| self.at_step(0)),
            },
            Target::Time(at_ms) | Target::Happening(at_ms)
                if self.trace().end_ms <= at_ms && !self.is_finished() =>
            {
                None
            }
            Target::Time(at_ms) => Some(self.at_time(at_ms)),
            Target::Happening(at_ms) => {
                let steps = &self.trace().steps;
                let mut same_time = (0..=self.trace().step_at(at_ms))
                    .rev()
                    .take_while(|&at| steps[at].at_ms == at_ms);
                let step =
                    same_time.find(|&at| matches!(steps[at].stimulus, Stimulus::Happening(..)));
                Some(step.map_or(self.at_time(at_ms), |step| self.at_step(step)))
            }
        }
    }

    pub(super) fn is_heartbeat(&self, step: usize) -> bool {
        self.trace().steps[step].message().is_some_and(|sent| {
            matches!(sent.api, ApiKey::HEARTBEAT | ApiKey::CONSUMER_GROUP_HEARTBEAT)
        })
    }
}

impl Source for Run {
    fn trace(&self) -> &Trace {
        self.simulation.trace()
    }

    fn analysis(&self) -> &Analysis {
        &self.analysis
    }

    fn flow(&self) -> Option<&Flow> {
        Some(&self.flow)
    }
}
