//! Following a group as it runs, with no memory of its past.

use groupscope_events::{ConsumerGroupEvent, GroupEvent, Millis};

use crate::rebalance::RebalanceLog;
use crate::{Change, Gaps, GroupId, Rebalance, RebalanceRow, Snapshot, Step, Trace, words};

/// A group's present state and its running rebalance. Unlike an [`Analysis`](crate::Analysis), it
/// does not grow with the trace, and it outlives steps that are dropped.
#[derive(Debug, Clone)]
pub struct Watch {
    now: Snapshot,
    log: RebalanceLog,
    /// The id and name behind the open rebalance. A member that has left may soon be forgotten.
    trigger: Option<(String, String)>,
    /// A generation that has no assignment yet.
    unassigned: Option<RebalanceRow>,
}

impl Watch {
    pub fn new(group: GroupId) -> Self {
        let (now, log) = (Snapshot::new(group), RebalanceLog::default());
        Self { now, log, trigger: None, unassigned: None }
    }

    pub fn now(&self) -> &Snapshot {
        &self.now
    }

    /// Moves on by one step, and returns the rebalances that it ended: those that became Stable,
    /// those that were overtaken, with no `completed_ms`, and those that left no `members`.
    pub fn apply(&mut self, trace: &Trace, step: &Step) -> Vec<RebalanceRow> {
        let mut ended = Vec::new();
        self.log.begin_step(step, &self.now);
        self.now.apply_stimulus(trace, step);
        for change in &step.changes {
            self.now.apply_change(step, change);
            if let Change::Group(group, event) = change
                && *group == self.now.group
            {
                ended.extend(self.follow(trace, step.at_ms, event));
            }
        }
        self.now.finish(step);
        self.log.end_step(step.at_ms, &self.now);
        ended.extend(self.take_ended_epoch(trace));
        ended
    }

    /// Takes its state afresh from a trace whose past has been rewritten.
    pub fn reread(&mut self, trace: &Trace) {
        self.now = Snapshot::new(self.now.group);
        trace.steps.iter().for_each(|step| self.now.apply(trace, step));
    }

    fn follow(&mut self, trace: &Trace, at_ms: Millis, event: &GroupEvent) -> Option<RebalanceRow> {
        let start = self.log.open.clone();
        self.log.record(0, at_ms, event, &self.now);
        self.log.emptyings.clear();
        let overtaken = self.take_ended_epoch(trace);
        match event {
            GroupEvent::Consumer(ConsumerGroupEvent::EpochRaised { member_id, .. }) => {
                self.name_trigger(trace, member_id);
                overtaken
            }
            _ if overtaken.is_some() => overtaken,
            GroupEvent::RebalanceStarted { member_id, .. } if start.is_none() => {
                self.name_trigger(trace, member_id);
                self.unassigned.take()
            }
            GroupEvent::JoinCompleted { generation, .. } => {
                // The log keeps no row for a generation without members.
                let rebalance = self.log.rebalances.pop().unwrap_or(Rebalance {
                    generation: *generation,
                    is_kip848: false,
                    overtaken_ms: None,
                    protocol: None,
                    start,
                    joined_ms: at_ms,
                    completed_ms: Some(at_ms),
                    waited_for: None,
                    waited_for_old_process: false,
                    members: Vec::new(),
                    moved: 0,
                    gaps: Gaps::default(),
                    member_count: None,
                });
                self.unassigned =
                    Some(RebalanceRow::named(&rebalance, &|id| self.name_of(trace, id)));
                self.unassigned.take_if(|row| row.members.is_empty())
            }
            GroupEvent::Stabilized { .. } => {
                let mut row = self.unassigned.take()?;
                row.completed_ms = Some(at_ms);
                Some(row)
            }
            GroupEvent::Unloaded | GroupEvent::Consumer(ConsumerGroupEvent::Adopted { .. }) => {
                self.unassigned.take()
            }
            _ => None,
        }
    }

    fn take_ended_epoch(&mut self, trace: &Trace) -> Option<RebalanceRow> {
        self.log.rebalances.first().filter(|it| it.is_kip848 && !it.is_running())?;
        let ended = self.log.rebalances.remove(0);
        Some(RebalanceRow::named(&ended, &|id| self.name_of(trace, id)))
    }

    fn name_trigger(&mut self, trace: &Trace, member_id: &Option<String>) {
        self.trigger = None;
        self.trigger = member_id.as_ref().map(|id| (id.clone(), self.name_of(trace, id)));
    }

    fn name_of(&self, trace: &Trace, member_id: &str) -> String {
        match (self.now.client_of(member_id), &self.trigger) {
            (_, Some((id, name))) if id == member_id => name.clone(),
            (Some(client), _) => trace.name(client).to_owned(),
            (None, _) => words::short_id(member_id),
        }
    }
}
