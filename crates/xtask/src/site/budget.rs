//! What a visitor downloads, and how much that may be.

use std::fmt;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use flate2::{Compression, write::GzEncoder};

use super::module::{is_in_parts, is_wasm};
use super::{Files, MODULES};

const FIRST_LOAD_BYTES: usize = 500_000;
const LAZY_MODULE_BYTES: usize = 350_000;
const LOADER: &str = "load.js";
/// Each with the parts that it needs before it shows, and its budget.
const WIDGETS: [(&str, &[&str], usize); 2] = [
    ("a widget", &["simulator"], 660_000),
    ("a playground widget", &["simulator", "editing"], 770_000),
];
/// The examples are compiled into the wasm, and count there. The schema is for editors.
const ON_DEMAND: [&str; 3] = ["examples", "lessons", "scenario.schema.json"];
const WIDGETS_OWN: [&str; 4] = ["embed.js", "embed.html", "js/widget", "css/widget"];
const PAGES_OWN: [&str; 4] = ["index.html", "main.js", "js/page", "css/page.css"];

pub(crate) struct Sizes(Vec<Download>);

struct Download {
    name: String,
    gzipped_bytes: usize,
    budget_bytes: usize,
}

impl Sizes {
    pub(super) fn of(files: &Files) -> Result<Self> {
        let mut sizes = Self::of_page(files)?;
        for (name, parts, budget_bytes) in WIDGETS {
            let needed = parts.iter().map(|part| files_of_part(files, part));
            let needed = needed.collect::<Result<Vec<_>>>()?.concat();
            let is_counted = |path: &Path| {
                is_fetched_first(files, path) && !is_among(&PAGES_OWN, path)
                    || is_among(&WIDGETS_OWN, path)
                    || needed.iter().any(|it| it == path)
            };
            let gzipped_bytes = gzipped_bytes(files, is_counted)?;
            sizes.0.push(Download { name: name.into(), gzipped_bytes, budget_bytes });
        }
        Ok(sizes)
    }

    fn of_page(files: &Files) -> Result<Self> {
        let mut downloads = vec![Download {
            name: "the first load".into(),
            gzipped_bytes: gzipped_bytes(files, |path| is_fetched_first(files, path))?,
            budget_bytes: FIRST_LOAD_BYTES,
        }];
        for module in MODULES.iter().filter(|module| module.is_lazy) {
            downloads.push(Download {
                name: module.name.into(),
                gzipped_bytes: gzipped_bytes(files, |path| module.fetches(path) && !is_part(path))?,
                budget_bytes: LAZY_MODULE_BYTES,
            });
        }
        for name in files.keys().filter_map(|path| part_name(path)) {
            let needed = files_of_part(files, name)?;
            downloads.push(Download {
                name: format!("the {name} part"),
                gzipped_bytes: gzipped_bytes(files, |path| needed.iter().any(|it| it == path))?,
                budget_bytes: LAZY_MODULE_BYTES,
            });
        }
        Ok(Self(downloads))
    }

    pub(super) fn within_budget(self) -> Result<Self> {
        ensure!(self.0.iter().all(Download::fits), "{self}");
        Ok(self)
    }
}

impl fmt::Display for Sizes {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.0.iter().map(Download::describe).collect::<Vec<_>>().join("\n"))
    }
}

impl Download {
    fn fits(&self) -> bool {
        self.gzipped_bytes <= self.budget_bytes
    }

    fn describe(&self) -> String {
        let verdict = if self.fits() { "within" } else { "OVER" };
        let (size_kb, budget_kb) = (self.gzipped_bytes.div_ceil(1000), self.budget_bytes / 1000);
        format!("{} is {size_kb} KB gzipped, {verdict} its budget of {budget_kb} KB", self.name)
    }
}

fn is_among(prefixes: &[&str], path: &Path) -> bool {
    prefixes.iter().any(|prefix| path.starts_with(prefix))
}

fn is_part(path: &Path) -> bool {
    is_in_parts(path) && is_wasm(path)
}

/// The first load is every file but the lazy modules', the parts and their styles, and those in
/// [`ON_DEMAND`] and [`WIDGETS_OWN`].
fn is_fetched_first(files: &Files, path: &Path) -> bool {
    !is_among(&ON_DEMAND, path)
        && !is_among(&WIDGETS_OWN, path)
        && !is_part(path)
        && !files.keys().filter_map(|it| part_name(it)).any(|name| styles(name) == path)
        && (is_in_parts(path) || !MODULES.iter().any(|it| it.is_lazy && it.fetches(path)))
}

/// The stylesheet that comes with a part, if it has one.
fn styles(part_name: &str) -> PathBuf {
    Path::new("css").join(part_name).with_extension("css")
}

fn files_of_part(files: &Files, name: &str) -> Result<Vec<PathBuf>> {
    let part = files.keys().find(|path| part_name(path) == Some(name));
    let part = part.with_context(|| format!("the site has no part called {name}"))?;
    Ok([vec![part.clone(), styles(name)], chunks_of(files, part, name)?].concat())
}

