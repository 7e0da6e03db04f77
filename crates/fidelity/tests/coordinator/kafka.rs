//! Apache Kafka's side: a broker, and connections to it.

use std::fmt::Display;
use std::io::{ErrorKind, Write};
use std::sync::Mutex;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use groupscope_coordinator::BrokerConfig;
use groupscope_fidelity::{OwnBroker, variable};
use groupscope_testkit::Client;
use groupscope_wire::RequestFrame;
use groupscope_wire::messages::ApiVersionsRequest;

use crate::topics::Topics;

/// Only a failing test waits this long.
pub(crate) const PATIENCE: Duration = Duration::from_secs(60);

/// What `Broker.java` gives every broker.
const COMMON_SETTINGS: &[&str] = &["offsets.retention.check.interval.ms=86400000"];
/// What the `kafka` suite gives the shared one.
const SHARED_SETTINGS: &[&str] =
    &["group.initial.rebalance.delay.ms=0", "group.min.session.timeout.ms=1"];
/// Kafka's own times, and groups that are soon full.
pub(crate) const OWN_SETTINGS: &[&str] = &["group.max.size=3"];
/// Each heartbeat computes the target if it is behind, and no timer fires unless a script sets it.
pub(crate) const KIP_848_SETTINGS: &[&str] = &[
    "group.initial.rebalance.delay.ms=0",
    "group.min.session.timeout.ms=1",
    "group.consumer.assignment.interval.ms=0",
    "group.consumer.max.assignment.interval.ms=60000",
    "group.consumer.min.heartbeat.interval.ms=100",
    "group.consumer.heartbeat.interval.ms=100",
    "group.consumer.min.session.timeout.ms=200",
    "group.consumer.max.session.timeout.ms=1800000",
    "group.consumer.session.timeout.ms=1800000",
];

pub(crate) struct Kafka {
    pub(crate) address: String,
    pub(crate) topics: Topics,
    /// The same settings, for our coordinator.
    pub(crate) config: BrokerConfig,
    /// Present if we started it.
    own: Option<Mutex<OwnBroker>>,
}

impl Kafka {
    /// The suite's broker.
    pub(crate) fn shared() -> Result<Self> {
        Self::new(variable("GROUPSCOPE_KAFKA"), SHARED_SETTINGS, None)
    }

    /// A broker that takes commands. One runs at a time, and a later setting overrides an earlier.
    pub(crate) fn start_own(settings: &[&str]) -> Result<Self> {
        let broker = OwnBroker::start(env!("CARGO_TARGET_TMPDIR"), settings)?;
        Self::new(broker.address.clone(), settings, Some(Mutex::new(broker)))
    }

    fn new(address: String, settings: &[&str], own: Option<Mutex<OwnBroker>>) -> Result<Self> {
        let mut config = BrokerConfig::default();
        for setting in COMMON_SETTINGS.iter().chain(settings) {
            let (key, value) = setting.split_once('=').context("write KEY=VALUE")?;
            config.set(key, value)?;
        }
        let topics = Topics::create_shared(&mut Client::connect(&address, "scripts")?)?;
        Ok(Self { topics, address, config, own })
    }

    /// `Broker.java` has the commands. Returns once the coordinator has this one in its queue.
    pub(crate) fn command(&self, command: &str, argument: impl Display) -> Result<()> {
        let own = self.own.as_ref();
        let own =
            own.with_context(|| format!("`{command}` needs a script in own-broker/ or kip-848/"))?;
        own.lock().expect("no command panics").command(command, argument)
    }
}

/// It carries one request at a time, as Kafka reads no second one until it has answered the first.
pub(crate) struct Connection(pub(crate) Client);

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
