//! The tables of format 1.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use groupscope_coordinator::Record;
use groupscope_wire::Uuid;
use redb::{Database, ReadTransaction, ReadableTable, Table, TableDefinition};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::catalog::Catalog;
use crate::error::Fault;
use crate::ledger::{Change, Ledger};
use crate::producers::{Producer, Producers, Sent};
use crate::reading::Visit;
use crate::{Bounds, PartitionId, Topic};

/// A topic id, a partition, and then a batch's last offset or a producer id.
type Key = (u128, i32, i64);
/// Last use, epoch, and the first sequence number, count and base offset of each batch.
type ProducerRow = (u64, i16, Vec<(i32, i32, i64)>);

const COUNTERS: TableDefinition<&str, i64> = TableDefinition::new("counters");
const TOPICS: TableDefinition<u128, &[u8]> = TableDefinition::new("topics");
const BOUNDS: TableDefinition<(u128, i32), (i64, i64)> = TableDefinition::new("bounds");
const BATCHES: TableDefinition<Key, &[u8]> = TableDefinition::new("batches");
const MAX_TIMESTAMPS: TableDefinition<Key, i64> = TableDefinition::new("max_timestamps");
const PRODUCERS: TableDefinition<Key, ProducerRow> = TableDefinition::new("producers");
const GROUP_RECORDS: TableDefinition<&[u8], &[u8]> = TableDefinition::new("group_records");

const COMMIT_NUMBER: &str = "commit_number";
const NEXT_PRODUCER_ID: &str = "next_producer_id";

#[derive(Serialize, Deserialize)]
struct TopicRow {
    name: String,
    partitions: i32,
    configs: BTreeMap<String, String>,
}

struct Tables<'a> {
    counters: Table<'a, &'static str, i64>,
    topics: Table<'a, u128, &'static [u8]>,
    bounds: Table<'a, (u128, i32), (i64, i64)>,
    batches: Table<'a, Key, &'static [u8]>,
    max_timestamps: Table<'a, Key, i64>,
    producers: Table<'a, Key, ProducerRow>,
    group_records: Table<'a, &'static [u8], &'static [u8]>,
}

/// Stores the changes in one durable transaction, and returns its number.
pub(super) fn commit(database: &Database, changes: Vec<Change>) -> Result<i64, Fault> {
    let transaction = database.begin_write()?;
    let mut tables = Tables {
        counters: transaction.open_table(COUNTERS)?,
        topics: transaction.open_table(TOPICS)?,
        bounds: transaction.open_table(BOUNDS)?,
        batches: transaction.open_table(BATCHES)?,
        max_timestamps: transaction.open_table(MAX_TIMESTAMPS)?,
        producers: transaction.open_table(PRODUCERS)?,
        group_records: transaction.open_table(GROUP_RECORDS)?,
    };
    changes.into_iter().try_for_each(|change| tables.apply(change))?;
    let number = tables.counters.get(COMMIT_NUMBER)?.map_or(0, |last| last.value()) + 1;
    tables.counters.insert(COMMIT_NUMBER, number)?;
    drop(tables);
    transaction.commit()?;
    Ok(number)
}

impl Tables<'_> {
    fn apply(&mut self, change: Change) -> Result<(), Fault> {
        match change {
            Change::Topic(Topic { name, id, partitions, configs }) => {
                self.topics
                    .insert(number(id), &*to_json(&TopicRow { name, partitions, configs }))?;
            }
            Change::TopicDeleted(id) => {
                let id = number(id);
                let keys = (id, 0, 0)..=(id, i32::MAX, i64::MAX);
                self.topics.remove(id)?;
                self.bounds.retain_in((id, 0)..=(id, i32::MAX), |_, _| false)?;
                self.producers.retain_in(keys.clone(), |_, _| false)?;
                self.remove_batches(keys)?;
            }
            Change::Batch { partition, bounds, max_timestamp, bytes } => {
                self.batches.insert(key(partition, bounds.end - 1), &*bytes)?;
                self.max_timestamps.insert(key(partition, bounds.end - 1), max_timestamp)?;
                self.put_bounds(partition, bounds)?;
            }
            Change::StartMoved { partition, bounds } => {
                self.remove_batches(key(partition, 0)..=key(partition, bounds.start - 1))?;
                self.put_bounds(partition, bounds)?;
            }
            Change::Producer((partition, id), Some(Producer { last_use, epoch, batches })) => {
                let batches =
                    batches.iter().map(|sent| (sent.first_sequence, sent.count, sent.base_offset));
                self.producers.insert(key(partition, id), (last_use, epoch, batches.collect()))?;
            }
            Change::Producer((partition, id), None) => {
                self.producers.remove(key(partition, id))?;
            }
            Change::NextProducerId(id) => {
                self.counters.insert(NEXT_PRODUCER_ID, id)?;
            }
            Change::GroupRecords(records) => {
                for record in records {
                    let key = to_json(&record.key());
                    if record.is_tombstone() {
                        self.group_records.remove(&*key)?;
                    } else {
                        self.group_records.insert(&*key, &*to_json(&record))?;
                    }
                }
            }
        }
        Ok(())
    }

    fn put_bounds(&mut self, partition: PartitionId, bounds: Bounds) -> Result<(), Fault> {
        self.bounds
            .insert((number(partition.topic), partition.index), (bounds.start, bounds.end))?;
        Ok(())
    }

    fn remove_batches(&mut self, keys: RangeInclusive<Key>) -> Result<(), Fault> {
        self.batches.retain_in(keys.clone(), |_, _| false)?;
        Ok(self.max_timestamps.retain_in(keys, |_, _| false)?)
    }
}

