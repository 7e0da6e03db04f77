//! Node.js and the npm packages of a directory of tests.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use super::cache::Package;
use super::on_path;
use crate::process::{self, Run};
use crate::stamp;

pub(crate) struct Node {
    /// Where `node` and the packages' programs are.
    dirs: Vec<PathBuf>,
}

impl Node {
    /// Without any packages.
    pub(crate) fn find() -> Result<Self> {
        let node = on_path("node", &[20, 19])
            .filter(|_| which::which("npm").is_ok())
            .map_or_else(|| Package::conda("nodejs", &["nodejs>=22"]).program("node"), Ok)
            .context("install Node.js 20.19 or later, with npm")?;
        Ok(Self { dirs: vec![node.with_file_name("")] })
    }

    pub(crate) fn set_up(project: &Path) -> Result<Self> {
        let (mut node, modules) = (Self::find()?, project.join("node_modules"));
        node.dirs.insert(0, modules.join(".bin"));

        // Imports resolve only to a node_modules above the tests, so it stays in the clone.
        // npm's own cache makes it quick to fill.
        let lock = fs::read_to_string(project.join("package-lock.json"))?;
        stamp::ensure(&modules, &lock, || {
            let flags = ["--prefer-offline", "--ignore-scripts", "--no-audit", "--no-fund"];
            node.command("npm")?
                .args(["ci", "--include=dev"])
                .args(flags)
                .current_dir(project)
                .run()
        })?;
        Ok(node)
    }

    pub(crate) fn program(&self) -> Result<PathBuf> {
        Ok(self.command("node")?.get_program().into())
    }

    pub(crate) fn test_runner(&self) -> Result<Command> {
        let mut node = self.command("node")?;
        node.args(["--test", "--test-reporter=spec", "--test-timeout=600000"]);
        Ok(node)
    }

    pub(crate) fn command(&self, program: &str) -> Result<Command> {
        process::command_in(&self.dirs, program)
    }
}
