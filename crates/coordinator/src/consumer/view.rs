//! A KIP-848 group as an operator or a trace sees it.

use groupscope_events::{Adoption, ConsumerGroupEvent, Standing};
use groupscope_wire::consumer::PROTOCOL_TYPE;

use super::ConsumerGroup;
use super::member::Member;
use crate::context::Context;
use crate::{BrokerConfig, GroupView, MemberView};

impl ConsumerGroup {
    pub(crate) fn view(&self, config: &BrokerConfig) -> GroupView {
        let target_epoch = self.members.target_epoch();
        let members = self.members.in_order().into_iter().map(|(id, member)| MemberView {
            member_id: id.to_owned(),
            instance_id: member.profile.instance_id.clone(),
            client_id: member.profile.client_id.clone(),
            client_host: member.profile.client_host.clone(),
            assignment: member.position.assigned.embedded(None, &[]),
            has_synced: member.position.has_reached(target_epoch),
            standing: Some(standing(id, member)),
        });
        GroupView {
            id: self.key.id.clone(),
            state: self.state(),
            generation: self.epoch,
            target_epoch: Some(target_epoch),
            protocol_type: Some(PROTOCOL_TYPE.to_owned()),
            protocol: Some(self.assignor(config).name().to_owned()),
            leader: None,
            members: members.collect(),
        }
    }

    /// Reports all that there is to know of a group that is new to this broker.
    pub(super) fn announce(&mut self, cx: &mut Context, why: Adoption) {
        self.reported_state = self.state();
        let members = self.members.in_order().into_iter().map(|(id, member)| standing(id, member));
        let event = ConsumerGroupEvent::Adopted {
            why,
            state: self.reported_state,
            epoch: self.epoch,
            target_epoch: self.members.target_epoch(),
            members: members.collect(),
        };
        self.emit(cx, event);
    }

    pub(super) fn member_ids(&self) -> Vec<String> {
        self.members.in_order().into_iter().map(|(id, _)| id.to_owned()).collect()
    }
}

fn standing(id: &str, member: &Member) -> Standing {
    let mut standing = Standing::new(id, member.profile.instance_id.clone());
    standing.is_classic = member.profile.classic.is_some();
    standing.topics.clone_from(&member.profile.topics);
    standing.pattern.clone_from(&member.profile.pattern);
    standing.progress = member.position.progress();
    standing.target = member.target.by_name();
    standing
}
