//! One pass over a trace that indexes it for one group.

use groupscope_events::{GroupEvent, GroupState, MemberEvent, Phase};
use groupscope_sorted::SortedMap;
use groupscope_wire::{ApiKey, ErrorCode};

use crate::rebalance::RebalanceLog;
use crate::waypoints::{Waypoint, Waypoints};
use crate::{
    Change, ClientId, Consumer, Fate, GroupId, Member, Origin, Ownership, Rebalance, Sighting,
    Snapshot, Start, Step, Stimulus, Trace, shown,
};

/// Finding the state at a step replays at most this many, unless the group is large.
pub(crate) const STEPS_PER_CHECKPOINT: usize = 2048;
/// A checkpoint holds every consumer, so a large group has fewer.
const STEPS_PER_SAVED_CONSUMER: usize = 2;
const STEPS_PER_WAYPOINT: usize = 128;

/// How much a step matters to someone following the group.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Weight {
    /// Nothing to show: bookkeeping, or another group's business.
    Silent,
    /// A heartbeat, commit or handshake that succeeded and changed nothing.
    Routine,
    Notable,
}

#[derive(Debug, Clone)]
pub struct Analysis {
    weights: Vec<Weight>,
    settled_steps: Vec<usize>,
    /// Whether a KIP-848 group has changed since it last came to rest.
    is_stirred: bool,
    log: RebalanceLog,
    ownership: Ownership,
    /// The generation of each client's last assignment.
    heard: SortedMap<ClientId, i32>,
    latest: Snapshot,
    /// The states before some of the multiples of [`STEPS_PER_CHECKPOINT`].
    checkpoints: Vec<Waypoint>,
    waypoints: Waypoints,
}

impl Analysis {
    pub fn new(trace: &Trace, group: GroupId) -> Self {
        let mut analysis = Self {
            weights: Vec::new(),
            settled_steps: Vec::new(),
            is_stirred: false,
            log: RebalanceLog::default(),
            ownership: Ownership::default(),
            heard: SortedMap::new(),
            latest: Snapshot::new(group),
            checkpoints: Vec::new(),
            waypoints: Waypoints::default(),
        };
        analysis.catch_up(trace);
        analysis
    }

    /// Reads the steps that have been appended. A trace that was cut back needs a new analysis.
    pub fn catch_up(&mut self, trace: &Trace) {
        for (index, step) in trace.steps.iter().enumerate().skip(self.weights.len()) {
            if index % STEPS_PER_CHECKPOINT == 0 {
                self.keep_checkpoint(index);
            }
            self.weigh(trace, step);
            self.read(trace, index, step);
        }
        if trace.origin.is_some() {
            shown::review(trace, &self.latest, &mut self.log.rebalances);
        }
    }

    /// One for each of [`Self::rebalances`]. It reads the whole trace again.
    pub fn sightings(&self, trace: &Trace) -> Vec<Sighting> {
        shown::review(trace, &self.latest, &mut self.log.rebalances.clone())
    }

    /// Whether [`Self::ownership`] covers every partition from the first assignment on. It comes
    /// from the consumers' own events, which a broker's view lacks and an import may have in part.
    pub fn shows_ownership(&self, trace: &Trace) -> bool {
        let end = &self.latest;
        let is_in_sight = |it: &Rebalance| {
            !(it.gaps.members || it.gaps.moved)
                && it.members.iter().all(|id| end.client_of(id).is_some_and(|it| self.is_heard(it)))
        };
        match trace.origin {
            None => !end.consumers.is_empty() || end.state.is_none(),
            Some(Origin::Frames) => {
                !self.rebalances().is_empty() && self.rebalances().iter().all(is_in_sight)
            }
            Some(Origin::Logs) => false,
        }
    }

    pub fn weights(&self) -> &[Weight] {
        &self.weights
    }

    /// The steps at which the group came to rest, with every live member holding its assignment.
    pub fn settled_steps(&self) -> &[usize] {
        &self.settled_steps
    }

