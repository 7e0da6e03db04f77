//! One opening of the redb database that follows the preamble.

use std::sync::{Arc, PoisonError, RwLock};
use std::{fmt, io};

use redb::{BackendError, Builder, Database, StorageBackend};

use super::medium::Medium;
use super::preamble::PREAMBLE_BYTES;
use crate::error::Fault;

const CACHE_BYTES: usize = 32 << 20;

/// Dropping it closes the database cleanly.
pub(super) struct Session {
    pub(super) database: Database,
    backend: Backend,
}

/// Holds no file once the session has ended.
#[derive(Clone)]
struct Backend(Arc<RwLock<Option<Arc<dyn Medium>>>>);

impl Session {
    pub(super) fn open(file: Arc<dyn Medium>) -> Result<Self, Fault> {
        Self::open_with(Builder::new(), file)
    }

    /// Verifies the checksum of every page in use, even if the file was closed cleanly.
    pub(super) fn open_checked(file: Arc<dyn Medium>) -> Result<Self, Fault> {
        let mut builder = Builder::new();
        builder.set_check_integrity_on_open(true);
        Self::open_with(builder, file)
    }

    fn open_with(mut builder: Builder, file: Arc<dyn Medium>) -> Result<Self, Fault> {
        let backend = Backend(Arc::new(RwLock::new(Some(file))));
        let database = builder.set_cache_size(CACHE_BYTES).create_with_backend(backend.clone())?;
        Ok(Self { database, backend })
    }

    /// Ends the session without touching the file again. Its readers get errors from now on.
    pub(super) fn abandon(self) {
        self.backend.let_go();
    }
}

impl Backend {
    fn with_file<T>(
        &self,
        work: impl FnOnce(&dyn Medium) -> io::Result<T>,
    ) -> Result<T, BackendError> {
        let file = self.0.read().unwrap_or_else(PoisonError::into_inner);
        Ok(work(file.as_deref().ok_or_else(|| io::Error::other("the file has been let go"))?)?)
    }

    fn let_go(&self) {
        *self.0.write().unwrap_or_else(PoisonError::into_inner) = None;
    }
}

impl StorageBackend for Backend {
    fn len(&self) -> Result<u64, BackendError> {
        self.with_file(|file| Ok(file.size()?.saturating_sub(PREAMBLE_BYTES)))
    }

    fn read(&self, offset: u64, out: &mut [u8]) -> Result<(), BackendError> {
        self.with_file(|file| file.read_at(offset.saturating_add(PREAMBLE_BYTES), out))
    }

    fn write(&self, offset: u64, data: &[u8]) -> Result<(), BackendError> {
        self.with_file(|file| file.write_at(offset.saturating_add(PREAMBLE_BYTES), data))
    }

    fn set_len(&self, len: u64) -> Result<(), BackendError> {
        self.with_file(|file| file.resize(len.saturating_add(PREAMBLE_BYTES)))
    }

    fn sync_data(&self) -> Result<(), BackendError> {
        self.with_file(|file| file.sync())
    }

    fn close(&self) -> Result<(), BackendError> {
        // A reader may keep the backend alive, and the directory must not wait for it.
        self.let_go();
        Ok(())
    }
}

impl fmt::Debug for Backend {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Backend")
    }
}
