//! Topics, record batches, producers' sequences and groups' records, in memory or in a data directory.
//!
//! A [`Store`] takes writes at once and reports each through a callback when it is durable. Reads
//! see only durable writes. `docs/storage.md` gives the limits and the format.

mod batch;
mod catalog;
mod disk;
mod error;
mod ledger;
mod memory;
mod producers;
mod reading;
mod store;
#[cfg(feature = "test-disk")]
mod test_disk;
mod types;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Mutex, MutexGuard, PoisonError};

pub use batch::{Batch, Sequence};
pub use error::{OpenError, Refusal};
pub use store::Store;
#[cfg(feature = "test-disk")]
pub use test_disk::{Syncs, TestDisk};
pub use types::{Appended, Bounds, Fetched, Found, PartitionId, Seek, Topic};

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Runs a caller's callback. Its panic must not cost other callers their answers.
fn call_back(callback: impl FnOnce()) {
    drop(catch_unwind(AssertUnwindSafe(callback)));
}
