//! How a join phase began and how it ended.
//!
//! A request that would start a rebalance did so only if none was running, and a member that is
//! out of sight or has fallen silent can have started one unnoticed.

use groupscope_events::{Detail, GroupEvent, GroupState, Millis, Removal, Trigger};
use groupscope_sorted::SortedSet;

use super::rounds::Round;
use super::{Classic, JITTER_MS, Opening, PROMPT_MS};
use crate::frames::calls::{Call, NOBODY, Who};

/// The default of Java and librdkafka.
const USUAL_SESSION_MS: Millis = 45_000;

impl Classic<'_, '_> {
    /// A request or a timer calls for a rebalance.
    pub(super) fn set_off(
        &mut self,
        tick: usize,
        trigger: Trigger,
        who: Who,
        reason: Option<String>,
    ) {
        if self.is_preparing() {
            return;
        }
        let suspects = self.suspects();
        let is_first = suspects.is_empty() || suspects.len() == 1 && self.will_be_waited_for();
        match trigger != Trigger::Unknown && is_first && self.knows_members() {
            true => self.begin(tick, trigger, Some(who).filter(|it| *it != NOBODY), reason, true),
            false => self.begin(tick, Trigger::Unknown, None, None, false),
        }
    }

    /// A reply shows that a rebalance is running.
    pub(super) fn see_sign(&mut self, tick: usize) {
        if self.is_preparing() {
            return;
        }
        let (suspects, strangers) = (self.suspects(), self.strangers());
        let sole = |all: &[Who]| all.first().copied().filter(|_| all.len() == 1);
        let is_known = self.knows_members() && self.scene.is_timed();
        match (suspects.is_empty(), strangers.is_empty()) {
            (false, true) if is_known => {
                let (why, who) = (Removal::SessionExpired, sole(&suspects));
                let member = who.and_then(|it| self.now.members.get(&it));
                let due_ms = member
                    .filter(|it| !it.is_undated)
                    .and_then(|it| Some(self.scene.ms(it.heard) + it.session_ms?));
                let is_dated =
                    due_ms.is_some_and(|ms| ms.abs_diff(self.script.now_ms()) <= JITTER_MS);
                who.into_iter().for_each(|it| _ = self.remove(it, why));
                self.begin(tick, Trigger::MemberRemoved(why), who, None, is_dated);
            }
            (true, false) if is_known && self.now.is_whole => {
                self.begin(tick, Trigger::MemberAdded, sole(&strangers), None, false);
                self.opening.iter_mut().for_each(|it| it.assumes_no_stranger = false);
            }
            _ => self.begin(tick, Trigger::Unknown, None, None, false),
        }
    }

    pub(super) fn begin(
        &mut self,
        tick: usize,
        trigger: Trigger,
        who: Option<Who>,
        reason: Option<String>,
        is_dated: bool,
    ) {
        self.abandon_generation();
        let is_initial_delay = self.state == Some(GroupState::Empty);
        let member_id = who.map(|it| self.scene.group.id(it));
        let started = self.script.emit(GroupEvent::RebalanceStarted {
            trigger,
            member_id,
            client_reason: reason,
        });
        let at_ms = self.script.now_ms();
        let assumes_no_stranger = trigger != Trigger::StoreFailed;
        let assumes_roster = assumes_no_stranger && !self.now.is_whole;
        self.opening = Some(Opening {
            started,
            at_ms,
            is_dated,
            is_initial_delay,
            assumes_no_stranger,
            assumes_roster,
        });
        self.state = Some(GroupState::PreparingRebalance);
        let until_ms = match is_initial_delay {
            true => Some(self.scene.ms(self.upcoming().map_or(usize::MAX, |it| it.tick.max(tick)))),
            false => {
                self.rebalance_timeout_ms().filter(|ms| is_dated && *ms > 0).map(|ms| at_ms + ms)
            }
        };
        if let Some(until_ms) = until_ms {
            self.script
                .emit(GroupEvent::JoinDeadlineSet { until_ms, initial_delay: is_initial_delay });
        }
    }

    pub(super) fn doubt_cause(&mut self) {
        if let Some(opening) = &mut self.opening {
            opening.is_dated = false;
            let (trigger, member_id, client_reason) = (Trigger::Unknown, None, None);
            self.script.replace(
                opening.started,
                GroupEvent::RebalanceStarted { trigger, member_id, client_reason },
            );
        }
    }

