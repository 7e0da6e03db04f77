//! The one face of both kinds of store.

use std::path::Path;
use std::sync::Arc;

use groupscope_coordinator::Record;
use groupscope_wire::Uuid;

use crate::catalog::Catalog;
use crate::disk::{self, DiskStore};
use crate::ledger::Ledger;
use crate::memory::MemoryStore;
use crate::reading::{self, Candidates, Logs};
use crate::{
    Appended, Batch, Bounds, Fetched, Found, OpenError, PartitionId, Refusal, Seek, Topic,
};

/// A handle on a store. Dropping the last one closes it.
///
/// A write returns at once. Writes are applied in the order of the calls, and each one's `done` is
/// called in that order, once it is durable and visible to reads. That may be on another thread or
/// before the call returns. No lock is held, so `done` may use the store, but later callbacks wait for it.
#[derive(Clone)]
pub struct Store(Arc<Kind>);

enum Kind {
    Memory(Box<MemoryStore>),
    Disk(DiskStore),
}

impl Store {
    /// Past `cap_bytes` of batches in all, the oldest are dropped.
    pub fn in_memory(cap_bytes: u64) -> Self {
        Self(Arc::new(Kind::Memory(Box::new(MemoryStore::new(cap_bytes)))))
    }

    /// Opens the store in `dir`, and creates either if it is missing. A directory that is refused is not changed.
    pub fn open(dir: &Path) -> Result<Self, OpenError> {
        let store = disk::open_file(dir).and_then(|file| DiskStore::open(Arc::new(file)));
        Ok(Self(Arc::new(Kind::Disk(store.map_err(|fault| OpenError::new(dir, fault))?))))
    }

    #[cfg(feature = "test-disk")]
    pub fn on_test_disk(disk: &crate::TestDisk) -> Result<Self, OpenError> {
        let store = disk.open_file().and_then(|file| DiskStore::open(Arc::new(file)));
        Ok(Self(Arc::new(Kind::Disk(
            store.map_err(|fault| OpenError::new(Path::new("test disk"), fault))?,
        ))))
    }

    pub fn is_on_disk(&self) -> bool {
        matches!(*self.0, Kind::Disk(_))
    }

    /// Finishes the queued writes, then releases the directory. Later writes are refused.
    /// From within a callback it cannot wait, and only begins this.
    pub fn close(&self) {
        match &*self.0 {
            Kind::Memory(store) => store.close(),
            Kind::Disk(store) => store.close(),
        }
    }

    /// The caller checks the topic's name.
    pub fn create_topic(
        &self,
        topic: Topic,
        done: impl FnOnce(Result<(), Refusal>) + Send + 'static,
    ) {
        self.write(|ledger| ledger.create_topic(topic), done);
    }

    /// `partitions` is the new total.
    pub fn grow_topic(
        &self,
        id: Uuid,
        partitions: i32,
        done: impl FnOnce(Result<(), Refusal>) + Send + 'static,
    ) {
        self.write(move |ledger| ledger.grow_topic(id, partitions), done);
    }

    /// Leaves groups' offsets alone: their coordinators delete those.
    pub fn delete_topic(&self, id: Uuid, done: impl FnOnce(Result<(), Refusal>) + Send + 'static) {
        self.write(move |ledger| ledger.delete_topic(id), done);
    }

    pub fn append(
        &self,
        partition: PartitionId,
        batch: Batch,
        done: impl FnOnce(Result<Appended, Refusal>) + Send + 'static,
    ) {
        match &*self.0 {
            Kind::Memory(store) => store.submit(|state| state.append(partition, batch), done),
            Kind::Disk(store) => store.write(move |ledger| ledger.append(partition, batch), done),
        }
    }

    /// Moves the partition's start up to `before`, or to its end for -1. `done` is given the start.
    pub fn delete_records(
        &self,
        partition: PartitionId,
        before: i64,
        done: impl FnOnce(Result<i64, Refusal>) + Send + 'static,
    ) {
        self.write(move |ledger| ledger.delete_records(partition, before), done);
    }

