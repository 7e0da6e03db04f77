//! The npm package: `crates/js` through wasm-pack, and its wrapper from `web/npm`.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::process::Run;
use crate::setup::{self, Node, WasmToolchain};
use crate::site::hide_own_directories;
use crate::workspace::{Workspace, files_ending};
use crate::{shrink, stamp};

pub(crate) struct Package {
    /// Its files, with the type declarations of the bare module.
    pub(crate) dir: PathBuf,
    pub(crate) tarball: PathBuf,
}

/// A debug build has the same interface, and takes a fraction of the time.
pub(crate) fn build(workspace: &Workspace, is_release: bool) -> Result<Package> {
    let scratch = workspace.scratch_dir("npm")?;
    let _lock = stamp::lock(&scratch)?;
    let dir = scratch.join("package");
    stamp::remove_dir(&dir)?;
    let tools = [setup::wasm_bindgen_dir(workspace)?, setup::wasm_pack()?.with_file_name("")];
    workspace
        .at_root(WasmToolchain::set_up()?.with_tools_in(tools).command("wasm-pack")?)
        .args(["build", "crates/js", "--target", "web", "--mode", "no-install"])
        .args(if is_release { &["--profile", "wasm"][..] } else { &["--dev"] })
        .args(["--no-opt", "--no-pack", "--out-name", "groupscope", "--out-dir"])
        .arg(&dir)
        .arg("--")
        .args(is_release.then(hide_own_directories))
        .run()?;

    if is_release {
        shrink_module(&dir.join("groupscope_bg.wasm"), &scratch.join("shrunk"))?;
    }

    let licences = ["LICENSE-APACHE", "LICENSE-MIT"].map(|name| workspace.root.join(name));
    for source in files_ending(&workspace.root.join("web/npm"), "")?.into_iter().chain(licences) {
        fs::copy(&source, dir.join(source.file_name().unwrap_or_default()))?;
    }
    // wasm-pack leaves one that would have npm pass over every file.
    fs::remove_file(dir.join(".gitignore"))?;

    let node = Node::find()?;
    let npm = |arguments: &[&str]| node.command("npm")?.args(arguments).current_dir(&dir).read();
    npm(&["pkg", "set", concat!("version=", env!("CARGO_PKG_VERSION"))])?;
    let packed = npm(&["pack", "--silent", "--pack-destination", ".."])?;
    let tarball = scratch.join(packed.lines().last().context("npm packed nothing")?);
    Ok(Package { dir, tarball })
}

/// wasm-opt takes a while, so its last result is kept in `shrunk`.
fn shrink_module(module: &Path, shrunk: &Path) -> Result<()> {
    let kept = shrunk.join("module.wasm");
    stamp::ensure(shrunk, &stamp::hash_of(fs::read(module)?), || {
        fs::create_dir(shrunk)?;
        fs::copy(module, &kept)?;
        shrink::run(&setup::wasm_opt()?, &kept)
    })?;
    fs::copy(kept, module)?;
    Ok(())
}