    /// Whether every member that could have started a rebalance is in sight. One that died before
    /// the capture began has expired within a session of it.
    fn knows_members(&self) -> bool {
        let session_ms = self.hindsight.session_range_ms.map_or(USUAL_SESSION_MS, |it| it.1);
        let in_sight = self.now.members.values().filter(|it| it.is_in_sight).count();
        let has_outlasted = |since_ms: Millis| self.calm_ms > since_ms + session_ms;
        self.now.is_whole || in_sight > 1 && self.resumed_ms.is_some_and(has_outlasted)
    }

    /// The next generation's members that are new, and whose JoinGroup the capture lacks.
    fn strangers(&self) -> Vec<Who> {
        let Some(round) = self.upcoming().filter(|it| self.follows(it)) else { return Vec::new() };
        let is_stranger = |who: &Who| {
            !round.answered.contains(who)
                && self.scene.group.people[*who].client_id.is_none()
                && self.holder(*who).is_none()
        };
        round.roster.iter().flatten().copied().filter(is_stranger).collect()
    }

    fn follows(&self, round: &Round) -> bool {
        self.now.generation.checked_add(1) == Some(round.generation)
    }

    /// Whether the coming join phase outlasts its last JoinGroup, as it does only for an absentee.
    fn will_be_waited_for(&self) -> bool {
        let is_late =
            |it: &Round| self.scene.ms(it.tick) > self.scene.ms(it.last_request) + PROMPT_MS;
        self.pending.is_empty() && self.upcoming().is_some_and(|it| self.follows(it) && is_late(it))
    }

    /// Ends the join phase in this very step if `last` was all that it waited for.
    pub(super) fn complete_if_all_are_in(&mut self, tick: usize, last: Who) {
        let members = &self.now.members;
        if !self.is_preparing()
            || !self.pending.is_empty()
            || !members.values().all(|it| it.has_joined)
        {
            return;
        }
        let round = self.upcoming();
        if members.is_empty() {
            let is_awaited = round.is_some_and(|it| self.follows(it));
            if self.now.is_whole && !is_awaited {
                self.become_empty();
            }
            return;
        }
        let is_over = |round: &&Round| {
            let is_all = |all: &SortedSet<Who>| all.iter().eq(members.keys());
            round.last_request <= tick
                && self.scene.ms(round.tick) <= self.script.now_ms() + PROMPT_MS
                && round.roster.as_ref().map_or(self.now.is_whole, is_all)
        };
        if let Some(round) =
            round.filter(is_over).filter(|_| self.opening.is_none_or(|it| !it.is_initial_delay))
        {
            self.complete(round, Some(last));
        }
    }

    pub(super) fn become_empty(&mut self) {
        self.now.generation = self.now.generation.wrapping_add(1);
        (self.now.protocol, self.now.leader, self.opening) = (None, None, None);
        self.state = Some(GroupState::Empty);
        self.stored = Some(self.now.clone());
        self.emit_generation();
    }

    pub(super) fn see_round(&mut self, tick: usize, call: &Call) {
        let Some(&at) =
            self.hindsight.round_of.get(&call.tick).filter(|at| **at >= self.next_round)
        else {
            return;
        };
        let round = &self.hindsight.rounds[at];
        let was_parked = self.now.members.get(&call.who).is_some_and(|it| it.has_joined);
        if round.is_echo || round.may_be_echo && !was_parked {
            self.next_round = at + 1;
            return;
        }
        if self.state.is_some() && self.follows(round) {
            self.see_sign(tick);
        }
        self.abandon_generation();
        self.complete(round, None);
    }

