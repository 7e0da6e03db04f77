//! One of the servers, on loopback, until it is dropped.

use std::fs;
use std::net::{Ipv4Addr, SocketAddr, TcpListener};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::Instant;

use anyhow::{Result, ensure};
use tempfile::TempDir;

use crate::measure::tool;

/// Else a first join would wait 3 s for company. kfake never does.
const NO_DELAY: &str = "group.initial.rebalance.delay.ms=0";
/// As Kafka's start script sets them.
const JVM_FLAGS: [&str; 6] = [
    "-Xms1G",
    "-Xmx1G",
    "-server",
    "-XX:+UseG1GC",
    "-XX:MaxGCPauseMillis=20",
    "-XX:InitiatingHeapOccupancyPercent=35",
];

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Ours,
    Kafka,
    Kfake,
}

pub(super) struct Server {
    pub address: SocketAddr,
    pub started: Instant,
    child: Child,
    _data: TempDir,
}

impl Server {
    /// It does not wait for the server to listen. `settings` are for ours.
    pub(super) fn start(kind: Kind, settings: &[&str]) -> Result<Self> {
        let ([address, controller], data) = (free_addresses()?, tempfile::tempdir()?);
        let port = address.port().to_string();
        let mut command;
        match kind {
            Kind::Ours => {
                command = Command::new(tool("GROUPSCOPE_BINARY")?);
                command.args(["serve", "--port", &port, "--http-port", "0"]);
                command.args([NO_DELAY].iter().chain(settings).flat_map(|it| ["--config", it]));
            }
            Kind::Kfake => {
                command = Command::new(tool("GROUPSCOPE_GO_PEER")?);
                command.args(["serve", &port]);
            }
            Kind::Kafka => command = formatted_kafka(address, controller, data.path())?,
        }
        let started = Instant::now();
        Ok(Self { address, started, child: command.stdout(Stdio::null()).spawn()?, _data: data })
    }

    pub(super) fn pid(&self) -> u32 {
        self.child.id()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}

fn free_addresses() -> Result<[SocketAddr; 2]> {
    let bind = || TcpListener::bind((Ipv4Addr::LOCALHOST, 0));
    let (first, second) = (bind()?, bind()?);
    Ok([first.local_addr()?, second.local_addr()?])
}

/// Formatting its storage is done once in a broker's life, so that is off the clock.
fn formatted_kafka(address: SocketAddr, controller: SocketAddr, dir: &Path) -> Result<Command> {
    let settings = [
        "process.roles=broker,controller",
        "node.id=1",
        &format!("log.dirs={}", dir.join("data").display()),
        &format!("listeners=PLAINTEXT://{address},CONTROLLER://{controller}"),
        "controller.listener.names=CONTROLLER",
        &format!("controller.quorum.voters=1@{controller}"),
        "offsets.topic.replication.factor=1",
        NO_DELAY,
    ];
    let file = dir.join("server.properties");
    fs::write(&file, settings.join("\n"))?;
    let java = |class: &str| -> Result<Command> {
        let mut java = Command::new(tool("GROUPSCOPE_JAVA")?);
        java.args(JVM_FLAGS).args([
            "-Dorg.slf4j.simpleLogger.defaultLogLevel=off",
            "-cp",
            &tool("GROUPSCOPE_CLASS_PATH")?,
            class,
        ]);
        Ok(java)
    };
    let format = java("kafka.tools.StorageTool")?
        .args(["format", "-t", "Z3JvdXBzY29wZS10ZXN0cw", "-c"])
        .arg(&file)
        .output()?;
    ensure!(format.status.success(), "{}", String::from_utf8_lossy(&format.stderr));
    let mut kafka = java("kafka.Kafka")?;
    kafka.arg(file);
    Ok(kafka)
}
