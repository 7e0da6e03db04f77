//! What readers see: the last commit that is durable.

use std::io;
use std::sync::{Arc, Condvar, Mutex, PoisonError};

use groupscope_wire::ErrorCode;
use redb::ReadTransaction;

use super::engine::guard;
use super::tables;
use crate::catalog::Catalog;
use crate::error::Fault;
use crate::reading::{Logs, Visit};
use crate::{PartitionId, Refusal, lock};

/// A snapshot dies when a commit fails, and the view that replaces it when one succeeds.
const READ_RETRIES: usize = 4;

pub(crate) struct Snapshot {
    pub(super) catalog: Catalog,
    /// None once the store is closed.
    pub(super) transaction: Option<ReadTransaction>,
}

pub(crate) struct Published {
    state: Mutex<State>,
    commit_ended: Condvar,
}

struct State {
    snapshot: Arc<Snapshot>,
    commits_begun: u64,
    commits_ended: u64,
}

impl Published {
    pub(super) fn new(snapshot: Snapshot) -> Self {
        let state = State { snapshot: Arc::new(snapshot), commits_begun: 0, commits_ended: 0 };
        Self { state: Mutex::new(state), commit_ended: Condvar::new() }
    }

    pub(crate) fn snapshot(&self) -> Arc<Snapshot> {
        Arc::clone(&lock(&self.state).snapshot)
    }

    /// If the commit in progress has spoilt the snapshot, waits for the one that it leaves.
    pub(crate) fn read<T>(
        &self,
        read: impl Fn(&Snapshot) -> Result<T, Refusal>,
    ) -> Result<T, Refusal> {
        for _ in 0..READ_RETRIES {
            match read(&self.snapshot()) {
                Err(refusal) if refusal.code == ErrorCode::KAFKA_STORAGE_ERROR => {
                    self.wait_for_commit()
                }
                result => return result,
            }
        }
        read(&self.snapshot())
    }

    fn wait_for_commit(&self) {
        let state = lock(&self.state);
        let begun = state.commits_begun;
        let waited = self.commit_ended.wait_while(state, |state| state.commits_ended < begun);
        drop(waited.unwrap_or_else(PoisonError::into_inner));
    }

    pub(super) fn replace(&self, snapshot: Snapshot) {
        // Named, so that it is dropped after the lock is released.
        let _old = std::mem::replace(&mut lock(&self.state).snapshot, Arc::new(snapshot));
    }

    pub(super) fn begin_commit(&self) {
        lock(&self.state).commits_begun += 1;
    }

    pub(super) fn end_commit(&self) {
        lock(&self.state).commits_ended += 1;
        self.commit_ended.notify_all();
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
