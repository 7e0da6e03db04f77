//! Finds or creates the store's file in a directory, and locks it.

use std::fs::{self, File, TryLockError};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::Path;
use std::sync::Mutex;

use super::engine::blank_file;
use super::medium::Medium;
use crate::error::Fault;
use crate::lock;

const FILE_NAME: &str = "groupscope.db";
/// The file has this name until it is whole, so a crash never leaves half a store.
const DRAFT_NAME: &str = "groupscope.db.new";

/// The system releases the lock if the process dies.
pub(crate) struct LockedFile {
    file: File,
    /// Held from a seek to the end of its read or write.
    cursor: Mutex<()>,
}

pub(crate) fn open_file(dir: &Path) -> Result<LockedFile, Fault> {
    let dir = &std::path::absolute(dir)?;
    if dir.exists() && !dir.is_dir() {
        return Err(Fault::NotADirectory);
    }
    let path = dir.join(FILE_NAME);
    if !is_taken(&path) {
        create_dir(dir)?;
        create_file(dir)?;
    }
    let file = LockedFile::new(File::options().read(true).write(true).open(path)?)?;
    // Whoever gave the file its name may have died before making that durable.
    sync_dir(dir)?;
    Ok(file)
}

fn create_dir(dir: &Path) -> io::Result<()> {
    let missing = dir.ancestors().take_while(|ancestor| !ancestor.exists()).count();
    fs::create_dir_all(dir)?;
    dir.ancestors().skip(1).take(missing).try_for_each(sync_dir)
}

fn create_file(dir: &Path) -> Result<(), Fault> {
    let (draft_path, path) = (dir.join(DRAFT_NAME), dir.join(FILE_NAME));
    let draft = LockedFile::new(
        File::options().write(true).create(true).truncate(false).open(&draft_path)?,
    )?;
    // Another server may have got there before the lock was ours.
    let outcome = if is_taken(&path) {
        Ok(())
    } else {
        fill(&draft).and_then(|()| Ok(fs::rename(&draft_path, &path)?))
    };
    // There is nothing left to remove if all went well.
    drop(fs::remove_file(&draft_path));
    outcome
}

fn fill(draft: &LockedFile) -> Result<(), Fault> {
    let bytes = blank_file()?;
    draft.resize(bytes.len() as u64)?;
    draft.write_at(0, &bytes)?;
    Ok(draft.file.sync_all()?)
}

/// A link to nowhere counts: its target may be on a disk that is not mounted.
fn is_taken(path: &Path) -> bool {
    !path.symlink_metadata().is_err_and(|error| error.kind() == io::ErrorKind::NotFound)
}

fn sync_dir(dir: &Path) -> io::Result<()> {
    // Windows cannot open a directory as a file.
    if cfg!(unix) { File::open(dir)?.sync_all() } else { Ok(()) }
}

impl LockedFile {
    fn new(file: File) -> Result<Self, Fault> {
        match file.try_lock() {
            Ok(()) => Ok(Self { file, cursor: Mutex::new(()) }),
            Err(TryLockError::WouldBlock) => Err(Fault::InUse),
            Err(TryLockError::Error(error)) => Err(error.into()),
        }
    }

    fn at(&self, offset: u64, work: impl FnOnce(&File) -> io::Result<()>) -> io::Result<()> {
        let _cursor = lock(&self.cursor);
        (&self.file).seek(SeekFrom::Start(offset))?;
        work(&self.file)
    }
}

impl Medium for LockedFile {
    fn size(&self) -> io::Result<u64> {
        Ok(self.file.metadata()?.len())
    }

    fn read_at(&self, offset: u64, out: &mut [u8]) -> io::Result<()> {
        self.at(offset, |mut file| file.read_exact(out))
    }

    fn write_at(&self, offset: u64, data: &[u8]) -> io::Result<()> {
        self.at(offset, |mut file| file.write_all(data))
    }

    fn resize(&self, size: u64) -> io::Result<()> {
        self.file.set_len(size)
    }

    fn sync(&self) -> io::Result<()> {
        self.file.sync_data()
    }
}

impl Drop for LockedFile {
    fn drop(&mut self) {
        // Closing is not enough while a child process that is being started shares the file.
        drop(self.file.unlock());
    }
}
