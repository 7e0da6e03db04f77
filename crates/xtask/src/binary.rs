//! Builds the `groupscope` binary, as a rule with the page inside.

use std::env::consts::EXE_SUFFIX;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::process::Run;
use crate::site::Site;
use crate::workspace::Workspace;

/// Enough to hand out files, and much quicker to build than a release.
pub(crate) fn debug(workspace: &Workspace, site: &Site) -> Result<PathBuf> {
    cargo_build(workspace, site, "dev")?;
    copy_out(&workspace.target_dir.join("debug"), &workspace.scratch_dir("bin")?)
}

/// Without a site, it is for tests that need only Kafka's protocol and the HTTP API.
///
/// Naming the workspace and a test gives every dependency the features that it has in the native
/// tests, so that their build serves for this one.
pub(crate) fn for_tests(workspace: &Workspace, site: Option<&Site>) -> Result<PathBuf> {
    (workspace.cargo().args(["build", "--workspace", "--features", "groupscope-web/live"]))
        .args(["--bin", "groupscope", "--test", "conventions"])
        .envs(site.map(|it| ("GROUPSCOPE_SITE_DIR", it.dir())))
        .run()?;
    let dir = workspace.scratch_dir(if site.is_some() { "bin" } else { "clients" })?;
    copy_out(&workspace.target_dir.join("debug"), &dir)
}

pub(crate) fn release(workspace: &Workspace, site: &Site, out_dir: &Path) -> Result<PathBuf> {
    cargo_build(workspace, site, "release")?;
    copy_out(&workspace.target_dir.join("release"), out_dir)
}

fn cargo_build(workspace: &Workspace, site: &Site, profile: &str) -> Result<()> {
    let arguments = ["build", "--package", "groupscope", "--profile", profile];
    workspace.cargo().args(arguments).env("GROUPSCOPE_SITE_DIR", site.dir()).run()
}

/// The next plain `cargo build` replaces cargo's copy with one that has no page.
fn copy_out(from_dir: &Path, to_dir: &Path) -> Result<PathBuf> {
    let name = format!("groupscope{EXE_SUFFIX}");
    let (partial, binary) = (to_dir.join("groupscope.partial"), to_dir.join(&name));
    // A running binary can be replaced but not written to.
    fs::copy(from_dir.join(name), &partial)
        .and_then(|_| fs::rename(partial, &binary))
        .with_context(|| format!("cannot write {}", binary.display()))?;
    Ok(binary)
}