    pub fn rebalances(&self) -> &[Rebalance] {
        &self.log.rebalances
    }

    /// The rebalance whose join phase is still running as the trace ends.
    pub fn open_rebalance(&self) -> Option<&Start> {
        self.log.open.as_ref()
    }

    /// The generations that left a classic group with no members, and how each began.
    pub fn emptyings(&self) -> &[(i32, Start)] {
        &self.log.emptyings
    }

    pub fn ownership(&self) -> &Ownership {
        &self.ownership
    }

    /// The state after the last step.
    pub fn latest(&self) -> &Snapshot {
        &self.latest
    }

    /// The state just before `step`; one past the last step gives the latest.
    pub fn before(&self, trace: &Trace, step: usize) -> Snapshot {
        if step >= self.weights.len() {
            return self.latest.clone();
        }
        let checkpoint = &self.checkpoints[self.checkpoints.partition_point(|it| it.0 <= step) - 1];
        let nearer = self.waypoints.nearest(step).filter(|it| it.0 > checkpoint.0);
        let (from, known) = nearer.unwrap_or_else(|| checkpoint.clone());
        let mut snapshot = Snapshot::clone(&known);
        for (index, earlier) in trace.steps.iter().enumerate().take(step).skip(from) {
            if index > from && index == step - step % STEPS_PER_WAYPOINT {
                self.waypoints.keep((index, snapshot.clone().into()));
            }
            snapshot.apply(trace, earlier);
        }
        snapshot
    }

    /// The name of the consumer behind a member id, or else the id itself.
    pub fn name_of<'a>(&self, trace: &'a Trace, member_id: &'a str) -> &'a str {
        self.latest.client_of(member_id).map_or(member_id, |client| trace.name(client))
    }

    /// Whether the client's own frames or lines have shown what it owns.
    pub(crate) fn is_heard(&self, client: ClientId) -> bool {
        self.heard.contains_key(&client)
    }

    /// Whether an import shows what the client owns as it ends. A log may stop before the others.
    pub fn shows_owned(&self, client: ClientId) -> bool {
        let end = &self.latest;
        let is_current = |generation: &i32| {
            let is_joined = |it: &Consumer| it.phase != Phase::Unjoined;
            !end.is_logged
                || (end.consumers.get(&client).is_some_and(is_joined)
                    && (end.is_kip848() || *generation >= end.generation))
        };
        self.heard.get(&client).is_some_and(is_current)
            && (end.state.is_none() || end.is_member(client))
    }

    fn keep_checkpoint(&mut self, index: usize) {
        let spacing = STEPS_PER_SAVED_CONSUMER * self.latest.consumers.len();
        let state = match self.checkpoints.last() {
            Some((at, _)) if index < at + spacing => return,
            Some((_, last)) if **last == self.latest => last.clone(),
            _ => self.latest.clone().into(),
        };
        self.checkpoints.push((index, state));
    }

    fn weigh(&mut self, trace: &Trace, step: &Step) {
        let group = self.latest.group;
        let client = step.client().and_then(|client| trace.clients.get(client.0));
        let changed_something = step.changes.iter().any(|change| match change {
            Change::Group(of, _) => *of == group,
            Change::Member(_, MemberEvent::PhaseChanged(phase)) => *phase == Phase::Closed,
            Change::Member(_, MemberEvent::Reading(_)) | Change::Rates(_) => false,
            Change::Member(..) => true,
        });
        let weight = match &step.stimulus {
            _ if client.is_some_and(|client| client.group != Some(group)) => Weight::Silent,
            _ if changed_something => Weight::Notable,
            Stimulus::Happening(..) => Weight::Notable,
            Stimulus::Message(message) => {
                let forms_the_group = matches!(
                    message.api,
                    ApiKey::JOIN_GROUP
                        | ApiKey::SYNC_GROUP
                        | ApiKey::LEAVE_GROUP
                        | ApiKey::DELETE_GROUPS
                        | ApiKey::OFFSET_DELETE
                );
                // A member that has already heard of the rebalance is told again at each heartbeat.
                let is_reminder = (message.api, message.error)
                    == (ApiKey::HEARTBEAT, ErrorCode::REBALANCE_IN_PROGRESS);
                let is_refusal = message.error.is_error() && !is_reminder;
                // A member may act on what a reply says only later, when it next polls.
                let brings_news = message.api == ApiKey::CONSUMER_GROUP_HEARTBEAT
                    && message.request.and_then(|it| self.weights.get(it))
                        == Some(&Weight::Notable);
                match forms_the_group || brings_news || is_refusal || message.fate == Fate::Held {
                    true => Weight::Notable,
                    false => Weight::Routine,
                }
            }
            Stimulus::Broker(_) | Stimulus::Client(_) => Weight::Silent,
        };
        // A reply that matters is hard to follow without its request.
        let request = step.message().and_then(|message| message.request);
        if let Some(request) = request.and_then(|request| self.weights.get_mut(request)) {
            *request = weight.max(*request);
        }
        self.weights.push(weight);
    }

