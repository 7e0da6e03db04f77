//! Topics' settings. All that Kafka knows are kept and reported, and one of them is obeyed.

use std::collections::BTreeMap;

use groupscope_store::Refusal;
use groupscope_wire::ErrorCode;
use groupscope_wire::broker::CreatableTopicConfig;

use super::refuse;
use crate::settings::{MAX_RECORD_BYTES, Settings};

pub(super) const SET_ON_TOPIC: i8 = 1;
pub(super) const SET_AT_START: i8 = 4;
pub(super) const DEFAULT: i8 = 5;

const MAX_BATCH: &str = "max.message.bytes";
const MAX_VALUE_LEN: usize = 1024;

/// How every topic behaves, whatever it is set to.
const FIXED: [(&str, &str); 6] = [
    ("cleanup.policy", "delete"),
    ("compression.type", "producer"),
    ("message.timestamp.type", "CreateTime"),
    ("min.insync.replicas", "1"),
    ("retention.bytes", "-1"),
    ("retention.ms", "-1"),
];

/// The rest of Kafka 4.4's, so that a misspelt name fails here as it would there.
const OTHERS: &str = "\
    compression.gzip.level compression.lz4.level compression.zstd.level delete.retention.ms \
    errors.deadletterqueue.group.enable file.delete.delay.ms flush.messages flush.ms \
    follower.replication.throttled.replicas index.interval.bytes \
    leader.replication.throttled.replicas local.retention.bytes local.retention.ms \
    max.compaction.lag.ms max.decompressed.message.bytes message.timestamp.after.max.ms \
    message.timestamp.before.max.ms min.cleanable.dirty.ratio min.compaction.lag.ms preallocate \
    remote.copy.lag.bytes remote.copy.lag.ms remote.log.copy.disable remote.log.delete.on.disable \
    remote.storage.enable segment.bytes segment.index.bytes segment.jitter.ms segment.ms \
    unclean.leader.election.enable";

pub(super) struct Entry {
    pub(super) name: String,
    pub(super) value: String,
    pub(super) source: i8,
}

pub(super) fn check(given: &[CreatableTopicConfig]) -> Result<BTreeMap<String, String>, Refusal> {
    let checked = given.iter().map(|CreatableTopicConfig { name, value, .. }| {
        let is_known = name == MAX_BATCH
            || FIXED.iter().any(|(fixed, _)| fixed == name)
            || OTHERS.split(' ').any(|other| other == name);
        let flaw = match value {
            _ if !is_known => "is not a topic setting",
            None => "has no value",
            Some(value) if value.len() > MAX_VALUE_LEN => "has a value of over 1,024 bytes",
            Some(value) if name == MAX_BATCH && batch_bytes(value).is_none() => {
                "must be a whole number from 0 to 2147483647"
            }
            Some(value) => return Ok((name.clone(), value.clone())),
        };
        Err(refuse(ErrorCode::INVALID_CONFIG, format!("`{name}` {flaw}")))
    });
    checked.collect()
}

pub(super) fn max_batch_bytes(configs: &BTreeMap<String, String>) -> Option<usize> {
    batch_bytes(configs.get(MAX_BATCH)?)
}

pub(super) fn describe(settings: &Settings, configs: &BTreeMap<String, String>) -> Vec<Entry> {
    let max_batch = settings.max_batch_bytes().to_string();
    let defaults = FIXED.into_iter().chain([(MAX_BATCH, max_batch.as_str())]);
    let mut all: BTreeMap<_, _> = defaults.map(|(name, value)| (name, (value, DEFAULT))).collect();
    all.extend(configs.iter().map(|(name, value)| (name.as_str(), (value.as_str(), SET_ON_TOPIC))));
    let entry = |(name, (value, source)): (&str, (&str, i8))| Entry {
        name: name.to_owned(),
        value: value.to_owned(),
        source,
    };
    all.into_iter().map(entry).collect()
}

fn batch_bytes(value: &str) -> Option<usize> {
    let bytes = usize::try_from(value.trim().parse::<i32>().ok()?).ok()?;
    Some(bytes.min(MAX_RECORD_BYTES))
}
