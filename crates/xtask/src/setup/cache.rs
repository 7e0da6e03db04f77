//! The per-user directory of installed tools, which every clone shares.

use std::hash::{DefaultHasher, Hasher};
use std::path::{Path, PathBuf};
use std::{env, io};

use anyhow::{Context, Result};

use crate::process::{self, Run};
use crate::stamp;

/// Something that can be installed into a directory of its own.
pub(super) struct Package<'a> {
    name: &'a str,
    source: Source<'a>,
}

enum Source<'a> {
    CondaForge { specs: &'a [&'a str] },
    Crate { version: &'a str, flags: &'a [&'a str] },
}

impl<'a> Package<'a> {
    pub(super) const fn conda(name: &'a str, specs: &'a [&'a str]) -> Self {
        Self { name, source: Source::CondaForge { specs } }
    }

    pub(super) const fn cargo(name: &'a str, version: &'a str, flags: &'a [&'a str]) -> Self {
        Self { name, source: Source::Crate { version, flags } }
    }

    /// The path of one of the package's programs, after installing it if need be.
    pub(super) fn program(&self, program: &str) -> Result<PathBuf> {
        let dir = self.dir()?;
        stamp::ensure_shared(&dir, &self.key(), || self.install(&dir))?;
        find_in(&dir, program).with_context(|| format!("{} has no {program}", dir.display()))
    }

    pub(super) fn program_if_installed(&self, program: &str) -> Option<PathBuf> {
        let dir = self.dir().ok().filter(|dir| stamp::is_whole(dir, &self.key()))?;
        find_in(&dir, program)
    }

    fn dir(&self) -> Result<PathBuf> {
        let tools = cache_dir()?.join("tools");
        Ok(match self.source {
            Source::CondaForge { .. } => tools.join(self.name),
            Source::Crate { version, .. } => tools.join(format!("{}-{version}", self.name)),
        })
    }

    fn key(&self) -> String {
        match self.source {
            Source::CondaForge { specs } => specs.join(" "),
            Source::Crate { version, .. } => version.to_owned(),
        }
    }

    fn install(&self, dir: &Path) -> Result<()> {
        let mut command;
        match self.source {
            Source::CondaForge { specs } => {
                let conda =
                    ["micromamba", "mamba", "conda"].iter().find_map(|n| which::which(n).ok());
                command =
                    process::command(conda.context("no micromamba, mamba or conda to fetch it")?);
                command.args(["create", "--yes", "--quiet", "--override-channels"]);
                command.args(["--channel", "conda-forge"]).args(specs).arg("--prefix");
            }
            Source::Crate { version, flags } => {
                command = process::command("cargo");
                // Light optimisation builds sooner, and these tools spend little time running.
                command.env("CARGO_PROFILE_RELEASE_OPT_LEVEL", "1").env_remove("CARGO_TARGET_DIR");
                command
                    .args(["install", self.name, "--version", version])
                    .args(flags)
                    .arg("--root");
            }
        }
        eprintln!("installing {} in {}", self.name, dir.display());
        command.arg(dir).stdout(io::stderr()).run()
    }
}

/// A directory of libraries that `make` fills once for each `recipe`. Clones whose recipes differ
/// leave each other's alone.
pub(super) fn dir_made_from(
    name: &str,
    recipe: &str,
    make: impl FnOnce(&Path) -> Result<()>,
) -> Result<PathBuf> {
    let mut hasher = DefaultHasher::new();
    hasher.write(recipe.as_bytes());
    let dir = cache_dir()?.join("tools").join(format!("{name}-{:016x}", hasher.finish()));
    stamp::ensure_shared(&dir, recipe, || {
        eprintln!("installing {name} in {}", dir.display());
        make(&dir)
    })?;
    Ok(dir)
}

pub(crate) fn cache_dir() -> Result<PathBuf> {
    let setting = |name| env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    let user_cache = setting("XDG_CACHE_HOME").or_else(|| Some(env::home_dir()?.join(".cache")));
    let dir = setting("GROUPSCOPE_CACHE_DIR").or_else(|| Some(user_cache?.join("groupscope")));
    Ok(std::path::absolute(dir.context("no home directory: set GROUPSCOPE_CACHE_DIR")?)?)
}

fn find_in(dir: &Path, program: &str) -> Option<PathBuf> {
    // The last two are where conda puts programs on Windows.
    let path = env::join_paths(["bin", "Library/bin", ""].map(|bin| dir.join(bin))).ok()?;
    which::which_in(program, Some(path), dir).ok()
}
