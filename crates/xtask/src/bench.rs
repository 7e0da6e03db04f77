//! `cargo xtask bench`: builds us and the peers, and runs `crates/bench`.

use std::env::consts::EXE_SUFFIX;
use std::process::Command;

use anyhow::{Result, bail};

use crate::process::Run;
use crate::setup::{self, Go, Java, Node};
use crate::site::Site;
use crate::workspace::Workspace;
use crate::{binary, package, process};

const PARTS: [&str; 8] = ["assign", "wire", "server", "simulate", "page", "size", "scale", "churn"];

pub(crate) fn run(names: &[&str]) -> Result<()> {
    if let Some(unknown) = names.iter().find(|name| !PARTS.contains(name)) {
        bail!("no benchmark is called `{unknown}`: choose from {}", PARTS.join(", "));
    }
    let workspace = Workspace::find()?;
    workspace.cargo().args(["build", "--release", "--package", "groupscope-bench"]).run()?;
    let mut parts = PARTS.into_iter().filter(|part| names.is_empty() || names.contains(part));
    parts.try_for_each(|part| run_part(&workspace, part))
}

fn run_part(workspace: &Workspace, part: &str) -> Result<()> {
    let program = workspace.target_dir.join(format!("release/groupscope-bench{EXE_SUFFIX}"));
    let mut bench = workspace.at_root(process::command(program));
    if matches!(part, "assign" | "server") {
        add_peers(workspace, &mut bench)?;
    }
    match part {
        "server" | "scale" | "churn" => {
            let site = Site::build_for_shipping(workspace)?;
            bench.env(
                "GROUPSCOPE_BINARY",
                binary::release(workspace, &site, &workspace.scratch_dir("bench")?)?,
            );
        }
        "simulate" => {
            bench.env("GROUPSCOPE_NODE", Node::find()?.program()?);
            bench.env("GROUPSCOPE_PACKAGE", package::build(workspace, true)?.dir);
        }
        "page" => {
            return (workspace
                .at_root(Node::set_up(&workspace.browser_tests_dir())?.command("node")?))
            .arg("tests/browser/bench/page.mjs")
            .env("GROUPSCOPE_CHROMIUM", setup::chromium()?)
            .env("GROUPSCOPE_SITE", Site::build_for_shipping(workspace)?.dir())
            .run();
        }
        "size" => {
            println!("\n### Downloads\n\n{}", Site::build_for_shipping(workspace)?.sizes()?);
            return Ok(());
        }
        _ => {}
    }
    bench.arg(part).run()
}

fn add_peers(workspace: &Workspace, bench: &mut Command) -> Result<()> {
    let java = Java::with_broker(workspace)?;
    let go_peer = workspace.scratch_dir("bench")?.join(format!("go-peer{EXE_SUFFIX}"));
    let mut go = Go::set_up(workspace)?.command("go")?;
    go.args(["build", "-buildvcs=false", "-o"]).arg(&go_peer).arg("./peer").run()?;
    bench.env("GROUPSCOPE_CLASS_PATH", java.build(workspace)?);
    bench.env("GROUPSCOPE_JAVA", java.program).env("GROUPSCOPE_GO_PEER", go_peer);
    Ok(())
}
