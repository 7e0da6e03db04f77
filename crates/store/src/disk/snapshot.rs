//! What readers see: the last commit that is durable.

use std::io;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};

use groupscope_wire::ErrorCode;
use redb::ReadTransaction;

use super::engine::guard;
use super::tables;
use crate::catalog::Catalog;
use crate::error::Fault;
use crate::reading::{Logs, Visit};
use crate::{PartitionId, Refusal, lock};

pub(crate) struct Snapshot {
    pub(super) catalog: Catalog,
    /// None once the store is closed.
    pub(super) transaction: Option<ReadTransaction>,
}

pub(crate) struct Published {
    state: Mutex<State>,
    changed: Condvar,
}

struct State {
    snapshot: Arc<Snapshot>,
    is_committing: bool,
    /// The next commit waits for these, so that it cannot spoil their second try as well.
    retrying_readers: usize,
}

impl Published {
    pub(super) fn new(snapshot: Snapshot) -> Self {
        let state =
            State { snapshot: Arc::new(snapshot), is_committing: false, retrying_readers: 0 };
        Self { state: Mutex::new(state), changed: Condvar::new() }
    }

    pub(crate) fn snapshot(&self) -> Arc<Snapshot> {
        Arc::clone(&lock(&self.state).snapshot)
    }

    /// A commit that fails spoils the snapshot, as does the first to succeed after it. A read that
    /// meets either tries again between commits.
    pub(crate) fn read<T>(
        &self,
        read: impl Fn(&Snapshot) -> Result<T, Refusal>,
    ) -> Result<T, Refusal> {
        match read(&self.snapshot()) {
            Err(refusal) if refusal.code == ErrorCode::KAFKA_STORAGE_ERROR => {}
            result => return result,
        }
        lock(&self.state).retrying_readers += 1;
        let snapshot = Arc::clone(&self.wait_while(|state| state.is_committing).snapshot);
        let result = read(&snapshot);
        lock(&self.state).retrying_readers -= 1;
        self.changed.notify_all();
        result
    }

    pub(super) fn replace(&self, snapshot: Snapshot) {
        // Named, so that it is dropped after the lock is released.
        let _old = std::mem::replace(&mut lock(&self.state).snapshot, Arc::new(snapshot));
    }

    pub(super) fn begin_commit(&self) {
        self.wait_while(|state| state.retrying_readers > 0).is_committing = true;
    }

    pub(super) fn end_commit(&self) {
        lock(&self.state).is_committing = false;
        self.changed.notify_all();
    }

    fn wait_while(&self, condition: impl FnMut(&mut State) -> bool) -> MutexGuard<'_, State> {
        self.changed
            .wait_while(lock(&self.state), condition)
            .unwrap_or_else(PoisonError::into_inner)
    }
}

impl Snapshot {
    pub(super) fn transaction(&self) -> Result<&ReadTransaction, Fault> {
        self.transaction.as_ref().ok_or_else(|| Fault::Io(io::Error::other("it has been closed")))
    }
}

impl Logs for Snapshot {
    fn catalog(&self) -> &Catalog {
        &self.catalog
    }

    fn scan_batches(
        &self,
        partition: PartitionId,
        from: i64,
        visit: Visit<'_, [u8]>,
    ) -> Result<(), Fault> {
        guard(|| tables::scan_batches(self.transaction()?, partition, from, visit))
    }

    fn scan_max_timestamps(
        &self,
        partition: PartitionId,
        from: i64,
        visit: Visit<'_, i64>,
    ) -> Result<(), Fault> {
        guard(|| tables::scan_max_timestamps(self.transaction()?, partition, from, visit))
    }
}
