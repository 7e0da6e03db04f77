//! One Apache Kafka broker on loopback.

use std::fs;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Stdio};

use anyhow::{Context, Result, ensure};

use crate::process;
use crate::setup::Java;
use crate::workspace::Workspace;

const JVM_FLAGS: [&str; 3] = ["-Xmx1g", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1"];

/// `tests/kafka/java/Broker.java`. It ends with its input, so it cannot outlive us.
pub(crate) struct Broker(Child);

impl Broker {
    pub(crate) fn start(
        workspace: &Workspace,
        java: &Java,
        class_path: &Path,
        settings: &[&str],
    ) -> Result<Self> {
        fs::remove_dir_all(workspace.scratch_dir("broker")?)?;
        let dir = workspace.scratch_dir("broker")?;
        eprintln!("starting Apache Kafka in {}", dir.display());
        let child = process::command(&java.program)
            .args(JVM_FLAGS)
            .args([Path::new("-cp"), class_path, Path::new("Broker"), &dir])
            .args(settings)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn();
        Ok(Self(child.context("cannot start java")?))
    }

    /// Waits until the broker is ready.
    pub(crate) fn address(&mut self) -> Result<String> {
        let mut line = String::new();
        BufReader::new(self.0.stdout.as_mut().context("no pipe")?).read_line(&mut line)?;
        ensure!(!line.is_empty(), "Apache Kafka did not start: see kafka.log in its directory");
        Ok(line.trim().to_owned())
    }
}

impl Drop for Broker {
    fn drop(&mut self) {
        // Waiting closes its input first.
        let _ = self.0.wait();
    }
}
