//! Members that leave, and those whose going nobody announces.

use groupscope_events::{GroupEvent, GroupState, Millis, Removal, Trigger};
use groupscope_wire::ErrorCode;

use super::{Classic, JITTER_MS, Member};
use crate::frames::calls::{Call, Leaver, NOBODY, Who};

/// The default of `group.min.session.timeout.ms`.
const MIN_SESSION_MS: Millis = 6000;
/// A deadline this close to a request may have come before it or after.
const TIE_MS: Millis = 3;

#[derive(Clone, Copy)]
enum Timer {
    Session(Who),
    PendingId(Who),
    Sync,
    Join,
}

impl Classic<'_, '_> {
    pub(super) fn leave(&mut self, call: &Call, leavers: &[Leaver]) {
        let mut first = None;
        for leaver in leavers.iter().filter(|it| !it.is_refused) {
            let holder = leaver.instance_id.as_deref().and_then(|it| self.with_instance(it));
            let who = if leaver.who == NOBODY { holder.unwrap_or(NOBODY) } else { leaver.who };
            let why = if leaver.is_evicted { Removal::Evicted } else { Removal::Left };
            let was_known = self.drop_pending(who) || self.remove(who, why);
            if was_known || call.reply.is_some() {
                first.get_or_insert((who, why, leaver.reason.clone()));
            }
        }
        let is_empty = matches!(self.state, None | Some(GroupState::Empty));
        if let Some((who, why, reason)) = first.filter(|_| !is_empty) {
            self.set_off(call.tick, Trigger::MemberRemoved(why), who, reason);
            self.complete_if_all_are_in(call.tick, who);
        }
    }

    pub(super) fn depart(&mut self, tick: usize, who: Who, why: Removal, reason: Option<String>) {
        if self.remove(who, why) {
            self.set_off(tick, Trigger::MemberRemoved(why), who, reason);
            self.complete_if_all_are_in(tick, who);
        }
    }

    pub(super) fn remove(&mut self, who: Who, why: Removal) -> bool {
        self.fading.remove(&who);
        let was_member = self.now.members.remove(&who).is_some();
        if was_member {
            self.script
                .emit(GroupEvent::MemberRemoved { member_id: self.scene.group.id(who), why });
        }
        was_member
    }

    pub(super) fn drop_pending(&mut self, who: Who) -> bool {
        let was_pending = self.pending.remove(&who).is_some();
        if was_pending {
            self.script.emit(GroupEvent::PendingIdDropped { member_id: self.scene.group.id(who) });
        }
        was_pending
    }

    pub(super) fn see_refusal(&mut self, tick: usize, call: &Call, error: ErrorCode) {
        let who = call.who;
        let is_gone = self.hindsight.is_last_seen(who, call.tick);
        let Some(member) = self.now.members.get_mut(&who).filter(|_| is_gone) else { return };
        match error {
            // Its place has gone to a process that is out of sight.
            ErrorCode::FENCED_INSTANCE_ID => {
                (member.is_in_sight, member.has_joined, self.now.is_whole) = (false, false, false);
                self.fading.remove(&who);
                self.doubt_cause();
            }
            ErrorCode::UNKNOWN_MEMBER_ID => {
                self.see_sign(tick);
                self.remove(who, self.why_missing(who, self.script.now_ms()));
                self.complete_if_all_are_in(tick, who);
            }
            _ => {}
        }
    }

    /// Fires the timers that the frames before this tick have outlasted.
    pub(super) fn run_timers(&mut self, tick: usize) {
        let now_ms = self.scene.ms(tick);
        while let Some((due_ms, timer)) = self.next_timer().filter(|it| it.0 + TIE_MS < now_ms) {
            let last_calm = self.hindsight.last_calm.get(&(self.now.generation, self.life));
            let calm_ms =
                last_calm.filter(|_| !self.is_preparing()).map_or(0, |it| self.scene.ms(*it));
            let is_refuted = calm_ms > due_ms + JITTER_MS;
            if !is_refuted && calm_ms >= now_ms {
                return;
            }
            self.script.at(due_ms, tick, tick);
            match timer {
                Timer::Session(who) => {
                    let Some(member) = self.now.members.get_mut(&who) else { return };
                    member.is_undated = is_refuted;
                    self.script.at(due_ms, tick, member.heard);
                    if !is_refuted {
                        self.depart(tick, who, Removal::SessionExpired, None);
                    }
                }
                Timer::PendingId(who) => {
                    self.drop_pending(who);
                    self.complete_if_all_are_in(tick, who);
                }
                Timer::Sync if is_refuted => self.joined_ms = None,
                Timer::Sync => self.remove_unsynced(tick),
                Timer::Join => {
                    let all: Vec<Who> = self.now.members.keys().copied().collect();
                    all.iter().for_each(|who| _ = self.remove(*who, Removal::MissedJoin));
                    self.become_empty();
                }
            }
        }
    }

