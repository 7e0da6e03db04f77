//! The broker settings for KIP-848 groups.

use std::ops::RangeInclusive;

use groupscope_assign::ServerAssignor;
use groupscope_events::Millis;
use groupscope_wire::ErrorCode;

use super::{INT_MAX, SettingError};

pub(super) const ASSIGNMENT: &str = "group.consumer.assignment.interval.ms";
pub(super) const OFFLOAD: &str = "group.consumer.assignor.offload.enable";
pub(super) const ASSIGNORS: &str = "group.consumer.assignors";
pub(super) const HEARTBEAT: &str = "group.consumer.heartbeat.interval.ms";
pub(super) const MAX_ASSIGNMENT: &str = "group.consumer.max.assignment.interval.ms";
pub(super) const MAX_HEARTBEAT: &str = "group.consumer.max.heartbeat.interval.ms";
pub(super) const MAX_SESSION: &str = "group.consumer.max.session.timeout.ms";
pub(super) const MAX_SIZE: &str = "group.consumer.max.size";
pub(super) const MIGRATION: &str = "group.consumer.migration.policy";
pub(super) const MIN_ASSIGNMENT: &str = "group.consumer.min.assignment.interval.ms";
pub(super) const MIN_HEARTBEAT: &str = "group.consumer.min.heartbeat.interval.ms";
pub(super) const MIN_SESSION: &str = "group.consumer.min.session.timeout.ms";
pub(super) const REGEX_REFRESH: &str = "group.consumer.regex.refresh.interval.ms";
pub(super) const SESSION: &str = "group.consumer.session.timeout.ms";
/// A feature of the cluster in Kafka, which `kafka-features.sh` sets.
pub(super) const VERSION: &str = "group.version";

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct ConsumerConfig {
    pub(crate) session_ms: Millis,
    pub(crate) heartbeat_ms: Millis,
    pub(crate) assignment_interval_ms: Millis,
    pub(crate) regex_refresh_ms: Millis,
    pub(crate) max_size: u64,
    /// Never empty. The first is for groups whose members have no wish.
    pub(crate) assignors: Vec<ServerAssignor>,
    pub(crate) migration: Migration,
    session_bounds_ms: (Millis, Millis),
    heartbeat_bounds_ms: (Millis, Millis),
    assignment_bounds_ms: (Millis, Millis),
    /// Kafka 4.4 accepts it and never reads it.
    offloads: bool,
    version: u64,
}

/// Which ways a group with members may change its kind.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Migration {
    Bidirectional,
    Upgrade,
    Downgrade,
    Disabled,
}

impl Migration {
    const NAMES: [(&str, Self); 4] = [
        ("bidirectional", Self::Bidirectional),
        ("upgrade", Self::Upgrade),
        ("downgrade", Self::Downgrade),
        ("disabled", Self::Disabled),
    ];

    pub(crate) fn upgrades(self) -> bool {
        matches!(self, Self::Bidirectional | Self::Upgrade)
    }

    pub(crate) fn downgrades(self) -> bool {
        matches!(self, Self::Bidirectional | Self::Downgrade)
    }

    pub(crate) fn lets_classic_members_in(self) -> bool {
        self != Self::Disabled
    }
}

impl Default for ConsumerConfig {
    fn default() -> Self {
        Self {
            session_ms: 45_000,
            heartbeat_ms: 5_000,
            assignment_interval_ms: 1_000,
            regex_refresh_ms: 600_000,
            max_size: INT_MAX,
            assignors: vec![ServerAssignor::Uniform, ServerAssignor::Range],
            migration: Migration::Bidirectional,
            session_bounds_ms: (45_000, 60_000),
            heartbeat_bounds_ms: (5_000, 15_000),
            assignment_bounds_ms: (0, 15_000),
            offloads: true,
            version: 1,
        }
    }
}

impl ConsumerConfig {
    pub(crate) fn check_enabled(&self) -> Result<(), ErrorCode> {
        if self.version == 0 { Err(ErrorCode::UNSUPPORTED_VERSION) } else { Ok(()) }
    }

