//! DeleteTopics and DeleteRecords.

use groupscope_store::{Refusal, Topic};
use groupscope_wire::broker::{
    DeletableTopicResult, DeleteRecordsPartition, DeleteRecordsPartitionResult,
    DeleteRecordsRequest, DeleteRecordsResponse, DeleteRecordsTopicResult, DeleteTopicState,
    DeleteTopicsRequest, DeleteTopicsResponse,
};
use groupscope_wire::{ErrorCode, Uuid};

use super::{Call, NONE, Repeats, TopicRef, check_not_internal, refuse, unknown_topic_id, verdict};

pub(super) async fn topics(call: Call<'_>, request: DeleteTopicsRequest) -> DeleteTopicsResponse {
    let by_name = |name| DeleteTopicState { name: Some(name), ..Default::default() };
    let mut all = request.topics;
    all.extend(request.topic_names.into_iter().map(by_name));
    let repeats = Repeats::among(all.iter().map(|wanted| (&wanted.name, wanted.topic_id)));
    let mut responses = Vec::new();
    for wanted in &all {
        let found = (call.admit_items(all.len()))
            .and_then(|()| repeats.check(&(&wanted.name, wanted.topic_id)))
            .and_then(|()| find(call, wanted));
        let (name, topic_id, outcome) = match found {
            Ok(Topic { name, id, .. }) => {
                let outcome = call.server.queue(|store, done| store.delete_topic(id, done)).await;
                // At once, so that the offsets are gone before the name can be used again.
                call.server.follow_topics();
                (Some(name), id, outcome)
            }
            Err(refusal) => (wanted.name.clone(), wanted.topic_id, Err(refusal)),
        };
        let (error_code, error_message) = verdict(&outcome);
        responses.push(DeletableTopicResult {
            name,
            topic_id,
            error_code,
            error_message,
            ..Default::default()
        });
    }
    DeleteTopicsResponse { responses, ..Default::default() }
}

pub(super) async fn records(
    call: Call<'_>,
    request: DeleteRecordsRequest,
) -> DeleteRecordsResponse {
    let mut topics = Vec::new();
    for topic in request.topics {
        let mut partitions = Vec::new();
        for wanted in &topic.partitions {
            let outcome = truncate(call, &topic.name, wanted).await;
            partitions.push(DeleteRecordsPartitionResult {
                partition_index: wanted.partition_index,
                error_code: verdict(&outcome).0,
                low_watermark: outcome.unwrap_or(NONE.into()),
                ..Default::default()
            });
        }
        topics.push(DeleteRecordsTopicResult {
            name: topic.name,
            partitions,
            ..Default::default()
        });
    }
    DeleteRecordsResponse { topics, ..Default::default() }
}

fn find(call: Call, wanted: &DeleteTopicState) -> Result<Topic, Refusal> {
    if !call.server.settings.deletes_topics {
        let has_code = call.version >= 3;
        let code =
            if has_code { ErrorCode::TOPIC_DELETION_DISABLED } else { ErrorCode::INVALID_REQUEST };
        return Err(refuse(code, "`delete.topic.enable` is false"));
    }
    match (&wanted.name, wanted.topic_id != Uuid::default()) {
        (Some(name), false) => call.own_topic(name),
        (None, true) => {
            let groups = call.server.groups();
            let name = groups.cluster().topic_name(wanted.topic_id);
            call.own_topic(name.ok_or_else(|| unknown_topic_id(wanted.topic_id))?)
        }
        _ => Err(refuse(ErrorCode::INVALID_REQUEST, "give a topic's name or its id, not both")),
    }
}

async fn truncate(
    call: Call<'_>,
    topic: &str,
    wanted: &DeleteRecordsPartition,
) -> Result<i64, Refusal> {
    let log = call.log(TopicRef::Name(topic), wanted.partition_index, NONE)?;
    check_not_internal(topic)?;
    call.server.queue(|store, done| store.delete_records(log.id, wanted.offset, done)).await
}
