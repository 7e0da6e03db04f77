//! The steps around a rebalance or a departure: commit, callbacks, join, leave.

use groupscope_events::{LeaveReason, MemberEvent, Millis, Partitions, Phase, RejoinReason};
use groupscope_wire::ApiKey;
use groupscope_wire::consumer::TopicPartitions;
use groupscope_wire::messages::{LeaveGroupRequest, LeavingMember};

use super::embedded::read_partitions;
use super::{Memory, Stage};
use crate::Member;
use crate::client::Occasion;
use crate::config::Time;
use crate::consumer;
use crate::io::Turn;
use crate::network::Peer;
use crate::offsets::Commit;

#[derive(Debug, Clone)]
pub(crate) enum Chore {
    /// Commit all that it owns.
    CommitOwned,
    Commit(PendingCommit),
    Release(Scope),
    /// Take on this assignment.
    Accept(Vec<TopicPartitions>),
    Join,
    /// As leader, share out the partitions.
    Assign,
    Leave(LeaveReason),
    Exit,
}

/// A commit that holds up the chores behind it.
#[derive(Debug, Clone)]
pub(crate) struct PendingCommit {
    offsets: Commit,
    give_up_ms: Millis,
    pub(super) is_sent: bool,
}

#[derive(Debug, Clone)]
pub(crate) enum Scope {
    Everything,
    Unsubscribed,
    /// Whatever this new assignment leaves out.
    Outside(Partitions),
}

impl Member {
    pub(crate) fn poll_loop(&mut self, turn: &mut Turn) {
        while self.can_work()
            && self.failure.is_none()
            && turn.reached(self.application.callback_ends_ms)
        {
            match self.group.chores.is_empty() {
                true if self.is_classic() => self.plan_rejoin(turn),
                true => consumer::plan(self, turn),
                false => {}
            }
            let Some(chore) = self.group.chores.pop_front() else { break };
            if let Some(unfinished) = self.work_on(turn, chore) {
                return self.group.chores.push_front(unfinished);
            }
            turn.note_change();
        }
    }

    pub(crate) fn plan_departure(&mut self, reason: LeaveReason) {
        let closing = reason == LeaveReason::Closed;
        self.heartbeats.poll_expired = false;
        let group = &mut self.group;
        group.departure = Some(reason);
        group.rejoin = None;
        group.round += 1;
        // A commit for partitions that are already revoked is still owed.
        group.chores.retain(|chore| matches!(chore, Chore::Commit(_)));
        if group.stage != Stage::Stable {
            group.reset_generation();
        }
        if closing && self.config.preset().habits.commits_before_revoking {
            group.chores.push_back(Chore::CommitOwned);
        }
        group.chores.extend([Chore::Release(Scope::Everything), Chore::Leave(reason)]);
        group.chores.extend(closing.then_some(Chore::Exit));
    }

    /// Drops out of the group, and says so if the coordinator is at hand.
    pub(super) fn leave(&mut self, turn: &mut Turn, reason: LeaveReason) {
        let member_id = self.group.member_id.clone();
        let announces = self.config.instance_id.is_none()
            || reason == LeaveReason::Unsubscribed
                && self.preset().habits.static_member_leaves_on_unsubscribe;
        if !member_id.is_empty() {
            turn.report(MemberEvent::Leaving(reason));
            if announces && self.network.is_ready(Peer::Coordinator) {
                let member = LeavingMember {
                    member_id: member_id.clone(),
                    reason: (self.preset().reason)(&Occasion::Leave(reason)),
                    ..Default::default()
                };
                let group_id = self.config.group_id.clone();
                let members = vec![member];
                let request =
                    LeaveGroupRequest { group_id, member_id, members, ..Default::default() };
                self.send(turn, Peer::Coordinator, request.into());
            }
        }
        self.group.reset_member();
        self.group.occasion = Occasion::AfterLeaving;
        self.set_phase(turn, Phase::Unjoined);
    }

    fn plan_rejoin(&mut self, turn: &mut Turn) {
        match self.group.stage {
            _ if self.config.topics.is_empty() || self.group.departure.is_some() => return,
            Stage::Outside if self.heartbeats.poll_expired => {
                if !self.application.is_polling() {
                    return;
                }
                self.heartbeats.poll_expired = false;
                self.group.rejoin = None;
                self.resume_after_missed_poll(turn);
                if self.failure.is_some() {
                    return;
                }
                self.decide_to_rejoin(turn, RejoinReason::PollResumed);
            }
            Stage::Outside => {}
            Stage::Stable if self.group.rejoin.is_some() => {}
            Stage::Stable => match self.own_reason_to_rejoin() {
                Some(reason) => self.decide_to_rejoin(turn, reason),
                None => return,
            },
            Stage::Joining | Stage::Assigning | Stage::Syncing => return,
        }
        let keeps_partitions = self.is_cooperative() && self.group.stage == Stage::Stable;
        let scope = if keeps_partitions { Scope::Unsubscribed } else { Scope::Everything };
        let commit = self.preset().habits.commits_before_revoking.then_some(Chore::CommitOwned);
        self.group.chores.extend(commit.into_iter().chain([Chore::Release(scope), Chore::Join]));
    }

    fn own_reason_to_rejoin(&self) -> Option<RejoinReason> {
        let has_changed =
            |(topic, &count): (&String, _)| self.discovery.partition_count(topic) != count;
        if self.group.joined_topics != self.config.topics {
            Some(RejoinReason::SubscriptionChanged)
        } else {
            self.group.watched.iter().any(has_changed).then_some(RejoinReason::PartitionsChanged)
        }
    }

