//! Produce.

use groupscope_coordinator::Cluster;
use groupscope_store::{Appended, Batch, PartitionId, Refusal, Sequence};
use groupscope_wire::ErrorCode;
use groupscope_wire::broker::{
    PartitionProduceResponse, ProduceRequest, ProduceResponse, TopicProduceResponse,
};

use super::dispatch::Hangup;
use super::gaps::{Destination, Gaps};
use super::{
    Call, NONE, TopicRef, check_name, check_not_internal, refuse, settle_all, topic_configs,
    verdict,
};

const FIRST_WITH_ZSTD: i16 = 7;
const FIRST_BY_ID: i16 = 13;

pub(super) async fn answer(
    call: Call<'_>,
    gaps: &mut Gaps,
    mut request: ProduceRequest,
) -> Result<Option<ProduceResponse>, Hangup> {
    let mut outcomes = append_all(call, gaps, &mut request).await.into_iter();
    if call.server.store.has_dropped_records() {
        call.server.warn_of_dropped_records();
    }
    if request.acks == 0 {
        // With no reply to carry an error, Kafka closes the connection, so that the producer
        // looks for the leader again.
        return match outcomes.find_map(Result::err) {
            Some(Refusal { message, .. }) => {
                Err(Hangup::Because(format!("its Produce with acks=0 failed: {message}")))
            }
            None => Ok(None),
        };
    }
    let responses = request.topic_data.into_iter().map(|topic| TopicProduceResponse {
        partition_responses: (topic.partition_data.iter().zip(&mut outcomes))
            .map(|(partition, outcome)| partition_response(partition.index, &outcome))
            .collect(),
        name: topic.name,
        topic_id: topic.topic_id,
        ..Default::default()
    });
    Ok(Some(ProduceResponse { responses: responses.collect(), ..Default::default() }))
}

/// Takes the records out of the request. The outcomes are in the order of its partitions.
async fn append_all(
    call: Call<'_>,
    gaps: &mut Gaps,
    request: &mut ProduceRequest,
) -> Vec<Result<Appended, Refusal>> {
    let admission = admit(request);
    let (mut sequences, mut queued) = (Vec::new(), Vec::new());
    for topic in &mut request.topic_data {
        let named = TopicRef::new(call.version >= FIRST_BY_ID, &topic.name, topic.topic_id);
        let max_bytes = max_batch_bytes(call, named);
        // A name that no topic can have is not worth remembering.
        let is_plausible = topic.name.is_empty() || check_name(&topic.name).is_ok();
        for partition in &mut topic.partition_data {
            let (index, bytes) = (partition.index, partition.records.take().unwrap_or_default());
            let sequenced = Sequence::of(&bytes).filter(|_| is_plausible).map(|it| {
                (Destination { topic: topic.name.clone(), topic_id: topic.topic_id, index }, it)
            });
            let follows_a_gap = sequenced.as_ref().is_some_and(|(to, it)| gaps.lie_before(to, *it));
            let checked = async {
                admission.clone()?;
                let id = destination(call, named, index)?;
                let batch = check(call, bytes, max_bytes).await?;
                Ok(append(call, id, if follows_a_gap { batch.after_gap() } else { batch }))
            };
            queued.push(checked.await);
            sequences.push(sequenced);
            tokio::task::consume_budget().await;
        }
    }
    let outcomes = settle_all(queued).await;
    for (sequenced, outcome) in sequences.into_iter().zip(&outcomes) {
        if let Some((destination, sequence)) = sequenced {
            gaps.note(destination, sequence, outcome.is_ok());
        }
    }
    outcomes
}

fn destination(call: Call, topic: TopicRef, index: i32) -> Result<PartitionId, Refusal> {
    let log = call.log(topic, index, NONE)?;
    if log.is_internal {
        check_not_internal(Cluster::OFFSETS_TOPIC)?;
    }
    Ok(log.id)
}

fn append(
    call: Call<'_>,
    partition: PartitionId,
    batch: Batch,
) -> impl Future<Output = Result<Appended, Refusal>> {
    let write = call.server.queue(move |store, done| store.append(partition, batch, done));
    async move { write.await.inspect(|_| call.server.fetches.wake(partition)) }
}

fn admit(request: &ProduceRequest) -> Result<(), Refusal> {
    match request.acks {
        -1..=1 => Ok(()),
        acks => Err(refuse(ErrorCode::INVALID_REQUIRED_ACKS, format!("acks cannot be {acks}"))),
    }
}

fn max_batch_bytes(call: Call, topic: TopicRef) -> usize {
    let stored = match topic {
        TopicRef::Name(name) => call.server.store.topic(name),
        TopicRef::Id(id) => {
            call.server.groups().cluster().topic_name(id).and_then(|it| call.server.store.topic(it))
        }
    };
    let own = stored.and_then(|topic| topic_configs::max_batch_bytes(&topic.configs));
    own.unwrap_or(call.server.settings.max_batch_bytes())
}

/// Each slow batch is a job of its own, so that other connections get their turn between them.
async fn check(call: Call<'_>, bytes: Vec<u8>, max_bytes: usize) -> Result<Batch, Refusal> {
    let is_slow = !Batch::is_quick_to_check(&bytes);
    let batch = call.server.unblock(is_slow, move |_| Batch::check(bytes, max_bytes)).await?;
    if batch.is_zstd() && call.version < FIRST_WITH_ZSTD {
        let cause = format!("zstd needs Produce v{FIRST_WITH_ZSTD}, and this is v{}", call.version);
        return Err(refuse(ErrorCode::UNSUPPORTED_COMPRESSION_TYPE, cause));
    }
    Ok(batch)
}

fn partition_response(index: i32, outcome: &Result<Appended, Refusal>) -> PartitionProduceResponse {
    let (error_code, error_message) = verdict(outcome);
    let appended = outcome.as_ref().ok();
    PartitionProduceResponse {
        index,
        error_code,
        error_message,
        base_offset: appended.map_or(NONE.into(), |it| it.base_offset),
        log_start_offset: appended.map_or(NONE.into(), |it| it.log_start_offset),
        ..Default::default()
    }
}
