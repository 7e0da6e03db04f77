//! The binaries that users get, each run from an empty directory.

use std::env::consts::EXE_SUFFIX;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result};
use walkdir::WalkDir;

use crate::process::{self, Run};
use crate::setup::{self, Node, WASM_TARGET, WasmToolchain};
use crate::site::Site;
use crate::workspace::Workspace;
use crate::{binary, stamp};

/// Cargo names its own copies of a repository after the repository's directory.
const CLONE_NAME: &str = "groupscope-install-test";

pub(super) fn quick(workspace: &Workspace) -> Result<()> {
    check(workspace, &binary::for_tests(workspace, Some(&Site::build_for_shipping(workspace)?))?)?;
    eprintln!(
        "LEFT OUT: `cargo install --git` and `cargo xtask dist`. Only a debug binary with the page \
         was checked; `cargo xtask test install` runs the rest."
    );
    Ok(())
}

pub(super) fn full(workspace: &Workspace) -> Result<()> {
    let target_dir = setup::cache_dir()?.join("install-target");
    let _lock = stamp::lock(&target_dir)?;
    let scratch = workspace.scratch_dir("install")?;
    stamp::remove_dir(&scratch)?;
    let clone = Workspace { root: scratch.join(CLONE_NAME), target_dir };
    commit_copy(&workspace.root, &clone.root)?;

    let built = build_both(&clone, &scratch);
    remove_traces(&clone)?;
    built?.iter().try_for_each(|binary| check(workspace, binary))
}

fn check(workspace: &Workspace, binary: &Path) -> Result<()> {
    eprintln!("checking {}", binary.display());
    Node::set_up(&workspace.browser_tests_dir())?;
    workspace
        .at_root(Node::set_up(&workspace.client_tests_dir())?.test_runner()?)
        .arg("tests/clients/install/binary.test.mjs")
        .env("GROUPSCOPE_BINARY", binary)
        .env("GROUPSCOPE_CHROMIUM", setup::chromium()?)
        .run()
}

/// Makes a repository of the working tree, so that uncommitted changes are tested too.
fn commit_copy(from: &Path, to: &Path) -> Result<()> {
    let list = ["ls-files", "-z", "--cached", "--others", "--exclude-standard"];
    let paths = process::command("git").current_dir(from).args(list).read()?;
    for path in paths.split('\0').filter(|path| from.join(path).is_file()) {
        fs::create_dir_all(to.join(path).parent().unwrap_or(to))?;
        fs::copy(from.join(path), to.join(path))?;
    }
    let git = |arguments: &[&str]| {
        let mut git = process::command("git");
        // Under a git hook, these would point the commands at the real repository.
        git.env_remove("GIT_DIR").env_remove("GIT_INDEX_FILE").env_remove("GIT_WORK_TREE");
        git.args(["-c", "user.name=test", "-c", "user.email=test@example.invalid"]);
        git.current_dir(to).args(arguments).read().map(drop)
    };
    git(&["init"])?;
    git(&["add", "--all"])?;
    git(&["commit", "--no-gpg-sign", "--message", "Copy the working tree"])
}

/// Returns the installed binary and the one from `cargo xtask dist`, both outside the clone.
fn build_both(clone: &Workspace, scratch: &Path) -> Result<[PathBuf; 2]> {
    let toolchain = WasmToolchain::set_up()?;
    let name = format!("groupscope{EXE_SUFFIX}");
    let install = || -> Result<Command> {
        let mut cargo = toolchain.command("cargo")?;
        cargo.args(["install", "--git", &format!("file://{}", clone.root.display()), "groupscope"]);
        cargo.arg("--root").arg(scratch).env("CARGO_TARGET_DIR", &clone.target_dir);
        // With no tools in the cache, the page is built as by a user who has only Rust.
        cargo
            .env("GROUPSCOPE_CACHE_DIR", scratch.join("no-tools"))
            .env_remove("GROUPSCOPE_SITE_DIR");
        Ok(cargo)
    };
    #[cfg(unix)]
    names_the_missing_target(install()?.env("RUSTC", rustc_without_wasm(&toolchain, scratch)?))?;
    install()?.run()?;

    clone.cargo().args(["xtask", "dist"]).run()?;
    fs::rename(clone.root.join("dist"), scratch.join("dist"))?;
    Ok(["bin", "dist"].map(|dir| scratch.join(dir).join(&name)))
}

#[cfg(unix)]
fn names_the_missing_target(install: &mut Command) -> Result<()> {
    eprintln!("installing without the wasm target");
    let refusal = install.read().err().context("the install succeeded without the wasm target")?;
    let (refusal, advice) = (refusal.to_string(), format!("`rustup target add {WASM_TARGET}`"));
    let line = refusal.lines().find(|line| line.starts_with("error") && line.contains(&advice));
    eprintln!("it said: {}", line.with_context(|| format!("no {advice} in:\n{refusal}"))?);
    Ok(())
}

/// A script that runs the real compiler with a sysroot of every target but that one.
#[cfg(unix)]
fn rustc_without_wasm(toolchain: &WasmToolchain, scratch: &Path) -> Result<PathBuf> {
    use std::os::unix::fs::{PermissionsExt, symlink};

    let real = PathBuf::from(toolchain.command("rustc")?.args(["--print", "sysroot"]).read()?);
    let sysroot = scratch.join("sysroot");
    fs::create_dir_all(sysroot.join("lib/rustlib"))?;
    for entry in fs::read_dir(real.join("lib/rustlib"))? {
        let entry = entry?;
        if entry.file_name() != WASM_TARGET {
            symlink(entry.path(), sysroot.join("lib/rustlib").join(entry.file_name()))?;
        }
    }
    let script = scratch.join("rustc");
    let call = format!("'{}/bin/rustc' --sysroot '{}'", real.display(), sysroot.display());
    fs::write(&script, format!("#!/bin/sh\nexec {call} \"$@\"\n"))?;
    fs::set_permissions(&script, fs::Permissions::from_mode(0o755))?;
    Ok(script)
}

/// Removes the clone, cargo's copies of it and every built page. Compiled dependencies stay.
fn remove_traces(clone: &Workspace) -> Result<()> {
    stamp::remove_dir(&clone.root)?;
    let cargo_home = env::var_os("CARGO_HOME").map(PathBuf::from);
    let cargo_home = cargo_home.or_else(|| Some(env::home_dir()?.join(".cargo")));
    remove_named(&cargo_home.context("no home directory")?.join("git"), CLONE_NAME)?;
    stamp::remove_dir(&clone.target_dir.join("site"))?;
    remove_named(&clone.target_dir.join("release"), "groupscope")
}

/// Removes what has `word` in its name, among the children and grandchildren of `dir`.
fn remove_named(dir: &Path, word: &str) -> Result<()> {
    let entries = WalkDir::new(dir).min_depth(1).max_depth(2).contents_first(true);
    for entry in entries.into_iter().flatten() {
        if !entry.file_name().to_string_lossy().contains(word) {
            continue;
        }
        if entry.file_type().is_dir() {
            stamp::remove_dir(entry.path())?;
        } else {
            fs::remove_file(entry.path())?;
        }
    }
    Ok(())
}
