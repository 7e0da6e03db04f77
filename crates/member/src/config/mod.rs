//! A consumer's settings, under Kafka's own key names.

mod validate;

use std::fmt;

use groupscope_assign::Assignor;
use groupscope_events::Millis;
use groupscope_wire::ApiKey;

use crate::Client;
use crate::backoff::{Backoff, Purpose};
use crate::client::Preset;
use crate::consumer::{self, ConsumerSettings, PATTERN, PROTOCOL, REMOTE_ASSIGNOR};
use crate::reading::ReadingSettings;

const STRATEGY: &str = "partition.assignment.strategy";
const INSTANCE_ID: &str = "group.instance.id";
const HANDLER_HEARTBEATS: &str = "heartbeat_in_handler";
const STALE_COMMIT_BUG: &str = "stale_commit_bug";
const BOOLEANS: &[(&str, bool)] = &[("true", true), ("false", false)];

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct MemberConfig {
    pub(crate) client: Client,
    pub(crate) consumer: ConsumerSettings,
    pub(crate) group_id: String,
    pub(crate) client_id: String,
    /// Sorted, without repeats.
    pub(crate) topics: Vec<String>,
    pub(crate) instance_id: Option<String>,
    pub(crate) rack: Option<String>,
    pub(crate) assignors: Vec<Assignor>,
    pub(crate) auto_commit: bool,
    pub(crate) heartbeat_in_handler: bool,
    /// As in librdkafka before 2.10, a commit that a rebalance overtakes costs it its generation.
    pub(crate) has_stale_commit_bug: bool,
    offset_reset: (&'static str, OffsetReset),
    times_ms: [u32; Time::COUNT],
    pub(crate) revoke_time_ms: Millis,
    pub(crate) reading: ReadingSettings,
    pinned_versions: Vec<(ApiKey, i16)>,
}

/// A setting that is wrong: which one, why, and what would do.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct SettingError {
    key: String,
    message: String,
}

/// The settings that are times. Each preset gives their keys and defaults.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Time {
    Session,
    Heartbeat,
    MaxPoll,
    AutoCommit,
    MetadataRefresh,
    Request,
    RetryBackoff,
    RetryBackoffMax,
    ReconnectBackoff,
    ReconnectBackoffMax,
}

impl Time {
    pub(crate) const COUNT: usize = Self::ReconnectBackoffMax as usize + 1;
}

/// Where to start reading a partition that has no committed offset.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum OffsetReset {
    Latest,
    Earliest,
    Refuse,
}

