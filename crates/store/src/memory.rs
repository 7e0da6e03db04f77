//! The store that keeps everything in memory, and drops its oldest batches past a cap.

use std::collections::{BTreeMap, VecDeque};
use std::sync::{Mutex, MutexGuard};

use groupscope_coordinator::{Record, RecordKey};
use groupscope_wire::ErrorCode;

use crate::catalog::Catalog;
use crate::error::Fault;
use crate::ledger::{Change, Ledger, first_producer_id};
use crate::producers::Producers;
use crate::reading::{Logs, Visit};
use crate::{Appended, Batch, PartitionId, Refusal, call_back, lock};

/// About what it costs to keep track of a batch. It counts against the cap.
const BATCH_OVERHEAD_BYTES: u64 = 128;

pub(crate) struct MemoryStore(Mutex<State>);

pub(crate) struct State {
    pub(crate) ledger: Ledger,
    pub(crate) has_dropped_records: bool,
    logs: BTreeMap<PartitionId, VecDeque<Held>>,
    /// The partition and last offset of every batch, oldest first.
    arrivals: BTreeMap<u64, (PartitionId, i64)>,
    held_bytes: u64,
    cap_bytes: u64,
    group_records: BTreeMap<RecordKey, Record>,
    is_closed: bool,
    callbacks: VecDeque<Box<dyn FnOnce() + Send>>,
    is_calling_back: bool,
}

struct Held {
    arrival: u64,
    last_offset: i64,
    max_timestamp: i64,
    bytes: Box<[u8]>,
}

impl MemoryStore {
    pub(crate) fn new(cap_bytes: u64) -> Self {
        Self(Mutex::new(State {
            ledger: Ledger::new(Catalog::default(), Producers::default(), first_producer_id()),
            has_dropped_records: false,
            logs: BTreeMap::new(),
            arrivals: BTreeMap::new(),
            held_bytes: 0,
            cap_bytes,
            group_records: BTreeMap::new(),
            is_closed: false,
            callbacks: VecDeque::new(),
            is_calling_back: false,
        }))
    }

    pub(crate) fn state(&self) -> MutexGuard<'_, State> {
        lock(&self.0)
    }

    pub(crate) fn close(&self) {
        self.state().is_closed = true;
    }

    pub(crate) fn submit<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut State) -> Result<T, Refusal>,
        done: impl FnOnce(Result<T, Refusal>) + Send + 'static,
    ) {
        let mut state = self.state();
        let result = if state.is_closed { Err(Refusal::closed()) } else { work(&mut state) };
        state.keep_changes();
        state.callbacks.push_back(Box::new(|| done(result)));
        // One caller at a time runs everyone's callbacks, which keeps them in order without the lock.
        if std::mem::replace(&mut state.is_calling_back, true) {
            return;
        }
        while let Some(callback) = state.callbacks.pop_front() {
            drop(state);
            call_back(callback);
            state = self.state();
        }
        state.is_calling_back = false;
    }
}

impl State {
    pub(crate) fn append(
        &mut self,
        partition: PartitionId,
        batch: Batch,
    ) -> Result<Appended, Refusal> {
        if cost(batch.size()) > self.cap_bytes {
            let message = format!(
                "A batch of {} bytes cannot fit in the memory limit of {}.",
                batch.size(),
                self.cap_bytes
            );
            return Err(Refusal::new(ErrorCode::MESSAGE_TOO_LARGE, message));
        }
        let Appended { base_offset, .. } = self.ledger.append(partition, batch)?;
        self.keep_changes();
        while self.held_bytes > self.cap_bytes
            && let Some(&(oldest, last_offset)) = self.arrivals.values().next()
        {
            self.ledger.delete_records(oldest, last_offset + 1)?;
            self.keep_changes();
            self.has_dropped_records = true;
        }
        Ok(Appended { base_offset, log_start_offset: self.ledger.catalog.bounds(partition)?.start })
    }

    pub(crate) fn group_records(&self) -> Vec<Record> {
        self.group_records.values().cloned().collect()
    }

    fn keep_changes(&mut self) {
        for change in self.ledger.take_changes() {
            match change {
                Change::Batch { partition, bounds, max_timestamp, bytes } => {
                    let arrival =
                        self.arrivals.last_key_value().map_or(0, |(latest, _)| latest + 1);
                    let held = Held {
                        arrival,
                        last_offset: bounds.end - 1,
                        max_timestamp,
                        bytes: bytes.into(),
                    };
                    self.held_bytes += cost(held.bytes.len());
                    self.arrivals.insert(arrival, (partition, held.last_offset));
                    self.logs.entry(partition).or_default().push_back(held);
                }
                Change::StartMoved { partition, bounds } => {
                    self.drop_before(partition, bounds.start)
                }
                Change::TopicDeleted(topic) => {
                    let partitions =
                        PartitionId { topic, index: 0 }..=PartitionId { topic, index: i32::MAX };
                    while let Some((&partition, _)) = self.logs.range(partitions.clone()).next() {
                        self.drop_before(partition, i64::MAX);
                    }
                }
                Change::GroupRecords(records) => {
                    for record in records {
                        if record.is_tombstone() {
                            self.group_records.remove(&record.key());
                        } else {
                            self.group_records.insert(record.key(), record);
                        }
                    }
                }
                // The ledger's own copy is the only one.
                Change::Topic(_) | Change::Producer(..) | Change::NextProducerId(_) => {}
            }
        }
    }

    fn drop_before(&mut self, partition: PartitionId, start: i64) {
        let Some(log) = self.logs.get_mut(&partition) else { return };
        for held in log.drain(..log.partition_point(|held| held.last_offset < start)) {
            self.held_bytes -= cost(held.bytes.len());
            self.arrivals.remove(&held.arrival);
        }
        if log.is_empty() {
            self.logs.remove(&partition);
        } else if log.len() < log.capacity() / 4 {
            log.shrink_to_fit();
        }
    }

    fn held_from(&self, partition: PartitionId, from: i64) -> impl Iterator<Item = &Held> {
        let log = self.logs.get(&partition).into_iter();
        log.flat_map(move |log| log.range(log.partition_point(|held| held.last_offset < from)..))
    }
}

impl Logs for State {
    fn catalog(&self) -> &Catalog {
        &self.ledger.catalog
    }

    fn scan_batches(
        &self,
        partition: PartitionId,
        from: i64,
        visit: Visit<'_, [u8]>,
    ) -> Result<(), Fault> {
        let _ = self
            .held_from(partition, from)
            .try_for_each(|held| visit(held.last_offset, &held.bytes));
        Ok(())
    }

    fn scan_max_timestamps(
        &self,
        partition: PartitionId,
        from: i64,
        visit: Visit<'_, i64>,
    ) -> Result<(), Fault> {
        let _ = self
            .held_from(partition, from)
            .try_for_each(|held| visit(held.last_offset, &held.max_timestamp));
        Ok(())
    }
}

fn cost(batch_bytes: usize) -> u64 {
    batch_bytes as u64 + BATCH_OVERHEAD_BYTES
}
