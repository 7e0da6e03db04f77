//! A static member that comes back without its member id takes over its old place.

use groupscope_events::{GroupEvent, GroupState, Trigger};
use groupscope_wire::ErrorCode;
use groupscope_wire::messages::JoinGroupResponse;

use super::join::Join;
use super::member::{Member, Terms};
use super::{ClassicGroup, ClassicWrite};
use crate::context::{Caller, Context};
use crate::writes::Sequel;

const SKIP_ASSIGNMENT_SINCE: i16 = 9;

/// A replacement in a Stable group, which is answered once the new id is stored.
#[derive(Debug, Clone)]
pub(crate) struct Replacement {
    caller: Caller,
    member_id: String,
    old_id: String,
    old_terms: Terms,
    old_leader: String,
}

impl ClassicGroup {
    pub(super) fn replace_static_member(&mut self, cx: &mut Context, old_id: String, join: Join) {
        let Join { caller, member_id, terms, reason, .. } = join;
        let old_leader = self.leader.clone().unwrap_or_default();
        self.rename_member(cx, &old_id, &member_id);
        let old_terms = self.members.replace_terms(&member_id, terms);
        let votes = (self.state == GroupState::Stable).then(|| self.members.vote());
        if votes == Some(None) {
            cx.vote_failed = true;
            return self.park_join(cx, &member_id, caller);
        }
        let winner = votes.flatten().and_then(|votes| votes.into_iter().next());
        let can_skip_rebalance = winner.is_some_and(|(name, _)| Some(name) == self.protocol);
        match old_terms.filter(|_| can_skip_rebalance) {
            Some(old_terms) => {
                self.members.replace_parked_join(&member_id, Some(caller));
                let replacement = Replacement { caller, member_id, old_id, old_terms, old_leader };
                self.store(cx, Sequel::Classic(ClassicWrite::Replacement(replacement)));
            }
            None => {
                self.park_join(cx, &member_id, caller);
                self.rebalance(cx, Trigger::StaticMemberReplaced, Some(member_id), reason);
            }
        }
    }

    pub(super) fn finish_replacement(
        &mut self,
        cx: &mut Context,
        replacement: Replacement,
        outcome: Result<(), ErrorCode>,
    ) {
        let Replacement { caller, member_id, old_id, old_terms, old_leader } = replacement;
        if self.members.get(&member_id).and_then(Member::parked_join) != Some(caller) {
            return;
        }
        self.members.replace_parked_join(&member_id, None);
        self.ensure_session(cx, &member_id);
        let mut reply = self.join_reply(&member_id);
        if outcome.is_ok() && caller.version >= SKIP_ASSIGNMENT_SINCE {
            reply.skip_assignment = self.is_leader(&member_id);
        } else {
            // An older client that saw itself as leader would compute an assignment in vain.
            reply = JoinGroupResponse { leader: old_leader, members: Vec::new(), ..reply };
        }
        if let Err(error_code) = outcome {
            reply = JoinGroupResponse { error_code, member_id: String::new(), ..reply };
            // Once a rebalance is under way, others may have joined on the new protocols.
            if self.state == GroupState::Stable {
                self.members.replace_terms(&member_id, old_terms);
            }
            self.rename_member(cx, &member_id, &old_id);
        }
        cx.reply(caller, reply.into());
    }

    /// As in Kafka, a SyncGroup that the old id still owes stays owed under that id.
    fn rename_member(&mut self, cx: &mut Context, old_id: &str, member_id: &str) {
        let Some(mut member) = self.take_member(cx, old_id, ErrorCode::FENCED_INSTANCE_ID) else {
            return;
        };
        member.is_new = false;
        let event = GroupEvent::MemberReplaced {
            old_id: old_id.to_owned(),
            member_id: member_id.to_owned(),
            instance_id: member.instance_id.clone().unwrap_or_default(),
        };
        self.members.insert(member_id, member);
        if self.is_leader(old_id) {
            self.leader = Some(member_id.to_owned());
        }
        self.renew_session(cx, member_id);
        cx.emit(&self.key, event);
    }
}
