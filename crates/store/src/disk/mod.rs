//! The store in a data directory: one file, one writer thread, and a snapshot for readers.

mod directory;
mod engine;
mod medium;
mod overlay;
mod preamble;
mod session;
mod snapshot;
mod tables;
mod undo;
mod writer;

use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle, ThreadId};

pub(crate) use directory::open_file;
#[cfg(feature = "test-disk")]
pub(crate) use {engine::blank_file, medium::Medium};

use self::engine::Engine;
use self::snapshot::Published;
use self::writer::{LoadDone, Queue, Task};
use crate::error::Fault;
use crate::ledger::Ledger;
use crate::{Refusal, lock};

pub(crate) struct DiskStore {
    pub(crate) published: Arc<Published>,
    queue: Arc<Queue>,
    writer: Mutex<Option<JoinHandle<()>>>,
    writer_id: ThreadId,
}

impl DiskStore {
    pub(crate) fn open(file: Arc<dyn medium::Medium>) -> Result<Self, Fault> {
        let engine = Engine::open(file)?;
        let (published, queue) = (Arc::clone(&engine.published), Arc::new(Queue::default()));
        let writers_queue = Arc::clone(&queue);
        let writer = thread::Builder::new()
            .name("store".to_owned())
            .spawn(move || writer::run(&writers_queue, engine))?;
        Ok(Self {
            published,
            queue,
            writer_id: writer.thread().id(),
            writer: Mutex::new(Some(writer)),
        })
    }

    pub(crate) fn write<T: Send + 'static>(
        &self,
        decide: impl FnOnce(&mut Ledger) -> Result<T, Refusal> + Send + 'static,
        done: impl FnOnce(Result<T, Refusal>) + Send + 'static,
    ) {
        self.queue.push(Task::Write(Box::new(|ledger| {
            let decision = ledger.and_then(decide);
            Box::new(|committed| done(committed.and(decision)))
        })));
    }

    pub(crate) fn load_group_records(&self, done: LoadDone) {
        self.queue.push(Task::Load(done));
    }

    pub(crate) fn close(&self) {
        self.queue.push(Task::Close);
        if thread::current().id() != self.writer_id {
            // The lock is held meanwhile, so that a second caller waits too.
            let mut writer = lock(&self.writer);
            drop(writer.take().map(JoinHandle::join));
        }
    }
}

impl Drop for DiskStore {
    fn drop(&mut self) {
        self.close();
    }
}
