//! Runs a scenario in slices, and goes back by restoring a checkpoint and replaying from it.

use groupscope_events::Millis;
use groupscope_trace::{Analysis, GroupId, Step, Summary, Trace};
use groupscope_wire::{RequestFrame, Response};

use crate::world::World;
use crate::{Problem, RolloutProgress, Scenario};

const MAX_CHECKPOINTS: usize = 16;
const FIRST_CHECKPOINT_SPACING: usize = 64;
/// A checkpoint holds every consumer, so a large group has fewer.
const STEPS_PER_SAVED_CONSUMER: usize = 32;

#[derive(Debug, Clone)]
pub struct Simulation {
    scenario: Scenario,
    world: World,
    trace: Trace,
    /// The first is the world before anything happened.
    checkpoints: Vec<Checkpoint>,
    /// In steps. It doubles whenever the checkpoints are thinned.
    checkpoint_spacing: usize,
    is_finished: bool,
    untold: Option<Untold>,
}

/// The rest of a trace that is being handed out again.
#[derive(Debug, Clone)]
struct Untold {
    steps: std::vec::IntoIter<Step>,
    end_ms: Millis,
}

#[derive(Debug, Clone)]
struct Checkpoint {
    world: World,
    steps: usize,
    clients: usize,
}

impl Simulation {
    /// The only group in a simulated trace.
    pub const GROUP: GroupId = GroupId(0);

    /// Sets the cluster up, and runs nothing yet.
    pub fn new(scenario: Scenario) -> Self {
        let mut trace = Trace::default();
        let world = World::new(&scenario, &mut trace);
        let first = Checkpoint { world: world.clone(), steps: trace.steps.len(), clients: 0 };
        Self {
            scenario,
            world,
            trace,
            checkpoints: vec![first],
            checkpoint_spacing: FIRST_CHECKPOINT_SPACING,
            is_finished: false,
            untold: None,
        }
    }

    /// Runs a scenario to its end.
    pub fn run(scenario: Scenario) -> Result<Self, Problem> {
        let mut simulation = Self::new(scenario);
        simulation.advance(usize::MAX)?;
        Ok(simulation)
    }

    /// Does about `budget` units of work: one for each input, and one for each 256 bytes kept
    /// or delivered, or steps of reading worked out.
    /// After an error the trace so far stands, and is final.
    pub fn advance(&mut self, budget: usize) -> Result<(), Problem> {
        if self.tell(budget) || self.is_finished {
            return Ok(());
        }
        let until_ms = self.scenario.duration_ms;
        let reached = self.run_until(until_ms, budget);
        self.is_finished = reached != Ok(false);
        reached.map(drop)
    }

    /// Undoes everything after `to_ms`. Advancing again gives the same steps.
    pub fn rewind(&mut self, to_ms: Millis) -> Result<(), Problem> {
        let to_ms = to_ms.min(self.trace.end_ms);
        self.tell(usize::MAX);
        self.restore_before(to_ms.saturating_add(1));
        self.run_until(to_ms, usize::MAX).map(drop)
    }

    /// Switches to another scenario, keeping the part of the run that the two share.
    pub fn fork(&mut self, scenario: Scenario) {
        self.tell(usize::MAX);
        // The run so far has kept no records for a new coordinator to load.
        let needs_records = scenario.moves_coordinator() && !self.scenario.moves_coordinator();
        match self.scenario.first_difference_ms(&scenario).filter(|_| !needs_records) {
            None => *self = Self::new(scenario),
            Some(at_ms) => {
                self.scenario = scenario;
                self.restore_before(at_ms);
            }
        }
    }

    /// Takes the trace back to its first step, and lets [`Self::advance`] hand out the rest again
    /// without simulating it, so that the page can analyse it in slices. No part of the stable interface.
    #[doc(hidden)]
    pub fn retell(&mut self) {
        self.tell(usize::MAX);
        let steps = self.trace.steps.split_off(1).into_iter();
        self.untold = Some(Untold { steps, end_ms: std::mem::take(&mut self.trace.end_ms) });
    }

    pub fn is_finished(&self) -> bool {
        self.is_finished && self.untold.is_none()
    }

    pub fn scenario(&self) -> &Scenario {
        &self.scenario
    }

    pub fn trace(&self) -> &Trace {
        &self.trace
    }

    /// The rollouts that have begun, in order.
    pub fn rollouts(&self) -> Vec<RolloutProgress> {
        self.world.rollouts(&|client| self.trace.name(client).to_owned())
    }

    pub(crate) fn is_at_rest(&self) -> bool {
        self.world.is_at_rest()
    }

    pub fn summary(&self, analysis: &Analysis) -> Summary {
        Summary::new(&self.trace, analysis)
    }

    /// What the group's coordinator would answer at once. A copy is asked, so the run is not changed.
    /// For the fault search, and no part of the stable interface.
    #[doc(hidden)]
    pub fn probe(&self, frame: RequestFrame) -> Option<Response> {
        self.world.probe(frame)
    }

    /// Returns whether the trace was being retold.
    fn tell(&mut self, count: usize) -> bool {
        let Some(Untold { steps, end_ms }) = &mut self.untold else { return false };
        self.trace.steps.extend(steps.take(count));
        self.trace.end_ms = steps.as_slice().first().map_or(*end_ms, |next| next.at_ms);
        self.untold.take_if(|untold| untold.steps.len() == 0);
        true
    }

    /// Returns whether nothing is left to do up to and including `until_ms`.
    fn run_until(&mut self, until_ms: Millis, budget: usize) -> Result<bool, Problem> {
        let start = self.world.spent().work();
        while self.world.spent().work() - start < budget as u64 {
            if !self.world.step(&self.scenario, until_ms, &mut self.trace)? {
                self.trace.end_ms = until_ms;
                return Ok(true);
            }
            self.trace.end_ms = self.world.now_ms();
            self.check_limits()?;
            self.keep_checkpoint();
        }
        Ok(false)
    }

    fn check_limits(&self) -> Result<(), Problem> {
        let Some(limit) = self.world.spent().passed_limit(self.trace.steps.len()) else {
            return Ok(());
        };
        let at = groupscope_trace::words::time(self.trace.end_ms);
        Err(self
            .scenario
            .duration_place
            .problem(format!("the run passes its limit of {limit} at {at}"))
            .with_help(
                "use fewer consumers or partitions, shorten `duration`, or lengthen intervals",
            ))
    }

    fn keep_checkpoint(&mut self) {
        let (steps, clients) = (self.trace.steps.len(), self.trace.clients.len());
        let spacing = self.checkpoint_spacing.max(STEPS_PER_SAVED_CONSUMER * clients);
        if self.checkpoints.last().is_some_and(|last| steps < last.steps + spacing) {
            return;
        }
        self.checkpoints.push(Checkpoint { world: self.world.clone(), steps, clients });
        if self.checkpoints.len() > MAX_CHECKPOINTS {
            self.checkpoints = self.checkpoints.drain(..).step_by(2).collect();
            self.checkpoint_spacing *= 2;
        }
    }

    fn restore_before(&mut self, at_ms: Millis) {
        let usable = self.checkpoints.partition_point(|saved| saved.world.now_ms() < at_ms).max(1);
        self.checkpoints.truncate(usable);
        let saved = &self.checkpoints[usable - 1];
        self.world = saved.world.clone();
        self.trace.steps.truncate(saved.steps);
        self.trace.clients.truncate(saved.clients);
        self.trace.end_ms = self.world.now_ms();
        self.is_finished = false;
    }
}
