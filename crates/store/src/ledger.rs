//! Decides each write, for both kinds of store, and lists what must be kept of it.

use std::time::{SystemTime, UNIX_EPOCH};

use groupscope_coordinator::Record;
use groupscope_wire::{ErrorCode, Uuid};

use crate::catalog::Catalog;
use crate::producers::{Producer, ProducerKey, Producers};
use crate::{Appended, Batch, Bounds, PartitionId, Refusal, Topic};

/// In DeleteRecords, stands for the end of the partition.
const HIGH_WATERMARK: i64 = -1;

#[derive(Debug)]
pub(crate) struct Ledger {
    pub(crate) catalog: Catalog,
    producers: Producers,
    next_producer_id: i64,
    changes: Vec<Change>,
}

#[derive(Debug)]
pub(crate) enum Change {
    Topic(Topic),
    /// With its batches and producers.
    TopicDeleted(Uuid),
    /// The batch is the last of `bounds`.
    Batch {
        partition: PartitionId,
        bounds: Bounds,
        max_timestamp: i64,
        bytes: Vec<u8>,
    },
    /// Batches that lie wholly before the start can go.
    StartMoved {
        partition: PartitionId,
        bounds: Bounds,
    },
    Producer(ProducerKey, Option<Producer>),
    NextProducerId(i64),
    GroupRecords(Vec<Record>),
}

/// Where a new store's ids begin. A producer may outlive a store, and two with one id would have
/// their batches taken for each other's retries, so this is the time in microseconds and not 0.
pub(crate) fn first_producer_id() -> i64 {
    SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |since| since.as_micros() as i64)
}

impl Ledger {
    pub(crate) fn new(catalog: Catalog, producers: Producers, next_producer_id: i64) -> Self {
        Self { catalog, producers, next_producer_id, changes: Vec::new() }
    }

    pub(crate) fn take_changes(&mut self) -> Vec<Change> {
        std::mem::take(&mut self.changes)
    }

    pub(crate) fn create_topic(&mut self, topic: Topic) -> Result<(), Refusal> {
        self.catalog.check_new(&topic)?;
        self.put_topic(topic);
        Ok(())
    }

    pub(crate) fn grow_topic(&mut self, id: Uuid, partitions: i32) -> Result<(), Refusal> {
        self.catalog.check_growth(id, partitions)?;
        self.put_topic(Topic { partitions, ..self.catalog.topic(id)?.clone() });
        Ok(())
    }

    fn put_topic(&mut self, topic: Topic) {
        self.catalog.put(topic.clone());
        self.changes.push(Change::Topic(topic));
    }

    pub(crate) fn delete_topic(&mut self, id: Uuid) -> Result<(), Refusal> {
        self.catalog.topic(id)?;
        self.catalog.remove(id);
        self.producers.forget_topic(id);
        self.changes.push(Change::TopicDeleted(id));
        Ok(())
    }

    pub(crate) fn append(
        &mut self,
        partition: PartitionId,
        batch: Batch,
    ) -> Result<Appended, Refusal> {
        let Bounds { start, end: base_offset } = self.catalog.bounds(partition)?;
        let header = batch.header;
        if header.producer_id >= 0 {
            if let Some(base_offset) = self.producers.check(partition, &batch)? {
                return Ok(Appended { base_offset, log_start_offset: start });
            }
            let producer = self.producers.note(partition, &header, base_offset);
            self.changes.push(Change::Producer((partition, header.producer_id), Some(producer)));
            self.changes.extend(
                self.producers.forget_one_past_limit().map(|key| Change::Producer(key, None)),
            );
        }
        let bounds = Bounds { start, end: base_offset + i64::from(header.count) };
        self.catalog.set_bounds(partition, bounds);
        let bytes = batch.placed_at(base_offset);
        self.changes.push(Change::Batch {
            partition,
            bounds,
            max_timestamp: header.max_timestamp,
            bytes,
        });
        Ok(Appended { base_offset, log_start_offset: start })
    }

    pub(crate) fn delete_records(
        &mut self,
        partition: PartitionId,
        before: i64,
    ) -> Result<i64, Refusal> {
        let Bounds { start, end } = self.catalog.bounds(partition)?;
        let before = if before == HIGH_WATERMARK { end } else { before };
        if !(0..=end).contains(&before) {
            let message =
                format!("Cannot delete up to offset {before}: the partition ends at {end}.");
            return Err(Refusal::new(ErrorCode::OFFSET_OUT_OF_RANGE, message));
        }
        if before > start {
            let bounds = Bounds { start: before, end };
            self.catalog.set_bounds(partition, bounds);
            self.changes.push(Change::StartMoved { partition, bounds });
        }
        Ok(before.max(start))
    }

    pub(crate) fn new_producer_id(&mut self) -> i64 {
        self.next_producer_id += 1;
        self.changes.push(Change::NextProducerId(self.next_producer_id));
        self.next_producer_id - 1
    }

    pub(crate) fn write_group_records(&mut self, records: Vec<Record>) {
        if !records.is_empty() {
            self.changes.push(Change::GroupRecords(records));
        }
    }
}
