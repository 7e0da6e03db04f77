//! Compiles one module with cargo, unless its last copy is still good.
//!
//! Cargo keeps one build of a `cdylib` whatever its features, so each module would push the other
//! out, and both would be compiled every time.

use std::path::{Path, PathBuf};
use std::time::SystemTime;
use std::{env, fs};

use anyhow::{Context, Result};
use walkdir::WalkDir;

use super::Build;
use super::module::Module;
use crate::process::Run;
use crate::setup::{WASM_TARGET, WasmToolchain};
use crate::stamp;
use crate::workspace::Workspace;

/// Cargo's list of the source files that went into the module.
const SOURCES: &str = "sources.d";
/// An empty file that was written as the build began.
const BEGAN: &str = "began";

/// Returns the path of the module as rustc wrote it.
pub(super) fn run(workspace: &Workspace, module: &Module, build: &Build) -> Result<PathBuf> {
    let (profile, profile_dir) = build.profile();
    let is_release = matches!(build, Build::Release(_));
    let toolchain = WasmToolchain::set_up()?;
    let mut cargo = workspace.at_root(toolchain.command("cargo")?);
    cargo
        .args(["build", "--package", "groupscope-web", "--lib"])
        .args(["--target", WASM_TARGET, "--profile", profile])
        .args(if is_release { module.release_flags() } else { module.feature_flags() })
        .args(is_release.then(hide_own_directories));

    let mut settings: Vec<_> = env::vars_os().collect();
    settings.retain(|(name, _)| name.to_str().is_some_and(is_compiler_setting));
    settings.sort();
    let compiler = toolchain.command("rustc")?.arg("--version").read()?;
    let key = format!("{:?}", (&workspace.root, cargo.get_args(), compiler, settings));

    let dir = workspace.scratch_dir("modules")?.join(format!("{}-{profile}", module.name));
    if !sources_are_unchanged(&workspace.root, &dir) {
        stamp::remove_dir(&dir)?;
    }
    let copy = dir.join(module.name).with_extension("wasm");
    stamp::ensure(&dir, &key, || {
        fs::create_dir_all(&dir)?;
        fs::write(dir.join(BEGAN), "")?;
        cargo.run()?;
        let built = workspace.target_dir.join(WASM_TARGET).join(profile_dir).join("groupscope_web");
        for (extension, to) in [("wasm", &copy), ("d", &dir.join(SOURCES))] {
            let from = built.with_extension(extension);
            fs::copy(&from, to).with_context(|| format!("cannot copy {}", from.display()))?;
        }
        Ok(())
    })?;
    Ok(copy)
}

/// Panic messages name their source files, and those of dependencies by absolute path.
pub(crate) fn hide_own_directories() -> String {
    let cargo_home = env::var_os("CARGO_HOME").map(PathBuf::from);
    let flags: Vec<_> = [(env::home_dir(), "~"), (cargo_home, "~/.cargo")]
        .into_iter()
        .filter_map(|(dir, alias)| Some(format!("--remap-path-prefix={}={alias}", dir?.display())))
        .collect();
    format!("--config=target.{WASM_TARGET}.rustflags={}", serde_json::json!(flags))
}

fn is_compiler_setting(variable: &str) -> bool {
    variable.ends_with("RUSTFLAGS") || variable.starts_with("CARGO_PROFILE_")
}

fn sources_are_unchanged(root: &Path, dir: &Path) -> bool {
    let (Some(began), Ok(rule)) =
        (modified(&dir.join(BEGAN)), fs::read_to_string(dir.join(SOURCES)))
    else {
        return false;
    };
    let mut inputs = prerequisites(&rule).into_iter().chain(manifests(root));
    inputs.all(|path| modified(&root.join(path)).is_some_and(|time| time < began))
}

fn modified(path: &Path) -> Option<SystemTime> {
    path.metadata().and_then(|metadata| metadata.modified()).ok()
}

/// Reads a makefile rule, in which a space inside a path has a backslash before it.
fn prerequisites(rule: &str) -> Vec<PathBuf> {
    let rule = rule.replace("\\ ", "\0");
    rule.split_whitespace().skip(1).map(|path| path.replace('\0', " ").into()).collect()
}

/// What cargo leaves out of its list.
fn manifests(root: &Path) -> impl Iterator<Item = PathBuf> {
    let entries = WalkDir::new(root).max_depth(3).into_iter().flatten();
    entries.map(walkdir::DirEntry::into_path).filter(|path| {
        ["Cargo.toml", "Cargo.lock", ".cargo/config.toml"].iter().any(|name| path.ends_with(name))
    })
}

#[cfg(test)]
mod tests {
    use std::fs::File;
    use std::time::Duration;

    use super::*;

    #[test]
    fn only_a_change_to_a_source_or_a_manifest_asks_for_a_build() {
        let parent = tempfile::tempdir().unwrap();
        let root = parent.path();
        let write_at = |path: &str, second| {
            let time = SystemTime::UNIX_EPOCH + Duration::from_secs(second);
            fs::create_dir_all(root.join(path).parent().unwrap()).unwrap();
            File::create(root.join(path)).unwrap().set_modified(time).unwrap();
        };
        assert!(!sources_are_unchanged(root, root));

        let inputs = ["web/lib.rs", "my crate/lib.rs", "crates/wire/Cargo.toml", "Cargo.lock"];
        inputs.iter().for_each(|path| write_at(path, 1));
        fs::write(root.join(SOURCES), "a\\ b.wasm: web/lib.rs my\\ crate/lib.rs\n").unwrap();
        write_at(BEGAN, 2);
        write_at("static/base.css", 3);
        for path in inputs {
            assert!(sources_are_unchanged(root, root));
            write_at(path, 3);
            assert!(!sources_are_unchanged(root, root), "{path}");
            write_at(path, 1);
        }
        fs::remove_file(root.join("web/lib.rs")).unwrap();
        assert!(!sources_are_unchanged(root, root));
    }
}
