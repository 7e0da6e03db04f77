//! The Java example on real Aeron, with our coordinator and with Apache Kafka's.

use std::fs;

use anyhow::Result;
use serde_json::json;

use super::test_files;
use crate::broker::Broker;
use crate::process::Run;
use crate::setup::{self, Java, Node};
use crate::workspace::Workspace;
use crate::{aeron, binary};

pub(super) fn run(workspace: &Workspace) -> Result<()> {
    let node = Node::set_up(&workspace.client_tests_dir())?;
    let tools = json!({
        "java": aeron::java_command(workspace)?,
        "compiler": setup::cpp_compiler()?,
        "includes": setup::aeron_includes()?,
    });
    let path = workspace.scratch_dir("aeron")?.join("tools.json");
    fs::write(&path, tools.to_string())?;
    let kafka = Java::with_broker(workspace)?;
    let mut broker = Broker::start(workspace, &kafka, &kafka.build(workspace)?, &[])?;
    let binary = binary::for_tests(workspace, None)?;
    workspace
        .at_root(node.test_runner()?)
        .arg("--test-concurrency=2")
        .args(test_files(&workspace.root.join("tests/aeron"))?)
        .env("GROUPSCOPE_BINARY", binary)
        .env("GROUPSCOPE_KAFKA", broker.address()?)
        .env("GROUPSCOPE_AERON_TOOLS", path)
        .run()
}
