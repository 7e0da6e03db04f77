//! One opening of the redb database that follows the preamble.

use std::sync::{Arc, Mutex, PoisonError, RwLock};
use std::{fmt, io};

use redb::{BackendError, Builder, Database, StorageBackend};

use super::medium::Medium;
use super::preamble::PREAMBLE_BYTES;
use crate::error::Fault;
use crate::lock;

const CACHE_BYTES: usize = 32 << 20;

/// Dropping it closes the database cleanly.
pub(super) struct Session {
    pub(super) database: Database,
    link: Arc<Link>,
}

/// redb's header as of the last sync. The header alone says which commit counts, so writing this
/// back cancels a failed commit, however much of it reached the file.
pub(super) struct Undo(Vec<u8>);

struct Link {
    /// None once the session is abandoned.
    file: RwLock<Option<Arc<dyn Medium>>>,
    undo: Mutex<Option<Undo>>,
}

struct Backend(Arc<Link>);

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
        let link = Arc::new(Link { file: RwLock::new(Some(file)), undo: Mutex::new(None) });
        let database =
            builder.set_cache_size(CACHE_BYTES).create_with_backend(Backend(Arc::clone(&link)))?;
        Ok(Self { database, link })
    }

    /// Ends the session without touching the file again. Its readers get errors from now on.
    pub(super) fn abandon(self) -> Option<Undo> {
        *self.link.file.write().unwrap_or_else(PoisonError::into_inner) = None;
        lock(&self.link.undo).take()
    }
}

impl Undo {
    pub(super) fn apply(&self, file: &dyn Medium) -> io::Result<()> {
        file.write_at(PREAMBLE_BYTES, &self.0)?;
        file.sync()
    }
}

impl Backend {
    fn with_file<T>(
        &self,
        work: impl FnOnce(&dyn Medium) -> io::Result<T>,
    ) -> Result<T, BackendError> {
        let file = self.0.file.read().unwrap_or_else(PoisonError::into_inner);
        Ok(work(file.as_deref().ok_or_else(|| io::Error::other("the file has been let go"))?)?)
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
        self.with_file(|file| {
            let mut undo = lock(&self.0.undo);
            if offset == 0 && undo.is_none() {
                let mut header = vec![0; data.len()];
                file.read_at(PREAMBLE_BYTES, &mut header)?;
                *undo = Some(Undo(header));
            }
            file.write_at(offset.saturating_add(PREAMBLE_BYTES), data)
        })
    }

    fn set_len(&self, len: u64) -> Result<(), BackendError> {
        self.with_file(|file| file.resize(len.saturating_add(PREAMBLE_BYTES)))
    }

    fn sync_data(&self) -> Result<(), BackendError> {
        self.with_file(|file| file.sync())?;
        *lock(&self.0.undo) = None;
        Ok(())
    }

    fn close(&self) -> Result<(), BackendError> {
        // A reader may keep the backend alive, and the directory must not wait for it.
        *self.0.file.write().unwrap_or_else(PoisonError::into_inner) = None;
        Ok(())
    }
}

impl fmt::Debug for Backend {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Backend")
    }
}
