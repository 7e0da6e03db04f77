//! Kafka's broker settings: the shell's own, and the coordinator's.

use std::ops::RangeInclusive;
use std::time::Duration;

use groupscope_coordinator::BrokerConfig;
use groupscope_wire::MAX_FRAME_BYTES;

const AUTO_CREATE: &str = "auto.create.topics.enable";
const MAX_IDLE: &str = "connections.max.idle.ms";
const DELETE_TOPICS: &str = "delete.topic.enable";
const MAX_FETCH: &str = "fetch.max.bytes";
const MAX_CONNECTIONS: &str = "max.connections";
const MAX_BATCH: &str = "message.max.bytes";
const PARTITIONS: &str = "num.partitions";
const MAX_REQUEST: &str = "socket.request.max.bytes";

const OWN_KEYS: [&str; 7] =
    [AUTO_CREATE, MAX_IDLE, DELETE_TOPICS, MAX_FETCH, MAX_CONNECTIONS, PARTITIONS, MAX_REQUEST];

const INT_MAX: usize = i32::MAX as usize;
/// Leaves room for the rest of a Fetch reply within the largest frame.
pub(crate) const MAX_RECORD_BYTES: usize = 64 << 20;

/// The defaults are Kafka's, but for `max_connections`, which Kafka leaves open.
#[derive(Debug, Clone)]
pub(crate) struct Settings {
    pub(crate) groups: BrokerConfig,
    pub(crate) creates_topics: bool,
    pub(crate) deletes_topics: bool,
    pub(crate) max_fetch_bytes: usize,
    pub(crate) max_connections: usize,
    pub(crate) max_request_bytes: usize,
    max_idle_ms: usize,
    partitions: usize,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            groups: BrokerConfig::default(),
            creates_topics: true,
            deletes_topics: true,
            max_fetch_bytes: 55 << 20,
            max_connections: 4096,
            max_request_bytes: MAX_FRAME_BYTES,
            max_idle_ms: 600_000,
            partitions: 1,
        }
    }
}

impl Settings {
    pub(crate) fn read(pairs: &[(String, String)]) -> Result<Self, String> {
        let mut settings = Self::default();
        for (key, value) in pairs {
            settings.set(key.trim(), value.trim())?;
        }
        settings.groups.validate().map_err(|cause| cause.to_string())?;
        Ok(settings)
    }

    pub(crate) fn max_idle(&self) -> Duration {
        Duration::from_millis(self.max_idle_ms as u64)
    }

    /// The coordinator holds the setting, as it bounds the offsets topic's batches too.
    pub(crate) fn max_batch_bytes(&self) -> usize {
        self.groups.get(MAX_BATCH).map_or(MAX_RECORD_BYTES, |bytes| bytes as usize)
    }

    pub(crate) fn default_partitions(&self) -> i32 {
        self.partitions as i32
    }

    pub(crate) fn keys() -> impl Iterator<Item = &'static str> {
        OWN_KEYS.into_iter().chain(BrokerConfig::KEYS.iter().copied())
    }

    pub(crate) fn get(&self, key: &str) -> Option<String> {
        let mut copy = self.clone();
        let switch = copy.switch(key).map(|switch| switch.to_string());
        let own = switch.or_else(|| copy.number(key).map(|(number, _)| number.to_string()));
        own.or_else(|| self.groups.text(key))
    }

    fn set(&mut self, key: &str, value: &str) -> Result<(), String> {
        if let Some(switch) = self.switch(key) {
            let parsed = value.to_ascii_lowercase().parse();
            *switch =
                parsed.map_err(|_| format!("`{key}` must be true or false, not `{value}`"))?;
        } else if let Some((number, allowed)) = self.number(key) {
            *number = value.parse().ok().filter(|it| allowed.contains(it)).ok_or_else(|| {
                let (min, max) = allowed.into_inner();
                format!("`{key}` must be a whole number from {min} to {max}, not `{value}`")
            })?;
        } else if BrokerConfig::KEYS.contains(&key) {
            self.groups.set(key, value).map_err(|cause| cause.to_string())?;
        } else {
            return Err(unknown_key(key));
        }
        Ok(())
    }

    fn switch(&mut self, key: &str) -> Option<&mut bool> {
        match key {
            AUTO_CREATE => Some(&mut self.creates_topics),
            DELETE_TOPICS => Some(&mut self.deletes_topics),
            _ => None,
        }
    }

    fn number(&mut self, key: &str) -> Option<(&mut usize, RangeInclusive<usize>)> {
        Some(match key {
            MAX_IDLE => (&mut self.max_idle_ms, 1..=INT_MAX),
            MAX_FETCH => (&mut self.max_fetch_bytes, 1024..=MAX_RECORD_BYTES),
            MAX_CONNECTIONS => (&mut self.max_connections, 1..=1_000_000),
            PARTITIONS => (&mut self.partitions, 1..=INT_MAX),
            MAX_REQUEST => (&mut self.max_request_bytes, 1..=MAX_FRAME_BYTES),
            _ => return None,
        })
    }
}

fn unknown_key(key: &str) -> String {
    const LIKELY_TYPO: f64 = 0.75;
    let scored = Settings::keys().map(|it| (strsim::normalized_damerau_levenshtein(key, it), it));
    let help = match scored.max_by(|a, b| a.0.total_cmp(&b.0)) {
        Some((LIKELY_TYPO.., closest)) => format!("did you mean `{closest}`?"),
        _ => format!("choose from {}", Settings::keys().collect::<Vec<_>>().join(", ")),
    };
    format!("groupscope has no broker setting `{key}`; {help}")
}
