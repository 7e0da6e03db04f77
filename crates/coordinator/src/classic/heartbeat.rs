//! Heartbeat, and the sessions that it keeps alive.

use groupscope_events::{GroupState, Millis, Removal, Trigger};
use groupscope_wire::ErrorCode;
use groupscope_wire::messages::{HeartbeatRequest, HeartbeatResponse};

use super::{ClassicGroup, ClassicTimer, group_of_member};
use crate::consumer;
use crate::context::{Caller, Context};
use crate::membership::Membership;
use crate::shard::Shards;

pub(crate) fn heartbeat(
    cx: &mut Context,
    shards: &mut Shards,
    caller: Caller,
    request: &HeartbeatRequest,
) {
    let group = group_of_member(shards, cx.cluster, &request.group_id);
    let outcome = match group {
        Ok(Membership::Classic(group)) => group.heartbeat(cx, request),
        Ok(Membership::Consumer(group)) => {
            match consumer::classic_heartbeat(cx, group, caller, request) {
                Ok(()) => return consumer::store_if_idle(group, cx),
                refused => refused,
            }
        }
        Err(error) => Err(error),
    };
    let error_code = match outcome {
        // A loading coordinator lets members carry on: their sessions restart after the load.
        Ok(()) | Err(ErrorCode::COORDINATOR_LOAD_IN_PROGRESS) => ErrorCode::NONE,
        Err(error) => error,
    };
    cx.reply(caller, HeartbeatResponse { error_code, ..Default::default() }.into());
}

impl ClassicGroup {
    fn heartbeat(&mut self, cx: &mut Context, request: &HeartbeatRequest) -> Result<(), ErrorCode> {
        let instance_id = request.group_instance_id.as_deref();
        self.check_sender(&request.member_id, instance_id, request.generation_id)?;
        self.renew_session(cx, &request.member_id);
        match self.state {
            GroupState::PreparingRebalance => Err(ErrorCode::REBALANCE_IN_PROGRESS),
            _ => Ok(()),
        }
    }

    pub(super) fn renew_session(&mut self, cx: &mut Context, member_id: &str) {
        if let Some(member) = self.members.get(member_id) {
            self.expire_member_in(cx, member_id, member.terms().session_timeout_ms);
        }
    }

    /// Restarts a session timer that ran out while its member was parked.
    pub(super) fn ensure_session(&mut self, cx: &mut Context, member_id: &str) {
        if self.members.get(member_id).is_some_and(|m| !cx.timers.is_running(&m.session)) {
            self.renew_session(cx, member_id);
        }
    }

    pub(super) fn expire_member_in(&mut self, cx: &mut Context, member_id: &str, wait_ms: Millis) {
        let timer = self.timer(ClassicTimer::Session { member_id: member_id.to_owned() });
        if let Some(member) = self.members.get_mut(member_id) {
            let due_ms = cx.after_ms(wait_ms);
            cx.timers.set(&mut member.session, due_ms, timer);
        }
    }

    pub(super) fn expire_session(&mut self, cx: &mut Context, member_id: &str) {
        let Some(member) = self.members.get(member_id) else { return };
        let is_parked = member.parked_join().is_some() || member.parked_sync.is_some();
        let why = match (member.is_new, is_parked) {
            (true, _) => Removal::FirstJoinExpired,
            (false, false) => Removal::SessionExpired,
            // Its timer starts again with the reply.
            (false, true) => return,
        };
        self.end_session(cx, member_id, why);
    }

    pub(super) fn end_session(&mut self, cx: &mut Context, member_id: &str, why: Removal) {
        self.remove_member(cx, member_id, why);
        if self.state == GroupState::PreparingRebalance {
            self.complete_join_if_all_parked(cx);
        } else {
            self.rebalance(cx, Trigger::MemberRemoved(why), Some(member_id.to_owned()), None);
        }
    }

    pub(super) fn expire_pending_id(&mut self, cx: &mut Context, member_id: &str) {
        self.drop_pending_id(cx, member_id);
        self.complete_join_if_all_parked(cx);
    }
}
