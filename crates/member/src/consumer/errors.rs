//! Carries out the dialect's reaction to a refused or unanswered request.

use groupscope_events::{CoordinatorLoss, MemberEvent, Phase, RejoinReason};
use groupscope_wire::ErrorCode;
use groupscope_wire::messages::ConsumerGroupHeartbeatResponse;

use super::dialect::{Fields, Reaction};
use super::{Dialect, HEARTBEAT};
use crate::Member;
use crate::classic::Stage;
use crate::config::quote;
use crate::io::Turn;
use crate::network::{Peer, Sent};

impl Member {
    /// For every request but the heartbeat.
    pub(super) fn on_consumer_error(&mut self, turn: &mut Turn, sent: Sent, error: ErrorCode) {
        let Some(dialect) = self.membership.dialect else { return };
        let reaction = dialect.reaction(sent.api, error);
        let is_reconciling = self.membership.pending.is_some() && self.group.departure.is_none();
        if matches!(reaction, Reaction::Ask | Reaction::AskAndRetry) {
            self.membership.next_ms = 0;
        }
        if reaction == Reaction::Rediscover {
            self.disconnect(turn, Peer::Coordinator, CoordinatorLoss::Refused { code: error.0 });
        }
        match reaction {
            Reaction::Ignore | Reaction::Ask => {}
            Reaction::RetryIfReconciling if !is_reconciling => {}
            Reaction::Retry
            | Reaction::RetryIfReconciling
            | Reaction::AskAndRetry
            | Reaction::Rediscover => self.back_off(turn, sent),
            // It has dropped out since it asked, so it knows.
            _ if sent.peer == Peer::Coordinator && sent.round != self.group.round => {}
            Reaction::Fail => {
                self.fail(turn, Some(error), format!("{} failed with {error}", sent.api));
            }
            _ => self.start_over(turn, reaction, error),
        }
    }

    /// Nobody knows whether the coordinator has heard what the heartbeat told.
    pub(crate) fn on_heartbeat_failed(&mut self, turn: &Turn, is_coordinator_lost: bool) {
        let membership = &mut self.membership;
        let repeats_all = membership.dialect.is_some_and(|it| it.fields != Fields::Changes);
        let (unsaid, unconfirmed) = (&mut membership.unsaid, membership.unconfirmed);
        unsaid.everything |= unconfirmed.everything || repeats_all || is_coordinator_lost;
        unsaid.subscription |= unconfirmed.subscription;
        unsaid.partitions |= unconfirmed.partitions;
        membership.next_ms = 0;
        membership.retry.fail(turn.now_ms);
    }

    pub(super) fn on_heartbeat_refused(
        &mut self,
        turn: &mut Turn,
        dialect: &Dialect,
        reply: ConsumerGroupHeartbeatResponse,
    ) {
        let (error, reaction) = (reply.error_code, dialect.reaction(HEARTBEAT, reply.error_code));
        match reaction {
            // It answers a farewell, or a heartbeat from before one.
            _ if self.group.stage == Stage::Outside => {}
            _ if error == ErrorCode::UNSUPPORTED_VERSION => {
                self.on_protocol_missing(turn, dialect, Some(error));
            }
            Reaction::Fail => {
                let mut message = format!("{HEARTBEAT} failed with {error}");
                if let Some(words) = reply.error_message.filter(|it| !it.is_empty()) {
                    message = message + ": " + &quote(&words);
                }
                self.fail(turn, Some(error), message);
            }
            Reaction::Rejoin | Reaction::RejoinWithNewId | Reaction::RejoinAfterBackoff => {
                self.start_over(turn, reaction, error);
            }
            _ => {
                self.on_heartbeat_failed(turn, reaction == Reaction::Rediscover);
                if reaction == Reaction::Rediscover {
                    let cause = CoordinatorLoss::Refused { code: error.0 };
                    self.disconnect(turn, Peer::Coordinator, cause);
                }
            }
        }
    }

    pub(super) fn on_protocol_missing(
        &mut self,
        turn: &mut Turn,
        dialect: &Dialect,
        error: Option<ErrorCode>,
    ) {
        let has_been_in = self.membership.interval_ms > 0;
        if dialect.falls_back && has_been_in {
            self.start_over(turn, Reaction::RejoinAfterBackoff, ErrorCode::UNSUPPORTED_VERSION);
        } else if dialect.falls_back && self.config.consumer.pattern.is_none() {
            self.drop_out();
            self.group.member_id.clear();
            self.membership.dialect = None;
            turn.note_change();
        } else {
            let message = "the broker does not offer the consumer protocol, which needs Kafka 4 \
                           and `group.version` 1; use `group.protocol = classic`";
            self.fail(turn, error, message.into());
        }
    }

    fn start_over(&mut self, turn: &mut Turn, reaction: Reaction, error: ErrorCode) {
        if self.group.stage == Stage::Joining || reaction == Reaction::RejoinAfterBackoff {
            self.membership.retry.fail(turn.now_ms);
        }
        self.drop_out();
        self.membership.is_known = false;
        if reaction == Reaction::RejoinWithNewId {
            self.group.member_id.clear();
        }
        if self.group.departure.is_none() {
            turn.report(MemberEvent::Rejoining(RejoinReason::Error { code: error.0 }));
            self.set_phase(turn, Phase::Unjoined);
        }
    }
}
