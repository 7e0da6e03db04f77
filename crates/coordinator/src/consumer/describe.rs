//! ConsumerGroupDescribe, and a KIP-848 group's line in ListGroups.

use groupscope_jvm::{capacity_for_copy, hash_map_order};
use groupscope_sorted::SortedSet;
use groupscope_wire::consumer::PROTOCOL_TYPE;
use groupscope_wire::messages::{
    ConsumerGroupDescribeRequest, ConsumerGroupDescribeResponse, DescribedAssignment,
    DescribedConsumer, DescribedConsumerGroup, DescribedPartitions, ListedGroup,
};
use groupscope_wire::{ErrorCode, Uuid};

use super::holdings::Holdings;
use super::member::Member;
use super::{ConsumerGroup, Refused};
use crate::Cluster;
use crate::classic::ALL_GROUP_OPERATIONS;
use crate::context::{Caller, Context};
use crate::limits::Room;
use crate::membership::Membership;
use crate::shard::Shards;

pub(crate) fn describe(
    cx: &mut Context,
    shards: &Shards,
    caller: Caller,
    request: &ConsumerGroupDescribeRequest,
) {
    let (mut seen, mut room) = (SortedSet::new(), Room::for_reply());
    let mut reply = ConsumerGroupDescribeResponse::default();
    for id in request.group_ids.iter().filter(|id| seen.insert(id.as_str())) {
        let mut described = describe_one(cx, shards, id, &mut room).unwrap_or_else(|refused| {
            let Refused { code: error_code, message: error_message } = refused;
            DescribedConsumerGroup { error_code, error_message, ..Default::default() }
        });
        described.group_id = id.clone();
        if request.include_authorized_operations && !described.error_code.is_error() {
            described.authorized_operations = ALL_GROUP_OPERATIONS;
        }
        let is_nameless = described.error_code == ErrorCode::INVALID_GROUP_ID;
        reply.groups.insert(if is_nameless { 0 } else { reply.groups.len() }, described);
    }
    cx.reply(caller, reply.into());
}

fn describe_one(
    cx: &Context,
    shards: &Shards,
    id: &str,
    room: &mut Room,
) -> Result<DescribedConsumerGroup, Refused> {
    cx.config.consumer.check_enabled()?;
    shards.check_running()?;
    if id.is_empty() {
        return Err(ErrorCode::INVALID_GROUP_ID.into());
    }
    let group = shards.find(cx.cluster, id)?.filter(|group| shards.is_readable(group));
    // The message for a missing group repeats its id.
    room.take(2 * id.len())?;
    let Membership::Consumer(group) = &group.ok_or_else(|| Refused::no_group(id))?.membership
    else {
        return Err(Refused::classic_group(id));
    };
    room.take(group.members.size_bytes())?;
    let mut members = Vec::new();
    for (id, member) in group.members.in_order() {
        room.take(member.holdings_bytes())?;
        members.push(describe_member(cx.cluster, id, member));
    }
    Ok(DescribedConsumerGroup {
        group_state: group.state().name().to_owned(),
        group_epoch: group.epoch,
        assignment_epoch: group.members.target_epoch(),
        assignor_name: group.assignor(cx.config).name().to_owned(),
        members,
        ..Default::default()
    })
}

fn describe_member(cluster: &Cluster, id: &str, member: &Member) -> DescribedConsumer {
    let Member { profile, position, target, .. } = member;
    let names = profile.topics.iter().map(String::as_str);
    let names = hash_map_order(names, capacity_for_copy(profile.topics.len()));
    DescribedConsumer {
        member_id: id.to_owned(),
        instance_id: profile.instance_id.clone(),
        rack_id: profile.rack.clone(),
        member_epoch: position.epoch,
        client_id: profile.client_id.clone(),
        client_host: profile.client_host.clone(),
        subscribed_topic_names: names.into_iter().map(str::to_owned).collect(),
        subscribed_topic_regex: Some(profile.pattern.clone().unwrap_or_default()),
        assignment: describe_holdings(cluster, &[&position.assigned, &position.revoking]),
        target_assignment: describe_holdings(cluster, &[target]),
        member_type: i8::from(profile.classic.is_none()),
        ..Default::default()
    }
}

fn describe_holdings(cluster: &Cluster, parts: &[&Holdings]) -> DescribedAssignment {
    let mut described = DescribedAssignment::default();
    let topics = &mut described.topic_partitions;
    for topic in parts.iter().flat_map(|part| part.topics()).filter(|it| it.exists(cluster)) {
        let topic_id = Uuid(topic.id);
        let place = topics.partition_point(|it| it.topic_id < topic_id);
        if topics.get(place).is_none_or(|it| it.topic_id != topic_id) {
            let topic_name = topic.name.clone();
            topics
                .insert(place, DescribedPartitions { topic_id, topic_name, ..Default::default() });
        }
        topics[place].partitions.extend(topic.numbers());
    }
    described
}

impl ConsumerGroup {
    pub(crate) fn listing(&self) -> ListedGroup {
        ListedGroup {
            group_id: self.key.id.clone(),
            protocol_type: PROTOCOL_TYPE.to_owned(),
            group_state: self.state().name().to_owned(),
            group_type: "consumer".to_owned(),
            ..Default::default()
        }
    }
}
