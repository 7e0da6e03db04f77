//! The settings that choose KIP-848, those that only it has, and those that it rules out.

use groupscope_assign::Assignor;
use groupscope_wire::ApiKey;

use super::{Dialect, HEARTBEAT};
use crate::config::{pick, quote};
use crate::{MemberConfig, SettingError};

pub(crate) const PROTOCOL: &str = "group.protocol";
pub(crate) const REMOTE_ASSIGNOR: &str = "group.remote.assignor";
pub(crate) const PATTERN: &str = "pattern";

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) struct ConsumerSettings {
    is_chosen: bool,
    pub(crate) remote_assignor: Option<String>,
    pub(crate) pattern: Option<String>,
    /// Which of [`MemberConfig::CLASSIC_KEYS`] were set, even to their defaults.
    has_classic_key: [bool; 3],
}

impl ConsumerSettings {
    pub(crate) fn are_used(&self) -> bool {
        self.is_chosen || self.remote_assignor.is_some() || self.pattern.is_some()
    }

    pub(crate) fn note_key(&mut self, key: &str) {
        for (known, is_set) in MemberConfig::CLASSIC_KEYS.iter().zip(&mut self.has_classic_key) {
            *is_set |= *known == key;
        }
    }
}

impl MemberConfig {
    /// The settings that are the broker's under `group.protocol = consumer`. Java and librdkafka
    /// then refuse to start with any of them.
    #[doc(hidden)]
    pub const CLASSIC_KEYS: &'static [&'static str] =
        &["session.timeout.ms", "heartbeat.interval.ms", "partition.assignment.strategy"];

    pub(crate) fn set_consumer_key(&mut self, key: &str, value: &str) -> Result<(), String> {
        let wants_it = match key {
            PROTOCOL => pick(key, value, &[("classic", false), ("consumer", true)])?.1,
            _ => !value.is_empty(),
        };
        if wants_it && !self.client.has_kip848() {
            let client = self.client.name();
            return Err(format!(
                "{client} has only the classic protocol; java, librdkafka and franz-go have KIP-848"
            ));
        }
        let text = wants_it.then(|| value.to_owned());
        match key {
            PROTOCOL => self.consumer.is_chosen = wants_it,
            PATTERN => self.consumer.pattern = text,
            _ => self.consumer.remote_assignor = text,
        }
        Ok(())
    }

    pub(crate) fn get_consumer_key(&self, key: &str) -> Option<String> {
        match key {
            PROTOCOL => Some(if self.consumer.is_chosen { "consumer" } else { "classic" }.into()),
            PATTERN => self.consumer.pattern.clone(),
            _ => self.consumer.remote_assignor.clone(),
        }
    }

    pub(crate) fn leaves_to_broker(&self, key: &str) -> bool {
        self.chosen_dialect().is_some_and(|it| it.refuses_classic_keys)
            && Self::CLASSIC_KEYS.contains(&key)
    }

    pub(crate) fn is_subscribed(&self) -> bool {
        !self.topics.is_empty() || self.consumer.pattern.is_some()
    }

    pub(super) fn check_protocol(&self) -> Result<(), SettingError> {
        let (own, client) = (&self.consumer, self.client.name());
        let refuse = |key, message| Err(SettingError::new(key, message));
        let Some(dialect) = self.client.dialect() else { return Ok(()) };
        let mut classic_keys = Self::CLASSIC_KEYS.iter().zip(own.has_classic_key);
        if let Some((key, _)) = classic_keys.find(|(key, set)| *set && self.leaves_to_broker(key)) {
            let instead = match key.ends_with(".ms") {
                true => format!("the broker's `group.consumer.{key}`"),
                false => format!("`{REMOTE_ASSIGNOR}`"),
            };
            let message =
                format!("{client} refuses `{key}` under the consumer protocol; use {instead}");
            return refuse(key, message);
        }
        if let Some(name) = &own.remote_assignor {
            if !own.is_chosen && dialect.refuses_unused_remote_assignor {
                let message =
                    format!("{client} refuses `{REMOTE_ASSIGNOR}` under the classic protocol");
                return refuse(REMOTE_ASSIGNOR, message);
            }
            if dialect.falls_back && name != "uniform" && name != "range" {
                let message = format!("{client} can ask for uniform or range, not {}", quote(name));
                return refuse(REMOTE_ASSIGNOR, message);
            }
        }
        if own.pattern.is_some() {
            if self.dialect_at_start().is_none() {
                let message = "`pattern` is simulated only under `group.protocol = consumer`";
                return refuse(PATTERN, message.into());
            }
            if !self.topics.is_empty() && !dialect.mixes_topics_and_pattern {
                return refuse(PATTERN, format!("{client} takes `topics` or `pattern`, not both"));
            }
            if self.pins_below(HEARTBEAT, 1) {
                return refuse(PATTERN, format!("`pattern` needs {HEARTBEAT} version 1"));
            }
        }
        if own.is_chosen && self.pins_below(ApiKey::METADATA, 12) {
            let message = "the consumer protocol takes topic ids, which need Metadata version 12";
            return refuse("Metadata", message.into());
        }
        Ok(())
    }

    pub(super) fn dialect_at_start(&self) -> Option<&'static Dialect> {
        self.chosen_dialect().filter(|it| !it.falls_back || self.server_assignor(it).is_some())
    }

    pub(super) fn server_assignor(&self, dialect: &Dialect) -> Option<&str> {
        let alike = match self.assignors.first().filter(|_| dialect.falls_back) {
            Some(Assignor::Sticky | Assignor::CooperativeSticky) => Some("uniform"),
            Some(Assignor::Range) => Some("range"),
            _ => None,
        };
        self.consumer.remote_assignor.as_deref().or(alike)
    }

    fn chosen_dialect(&self) -> Option<&'static Dialect> {
        self.client.dialect().filter(|_| self.consumer.is_chosen)
    }
}
