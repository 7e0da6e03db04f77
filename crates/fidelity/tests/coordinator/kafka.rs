//! Apache Kafka's side: a broker, and connections to it.

use std::io::{BufRead, BufReader, ErrorKind, Write};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::Mutex;
use std::time::{Duration, Instant};
use std::{fs, thread};

use anyhow::{Context, Result, bail, ensure};
use groupscope_coordinator::BrokerConfig;
use groupscope_fidelity::variable;
use groupscope_testkit::Client;
use groupscope_wire::messages::ApiVersionsRequest;
use groupscope_wire::{RequestFrame, Uuid};

/// Only a failing test waits this long.
pub(crate) const PATIENCE: Duration = Duration::from_secs(60);

const TOPICS: [&str; 3] = ["red", "green", "blue"];
/// What `Broker.java` gives every broker.
const COMMON_SETTINGS: [(&str, &str); 1] = [("offsets.retention.check.interval.ms", "86400000")];
/// What the `kafka` suite gives the shared one.
const SHARED_SETTINGS: [(&str, &str); 2] =
    [("group.initial.rebalance.delay.ms", "0"), ("group.min.session.timeout.ms", "1")];
const OWN_SETTINGS: [(&str, &str); 1] = [("group.max.size", "3")];

pub(crate) struct Kafka {
    pub(crate) address: String,
    pub(crate) topics: Vec<Topic>,
    /// The same settings, for our coordinator.
    pub(crate) config: BrokerConfig,
    /// Present if we started it.
    process: Option<Mutex<Child>>,
}

pub(crate) struct Topic {
    pub(crate) name: String,
    pub(crate) id: Uuid,
}

impl Topic {
    pub(crate) const PARTITIONS: i32 = 3;

    /// Other tests share the broker.
    pub(crate) fn full_name(name: &str) -> String {
        format!("scripts-{name}")
    }
}

impl Kafka {
    /// The suite's broker.
    pub(crate) fn shared() -> Result<Self> {
        Self::new(variable("GROUPSCOPE_KAFKA"), &SHARED_SETTINGS, None)
    }

    /// A broker with Kafka's own times and a small `group.max.size`, which takes commands.
    pub(crate) fn start_own() -> Result<Self> {
        let dir = Path::new(env!("CARGO_TARGET_TMPDIR")).join("own-broker");
        if dir.exists() {
            fs::remove_dir_all(&dir)?;
        }
        fs::create_dir_all(&dir)?;
        let mut process = Command::new(variable("GROUPSCOPE_JAVA"))
            .args(["-Xmx512m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-cp"])
            .args([&variable("GROUPSCOPE_CLASS_PATH"), "Broker"])
            .arg(dir)
            .args(OWN_SETTINGS.map(|(key, value)| format!("{key}={value}")))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()?;
        Self::new(read_line(&mut process)?, &OWN_SETTINGS, Some(Mutex::new(process)))
    }

    fn new(
        address: String,
        settings: &[(&str, &str)],
        process: Option<Mutex<Child>>,
    ) -> Result<Self> {
        let mut config = BrokerConfig::default();
        for (key, value) in COMMON_SETTINGS.iter().chain(settings) {
            config.set(key, value)?;
        }
        let mut client = Client::connect(&address, "scripts")?;
        let topics = TOPICS.iter().map(|name| create_topic(&mut client, Topic::full_name(name)));
        Ok(Self { topics: topics.collect::<Result<_>>()?, address, config, process })
    }

    /// Returns once the coordinator has the command in its queue.
    pub(crate) fn command(&self, command: &str, partition: i32) -> Result<()> {
        let process = self.process.as_ref();
        let process =
            process.with_context(|| format!("`{command}` needs a script in own-broker/"))?;
        let mut process = process.lock().expect("no command panics");
        writeln!(process.stdin.as_mut().context("no pipe")?, "{command} {partition}")?;
        read_line(&mut process).map(drop)
    }
}

impl Drop for Kafka {
    fn drop(&mut self) {
        // Waiting closes the broker's input, which ends it.
        if let Some(Ok(process)) = self.process.as_mut().map(Mutex::get_mut) {
            let _ = process.wait();
        }
    }
}

/// It carries one request at a time, as Kafka reads no second one until it has answered the first.
pub(crate) struct Connection(Client);

impl Connection {
    pub(crate) fn open(kafka: &Kafka) -> Result<Self> {
        let mut client = Client::connect(&kafka.address, "scripts")?;
        // Until Kafka has taken a connection up, requests on others can overtake its first.
        client.ask(0, ApiVersionsRequest::default().into())?;
        Ok(Self(client))
    }

    pub(crate) fn ask(&mut self, request: &RequestFrame) -> Result<Vec<u8>> {
        self.send(request)?;
        self.reply_within(PATIENCE)?.context("Kafka does not answer")
    }

    pub(crate) fn send(&mut self, request: &RequestFrame) -> Result<()> {
        Ok(self.0.stream.write_all(&request.encode()?)?)
    }

    pub(crate) fn reply_within(&mut self, wait: Duration) -> Result<Option<Vec<u8>>> {
        let stream = &self.0.stream;
        stream.set_nonblocking(wait.is_zero())?;
        stream.set_read_timeout(Some(wait).filter(|wait| !wait.is_zero()))?;
        let peeked = stream.peek(&mut [0]);
        stream.set_nonblocking(false)?;
        stream.set_read_timeout(Some(PATIENCE))?;
        match peeked {
            Ok(0) => bail!("Kafka closed the connection"),
            Ok(_) => Ok(Some(self.0.read_frame()?)),
            Err(error) if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::TimedOut) => {
                Ok(None)
            }
            Err(error) => Err(error.into()),
        }
    }
}

/// Asks until the answer is something.
pub(crate) fn poll<T>(what: &str, mut ask: impl FnMut() -> Result<Option<T>>) -> Result<T> {
    let start = Instant::now();
    loop {
        if let Some(answer) = ask()? {
            return Ok(answer);
        }
        ensure!(start.elapsed() < PATIENCE, "gave up waiting for {what}");
        thread::sleep(Duration::from_millis(10));
    }
}

fn create_topic(client: &mut Client, name: String) -> Result<Topic> {
    use groupscope_wire::broker::{CreatableTopic, CreateTopicsRequest};
    let topic = CreatableTopic {
        name: name.clone(),
        num_partitions: Topic::PARTITIONS,
        replication_factor: 1,
        ..Default::default()
    };
    client
        .ask_broker(7, CreateTopicsRequest { topics: vec![topic], ..Default::default() }.into())?;
    let id = poll(&name, || {
        let topic = client.describe_topic(&name, false);
        Ok((!topic.error_code.is_error()).then_some(topic.topic_id))
    })?;
    Ok(Topic { name, id })
}

fn read_line(process: &mut Child) -> Result<String> {
    let mut line = String::new();
    // The broker prints one line and then waits, so the buffer loses nothing.
    BufReader::new(process.stdout.as_mut().context("no pipe")?).read_line(&mut line)?;
    ensure!(!line.is_empty(), "the broker has ended");
    Ok(line.trim().to_owned())
}
