//! Produce.

use groupscope_coordinator::Cluster;
use groupscope_store::{Appended, Batch, PartitionId, Refusal};
use groupscope_wire::ErrorCode;
use groupscope_wire::broker::{
    PartitionProduceResponse, ProduceRequest, ProduceResponse, TopicProduceResponse,
};

use super::dispatch::Hangup;
use super::{Call, NONE, TopicRef, check_not_internal, refuse, settle, topic_configs, verdict};

const FIRST_WITH_ZSTD: i16 = 7;
const FIRST_BY_ID: i16 = 13;

/// Records that may go to their partition, if they prove sound.
struct Unchecked {
    partition: PartitionId,
    bytes: Vec<u8>,
    max_bytes: usize,
}

pub(super) async fn answer(
    call: Call<'_>,
    mut request: ProduceRequest,
) -> Result<Option<ProduceResponse>, Hangup> {
    let mut outcomes = append_all(call, &mut request).await.into_iter();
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
    request: &mut ProduceRequest,
) -> Vec<Result<Appended, Refusal>> {
    let admission = admit(request);
    let mut unchecked = Vec::<Result<_, Refusal>>::new();
    for topic in &mut request.topic_data {
        let named = TopicRef::new(call.version >= FIRST_BY_ID, &topic.name, topic.topic_id);
        let max_bytes = max_batch_bytes(call, named);
        unchecked.extend(topic.partition_data.iter_mut().map(|partition| {
            admission.clone()?;
            let log = call.log(named, partition.index, NONE)?;
            if log.is_internal {
                check_not_internal(Cluster::OFFSETS_TOPIC)?;
            }
            let bytes = partition.records.take().unwrap_or_default();
            Ok(Unchecked { partition: log.id, bytes, max_bytes })
        }));
    }
    let version = call.version;
    let check_all = move |_: &_| unchecked.into_iter().map(|it| check(it?, version)).collect();
    let checked: Vec<_> = call.server.unblock(true, check_all).await;
    let append = |(partition, batch)| {
        call.server.queue(move |store, done| store.append(partition, batch, done))
    };
    let queued: Vec<_> = checked.into_iter().map(|batch| batch.map(append)).collect();
    let mut outcomes = Vec::new();
    for write in queued {
        outcomes.push(settle(write).await);
    }
    outcomes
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
    own.unwrap_or(call.server.settings.max_batch_bytes)
}

fn check(records: Unchecked, version: i16) -> Result<(PartitionId, Batch), Refusal> {
    let batch = Batch::check(records.bytes, records.max_bytes)?;
    if batch.is_zstd() && version < FIRST_WITH_ZSTD {
        let cause = format!("zstd needs Produce v{FIRST_WITH_ZSTD}, and this is v{version}");
        return Err(refuse(ErrorCode::UNSUPPORTED_COMPRESSION_TYPE, cause));
    }
    Ok((records.partition, batch))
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