    /// Hands the chore back if it has to wait.
    fn work_on(&mut self, turn: &mut Turn, mut chore: Chore) -> Option<Chore> {
        let is_done = match &mut chore {
            Chore::CommitOwned => {
                // What it read while the commit was under way would be read again by the next owner.
                if let Some(Chore::Release(scope)) = self.group.chores.front() {
                    let partitions = self.owned_within(scope);
                    self.offsets.pause(&partitions);
                }
                self.commit_next(turn, &self.offsets.owned());
                true
            }
            Chore::Commit(pending) => self.try_commit(turn, pending),
            Chore::Release(scope) => self.try_release(turn, scope),
            Chore::Accept(assignment) => self.try_accept(turn, assignment),
            Chore::Join => self.try_join(turn),
            Chore::Assign => self.try_assign(turn),
            Chore::Leave(reason) => {
                match self.is_classic() {
                    true => self.leave(turn, *reason),
                    false => consumer::leave(self, turn, *reason),
                }
                self.group.departure.take_if(|reason| *reason == LeaveReason::Unsubscribed);
                true
            }
            Chore::Exit => {
                let is_answered = !self.network.awaits(Peer::Coordinator, ApiKey::LEAVE_GROUP)
                    && !self.awaits_heartbeat();
                if is_answered {
                    self.exit(turn);
                }
                is_answered
            }
        };
        (!is_done).then_some(chore)
    }

    fn commit_next(&mut self, turn: &mut Turn, partitions: &Partitions) {
        let offsets = self.positions(turn, partitions, true);
        if self.group.stage == Stage::Stable && !offsets.is_empty() {
            let waits = &self.preset().waits;
            let closing = self.phase == Phase::Closing;
            let patience = if closing { waits.closing_commit } else { waits.rebalance_commit };
            let start_ms = self.application.callback_ends_ms.max(turn.now_ms);
            let give_up_ms = start_ms.saturating_add(self.config.ms(patience));
            let pending = PendingCommit { offsets, give_up_ms, is_sent: false };
            self.group.chores.push_front(Chore::Commit(pending));
            self.set_phase(turn, Phase::Revoking);
        }
    }

    fn try_commit(&mut self, turn: &mut Turn, pending: &mut PendingCommit) -> bool {
        if self.group.stage != Stage::Stable || turn.reached(pending.give_up_ms) {
            return true;
        }
        if !pending.is_sent
            && turn.reached(self.offsets.retry.until_ms)
            && self.reach(turn, Peer::Coordinator)
        {
            pending.is_sent = true;
            self.send_commit(turn, pending.offsets.clone());
        }
        pending.is_sent && !self.network.awaits(Peer::Coordinator, ApiKey::OFFSET_COMMIT)
    }

    fn can_call_back(&self) -> bool {
        self.application.is_polling() || !self.preset().habits.callbacks_wait_for_poll
    }

    pub(crate) fn owned_within(&self, scope: &Scope) -> Partitions {
        self.offsets.owned_where(&|topic, number| match scope {
            Scope::Everything => true,
            Scope::Unsubscribed => !self.config.topics.contains(topic),
            Scope::Outside(kept) => {
                kept.get(topic).is_none_or(|it| it.binary_search(&number).is_err())
            }
        })
    }

    fn try_release(&mut self, turn: &mut Turn, scope: &Scope) -> bool {
        self.flush_commit(turn);
        let partitions = self.owned_within(scope);
        if partitions.is_empty() || !self.can_call_back() {
            return partitions.is_empty();
        }
        self.set_phase(turn, Phase::Revoking);
        let is_in_poll = self.preset().habits.callbacks_wait_for_poll;
        self.application.run_callback(turn, self.config.revoke_time_ms, is_in_poll);
        if !self.preset().habits.commits_before_revoking {
            self.commit_next(turn, &partitions);
        }
        self.offsets.remove(&partitions);
        if self.preset().waits.join_spacing_ms > 0 {
            self.group.next_join_ms = 0;
        }
        turn.report(match self.group.stage {
            Stage::Stable => MemberEvent::Revoked(partitions),
            _ => MemberEvent::Lost(partitions),
        });
        if matches!(scope, Scope::Outside(_)) {
            self.decide_to_rejoin(turn, RejoinReason::RevokedCooperatively);
        }
        true
    }

    fn try_accept(&mut self, turn: &mut Turn, assignment: &[TopicPartitions]) -> bool {
        if !self.can_call_back() {
            return false;
        }
        let generation = self.group.generation;
        if let Some(assignor) = self.group.assignor {
            let memories = &mut self.group.memories;
            memories.retain(|memory| memory.assignor != assignor);
            memories.push(Memory { assignor, generation, partitions: assignment.to_vec() });
        }
        if !self.preset().habits.fixed_timers {
            self.offsets.next_auto_commit_ms = turn.after(self.config.ms(Time::AutoCommit));
        }
        let partitions = self.offsets.add(read_partitions(assignment));
        // A stale commit may have cost it the generation that this assignment belongs to.
        let generation = if self.is_classic() { self.group.last_generation } else { generation };
        turn.report(MemberEvent::Assigned { generation, partitions });
        if self.group.rejoin.is_none() {
            self.set_phase(turn, Phase::Stable);
        }
        true
    }
}