impl MemberConfig {
    /// Every key that some client takes.
    pub const KEYS: &'static [&'static str] = &[
        "client.id",
        "client.rack",
        INSTANCE_ID,
        PROTOCOL,
        REMOTE_ASSIGNOR,
        PATTERN,
        STRATEGY,
        "session.timeout.ms",
        "heartbeat.interval.ms",
        HANDLER_HEARTBEATS,
        "max.poll.interval.ms",
        "max.poll.records",
        "commit",
        "on_error",
        STALE_COMMIT_BUG,
        "enable.auto.commit",
        "auto.commit.interval.ms",
        "auto.offset.reset",
        "metadata.max.age.ms",
        "topic.metadata.refresh.interval.ms",
        "request.timeout.ms",
        "socket.timeout.ms",
        "retry.backoff.ms",
        "retry.backoff.max.ms",
        "reconnect.backoff.ms",
        "reconnect.backoff.max.ms",
    ];

    /// A consumer with that client's defaults.
    pub fn new(client: Client, group_id: &str, client_id: &str, topics: Vec<String>) -> Self {
        let settings = &client.preset().settings;
        Self {
            client,
            consumer: ConsumerSettings::default(),
            group_id: group_id.to_owned(),
            client_id: client_id.to_owned(),
            topics: tidy_topics(topics),
            instance_id: None,
            rack: None,
            assignors: settings.default_assignors.to_vec(),
            auto_commit: true,
            heartbeat_in_handler: false,
            has_stale_commit_bug: false,
            offset_reset: settings.offset_resets[0],
            times_ms: settings.times.each_ref().map(|time| time.default_ms),
            revoke_time_ms: 0,
            reading: ReadingSettings::new(client),
            pinned_versions: Vec::new(),
        }
    }

    /// An empty value unsets `group.instance.id`, `client.rack`, `group.remote.assignor` and `pattern`.
    pub fn set(&mut self, key: &str, value: &str) -> Result<(), SettingError> {
        self.try_set(key, value.trim()).map_err(|message| SettingError::new(key, message))?;
        self.consumer.note_key(key);
        Ok(())
    }

    /// The value in effect, or `None` for a key that is unset or that this client does not take.
    pub fn get(&self, key: &str) -> Option<String> {
        match key {
            "client.id" => Some(self.client_id.clone()),
            "client.rack" => self.rack.clone(),
            INSTANCE_ID => self.instance_id.clone(),
            PROTOCOL | REMOTE_ASSIGNOR | PATTERN => self.get_consumer_key(key),
            _ if self.leaves_to_broker(key) => None,
            STRATEGY => Some(names(&self.assignors).join(",")),
            "enable.auto.commit" => Some(self.commits_automatically().to_string()),
            _ if ReadingSettings::takes(key) => Some(self.reading.get(key)),
            HANDLER_HEARTBEATS if !self.preset().habits.heartbeats_while_busy => {
                Some(self.heartbeat_in_handler.to_string())
            }
            STALE_COMMIT_BUG if self.client == Client::Librdkafka => {
                Some(self.has_stale_commit_bug.to_string())
            }
            "auto.offset.reset" => Some(self.offset_reset.0.to_owned()),
            _ => time_index(self.client, key).map(|index| self.times_ms[index].to_string()),
        }
    }

    /// How long the application's callback takes when partitions are revoked or lost.
    pub fn set_revoke_time_ms(&mut self, revoke_time_ms: Millis) {
        self.revoke_time_ms = revoke_time_ms;
    }

    /// Sends this version of the API, whatever the client and the broker would agree on.
    pub fn pin_version(&mut self, api: ApiKey, version: i16) -> Result<(), SettingError> {
        let refuse = |message| Err(SettingError::new(&api.to_string(), message));
        let is_sent = self.preset().highest_version(api).is_some()
            || api == consumer::HEARTBEAT && self.client.has_kip848();
        match api.versions().filter(|_| is_sent) {
            None => {
                let sent = self.preset().versions.iter().filter_map(|(api, _)| api.name());
                refuse(format!("a consumer does not send {api}; choose {}", choice(sent.collect())))
            }
            Some(known) if !known.contains(&version) => {
                refuse(format!("{api} has versions 0 to {}, not {version}", known.end()))
            }
            Some(_) => {
                self.pinned_versions.retain(|(other, _)| *other != api);
                self.pinned_versions.push((api, version));
                Ok(())
            }
        }
    }

    pub(crate) fn preset(&self) -> &'static Preset {
        self.client.preset()
    }

    pub(crate) fn ms(&self, time: Time) -> Millis {
        self.times_ms[time as usize].into()
    }

    pub(crate) fn offset_reset(&self) -> OffsetReset {
        self.offset_reset.1
    }

    pub(crate) fn pinned_version(&self, api: ApiKey) -> Option<i16> {
        let pin = |api| self.pinned_versions.iter().find(|it| it.0 == api).map(|it| it.1);
        // Version 10 of these two names topics by the ids that older metadata lacks.
        let needs_ids = matches!(api, ApiKey::OFFSET_COMMIT | ApiKey::OFFSET_FETCH)
            && self.preset().highest_version(api) >= Some(10);
        let lacks_ids = pin(ApiKey::METADATA).is_some_and(|version| version < 10);
        pin(api).or((needs_ids && lacks_ids).then_some(9))
    }

    /// The member's own list decides this, not the assignor that the group votes for.
    pub(crate) fn is_cooperative(&self) -> bool {
        self.assignors.iter().all(|assignor| assignor.supports_cooperative())
    }

    pub(crate) fn retry_backoff(&self, seed: u64, purpose: Purpose) -> Backoff {
        Backoff::new(self.ms(Time::RetryBackoff), self.ms(Time::RetryBackoffMax), seed, purpose)
    }

    fn try_set(&mut self, key: &str, value: &str) -> Result<(), String> {
        let unless_empty = || Some(value.to_owned()).filter(|text| !text.is_empty());
        match key {
            "client.id" => self.client_id = value.to_owned(),
            "client.rack" => self.rack = unless_empty(),
            INSTANCE_ID => self.instance_id = unless_empty(),
            PROTOCOL | REMOTE_ASSIGNOR | PATTERN => self.set_consumer_key(key, value)?,
            STRATEGY => self.assignors = self.parse_assignors(value)?,
            "enable.auto.commit" => self.auto_commit = pick(key, value, BOOLEANS)?.1,
            HANDLER_HEARTBEATS if self.preset().habits.heartbeats_while_busy => {
                return Err(format!("{} has nothing like `{key}`", self.client.name()));
            }
            HANDLER_HEARTBEATS => self.heartbeat_in_handler = pick(key, value, BOOLEANS)?.1,
            STALE_COMMIT_BUG if self.client != Client::Librdkafka => {
                return Err(format!("only librdkafka had the bug that `{key}` brings back"));
            }
            STALE_COMMIT_BUG => self.has_stale_commit_bug = pick(key, value, BOOLEANS)?.1,
            "auto.offset.reset" => {
                self.offset_reset = pick(key, value, self.preset().settings.offset_resets)?;
            }
            _ if ReadingSettings::takes(key) => self.reading.set(key, value)?,
            _ => self.set_time(key, value)?,
        }
        Ok(())
    }

    fn set_time(&mut self, key: &str, value: &str) -> Result<(), String> {
        let (client, times) = (self.client.name(), &self.preset().settings.times);
        let Some(index) = time_index(self.client, key) else {
            return Err(match Client::ALL.iter().find_map(|&other| time_index(other, key)) {
                Some(index) if times[index].key.is_empty() => {
                    format!("{client} has nothing like `{key}`")
                }
                Some(index) => format!("for `{key}`, {client} takes `{}`", times[index].key),
                None => format!("unknown key {}", quote(key)),
            });
        };
        let (min, max) = (times[index].min_ms, times[index].max_ms);
        let parsed = value.parse().ok().filter(|ms| (min..=max).contains(ms));
        self.times_ms[index] = parsed.ok_or_else(|| {
            format!("`{key}` takes whole milliseconds from {min} to {max}, not {}", quote(value))
        })?;
        Ok(())
    }

    fn parse_assignors(&self, list: &str) -> Result<Vec<Assignor>, String> {
        let known = self.preset().settings.assignors;
        let choices = choice(names(known));
        let mut assignors = Vec::new();
        for name in list.split(',').map(str::trim).filter(|name| !name.is_empty()) {
            let on_wire = known.iter().copied().find(|&it| self.client.protocol_name(it) == name);
            let assignor = on_wire.map_or_else(|| name.parse(), Ok).map_err(|_| {
                match nearest(name, known) {
                    Some(near) => {
                        format!("unknown assignor {}, did you mean `{near}`?", quote(name))
                    }
                    None => format!("unknown assignor {}; choose {choices}", quote(name)),
                }
            })?;
            if !known.contains(&assignor) {
                let client = self.client.name();
                return Err(format!("{client} has no `{assignor}` assignor; choose {choices}"));
            }
            if !assignors.contains(&assignor) {
                assignors.push(assignor);
            }
        }
        if assignors.is_empty() {
            return Err(format!("`{STRATEGY}` names no assignor; choose {choices}"));
        }
        Ok(assignors)
    }
}

