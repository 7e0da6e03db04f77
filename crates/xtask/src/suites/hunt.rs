//! The whole fault search, and the planted bugs that show that its checkers fire.

use anyhow::Result;

use super::run_all;
use crate::process::Run;
use crate::workspace::Workspace;

const PACKAGE: &str = "groupscope-hunt";
const SEEDS: &str = "0..100000";

pub(super) fn run(workspace: &Workspace) -> Result<()> {
    run_all(workspace, &[("seeds", seeds), ("planted bugs", plants)])
}

fn seeds(workspace: &Workspace) -> Result<()> {
    let mut cargo = workspace.cargo();
    cargo.args(["run", "--release", "--package", PACKAGE, "--bin", "hunt", "--", SEEDS]).run()
}

fn plants(workspace: &Workspace) -> Result<()> {
    workspace.cargo().args(["run", "--package", PACKAGE, "--bin", "plant"]).run()
}
