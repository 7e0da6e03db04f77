//! Produce and Fetch for one partition. The batches are the `kafka-protocol` crate's work.

use std::io;

use groupscope_wire::broker::{
    FetchPartition, FetchRequest, FetchTopic, PartitionData, PartitionProduceData,
    PartitionProduceResponse, ProduceRequest, TopicProduceData,
};
use kafka_protocol::records::{
    Compression, Record, RecordBatchDecoder, RecordBatchEncoder, RecordEncodeOptions, TimestampType,
};

use crate::{Client, ask};

pub const FIRST_TIMESTAMP: i64 = 1_700_000_000_000;

/// An idempotent producer's id, its epoch, and the sequence number of a batch's first record.
#[derive(Clone, Copy)]
pub struct Sequence(pub i64, pub i16, pub i32);

pub fn batch(values: &[&str]) -> Vec<u8> {
    sequenced_batch(values, Sequence(-1, -1, -1))
}

/// The records are a second apart, from [`FIRST_TIMESTAMP`].
pub fn sequenced_batch(values: &[&str], Sequence(id, epoch, first): Sequence) -> Vec<u8> {
    let record = |(index, value): (i32, &&str)| Record {
        transactional: false,
        control: false,
        delete_horizon: false,
        partition_leader_epoch: -1,
        producer_id: id,
        producer_epoch: epoch,
        timestamp_type: TimestampType::Creation,
        offset: index.into(),
        sequence: first + index,
        timestamp: FIRST_TIMESTAMP + 1000 * i64::from(index),
        key: None,
        value: Some(value.as_bytes().to_vec().into()),
        headers: Default::default(),
    };
    let records: Vec<_> = (0..).zip(values).map(record).collect();
    let (mut bytes, compression) = (Vec::new(), Compression::None);
    RecordBatchEncoder::encode(
        &mut bytes,
        &records,
        &RecordEncodeOptions { version: 2, compression },
    )
    .unwrap();
    bytes
}

/// Each record's offset and value.
pub fn values(fetched: &PartitionData) -> Vec<(i64, String)> {
    let mut bytes = fetched.records.as_deref().unwrap_or_default();
    let mut all = Vec::new();
    // Kafka may end a reply with part of a batch.
    while let Ok(set) = RecordBatchDecoder::decode(&mut bytes) {
        let text =
            |record: &Record| String::from_utf8(record.value.clone().unwrap().into()).unwrap();
        all.extend(set.records.iter().map(|record| (record.offset, text(record))));
    }
    all
}

pub fn produce_request(topic: &str, index: i32, records: Vec<u8>) -> ProduceRequest {
    let partition = PartitionProduceData { index, records: Some(records), ..Default::default() };
    let (name, partition_data) = (topic.to_owned(), vec![partition]);
    let topic_data = vec![TopicProduceData { name, partition_data, ..Default::default() }];
    ProduceRequest { acks: -1, timeout_ms: 30_000, topic_data, ..Default::default() }
}

/// It does not wait for records.
pub fn fetch_request(topic: &str, partition: i32, fetch_offset: i64) -> FetchRequest {
    let wanted = FetchPartition {
        partition,
        fetch_offset,
        partition_max_bytes: 1 << 20,
        ..Default::default()
    };
    let topic =
        FetchTopic { topic: topic.to_owned(), partitions: vec![wanted], ..Default::default() };
    FetchRequest { topics: vec![topic], min_bytes: 1, ..Default::default() }
}

impl Client {
    pub fn produce(
        &mut self,
        topic: &str,
        partition: i32,
        records: Vec<u8>,
    ) -> io::Result<PartitionProduceResponse> {
        let mut reply = ask!(self, broker Produce 9, produce_request(topic, partition, records))?;
        Ok(reply.responses.remove(0).partition_responses.remove(0))
    }

    pub fn fetch(&mut self, topic: &str, partition: i32, offset: i64) -> PartitionData {
        let reply = ask!(self, broker Fetch 12, fetch_request(topic, partition, offset));
        reply.unwrap().responses.remove(0).partitions.remove(0)
    }

    /// Every value from `offset` to the end of the partition.
    pub fn read_from(&mut self, topic: &str, partition: i32, offset: i64) -> Vec<String> {
        let mut all = Vec::new();
        loop {
            let next = offset + all.len() as i64;
            let fetched = self.fetch(topic, partition, next);
            assert!(!fetched.error_code.is_error(), "offset {next}: {}", fetched.error_code);
            if next == fetched.high_watermark {
                return all;
            }
            let fresh: Vec<_> = values(&fetched).into_iter().filter(|it| it.0 >= next).collect();
            assert!(fresh.iter().map(|it| it.0).eq(next..next + fresh.len().max(1) as i64));
            all.extend(fresh.into_iter().map(|(_, value)| value));
        }
    }
}