    pub fn new_producer_id(&self, done: impl FnOnce(Result<i64, Refusal>) + Send + 'static) {
        self.write(|ledger| Ok(ledger.new_producer_id()), done);
    }

    /// Stores all of the records or none.
    pub fn write_group_records(
        &self,
        records: Vec<Record>,
        done: impl FnOnce(Result<(), Refusal>) + Send + 'static,
    ) {
        let write = |ledger: &mut Ledger| {
            ledger.write_group_records(records);
            Ok(())
        };
        self.write(write, done);
    }

    /// The last record of each key that is not a tombstone, in the order of the keys. It takes its turn among the writes.
    pub fn load_group_records(
        &self,
        done: impl FnOnce(Result<Vec<Record>, Refusal>) + Send + 'static,
    ) {
        match &*self.0 {
            Kind::Memory(store) => store.submit(|state| Ok(state.group_records()), done),
            Kind::Disk(store) => store.load_group_records(Box::new(done)),
        }
    }

    /// In the order of their names. Never waits for the disk.
    pub fn topics(&self) -> Vec<Topic> {
        self.with_catalog(Catalog::topics)
    }

    /// Never waits for the disk.
    pub fn topic(&self, name: &str) -> Option<Topic> {
        self.with_catalog(|catalog| catalog.named(name).cloned())
    }

    /// Never waits for the disk.
    pub fn bounds(&self, partition: PartitionId) -> Option<Bounds> {
        self.with_catalog(|catalog| catalog.bounds(partition).ok())
    }

    /// What [`Self::create_topic`] would answer now, for a request that only validates.
    pub fn check_new_topic(&self, topic: &Topic) -> Result<(), Refusal> {
        self.with_catalog(|catalog| catalog.check_new(topic))
    }

    /// What [`Self::grow_topic`] would answer now, for a request that only validates.
    pub fn check_growth(&self, id: Uuid, partitions: i32) -> Result<(), Refusal> {
        self.with_catalog(|catalog| catalog.check_growth(id, partitions))
    }

    /// The batches from the one that holds `offset`, as many as fit in `max_bytes`. With `at_least_one`, the first need not fit.
    pub fn read(
        &self,
        partition: PartitionId,
        offset: i64,
        max_bytes: usize,
        at_least_one: bool,
    ) -> Result<Fetched, Refusal> {
        self.with_logs(|logs| reading::read(logs, partition, offset, max_bytes, at_least_one))
    }

    pub fn find_time(&self, partition: PartitionId, seek: Seek) -> Result<Option<Found>, Refusal> {
        self.with_logs(|logs| Candidates::gather(logs, partition, seek))?.find()
    }

    /// Whether the memory cap has ever cost a record.
    pub fn has_dropped_records(&self) -> bool {
        match &*self.0 {
            Kind::Memory(store) => store.state().has_dropped_records,
            Kind::Disk(_) => false,
        }
    }

    fn write<T: Send + 'static>(
        &self,
        decide: impl FnOnce(&mut Ledger) -> Result<T, Refusal> + Send + 'static,
        done: impl FnOnce(Result<T, Refusal>) + Send + 'static,
    ) {
        match &*self.0 {
            Kind::Memory(store) => store.submit(|state| decide(&mut state.ledger), done),
            Kind::Disk(store) => store.write(decide, done),
        }
    }

    fn with_catalog<T>(&self, look: impl FnOnce(&Catalog) -> T) -> T {
        match &*self.0 {
            Kind::Memory(store) => look(store.state().catalog()),
            Kind::Disk(store) => look(store.published.snapshot().catalog()),
        }
    }

    fn with_logs<T>(&self, read: impl Fn(&dyn Logs) -> Result<T, Refusal>) -> Result<T, Refusal> {
        match &*self.0 {
            Kind::Memory(store) => read(&*store.state()),
            Kind::Disk(store) => store.published.read(|snapshot| read(snapshot)),
        }
    }
}

impl std::fmt::Debug for Store {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Store").field("is_on_disk", &self.is_on_disk()).finish_non_exhaustive()
    }
}
