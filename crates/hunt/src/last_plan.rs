//! The last assignment that a leader made.

use groupscope_events::GroupEvent;
use groupscope_wire::consumer::{Assignment, Subscription, TopicPartitions};
use groupscope_wire::{ApiKey, Request, Response};

use crate::replay::{Consumer, Partition, Replay, group_events};
use crate::run::Run;

pub(crate) struct Plan {
    pub generation: i32,
    pub leader: String,
    pub assignor: String,
    pub members: Vec<Member>,
}

/// What the leader was told of a member, and what it gave it.
pub(crate) struct Member {
    pub id: String,
    instance_id: Option<String>,
    pub joined: Subscription,
    pub given: Vec<TopicPartitions>,
}

impl Plan {
    pub(crate) fn last(run: &Run<'_>) -> Option<Self> {
        Self::before(run, usize::MAX)
    }

    pub(crate) fn before(run: &Run<'_>, step: usize) -> Option<Self> {
        let syncs = run.calls_of(ApiKey::SYNC_GROUP).filter(|it| it.step < step);
        let (sync, request) = syncs.rev().find_map(|sync| {
            let Request::SyncGroup(request) = sync.request() else { return None };
            let mut events = group_events(&run.trace.steps[sync.step]);
            let is_taken = events.any(|it| matches!(it, GroupEvent::SyncParked { .. }));
            (is_taken && !request.assignments.is_empty()).then_some((sync, request))
        })?;
        let mut joins = run.calls_of(ApiKey::JOIN_GROUP);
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

    pub(crate) fn gives(&self, partition: Partition<'_>) -> bool {
        self.members.iter().any(|it| lists(&it.given, partition))
    }
}

impl Member {
    pub(crate) fn wanted(&self, topic: &str) -> bool {
        self.joined.topics.iter().any(|it| it == topic)
    }

    /// The consumer that has since taken this static member's place, without a rebalance.
    pub(crate) fn heir<'a>(&self, end: &'a Replay<'_>) -> Option<&'a Consumer<'a>> {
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

pub(crate) fn lists(listed: &[TopicPartitions], (topic, number): Partition<'_>) -> bool {
    listed.iter().any(|it| it.topic == topic && it.partitions.contains(&number))
}
