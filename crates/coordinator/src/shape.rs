//! Handlers fill in every field they know. This clears those that the caller's version lacks, so
//! that a reply equals what its receiver decodes.

use groupscope_wire::messages::{JoinGroupResponse, MetadataResponse, OffsetFetchResponseTopic};
use groupscope_wire::{Response, Uuid};

/// From this version OffsetCommit and OffsetFetch name topics by id.
pub(crate) const TOPIC_IDS_SINCE: i16 = 10;

pub(crate) fn fit_to_version(reply: &mut Response, version: i16) {
    match reply {
        Response::JoinGroup(reply) => fit_join(reply, version),
        Response::Metadata(reply) => fit_metadata(reply, version),
        Response::SyncGroup(reply) if version < 5 => {
            (reply.protocol_type, reply.protocol_name) = (None, None);
        }
        Response::FindCoordinator(reply) if version < 1 => reply.error_message = None,
        Response::LeaveGroup(reply) if version < 3 => {
            let member = reply.members.pop().filter(|_| !reply.error_code.is_error());
            reply.error_code = member.map_or(reply.error_code, |member| member.error_code);
        }
        Response::DescribeGroups(reply) if version < 4 => {
            let members = reply.groups.iter_mut().flat_map(|group| &mut group.members);
            members.for_each(|member| member.group_instance_id = None);
        }
        Response::ConsumerGroupDescribe(reply) if version < 1 => {
            let members = reply.groups.iter_mut().flat_map(|group| &mut group.members);
            members.for_each(|member| member.member_type = -1);
        }
        Response::ListGroups(reply) => {
            for group in &mut reply.groups {
                keep_if(version >= 4, &mut group.group_state);
                keep_if(version >= 5, &mut group.group_type);
            }
        }
        Response::OffsetCommit(reply) => {
            for topic in &mut reply.topics {
                fit_topic_name(&mut topic.name, &mut topic.topic_id, version);
            }
        }
        Response::OffsetFetch(reply) => {
            let grouped = reply.groups.iter_mut().flat_map(|group| &mut group.topics);
            reply.topics.iter_mut().chain(grouped).for_each(|topic| fit_fetched(topic, version));
        }
        _ => {}
    }
}

fn fit_join(reply: &mut JoinGroupResponse, version: i16) {
    if version < 7 {
        reply.protocol_type = None;
        reply.protocol_name.get_or_insert_default();
    } else {
        reply.protocol_name.take_if(|name| name.is_empty());
    }
    for member in &mut reply.members {
        keep_if(version >= 5, &mut member.group_instance_id);
    }
}

fn fit_metadata(reply: &mut MetadataResponse, version: i16) {
    keep_if(version >= 2, &mut reply.cluster_id);
    keep_if(version >= 13, &mut reply.error_code);
    if version < 1 {
        reply.controller_id = -1;
    }
    for topic in &mut reply.topics {
        keep_if(version >= 1, &mut topic.is_internal);
        keep_if(version >= 10, &mut topic.topic_id);
        if version < 12 {
            topic.name.get_or_insert_default();
        }
        if version < 7 {
            topic.partitions.iter_mut().for_each(|partition| partition.leader_epoch = -1);
        }
    }
}

fn fit_fetched(topic: &mut OffsetFetchResponseTopic, version: i16) {
    fit_topic_name(&mut topic.name, &mut topic.topic_id, version);
    if version < 5 {
        topic.partitions.iter_mut().for_each(|partition| partition.committed_leader_epoch = -1);
    }
}

fn fit_topic_name(name: &mut String, id: &mut Uuid, version: i16) {
    keep_if(version < TOPIC_IDS_SINCE, name);
    keep_if(version >= TOPIC_IDS_SINCE, id);
}

fn keep_if<T: Default>(is_in_version: bool, field: &mut T) {
    if !is_in_version {
        *field = T::default();
    }
}