    /// `last` is the member whose arrival or removal in this step ends the join phase.
    fn complete(&mut self, round: &Round, last: Option<Who>) {
        let is_in_sight = |who: &Who| self.now.members.get(who).is_some_and(|it| it.is_in_sight);
        let is_next = self.state.is_some() && self.follows(round);
        // A leader that died waiting was sent no list.
        let is_counted = is_next && self.now.is_whole && is_in_sight(&round.leader);
        let stays = |who: &Who| {
            self.now.members[who].has_joined || self.scene.group.instance(*who).is_some()
        };
        let counted = is_counted.then(|| self.now.members.keys().copied().filter(stays).collect());
        let roster: Option<SortedSet<Who>> = round.roster.clone().or(counted);
        let is_whole =
            !round.has_lone_reply && roster.as_ref().is_some_and(|all| all.iter().all(is_in_sight));

        let is_next = is_next && !self.was_wrongly_empty(round);
        let has_gap = self.state.is_some() && !is_next;
        let wait = self.wait(last).filter(|_| is_whole && is_next);
        self.judge_opening(round, is_next, is_whole);
        let shown = round.answered.iter().copied().chain([round.leader]).filter(|it| *it != NOBODY);
        let members = roster.clone().unwrap_or_else(|| shown.collect());
        let absent: Vec<Who> =
            self.now.members.keys().copied().filter(|it| !members.contains(it)).collect();
        let now_ms = self.script.now_ms();
        let reasons: Vec<Removal> = absent.iter().map(|it| self.why_missing(*it, now_ms)).collect();
        for (who, why) in absent.into_iter().zip(reasons) {
            match roster.is_some() && is_next {
                true => _ = self.remove(who, why),
                false => _ = self.now.members.remove(&who),
            }
        }
        self.fading.clear();
        for &who in &members {
            let member = self.admit(who, round.tick);
            (member.has_joined, member.has_synced, member.is_syncing) = (false, false, false);
            if member.is_in_sight {
                self.hear(who, round.tick, true);
            }
        }
        self.now.protocol.clone_from(&round.protocol);
        self.now.leader = Some(round.leader).filter(|it| *it != NOBODY);
        (self.now.generation, self.now.is_whole) = (round.generation, is_whole);
        self.state = Some(GroupState::CompletingRebalance);
        (self.resumed_ms, self.joined_ms, self.calm_ms) = (None, Some(now_ms), now_ms);
        self.is_unloaded = false;
        self.next_round = self.hindsight.rounds.partition_point(|it| it.tick <= round.tick);

        self.emit_generation();
        let member_id = |who: Option<Who>| who.map(|it| self.scene.group.id(it));
        let details = [
            Some(wait.map_or(Detail::WaitUnknown, |who| Detail::WaitedFor {
                member_id: member_id(who),
            })),
            roster.is_none().then_some(Detail::SomeMembers { count: None }),
            has_gap.then_some(Detail::MovesUnknown),
            self.opening.take().filter(|it| !it.is_dated).map(|_| Detail::StartUnknown),
        ];
        details.into_iter().flatten().for_each(|it| self.script.show(round.generation, it));
    }

    /// Whom the join phase that is ending waited for, if anyone, provided that all are in sight.
    fn wait(&self, last: Option<Who>) -> Option<Option<Who>> {
        let is_new = |it: &Opening| self.script.is_in_open_step(it.started);
        match (self.opening, last) {
            (Some(opening), _) if opening.is_initial_delay => opening.is_dated.then_some(None),
            (Some(opening), _) if is_new(&opening) => {
                (opening.is_dated && last.is_some()).then_some(None)
            }
            (_, Some(last)) => Some(Some(last)),
            (_, None) => {
                let absent = self.now.members.iter().filter(|it| !it.1.has_joined);
                let absent: Vec<_> = absent.map(|(who, it)| (it.rank, *who)).collect();
                let is_late = |it: &(usize, Who)| {
                    self.why_missing(it.1, self.script.now_ms()) == Removal::MissedJoin
                };
                // Of several that fell silent, any can have been the last to expire.
                let is_clear = absent.len() == 1 || absent.iter().all(is_late);
                let is_known = self.now.is_whole && self.pending.is_empty() && is_clear;
                absent.iter().max().filter(|_| is_known).map(|it| Some(it.1))
            }
        }
    }

    /// When one host's members have gone, others may have come. A wait that is no initial delay shows it.
    fn was_wrongly_empty(&self, round: &Round) -> bool {
        let is_usual = |since_ms| {
            self.script.now_ms() <= since_ms + PROMPT_MS || self.is_initial_delay(round, since_ms)
        };
        let is_odd = self.opening.is_some_and(|it| it.is_initial_delay && !is_usual(it.at_ms));
        is_odd && round.generation > 1 && !self.scene.group.is_wide
    }

    /// Keeps the cause that was taken down only if the generation that came of it bears it out.
    fn judge_opening(&mut self, round: &Round, is_next: bool, is_whole: bool) {
        let skipped = i64::from(round.generation) - i64::from(self.now.generation) - 1;
        if self.state.is_some() && self.now.generation >= 0 {
            self.doubts.skipped_generations += u64::try_from(skipped).unwrap_or(0);
        }
        let Some(opening) = self.opening else { return };
        if !is_next {
            self.script.retract(opening.started);
            self.opening = None;
        } else if opening.assumes_no_stranger && !is_whole {
            self.doubt_cause();
        }
    }

    fn emit_generation(&mut self) {
        let id = |who: &Who| self.scene.group.id(*who);
        self.script.emit(GroupEvent::JoinCompleted {
            generation: self.now.generation,
            protocol: self.now.protocol.clone(),
            leader: self.now.leader.as_ref().map(id),
            members: self.now.members.keys().map(id).collect(),
            votes: Vec::new(),
        });
    }
}
