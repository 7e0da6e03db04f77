//! Builders and waiting, for the other modules.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::Duration;

use groupscope_coordinator::Record;
use groupscope_store::{Appended, Batch, PartitionId, Refusal, Store, TestDisk, Topic};
use groupscope_wire::{ErrorCode, Uuid};
use serde::de::DeserializeOwned;
use serde_json::json;

pub(crate) const PATIENCE: Duration = Duration::from_secs(120);
pub(crate) const HEADER_BYTES: usize = 61;
pub(crate) const NOT_IDEMPOTENT: Producer = (-1, -1, -1);

/// An id, an epoch and a first sequence number.
pub(crate) type Producer = (i64, i16, i32);
pub(crate) type Done<T> = Box<dyn FnOnce(Result<T, Refusal>) + Send>;

pub(crate) fn both_kinds() -> [Store; 2] {
    [Store::in_memory(u64::MAX), Store::on_test_disk(&TestDisk::new()).unwrap()]
}

pub(crate) fn begin<T: Send + 'static>(
    write: impl FnOnce(Done<T>),
) -> Receiver<Result<T, Refusal>> {
    let (sender, receiver) = mpsc::channel();
    write(Box::new(move |result| drop(sender.send(result))));
    receiver
}

pub(crate) fn wait<T: Send + 'static>(write: impl FnOnce(Done<T>)) -> Result<T, Refusal> {
    begin(write).recv_timeout(PATIENCE).expect("an answer")
}

/// Keeps a disk store's writer inside a callback until the result is dropped, so that writes queue up.
pub(crate) fn hold_writer(store: &Store) -> Sender<()> {
    let (release, released) = mpsc::channel();
    let held = wait(|done| {
        store.write_group_records(Vec::new(), move |_| {
            done(Ok(()));
            let _ = released.recv();
        });
    });
    held.map(|()| release).unwrap()
}

pub(crate) fn code<T>(result: Result<T, Refusal>) -> ErrorCode {
    result.map_or_else(|refusal| refusal.code, |_| ErrorCode::NONE)
}

pub(crate) fn topic(number: u128, partitions: i32) -> Topic {
    Topic {
        name: format!("topic-{number}"),
        id: Uuid(number.to_be_bytes()),
        partitions,
        configs: BTreeMap::new(),
    }
}

pub(crate) fn partition(topic: u128, index: i32) -> PartitionId {
    PartitionId { topic: Uuid(topic.to_be_bytes()), index }
}

/// Returns the topic's first partition.
pub(crate) fn create(store: &Store, number: u128, partitions: i32) -> PartitionId {
    wait(|done| store.create_topic(topic(number, partitions), done)).unwrap();
    partition(number, 0)
}

pub(crate) fn append(
    store: &Store,
    partition: PartitionId,
    bytes: &[u8],
) -> Result<Appended, Refusal> {
    let batch = Batch::check(bytes.to_vec(), usize::MAX)?;
    wait(|done| store.append(partition, batch, done))
}

pub(crate) fn read_all(store: &Store, partition: PartitionId) -> Vec<u8> {
    store.read(partition, store.bounds(partition).unwrap().start, usize::MAX, false).unwrap().bytes
}

pub(crate) fn checked(bytes: &[u8]) -> Batch {
    Batch::check(bytes.to_vec(), usize::MAX).unwrap()
}

/// A batch of one record.
pub(crate) fn plain(value: &[u8]) -> Vec<u8> {
    batch(NOT_IDEMPOTENT, &[0], value)
}

/// An uncompressed batch with a record for each timestamp.
pub(crate) fn batch((id, epoch, sequence): Producer, timestamps: &[i64], value: &[u8]) -> Vec<u8> {
    let count = timestamps.len() as i32;
    let mut bytes =
        [[0; 12].as_slice(), &[0xff; 4], &[2], &[0; 6], &(count - 1).to_be_bytes()].concat();
    bytes.extend(
        [timestamps[0], *timestamps.iter().max().unwrap(), id].map(i64::to_be_bytes).concat(),
    );
    bytes.extend(epoch.to_be_bytes());
    bytes.extend([sequence, count].map(i32::to_be_bytes).concat());
    for (index, timestamp) in timestamps.iter().enumerate() {
        let numbers = [timestamp - timestamps[0], index as i64, -1, value.len() as i64];
        let record = [&[0], &*numbers.map(varint).concat(), value, &[0]].concat();
        bytes.extend([varint(record.len() as i64), record].concat());
    }
    sealed(bytes)
}

/// Makes the batch's length and checksum right.
pub(crate) fn sealed(mut bytes: Vec<u8>) -> Vec<u8> {
    let (length, crc) = (bytes.len() as i32 - 12, crc32c::crc32c(&bytes[21..]));
    bytes[8..12].copy_from_slice(&length.to_be_bytes());
    bytes[17..21].copy_from_slice(&crc.to_be_bytes());
    bytes
}

/// The batch as it is fetched from `offset`.
pub(crate) fn placed(bytes: &[u8], offset: i64) -> Vec<u8> {
    [&offset.to_be_bytes(), &bytes[8..12], &[0; 4], &bytes[16..]].concat()
}

fn varint(number: i64) -> Vec<u8> {
    let (mut rest, mut bytes) = (((number << 1) ^ (number >> 63)) as u64, Vec::new());
    while rest > 0x7f {
        bytes.push(rest as u8 | 0x80);
        rest >>= 7;
    }
    bytes.push(rest as u8);
    bytes
}

/// A group's commit for a partition, or its tombstone.
pub(crate) fn commit(group: &str, partition: i32, offset: Option<i64>) -> Record {
    let value = offset.map(|at| json!({"offset": at, "leader_epoch": 0, "metadata": "", "committed_ms": 1, "expires_ms": null}));
    let record = json!({"offset": {"group_id": group, "topic": "orders", "partition": partition, "value": value}});
    serde_json::from_value(record).unwrap()
}

pub(crate) fn fixture(name: &str) -> PathBuf {
    [env!("CARGO_MANIFEST_DIR"), "tests", "fixtures", name].iter().collect()
}

pub(crate) fn rows<T: DeserializeOwned>(name: &str) -> Vec<T> {
    let text = std::fs::read_to_string(fixture(name)).unwrap();
    let rows: Vec<T> = text.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert!(!rows.is_empty());
    rows
}

#[derive(serde::Deserialize)]
pub(crate) struct ClientBatch {
    pub(crate) name: String,
    /// A ListOffsets timestamp, and the offset and timestamp that Kafka gave.
    pub(crate) seeks: Vec<(i64, i64, i64)>,
    batch: String,
}

impl ClientBatch {
    pub(crate) fn all() -> Vec<Self> {
        rows("clients.jsonl")
    }

    pub(crate) fn bytes(&self) -> Vec<u8> {
        hex::decode(&self.batch).unwrap()
    }
}
