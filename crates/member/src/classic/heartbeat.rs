//! The loop that keeps a member in the group while the application does other things.

use groupscope_events::{CoordinatorLoss, LeaveReason, Millis, RejoinReason};
use groupscope_wire::ApiKey;
use groupscope_wire::messages::HeartbeatRequest;

use super::Stage;
use crate::backoff::{Backoff, Purpose};
use crate::config::Time;
use crate::io::Turn;
use crate::network::Peer;
use crate::{Member, MemberConfig};

#[derive(Debug, Clone)]
pub(crate) struct Heartbeats {
    next_ms: Millis,
    session_ends_ms: Millis,
    pub(super) retry: Backoff,
    /// It left for missing `max.poll.interval.ms`, and stays out until the application polls.
    pub(super) poll_expired: bool,
}

impl Heartbeats {
    pub(crate) fn new(config: &MemberConfig, seed: u64) -> Self {
        let retry = config.retry_backoff(seed, Purpose::Heartbeat);
        Self { next_ms: 0, session_ends_ms: 0, retry, poll_expired: false }
    }
}

impl Member {
    pub(crate) fn sends_heartbeats(&self) -> bool {
        let can_send = self.preset().habits.heartbeats_while_busy
            || self.config.heartbeat_in_handler
            || self.application.is_polling();
        match self.group.stage {
            Stage::Outside | Stage::Joining => false,
            Stage::Assigning | Stage::Syncing => self.preset().habits.heartbeats_from_join,
            Stage::Stable => can_send,
        }
    }

    pub(crate) fn heartbeat_loop(&mut self, turn: &mut Turn) {
        let habits = &self.preset().habits;
        // Java's heartbeat thread does nothing else while it looks for the coordinator.
        let is_searching = self.network.coordinator.is_none() && !habits.works_in_background;
        if !self.is_classic() || !self.sends_heartbeats() || is_searching {
            return;
        }
        let is_connected = self.reach(turn, Peer::Coordinator);
        let can_leave = habits.has_poll_limit && (is_connected || habits.works_in_background);
        let poll_due_ms =
            self.application.last_poll_ms.saturating_add(self.config.ms(Time::MaxPoll));
        if habits.watches_session && turn.fires(self.heartbeats.session_ends_ms) {
            self.on_session_expired(turn);
        } else if can_leave && !self.application.is_polling() && turn.fires(poll_due_ms) {
            self.heartbeats.poll_expired = true;
            self.leave(turn, LeaveReason::PollIntervalExceeded);
        } else if is_connected && turn.fires(self.heartbeats.next_ms) {
            self.heartbeats.next_ms = turn.after(self.config.ms(Time::Heartbeat));
            if habits.insistent_heartbeats
                || !self.network.awaits(Peer::Coordinator, ApiKey::HEARTBEAT)
            {
                self.send_heartbeat(turn);
            }
        }
    }

    pub(crate) fn renew_session(&mut self, turn: &Turn) {
        self.heartbeats.session_ends_ms = turn.after(self.config.ms(Time::Session));
    }

    pub(crate) fn on_heartbeat_answered(&mut self, turn: &Turn) {
        self.heartbeats.retry.succeed();
        self.renew_session(turn);
    }

    pub(super) fn restart_heartbeats(&mut self, turn: &Turn) {
        self.heartbeats.next_ms = turn.after(self.config.ms(Time::Heartbeat));
        self.renew_session(turn);
    }

    pub(super) fn time_first_heartbeat(&mut self, turn: &Turn) {
        let waits_ms = self.preset().waits.first_heartbeat_ms;
        if let Some(wait_ms) = waits_ms[usize::from(self.is_cooperative())] {
            self.heartbeats.next_ms = turn.after(wait_ms.min(self.config.ms(Time::Heartbeat)));
        }
    }

    pub(super) fn retry_heartbeat(&mut self, turn: &Turn) {
        let heartbeats = &mut self.heartbeats;
        if self.config.preset().habits.insistent_heartbeats {
            heartbeats.retry.fail(turn.now_ms);
            heartbeats.next_ms = heartbeats.retry.until_ms;
        }
    }

    fn on_session_expired(&mut self, turn: &mut Turn) {
        if self.preset().habits.session_expiry_loses_partitions {
            self.group.reset_member();
            self.decide_to_rejoin(turn, RejoinReason::SessionTimedOut);
        } else {
            self.disconnect(turn, Peer::Coordinator, CoordinatorLoss::SessionTimedOut);
        }
    }

    fn send_heartbeat(&mut self, turn: &mut Turn) {
        let request = HeartbeatRequest {
            group_id: self.config.group_id.clone(),
            generation_id: self.group.generation,
            member_id: self.group.member_id.clone(),
            group_instance_id: self.config.instance_id.clone(),
            ..Default::default()
        };
        self.send(turn, Peer::Coordinator, request.into());
    }
}
