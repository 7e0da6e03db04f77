//! Cancels a commit that failed, however much of it reached the file.
//!
//! redb's header alone says which commit counts, and a commit overwrites nothing that the one before
//! needs. Without this, a commit whose sync failed could be read back from the system's cache and
//! taken for durable.

use std::io;
use std::sync::{Arc, Mutex};

use super::medium::Medium;
use super::preamble::PREAMBLE_BYTES;
use crate::lock;

pub(super) struct UndoableFile {
    file: Arc<dyn Medium>,
    /// The header as of the last sync, if it has been overwritten since.
    synced_header: Mutex<Option<Vec<u8>>>,
}

impl UndoableFile {
    pub(super) fn new(file: Arc<dyn Medium>) -> Self {
        Self { file, synced_header: Mutex::new(None) }
    }

    pub(super) fn undo(&self) -> io::Result<()> {
        if self.undo_on(&*self.file)? { self.sync() } else { Ok(()) }
    }

    /// Undoes on a copy of the file. Returns whether there was anything to undo.
    pub(super) fn undo_on(&self, copy: &dyn Medium) -> io::Result<bool> {
        let header = lock(&self.synced_header);
        header
            .as_ref()
            .map_or(Ok(false), |header| copy.write_at(PREAMBLE_BYTES, header).map(|()| true))
    }
}

impl Medium for UndoableFile {
    fn size(&self) -> io::Result<u64> {
        self.file.size()
    }

    fn read_at(&self, offset: u64, out: &mut [u8]) -> io::Result<()> {
        self.file.read_at(offset, out)
    }

    fn write_at(&self, offset: u64, data: &[u8]) -> io::Result<()> {
        let mut synced_header = lock(&self.synced_header);
        if offset == PREAMBLE_BYTES && synced_header.is_none() {
            let mut header = vec![0; data.len()];
            self.file.read_at(offset, &mut header)?;
            *synced_header = Some(header);
        }
        self.file.write_at(offset, data)
    }

    fn resize(&self, size: u64) -> io::Result<()> {
        self.file.resize(size)
    }

    fn sync(&self) -> io::Result<()> {
        self.file.sync()?;
        *lock(&self.synced_header) = None;
        Ok(())
    }
}