impl SettingError {
    pub(crate) fn new(key: &str, message: String) -> Self {
        Self { key: key.to_owned(), message }
    }

    /// The setting at fault: one of Kafka's keys, `topics`, or the name of a pinned API.
    pub fn key(&self) -> &str {
        &self.key
    }
}

impl fmt::Display for SettingError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for SettingError {}

pub(crate) fn tidy_topics(mut topics: Vec<String>) -> Vec<String> {
    groupscope_sorted::sort_by(&mut topics, |a, b| groupscope_jvm::compare_strings(a, b));
    topics.dedup();
    topics
}

fn time_index(client: Client, key: &str) -> Option<usize> {
    client.preset().settings.times.iter().position(|time| time.key == key && !key.is_empty())
}

pub(crate) fn pick<T: Copy>(
    key: &str,
    value: &str,
    options: &[(&'static str, T)],
) -> Result<(&'static str, T), String> {
    options.iter().copied().find(|(name, _)| name.eq_ignore_ascii_case(value)).ok_or_else(|| {
        let names = options.iter().map(|(name, _)| *name).collect();
        format!("`{key}` takes {}, not {}", choice(names), quote(value))
    })
}

fn nearest(name: &str, known: &[Assignor]) -> Option<Assignor> {
    let class = name.rsplit('.').next()?;
    let typed = class.chars().take(40).collect::<String>().to_ascii_lowercase();
    let typed = typed.strip_suffix("assignor").or(typed.strip_suffix("assigner")).unwrap_or(&typed);
    let distance = |assignor: &Assignor| {
        let prefix = typed.len() >= 4 && assignor.name().starts_with(typed);
        if prefix { 0 } else { strsim::osa_distance(typed, assignor.name()) }
    };
    known.iter().copied().min_by_key(distance).filter(|near| distance(near) <= 2)
}

fn names(assignors: &[Assignor]) -> Vec<&'static str> {
    assignors.iter().map(|assignor| assignor.name()).collect()
}

fn choice(names: Vec<&str>) -> String {
    match names.split_last() {
        Some((last, others @ [_, ..])) => format!("{} or {last}", others.join(", ")),
        _ => names.concat(),
    }
}

/// A user's text, short and harmless enough to print.
pub(crate) fn quote(text: &str) -> String {
    let shown: String = text.chars().take(80).collect();
    let more = if shown.len() < text.len() { "…" } else { "" };
    format!("`{}{more}`", shown.escape_debug())
}
