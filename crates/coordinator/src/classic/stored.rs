//! A classic group to and from its record, and what waits for that record to be stored.

use groupscope_events::{GroupEvent, GroupState, LoadedMember, Trigger};
use groupscope_wire::ErrorCode;
use groupscope_wire::messages::LeftMember;

use super::ClassicGroup;
use super::leave::answer_leave;
use super::member::{Client, Member, Terms};
use super::static_member::Replacement;
use super::sync::Shares;
use crate::Record;
use crate::context::{Caller, Context};
use crate::record::{Entry, StoredGroup, StoredMember};
use crate::writes::Sequel;

#[derive(Debug, Clone)]
pub(crate) enum ClassicWrite {
    Assignment { generation: i32, shares: Shares },
    Replacement(Replacement),
    LastLeave { caller: Caller, members: Vec<LeftMember> },
}

impl ClassicWrite {
    /// A group that has gone in the meantime has answered its parked requests already.
    pub(crate) fn finish(
        self,
        cx: &mut Context,
        group: Option<&mut ClassicGroup>,
        outcome: Result<(), ErrorCode>,
    ) {
        match (self, group) {
            (Self::LastLeave { caller, members }, _) => {
                answer_leave(cx, caller, outcome.map(|()| members));
            }
            (Self::Assignment { generation, shares }, Some(group)) => {
                group.finish_assignment(cx, generation, shares, outcome);
            }
            (Self::Replacement(replacement), Some(group)) => {
                group.finish_replacement(cx, replacement, outcome);
            }
            (_, None) => {}
        }
    }
}

impl ClassicGroup {
    pub(super) fn store(&self, cx: &mut Context, sequel: Sequel) {
        cx.write(&self.key, vec![self.record(None)], sequel);
    }

    /// The group as it is, or as it will be once `new_shares` are handed out.
    pub(crate) fn record(&self, new_shares: Option<&Shares>) -> Record {
        let members = self.members.iter().map(|(member_id, member)| StoredMember {
            member_id: member_id.to_owned(),
            instance_id: member.instance_id.clone(),
            client_id: member.client.id.clone(),
            client_host: member.client.host.clone(),
            session_timeout_ms: member.terms().session_timeout_ms,
            rebalance_timeout_ms: member.terms().rebalance_timeout_ms,
            metadata: member.metadata(self.protocol.as_deref()).to_vec(),
            assignment: match new_shares {
                Some(shares) => shares.get(member_id).cloned().unwrap_or_default(),
                None => member.assignment.clone(),
            },
        });
        let stored = StoredGroup {
            generation: self.generation,
            protocol_type: self.protocol_type.clone(),
            protocol: self.protocol.clone(),
            leader: self.leader.clone(),
            state_since_ms: self.state_since_ms,
            members: members.collect(),
        };
        Record(Entry::Group { group_id: self.key.id.clone(), value: Some(stored) })
    }

    /// Becomes the stored group. Nothing runs until [`resume`](Self::resume).
    pub(crate) fn restore(&mut self, stored: StoredGroup) {
        *self = Self {
            state: if stored.members.is_empty() { GroupState::Empty } else { GroupState::Stable },
            generation: stored.generation,
            protocol_type: stored.protocol_type,
            protocol: stored.protocol,
            leader: stored.leader,
            ..Self::new(self.key.clone(), stored.state_since_ms)
        };
        for stored in stored.members {
            let terms = Terms {
                session_timeout_ms: stored.session_timeout_ms,
                rebalance_timeout_ms: stored.rebalance_timeout_ms,
                protocols: vec![(self.protocol.clone().unwrap_or_default(), stored.metadata)],
            };
            let client = Client { id: stored.client_id, host: stored.client_host };
            let mut member = Member::new(stored.instance_id, client, terms);
            member.assignment = stored.assignment;
            self.members.insert(&stored.member_id, member);
        }
    }

    pub(super) fn roll(&self) -> Vec<LoadedMember> {
        let members = self.members.iter().map(|(member_id, member)| LoadedMember {
            member_id: member_id.to_owned(),
            instance_id: member.instance_id.clone(),
        });
        members.collect()
    }

    pub(crate) fn resume(&mut self, cx: &mut Context) {
        self.subscribed_topics = self.read_subscriptions();
        let event = GroupEvent::Loaded {
            state: self.state,
            generation: self.generation,
            protocol: self.protocol.clone(),
            leader: self.leader.clone(),
            members: self.roll(),
        };
        cx.emit(&self.key, event);
        for member_id in self.members.ids() {
            self.renew_session(cx, &member_id);
        }
        if self.members.len() as u64 > cx.config.max_group_size {
            self.rebalance(cx, Trigger::OverSizeLimit, None, None);
        }
    }
}
