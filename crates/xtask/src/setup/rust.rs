//! The parts of a Rust toolchain that a plain install may lack.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use super::cache::Package;
use crate::process::{self, Run};

pub(crate) const WASM_TARGET: &str = "wasm32-unknown-unknown";

/// A standard library works only with the compiler that built it, so the two come as a pair.
const CONDA_RUST: Package =
    Package::conda("rust", &["rust=1.96.0", "rust-std-wasm32-unknown-unknown=1.96.0"]);

/// A toolchain that has the wasm target: the user's own, or else conda-forge's.
pub(crate) struct WasmToolchain {
    /// Searched before PATH.
    dirs: Vec<PathBuf>,
}

impl WasmToolchain {
    pub(crate) fn set_up() -> Result<Self> {
        // Once conda-forge's is there, do not wait for rustup to fail again.
        let from_conda = CONDA_RUST.program_if_installed("cargo");
        if has_wasm_target() || (from_conda.is_none() && add_wasm_target()) {
            return Ok(Self { dirs: Vec::new() });
        }
        let cargo = CONDA_RUST.program("cargo").with_context(|| {
            format!("install Rust's wasm target (`rustup target add {WASM_TARGET}`)")
        })?;
        Ok(Self { dirs: vec![cargo.with_file_name("")] })
    }

    pub(crate) fn with_tools_in(mut self, dirs: impl IntoIterator<Item = PathBuf>) -> Self {
        self.dirs.extend(dirs);
        self
    }

    pub(crate) fn command(&self, program: &str) -> Result<Command> {
        process::command_in(&self.dirs, program)
    }
}

/// Makes sure that `cargo SUBCOMMAND` exists.
pub(crate) fn rust_component(component: &str, subcommand: &str) -> Result<()> {
    if process::command("cargo").args([subcommand, "--version"]).read().is_ok() {
        return Ok(());
    }
    let added = process::command("rustup").args(["component", "add", component]).run();
    added.with_context(|| format!("install {component} (`rustup component add {component}`)"))
}

fn has_wasm_target() -> bool {
    let arguments = ["--print", "target-libdir", "--target", WASM_TARGET];
    let rustc = env::var_os("RUSTC").unwrap_or("rustc".into());
    process::command(rustc).args(arguments).read().is_ok_and(|dir| Path::new(&dir).is_dir())
}

fn add_wasm_target() -> bool {
    // Check again afterwards: the rustc on PATH need not be rustup's.
    process::command("rustup").args(["target", "add", WASM_TARGET]).run().is_ok()
        && has_wasm_target()
}
