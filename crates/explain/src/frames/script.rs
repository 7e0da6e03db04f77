//! The coordinator's events as they are worked out, each with its place among the frames.

use groupscope_events::{ConsumerGroupEvent, Detail, GroupEvent, Millis};
use groupscope_observe::Acquaintance;

use super::schedule::Schedule;

#[derive(Debug)]
pub(super) struct Cue {
    /// Twice the tick that it comes before, or one more if it is part of that tick's request.
    pub slot: usize,
    pub at_ms: Millis,
    /// The tick of the frame that shows it.
    pub evidence: usize,
    pub act: Act,
}

#[derive(Debug)]
pub(super) enum Act {
    Events(Vec<GroupEvent>),
    Resume(GroupEvent, Vec<Acquaintance>),
    Move(i32),
}

/// Where an event is, so that later frames can correct it.
#[derive(Debug, Clone, Copy)]
pub(super) struct Handle {
    cue: usize,
    event: usize,
}

pub(super) struct Script<'a> {
    schedule: &'a Schedule,
    pub cues: Vec<Cue>,
    /// The slot, the time and the evidence of what is emitted next.
    place: (usize, Millis, usize),
    is_step_open: bool,
}

impl<'a> Script<'a> {
    pub(super) fn new(schedule: &'a Schedule) -> Self {
        Self { schedule, cues: Vec::new(), place: (0, 0, 0), is_step_open: false }
    }

    pub(super) fn now_ms(&self) -> Millis {
        self.place.1
    }

    /// What follows is part of this request's step.
    pub(super) fn with(&mut self, tick: usize) {
        self.go_to(2 * tick + 1, self.schedule.ms(tick), tick);
    }

    /// What follows is a step of the broker's, just before this frame.
    pub(super) fn before(&mut self, tick: usize) {
        self.go_to(2 * tick, self.schedule.ms(tick), tick);
    }

    /// What follows is a timer that fired at this time, and no later than before `tick`.
    pub(super) fn at(&mut self, at_ms: Millis, tick: usize, evidence: usize) {
        let slot = 2 * self.schedule.after(at_ms.saturating_sub(1)).min(tick);
        self.go_to(slot, at_ms.min(self.schedule.ms(tick)), evidence);
    }

    fn go_to(&mut self, slot: usize, at_ms: Millis, evidence: usize) {
        let (last_slot, last_ms) = self.cues.last().map_or((0, 0), |it| (it.slot, it.at_ms));
        let slot = if slot < last_slot { last_slot.next_multiple_of(2) } else { slot };
        (self.place, self.is_step_open) = ((slot, at_ms.max(last_ms), evidence), false);
    }

    pub(super) fn emit(&mut self, event: GroupEvent) -> Handle {
        if !self.is_step_open {
            self.act(Act::Events(Vec::new()));
        }
        self.is_step_open = true;
        let cue = self.cues.len() - 1;
        self.append(Handle { cue, event: 0 }, event)
    }

    pub(super) fn emit_848(&mut self, event: ConsumerGroupEvent) -> Handle {
        self.emit(GroupEvent::Consumer(event))
    }

    pub(super) fn show(&mut self, generation: i32, detail: Detail) {
        self.emit(GroupEvent::Shown { generation, detail });
    }

    pub(super) fn act(&mut self, act: Act) {
        let (slot, at_ms, evidence) = self.place;
        self.cues.push(Cue { slot, at_ms, evidence, act });
        self.is_step_open = false;
    }

    /// Adds an event to the end of an earlier step.
    pub(super) fn append(&mut self, step: Handle, event: GroupEvent) -> Handle {
        let Act::Events(events) = &mut self.cues[step.cue].act else { return step };
        events.push(event);
        Handle { event: events.len() - 1, ..step }
    }

    pub(super) fn replace(&mut self, handle: Handle, event: GroupEvent) {
        if let Act::Events(events) = &mut self.cues[handle.cue].act {
            events[handle.event] = event;
        }
    }

    /// Takes an event back with those after it in its step, none of which may have a handle in use.
    pub(super) fn retract(&mut self, handle: Handle) {
        if let Act::Events(events) = &mut self.cues[handle.cue].act {
            events.truncate(handle.event);
        }
    }

    pub(super) fn is_in_open_step(&self, handle: Handle) -> bool {
        self.is_step_open && handle.cue + 1 == self.cues.len()
    }
}
