//! How to serve.

use std::net::{IpAddr, Ipv4Addr};
use std::path::PathBuf;
use std::str::FromStr;

use groupscope_coordinator::Cluster;

use crate::Error;
use crate::settings::Settings;

const MAX_BROKERS: u16 = 16;
const MIN_MEMORY_LIMIT: u64 = 1 << 20;
const MAX_HOST_LEN: usize = 253;

/// Start from `Options::default()` and set fields.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// The address that Kafka and the page listen on.
    pub host: IpAddr,
    /// The first broker's port; 0 picks free ones.
    pub port: u16,
    /// The page's port; 0 picks a free one.
    pub http_port: u16,
    pub brokers: u16,
    /// The name that clients are told to connect to, if not `host`.
    pub advertised_host: Option<String>,
    /// The first port that clients are told to connect to, if not `port`.
    pub advertised_port: Option<u16>,
    /// Topics to create, or to grow, before any client connects.
    pub topics: Vec<TopicSpec>,
    /// Where to keep everything. Without it, nothing outlasts the process.
    pub data_dir: Option<PathBuf>,
    /// How many bytes of records to keep when there is no `data_dir`.
    pub memory_limit: u64,
    /// Kafka's broker keys and their values.
    pub config: Vec<(String, String)>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            host: Ipv4Addr::LOCALHOST.into(),
            port: 9092,
            http_port: 8080,
            brokers: 1,
            advertised_host: None,
            advertised_port: None,
            topics: Vec::new(),
            data_dir: None,
            memory_limit: 256 << 20,
            config: Vec::new(),
        }
    }
}

impl Options {
    pub(crate) fn check(&self) -> Result<Settings, Error> {
        self.check_addresses().map_err(Error::Usage)?;
        if self.memory_limit < MIN_MEMORY_LIMIT {
            return Err(Error::Usage("--memory-limit must be at least 1MiB".into()));
        }
        Settings::read(&self.config).map_err(Error::Usage)
    }

    fn check_addresses(&self) -> Result<(), String> {
        let brokers = self.brokers;
        if !(1..=MAX_BROKERS).contains(&brokers) {
            return Err(format!("--brokers must be from 1 to {MAX_BROKERS}, not {brokers}"));
        }
        if self.advertised_port == Some(0) {
            return Err("--advertised-port must be the port that clients connect to, not 0".into());
        }
        for port in self.advertised_port.into_iter().chain([self.port]) {
            if port.checked_add(brokers - 1).is_none() {
                return Err(format!("{brokers} brokers from port {port} would pass port 65535"));
            }
        }
        if self.port != 0 && (self.port..=self.port + (brokers - 1)).contains(&self.http_port) {
            let port = self.http_port;
            return Err(format!("port {port} is a broker's: choose another with --http-port"));
        }
        match &self.advertised_host {
            Some(host) if !is_host(host) => Err(format!(
                "--advertised-host must be a host name or an IP address, with no port, not `{host}`"
            )),
            _ => Ok(()),
        }
    }
}

fn is_host(host: &str) -> bool {
    let is_name = (1..=MAX_HOST_LEN).contains(&host.len())
        && host.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"._-".contains(&byte));
    is_name || host.parse::<IpAddr>().is_ok()
}

/// A topic as `NAME:PARTITIONS`, or as `NAME` for `num.partitions` of them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TopicSpec {
    pub(crate) name: String,
    pub(crate) partitions: Option<i32>,
}

impl FromStr for TopicSpec {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (name, count) = text.split_once(':').map_or((text, None), |it| (it.0, Some(it.1)));
        Cluster::check_topic_name(name)?;
        let partitions = count.map(|count| {
            let positive = count.parse().ok().filter(|count| *count > 0);
            positive.ok_or("the partition count must be a whole number above 0, as in `orders:6`")
        });
        Ok(Self { name: name.to_owned(), partitions: partitions.transpose()? })
    }
}
