//! A group that changes its kind while it has members, in either direction.

use groupscope_events::{Adoption, Trigger};
use groupscope_wire::ErrorCode;
use groupscope_wire::consumer::{Assignment, Subscription};

use super::holdings::Holdings;
use super::member::{ClassicTerms, Member, Position, Profile};
use super::stored::Journal;
use super::{ConsumerGroup, Refused};
use crate::classic::{ClassicGroup, Client, Migrant, Terms};
use crate::context::Context;
use crate::membership::Membership;
use crate::shard::GroupKey;

const MALFORMED: &str = "a subscription or an assignment cannot be read.";
const CUSTOM_ASSIGNOR: &str = "its assignments carry user data, which would be lost.";

/// Only classic members are left, and the group turns classic when the change at hand ends.
#[derive(Debug, Clone)]
pub(super) struct Downgrade {
    /// Who has left, or has come back as a classic member.
    pub(super) member_id: String,
    /// Why the classic group has to rebalance at once, if it does.
    pub(super) trigger: Option<Trigger>,
}

impl ConsumerGroup {
    /// The group that would take the place of `classic`, or of none. Nothing runs in it yet.
    pub(super) fn succeeding(
        cx: &mut Context,
        key: GroupKey,
        classic: Option<&mut ClassicGroup>,
    ) -> Result<Self, Refused> {
        let mut group = Self::new(key, Journal::new(cx));
        // Kafka forgets the review that the first request makes.
        group.reviews_due += 1;
        let Some(classic) = classic.filter(|classic| !classic.is_empty()) else { return Ok(group) };
        let migrants = classic.migrants();
        if !cx.config.consumer.migration.upgrades() {
            return Err(group.not_upgraded("group.consumer.migration.policy forbids it."));
        } else if !classic.is_of_consumers() {
            return Err(group.not_upgraded("its members are not consumers."));
        } else if migrants.len() as u64 > cx.config.consumer.max_size {
            return Err(group.not_upgraded("it is larger than group.consumer.max.size."));
        }
        // As in Kafka, they are sent away even if the upgrade then fails.
        classic.release_parked(cx);
        group.epoch = classic.generation();
        group.members.set_target_epoch(group.epoch);
        for migrant in migrants {
            let id = migrant.member_id.clone();
            let member = group.naturalise(cx, migrant, classic.protocol())?;
            group.members.add(&id, member);
        }
        group.members.seat_migrants();
        group.topics_digest = group.digest_topics(cx.cluster);
        Ok(group)
    }

    fn naturalise(
        &self,
        cx: &Context,
        migrant: Migrant,
        protocol: Option<&str>,
    ) -> Result<Member, Refused> {
        let mut target = Holdings::default();
        if !migrant.assignment.is_empty() {
            let assignment = Assignment::decode(&migrant.assignment);
            let assignment = assignment.map_err(|_| self.not_upgraded(MALFORMED))?.body;
            if assignment.user_data.is_some_and(|data| !data.is_empty()) {
                return Err(self.not_upgraded(CUSTOM_ASSIGNOR));
            }
            for topic in &assignment.assigned_partitions {
                target.insert_named(cx.cluster, &topic.topic, &topic.partitions);
            }
        }
        // Kafka throws if no assignor has been chosen yet, or if two members have one partition.
        let Terms { session_timeout_ms, rebalance_timeout_ms, protocols } = migrant.terms;
        let chosen = protocols.iter().find(|(name, _)| Some(name.as_str()) == protocol);
        let subscription = Subscription::decode(&chosen.ok_or(ErrorCode::UNKNOWN_SERVER_ERROR)?.1);
        let subscription = subscription.map_err(|_| self.not_upgraded(MALFORMED))?.body;
        let mut is_shared = false;
        target.for_each(&mut |topic, it, _| is_shared |= self.members.is_held(topic.id, it));
        if is_shared {
            return Err(ErrorCode::UNKNOWN_SERVER_ERROR.into());
        }
        let mut profile = Profile {
            instance_id: migrant.instance_id,
            rack: subscription.rack_id.filter(|rack| !rack.is_empty()),
            client_id: migrant.client.id,
            client_host: migrant.client.host,
            rebalance_timeout_ms,
            classic: Some(ClassicTerms { session_timeout_ms, protocols }),
            ..Profile::default()
        };
        profile.set_topics(&subscription.topics);
        let (epoch, assigned) = (self.epoch, target.clone().at_epoch(self.epoch));
        let position = Position { epoch, previous_epoch: epoch, assigned, ..Position::default() };
        Ok(Member { profile, position, target, arrival: 0 })
    }

    fn not_upgraded(&self, cause: &str) -> Refused {
        let id = &self.key.id;
        let message = format!("Group {id} stays classic: {cause}");
        Refused::new(ErrorCode::GROUP_ID_NOT_FOUND, message)
    }

    pub(super) fn may_downgrade(&self, cx: &Context) -> bool {
        let size = self.members.len();
        cx.config.consumer.migration.downgrades()
            && size == self.members.classic_count()
            && (1..=cx.config.max_group_size).contains(&(size as u64))
    }

    /// The group epoch becomes the generation, and each member's target its assignment.
    pub(super) fn turn_classic(&mut self, cx: &mut Context, downgrade: Downgrade) -> ClassicGroup {
        let (mut migrants, mut targets) = (Vec::new(), Vec::new());
        // One who comes back is added last, even under its old id, so it never leads others.
        let mut ids = self.member_ids();
        ids.retain(|id| *id != downgrade.member_id);
        ids.push(downgrade.member_id.clone());
        for member_id in ids {
            let Some(Member { profile, target, .. }) = self.take_member(cx, &member_id) else {
                continue;
            };
            let Some(ClassicTerms { session_timeout_ms, protocols }) = profile.classic else {
                continue;
            };
            let rebalance_timeout_ms = profile.rebalance_timeout_ms;
            migrants.push(Migrant {
                member_id,
                instance_id: profile.instance_id,
                client: Client { id: profile.client_id, host: profile.client_host },
                terms: Terms { session_timeout_ms, rebalance_timeout_ms, protocols },
                assignment: Vec::new(),
            });
            targets.push(target);
        }
        let cluster = cx.cluster;
        let share =
            |place: usize, metadata: &[u8]| targets[place].embedded(Some(cluster), metadata);
        let mut classic = ClassicGroup::of_migrants(cx, &self.key, self.epoch, migrants, &share);
        self.hand_over(cx, &classic);
        if let Some(trigger) = downgrade.trigger {
            classic.rebalance(cx, trigger, Some(downgrade.member_id), None);
        }
        classic
    }

    /// For a group without members. The classic one starts at generation 0.
    pub(super) fn make_way(&mut self, cx: &mut Context) -> ClassicGroup {
        let classic = ClassicGroup::new(self.key.clone(), cx.now_ms);
        classic.report_downgrade(cx);
        self.hand_over(cx, &classic);
        classic
    }

    fn hand_over(&mut self, cx: &mut Context, classic: &ClassicGroup) {
        self.store_successor(cx, classic.record(None));
        self.close(cx, ErrorCode::COORDINATOR_NOT_AVAILABLE);
    }
}

impl Membership {
    pub(super) fn turn_consumer(&mut self, cx: &mut Context, mut group: ConsumerGroup) {
        let why = if self.is_empty() { Adoption::Created } else { Adoption::Upgraded };
        self.close(cx, ErrorCode::REBALANCE_IN_PROGRESS);
        group.announce(cx, why);
        for id in group.member_ids() {
            group.renew_classic_session(cx, &id);
        }
        *self = Self::Consumer(Box::new(group));
    }
}