    fn read(&mut self, trace: &Trace, index: usize, step: &Step) {
        self.log.begin_step(step, &self.latest);
        self.latest.apply_stimulus(trace, step);
        let is_happening = matches!(step.stimulus, Stimulus::Happening(..));
        let mut may_have_settled = false;
        for change in &step.changes {
            self.latest.apply_change(step, change);
            match change {
                Change::Group(group, event) if *group == self.latest.group => {
                    self.log.record(index, step.at_ms, event, &self.latest);
                    may_have_settled |= matches!(event, GroupEvent::JoinCompleted { .. });
                    self.is_stirred |= matches!(event, GroupEvent::Consumer(_));
                }
                Change::Member(client, MemberEvent::Assigned { generation, partitions })
                    if self.latest.consumers.contains_key(client) =>
                {
                    self.heard.insert(*client, *generation);
                    let moved = self.ownership.assign(step.at_ms, *client, partitions);
                    let member_id = self.latest.consumers[client].member_id.as_ref();
                    // A static member that takes over later gets its partitions without a rebalance.
                    if let Some(rebalance) = self.log.of_generation(*generation)
                        && member_id.is_some_and(|id| rebalance.members.contains(id))
                    {
                        rebalance.moved += moved;
                    }
                    may_have_settled = true;
                }
                _ => {}
            }
        }
        self.latest.finish(step);
        self.log.end_step(step.at_ms, &self.latest);
        if step.may_change_wanted_topics() {
            self.ownership.update_topics(step.at_ms, &self.latest);
        }
        if let Some(client) = step.client()
            && (is_happening || step.changes.iter().any(|it| matches!(it, Change::Member(..))))
        {
            self.ownership.update_client(step.at_ms, client, &self.latest);
        }
        if self.latest.is_kip848() {
            may_have_settled = self.is_stirred && !step.changes.is_empty();
        }
        if may_have_settled && is_settled(&self.latest) {
            self.is_stirred = false;
            self.settled_steps.push(index);
        }
    }
}

fn is_settled(now: &Snapshot) -> bool {
    let is_at_rest = |member: &Member| {
        let consumer = member.client.and_then(|client| now.consumers.get(&client));
        let is_live = |c: &&Consumer| c.is_reading() && c.member_id.as_ref() == Some(&member.id);
        consumer.filter(is_live).is_none_or(|c| match &member.standing {
            Some(standing) => c.phase == Phase::Stable && c.owned == standing.target,
            None => c.phase == Phase::Stable && c.rejoining.is_none(),
        })
    };
    let is_on_its_way = |it: &Consumer| {
        it.is_reading()
            && it.trouble.is_none()
            && matches!(it.phase, Phase::Discovering | Phase::Joining)
    };
    matches!(now.state, Some(GroupState::Stable | GroupState::Empty))
        // The last to be admitted tend to be the last to settle.
        && now.members.iter().rev().all(is_at_rest)
        && !now.consumers.values().any(is_on_its_way)
}
