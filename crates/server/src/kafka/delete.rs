//! DeleteTopics and DeleteRecords.

use groupscope_store::{Refusal, Topic};
use groupscope_wire::broker::{
    DeletableTopicResult, DeleteRecordsPartition, DeleteRecordsPartitionResult,
    DeleteRecordsRequest, DeleteRecordsResponse, DeleteRecordsTopicResult, DeleteTopicState,
    DeleteTopicsRequest, DeleteTopicsResponse,
};
use groupscope_wire::{ErrorCode, Uuid};

use super::{
    Call, NONE, Repeats, TopicRef, check_not_internal, refuse, settle_all, unknown_topic_id,
    verdict,
};

pub(super) async fn topics(call: Call<'_>, request: DeleteTopicsRequest) -> DeleteTopicsResponse {
    let by_name = |name| DeleteTopicState { name: Some(name), ..Default::default() };
    let mut all = request.topics;
    all.extend(request.topic_names.into_iter().map(by_name));
    let repeats = Repeats::among(all.iter().map(|wanted| (&wanted.name, wanted.topic_id)));
    let look_up = |wanted: &DeleteTopicState| {
        call.admit_items(all.len())?;
        repeats.check(&(&wanted.name, wanted.topic_id))?;
        find(call, wanted)
    };
    let found: Vec<_> = all.iter().map(look_up).collect();
    let ids: Vec<_> =
        found.iter().map(|it| it.as_ref().map(|it| it.id).map_err(Refusal::clone)).collect();
    let delete = |id| call.server.queue(move |store, done| store.delete_topic(id, done));
    let queued: Vec<_> = ids.into_iter().map(|id| id.map(delete)).collect();
    let outcomes = settle_all(queued).await;
    call.server.follow_topics();
    let responses = all.iter().zip(found).zip(outcomes).map(|((wanted, found), outcome)| {
        let (name, topic_id) =
            found.map_or((wanted.name.clone(), wanted.topic_id), |it| (Some(it.name), it.id));
        let (error_code, error_message) = verdict(&outcome);
        DeletableTopicResult { name, topic_id, error_code, error_message, ..Default::default() }
    });
    DeleteTopicsResponse { responses: responses.collect(), ..Default::default() }
}

pub(super) async fn records(
    call: Call<'_>,
    request: DeleteRecordsRequest,
) -> DeleteRecordsResponse {
    let mut queued = Vec::new();
    for topic in &request.topics {
        queued.extend(topic.partitions.iter().map(|wanted| truncate(call, &topic.name, wanted)));
    }
    let mut outcomes = settle_all(queued).await.into_iter();
    let result = |(wanted, outcome): (&DeleteRecordsPartition, Result<i64, Refusal>)| {
        DeleteRecordsPartitionResult {
            partition_index: wanted.partition_index,
            error_code: verdict(&outcome).0,
            low_watermark: outcome.unwrap_or(NONE.into()),
            ..Default::default()
        }
    };
    let topics = request.topics.into_iter().map(|topic| DeleteRecordsTopicResult {
        partitions: topic.partitions.iter().zip(&mut outcomes).map(result).collect(),
        name: topic.name,
        ..Default::default()
    });
    DeleteRecordsResponse { topics: topics.collect(), ..Default::default() }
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

fn truncate(
    call: Call,
    topic: &str,
    wanted: &DeleteRecordsPartition,
) -> Result<impl Future<Output = Result<i64, Refusal>> + use<>, Refusal> {
    let (log, before) =
        (call.log(TopicRef::Name(topic), wanted.partition_index, NONE)?, wanted.offset);
    check_not_internal(topic)?;
    Ok(call.server.queue(move |store, done| store.delete_records(log.id, before, done)))
}
