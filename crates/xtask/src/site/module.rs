//! The page's wasm modules. Each is `web/` with one cargo feature.

use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::{Build, compile};
use crate::process::Run;
use crate::workspace::Workspace;
use crate::{shrink, stamp};

pub(crate) const MODULES: [Module; 2] = [
    Module { name: "groupscope_web", feature: "site", is_lazy: false },
    Module { name: "groupscope_live", feature: "live", is_lazy: true },
];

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
    /// Whether the page fetches it only when it is needed.
    pub(super) is_lazy: bool,
}

impl Module {
    pub(crate) fn feature_flags(&self) -> [&'static str; 3] {
        ["--no-default-features", "--features", self.feature]
    }

    pub(super) fn ships(&self, path: &Path) -> bool {
        let ending = path.to_str().and_then(|path| path.strip_prefix(self.name));
        matches!(ending, Some(".js" | "_bg.wasm"))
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

        let mut inputs = DefaultHasher::new();
        fs::read(&compiled)
            .with_context(|| format!("cannot read {}", compiled.display()))?
            .hash(&mut inputs);
        (wasm_opt, RECIPE).hash(&mut inputs);

        let dir = workspace.scratch_dir("bindings")?.join(format!("{}-{profile}", self.name));
        stamp::ensure(&dir, &inputs.finish().to_string(), || {
            let bindgen =
                ["run", "--package", "xtask", "--features", "bindgen", "--bin", "bindgen"];
            workspace.cargo().args(bindgen).arg("--").arg(&compiled).arg(&dir).run()?;
            let wasm = dir.join(format!("{}_bg.wasm", self.name));
            wasm_opt.map_or(Ok(()), |wasm_opt| shrink::run(wasm_opt, &wasm))
        })?;
        Ok(dir)
    }
}
