//! When a member sends a heartbeat, and what it learns from the reply.

use groupscope_events::{LeaveReason, MemberEvent, Millis, Phase};
use groupscope_wire::ApiKey;
use groupscope_wire::messages::ConsumerGroupHeartbeatResponse;

use super::dialect::MissedPoll;
use super::{Dialect, HEARTBEAT};
use crate::Member;
use crate::classic::Stage;
use crate::config::Time;
use crate::io::Turn;
use crate::network::Peer;

impl Member {
    pub(super) fn consumer_heartbeat_loop(&mut self, turn: &mut Turn) {
        let Some(dialect) = self.membership.dialect else { return };
        let is_leaving = self.group.departure.is_some();
        if self.group.stage == Stage::Outside || is_leaving && !dialect.heartbeats_while_leaving {
            return;
        }
        let is_connected = self.reach(turn, Peer::Coordinator);
        if !is_leaving && self.notices_missed_poll(turn, dialect, is_connected) {
            return self.on_missed_poll(turn, dialect);
        }
        if !is_connected || self.awaits_heartbeat() {
            return;
        }
        let needs_version_1 = dialect.falls_back || self.config.consumer.pattern.is_some();
        if self.agree_on_version(Peer::Coordinator, HEARTBEAT) < Some(needs_version_1.into()) {
            if !dialect.hangs_without_api {
                self.on_protocol_missing(turn, dialect, None);
            }
            return;
        }
        let mut owes_answer = self.membership.unsaid.partitions;
        if owes_answer && dialect.fetches_before_acknowledging {
            self.fetch_offsets(turn);
            owes_answer = !self.offsets.needs_fetch;
        }
        let due_ms = if owes_answer { 0 } else { self.membership.next_ms };
        if turn.fires(due_ms.max(self.membership.retry.until_ms)) {
            self.send_consumer_heartbeat(turn, dialect);
        }
    }

    pub(super) fn on_consumer_heartbeat(
        &mut self,
        turn: &mut Turn,
        reply: ConsumerGroupHeartbeatResponse,
    ) {
        let Some(dialect) = self.membership.dialect else { return };
        if reply.error_code.is_error() {
            return self.on_heartbeat_refused(turn, dialect, reply);
        }
        let membership = &mut self.membership;
        membership.retry.succeed();
        if self.group.stage == Stage::Outside || reply.member_epoch < 0 {
            return;
        }
        // Never zero, so that time passes between heartbeats.
        let interval_ms = reply.heartbeat_interval_ms.max(1) as Millis;
        if interval_ms != membership.interval_ms {
            membership.interval_ms = interval_ms;
            membership.next_ms = turn.after(interval_ms);
        }
        if let Some(assignment) = reply.assignment {
            self.set_target(assignment.topic_partitions);
        }
        self.group.generation = reply.member_epoch;
        if std::mem::replace(&mut self.group.stage, Stage::Stable) == Stage::Joining {
            self.membership.next_ms = turn.after(interval_ms);
            let is_empty = self.membership.target.as_ref().is_none_or(Vec::is_empty);
            if is_empty && !dialect.takes_on_nothing {
                self.set_phase(turn, Phase::Stable);
            }
        }
    }

    /// The application has changed its topics. They replace any pattern.
    pub(crate) fn note_subscription(&mut self) {
        let membership = &mut self.membership;
        membership.dropped_pattern |= self.config.consumer.pattern.take().is_some();
        membership.unsaid.subscription = true;
        if membership.dialect.is_some_and(|it| it.resubscribes_at_once) {
            membership.next_ms = 0;
        }
    }

    pub(super) fn leave_consumer_group(&mut self, turn: &mut Turn, reason: LeaveReason) {
        if self.membership.is_known {
            turn.report(MemberEvent::Leaving(reason));
        }
        self.say_farewell(turn, true);
        self.drop_out();
        self.membership.poll_expired = false;
        self.set_phase(turn, Phase::Unjoined);
    }

    pub(crate) fn awaits_heartbeat(&self) -> bool {
        self.network.awaits(Peer::Coordinator, HEARTBEAT)
    }

    pub(crate) fn heartbeat_timeout_ms(&self, api: ApiKey) -> Option<Millis> {
        self.membership.dialect.filter(|it| api == HEARTBEAT && it.waits_one_interval)?;
        let interval_ms = self.membership.interval_ms;
        Some(if interval_ms > 0 { interval_ms } else { self.config.ms(Time::Session) })
    }

    /// It is said once, and only if the coordinator is at hand.
    pub(super) fn say_farewell(&mut self, turn: &mut Turn, unsubscribes: bool) {
        if let Some(dialect) = self.membership.dialect
            && std::mem::take(&mut self.membership.is_known)
            && self.network.is_ready(Peer::Coordinator)
        {
            let request = self.farewell_request(dialect, unsubscribes);
            self.send(turn, Peer::Coordinator, request.into());
        }
    }

    fn send_consumer_heartbeat(&mut self, turn: &mut Turn, dialect: &Dialect) {
        if self.group.stage == Stage::Joining {
            self.set_phase(turn, Phase::Joining);
        }
        let request = self.heartbeat_request(dialect);
        let membership = &mut self.membership;
        membership.unconfirmed = std::mem::take(&mut membership.unsaid);
        membership.is_known = true;
        membership.sent_ms = turn.now_ms;
        membership.next_ms = turn.after(membership.interval_ms.max(1));
        self.send(turn, Peer::Coordinator, request.into());
    }

    fn notices_missed_poll(&self, turn: &mut Turn, dialect: &Dialect, is_connected: bool) -> bool {
        let membership = &self.membership;
        let due_ms = self.application.last_poll_ms.saturating_add(self.config.ms(Time::MaxPoll));
        let noticed_ms = match dialect.missed_poll {
            _ if self.application.is_polling() => return false,
            MissedPoll::Leaves(sleep_ms) if is_connected => {
                let sleeps = due_ms.saturating_sub(membership.sent_ms).div_ceil(sleep_ms);
                let woken_ms = membership.sent_ms.saturating_add(sleeps.saturating_mul(sleep_ms));
                woken_ms.min(membership.next_ms).max(due_ms)
            }
            MissedPoll::FallsSilent => due_ms,
            _ => return false,
        };
        turn.fires(noticed_ms)
    }

    fn on_missed_poll(&mut self, turn: &mut Turn, dialect: &Dialect) {
        turn.report(MemberEvent::Leaving(LeaveReason::PollIntervalExceeded));
        if dialect.missed_poll != MissedPoll::FallsSilent {
            self.say_farewell(turn, false);
        }
        self.drop_out();
        self.membership.poll_expired = true;
        self.set_phase(turn, Phase::Unjoined);
    }
}
