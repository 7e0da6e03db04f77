//! The page's wasm modules. Each is `web/` with one cargo feature.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::{Build, compile};
use crate::process::Run;
use crate::workspace::Workspace;
use crate::{shrink, stamp};

pub(crate) const MODULES: [Module; 2] = [
    Module { name: "groupscope_web", feature: "site", split_feature: "split", is_lazy: false },
    Module { name: "groupscope_live", feature: "live", split_feature: "live-split", is_lazy: true },
];

/// The parts' directory is this and a hash. A part fits only the build that it was cut from, so a
/// page that was open while the site changed must fail to find one, and not run another's.
const PARTS_PREFIX: &str = "parts-";

/// The code that turns rustc's module into the page's. After an edit to it, that is done again.
const RECIPE: [&str; 4] = [
    include_str!("module.rs"),
    include_str!("../bin/bindgen.rs"),
    include_str!("../shrink/likeness.rs"),
    include_str!("../shrink/mod.rs"),
];

pub(crate) struct Module {
    /// What its files' names start with.
    pub(crate) name: &'static str,
    feature: &'static str,
    /// The feature that marks its parts, which a release fetches when they are first used.
    split_feature: &'static str,
    /// Whether the page fetches it only when it is needed.
    pub(super) is_lazy: bool,
}

impl Module {
    pub(crate) fn feature_flags(&self) -> [&'static str; 3] {
        ["--no-default-features", "--features", self.feature]
    }

    /// As a release is compiled. A debug page and the tests are in one piece.
    pub(crate) fn release_flags(&self) -> [&'static str; 3] {
        ["--no-default-features", "--features", self.split_feature]
    }

    pub(super) fn ships(&self, path: &Path) -> bool {
        let ending = path.to_str().and_then(|path| path.strip_prefix(self.name));
        is_in_parts(path) || matches!(ending, Some(".js" | "_bg.wasm"))
    }

    /// Its own files, and the stylesheet that is named after its feature.
    pub(super) fn fetches(&self, path: &Path) -> bool {
        self.ships(path) || path == Path::new("css").join(self.feature).with_extension("css")
    }

    /// Compiles the module and returns the directory of its wasm, glue and type declarations.
    pub(crate) fn bindings(&self, workspace: &Workspace, build: &Build) -> Result<PathBuf> {
        let (profile, _) = build.profile();
        // The modules of a profile pass through one file of cargo's.
        let _lock = stamp::lock(&workspace.scratch_dir("modules")?.join(profile))?;
        let compiled = compile::run(workspace, self, build)?;
        let wasm_opt = if let Build::Release(path) = build { path.as_deref() } else { None };

        let dir = workspace.scratch_dir("bindings")?.join(format!("{}-{profile}", self.name));
        let module =
            fs::read(&compiled).with_context(|| format!("cannot read {}", compiled.display()))?;
        let key = stamp::hash_of((module, wasm_opt, RECIPE));
        stamp::ensure(&dir, &key, || {
            let bindgen =
                ["run", "--package", "xtask", "--features", "bindgen", "--bin", "bindgen"];
            let is_split = matches!(build, Build::Release(_));
            let parts = is_split.then(|| format!("{PARTS_PREFIX}{key}"));
            workspace
                .cargo()
                .args(bindgen)
                .arg("--")
                .arg(&compiled)
                .arg(&dir)
                .args(&parts)
                .run()?;

            let Some(wasm_opt) = wasm_opt else { return Ok(()) };
            let mut modules = vec![dir.join(format!("{}_bg.wasm", self.name))];
            if let Some(parts) = parts {
                for entry in fs::read_dir(dir.join(parts))? {
                    modules.push(entry?.path());
                }
            }
            eprintln!("running wasm-opt");
            modules.iter().filter(|it| is_wasm(it)).try_for_each(|it| shrink::run(wasm_opt, it))
        })?;
        Ok(dir)
    }
}

/// Whether the path in the site is a part, or the script that fetches parts.
pub(super) fn is_in_parts(path: &Path) -> bool {
    path.to_string_lossy().starts_with(PARTS_PREFIX)
}

pub(super) fn is_wasm(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "wasm")
}
