//! A visitor's flows, in Chromium, against the real binary and the release page.

use anyhow::Result;

use super::test_files;
use crate::binary;
use crate::process::Run;
use crate::setup::{self, Node};
use crate::site::Site;
use crate::workspace::Workspace;

pub(super) fn quick(workspace: &Workspace) -> Result<()> {
    run(workspace, false)
}

pub(super) fn full(workspace: &Workspace) -> Result<()> {
    run(workspace, true)
}

fn run(workspace: &Workspace, is_full: bool) -> Result<()> {
    let dir = workspace.browser_tests_dir();
    let chromium = setup::chromium()?;
    let node = Node::set_up(&dir)?;
    let binary = binary::debug(workspace, &Site::build_for_shipping(workspace)?)?;
    workspace
        .at_root(node.test_runner()?)
        .args(test_files(&dir)?)
        .env("GROUPSCOPE_BINARY", binary)
        .env("GROUPSCOPE_CHROMIUM", chromium)
        .envs(is_full.then_some(("GROUPSCOPE_FULL", "1")))
        .run()
}