/// The chunks that the loader fetches with a part. It lists them as `, [__chunk_4, __chunk_5]));`.
fn chunks_of(files: &Files, part: &Path, name: &str) -> Result<Vec<PathBuf>> {
    let path = part.with_file_name(LOADER);
    let loader = files.get(&path).map(|it| String::from_utf8_lossy(it)).unwrap_or_default();
    let listed = || {
        let (_, rest) = loader.split_once(&format!("__wasm_split_load_{name} = "))?;
        Some(rest.split_once("]));")?.0.rsplit_once(", [")?.1)
    };
    let listed = listed().with_context(|| format!("{} does not load {name}", path.display()))?;
    let names = listed.split(',').map(|it| it.trim_start_matches([' ', '_']));
    let chunk = |name: &str| {
        let chunk = part.with_file_name(name).with_extension("wasm");
        ensure!(files.contains_key(&chunk), "{} lists {name}, which is missing", path.display());
        Ok(chunk)
    };
    names.filter(|name| !name.is_empty()).map(chunk).collect()
}

/// `None` for other files, and for a chunk, which is code that some parts share.
fn part_name(path: &Path) -> Option<&str> {
    let stem =
        path.file_stem()?.to_str().filter(|stem| is_part(path) && !stem.starts_with("chunk_"))?;
    Some(stem.trim_start_matches("split_"))
}

/// Each file is compressed alone, as a web server would send it.
fn gzipped_bytes(files: &Files, is_counted: impl Fn(&Path) -> bool) -> Result<usize> {
    let mut total = 0;
    for (_, contents) in files.iter().filter(|(path, _)| is_counted(path)) {
        let mut encoder = GzEncoder::new(Vec::new(), Compression::default());
        encoder.write_all(contents)?;
        total += encoder.finish()?.len();
    }
    Ok(total)
}

#[cfg(test)]
mod tests {
    use std::hash::{DefaultHasher, Hasher};

    use super::*;

    #[test]
    fn one_byte_over_the_budget_fails() {
        let sizes = |gzipped_bytes| {
            Sizes(vec![Download { name: "it".into(), gzipped_bytes, budget_bytes: 500_000 }])
        };
        assert!(sizes(500_000).within_budget().is_ok());
        let error = sizes(500_001).within_budget().err().unwrap();
        assert_eq!(error.to_string(), "it is 501 KB gzipped, OVER its budget of 500 KB");
    }

    #[test]
    fn a_lazy_module_has_a_budget_of_its_own() {
        let fitting = |extra: &str| {
            let sizes =
                [("groupscope_web_bg.wasm", 490), ("groupscope_live_bg.wasm", 340), (extra, 20)];
            let files = Files::from(sizes.map(|(path, kb)| (path.into(), noise(kb * 1000))));
            Sizes::of_page(&files).unwrap().0.iter().map(Download::fits).collect::<Vec<_>>()
        };
        assert_eq!(fitting("main.js"), [false, true]);
        assert_eq!(fitting("groupscope_live.js"), [true, false]);
        assert_eq!(fitting("css/base.css"), [false, true]);
        assert_eq!(fitting("css/live.css"), [true, false]);
        assert_eq!(fitting("examples/crash.toml"), [true, true]);
        assert_eq!(fitting("lessons/index.md"), [true, true]);
        assert_eq!(fitting("js/widget/lab.js"), [true, true]);
        assert_eq!(fitting("scenario.schema.json"), [true, true]);
        assert_eq!(fitting("parts-1f/load.js"), [false, false]);
    }

    #[test]
    fn a_part_counts_with_the_chunks_and_styles_that_it_loads() {
        let fitting = |chunks: [&str; 2]| {
            let sizes = [("chunk_4", 20), ("chunk_5", 5), ("compare", 340), ("explain", 340)];
            let path = |name| PathBuf::from(format!("parts-1f/{name}.wasm"));
            let mut files = Files::from(sizes.map(|(name, kb)| (path(name), noise(kb * 1000))));
            let load = |(name, chunks)| {
                format!("export const __wasm_split_load_{name} = f(g(() => {{}}\n, [{chunks}]));\n")
            };
            let loader: String = ["compare", "explain"].into_iter().zip(chunks).map(load).collect();
            files.insert("parts-1f/load.js".into(), loader.into());
            files.insert("css/explain.css".into(), noise(6000));
            assert!(Sizes::of(&files).is_err(), "the widgets' parts are missing");
            let sizes = Sizes::of_page(&files).ok()?;
            assert!(sizes.0[0].gzipped_bytes < 1000);
            Some(sizes.0[2..].iter().map(Download::fits).collect::<Vec<_>>())
        };
        assert_eq!(fitting(["__chunk_5, __chunk_4", "__chunk_5"]), Some(vec![false, false]));
        assert_eq!(fitting(["__chunk_5", ""]), Some(vec![true, true]));
        assert_eq!(fitting(["", "__chunk_4"]), Some(vec![true, false]));
        assert_eq!(fitting(["", "__chunk_6"]), None);
    }

    fn noise(length: usize) -> Vec<u8> {
        let mut hasher = DefaultHasher::new();
        let next = |index| {
            hasher.write_usize(index);
            hasher.finish() as u8
        };
        (0..length).map(next).collect()
    }
}
