//! The join phase: how it starts, how long it waits, and the generation that it ends in.

use groupscope_events::{GroupEvent, GroupState, Millis, Removal, Trigger};
use groupscope_wire::ErrorCode;

use super::member::Member;
use super::{ClassicGroup, ClassicTimer};
use crate::context::Context;
use crate::writes::Sequel;

#[derive(Debug, Clone, Copy)]
pub(super) struct InitialDelay {
    window_ms: Millis,
    /// What is left of the first joiner's rebalance timeout for further windows.
    budget_ms: Millis,
}

impl ClassicGroup {
    /// Starts a join phase, or lets the one that is running end if it now can.
    pub(crate) fn rebalance(
        &mut self,
        cx: &mut Context,
        trigger: Trigger,
        member_id: Option<String>,
        client_reason: Option<String>,
    ) {
        if self.state == GroupState::PreparingRebalance {
            if self.initial_delay.is_none() {
                self.complete_join_if_all_parked(cx);
            }
            return;
        }
        if self.state == GroupState::CompletingRebalance {
            self.abandon_assignment(cx, ErrorCode::REBALANCE_IN_PROGRESS);
        }
        self.unsynced_ids.clear();
        let was_empty = self.is_empty();
        self.enter(cx, GroupState::PreparingRebalance);
        cx.emit(&self.key, GroupEvent::RebalanceStarted { trigger, member_id, client_reason });

        let timeout_ms = self.members.longest_rebalance_timeout_ms();
        if was_empty {
            let window_ms = cx.config.initial_delay_ms;
            let budget_ms = timeout_ms.saturating_sub(window_ms);
            self.initial_delay = Some(InitialDelay { window_ms, budget_ms });
            self.wait_for_joins(cx, window_ms);
        } else if self.are_all_parked() {
            self.complete_join(cx);
        } else {
            self.wait_for_joins(cx, timeout_ms);
        }
    }

    /// Ends a running join phase if nobody is missing, even during the initial delay.
    pub(super) fn complete_join_if_all_parked(&mut self, cx: &mut Context) {
        if self.state == GroupState::PreparingRebalance && self.are_all_parked() {
            self.complete_join(cx);
        }
    }

    pub(super) fn on_join_deadline(&mut self, cx: &mut Context) {
        match &mut self.initial_delay {
            Some(delay) if self.has_newcomer && delay.budget_ms > 0 => {
                self.has_newcomer = false;
                // Kafka charges the budget for the window that just ended, not the one it opens.
                let window_ms = cx.config.initial_delay_ms.min(delay.budget_ms);
                let budget_ms = delay.budget_ms.saturating_sub(delay.window_ms);
                *delay = InitialDelay { window_ms, budget_ms };
                self.wait_for_joins(cx, window_ms);
            }
            _ => self.complete_join(cx),
        }
    }

    fn are_all_parked(&self) -> bool {
        self.members.parked_join_count() == self.members.len() && self.pending_ids.is_empty()
    }

    fn wait_for_joins(&mut self, cx: &mut Context, wait_ms: Millis) {
        let until_ms = cx.after_ms(wait_ms);
        let timer = self.timer(ClassicTimer::JoinPhase);
        cx.timers.set(&mut self.phase_timer, until_ms, timer);
        let initial_delay = self.initial_delay.is_some();
        cx.emit(&self.key, GroupEvent::JoinDeadlineSet { until_ms, initial_delay });
    }

    fn complete_join(&mut self, cx: &mut Context) {
        cx.timers.cancel(&mut self.phase_timer);
        self.initial_delay = None;
        self.remove_absent_dynamic_members(cx);
        if self.members.parked_join_count() == 0 && !self.members.is_empty() {
            // Only absent static members remain. A timeout of zero must not spin in one instant.
            return self.wait_for_joins(cx, self.members.longest_rebalance_timeout_ms().max(1));
        }
        self.elect_parked_leader();
        self.generation = self.generation.wrapping_add(1);
        let Some(votes) = self.members.vote() else {
            // The join phase goes on without a deadline, and has used up a generation.
            cx.vote_failed = true;
            return;
        };
        self.protocol = votes.first().map(|(winner, _)| winner.clone());
        self.subscribed_topics = self.read_subscriptions();
        let event = GroupEvent::JoinCompleted {
            generation: self.generation,
            protocol: self.protocol.clone(),
            leader: self.leader.clone(),
            members: self.members.ids(),
            votes,
        };
        cx.emit(&self.key, event);
        if self.members.is_empty() {
            self.enter(cx, GroupState::Empty);
            self.store(cx, Sequel::Nothing);
        } else {
            self.begin_sync_phase(cx);
        }
    }

    fn remove_absent_dynamic_members(&mut self, cx: &mut Context) {
        let is_lost =
            |member: &Member| member.parked_join().is_none() && member.instance_id.is_none();
        for member_id in self.members.ids() {
            if self.members.get(&member_id).is_some_and(is_lost) {
                self.remove_member(cx, &member_id, Removal::MissedJoin);
            }
        }
    }

    fn elect_parked_leader(&mut self) {
        let leader = self.leader.as_ref().and_then(|leader| self.members.get(leader));
        if leader.and_then(Member::parked_join).is_none() {
            let first_parked = self.members.iter().find(|(_, m)| m.parked_join().is_some());
            self.leader = first_parked.map(|(id, _)| id.to_owned());
        }
    }

    fn begin_sync_phase(&mut self, cx: &mut Context) {
        self.enter(cx, GroupState::CompletingRebalance);
        for member_id in self.members.ids() {
            if let Some(caller) = self.members.replace_parked_join(&member_id, None) {
                cx.reply(caller, self.join_reply(&member_id).into());
            }
            if let Some(member) = self.members.get_mut(&member_id) {
                member.is_new = false;
            }
            self.renew_session(cx, &member_id);
            self.unsynced_ids.insert(member_id);
        }
        let due_ms = cx.after_ms(self.members.longest_rebalance_timeout_ms());
        let timer = self.timer(ClassicTimer::SyncPhase);
        cx.timers.set(&mut self.phase_timer, due_ms, timer);
    }
}
