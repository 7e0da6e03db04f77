//! `cargo xtask aeron`: the Java example, with `groupscope serve` as its coordinator.

use std::fs;
use std::io::{self, BufRead, BufReader};
use std::process::Stdio;

use anyhow::{Context, Result, bail};
use serde_json::Value;

use crate::binary;
use crate::process::{self, Run};
use crate::setup::{self, Java};
use crate::site::{Build, Site};
use crate::workspace::Workspace;

const JVM_FLAGS: [&str; 5] = [
    "--add-opens",
    "java.base/jdk.internal.misc=ALL-UNNAMED",
    "-Xmx256m",
    "-XX:+UseSerialGC",
    "-XX:TieredStopAtLevel=1",
];

/// Compiles the example, and returns the words that come before one of its programs' names.
pub(crate) fn java_command(workspace: &Workspace) -> Result<Vec<String>> {
    let java = Java::with_aeron(workspace)?;
    let class_path = java.build(workspace)?.display().to_string();
    let flags = JVM_FLAGS.into_iter().chain(["-cp", &class_path]).map(str::to_owned);
    Ok([java.program.display().to_string()].into_iter().chain(flags).collect())
}

pub(crate) fn run(arguments: &[&str]) -> Result<()> {
    if !matches!(arguments, [] | ["--static"] | ["--bootstrap", _]) {
        bail!("`cargo xtask aeron` takes nothing, `--static`, or `--bootstrap HOST:PORT`");
    }
    let workspace = Workspace::find()?;
    let java = java_command(&workspace)?;
    let runs = workspace.scratch_dir("aeron/runs")?;
    let dir = runs.join(std::process::id().to_string());
    let mut demo = process::command(&java[0]);
    demo.args(&java[1..]).args(["Demo", "--dir"]).arg(&dir);
    let outcome = match arguments {
        [] => with_server(&workspace, |bootstrap| demo.args(["--bootstrap", bootstrap]).run()),
        ["--static"] => demo.run(),
        // A group that outlives the run would hold positions in recordings that are gone.
        _ => demo
            .args(arguments)
            .args(["--group", &format!("aeron-workers-{}", std::process::id())])
            .run(),
    };
    // It is missing if the hub never started.
    let _ = fs::remove_dir_all(dir);
    outcome
}

fn with_server(workspace: &Workspace, body: impl FnOnce(&str) -> Result<()>) -> Result<()> {
    eprintln!("==> building the page and the server; the first time takes a few minutes");
    let site = Site::build(workspace, &Build::Release(setup::wasm_opt_if_present()))?;
    let mut server = process::command(binary::debug(workspace, &site)?)
        .args(["serve", "--json", "--port", "0", "--http-port", "0"])
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .spawn()?;
    let mut output = BufReader::new(server.stdout.take().context("no pipe")?);
    let outcome = (|| {
        let mut line = String::new();
        output.read_line(&mut line)?;
        let ready: Value = serde_json::from_str(&line).context("the server did not start")?;
        std::thread::spawn(move || io::copy(&mut output, &mut io::sink()));
        println!(
            "Watch the group at {}/#live/aeron-workers",
            ready["page"].as_str().unwrap_or_default()
        );
        body(ready["bootstrap"].as_str().unwrap_or_default())
    })();
    server.kill()?;
    server.wait()?;
    outcome
}
