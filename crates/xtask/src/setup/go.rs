//! Go, for the drivers in `tests/clients/go`.

use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result};

use super::cache::Package;
use super::numbers;
use crate::process::{self, Run};
use crate::workspace::Workspace;

/// What franz-go and sarama ask for.
const OLDEST: [u32; 2] = [1, 26];
const CONDA_GO: Package = Package::conda("go", &["go-nocgo=1.26"]);

pub(crate) struct Go {
    programs: PathBuf,
    project: PathBuf,
}

impl Go {
    pub(crate) fn set_up(workspace: &Workspace) -> Result<Self> {
        let is_recent = |go: &PathBuf| {
            let version = process::command(go).arg("version").read().unwrap_or_default();
            numbers(&version).as_slice() >= OLDEST.as_slice()
        };
        let go = which::which("go")
            .ok()
            .filter(is_recent)
            .map_or_else(|| CONDA_GO.program("go"), Ok)
            .context("install Go 1.26 or later")?;
        Ok(Self {
            programs: go.with_file_name(""),
            project: workspace.client_tests_dir().join("go"),
        })
    }

    /// `go` or `gofmt`, in the drivers' directory.
    pub(crate) fn command(&self, program: &str) -> Result<Command> {
        let mut command = process::command_in(&[&self.programs], program)?;
        command.current_dir(&self.project).env("CGO_ENABLED", "0").env("GOWORK", "off");
        Ok(command)
    }
}
