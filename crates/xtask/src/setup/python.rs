//! Python, with the packages that tests need.

use std::path::{Path, PathBuf};
use std::{fs, io};

use anyhow::{Context, Result};

use super::cache::{self, Package};
use super::on_path;
use crate::process::{self, Run};
use crate::workspace::Workspace;

const CONDA_PYTHON: Package = Package::conda("python", &["python=3.12", "pip"]);

/// An interpreter with the clients and the linters.
pub(crate) fn python(workspace: &Workspace) -> Result<PathBuf> {
    with_packages(&workspace.client_tests_dir().join("python").join("requirements.txt"))
}

/// An interpreter with MkDocs and its Material theme.
pub(crate) fn mkdocs(workspace: &Workspace) -> Result<PathBuf> {
    with_packages(&workspace.browser_tests_dir().join("site/mkdocs/requirements.txt"))
}

fn with_packages(requirements: &Path) -> Result<PathBuf> {
    // Debian ships the part of `venv` that brings pip as a package of its own.
    let has_venv =
        |python: &PathBuf| process::command(python).args(["-c", "import ensurepip"]).read().is_ok();
    let base = on_path("python3", &[3, 11])
        .filter(has_venv)
        .map_or_else(|| CONDA_PYTHON.program("python"), Ok)
        .context("install Python 3.11 or later, with its venv module")?;

    let identity = ["-c", "import sys; print(sys.base_prefix, sys.version)"];
    let recipe =
        process::command(&base).args(identity).read()? + &fs::read_to_string(requirements)?;
    let inside = if cfg!(windows) { "Scripts/python.exe" } else { "bin/python" };
    let venv = cache::dir_made_from("venv", &recipe, |dir| {
        process::command(&base).args(["-m", "venv"]).arg(dir).run()?;
        process::command(dir.join(inside))
            .args(["-m", "pip", "install", "--quiet", "--disable-pip-version-check", "-r"])
            .arg(requirements)
            .stdout(io::stderr())
            .run()
    })?;
    Ok(venv.join(inside))
}
