//! `crates/fidelity`, against one Apache Kafka broker.

use std::env;
use std::env::consts::EXE_SUFFIX;
use std::fs::File;
use std::io;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::broker::Broker;
use crate::process::Run;
use crate::setup::{self, Go, Java, Node};
use crate::workspace::Workspace;

pub(super) const PACKAGE: &str = "groupscope-fidelity";

const INCIDENT_TEST: &str = "explain_names_what_was_done_to_real_groups";
const SETTINGS: [&str; 3] = [
    "group.initial.rebalance.delay.ms=0",
    "group.min.session.timeout.ms=1",
    "group.consumer.assignment.interval.ms=0",
];

pub(super) fn quick(workspace: &Workspace) -> Result<()> {
    run(workspace, false)
}

pub(super) fn full(workspace: &Workspace) -> Result<()> {
    run(workspace, true)
}

fn run(workspace: &Workspace, is_full: bool) -> Result<()> {
    let (java, python) = (Java::with_broker(workspace)?, setup::python(workspace)?);
    let class_path = java.build(workspace)?;
    let node = Node::set_up(&workspace.client_tests_dir())?.program()?;
    let go_host = build_go_host(workspace)?;
    let tcpdump = setup::tcpdump()?;
    let tshark = is_full.then(setup::tshark).transpose()?;
    let mut broker = Broker::start(workspace, &java, &class_path, &SETTINGS)?;
    workspace.cargo().args(["test", "--package", PACKAGE, "--no-run"]).run()?;
    let address = broker.address()?;
    let cargo_test = || {
        let mut cargo = workspace.cargo();
        cargo
            .args(["test", "--package", PACKAGE, "--no-fail-fast"])
            .env("GROUPSCOPE_KAFKA", &address)
            .env("GROUPSCOPE_JAVA", &java.program)
            .env("GROUPSCOPE_CLASS_PATH", &class_path)
            .env("GROUPSCOPE_NODE", &node)
            .env("GROUPSCOPE_GO_HOST", &go_host)
            .env("GROUPSCOPE_TCPDUMP", &tcpdump)
            .env("GROUPSCOPE_PYTHON", &python);
        if let Some(tshark) = &tshark {
            cargo.env("GROUPSCOPE_FULL", "1").env("GROUPSCOPE_TSHARK", tshark);
        }
        cargo
    };
    let outcome = run_with_incident_aside(workspace, cargo_test);
    if let Some(cases) = env::var_os("GROUPSCOPE_CASES").filter(|cases| !cases.is_empty()) {
        eprintln!("only these cases ran, as GROUPSCOPE_CASES is set: {}", cases.display());
    }
    outcome
}

/// Cargo runs one test binary at a time. The incident has a broker of its own and mostly waits for
/// timeouts, so it runs beside the others, and its output follows theirs.
fn run_with_incident_aside(workspace: &Workspace, cargo_test: impl Fn() -> Command) -> Result<()> {
    let log = workspace.scratch_dir("kafka")?.join("incident.log");
    let output = File::create(&log)?;
    let mut incident = cargo_test()
        .args(["--test", "incident", "--", "--show-output", INCIDENT_TEST])
        .stdout(output.try_clone()?)
        .stderr(output)
        .spawn()
        .context("cannot start cargo")?;
    let others = cargo_test().args(["--", "--show-output", "--skip", INCIDENT_TEST]).run();
    let status = incident.wait()?;
    io::copy(&mut File::open(log)?, &mut io::stdout())?;
    others?;
    ensure!(status.success(), "{INCIDENT_TEST} failed ({status})");
    Ok(())
}

fn build_go_host(workspace: &Workspace) -> Result<PathBuf> {
    let host = workspace.scratch_dir("clients")?.join(format!("go-host{EXE_SUFFIX}"));
    let mut go = Go::set_up(workspace)?.command("go")?;
    go.args(["build", "-buildvcs=false", "-o"]).arg(&host).arg("./host").run()?;
    Ok(host)
}
