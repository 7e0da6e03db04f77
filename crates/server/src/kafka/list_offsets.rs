//! ListOffsets and OffsetForLeaderEpoch: where things are in a partition.

use groupscope_store::{Found, Refusal, Seek};
use groupscope_wire::ErrorCode;
use groupscope_wire::broker::{
    EpochEndOffset, ListOffsetsPartition, ListOffsetsPartitionResponse, ListOffsetsRequest,
    ListOffsetsResponse, ListOffsetsTopicResponse, OffsetForLeaderEpochRequest,
    OffsetForLeaderEpochResponse, OffsetForLeaderPartition, OffsetForLeaderTopicResult,
};

use super::{Call, LEADER_EPOCH, NONE, Repeats, TopicRef, refuse};

const LATEST: i64 = -1;
const EARLIEST: i64 = -2;
const MAX_TIMESTAMP: i64 = -3;
const EARLIEST_LOCAL: i64 = -4;
const LATEST_TIERED: i64 = -5;

pub(super) async fn answer(call: Call<'_>, request: ListOffsetsRequest) -> ListOffsetsResponse {
    let named: Vec<_> = (request.topics.iter())
        .flat_map(|topic| topic.partitions.iter().map(|it| (&topic.name, it.partition_index)))
        .collect();
    let repeats = Repeats::among(named.into_iter());
    let mut topics = Vec::new();
    for topic in &request.topics {
        let mut partitions = Vec::new();
        for wanted in &topic.partitions {
            let found = match repeats.check(&(&topic.name, wanted.partition_index)) {
                Ok(()) => find(call, &topic.name, wanted).await,
                Err(refusal) => Err(refusal),
            };
            partitions.push(partition_response(wanted.partition_index, found));
        }
        let name = topic.name.clone();
        topics.push(ListOffsetsTopicResponse { name, partitions, ..Default::default() });
    }
    ListOffsetsResponse { topics, ..Default::default() }
}

pub(super) fn ends_of_epochs(
    call: Call,
    request: OffsetForLeaderEpochRequest,
) -> OffsetForLeaderEpochResponse {
    let topics = request.topics.into_iter().map(|topic| OffsetForLeaderTopicResult {
        partitions: topic
            .partitions
            .iter()
            .map(|it| end_of_epoch(call, &topic.topic, it))
            .collect(),
        topic: topic.topic,
        ..Default::default()
    });
    OffsetForLeaderEpochResponse { topics: topics.collect(), ..Default::default() }
}

async fn find(
    call: Call<'_>,
    topic: &str,
    wanted: &ListOffsetsPartition,
) -> Result<Option<Found>, Refusal> {
    let log =
        call.log(TopicRef::Name(topic), wanted.partition_index, wanted.current_leader_epoch)?;
    let untimed = |offset| Ok(Some(Found { offset, timestamp: NONE.into() }));
    let seek = match (wanted.timestamp, call.version) {
        (LATEST, _) => return untimed(log.bounds.end),
        (EARLIEST, _) | (EARLIEST_LOCAL, 8..) => return untimed(log.bounds.start),
        (LATEST_TIERED, 9..) => return Ok(None),
        (MAX_TIMESTAMP, 7..) => Seek::MaxTimestamp,
        (time @ 0.., _) => Seek::AtOrAfter(time),
        (time, version) => {
            let cause = format!("a timestamp of {time} means nothing in v{version}");
            return Err(refuse(ErrorCode::UNSUPPORTED_VERSION, cause));
        }
    };
    if log.is_internal {
        return Ok(None);
    }
    call.server.unblock(true, move |store| store.find_time(log.id, seek)).await
}

fn partition_response(
    partition_index: i32,
    found: Result<Option<Found>, Refusal>,
) -> ListOffsetsPartitionResponse {
    let blank = ListOffsetsPartitionResponse { partition_index, ..Default::default() };
    match found {
        Ok(Some(Found { offset, timestamp })) => {
            ListOffsetsPartitionResponse { offset, timestamp, leader_epoch: LEADER_EPOCH, ..blank }
        }
        Ok(None) => blank,
        Err(refusal) => ListOffsetsPartitionResponse { error_code: refusal.code, ..blank },
    }
}

fn end_of_epoch(call: Call, topic: &str, wanted: &OffsetForLeaderPartition) -> EpochEndOffset {
    let blank = EpochEndOffset { partition: wanted.partition, ..Default::default() };
    match call.log(TopicRef::Name(topic), wanted.partition, wanted.current_leader_epoch) {
        Ok(log) if wanted.leader_epoch == LEADER_EPOCH => {
            EpochEndOffset { leader_epoch: LEADER_EPOCH, end_offset: log.bounds.end, ..blank }
        }
        Ok(_) => blank,
        Err(refusal) => EpochEndOffset { error_code: refusal.code, ..blank },
    }
}
