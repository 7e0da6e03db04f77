//! SyncGroup: the leader's assignment is stored, then handed out.

use groupscope_events::{GroupEvent, GroupState, Removal, Trigger};
use groupscope_sorted::SortedMap;
use groupscope_wire::ErrorCode;
use groupscope_wire::messages::{SyncGroupAssignment, SyncGroupRequest, SyncGroupResponse};

use super::{ClassicGroup, ClassicWrite, group_of_member};
use crate::consumer;
use crate::context::{Caller, Context};
use crate::membership::Membership;
use crate::shard::Shards;
use crate::writes::Sequel;

/// From this version the protocol type and name may not be null, though their fields allow it.
const PROTOCOL_REQUIRED_SINCE: i16 = 5;

/// Each member's bytes, by member id.
pub(super) type Shares = SortedMap<String, Vec<u8>>;

pub(crate) fn sync(
    cx: &mut Context,
    shards: &mut Shards,
    caller: Caller,
    request: SyncGroupRequest,
) {
    let names_protocol = request.protocol_type.is_some() && request.protocol_name.is_some();
    if caller.version >= PROTOCOL_REQUIRED_SINCE && !names_protocol {
        return refuse_sync(cx, caller, ErrorCode::INCONSISTENT_GROUP_PROTOCOL);
    }
    let group = group_of_member(shards, cx.cluster, &request.group_id);
    let outcome = group.and_then(|group| match group {
        Membership::Classic(group) => group.sync(cx, caller, request),
        Membership::Consumer(group) => consumer::classic_sync(cx, group, caller, request)
            .map(|()| consumer::store_if_idle(group, cx)),
    });
    if let Err(error) = outcome {
        refuse_sync(cx, caller, error);
    }
}

pub(super) fn refuse_sync(cx: &mut Context, caller: Caller, error_code: ErrorCode) {
    cx.reply(caller, SyncGroupResponse { error_code, ..Default::default() }.into());
}

impl ClassicGroup {
    fn sync(
        &mut self,
        cx: &mut Context,
        caller: Caller,
        request: SyncGroupRequest,
    ) -> Result<(), ErrorCode> {
        self.check_sync(&request)?;
        let member_id = &request.member_id;
        self.unsynced_ids.remove(member_id);
        if self.unsynced_ids.is_empty() {
            cx.timers.cancel(&mut self.phase_timer);
        }
        if self.state == GroupState::Stable {
            self.send_assignment(cx, caller, member_id);
            return Ok(());
        }
        let member = self.members.get_mut(member_id);
        let superseded = member.and_then(|member| member.parked_sync.replace(caller));
        if let Some(superseded) = superseded {
            refuse_sync(cx, superseded, ErrorCode::REBALANCE_IN_PROGRESS);
        }
        cx.emit(&self.key, GroupEvent::SyncParked { member_id: member_id.clone() });
        // A leader's first assignment is the one handed out, so a second must not be stored over it.
        if self.is_leader(member_id) && superseded.is_none() {
            self.store_assignment(cx, request.assignments);
        }
        Ok(())
    }

    fn store_assignment(&mut self, cx: &mut Context, assignments: Vec<SyncGroupAssignment>) {
        let mut shares = Shares::new();
        for SyncGroupAssignment { member_id, assignment, .. } in assignments {
            shares.insert(member_id, assignment);
        }
        let record = self.record(Some(&shares));
        let write = ClassicWrite::Assignment { generation: self.generation, shares };
        cx.write(&self.key, vec![record], Sequel::Classic(write));
    }

    fn check_sync(&self, request: &SyncGroupRequest) -> Result<(), ErrorCode> {
        let instance_id = request.group_instance_id.as_deref();
        self.check_sender(&request.member_id, instance_id, request.generation_id)?;
        let differ = |claimed: &Option<String>, actual: &Option<String>| {
            claimed.is_some() && actual.is_some() && claimed != actual
        };
        if differ(&request.protocol_type, &self.protocol_type)
            || differ(&request.protocol_name, &self.protocol)
        {
            return Err(ErrorCode::INCONSISTENT_GROUP_PROTOCOL);
        }
        if self.state == GroupState::PreparingRebalance {
            return Err(ErrorCode::REBALANCE_IN_PROGRESS);
        }
        Ok(())
    }

    pub(super) fn finish_assignment(
        &mut self,
        cx: &mut Context,
        generation: i32,
        mut shares: Shares,
        outcome: Result<(), ErrorCode>,
    ) {
        if self.state != GroupState::CompletingRebalance || self.generation != generation {
            return;
        }
        if let Err(error) = outcome {
            self.abandon_assignment(cx, error);
            return self.rebalance(cx, Trigger::StoreFailed, None, None);
        }
        self.enter(cx, GroupState::Stable);
        cx.emit(&self.key, GroupEvent::Stabilized { generation });
        for member_id in self.members.ids() {
            let share = shares.remove(&member_id).unwrap_or_default();
            if let Some(caller) = self.assign(cx, &member_id, share) {
                self.send_assignment(cx, caller, &member_id);
            }
        }
    }

    pub(super) fn abandon_assignment(&mut self, cx: &mut Context, error: ErrorCode) {
        for member_id in self.members.ids() {
            if let Some(caller) = self.assign(cx, &member_id, Vec::new()) {
                refuse_sync(cx, caller, error);
            }
        }
    }

    pub(super) fn on_sync_deadline(&mut self, cx: &mut Context) {
        let late_ids = std::mem::take(&mut self.unsynced_ids);
        // If the leader is late it held up everyone, so it is the one to name.
        let late_leader = self.leader.clone().filter(|leader| late_ids.contains(leader));
        let Some(culprit) = late_leader.or_else(|| late_ids.first().cloned()) else { return };
        for member_id in &late_ids {
            self.remove_member(cx, member_id, Removal::MissedSync);
        }
        self.rebalance(cx, Trigger::MemberRemoved(Removal::MissedSync), Some(culprit), None);
    }

    /// Sets a member's share, and unparks its SyncGroup for the caller to answer.
    fn assign(&mut self, cx: &mut Context, member_id: &str, share: Vec<u8>) -> Option<Caller> {
        let member = self.members.get_mut(member_id)?;
        member.assignment = share;
        let caller = member.parked_sync.take()?;
        self.renew_session(cx, member_id);
        Some(caller)
    }

    fn send_assignment(&self, cx: &mut Context, caller: Caller, member_id: &str) {
        let member = self.members.get(member_id);
        let reply = SyncGroupResponse {
            protocol_type: self.protocol_type.clone(),
            protocol_name: self.protocol.clone(),
            assignment: member.map(|member| member.assignment.clone()).unwrap_or_default(),
            ..Default::default()
        };
        cx.reply(caller, reply.into());
    }
}
