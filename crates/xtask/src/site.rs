//! Builds the site: `static/`, the page's wasm module and its JavaScript glue.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::{env, fmt, fs};

use anyhow::{Context, Result, ensure};
use flate2::{Compression, write::GzEncoder};
use walkdir::WalkDir;

use crate::process::Run;
use crate::setup::{self, WASM_TARGET, WasmToolchain};
use crate::workspace::Workspace;
use crate::{shrink, stamp};

const BUDGET_BYTES: usize = 500_000;

pub(crate) enum Build {
    Debug,
    /// With the path of wasm-opt, if there is one.
    Release(Option<PathBuf>),
}

impl Build {
    /// Cargo's profile, and the directory that it writes to.
    fn profile(&self) -> (&'static str, &'static str) {
        match self {
            Self::Debug => ("dev", "debug"),
            Self::Release(_) => ("wasm", "wasm"),
        }
    }
}

/// Contents by relative path.
type Files = BTreeMap<PathBuf, Vec<u8>>;

pub(crate) struct Site {
    dir: PathBuf,
    files: Files,
}

impl Site {
    /// The site as visitors get it. Fails if it is over the budget.
    pub(crate) fn build_for_shipping(workspace: &Workspace) -> Result<Self> {
        let site = Self::build(workspace, &Build::Release(Some(setup::wasm_opt()?)))?;
        eprintln!("{}", site.size()?.within_budget()?);
        Ok(site)
    }

    pub(crate) fn build(workspace: &Workspace, build: &Build) -> Result<Self> {
        let mut files = read_files(&workspace.root.join("static"))?;
        let generated = read_files(&bindings(workspace, build)?)?;
        let is_shipped =
            |path: &Path| path.extension().is_some_and(|end| end == "js" || end == "wasm");
        files.extend(generated.into_iter().filter(|(path, _)| is_shipped(path)));
        let name = if matches!(build, Build::Debug) { "site-dev" } else { "site" };
        let site = Self { dir: workspace.target_dir.join(name), files };
        site.write_to(&site.dir)?;
        Ok(site)
    }

    pub(crate) fn dir(&self) -> &Path {
        &self.dir
    }

    /// Leaves an identical copy untouched, so that cargo does not embed it again.
    pub(crate) fn write_to(&self, dir: &Path) -> Result<()> {
        if read_files(dir).is_ok_and(|present| present == self.files) {
            return Ok(());
        }
        stamp::remove_dir(dir)?;
        for (path, contents) in &self.files {
            let path = dir.join(path);
            fs::create_dir_all(path.parent().unwrap_or(dir))
                .and_then(|()| fs::write(&path, contents))
                .with_context(|| format!("cannot write {}", path.display()))?;
        }
        Ok(())
    }

    /// Each file is compressed alone, as a web server would send it.
    pub(crate) fn size(&self) -> Result<Size> {
        let mut gzipped_bytes = 0;
        for contents in self.files.values() {
            let mut encoder = GzEncoder::new(Vec::new(), Compression::default());
            encoder.write_all(contents)?;
            gzipped_bytes += encoder.finish()?.len();
        }
        Ok(Size { gzipped_bytes })
    }
}

pub(crate) struct Size {
    gzipped_bytes: usize,
}

impl Size {
    fn within_budget(self) -> Result<Self> {
        ensure!(self.gzipped_bytes <= BUDGET_BYTES, "{self}");
        Ok(self)
    }
}

impl fmt::Display for Size {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let verdict = if self.gzipped_bytes <= BUDGET_BYTES { "within" } else { "OVER" };
        let (size_kb, budget_kb) = (self.gzipped_bytes.div_ceil(1000), BUDGET_BYTES / 1000);
        write!(f, "the site is {size_kb} KB gzipped, {verdict} its budget of {budget_kb} KB")
    }
}

/// Compiles the page and returns the directory of its module, glue and type declarations.
pub(crate) fn bindings(workspace: &Workspace, build: &Build) -> Result<PathBuf> {
    let (profile, profile_dir) = build.profile();
    workspace
        .at_root(WasmToolchain::set_up()?.command("cargo")?)
        .args(["build", "--package", "groupscope-web", "--lib"])
        .args(["--target", WASM_TARGET, "--profile", profile])
        .args(matches!(build, Build::Release(_)).then(hide_own_directories))
        .run()?;
    let module =
        workspace.target_dir.join(WASM_TARGET).join(profile_dir).join("groupscope_web.wasm");
    let wasm_opt = if let Build::Release(wasm_opt) = build { wasm_opt.as_deref() } else { None };

    let mut inputs = DefaultHasher::new();
    fs::read(&module)
        .with_context(|| format!("cannot read {}", module.display()))?
        .hash(&mut inputs);
    // A new xtask may pass other flags.
    (wasm_opt, env::current_exe()?.metadata()?.modified()?).hash(&mut inputs);

    let dir = workspace.scratch_dir("bindings")?.join(profile);
    stamp::ensure_shared(&dir, &inputs.finish().to_string(), || {
        let bindgen = ["run", "--package", "xtask", "--features", "bindgen", "--bin", "bindgen"];
        workspace.cargo().args(bindgen).arg("--").arg(&module).arg(&dir).run()?;
        wasm_opt
            .map_or(Ok(()), |wasm_opt| shrink::run(wasm_opt, &dir.join("groupscope_web_bg.wasm")))
    })?;
    Ok(dir)
}

/// Panic messages name their source files, and those of dependencies by absolute path.
fn hide_own_directories() -> String {
    let cargo_home = env::var_os("CARGO_HOME").map(PathBuf::from);
    let flags: Vec<_> = [(env::home_dir(), "~"), (cargo_home, "~/.cargo")]
        .into_iter()
        .filter_map(|(dir, alias)| Some(format!("--remap-path-prefix={}={alias}", dir?.display())))
        .collect();
    format!("--config=target.{WASM_TARGET}.rustflags={}", serde_json::json!(flags))
}

/// Every file under `dir`, but for hidden ones, which editors and file managers leave.
fn read_files(dir: &Path) -> Result<Files> {
    let mut files = Files::new();
    let walk = WalkDir::new(dir).follow_links(true).min_depth(1).into_iter();
    for entry in walk.filter_entry(|entry| !entry.file_name().to_string_lossy().starts_with('.')) {
        let entry = entry?;
        if entry.file_type().is_file() {
            files.insert(entry.path().strip_prefix(dir)?.to_owned(), fs::read(entry.path())?);
        }
    }
    Ok(files)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_new_site_replaces_the_old_one_whole() {
        let parent = tempfile::tempdir().unwrap();
        let dir = parent.path().join("site");
        for paths in [["index.html", "css/old.css"], ["index.html", "new.js"]] {
            let files = Files::from(paths.map(|path| (path.into(), paths[1].into())));
            let site = Site { dir: dir.clone(), files };
            site.write_to(&dir).unwrap();
            assert_eq!(read_files(&dir).unwrap(), site.files);
        }
    }

    #[test]
    fn one_byte_over_the_budget_fails() {
        assert!(Size { gzipped_bytes: 500_000 }.within_budget().is_ok());
        let error = Size { gzipped_bytes: 500_001 }.within_budget().err().unwrap();
        assert_eq!(error.to_string(), "the site is 501 KB gzipped, OVER its budget of 500 KB");
    }
}
