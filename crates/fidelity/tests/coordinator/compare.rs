//! Two replies to one request, field by field.

use anyhow::{Result, bail};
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

fn fields(request: &RequestFrame, reply: &[u8]) -> Vec<String> {
    let labelled =
        inspect::response(reply, request.body.api(), request.version, Context::default());
    // The first is the frame's size, which says nothing of what differs.
    let leaves = labelled.leaves().skip(1);
    leaves.map(|(index, field)| format!("{} = {}", labelled.path(index), field.value)).collect()
}
