//! CreatePartitions.

use groupscope_store::Refusal;
use groupscope_wire::broker::{
    CreatePartitionsRequest, CreatePartitionsResponse, CreatePartitionsTopic,
    CreatePartitionsTopicResult,
};
use groupscope_wire::{ErrorCode, Uuid};

use super::{Call, Repeats, refuse, settle_all, verdict};
use crate::server::Server;

pub(super) async fn answer(
    call: Call<'_>,
    request: CreatePartitionsRequest,
) -> CreatePartitionsResponse {
    let repeats = Repeats::among(request.topics.iter().map(|topic| &topic.name));
    let mut queued = Vec::new();
    for wanted in &request.topics {
        let planned = (call.admit_items(request.topics.len()))
            .and_then(|()| repeats.check(&&wanted.name))
            .and_then(|()| plan(call, wanted));
        queued.push(planned.map(|id| {
            let grow =
                || call.server.queue(move |store, done| store.grow_topic(id, wanted.count, done));
            unless_dry((!request.validate_only).then(grow))
        }));
    }
    let outcomes = settle_all(queued).await;
    call.server.follow_topics();
    let results = request.topics.iter().zip(outcomes).map(|(wanted, outcome)| {
        let (name, (error_code, error_message)) = (wanted.name.clone(), verdict(&outcome));
        CreatePartitionsTopicResult { name, error_code, error_message, ..Default::default() }
    });
    CreatePartitionsResponse { results: results.collect(), ..Default::default() }
}

/// A request that only validates queues no write.
pub(super) async fn unless_dry(
    write: Option<impl Future<Output = Result<(), Refusal>>>,
) -> Result<(), Refusal> {
    match write {
        Some(write) => write.await,
        None => Ok(()),
    }
}

/// Leaders are dealt in turn, so a client's own placement can be kept only where it has no choice.
pub(super) fn check_placement<'a>(
    server: &Server,
    mut replicas: impl Iterator<Item = &'a [i32]>,
) -> Result<(), Refusal> {
    if server.addresses.brokers.len() == 1 && replicas.all(|brokers| brokers == [1]) {
        return Ok(());
    }
    let cause = "groupscope places partitions itself; leave the replica assignment out";
    Err(refuse(ErrorCode::INVALID_REPLICA_ASSIGNMENT, cause))
}

fn plan(call: Call, wanted: &CreatePartitionsTopic) -> Result<Uuid, Refusal> {
    let topic = call.own_topic(&wanted.name)?;
    let (now, count) = (topic.partitions, wanted.count);
    call.server.store.check_growth(topic.id, count)?;
    // Some clients write an empty list where they mean none.
    if let Some(placed) = wanted.assignments.as_ref().filter(|placed| !placed.is_empty()) {
        if placed.len() != (count - now) as usize {
            let cause =
                format!("{} partitions are added, but {} placed", count - now, placed.len());
            return Err(refuse(ErrorCode::INVALID_REPLICA_ASSIGNMENT, cause));
        }
        check_placement(call.server, placed.iter().map(|it| &it.broker_ids[..]))?;
    }
    Ok(topic.id)
}
