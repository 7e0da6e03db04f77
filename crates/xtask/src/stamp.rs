//! Directories that are either whole or made again.

use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::ErrorKind;
use std::path::Path;

use anyhow::{Context, Result};

const STAMP_FILE: &str = ".stamp";

/// As [`ensure`], for a directory that other processes may be making at the same time.
pub(crate) fn ensure_shared(
    dir: &Path,
    key: &str,
    make: impl FnOnce() -> Result<()>,
) -> Result<()> {
    let _lock = lock(dir)?;
    ensure(dir, key, make)
}

/// Has `make` create `dir` afresh, unless it once finished doing so for the same `key`.
///
/// The stamp is written last, so an interrupted `make` counts for nothing. (Renaming a finished
/// directory into place would not do: conda writes the directory's path into what it installs.)
pub(crate) fn ensure(dir: &Path, key: &str, make: impl FnOnce() -> Result<()>) -> Result<()> {
    if is_whole(dir, key) {
        return Ok(());
    }
    // The stamp goes first, in case the removal is interrupted too.
    ignore_missing(fs::remove_file(dir.join(STAMP_FILE)))?;
    remove_dir(dir)?;
    make()?;
    Ok(fs::write(dir.join(STAMP_FILE), key)?)
}

/// A key for what `contents` is made into.
pub(crate) fn hash_of(contents: impl Hash) -> String {
    let mut hasher = DefaultHasher::new();
    contents.hash(&mut hasher);
    format!("{:016x}", hasher.finish())
}

pub(crate) fn is_whole(dir: &Path, key: &str) -> bool {
    fs::read_to_string(dir.join(STAMP_FILE)).is_ok_and(|stamp| stamp == key)
}

pub(crate) fn remove_dir(dir: &Path) -> Result<()> {
    ignore_missing(fs::remove_dir_all(dir))
        .with_context(|| format!("cannot remove {}", dir.display()))
}

/// Waits for any other process that is making `dir`.
pub(crate) fn lock(dir: &Path) -> Result<File> {
    let mut path = dir.as_os_str().to_owned();
    path.push(".lock");
    let file = fs::create_dir_all(dir.parent().unwrap_or(dir))
        .and_then(|()| File::create(path))
        .with_context(|| format!("cannot create {}", dir.display()))?;
    fs4::FileExt::lock(&file)?;
    Ok(file)
}

fn ignore_missing(outcome: std::io::Result<()>) -> std::io::Result<()> {
    outcome.or_else(|error| if error.kind() == ErrorKind::NotFound { Ok(()) } else { Err(error) })
}

#[cfg(test)]
mod tests {
    use anyhow::bail;

    use super::*;

    #[test]
    fn only_a_finished_directory_with_the_same_key_is_kept() {
        let parent = tempfile::tempdir().unwrap();
        let dir = parent.path().join("tool-1.0");
        let make = |name| {
            fs::create_dir(&dir)?;
            Ok(fs::write(dir.join(name), "")?)
        };
        let interrupted =
            ensure_shared(&dir, "1", || make("half").and_then(|()| bail!("interrupted")));
        assert!(interrupted.is_err() && !is_whole(&dir, "1"));

        ensure_shared(&dir, "1", || make("first")).unwrap();
        assert!(dir.join("first").exists() && !dir.join("half").exists());
        ensure_shared(&dir, "1", || bail!("made twice")).unwrap();

        ensure_shared(&dir, "2", || make("second")).unwrap();
        assert!(dir.join("second").exists() && !dir.join("first").exists());
    }
}
