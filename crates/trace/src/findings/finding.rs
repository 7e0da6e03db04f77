//! The shape of a finding.

use std::fmt;

use groupscope_events::Millis;
use serde::{Serialize, Serializer};

const MAX_ROWS: usize = 12;

/// All its texts are plain, and may hold names that users chose.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Finding {
    pub kind: FindingKind,
    pub severity: Severity,
    pub title: String,
    pub evidence: Vec<Evidence>,
    pub table: Option<FindingTable>,
    pub advice: String,
    /// The settings in the advice, under a scenario's keys. Empty if the cure is not a setting.
    pub changes: Vec<SettingChange>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum FindingKind {
    NoCommonAssignor,
    SettingRefused,
    ProtocolRefused,
    DuplicateInstanceId,
    IdleMembers,
    UnevenLoad,
    UnownedPartitions,
    AssignedNotSubscribed,
    PollIntervalExceeded,
    HeartbeatsStopped,
    NoProgress,
    RebalanceLoop,
    CommitRefused,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Severity {
    /// A consumer is out, or records go unread.
    Error,
    /// The group works, at a cost.
    Warning,
    Note,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Evidence {
    pub text: String,
    /// The position in the trace's steps of the one that shows it.
    pub step: Option<usize>,
    pub at_ms: Option<Millis>,
}

/// A long one ends in a row that counts the rest.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct FindingTable {
    pub headings: Vec<String>,
    pub rows: Vec<Vec<String>>,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct SettingChange {
    pub is_broker: bool,
    pub key: String,
    /// `None` removes the setting.
    pub value: Option<String>,
}

impl FindingKind {
    pub const ALL: &[Self] = &[
        Self::NoCommonAssignor,
        Self::SettingRefused,
        Self::ProtocolRefused,
        Self::DuplicateInstanceId,
        Self::IdleMembers,
        Self::UnevenLoad,
        Self::UnownedPartitions,
        Self::AssignedNotSubscribed,
        Self::PollIntervalExceeded,
        Self::HeartbeatsStopped,
        Self::NoProgress,
        Self::RebalanceLoop,
        Self::CommitRefused,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::NoCommonAssignor => "no_common_assignor",
            Self::SettingRefused => "setting_refused",
            Self::ProtocolRefused => "protocol_refused",
            Self::DuplicateInstanceId => "duplicate_instance_id",
            Self::IdleMembers => "idle_members",
            Self::UnevenLoad => "uneven_load",
            Self::UnownedPartitions => "unowned_partitions",
            Self::AssignedNotSubscribed => "assigned_not_subscribed",
            Self::PollIntervalExceeded => "poll_interval_exceeded",
            Self::HeartbeatsStopped => "heartbeats_stopped",
            Self::NoProgress => "no_progress",
            Self::RebalanceLoop => "rebalance_loop",
            Self::CommitRefused => "commit_refused",
        }
    }

    pub fn from_name(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|kind| kind.name() == name)
    }
}

impl Serialize for FindingKind {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

impl Severity {
    pub fn name(self) -> &'static str {
        match self {
            Self::Error => "error",
            Self::Warning => "warning",
            Self::Note => "note",
        }
    }
}

/// `key = value` or `remove key`, with `broker:` before a broker's setting.
impl fmt::Display for SettingChange {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let side = if self.is_broker { "broker: " } else { "" };
        match &self.value {
            Some(value) => write!(f, "{side}{} = {value}", self.key),
            None => write!(f, "{side}remove {}", self.key),
        }
    }
}

impl Finding {
    pub(super) fn new(kind: FindingKind, severity: Severity, title: String) -> Self {
        let (evidence, advice, changes) = (Vec::new(), String::new(), Vec::new());
        Self { kind, severity, title, evidence, table: None, advice, changes }
    }

    pub(super) fn say(&mut self, text: impl Into<String>) {
        self.evidence.push(Evidence { text: text.into(), step: None, at_ms: None });
    }

    pub(super) fn advise(&mut self, sentences: &str) {
        if !self.advice.is_empty() {
            self.advice.push(' ');
        }
        self.advice += sentences;
    }

    pub(super) fn set(&mut self, key: &str, value: &dyn fmt::Display) {
        self.change(false, key, Some(value.to_string()));
    }

    pub(super) fn set_on_broker(&mut self, key: &str, value: &dyn fmt::Display) {
        self.change(true, key, Some(value.to_string()));
    }

    pub(super) fn unset(&mut self, key: &str) {
        self.change(false, key, None);
    }

    fn change(&mut self, is_broker: bool, key: &str, value: Option<String>) {
        self.changes.push(SettingChange { is_broker, key: key.to_owned(), value });
    }

    pub(super) fn tabulate(&mut self, headings: &[&str], mut rows: Vec<Vec<String>>) {
        if rows.len() > MAX_ROWS {
            let mut rest = vec![String::new(); headings.len()];
            rest[0] = format!("and {} more", rows.len() - MAX_ROWS);
            rows.truncate(MAX_ROWS);
            rows.push(rest);
        }
        let headings = headings.iter().map(|&it| it.to_owned()).collect();
        self.table = Some(FindingTable { headings, rows });
    }
}
