//! A visitor's flows, in Chromium, against the real binary and the release page.

use std::fs;

use anyhow::{Result, ensure};

use crate::binary;
use crate::process::Run;
use crate::setup::{self, Node};
use crate::site::Site;
use crate::workspace::Workspace;

pub(super) fn run(workspace: &Workspace) -> Result<()> {
    let dir = workspace.browser_tests_dir();
    let mut files =
        fs::read_dir(&dir)?.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    files.retain(|path| path.to_string_lossy().ends_with(".test.mjs"));
    files.sort();
    ensure!(!files.is_empty(), "no *.test.mjs in {}", dir.display());

    let chromium = setup::chromium()?;
    let node = Node::set_up(workspace)?;
    let binary = binary::debug(workspace, &Site::build_for_shipping(workspace)?)?;
    workspace
        .at_root(node.command("node")?)
        .args(["--test", "--test-reporter=spec", "--test-timeout=600000"])
        .args(files)
        .env("GROUPSCOPE_BINARY", binary)
        .env("GROUPSCOPE_CHROMIUM", chromium)
        .run()
}
