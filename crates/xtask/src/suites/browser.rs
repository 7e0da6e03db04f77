//! A visitor's flows, in Chromium, against the real binary and the release page.

use std::env;
use std::process::{Child, Stdio};

use anyhow::Result;

use super::share_of_files;
use crate::binary;
use crate::process::{self, Run};
use crate::setup::{self, Node, WasmToolchain};
use crate::site::Site;
use crate::workspace::Workspace;

const SLOW: [&str; 6] = ["decode", "explain", "harness", "live-kip-848", "long-runs", "rehearse"];

pub(super) fn quick(workspace: &Workspace) -> Result<()> {
    run(workspace, false)
}

pub(super) fn full(workspace: &Workspace) -> Result<()> {
    run(workspace, true)
}

/// The suites before this one wait for timers much of the time, and the page is built in those gaps.
/// If that fails, the suite builds it again and says why.
pub(super) fn build_page_meanwhile(workspace: &Workspace) -> Option<Child> {
    WasmToolchain::set_up().ok()?;
    let mut build = workspace.at_root(process::command("nice"));
    build.args(["-n", "19"]).arg(env::current_exe().ok()?).args(["site", "--no-install"]);
    build.stdout(Stdio::null()).stderr(Stdio::null()).spawn().ok()
}

fn run(workspace: &Workspace, is_full: bool) -> Result<()> {
    let dir = workspace.browser_tests_dir();
    let chromium = setup::chromium()?;
    let node = Node::set_up(&dir)?;
    let binary = binary::for_tests(workspace, Some(&Site::build_for_shipping(workspace)?))?;
    workspace
        .at_root(node.test_runner()?)
        .arg("--test-concurrency=2")
        .args(share_of_files(&dir, &SLOW, is_full)?)
        .env("GROUPSCOPE_BINARY", binary)
        .env("GROUPSCOPE_CHROMIUM", chromium)
        .envs(is_full.then_some(("GROUPSCOPE_FULL", "1")))
        .run()
}
