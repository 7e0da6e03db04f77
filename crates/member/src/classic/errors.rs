//! Carries out the preset's reaction to a refused or unanswered request.

use groupscope_events::{CoordinatorLoss, RejoinReason};
use groupscope_wire::{ApiKey, ErrorCode};

use super::Stage;
use super::poll_loop::Chore;
use crate::Member;
use crate::client::{Occasion, Reaction};
use crate::config::Time;
use crate::io::Turn;
use crate::network::{Peer, Sent};

impl Member {
    pub(crate) fn on_error(&mut self, turn: &mut Turn, sent: Sent, error: ErrorCode) {
        let reaction = self.preset().reaction(sent.api, error);
        if sent.api == ApiKey::HEARTBEAT && error == ErrorCode::REBALANCE_IN_PROGRESS {
            self.on_heartbeat_answered(turn);
        }
        if matches!(reaction, Reaction::Rediscover | Reaction::Retry) {
            if reaction == Reaction::Rediscover {
                let cause = CoordinatorLoss::Refused { code: error.0 };
                self.disconnect(turn, Peer::Coordinator, cause);
            }
            self.back_off(turn, sent);
        }
        if reaction == Reaction::RejoinElsewhere {
            self.disconnect(turn, Peer::Coordinator, CoordinatorLoss::Refused { code: error.0 });
        }
        let is_current = sent.round == self.group.round;
        let is_of_round = matches!(sent.api, ApiKey::JOIN_GROUP | ApiKey::SYNC_GROUP);
        // OffsetCommit version 0 carries no member id, so its errors are not about this member.
        let is_anonymous = sent.api == ApiKey::OFFSET_COMMIT && sent.version == 0;
        let names_member = !matches!(sent.api, ApiKey::FIND_COORDINATOR | ApiKey::OFFSET_FETCH);
        if names_member && !is_current || is_anonymous {
            return;
        }
        match reaction {
            Reaction::Fail => {
                return self.fail(turn, Some(error), format!("{} failed with {error}", sent.api));
            }
            Reaction::ResetGeneration => self.group.reset_generation(),
            Reaction::Abandon => {
                self.group.reset_generation();
                self.heartbeats.retry.fail(turn.now_ms);
                let earliest_ms = turn.after(self.preset().waits.join_retry_ms);
                self.group.next_join_ms = self.heartbeats.retry.until_ms.max(earliest_ms);
            }
            Reaction::ResetMember => self.group.reset_member(),
            _ if is_of_round => self.repeat_round(),
            Reaction::Rejoin | Reaction::RejoinElsewhere if self.group.stage == Stage::Stable => {}
            _ => return,
        }
        if sent.api == ApiKey::JOIN_GROUP {
            let spaced_ms = self.group.last_join_ms + 2 * self.preset().waits.join_spacing_ms;
            self.group.next_join_ms = self.group.next_join_ms.max(spaced_ms);
        }
        let reason = RejoinReason::Error { code: error.0 };
        let repeats = is_of_round && reaction != Reaction::Abandon;
        let occasion = match repeats && self.preset().encoding.one_reason_per_round {
            true => self.group.occasion.clone(),
            false => Occasion::Refused(sent.api, error),
        };
        self.request_rejoin(turn, reason, occasion);
    }

    /// The request's connection is gone.
    pub(crate) fn on_unanswered(&mut self, turn: &mut Turn, sent: Sent) {
        self.back_off(turn, sent);
        let is_of_round = sent.peer == Peer::Coordinator
            && matches!(sent.api, ApiKey::JOIN_GROUP | ApiKey::SYNC_GROUP | ApiKey::METADATA);
        if is_of_round && sent.round == self.group.round {
            self.repeat_round();
            self.decide_to_rejoin(turn, RejoinReason::RequestFailed);
        }
    }

    /// Joins again without another commit or callback: it has had those.
    fn repeat_round(&mut self) {
        self.group.chores.push_back(Chore::Join);
    }

    pub(crate) fn back_off(&mut self, turn: &Turn, sent: Sent) {
        let retry_ms = turn.after(self.config.ms(Time::RetryBackoff).max(1));
        match sent.api {
            ApiKey::FIND_COORDINATOR => self.discovery.lookup_retry.fail(turn.now_ms),
            ApiKey::HEARTBEAT => self.retry_heartbeat(turn),
            ApiKey::JOIN_GROUP | ApiKey::SYNC_GROUP => {
                let earliest_ms = turn.after(self.preset().waits.join_retry_ms);
                self.group.next_join_ms = self.group.next_join_ms.max(retry_ms).max(earliest_ms);
            }
            ApiKey::OFFSET_FETCH => self.offsets.retry.fail(turn.now_ms),
            ApiKey::OFFSET_COMMIT => {
                self.offsets.retry.until_ms = retry_ms;
                if let Some(Chore::Commit(pending)) = self.group.chores.front_mut() {
                    pending.is_sent = false;
                } else if !self.preset().habits.fixed_timers {
                    self.offsets.next_auto_commit_ms = retry_ms;
                }
            }
            _ => {}
        }
    }
}