    pub(super) fn field(&mut self, key: &str) -> Option<(&mut u64, RangeInclusive<u64>)> {
        Some(match key {
            ASSIGNMENT => (&mut self.assignment_interval_ms, 0..=INT_MAX),
            HEARTBEAT => (&mut self.heartbeat_ms, 1..=INT_MAX),
            MAX_ASSIGNMENT => (&mut self.assignment_bounds_ms.1, 0..=INT_MAX),
            MAX_HEARTBEAT => (&mut self.heartbeat_bounds_ms.1, 1..=INT_MAX),
            MAX_SESSION => (&mut self.session_bounds_ms.1, 1..=INT_MAX),
            MAX_SIZE => (&mut self.max_size, 1..=INT_MAX),
            MIN_ASSIGNMENT => (&mut self.assignment_bounds_ms.0, 0..=INT_MAX),
            MIN_HEARTBEAT => (&mut self.heartbeat_bounds_ms.0, 1..=INT_MAX),
            MIN_SESSION => (&mut self.session_bounds_ms.0, 1..=INT_MAX),
            REGEX_REFRESH => (&mut self.regex_refresh_ms, 10_000..=INT_MAX),
            SESSION => (&mut self.session_ms, 1..=INT_MAX),
            VERSION => (&mut self.version, 0..=1),
            _ => return None,
        })
    }

    /// For the keys that are not numbers. The error is what the value may be.
    pub(super) fn set_words(&mut self, key: &str, value: &str) -> Option<Result<(), &'static str>> {
        let is = |word: &str| value.trim().eq_ignore_ascii_case(word);
        Some(match key {
            ASSIGNORS => read_assignors(value)
                .map(|assignors| self.assignors = assignors)
                .ok_or("`uniform`, `range` or both, with a comma between"),
            MIGRATION => (Migration::NAMES.iter().find(|(name, _)| is(name)))
                .map(|&(_, policy)| self.migration = policy)
                .ok_or("bidirectional, upgrade, downgrade or disabled"),
            OFFLOAD => (is("true") || is("false"))
                .then(|| self.offloads = is("true"))
                .ok_or("true or false"),
            _ => return None,
        })
    }

    pub(super) fn words(&self, key: &str) -> Option<String> {
        Some(match key {
            ASSIGNORS => self.assignors.iter().map(|it| it.name()).collect::<Vec<_>>().join(","),
            MIGRATION => Migration::NAMES[self.migration as usize].0.to_owned(),
            OFFLOAD => self.offloads.to_string(),
            _ => return None,
        })
    }

    /// A broker does not start unless these hold.
    pub(super) fn validate(&self) -> Result<(), SettingError> {
        let (mut own, mut defaults) = (self.clone(), Self::default());
        let value = |config: &mut Self, key| config.field(key).map_or(0, |(value, _)| *value);
        for (low_key, high_key, gap) in [
            (MIN_SESSION, SESSION, 0),
            (SESSION, MAX_SESSION, 0),
            (MIN_HEARTBEAT, HEARTBEAT, 0),
            (HEARTBEAT, MAX_HEARTBEAT, 0),
            (MIN_ASSIGNMENT, ASSIGNMENT, 0),
            (ASSIGNMENT, MAX_ASSIGNMENT, 0),
            (HEARTBEAT, SESSION, 1),
        ] {
            let (low, high) = (value(&mut own, low_key), value(&mut own, high_key));
            if low + gap > high {
                let rule = if gap == 0 { "not be above" } else { "be below" };
                let key = if low == value(&mut defaults, low_key) { high_key } else { low_key };
                let cause = format!("`{low_key}` ({low}) must {rule} `{high_key}` ({high})");
                return Err(SettingError { key: key.to_owned(), cause });
            }
        }
        Ok(())
    }
}

/// Kafka takes the names of the assignors' classes too.
fn read_assignors(list: &str) -> Option<Vec<ServerAssignor>> {
    let mut assignors = Vec::new();
    for name in list.split(',').map(str::trim) {
        let assignor = match name.strip_prefix("org.apache.kafka.coordinator.group.assignor.") {
            Some("UniformAssignor") => ServerAssignor::Uniform,
            Some("RangeAssignor") => ServerAssignor::Range,
            _ => ServerAssignor::from_name(name)?,
        };
        if assignors.contains(&assignor) {
            return None;
        }
        assignors.push(assignor);
    }
    Some(assignors)
}
