//! LeaveGroup.

use groupscope_events::{Removal, Trigger};
use groupscope_wire::ErrorCode;
use groupscope_wire::messages::{LeaveGroupRequest, LeaveGroupResponse, LeavingMember, LeftMember};

use super::{ClassicGroup, ClassicWrite, group_of_member};
use crate::consumer;
use crate::context::{Caller, Context};
use crate::membership::Membership;
use crate::shard::Shards;
use crate::writes::Sequel;

const BATCHES_SINCE: i16 = 3;

pub(crate) fn leave(
    cx: &mut Context,
    shards: &mut Shards,
    caller: Caller,
    request: LeaveGroupRequest,
) {
    let leavers = match caller.version {
        BATCHES_SINCE.. => request.members,
        _ => vec![LeavingMember { member_id: request.member_id, ..Default::default() }],
    };
    match group_of_member(shards, cx.cluster, &request.group_id) {
        Ok(membership) => {
            match membership {
                Membership::Classic(group) => group.leave(cx, caller, leavers),
                Membership::Consumer(group) => consumer::classic_leave(cx, group, caller, leavers),
            }
            membership.settle(cx);
        }
        Err(error @ ErrorCode::UNKNOWN_MEMBER_ID) => {
            let members = leavers.into_iter().map(|leaver| outcome_of(leaver, error));
            answer_leave(cx, caller, Ok(members.collect()));
        }
        Err(error) => answer_leave(cx, caller, Err(error)),
    }
}

pub(super) fn answer_leave(
    cx: &mut Context,
    caller: Caller,
    outcome: Result<Vec<LeftMember>, ErrorCode>,
) {
    let reply = match outcome {
        Ok(members) => LeaveGroupResponse { members, ..Default::default() },
        Err(error_code) => LeaveGroupResponse { error_code, ..Default::default() },
    };
    cx.reply(caller, reply.into());
}

impl ClassicGroup {
    fn leave(&mut self, cx: &mut Context, caller: Caller, leavers: Vec<LeavingMember>) {
        let mut first_gone = None;
        let mut members = Vec::new();
        for mut leaver in leavers {
            let gone = self.remove_leaver(cx, &leaver);
            if let Ok(member_id) = &gone {
                first_gone.get_or_insert_with(|| (member_id.clone(), leaver.reason.take()));
            }
            members.push(outcome_of(leaver, gone.err().unwrap_or_default()));
        }
        // As in Kafka, even a pending id's leave makes a group with members rebalance.
        if let Some((member_id, reason)) = first_gone.filter(|_| !self.is_empty()) {
            self.rebalance(cx, Trigger::MemberRemoved(Removal::Left), Some(member_id), reason);
            if std::mem::take(&mut cx.vote_failed) {
                return answer_leave(cx, caller, Err(ErrorCode::UNKNOWN_SERVER_ERROR));
            }
            if self.is_empty() {
                // The group has just been written as Empty, and the reply waits for that.
                let write = ClassicWrite::LastLeave { caller, members };
                return cx.writes.follow_latest(Sequel::Classic(write));
            }
        }
        answer_leave(cx, caller, Ok(members));
    }

    /// Returns the id that is gone.
    fn remove_leaver(
        &mut self,
        cx: &mut Context,
        leaver: &LeavingMember,
    ) -> Result<String, ErrorCode> {
        let instance_id = leaver.group_instance_id.as_deref();
        let member_id = match (leaver.member_id.as_str(), instance_id) {
            ("", Some(instance_id)) => self.members.id_of_instance(instance_id).unwrap_or(""),
            (member_id, _) => member_id,
        };
        let member_id = member_id.to_owned();
        if !self.drop_pending_id(cx, &member_id) {
            self.members.identify(&member_id, instance_id)?;
            self.remove_member(cx, &member_id, Removal::Left);
        }
        Ok(member_id)
    }
}

pub(crate) fn outcome_of(leaver: LeavingMember, error_code: ErrorCode) -> LeftMember {
    let LeavingMember { member_id, group_instance_id, .. } = leaver;
    LeftMember { member_id, group_instance_id, error_code, ..Default::default() }
}
