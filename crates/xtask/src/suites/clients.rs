//! Real Kafka clients and tools against the real binary.

use std::env::consts::EXE_SUFFIX;
use std::fs;
use std::path::PathBuf;

use anyhow::Result;
use serde_json::json;

use super::share_of_files;
use crate::binary;
use crate::process::Run;
use crate::setup::{self, Go, Java, Node};
use crate::workspace::Workspace;

const SLOW: [&str; 5] = ["control", "cooperative", "migration", "records", "tools"];

pub(super) fn quick(workspace: &Workspace) -> Result<()> {
    run(workspace, false)
}

pub(super) fn full(workspace: &Workspace) -> Result<()> {
    run(workspace, true)
}

fn run(workspace: &Workspace, is_full: bool) -> Result<()> {
    let dir = workspace.client_tests_dir();
    let node = Node::set_up(&dir)?;
    let tools = write_tool_paths(workspace)?;
    let binary = binary::for_tests(workspace, None)?;
    workspace
        .at_root(node.test_runner()?)
        // The tests mostly wait for the clients' timers, so files overlap whatever the core count.
        .arg("--test-concurrency=3")
        .args(share_of_files(&dir, &SLOW, is_full)?)
        .env("GROUPSCOPE_BINARY", binary)
        .env("GROUPSCOPE_CLIENT_TOOLS", tools)
        .run()
}

/// Builds the drivers, and returns a file that tells the tests where everything is.
fn write_tool_paths(workspace: &Workspace) -> Result<PathBuf> {
    let (kcat, python) = (setup::kcat()?, setup::python(workspace)?);
    let (java, go) = (Java::with_clients(workspace)?, Go::set_up(workspace)?);
    let dir = workspace.scratch_dir("clients")?;
    let go_driver = dir.join(format!("go-driver{EXE_SUFFIX}"));
    go.command("go")?.args(["build", "-buildvcs=false", "-o"]).arg(&go_driver).run()?;
    let tools = json!({
        "classPath": java.build(workspace)?,
        "goDriver": go_driver,
        "java": java.program,
        "kcat": kcat,
        "python": python,
    });
    let path = dir.join("tools.json");
    fs::write(&path, tools.to_string())?;
    Ok(path)
}
