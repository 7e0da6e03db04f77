//! A classic group's side of a live migration to or from KIP-848.

use groupscope_events::{ConsumerGroupEvent, GroupEvent, GroupState};
use groupscope_wire::ErrorCode;
use groupscope_wire::consumer::PROTOCOL_TYPE;

use super::ClassicGroup;
use super::join::refuse_join;
use super::member::{Client, Member, Terms};
use super::sync::refuse_sync;
use crate::context::Context;
use crate::shard::GroupKey;

/// A classic member on its way from one kind of group to the other.
pub(crate) struct Migrant {
    pub(crate) member_id: String,
    pub(crate) instance_id: Option<String>,
    pub(crate) client: Client,
    pub(crate) terms: Terms,
    pub(crate) assignment: Vec<u8>,
}

impl ClassicGroup {
    pub(crate) fn protocol(&self) -> Option<&str> {
        self.protocol.as_deref()
    }

    pub(crate) fn migrants(&self) -> Vec<Migrant> {
        let migrants = self.members.iter().map(|(member_id, member)| Migrant {
            member_id: member_id.to_owned(),
            instance_id: member.instance_id.clone(),
            client: member.client.clone(),
            terms: member.terms().clone(),
            assignment: member.assignment.clone(),
        });
        migrants.collect()
    }

    /// Tells everyone who is parked to join again.
    pub(crate) fn release_parked(&mut self, cx: &mut Context) {
        const ERROR: ErrorCode = ErrorCode::REBALANCE_IN_PROGRESS;
        for id in self.members.ids() {
            if let Some(caller) = self.members.replace_parked_join(&id, None) {
                refuse_join(cx, caller, ERROR, &id);
            }
            if let Some(caller) = self.members.get_mut(&id).and_then(|it| it.parked_sync.take()) {
                refuse_sync(cx, caller, ERROR);
            }
            self.ensure_session(cx, &id);
        }
    }

    /// A Stable group that the first of them leads. `share` gives the assignment of the migrant at
    /// a place, from its metadata for the protocol that wins the vote.
    pub(crate) fn of_migrants(
        cx: &mut Context,
        key: &GroupKey,
        generation: i32,
        migrants: Vec<Migrant>,
        share: &dyn Fn(usize, &[u8]) -> Vec<u8>,
    ) -> Self {
        let mut group = Self {
            state: GroupState::Stable,
            generation,
            protocol_type: Some(PROTOCOL_TYPE.to_owned()),
            ..Self::new(key.clone(), cx.now_ms)
        };
        let mut ids = Vec::new();
        for Migrant { member_id, instance_id, client, terms, .. } in migrants {
            group.protocol = group.protocol.or(terms.protocols.first().map(|it| it.0.clone()));
            group.members.insert(&member_id, Member::new(instance_id, client, terms));
            ids.push(member_id);
        }
        let winner = group.members.vote().and_then(|votes| votes.into_iter().next());
        group.protocol = winner.map(|(name, _)| name).or(group.protocol);
        group.leader = ids.first().cloned();
        group.subscribed_topics = group.read_subscriptions();
        for (place, id) in ids.iter().enumerate() {
            if let Some(member) = group.members.get_mut(id) {
                member.assignment = share(place, member.metadata(group.protocol.as_deref()));
            }
            group.renew_session(cx, id);
        }
        group.report_downgrade(cx);
        group
    }

    pub(crate) fn report_downgrade(&self, cx: &mut Context) {
        let event = ConsumerGroupEvent::Downgraded {
            generation: self.generation,
            protocol: self.protocol.clone(),
            leader: self.leader.clone(),
            members: self.roll(),
        };
        cx.emit(&self.key, GroupEvent::Consumer(event));
    }
}