pub(super) fn commit_number(transaction: &ReadTransaction) -> Result<i64, Fault> {
    counter(transaction, COMMIT_NUMBER)
}

pub(super) fn load(transaction: &ReadTransaction) -> Result<Ledger, Fault> {
    let mut catalog = Catalog::default();
    for row in transaction.open_table(TOPICS)?.iter()? {
        let (id, row) = row?;
        let TopicRow { name, partitions, configs } = from_json("a topic", row.value())?;
        let topic = Topic { name, id: uuid(id.value()), partitions, configs };
        catalog.check_new(&topic).map_err(|refusal| Fault::damaged(refusal.message))?;
        catalog.put(topic);
    }
    for row in transaction.open_table(BOUNDS)?.iter()? {
        let (key, row) = row?;
        let ((topic, index), (start, end)) = (key.value(), row.value());
        let partition = PartitionId { topic: uuid(topic), index };
        catalog.bounds(partition).map_err(|refusal| Fault::damaged(refusal.message))?;
        catalog.set_bounds(partition, Bounds { start, end });
    }
    let mut producers = Producers::default();
    for row in transaction.open_table(PRODUCERS)?.iter()? {
        let (key, row) = row?;
        let ((topic, index, id), (last_use, epoch, batches)) = (key.value(), row.value());
        let sent =
            |(first_sequence, count, base_offset)| Sent { first_sequence, count, base_offset };
        let producer =
            Producer { last_use, epoch, batches: batches.into_iter().map(sent).collect() };
        producers.insert((PartitionId { topic: uuid(topic), index }, id), producer);
    }
    Ok(Ledger::new(catalog, producers, counter(transaction, NEXT_PRODUCER_ID)?))
}

pub(super) fn group_records(transaction: &ReadTransaction) -> Result<Vec<Record>, Fault> {
    let table = transaction.open_table(GROUP_RECORDS)?;
    let records = table.iter()?.map(|row| from_json("a group's record", row?.1.value()));
    let mut records = records.collect::<Result<Vec<Record>, Fault>>()?;
    records.sort_by_cached_key(Record::key);
    Ok(records)
}

pub(super) fn scan_batches(
    transaction: &ReadTransaction,
    partition: PartitionId,
    from: i64,
    visit: Visit<'_, [u8]>,
) -> Result<(), Fault> {
    for row in
        transaction.open_table(BATCHES)?.range(key(partition, from)..=key(partition, i64::MAX))?
    {
        let (key, batch) = row?;
        if visit(key.value().2, batch.value()).is_break() {
            break;
        }
    }
    Ok(())
}

pub(super) fn scan_max_timestamps(
    transaction: &ReadTransaction,
    partition: PartitionId,
    from: i64,
    visit: Visit<'_, i64>,
) -> Result<(), Fault> {
    for row in transaction
        .open_table(MAX_TIMESTAMPS)?
        .range(key(partition, from)..=key(partition, i64::MAX))?
    {
        let (key, max_timestamp) = row?;
        if visit(key.value().2, &max_timestamp.value()).is_break() {
            break;
        }
    }
    Ok(())
}

fn counter(transaction: &ReadTransaction, name: &str) -> Result<i64, Fault> {
    let table = transaction.open_table(COUNTERS)?;
    let value = table.get(name)?.map(|row| row.value());
    value.ok_or_else(|| Fault::damaged(format!("the counter {name} is missing")))
}

fn key(partition: PartitionId, last: i64) -> Key {
    (number(partition.topic), partition.index, last)
}

fn number(id: Uuid) -> u128 {
    u128::from_be_bytes(id.0)
}

fn uuid(number: u128) -> Uuid {
    Uuid(number.to_be_bytes())
}

fn to_json(value: &impl Serialize) -> Vec<u8> {
    serde_json::to_vec(value).expect("rows hold only what JSON can say")
}

fn from_json<T: DeserializeOwned>(what: &str, bytes: &[u8]) -> Result<T, Fault> {
    serde_json::from_slice(bytes)
        .map_err(|error| Fault::damaged(format!("{what} is unreadable: {error}")))
}
