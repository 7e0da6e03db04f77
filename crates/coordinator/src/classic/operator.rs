//! What an operator can see of a group and do to it, outside the protocol.

use groupscope_events::{GroupState, Removal, Trigger};

use super::ClassicGroup;
use crate::context::Context;
use crate::{GroupView, MemberView};

impl ClassicGroup {
    pub(crate) fn view(&self) -> GroupView {
        let is_joining = self.state == GroupState::PreparingRebalance;
        let members = self.members.iter().map(|(member_id, member)| MemberView {
            member_id: member_id.to_owned(),
            instance_id: member.instance_id.clone(),
            client_id: member.client.id.clone(),
            client_host: member.client.host.clone(),
            assignment: member.assignment.clone(),
            has_synced: !is_joining && !self.unsynced_ids.contains(member_id),
            standing: None,
        });
        GroupView {
            id: self.key.id.clone(),
            state: self.state,
            generation: self.generation,
            target_epoch: None,
            protocol_type: self.protocol_type.clone(),
            protocol: self.protocol.clone(),
            leader: self.leader.clone(),
            members: members.collect(),
        }
    }

    pub(crate) fn evict(&mut self, cx: &mut Context, member_id: &str) {
        if self.members.get(member_id).is_some() {
            self.end_session(cx, member_id, Removal::Evicted);
        }
    }

    pub(crate) fn force_rebalance(&mut self, cx: &mut Context) {
        if matches!(self.state, GroupState::CompletingRebalance | GroupState::Stable) {
            self.rebalance(cx, Trigger::Forced, None, None);
        }
    }
}
