//! What must hold of each parser for any input. A check panics if it does not, and otherwise says
//! whether the input was accepted.

mod bytes;
mod incident;
mod seeds;
mod text;

use std::path::{Path, PathBuf};

#[derive(Clone, Copy)]
pub struct Target {
    pub name: &'static str,
    pub check: fn(&[u8]) -> bool,
    /// Real inputs to start from.
    pub seeds: fn() -> Vec<Vec<u8>>,
}

impl Target {
    pub const ALL: [Self; 12] = [
        Self { name: "frames", check: bytes::frame, seeds: seeds::frames },
        Self { name: "blobs", check: bytes::blob, seeds: seeds::blobs },
        Self { name: "batches", check: bytes::batch, seeds: seeds::batches },
        Self { name: "scenarios", check: text::scenario, seeds: seeds::scenarios },
        Self { name: "pastes", check: text::paste, seeds: seeds::pastes },
        Self { name: "layouts", check: text::layouts, seeds: seeds::layouts },
        Self { name: "traces", check: text::trace, seeds: seeds::traces },
        Self { name: "captures", check: incident::incident, seeds: seeds::captures },
        Self { name: "logs", check: incident::incident, seeds: seeds::logs },
        Self { name: "tables", check: incident::incident, seeds: seeds::tables },
        Self { name: "lessons", check: text::lesson, seeds: seeds::lessons },
        Self { name: "schemes", check: text::schemes, seeds: seeds::schemes },
    ];

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|target| target.name == name)
    }

    /// The target that a file named `TARGET-anything` is for.
    pub fn of_finding(path: &Path) -> Option<Self> {
        Self::named(path.file_name()?.to_str()?.split('-').next()?)
    }
}

/// Where inputs that once failed are kept, each as `TARGET-anything`.
pub fn findings_dir() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("findings")
}
