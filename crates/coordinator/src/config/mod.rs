//! The broker settings that bear on groups, under Kafka's names.

mod consumer;

use std::ops::RangeInclusive;

use groupscope_events::Millis;

use consumer::ConsumerConfig;

const INITIAL_DELAY: &str = "group.initial.rebalance.delay.ms";
const MAX_SESSION: &str = "group.max.session.timeout.ms";
const MAX_SIZE: &str = "group.max.size";
const MIN_SESSION: &str = "group.min.session.timeout.ms";
const MAX_BATCH: &str = "message.max.bytes";
const MAX_METADATA: &str = "offset.metadata.max.bytes";
const RETENTION_CHECK: &str = "offsets.retention.check.interval.ms";
const RETENTION: &str = "offsets.retention.minutes";
const OFFSETS_PARTITIONS: &str = "offsets.topic.num.partitions";

const INT_MAX: u64 = i32::MAX as u64;
const LONG_MAX: u64 = i64::MAX as u64;
/// Kafka sets no limit, but every partition costs memory and a load.
const MAX_OFFSETS_PARTITIONS: u64 = 10_000;
/// Kafka sets no limit, but what is stored has to fit a reply.
const MAX_BATCH_BYTES: u64 = 64 << 20;

/// The default is Kafka's.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct BrokerConfig {
    pub(crate) initial_delay_ms: Millis,
    pub(crate) min_session_ms: Millis,
    pub(crate) max_session_ms: Millis,
    pub(crate) max_group_size: u64,
    pub(crate) max_batch_bytes: u64,
    pub(crate) max_offset_metadata_len: u64,
    pub(crate) retention_minutes: u64,
    pub(crate) retention_check_ms: Millis,
    pub(crate) offsets_partitions: u64,
    pub(crate) consumer: ConsumerConfig,
}

impl Default for BrokerConfig {
    fn default() -> Self {
        Self {
            initial_delay_ms: 3_000,
            min_session_ms: 6_000,
            max_session_ms: 1_800_000,
            max_group_size: INT_MAX,
            max_batch_bytes: 1_048_588,
            max_offset_metadata_len: 4_096,
            retention_minutes: 7 * 24 * 60,
            retention_check_ms: 600_000,
            offsets_partitions: 50,
            consumer: ConsumerConfig::default(),
        }
    }
}

impl BrokerConfig {
    /// Every key that [`set`](Self::set) accepts.
    pub const KEYS: &[&str] = &[
        consumer::ASSIGNMENT,
        consumer::OFFLOAD,
        consumer::ASSIGNORS,
        consumer::HEARTBEAT,
        consumer::MAX_ASSIGNMENT,
        consumer::MAX_HEARTBEAT,
        consumer::MAX_SESSION,
        consumer::MAX_SIZE,
        consumer::MIGRATION,
        consumer::MIN_ASSIGNMENT,
        consumer::MIN_HEARTBEAT,
        consumer::MIN_SESSION,
        consumer::REGEX_REFRESH,
        consumer::SESSION,
        INITIAL_DELAY,
        MAX_SESSION,
        MAX_SIZE,
        MIN_SESSION,
        consumer::VERSION,
        MAX_BATCH,
        MAX_METADATA,
        RETENTION_CHECK,
        RETENTION,
        OFFSETS_PARTITIONS,
    ];

    /// Sets one key. Call [`validate`](Self::validate) after the last.
    pub fn set(&mut self, key: &str, value: &str) -> Result<(), SettingError> {
        let error = |cause| SettingError { key: key.to_owned(), cause };
        if let Some(outcome) = self.consumer.set_words(key, value) {
            return outcome
                .map_err(|allowed| error(format!("`{key}` must be {allowed}, not `{value}`")));
        }
        let (field, allowed) =
            self.field(key).ok_or_else(|| error(format!("unknown broker setting `{key}`")))?;
        let number = value.trim().parse().ok().filter(|number| allowed.contains(number));
        *field = number.ok_or_else(|| {
            let (min, max) = allowed.into_inner();
            error(format!("`{key}` must be a whole number from {min} to {max}, not `{value}`"))
        })?;
        Ok(())
    }

    /// None for a setting that is not a number.
    pub fn get(&self, key: &str) -> Option<u64> {
        self.clone().field(key).map(|(field, _)| *field)
    }

    /// Any setting, as [`set`](Self::set) takes it.
    pub fn text(&self, key: &str) -> Option<String> {
        self.consumer.words(key).or_else(|| self.get(key).map(|number| number.to_string()))
    }

    /// Checks the settings against each other.
    pub fn validate(&self) -> Result<(), SettingError> {
        let (min, max) = (self.min_session_ms, self.max_session_ms);
        if min <= max {
            return self.consumer.validate();
        }
        // Blame a key that the user wrote, so that the error has a line to point at.
        let key = if min == Self::default().min_session_ms { MAX_SESSION } else { MIN_SESSION };
        Err(SettingError {
            key: key.to_owned(),
            cause: format!(
                "`{MIN_SESSION}` ({min}) must not be above `{MAX_SESSION}` ({max}), \
                 or no consumer could join"
            ),
        })
    }

    fn field(&mut self, key: &str) -> Option<(&mut u64, RangeInclusive<u64>)> {
        Some(match key {
            INITIAL_DELAY => (&mut self.initial_delay_ms, 0..=INT_MAX),
            MAX_SESSION => (&mut self.max_session_ms, 0..=INT_MAX),
            MAX_SIZE => (&mut self.max_group_size, 1..=INT_MAX),
            MIN_SESSION => (&mut self.min_session_ms, 0..=INT_MAX),
            MAX_BATCH => (&mut self.max_batch_bytes, 0..=MAX_BATCH_BYTES),
            MAX_METADATA => (&mut self.max_offset_metadata_len, 0..=INT_MAX),
            RETENTION_CHECK => (&mut self.retention_check_ms, 1..=LONG_MAX),
            RETENTION => (&mut self.retention_minutes, 1..=INT_MAX),
            OFFSETS_PARTITIONS => (&mut self.offsets_partitions, 1..=MAX_OFFSETS_PARTITIONS),
            _ => return self.consumer.field(key),
        })
    }
}

/// A setting that cannot be used. It displays the cause and what is allowed.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{cause}")]
pub struct SettingError {
    key: String,
    cause: String,
}

impl SettingError {
    pub fn key(&self) -> &str {
        &self.key
    }
}
