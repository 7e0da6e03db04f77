//! A disk in memory that fills up and loses power.

use std::io;
use std::sync::{Arc, Mutex, MutexGuard};

use crate::disk::{Medium, blank_file};
use crate::error::Fault;
use crate::lock;

const SECTOR_BYTES: usize = 512;

/// Holds one store's file. A write outlives a power cut for certain only once it is synced.
#[derive(Clone, Default)]
pub struct TestDisk(Arc<Mutex<State>>);

#[derive(Default)]
struct State {
    /// What reads see.
    cached: Vec<u8>,
    durable: Vec<u8>,
    unsynced: Vec<Operation>,
    capacity: Option<u64>,
    /// The writes, resizes and syncs that are left before the power goes.
    operations_left: Option<u64>,
    has_lost_power: bool,
    syncs: Syncs,
    sync_count: u64,
    is_in_use: bool,
}

/// What a [`TestDisk`] does when it is asked to sync.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Syncs {
    #[default]
    Work,
    /// Report success and do nothing. This shows that a test would notice a missing sync.
    Lie,
    /// Report failure. As on Linux, the writes stay readable, and no later sync stores them.
    Fail,
}

enum Operation {
    Write { offset: usize, data: Vec<u8> },
    Resize(usize),
}

impl TestDisk {
    pub fn new() -> Self {
        Self::default()
    }

    /// Returns what a restart would find. The seed chooses which unsynced writes are kept, dropped or
    /// torn between sectors. This disk fails from now on.
    pub fn power_cut(&self, seed: u64) -> Self {
        let mut state = lock(&self.0);
        state.has_lost_power = true;
        let mut random = fastrand::Rng::with_seed(seed);
        // Losing nothing, or one write among many, is as much a test as losing all.
        let loss_percent = [0, 5, 50, 100][random.u8(..4) as usize];
        let mut found = state.durable.clone();
        for operation in &state.unsynced {
            let is_lost = random.u8(..100) < loss_percent;
            match operation {
                _ if !is_lost => operation.apply(&mut found),
                Operation::Write { offset, data } if loss_percent < 100 && random.bool() => {
                    let (head, rest) =
                        data.split_at(data.len().min(SECTOR_BYTES - offset % SECTOR_BYTES));
                    let mut at = *offset;
                    for sector in std::iter::once(head).chain(rest.chunks(SECTOR_BYTES)) {
                        if random.bool() {
                            write_within(&mut found, at, sector);
                        }
                        at += sector.len();
                    }
                }
                _ => {}
            }
        }
        let restarted = State {
            cached: found.clone(),
            durable: found,
            capacity: state.capacity,
            ..State::default()
        };
        Self(Arc::new(Mutex::new(restarted)))
    }

    /// Lets this many more writes, resizes and syncs through, and then fails as if the power had gone.
    /// It puts a later [`Self::power_cut`] in the middle of a commit.
    pub fn fail_after(&self, operations: u64) {
        lock(&self.0).operations_left = Some(operations);
    }

    /// A write that ends past this many bytes fails as on a full disk, so `Some(0)` fails them all.
    pub fn set_capacity(&self, bytes: Option<u64>) {
        lock(&self.0).capacity = bytes;
    }

    pub fn set_syncs(&self, syncs: Syncs) {
        lock(&self.0).syncs = syncs;
    }

    pub fn sync_count(&self) -> u64 {
        lock(&self.0).sync_count
    }

    pub(crate) fn open_file(&self) -> Result<TestFile, Fault> {
        let mut state = self.powered()?;
        if state.is_in_use {
            return Err(Fault::InUse);
        }
        if state.cached.is_empty() {
            let blank = blank_file()?;
            state.check_room(blank.len() as u64)?;
            (state.cached, state.durable) = (blank.clone(), blank);
        }
        state.is_in_use = true;
        Ok(TestFile(self.clone()))
    }

    fn powered(&self) -> io::Result<MutexGuard<'_, State>> {
        let state = lock(&self.0);
        if state.has_lost_power {
            Err(io::Error::other("the disk has lost power"))
        } else {
            Ok(state)
        }
    }

    fn begin_operation(&self) -> io::Result<MutexGuard<'_, State>> {
        let mut state = lock(&self.0);
        state.has_lost_power |= state.operations_left == Some(0);
        state.operations_left = state.operations_left.map(|left| left.saturating_sub(1));
        drop(state);
        self.powered()
    }
}

pub(crate) struct TestFile(TestDisk);

impl Medium for TestFile {
    fn size(&self) -> io::Result<u64> {
        Ok(self.0.powered()?.cached.len() as u64)
    }

    fn read_at(&self, offset: u64, out: &mut [u8]) -> io::Result<()> {
        let state = self.0.powered()?;
        let bytes = state.cached.get(offset as usize..).and_then(|rest| rest.get(..out.len()));
        out.copy_from_slice(bytes.ok_or(io::ErrorKind::UnexpectedEof)?);
        Ok(())
    }

    fn write_at(&self, offset: u64, data: &[u8]) -> io::Result<()> {
        let mut state = self.0.begin_operation()?;
        state.check_room(offset + data.len() as u64)?;
        state.perform(Operation::Write { offset: offset as usize, data: data.to_vec() });
        Ok(())
    }

    /// Takes no room, as with a sparse file.
    fn resize(&self, size: u64) -> io::Result<()> {
        self.0.begin_operation()?.perform(Operation::Resize(size as usize));
        Ok(())
    }

    fn sync(&self) -> io::Result<()> {
        let state = &mut *self.0.begin_operation()?;
        state.sync_count += 1;
        match state.syncs {
            Syncs::Work => {
                state.unsynced.drain(..).for_each(|operation| operation.apply(&mut state.durable))
            }
            Syncs::Lie => {}
            Syncs::Fail => {
                state.unsynced.retain(|operation| matches!(operation, Operation::Resize(_)));
                return Err(io::Error::other("the disk could not sync"));
            }
        }
        Ok(())
    }
}

impl Drop for TestFile {
    fn drop(&mut self) {
        lock(&self.0.0).is_in_use = false;
    }
}

impl State {
    fn check_room(&self, end: u64) -> io::Result<()> {
        if self.capacity.is_some_and(|capacity| end > capacity) {
            Err(io::ErrorKind::StorageFull.into())
        } else {
            Ok(())
        }
    }

    fn perform(&mut self, operation: Operation) {
        operation.apply(&mut self.cached);
        self.unsynced.push(operation);
    }
}

impl Operation {
    fn apply(&self, file: &mut Vec<u8>) {
        match self {
            Self::Write { offset, data } => write_within(file, *offset, data),
            Self::Resize(size) if *size <= file.len() => file.truncate(*size),
            Self::Resize(size) => file.append(&mut vec![0; size - file.len()]),
        }
    }
}

/// What lies past the end is lost with the resize that made room for it.
fn write_within(file: &mut [u8], offset: usize, data: &[u8]) {
    if let Some(room) = file.get_mut(offset..) {
        let length = room.len().min(data.len());
        room[..length].copy_from_slice(&data[..length]);
    }
}

impl std::fmt::Debug for TestDisk {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("TestDisk").field("sync_count", &self.sync_count()).finish_non_exhaustive()
    }
}
