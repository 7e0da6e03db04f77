//! A classic group's events, from its members' requests and the replies to them.

mod departures;
mod joins;
mod outset;
mod phases;
mod rounds;

use groupscope_events::{Detail, GroupEvent, GroupState, Millis, Partitions, Removal, Trigger};
use groupscope_sorted::{SortedMap, SortedSet};
use groupscope_wire::ErrorCode;

use super::Scene;
use super::calls::{Body, Call, NOBODY, Sync, Who};
use super::eras::{Carried, Doubts, Era, Handover};
use super::moves::Shift;
use super::script::{Handle, Script};
use rounds::{Hindsight, Round};

/// A reply that comes this soon was not waiting for anything but a write.
const PROMPT_MS: Millis = 500;
/// A broker may handle frames this close together in either order, or fire a timer this late.
const JITTER_MS: Millis = 50;

#[derive(Debug, Clone, Default)]
struct Member {
    /// Its place in the order of admission.
    rank: usize,
    /// Whether the capture has its requests.
    is_in_sight: bool,
    /// The tick of its session's last renewal, and of the last that the broker is known to have had.
    heard: usize,
    answered: usize,
    /// Whether its session started again at a time that no frame gives.
    is_undated: bool,
    session_ms: Option<Millis>,
    rebalance_ms: Option<Millis>,
    /// Digests of its protocols' names, and of those with their metadata.
    names: Option<u64>,
    terms: Option<u64>,
    is_consumer: bool,
    topics: Option<Vec<String>>,
    held: Option<Partitions>,
    has_joined: bool,
    is_syncing: bool,
    has_synced: bool,
}

/// A join phase that is running.
#[derive(Debug, Clone, Copy)]
struct Opening {
    started: Handle,
    at_ms: Millis,
    /// Whether `at_ms` is when it began, and not just its first sign.
    is_dated: bool,
    is_initial_delay: bool,
    /// Whether the cause holds only if the next generation has no member that is out of sight.
    assumes_no_stranger: bool,
    /// Whether the members before it are known only as far as they spoke.
    assumes_roster: bool,
}

/// What a coordinator stores of a group, and another would load.
#[derive(Debug, Clone, Default)]
struct Record {
    generation: i32,
    protocol: Option<String>,
    leader: Option<Who>,
    members: SortedMap<Who, Member>,
    /// Whether these are all the members, and all in sight.
    is_whole: bool,
}

struct Classic<'a, 'b> {
    scene: &'a Scene<'a>,
    calls: &'a [Call],
    hindsight: &'a Hindsight,
    script: &'a mut Script<'b>,
    doubts: &'a mut Doubts,
    /// `None` until a frame shows how the group stands.
    state: Option<GroupState>,
    now: Record,
    stored: Option<Record>,
    is_unloaded: bool,
    life: usize,
    /// Ids that were handed out, with when they lapse.
    pending: SortedMap<Who, Option<Millis>>,
    /// The members that will not be shown in the group again.
    fading: SortedSet<Who>,
    opening: Option<Opening>,
    next_round: usize,
    admissions: usize,
    /// The last time that the group was seen outside a join phase.
    calm_ms: Millis,
    /// When the group was taken up in mid-life, if no list of its members has been seen since.
    resumed_ms: Option<Millis>,
    /// When this generation's join phase ended, if that was seen.
    joined_ms: Option<Millis>,
    /// The leader's SyncGroup of this generation.
    deal: Option<(&'a Call, &'a Sync)>,
}

#[derive(Clone, Copy)]
enum Moment {
    Shift(Shift),
    Asked(usize),
    Answered(usize),
}

