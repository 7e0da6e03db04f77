//! Whoever deploys the consumers: it ends and starts them batch by batch, and waits in between.

use groupscope_events::{ConsumerGroupEvent, GroupEvent, GroupState, Millis};
use groupscope_sorted::SortedMap;
use groupscope_trace::{ClientId, Happening, Readiness, RolloutStage, words};

use super::agenda::Due;
use super::{Turn, World};
use crate::scenario::{Replacement, Rollout};
use crate::{Action, Problem, Verb};

/// How far a rollout has come.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct RolloutProgress {
    pub verb: Verb,
    pub started_ms: Millis,
    pub finished_ms: Option<Millis>,
    /// Consumers replaced, started or ended. Those that later events took over do not count.
    pub done: usize,
    pub total: usize,
    /// The first process that it is waiting for, to close or to be assigned.
    pub waiting_for: Option<String>,
}

impl RolloutProgress {
    pub fn sentence(&self) -> String {
        let Self { done, total, .. } = self;
        let end = match (self.finished_ms, &self.waiting_for) {
            (Some(at_ms), _) => format!("took {}", words::span(at_ms - self.started_ms)),
            (None, Some(name)) => format!("is still waiting for {name}"),
            (None, None) => "has not finished".to_owned(),
        };
        let (verb, at) = (self.verb.key(), words::span(self.started_ms));
        format!("The `{verb}` at {at} {end}: {done} of {total} done.")
    }
}

#[derive(Debug, Clone, Default)]
pub(super) struct Rollouts {
    all: Vec<Rolling>,
    /// The latest rollout to name each seat. Earlier ones leave that seat alone.
    claims: SortedMap<String, usize>,
    is_group_stable: bool,
}

#[derive(Debug, Clone)]
struct Rolling {
    event: usize,
    progress: RolloutProgress,
    /// Counts through the stages of every batch.
    stages_passed: usize,
    not_before_ms: Millis,
    closing: Vec<ClientId>,
    unassigned: Vec<ClientId>,
    needs_stable_group: bool,
}

/// Each begins once all that the one before it waits for has happened.
#[derive(Clone, Copy)]
enum Stage {
    End,
    StayDown,
    Start,
    Settle,
    Pause,
}

const END_FIRST: [Stage; 5] =
    [Stage::End, Stage::StayDown, Stage::Start, Stage::Settle, Stage::Pause];
const START_FIRST: [Stage; 5] =
    [Stage::Start, Stage::Settle, Stage::End, Stage::Settle, Stage::Pause];

impl Rollouts {
    pub(super) fn observe(&mut self, event: &GroupEvent) {
        use ConsumerGroupEvent::{Adopted, Downgraded, StateChanged};
        self.is_group_stable = match event {
            GroupEvent::RebalanceStarted { .. } | GroupEvent::Unloaded => false,
            GroupEvent::Stabilized { .. } | GroupEvent::Consumer(Downgraded { .. }) => true,
            GroupEvent::JoinCompleted { members, .. } => members.is_empty(),
            GroupEvent::Loaded { state, .. }
            | GroupEvent::Consumer(StateChanged(state) | Adopted { state, .. }) => {
                matches!(state, GroupState::Stable | GroupState::Empty)
            }
            _ => return,
        };
    }
}

impl World {
    pub(crate) fn rollouts(&self, name: &dyn Fn(ClientId) -> String) -> Vec<RolloutProgress> {
        let progress = self.rollouts.all.iter().map(|rolling| RolloutProgress {
            waiting_for: rolling.closing.last().or(rolling.unassigned.last()).map(|it| name(*it)),
            ..rolling.progress.clone()
        });
        progress.collect()
    }

    /// Whether the coordinator calls the group Stable or Empty, and no member is about to change that.
    pub(crate) fn is_at_rest(&self) -> bool {
        self.rollouts.is_group_stable && !self.consumers.iter().any(|it| it.is_rebalancing)
    }

    fn may_go_on(&mut self, index: usize) -> bool {
        let Rollouts { all, claims, .. } = &mut self.rollouts;
        let rolling = &mut all[index];
        if rolling.progress.finished_ms.is_some() || rolling.not_before_ms > self.now_ms {
            return false;
        }
        let consumers = &self.consumers;
        while rolling.closing.pop_if(|it| !consumers[it.0].is_closing).is_some() {}
        while let Some(consumer) = rolling.unassigned.last().map(|it| &consumers[it.0]) {
            let is_ours = claims.get(&consumer.seat) == Some(&index)
                && !self.seats.retired.contains(&consumer.seat);
            if is_ours && !consumer.was_assigned {
                return false;
            }
            rolling.unassigned.pop();
        }
        rolling.closing.is_empty() && (!rolling.needs_stable_group || self.is_at_rest())
    }
}

