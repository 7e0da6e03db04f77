//! An Apache Kafka broker for the tests that cannot share the suite's.

use std::fmt::Display;
use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use anyhow::{Context, Result, ensure};

use crate::variable;

/// `tests/kafka/java/Broker.java`, with Kafka's defaults but for the settings that it is given.
pub struct OwnBroker {
    pub address: String,
    pub log: PathBuf,
    process: Child,
}

impl OwnBroker {
    /// One runs at a time in each `scratch_dir`. A later setting overrides an earlier.
    pub fn start(scratch_dir: &str, settings: &[&str]) -> Result<Self> {
        let dir = Path::new(scratch_dir).join("own-broker");
        if dir.exists() {
            fs::remove_dir_all(&dir)?;
        }
        fs::create_dir_all(&dir)?;
        let process = Command::new(variable("GROUPSCOPE_JAVA"))
            .args(["-Xmx512m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-cp"])
            .args([&variable("GROUPSCOPE_CLASS_PATH"), "Broker"])
            .arg(&dir)
            .args(settings)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()?;
        let mut broker = Self { address: String::new(), log: dir.join("kafka.log"), process };
        broker.address = broker.read_line()?;
        Ok(broker)
    }

    /// `Broker.java` has the commands. Returns once the coordinator has this one in its queue.
    pub fn command(&mut self, command: &str, argument: impl Display) -> Result<()> {
        writeln!(self.process.stdin.as_mut().context("no pipe")?, "{command} {argument}")?;
        self.read_line().map(drop)
    }

    fn read_line(&mut self) -> Result<String> {
        let mut line = String::new();
        BufReader::new(self.process.stdout.as_mut().context("no pipe")?).read_line(&mut line)?;
        ensure!(!line.is_empty(), "Apache Kafka has ended: see kafka.log in its directory");
        Ok(line.trim().to_owned())
    }
}

impl Drop for OwnBroker {
    fn drop(&mut self) {
        // Waiting closes its input first, and that ends it.
        let _ = self.process.wait();
    }
}
