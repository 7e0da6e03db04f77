//! The last assignment that a leader made, and the hazards that it accounts for.

use groupscope_events::GroupEvent;
use groupscope_wire::consumer::{Assignment, StickyUserData, Subscription, TopicPartitions};
use groupscope_wire::{ApiKey, Request, Response};

use super::Run;
use crate::Hazard;
use crate::replay::{Consumer, Partition, Replay, group_events};

pub(super) struct Plan {
    generation: i32,
    leader: String,
    assignor: String,
    members: Vec<Member>,
}

/// What the leader was told of a member, and what it gave it.
struct Member {
    id: String,
    instance_id: Option<String>,
    joined: Subscription,
    given: Vec<TopicPartitions>,
}

impl Plan {
    pub(super) fn last(run: &Run<'_>) -> Option<Self> {
        let (sync, request) = run.exchanges_of(ApiKey::SYNC_GROUP).rev().find_map(|sync| {
            let Request::SyncGroup(request) = sync.request() else { return None };
            let mut events = group_events(&run.trace.steps[sync.step]);
            let is_taken = events.any(|it| matches!(it, GroupEvent::SyncParked { .. }));
            (is_taken && !request.assignments.is_empty()).then_some((sync, request))
        })?;
        let mut joins = run.exchanges_of(ApiKey::JOIN_GROUP);
        let join = joins.rfind(|it| it.asked.client == sync.asked.client && it.step < sync.step)?;
        let Response::JoinGroup(reply) = join.response()? else { return None };
        let members = reply.members.into_iter().map(|member| {
            let share = request.assignments.iter().find(|it| it.member_id == member.member_id)?;
            Some(Member {
                joined: Subscription::decode(&member.metadata).ok()?.body,
                given: Assignment::decode(&share.assignment).ok()?.body.assigned_partitions,
                instance_id: instance_of(run, &member.member_id),
                id: member.member_id,
            })
        });
        Some(Self {
            generation: reply.generation_id,
            leader: reply.leader,
            assignor: reply.protocol_name?,
            members: members.collect::<Option<_>>()?,
        })
    }

    /// For a group that does not come to rest.
    pub(super) fn excuse_unrest(&self, end: &Replay<'_>) -> Option<Hazard> {
        let is_handed_back = |member: &Member| {
            let notes =
                StickyUserData::decode(member.joined.user_data.as_deref().unwrap_or_default());
            let had = notes.unwrap_or_default().0.previous_assignment;
            let mut unwanted = member.given.iter().filter(|it| !member.wanted(&it.topic));
            unwanted.any(|it| it.partitions.iter().any(|number| lists(&had, (&it.topic, *number))))
        };
        let is_recent = self.generation + 1 >= end.generation;
        (is_recent && self.assignor == "sticky" && self.members.iter().any(is_handed_back))
            .then_some(Hazard::StickyNeverSettles)
    }

    /// For a partition that no subscriber owns in a Stable group.
    pub(super) fn excuse_unowned(
        &self,
        end: &Replay<'_>,
        partition: Partition<'_>,
    ) -> Option<Hazard> {
        let (topic, number) = partition;
        let mut replaced = self.members.iter().filter_map(|it| Some((it, it.heir(end)?)));
        if self.members.iter().any(|it| lists(&it.given, partition)) {
            let is_dropped =
                replaced.any(|(old, heir)| lists(&old.given, partition) && !heir.wants(topic));
            return is_dropped.then_some(Hazard::StaticChangesTopics);
        }
        if !self.members.iter().any(|it| it.wanted(topic)) {
            return replaced
                .any(|(_, heir)| heir.wants(topic))
                .then_some(Hazard::StaticChangesTopics);
        }
        if self.members.iter().any(|it| lists(&it.joined.owned_partitions, partition)) {
            let owed_round =
                replaced.any(|(old, _)| lists(&old.joined.owned_partitions, partition));
            return (owed_round && self.assignor == "cooperative-sticky")
                .then_some(Hazard::StaticSkipsRound);
        }
        // What is left to excuse is a partition that was added, past all that the leader knew of.
        let is_given = |number| self.members.iter().any(|it| lists(&it.given, (topic, number)));
        if number < end.first_topics[topic] || (number..end.topics[topic]).any(is_given) {
            return None;
        }
        if replaced.any(|(old, _)| old.id == self.leader) {
            return Some(Hazard::StaticLeaderMissesGrowth);
        }
        let leads =
            |it: &&Consumer<'_>| it.title.as_ref().is_some_and(|(id, _)| *id == self.leader);
        let leader = end.consumers.values().find(leads)?;
        (leader.library == "librdkafka" && !leader.wants(topic))
            .then_some(Hazard::LeaderIgnoresGrowth)
    }
}

impl Member {
    fn wanted(&self, topic: &str) -> bool {
        self.joined.topics.iter().any(|it| it == topic)
    }

    /// The consumer that has since taken this static member's place, without a rebalance.
    fn heir<'a>(&self, end: &'a Replay<'_>) -> Option<&'a Consumer<'a>> {
        let instance_id = self.instance_id.as_deref()?;
        let holds_place =
            |it: &&Consumer<'_>| it.instance_id == Some(instance_id) && !it.topics.is_empty();
        end.consumers.values().find(holds_place).filter(|_| !end.members.contains_key(&*self.id))
    }
}

/// Before version 5, a leader's JoinGroup reply does not say.
fn instance_of(run: &Run<'_>, id: &str) -> Option<String> {
    run.trace.steps.iter().flat_map(group_events).find_map(|event| match event {
        GroupEvent::MemberAdded { member_id, instance_id: Some(instance_id) }
        | GroupEvent::MemberReplaced { member_id, instance_id, .. }
            if member_id == id =>
        {
            Some(instance_id.clone())
        }
        _ => None,
    })
}

fn lists(listed: &[TopicPartitions], (topic, number): Partition<'_>) -> bool {
    listed.iter().any(|it| it.topic == topic && it.partitions.contains(&number))
}