    fn next_timer(&self) -> Option<(Millis, Timer)> {
        if self.is_unloaded || !self.scene.is_timed() {
            return None;
        }
        let sessions = self.fading.iter().filter_map(|who| {
            let member = self.now.members.get(who).filter(|it| it.is_in_sight && !it.is_undated)?;
            let due_ms = self.scene.ms(member.heard) + member.session_ms?;
            (!member.has_joined && !member.is_syncing).then_some((due_ms, Timer::Session(*who)))
        });
        let ids = self
            .pending
            .iter()
            .filter_map(|(who, due_ms)| Some(((*due_ms)?, Timer::PendingId(*who))));
        sessions.chain(ids).chain(self.phase_timer()).min_by_key(|it| it.0)
    }

    /// The rebalance timeout, where no reply will mark it.
    fn phase_timer(&self) -> Option<(Millis, Timer)> {
        (self.now.is_whole && !self.fading.is_empty()).then_some(())?;
        let members = &self.now.members;
        if self.is_preparing() {
            let opening = self.opening.filter(|it| it.is_dated && !it.is_initial_delay)?;
            let is_lost = |(who, it): (&Who, &Member)| {
                self.fading.contains(who)
                    && !it.has_joined
                    && self.scene.group.instance(*who).is_none()
            };
            members.iter().all(is_lost).then_some(())?;
            return Some((opening.at_ms + self.rebalance_timeout_ms()?, Timer::Join));
        }
        self.fading.iter().find(|who| members.get(who).is_some_and(|it| !it.has_synced))?;
        Some((self.joined_ms? + self.rebalance_timeout_ms()?, Timer::Sync))
    }

    fn remove_unsynced(&mut self, tick: usize) {
        self.joined_ms = None;
        let is_late = |who: &Who| self.now.members.get(who).is_some_and(|it| !it.has_synced);
        let late: Vec<Who> = self.fading.iter().copied().filter(is_late).collect();
        let leader = self.now.leader.filter(|it| late.contains(it));
        let Some(culprit) =
            leader.or(late.iter().copied().min_by_key(|it| &self.scene.group.people[*it].id))
        else {
            return;
        };
        late.iter()
            .filter(|it| **it != culprit)
            .for_each(|it| _ = self.remove(*it, Removal::MissedSync));
        self.depart(tick, culprit, Removal::MissedSync, None);
    }

    pub(super) fn rebalance_timeout_ms(&self) -> Option<Millis> {
        self.now.members.values().try_fold(0, |most, it| Some(it.rebalance_ms?.max(most)))
    }

    /// Whether the member's session can have run out by this time.
    fn may_have_expired(&self, member: &Member, at_ms: Millis) -> bool {
        let shortest_ms = self.hindsight.session_range_ms.map_or(MIN_SESSION_MS, |it| it.0);
        let session_ms = member.session_ms.unwrap_or(shortest_ms.min(MIN_SESSION_MS));
        let is_due = self.scene.ms(member.answered) + session_ms <= at_ms + TIE_MS;
        member.is_in_sight
            && !member.has_joined
            && !member.is_syncing
            && (is_due || !self.scene.is_timed())
    }

    /// The members whose sessions may have run out by now without a timer to say so.
    pub(super) fn suspects(&self) -> Vec<Who> {
        let now_ms = self.script.now_ms();
        let is_suspect = |who: &Who| {
            self.now.members.get(who).is_some_and(|it| self.may_have_expired(it, now_ms))
        };
        self.fading.iter().copied().filter(is_suspect).collect()
    }

    /// Why a member is gone that no timer and no request has removed.
    pub(super) fn why_missing(&self, who: Who, at_ms: Millis) -> Removal {
        let Some(member) = self.now.members.get(&who).filter(|it| it.is_in_sight) else {
            return Removal::Unknown;
        };
        let known_ms = self.now.members.values().filter_map(|it| it.rebalance_ms).max();
        let earliest_ms = self.opening.filter(|it| it.is_dated).map_or(self.calm_ms, |it| it.at_ms);
        let may_be_late = self.scene.group.instance(who).is_none()
            && self.is_preparing()
            && (self.opening.is_none() || earliest_ms + known_ms.unwrap_or(0) <= at_ms + JITTER_MS);
        match (self.may_have_expired(member, at_ms), may_be_late) {
            _ if !self.scene.is_timed() => Removal::Unknown,
            (true, false) => Removal::SessionExpired,
            (false, true) => Removal::MissedJoin,
            _ => Removal::Unknown,
        }
    }
}
