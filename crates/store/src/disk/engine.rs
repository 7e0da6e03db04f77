//! Commits the ledger's changes, and recovers when a commit fails.
//!
//! After one failed write redb refuses everything until it is opened again, and opening it writes.
//! So that reads go on while the disk is full, they are then served by a *view*: the database opened
//! on an overlay, which keeps those writes in memory. A view also inspects the file at the start.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use groupscope_coordinator::Record;
use redb::ReadableDatabase;

use super::medium::Medium;
use super::overlay::Overlay;
use super::session::Session;
use super::snapshot::{Published, Snapshot};
use super::undo::UndoableFile;
use super::{preamble, tables};
use crate::Refusal;
use crate::error::Fault;
use crate::ledger::{Change, Ledger, first_producer_id};

pub(super) struct Engine {
    pub(super) published: Arc<Published>,
    /// None while the file cannot even be read.
    ledger: Option<Ledger>,
    /// None from a failed commit until the next attempt.
    writable: Option<Session>,
    /// Behind the published snapshot, until a commit succeeds.
    view: Option<Session>,
    file: Arc<UndoableFile>,
}

/// The bytes of a store that holds nothing.
pub(crate) fn blank_file() -> Result<Vec<u8>, Fault> {
    let file = Arc::new(Overlay::empty());
    preamble::write(&*file)?;
    let session = Session::open(file.clone())?;
    tables::commit(&session.database, vec![Change::NextProducerId(first_producer_id())])?;
    drop(session);
    let mut bytes = vec![0; file.size()? as usize];
    file.read_at(0, &mut bytes)?;
    Ok(bytes)
}

impl Engine {
    /// Writes nothing unless the whole file is sound.
    pub(super) fn open(file: Arc<dyn Medium>) -> Result<Self, Fault> {
        let file = Arc::new(UndoableFile::new(file));
        let (view, ledger, snapshot) = guard(|| inspect(&file))?;
        // A server that was killed may have left its last commit in the system's cache.
        file.sync()?;
        let published = Arc::new(Published::new(snapshot));
        // This fails on a full disk. Reads work even so, and each commit tries again.
        let writable = guard(|| Session::open(file.clone())).ok();
        Ok(Self { published, ledger: Some(ledger), writable, view: Some(view), file })
    }

    pub(super) fn ledger(&mut self) -> Result<&mut Ledger, Refusal> {
        let ledger = self.ledger.take().map_or_else(|| self.fall_back_to_view(), Ok)?;
        Ok(self.ledger.insert(ledger))
    }

    pub(super) fn group_records(&self) -> Result<Vec<Record>, Refusal> {
        Ok(guard(|| tables::group_records(self.published.snapshot().transaction()?))?)
    }

    /// Makes the ledger's changes durable and then visible, or else undoes them.
    pub(super) fn commit(&mut self) -> Result<(), Refusal> {
        let Some(mut ledger) = self.ledger.take() else { return Ok(()) };
        self.published.begin_commit();
        let outcome = guard(|| self.try_commit(&mut ledger));
        self.ledger = match outcome {
            Ok(()) => Some(ledger),
            Err(_) => {
                if let Some(failed) = self.writable.take() {
                    failed.abandon();
                }
                // If this fails too, it is tried again before the next commit.
                drop(self.file.undo());
                self.fall_back_to_view().ok()
            }
        };
        self.published.end_commit();
        Ok(outcome?)
    }

    pub(super) fn close(mut self) {
        drop(self.file.undo());
        let catalog = self.published.snapshot().catalog.clone();
        self.published.replace(Snapshot { catalog, transaction: None });
        self.replace_view(None);
    }

    fn try_commit(&mut self, ledger: &mut Ledger) -> Result<(), Fault> {
        let changes = ledger.take_changes();
        if changes.is_empty() {
            return Ok(());
        }
        self.file.undo()?;
        let session = self.writable.take().map_or_else(|| Session::open(self.file.clone()), Ok)?;
        let database = &self.writable.insert(session).database;
        // Keeps redb from reusing the pages that the view is still reading.
        let _previous = database.begin_read()?;
        let commit_number = tables::commit(database, changes)?;
        let transaction = Some(database.begin_read()?);
        // The commit is durable whether or not the mark gets there.
        drop(preamble::mark_commit(&*self.file, commit_number));
        self.published.replace(Snapshot { catalog: ledger.catalog.clone(), transaction });
        self.replace_view(None);
        Ok(())
    }

    /// Publishes what the file holds, and returns the ledger that goes with it.
    fn fall_back_to_view(&mut self) -> Result<Ledger, Fault> {
        let (view, ledger, snapshot) = guard(|| inspect(&self.file))?;
        self.published.replace(snapshot);
        self.replace_view(Some(view));
        Ok(ledger)
    }

    fn replace_view(&mut self, view: Option<Session>) {
        if let Some(old) = std::mem::replace(&mut self.view, view) {
            old.abandon();
        }
    }
}

/// Checks every page of the file, and loads it, without writing to it.
fn inspect(file: &Arc<UndoableFile>) -> Result<(Session, Ledger, Snapshot), Fault> {
    let marked = preamble::check(&**file)?;
    let overlay = Overlay::over(file.clone())?;
    file.undo_on(&overlay)?;
    let view = Session::open_checked(Arc::new(overlay))?;
    let transaction = view.database.begin_read()?;
    // redb takes a damaged last commit for an unfinished one, and falls back to the one before.
    if tables::commit_number(&transaction)? < marked {
        return Err(Fault::damaged("writes that were acknowledged are missing"));
    }
    let ledger = tables::load(&transaction)?;
    tables::group_records(&transaction)?;
    let snapshot = Snapshot { catalog: ledger.catalog.clone(), transaction: Some(transaction) };
    Ok((view, ledger, snapshot))
}

/// redb may panic on pages that something else has changed.
pub(super) fn guard<T>(work: impl FnOnce() -> Result<T, Fault>) -> Result<T, Fault> {
    catch_unwind(AssertUnwindSafe(work))
        .unwrap_or_else(|_| Err(Fault::damaged("a page makes no sense")))
}
