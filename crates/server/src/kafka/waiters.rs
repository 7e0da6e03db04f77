//! The fetches that wait, by partition, so that a write wakes only those that want it.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use groupscope_store::PartitionId;
use tokio::sync::Notify;

type Alarms = BTreeMap<(PartitionId, u64), Arc<Notify>>;

#[derive(Default)]
pub(crate) struct Waiters {
    alarms: Mutex<Alarms>,
    next_id: AtomicU64,
}

/// Leaves the list when it is dropped.
pub(super) struct Waiter<'a> {
    waiters: &'a Waiters,
    id: u64,
    partitions: Vec<PartitionId>,
    alarm: Arc<Notify>,
}

impl Waiters {
    pub(super) fn add(&self, partitions: Vec<PartitionId>) -> Waiter<'_> {
        let (id, alarm) = (self.next_id.fetch_add(1, Ordering::Relaxed), Arc::new(Notify::new()));
        self.alarms().extend(partitions.iter().map(|it| ((*it, id), Arc::clone(&alarm))));
        Waiter { waiters: self, id, partitions, alarm }
    }

    pub(super) fn wake(&self, partition: PartitionId) {
        let alarms = self.alarms();
        alarms.range((partition, 0)..=(partition, u64::MAX)).for_each(|(_, it)| it.notify_one());
    }

    pub(crate) fn wake_all(&self) {
        self.alarms().values().for_each(|alarm| alarm.notify_one());
    }

    fn alarms(&self) -> MutexGuard<'_, Alarms> {
        self.alarms.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Waiter<'_> {
    /// Ends at once if there was a write since the last time.
    pub(super) async fn woken(&self) {
        self.alarm.notified().await;
    }
}

impl Drop for Waiter<'_> {
    fn drop(&mut self) {
        let mut alarms = self.waiters.alarms();
        for partition in &self.partitions {
            alarms.remove(&(*partition, self.id));
        }
    }
}
