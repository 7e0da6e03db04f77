//! What it takes to compile C++ against Aeron.

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result};

use super::{apt_install, cache};
use crate::process::{self, Run};

/// Neither Debian nor conda-forge has Aeron, and this crate holds its sources. Nothing of it is run.
const MANIFEST: &str = r#"
[package]
name = "aeron-headers"
edition = "2021"

[lib]
path = "Cargo.toml"

[dependencies]
libaeron-sys = "=1.54.0"

[workspace]
"#;

pub(crate) fn cpp_compiler() -> Result<PathBuf> {
    which::which("c++").or_else(|_| apt_install("g++", "g++")).context("install a C++17 compiler")
}

pub(crate) fn aeron_includes() -> Result<Vec<PathBuf>> {
    let dir = cache::dir_made_from("aeron-headers", MANIFEST, |dir| {
        fs::create_dir_all(dir)?;
        fs::write(dir.join("Cargo.toml"), MANIFEST)?;
        let vendor = ["vendor", "--quiet", "--respect-source-config"];
        process::command("cargo").args(vendor).current_dir(dir).read().map(drop)
    })?;
    let sources = dir.join("vendor/libaeron-sys/aeron");
    let mains = ["aeron-client", "aeron-archive"].map(|it| sources.join(it).join("src/main"));
    Ok(mains.iter().flat_map(|main| ["c", "cpp_wrapper"].map(|it| main.join(it))).collect())
}