impl Turn<'_> {
    pub(super) fn begin_rollout(&mut self, event: usize, rollout: &Rollout) {
        let index = self.world.rollouts.all.len();
        for turn in &rollout.turns {
            self.world.rollouts.claims.insert(turn.seat.clone(), index);
            self.world.seats.plan(turn);
        }
        self.world.rollouts.all.push(Rolling {
            event,
            progress: RolloutProgress {
                verb: rollout.verb,
                started_ms: self.world.now_ms,
                finished_ms: None,
                done: 0,
                total: rollout.turns.len(),
                waiting_for: None,
            },
            stages_passed: 0,
            not_before_ms: 0,
            closing: Vec::new(),
            unassigned: Vec::new(),
            needs_stable_group: false,
        });
        self.happen(None, Happening::Rollout(rollout.opening.clone()));
    }

    /// Takes each rollout as far as it can go at this moment.
    pub(super) fn roll_on(&mut self) -> Result<(), Problem> {
        for index in 0..self.world.rollouts.all.len() {
            while self.world.may_go_on(index) {
                self.next_stage(index)?;
            }
        }
        Ok(())
    }

    fn next_stage(&mut self, index: usize) -> Result<(), Problem> {
        let (scenario, now_ms) = (self.scenario, self.world.now_ms);
        let rolling = &mut self.world.rollouts.all[index];
        let event = &scenario.events[rolling.event];
        let Action::Rollout(Rollout { turns, pace, verb, .. }) = &event.action else {
            unreachable!("a fork keeps the events that have been played");
        };
        let stages = if pace.surge { START_FIRST } else { END_FIRST };
        let (nth, stage) =
            (rolling.stages_passed / stages.len(), rolling.stages_passed % stages.len());
        rolling.stages_passed += 1;
        rolling.needs_stable_group = false;
        let Some(batch) = turns.chunks(pace.batch).nth(nth) else {
            let progress = &mut rolling.progress;
            progress.finished_ms = Some(now_ms);
            let (took_ms, left) = (now_ms - progress.started_ms, progress.total - progress.done);
            if took_ms > 0 && *verb != Verb::CrashLoop {
                self.happen(
                    None,
                    Happening::Rollout(RolloutStage::Finished { took_ms, left: left as u32 }),
                );
            }
            return Ok(());
        };
        let batch: Vec<&Replacement> = batch.iter().filter(|it| self.is_due(index, it)).collect();
        let rolling = &mut self.world.rollouts.all[index];
        let mut wait_ms = 0;
        match stages[stage] {
            _ if batch.is_empty() => {}
            Stage::End => {
                batch.iter().for_each(|turn| self.vacate(index, turn, pace.kills, pace.surge))
            }
            Stage::StayDown => wait_ms = pace.down_ms(nth),
            Stage::Start => {
                for turn in batch {
                    let Some((name, settings)) = &turn.new else { continue };
                    let client = self.client_named(name);
                    if pace.wait_for != Readiness::Nothing {
                        self.world.rollouts.all[index].unassigned.insert(0, client);
                    }
                    if !self.world.consumers[client.0].is_running() {
                        self.announce_surge(client, turn);
                        let topics = self.world.seats.topics.get(&turn.seat);
                        let changed = topics.map(|topics| settings.resubscribed(topics));
                        self.start(client, name, changed.as_ref().unwrap_or(settings), event)?;
                    }
                }
            }
            Stage::Settle => rolling.needs_stable_group = pace.wait_for == Readiness::Stable,
            Stage::Pause => {
                rolling.progress.done += batch.len();
                wait_ms = if (nth + 1) * pace.batch < turns.len() { pace.pause_ms } else { 0 };
            }
        }
        if wait_ms > 0 {
            self.world.rollouts.all[index].not_before_ms = now_ms + wait_ms;
            self.world.agenda.add(now_ms + wait_ms, Due::RolloutTimer);
        }
        Ok(())
    }

    /// False once a later rollout has named the seat, or a `stop` or `kill` has ended its consumer.
    fn is_due(&self, index: usize, turn: &Replacement) -> bool {
        self.world.rollouts.claims.get(&turn.seat) == Some(&index)
            && (turn.new.is_none() || !self.world.seats.retired.contains(&turn.seat))
    }

    /// Ends whoever runs in the seat. After an unfinished surge that may be two processes.
    fn vacate(&mut self, index: usize, turn: &Replacement, kills: bool, surge: bool) {
        let spared = turn.new.as_ref().filter(|_| surge).and_then(|it| self.find_client(&it.0));
        for client in (0..self.world.consumers.len()).map(ClientId) {
            let consumer = &self.world.consumers[client.0];
            if consumer.seat != turn.seat || !consumer.is_running() || Some(client) == spared {
                continue;
            }
            if kills && turn.old.is_some() {
                self.kill(client);
            } else if !consumer.is_closing {
                self.stop(client);
            }
            self.world.rollouts.all[index].closing.push(client);
        }
    }

    fn announce_surge(&mut self, client: ClientId, turn: &Replacement) {
        let (Some(old), Some((_, settings))) = (&turn.old, &turn.new) else { return };
        let Some(running) = self.find_client(old).map(|it| &self.world.consumers[it.0]) else {
            return;
        };
        if running.is_running() {
            let shared_instance_id = settings
                .get("group.instance.id")
                .filter(|id| Some(id) == running.instance_id.as_ref());
            let stage = RolloutStage::Surging { old: old.clone(), shared_instance_id };
            self.happen(Some(client), Happening::Rollout(stage));
        }
    }
}
