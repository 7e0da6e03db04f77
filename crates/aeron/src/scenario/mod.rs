//! A scenario of the kind `schemes`: one workload, and what is done to its workers when.

mod events;
mod read;

use groupscope_document::{Problem, Value, edit};

use crate::Millis;

pub(crate) const KIND: &str = "schemes";

#[derive(Debug, Clone, PartialEq)]
pub struct Scenario {
    pub(crate) seed: u64,
    pub duration_ms: Millis,
    pub has_archive: bool,
    pub(crate) rate: u32,
    pub(crate) messages: u32,
    pub(crate) keys: u32,
    pub(crate) shards: usize,
    pub deal: Deal,
    /// Used in turn.
    pub(crate) payloads: Vec<u32>,
    pub(crate) mtu: u32,
    pub(crate) term_length: u32,
    pub(crate) speed: u32,
    pub(crate) save_interval_ms: Millis,
    pub(crate) session_ms: Millis,
    pub(crate) leader_timeout_ms: Millis,
    pub(crate) election_ms: Millis,
    pub(crate) snapshot_interval_ms: Millis,
    pub(crate) deduplicates: bool,
    /// In the order of their first starts.
    pub workers: Vec<String>,
    /// How many of them start at 0 s.
    pub(crate) founders: usize,
    /// In time order, without the founders' first starts.
    pub(crate) events: Vec<Event>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Deal {
    Key,
    RoundRobin,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Event {
    pub at_ms: Millis,
    pub action: Action,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Action {
    Worker(usize, Change),
    RestartPublisher,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Change {
    Start,
    Stop,
    Kill,
    Pause,
    Wake,
}

impl Deal {
    pub const NAMES: [&str; 2] = ["key", "round-robin"];

    pub fn name(self) -> &'static str {
        Self::NAMES[self as usize]
    }
}

impl Scenario {
    /// Reads TOML, or JSON of the same shape.
    pub fn parse(text: &str) -> Result<Self, Problem> {
        read::scenario(&groupscope_document::parse(text)?)
    }

    pub(crate) fn longest_pause_ms(&self) -> Millis {
        let pause_ms = |(index, event): (usize, &Event)| {
            let Action::Worker(worker, Change::Pause) = event.action else { return None };
            let wake = self.events[index..]
                .iter()
                .find(|it| it.action == Action::Worker(worker, Change::Wake))?;
            Some(wake.at_ms - event.at_ms)
        };
        self.events.iter().enumerate().filter_map(pause_ms).max().unwrap_or(0)
    }

    /// The value in force for a key such as `worker.save_interval`, with times in milliseconds.
    pub fn time_ms(&self, key: &str) -> Option<Millis> {
        Some(match key {
            "worker.save_interval" => self.save_interval_ms,
            "worker.session_timeout" => self.session_ms,
            "cluster.leader_timeout" => self.leader_timeout_ms,
            "cluster.election_time" => self.election_ms,
            "cluster.snapshot_interval" => self.snapshot_interval_ms,
            _ => return None,
        })
    }
}

/// Whether the text, even a faulty one, is meant for this crate. Any `kind` is: a consumer group's has none.
pub fn is_schemes(text: &str) -> bool {
    groupscope_document::parse(text).is_ok_and(|root| match root.value {
        Value::Table(entries) => entries.iter().any(|entry| entry.key == "kind"),
        _ => false,
    })
}

/// The text with one key set, such as `archive` or `stream.deal`. Its comments stay, and nothing is checked.
pub fn edited(text: &str, key: &str, value: &str) -> Result<String, Problem> {
    let mut document = edit::open(text)?;
    let flag = value.parse::<bool>().ok().map(toml_edit::Value::from);
    let number = value.parse::<i64>().ok().map(toml_edit::Value::from);
    let value = flag.or(number).unwrap_or_else(|| value.into());
    match key.split_once('.') {
        Some((table, key)) => edit::set(edit::section(&mut document, table), key, value),
        None => edit::set(document.as_table_mut(), key, value),
    }
    Ok(document.to_string())
}
