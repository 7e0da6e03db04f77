//! The Java example on real Aeron, with our coordinator and with Apache Kafka's.

use std::fs;

use anyhow::Result;
use serde_json::json;

use super::share_of_files;
use crate::broker::Broker;
use crate::process::Run;
use crate::setup::{self, Java, Node};
use crate::workspace::Workspace;
use crate::{aeron, binary};

const SLOW: [&str; 4] = ["frozen", "kafka", "mistakes", "static"];

pub(super) fn quick(workspace: &Workspace) -> Result<()> {
    run(workspace, false)
}

pub(super) fn full(workspace: &Workspace) -> Result<()> {
    run(workspace, true)
}

fn run(workspace: &Workspace, is_full: bool) -> Result<()> {
    let node = Node::set_up(&workspace.client_tests_dir())?;
    let tools = json!({
        "java": aeron::java_command(workspace)?,
        "compiler": setup::cpp_compiler()?,
        "includes": setup::aeron_includes()?,
    });
    let path = workspace.scratch_dir("aeron")?.join("tools.json");
    fs::write(&path, tools.to_string())?;
    let start_kafka = || {
        let java = Java::with_broker(workspace)?;
        Broker::start(workspace, &java, &java.build(workspace)?, &[])
    };
    let mut broker = is_full.then(start_kafka).transpose()?;
    let binary = binary::for_tests(workspace, None)?;
    workspace
        .at_root(node.test_runner()?)
        // Two cores cannot keep the sessions of two sets of workers alive.
        .arg("--test-concurrency=1")
        .args(share_of_files(&workspace.root.join("tests/aeron"), &SLOW, is_full)?)
        .env("GROUPSCOPE_BINARY", binary)
        .envs(broker.as_mut().map(Broker::address).transpose()?.map(|it| ("GROUPSCOPE_KAFKA", it)))
        .env("GROUPSCOPE_AERON_TOOLS", path)
        .run()
}
