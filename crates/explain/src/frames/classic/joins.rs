//! JoinGroup: who got in, and whether that is what set a rebalance off.

use groupscope_events::{GroupEvent, GroupState, Removal, Trigger};
use groupscope_wire::ErrorCode;

use super::{Classic, JITTER_MS, Member, Record};
use crate::frames::calls::{Call, Join, Who};

/// What the coordinator did with a JoinGroup.
#[derive(Clone, Copy, PartialEq)]
enum Outcome {
    /// It was kept for the end of a join phase.
    Parked,
    /// It was answered with the generation that the group was in.
    Echoed,
    /// No reply says.
    Unanswered,
}

impl Classic<'_, '_> {
    pub(super) fn join(&mut self, call: &Call, join: &Join) {
        let (who, member_id) = (call.who, self.scene.group.id(call.who));
        let is_slow = |(tick, _)| self.scene.ms(tick) > self.scene.ms(call.tick) + JITTER_MS;
        let outcome = match call.error() {
            Some(ErrorCode::NONE) if self.is_echoed(call) => Outcome::Echoed,
            Some(ErrorCode::NONE | ErrorCode::REBALANCE_IN_PROGRESS) => Outcome::Parked,
            Some(ErrorCode::FENCED_INSTANCE_ID) if join.is_first => Outcome::Unanswered,
            Some(
                ErrorCode::FENCED_INSTANCE_ID
                | ErrorCode::UNKNOWN_MEMBER_ID
                | ErrorCode::NOT_COORDINATOR,
            ) if call.reply.is_some_and(is_slow) => Outcome::Parked,
            Some(ErrorCode::MEMBER_ID_REQUIRED) => {
                self.pending.insert(who, join.session_ms.map(|ms| self.script.now_ms() + ms));
                self.script.emit(GroupEvent::MemberIdIssued { member_id });
                return;
            }
            Some(ErrorCode::GROUP_MAX_SIZE_REACHED) => {
                self.drop_pending(who);
                self.remove(who, Removal::GroupFull);
                return;
            }
            None if !(join.is_first && join.needs_id) => Outcome::Unanswered,
            _ => return,
        };
        let mut awaited = who;
        let is_stable = self.state == Some(GroupState::Stable);
        let trigger = if let Some(known) = self.now.members.get(&who) {
            match known.terms == Some(join.terms) {
                false => Some(Trigger::ProtocolsChanged),
                true => {
                    (is_stable && self.now.leader == Some(who)).then_some(Trigger::LeaderRejoined)
                }
            }
        } else if let Some(old) = self.holder(who).filter(|_| join.is_first) {
            awaited = old;
            let is_alike = self.replace(old, who).is_none_or(|names| names == join.names);
            (!is_stable || !is_alike).then_some(Trigger::StaticMemberReplaced)
        } else {
            let is_new = self.pending.remove(&who).is_some() || join.is_first;
            if !is_new && outcome == Outcome::Unanswered && self.now.is_whole {
                return;
            }
            self.admit(who, call.tick);
            let instance_id = self.scene.group.instance(who).map(str::to_owned);
            self.script.emit(GroupEvent::MemberAdded { member_id: member_id.clone(), instance_id });
            self.now.is_whole &= outcome != Outcome::Echoed;
            let is_stranger = is_new || self.now.is_whole || self.state == Some(GroupState::Empty);
            Some(if is_stranger { Trigger::MemberAdded } else { Trigger::Unknown })
        };
        let is_parked = match outcome {
            Outcome::Unanswered => trigger.is_some() || self.is_preparing(),
            _ => outcome == Outcome::Parked,
        };
        self.hear(who, call.tick, call.reply.is_some());
        let member = self.admit(who, call.tick);
        member.take_terms(join);
        member.has_joined = is_parked;
        if !is_parked {
            self.keep_stored_up(who);
            return;
        }
        self.script.emit(GroupEvent::JoinParked { member_id });
        match trigger {
            Some(trigger) => self.set_off(call.tick, trigger, who, join.reason.clone()),
            // It would have been answered at once if no rebalance had been running.
            None => self.see_sign(call.tick),
        }
        self.complete_if_all_are_in(call.tick, awaited);
    }

    fn is_echoed(&self, call: &Call) -> bool {
        let Some(&at) = self.hindsight.round_of.get(&call.tick) else { return false };
        let round = &self.hindsight.rounds[at];
        let is_next =
            self.state.is_some() && self.now.generation.checked_add(1) == Some(round.generation);
        let is_awaited = is_next && (self.is_preparing() || self.now.is_whole);
        round.is_echo || round.tick < call.tick || round.may_be_echo && !is_awaited
    }

    /// The member that has this one's instance id.
    pub(super) fn holder(&self, who: Who) -> Option<Who> {
        self.with_instance(self.scene.group.instance(who)?)
    }

    pub(super) fn with_instance(&self, instance_id: &str) -> Option<Who> {
        self.now
            .members
            .keys()
            .copied()
            .find(|it| self.scene.group.instance(*it) == Some(instance_id))
    }

    /// Returns the digest of the old member's protocols' names.
    fn replace(&mut self, old: Who, who: Who) -> Option<u64> {
        let member = self.now.members.remove(&old)?;
        let names = member.names;
        self.fading.remove(&old);
        self.now.members.insert(who, Member { is_syncing: false, ..member });
        if self.now.leader == Some(old) {
            self.now.leader = Some(who);
        }
        let group = self.scene.group;
        self.script.emit(GroupEvent::MemberReplaced {
            old_id: group.id(old),
            member_id: group.id(who),
            instance_id: group.instance(who).unwrap_or_default().to_owned(),
        });
        names
    }

    /// A static member's new id is stored at once if the group is Stable.
    fn keep_stored_up(&mut self, who: Who) {
        let is_new = |stored: &Record| !stored.members.contains_key(&who);
        if self.state == Some(GroupState::Stable) && self.stored.as_ref().is_some_and(is_new) {
            self.stored = Some(self.now.clone());
        }
    }
}

impl Member {
    fn take_terms(&mut self, join: &Join) {
        (self.session_ms, self.rebalance_ms) = (join.session_ms, join.rebalance_ms);
        (self.names, self.terms) = (Some(join.names), Some(join.terms));
        self.is_consumer = join.is_consumer;
        self.topics = join.is_consumer.then(|| join.topics.clone());
    }
}