pub(super) fn infer(
    scene: &Scene,
    era: &Era,
    handover: Option<Handover>,
    script: &mut Script,
    doubts: &mut Doubts,
) -> Option<Handover> {
    let mut moments: Vec<_> = era.shifts.iter().map(|it| (it.0, Moment::Shift(it.1))).collect();
    for (index, call) in era.calls.iter().enumerate() {
        moments.extend(call.is_asked.then_some((call.tick, Moment::Asked(index))));
        moments.extend(
            call.reply.filter(|it| it.0 < era.end).map(|it| (it.0, Moment::Answered(index))),
        );
    }
    groupscope_sorted::sort_by(&mut moments, |a, b| a.0.cmp(&b.0));
    let mut replies = moments.iter().filter_map(|&(tick, moment)| match moment {
        Moment::Answered(index) => Some((tick, &era.calls[index])),
        _ => None,
    });
    let hindsight = Hindsight::new(scene, &mut replies);
    let mut group = Classic {
        scene,
        calls: era.calls,
        hindsight: &hindsight,
        script,
        doubts,
        state: None,
        now: Record::default(),
        stored: None,
        is_unloaded: false,
        life: era.calls[0].life,
        pending: SortedMap::new(),
        fading: SortedSet::new(),
        opening: None,
        next_round: 0,
        admissions: 0,
        calm_ms: 0,
        resumed_ms: None,
        joined_ms: None,
        deal: None,
    };
    if let Some(handover) = handover {
        group.downgrade(handover, era.calls[0].tick);
    }
    for (tick, moment) in moments {
        group.run_timers(tick);
        match moment {
            Moment::Shift(shift) => group.shift(tick, shift),
            Moment::Asked(index) => group.ask(index),
            Moment::Answered(index) => group.answer(tick, index),
        }
    }
    group.run_timers(era.end);
    group.finish(era.end)
}

