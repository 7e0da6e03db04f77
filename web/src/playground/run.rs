//! The playground's model: a simulation, run a slice at a time, and its analysis.

use groupscope_events::Millis;
use groupscope_sim::{Problem, Scenario, Simulation};
use groupscope_trace::{Analysis, Stimulus, Trace, Weight};
use groupscope_wire::ApiKey;

use crate::views::Source;

/// Little enough that the page stays responsive, and enough for most scenarios to finish in one.
const WORK_PER_SLICE: usize = 20_000;

/// A scenario opens this long after its group has formed, so that the timeline shows some reading.
const SETTLED_FOR_MS: Millis = 3000;

pub(super) struct Run {
    simulation: Simulation,
    analysis: Analysis,
}

/// A point in a run. Its time may lie between its step and the next.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(super) struct Cursor {
    pub step: usize,
    pub at_ms: Millis,
}

/// Where the cursor is to go once the simulation has got there.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Target {
    Time(Millis),
    /// The event that was just added at this time.
    Happening(Millis),
    FirstRest,
}

impl Run {
    pub(super) fn new(scenario: Scenario) -> Self {
        let simulation = Simulation::new(scenario);
        Self { analysis: Analysis::new(simulation.trace(), Simulation::GROUP), simulation }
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
        self.analysis = Analysis::new(self.simulation.trace(), Simulation::GROUP);
        outcome
    }

    pub(super) fn at_step(&self, step: usize) -> Cursor {
        let step = step.min(self.trace().steps.len() - 1);
        Cursor { step, at_ms: self.trace().steps[step].at_ms }
    }

    pub(super) fn at_time(&self, at_ms: Millis) -> Cursor {
        Cursor { step: self.trace().step_at(at_ms), at_ms: at_ms.min(self.trace().end_ms) }
    }

    /// `None` until the simulation has passed the target.
    pub(super) fn find(&self, target: Target) -> Option<Cursor> {
        match target {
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

    pub(super) fn next_step(&self, after: usize, min_weight: Weight) -> Option<usize> {
        let weights = self.analysis.weights();
        (after + 1..weights.len()).find(|&step| weights[step] >= min_weight)
    }

    pub(super) fn is_heartbeat(&self, step: usize) -> bool {
        self.trace().steps[step].message().is_some_and(|sent| sent.api == ApiKey::HEARTBEAT)
    }

    /// The step itself if it weighs enough, or else the last one before it that does.
    pub(super) fn latest_step(&self, up_to: usize, min_weight: Weight) -> usize {
        let weights = self.analysis.weights();
        weights.iter().take(up_to + 1).rposition(|weight| *weight >= min_weight).unwrap_or(0)
    }

    /// Where the group next comes to rest or, if it never does, the last thing worth seeing.
    pub(super) fn next_rest(&self, after: usize) -> Option<usize> {
        let settled = self.analysis.settled_steps().iter().copied().find(|&step| step > after);
        settled.or_else(|| {
            Some(self.latest_step(usize::MAX - 1, Weight::Notable)).filter(|&last| last > after)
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
}
