//! The whole fault search, and the planted bugs that show that its checkers fire.

use anyhow::Result;

use super::run_all;
use crate::process::Run;
use crate::workspace::Workspace;

const PACKAGE: &str = "groupscope-hunt";
/// The first seeds of each cast.
const SEEDS: [&str; 4] = ["0..100000", "1000000..1030000", "2000000..2030000", "3000000..3020000"];

pub(super) fn run(workspace: &Workspace) -> Result<()> {
    run_all(workspace, &[("seeds", seeds), ("planted bugs", plants)])
}

fn seeds(workspace: &Workspace) -> Result<()> {
    SEEDS.into_iter().try_for_each(|seeds| {
        let mut cargo = workspace.cargo();
        cargo.args(["run", "--release", "--package", PACKAGE, "--bin", "hunt", "--", seeds]).run()
    })
}

fn plants(workspace: &Workspace) -> Result<()> {
    workspace.cargo().args(["run", "--package", PACKAGE, "--bin", "plant"]).run()
}
