//! The scripts in `tests/kafka/scripts`.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use groupscope_fidelity::{Kind, pick_named};

use crate::script::{self, Script};

/// Where a script is played, which its directory decides.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Stage {
    Shared,
    OwnBroker,
    Last,
    Kip848,
}

const DIRECTORIES: [(Stage, &str); 4] = [
    (Stage::Shared, ""),
    (Stage::OwnBroker, "own-broker"),
    (Stage::Last, "own-broker/last"),
    (Stage::Kip848, "kip-848"),
];

struct Entry {
    stage: Stage,
    file: String,
    script: Script,
}

/// Those that are to run.
pub(crate) struct Written(Vec<Entry>);

impl Written {
    pub(crate) fn pick() -> Result<Self> {
        let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/kafka/scripts");
        let mut all = Vec::new();
        for (stage, directory) in DIRECTORIES {
            all.extend(read(stage, &root.join(directory))?);
        }
        let name = |it: &Entry| format!("{} {}", it.file, it.script.name);
        let is_quick = |it: &Entry| {
            matches!(it.stage, Stage::Shared | Stage::Kip848) && it.script.broker.is_empty()
        };
        Ok(Self(pick_named(Kind::Script, all, name, is_quick)))
    }

    pub(crate) fn on(&self, stage: Stage) -> Vec<Script> {
        self.0.iter().filter(|it| it.stage == stage).map(|it| it.script.clone()).collect()
    }
}

fn read(stage: Stage, directory: &Path) -> Result<Vec<Entry>> {
    let mut files = fs::read_dir(directory)?.collect::<Result<Vec<_>, _>>()?;
    files.sort_by_key(|file| file.file_name());
    let mut entries = Vec::new();
    for file in files.iter().filter(|file| file.path().is_file()) {
        let (path, file) = (file.path(), file.file_name().to_string_lossy().into_owned());
        let scripts = script::parse(&fs::read_to_string(path)?).with_context(|| file.clone())?;
        let may_set = stage == Stage::Kip848;
        ensure!(
            may_set || scripts.iter().all(|it| it.broker.is_empty()),
            "{file}: `broker` is for kip-848/"
        );
        entries.extend(scripts.into_iter().map(|script| Entry {
            stage,
            file: file.clone(),
            script,
        }));
    }
    ensure!(!entries.is_empty(), "no scripts in {}", directory.display());
    Ok(entries)
}