impl<'a> Classic<'a, '_> {
    fn ask(&mut self, index: usize) {
        let call = &self.calls[index];
        if self.is_unloaded {
            return;
        }
        self.take_up(index);
        self.script.with(call.tick);
        match &call.body {
            Body::Join(join) => self.join(call, join),
            Body::Leave(leavers) => self.leave(call, leavers),
            Body::Beat(_) if call.generation == -1 && call.is_granted() => {
                self.depart(call.tick, call.who, Removal::Left, None);
            }
            Body::Heartbeat | Body::Commit | Body::Sync(_) => self.keep_alive(call),
            _ => {}
        }
    }

    fn keep_alive(&mut self, call: &'a Call) {
        let is_current = call.proven_generation() == Some(self.now.generation);
        let is_refused_commit = matches!(call.body, Body::Commit) && !call.is_granted();
        if !(is_current || call.reply.is_none()) || is_refused_commit {
            return;
        }
        if call.is_calm() {
            self.see_calm(call.tick);
        }
        if is_current && !self.now.members.contains_key(&call.who) {
            self.admit(call.who, call.tick);
            self.now.is_whole = false;
        }
        let is_in_sight = self.now.members.get(&call.who).is_some_and(|it| it.is_in_sight);
        match (&call.body, self.state) {
            // A SyncGroup that need not wait renews no session.
            (Body::Sync(_), Some(GroupState::Stable)) if is_in_sight => {
                self.fade_if_last_seen(call.who, call.tick);
            }
            _ => self.hear(call.who, call.tick, is_current),
        }
        let is_waiting = self.state == Some(GroupState::CompletingRebalance);
        if let (Body::Sync(sync), Some(member)) = (&call.body, self.now.members.get_mut(&call.who))
        {
            (member.has_synced, member.is_syncing) = (true, is_waiting);
            member.held = sync.given.clone().filter(|_| member.is_consumer).or(member.held.take());
            if is_waiting {
                self.script
                    .emit(GroupEvent::SyncParked { member_id: self.scene.group.id(call.who) });
                self.deal =
                    self.deal.or((self.now.leader == Some(call.who)).then_some((call, sync)));
            }
        }
    }

    fn answer(&mut self, tick: usize, index: usize) {
        let call = &self.calls[index];
        if self.is_unloaded && call.joined().is_none() {
            return;
        }
        if !call.is_asked {
            self.take_up(index);
        }
        self.script.before(tick);
        let is_current = call.generation == self.now.generation && call.life == self.life;
        let is_waiting = self.state == Some(GroupState::CompletingRebalance);
        match (&call.body, call.error().unwrap_or_default()) {
            (Body::Join(_), ErrorCode::NONE) => self.see_round(tick, call),
            (Body::Described(group), _) => self.see_description(tick, group),
            (Body::Sync(_), ErrorCode::NONE) if is_waiting && (is_current || !call.is_asked) => {
                let asked_ms = self.scene.ms(call.tick);
                let was_early = self.joined_ms.is_some_and(|ms| asked_ms <= ms + JITTER_MS);
                self.stabilize(
                    self.deal.is_some() || was_early || asked_ms + JITTER_MS < self.scene.ms(tick),
                );
            }
            // The group refuses commits until the assignment is stored.
            (Body::Commit, ErrorCode::NONE)
                if is_waiting && is_current && self.deal.is_none_or(|it| it.0.reply.is_none()) =>
            {
                self.stabilize(false);
            }
            (Body::Sync(_), ErrorCode::UNKNOWN_SERVER_ERROR) if is_waiting && is_current => {
                self.deal = None;
                self.begin(tick, Trigger::StoreFailed, None, None, true);
            }
            (Body::Heartbeat | Body::Sync(_), ErrorCode::REBALANCE_IN_PROGRESS) if is_current => {
                self.see_sign(tick);
            }
            (Body::Heartbeat | Body::Sync(_) | Body::Commit | Body::Join(_), error)
                if call.who != NOBODY =>
            {
                self.see_refusal(tick, call, error);
            }
            _ => {}
        }
    }

    fn admit(&mut self, who: Who, tick: usize) -> &mut Member {
        self.admissions += 1;
        let blank =
            Member { rank: self.admissions, heard: tick, answered: tick, ..Member::default() };
        self.now.members.entry(who).or_insert(blank)
    }

    /// The member's session starts again.
    fn hear(&mut self, who: Who, tick: usize, is_answered: bool) {
        let Some(member) = self.now.members.get_mut(&who) else { return };
        (member.heard, member.is_in_sight) = (tick, true);
        if is_answered {
            (member.answered, member.is_undated) = (tick, false);
        }
        self.fade_if_last_seen(who, tick);
    }

    fn fade_if_last_seen(&mut self, who: Who, tick: usize) {
        if self.hindsight.is_last_seen(who, tick) {
            self.fading.insert(who);
        }
    }

    fn is_preparing(&self) -> bool {
        self.state == Some(GroupState::PreparingRebalance)
    }

    fn upcoming(&self) -> Option<&'a Round> {
        self.hindsight.rounds[self.next_round..].iter().find(|it| !it.is_echo)
    }

    fn stabilize(&mut self, is_dated: bool) {
        let generation = self.now.generation;
        self.state = Some(GroupState::Stable);
        self.script.emit(GroupEvent::Stabilized { generation });
        if !is_dated {
            self.script.show(generation, Detail::EndUnknown);
        }
        if let Some((call, sync)) = self.deal.take()
            && self.now.members.get(&call.who).is_some_and(|leader| leader.is_consumer)
        {
            let mut dealt = Some(Vec::new());
            self.now.members.values_mut().for_each(|it| it.held = Some(Partitions::new()));
            for (who, share) in &sync.shares {
                let Some(member) = self.now.members.get_mut(who) else { continue };
                member.held.clone_from(share);
                match (&mut dealt, share) {
                    (Some(dealt), Some(share)) => {
                        dealt.push((self.scene.group.id(*who), share.clone()))
                    }
                    _ => dealt = None,
                }
            }
            dealt.into_iter().for_each(|it| self.script.show(generation, Detail::Assignment(it)));
        }
        self.now.members.values_mut().for_each(|it| it.is_syncing = false);
        self.stored = Some(self.now.clone());
    }

    /// The generation ends, or passes out of sight, without a reply that shows it Stable.
    fn abandon_generation(&mut self) {
        if self.state != Some(GroupState::CompletingRebalance) {
            return;
        }
        match self.deal.map(|(call, _)| call.error()) {
            // The assignment's write was under way, and went through.
            Some(Some(ErrorCode::NONE)) => self.stabilize(true),
            Some(Some(_)) => {}
            None if self.now.is_whole => {}
            _ => self.script.show(self.now.generation, Detail::EndUnknown),
        }
        self.deal = None;
        self.now.members.values_mut().for_each(|it| it.is_syncing = false);
    }

    fn finish(mut self, end: usize) -> Option<Handover> {
        self.script.before(end);
        self.abandon_generation();
        if let Some(opening) = self.opening {
            if self.now.members.values().all(|it| !it.is_in_sight) && !self.now.is_whole {
                self.script.retract(opening.started);
            } else if opening.assumes_roster {
                self.doubt_cause();
            }
        }
        let carry = |(who, it): (Who, Member)| {
            let Member { is_in_sight, topics, held, session_ms, rebalance_ms, heard, .. } = it;
            Carried { who, is_in_sight, topics, held, session_ms, rebalance_ms, heard }
        };
        let Record { generation, members, is_whole, .. } = self.now;
        self.state.map(|_| Handover {
            generation,
            is_whole,
            members: members.into_iter().map(carry).collect(),
        })
    }
}
