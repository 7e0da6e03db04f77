//! The ways in from the rest of the member. The page fetches what lies behind them on first use.

use groupscope_events::LeaveReason;
use groupscope_wire::ErrorCode;
use groupscope_wire::messages::ConsumerGroupHeartbeatResponse;

use crate::io::Turn;
use crate::network::Sent;
use crate::{Member, MemberConfig, SettingError};

groupscope_deferred::deferred! {
    pub fn link_deferred;

    pub(crate) fn check(config: &MemberConfig) -> Result<(), SettingError> {
        config.check_protocol()
    }

    pub(crate) fn plan(member: &mut Member, turn: &mut Turn) {
        member.plan_reconciliation(turn)
    }

    pub(crate) fn keep_heartbeats(member: &mut Member, turn: &mut Turn) {
        member.consumer_heartbeat_loop(turn)
    }

    pub(crate) fn on_heartbeat(member: &mut Member, turn: &mut Turn, reply: ConsumerGroupHeartbeatResponse) {
        member.on_consumer_heartbeat(turn, reply)
    }

    pub(crate) fn on_error(member: &mut Member, turn: &mut Turn, sent: Sent, error: ErrorCode) {
        member.on_consumer_error(turn, sent, error)
    }

    pub(crate) fn leave(member: &mut Member, turn: &mut Turn, reason: LeaveReason) {
        member.leave_consumer_group(turn, reason)
    }
}
