//! Builds the site: `static/`, the page's wasm modules and their JavaScript glue.

mod budget;
mod compile;
mod module;
mod styles;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use walkdir::WalkDir;

use self::budget::Sizes;
pub(crate) use self::compile::hide_own_directories;
pub(crate) use self::module::MODULES;
use crate::workspace::Workspace;
use crate::{setup, stamp};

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
    /// The site as visitors get it. Fails if it is over a budget.
    pub(crate) fn build_for_shipping(workspace: &Workspace) -> Result<Self> {
        let site = Self::build(workspace, &Build::Release(Some(setup::wasm_opt()?)))?;
        eprintln!("{}", site.sizes()?.within_budget()?);
        Ok(site)
    }

    pub(crate) fn build(workspace: &Workspace, build: &Build) -> Result<Self> {
        // A test run builds the page in the background, and may not be done yet.
        let turn = fs::File::create(workspace.scratch_dir("config")?.join("site.lock"))?;
        turn.lock()?;
        let sources = read_files(&workspace.root.join("static"))?.into_iter();
        let mut files: Files =
            sources.map(|(path, contents)| (published(path), contents)).collect();
        styles::inline_imports(&mut files)?;
        for module in &MODULES {
            let generated = read_files(&module.bindings(workspace, build)?)?;
            files.extend(generated.into_iter().filter(|(path, _)| module.ships(path)));
        }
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

    pub(crate) fn sizes(&self) -> Result<Sizes> {
        Sizes::of(&self.files)
    }
}

/// MkDocs, mdBook and Jekyll take every `.md` file for a page of their own, and publish no copy.
fn published(path: PathBuf) -> PathBuf {
    if path.extension() == Some("md".as_ref()) { path.with_extension("md.txt") } else { path }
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
}
