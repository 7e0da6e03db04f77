//! Where the sources and the build products are.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use crate::process::{self, Run};

pub(crate) struct Workspace {
    pub(crate) root: PathBuf,
    pub(crate) target_dir: PathBuf,
}

impl Workspace {
    /// Asks cargo at run time: clones that share a target directory share this binary too.
    pub(crate) fn find() -> Result<Self> {
        let metadata = process::command("cargo")
            .args(["metadata", "--no-deps", "--format-version=1"])
            .read()?;
        let metadata: Value = serde_json::from_str(&metadata)?;
        let path = |key: &str| {
            metadata[key]
                .as_str()
                .map(PathBuf::from)
                .with_context(|| format!("cargo gave no {key}"))
        };
        Ok(Self { root: path("workspace_root")?, target_dir: path("target_directory")? })
    }

    pub(crate) fn cargo(&self) -> Command {
        self.at_root(process::command("cargo"))
    }

    pub(crate) fn at_root(&self, mut command: Command) -> Command {
        // A relative CARGO_TARGET_DIR would move with the working directory.
        command.current_dir(&self.root).env("CARGO_TARGET_DIR", &self.target_dir);
        command
    }

    /// A directory for our own build products, created if need be.
    pub(crate) fn scratch_dir(&self, name: &str) -> Result<PathBuf> {
        let dir = self.target_dir.join("xtask").join(name);
        fs::create_dir_all(&dir).with_context(|| format!("cannot create {}", dir.display()))?;
        Ok(dir)
    }

    pub(crate) fn browser_tests_dir(&self) -> PathBuf {
        self.root.join("tests").join("browser")
    }

    pub(crate) fn client_tests_dir(&self) -> PathBuf {
        self.root.join("tests").join("clients")
    }

    pub(crate) fn kafka_tests_dir(&self) -> PathBuf {
        self.root.join("tests").join("kafka")
    }

    pub(crate) fn locked_version(&self, package: &str) -> Result<String> {
        let lock = fs::read_to_string(self.root.join("Cargo.lock"))?;
        let name = format!("name = \"{package}\"");
        let line = lock.lines().skip_while(|line| *line != name).nth(1);
        let version = line.and_then(|line| line.strip_prefix("version = "));
        Ok(version.with_context(|| format!("Cargo.lock has no {package}"))?.replace('"', ""))
    }
}

/// In sorted order. It fails if there are none.
pub(crate) fn files_ending(dir: &Path, ending: &str) -> Result<Vec<PathBuf>> {
    let mut files =
        fs::read_dir(dir)?.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    files.retain(|path| path.to_string_lossy().ends_with(ending));
    files.sort();
    ensure!(!files.is_empty(), "no *{ending} in {}", dir.display());
    Ok(files)
}
