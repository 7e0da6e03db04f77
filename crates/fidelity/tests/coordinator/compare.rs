//! Two replies to one request, field by field.

use anyhow::{Result, bail};
use groupscope_wire::consumer::Assignment;
use groupscope_wire::inspect::{self, Context};
use groupscope_wire::{Request, RequestFrame, Response, ResponseFrame};

/// Returns the reply if the bytes are equal, and otherwise names the first field that is not.
pub(crate) fn same_reply(request: &RequestFrame, kafka: &[u8], ours: Response) -> Result<Response> {
    let theirs = decode(request, kafka)?;
    let (kafka, ours) = (encode(request, theirs.clone())?, encode(request, ours)?);
    if kafka == ours {
        return Ok(theirs);
    }
    let (kafka, ours) = (fields(request, &kafka), fields(request, &ours));
    match kafka.iter().zip(&ours).find(|(kafka, ours)| kafka != ours) {
        Some((kafka, ours)) => bail!("Kafka has {kafka}, and we have {ours}"),
        None => bail!("Kafka has {kafka:?}, and we have {ours:?}"),
    }
}

pub(crate) fn decode(request: &RequestFrame, reply: &[u8]) -> Result<Response> {
    Ok(ResponseFrame::decode(reply, request.body.api(), request.version)?.body)
}

fn encode(request: &RequestFrame, mut body: Response) -> Result<Vec<u8>> {
    sort_if_all_offsets(&request.body, request.version, &mut body);
    sort_assignments(&mut body);
    // The words are our own, so all that counts is whether there are any.
    if let Response::ConsumerGroupHeartbeat(reply) = &mut body {
        reply.error_message.iter_mut().for_each(String::clear);
    }
    let version = request.version;
    Ok(ResponseFrame { version, correlation_id: 0, header_tags: Vec::new(), body }.encode()?)
}

/// Kafka lists these in the order of a hash table of its own.
fn sort_if_all_offsets(request: &Request, version: i16, reply: &mut Response) {
    let (Request::OffsetFetch(request), Response::OffsetFetch(reply)) = (request, reply) else {
        return;
    };
    let (asked, topics) = match (request.groups.first(), reply.groups.first_mut()) {
        (Some(asked), Some(answered)) if version >= 8 => (&asked.topics, &mut answered.topics),
        _ => (&request.topics, &mut reply.topics),
    };
    if asked.is_none() {
        topics.sort_by_key(|topic| (topic.name.clone(), topic.topic_id));
        topics.iter_mut().for_each(|topic| topic.partitions.sort_by_key(|it| it.partition_index));
    }
}

/// Kafka lists the topics and partitions of an assignment in the order of its hash tables.
fn sort_assignments(reply: &mut Response) {
    match reply {
        Response::ConsumerGroupHeartbeat(reply) => {
            if let Some(assignment) = &mut reply.assignment {
                assignment.topic_partitions.sort_by_key(|topic| topic.topic_id);
                assignment.topic_partitions.iter_mut().for_each(|it| it.partitions.sort_unstable());
            }
        }
        Response::ConsumerGroupDescribe(reply) => {
            for group in &mut reply.groups {
                for member in &mut group.members {
                    for share in [&mut member.assignment, &mut member.target_assignment] {
                        share.topic_partitions.sort_by_key(|topic| topic.topic_id);
                        share
                            .topic_partitions
                            .iter_mut()
                            .for_each(|it| it.partitions.sort_unstable());
                    }
                }
            }
        }
        Response::SyncGroup(reply) => sort_if_assignment(&mut reply.assignment),
        Response::DescribeGroups(reply) => {
            let members = reply.groups.iter_mut().flat_map(|group| &mut group.members);
            members.for_each(|member| sort_if_assignment(&mut member.member_assignment));
        }
        _ => {}
    }
}

/// The broker writes these itself for the classic members of a KIP-848 group.
fn sort_if_assignment(bytes: &mut Vec<u8>) {
    let Ok(mut assignment) = Assignment::decode(bytes) else { return };
    let topics = &mut assignment.body.assigned_partitions;
    topics.sort_by_key(|it| it.topic.clone());
    topics.iter_mut().for_each(|it| it.partitions.sort_unstable());
    if let Ok(sorted) = assignment.encode() {
        *bytes = sorted;
    }
}

fn fields(request: &RequestFrame, reply: &[u8]) -> Vec<String> {
    let labelled =
        inspect::response(reply, request.body.api(), request.version, Context::default());
    // The first is the frame's size, which says nothing of what differs.
    let leaves = labelled.leaves().skip(1);
    leaves.map(|(index, field)| format!("{} = {}", labelled.path(index), field.value)).collect()
}
