//! What is wrong only in combination, or only once a client starts.

use groupscope_wire::ApiKey;

use super::{INSTANCE_ID, MemberConfig, STRATEGY, SettingError, Time, quote};
use crate::client::Rule;
use crate::consumer::{self, PATTERN, REMOTE_ASSIGNOR};

const MAX_STRING_BYTES: usize = i16::MAX as usize;
/// A member id is a client or instance id, a dash and a UUID.
const MAX_ID_BYTES: usize = MAX_STRING_BYTES - 37;

impl MemberConfig {
    /// Refuses what the real client refuses at start-up, and what cannot be encoded.
    pub fn validate(&self) -> Result<(), SettingError> {
        self.check_strings()?;
        if self.consumer.are_used() {
            consumer::check(self)?;
        }
        self.preset().settings.rules.iter().try_for_each(|&rule| self.check_rule(rule))?;
        self.check_topic_ids()
    }

    fn check_strings(&self) -> Result<(), SettingError> {
        if self.group_id.trim().is_empty() {
            return refuse("group.id", "a consumer needs a group id to subscribe".into());
        }
        let own = [
            ("group.id", Some(&self.group_id), MAX_STRING_BYTES),
            ("client.id", Some(&self.client_id), MAX_ID_BYTES),
            (INSTANCE_ID, self.instance_id.as_ref(), MAX_ID_BYTES),
            ("client.rack", self.rack.as_ref(), MAX_STRING_BYTES),
            (REMOTE_ASSIGNOR, self.consumer.remote_assignor.as_ref(), MAX_STRING_BYTES),
            // A client may write a few characters around it.
            (PATTERN, self.consumer.pattern.as_ref(), MAX_ID_BYTES),
        ];
        let topics = self.topics.iter().map(|topic| ("topics", Some(topic), MAX_STRING_BYTES));
        for (key, text, limit) in own.into_iter().chain(topics) {
            let bytes = text.map_or(0, String::len);
            if bytes > limit {
                return refuse(key, format!("`{key}` has {bytes} bytes; the limit is {limit}"));
            }
        }
        if self.topics.iter().any(|topic| topic.trim().is_empty()) {
            return refuse("topics", "a topic's name cannot be empty".into());
        }
        Ok(())
    }

    fn check_rule(&self, rule: Rule) -> Result<(), SettingError> {
        let client = self.client.name();
        let is_static = self.instance_id.is_some();
        match rule {
            Rule::AtLeast(_, Time::Session) if self.leaves_to_broker("session.timeout.ms") => {
                Ok(())
            }
            Rule::Below(time, bound) if self.ms(time) >= self.ms(bound) => {
                self.refuse_times(time, "below", bound)
            }
            Rule::AtLeast(time, bound) if self.ms(time) < self.ms(bound) => {
                self.refuse_times(time, "at least", bound)
            }
            Rule::EagerOrCooperative
                if !self.is_cooperative()
                    && self.assignors.iter().any(|assignor| assignor.supports_cooperative()) =>
            {
                let message = format!(
                    "{client} refuses a list that mixes eager and cooperative assignors; \
                     to switch, stop every member, then start them with cooperative-sticky alone"
                );
                refuse(STRATEGY, message)
            }
            Rule::InstanceIdLikeTopicName => match &self.instance_id {
                Some(id) if !is_like_topic_name(id) => {
                    let message = format!(
                        "{client} refuses the instance id {}; use up to 249 ASCII letters, \
                         digits, `.`, `_` and `-`",
                        quote(id)
                    );
                    refuse(INSTANCE_ID, message)
                }
                _ => Ok(()),
            },
            Rule::InstanceIdNeedsJoinV5 if is_static && self.pins_below(ApiKey::JOIN_GROUP, 5) => {
                refuse(INSTANCE_ID, format!("`{INSTANCE_ID}` needs JoinGroup version 5 or later"))
            }
            Rule::NoInstanceId if is_static => {
                refuse(INSTANCE_ID, format!("{client} has no static membership"))
            }
            _ => Ok(()),
        }
    }

    /// Blames the setting that was changed, since only that one has a line in the user's file.
    fn refuse_times(&self, time: Time, relation: &str, bound: Time) -> Result<(), SettingError> {
        let [own, other] = [time, bound].map(|it| &self.preset().settings.times[it as usize]);
        let (client, own_ms, other_ms) = (self.client.name(), self.ms(time), self.ms(bound));
        let message = format!(
            "{client} needs `{}` ({own_ms}) to be {relation} `{}` ({other_ms})",
            own.key, other.key
        );
        refuse(if own_ms == u64::from(own.default_ms) { other.key } else { own.key }, message)
    }

    fn check_topic_ids(&self) -> Result<(), SettingError> {
        for api in [ApiKey::OFFSET_COMMIT, ApiKey::OFFSET_FETCH] {
            if self.pinned_version(api) >= Some(10) && self.pins_below(ApiKey::METADATA, 10) {
                let message =
                    format!("{api} version 10 takes topic ids, which need Metadata version 10");
                return refuse(&api.to_string(), message);
            }
        }
        Ok(())
    }

    pub(crate) fn pins_below(&self, api: ApiKey, version: i16) -> bool {
        let sent = self.pinned_version(api).or(self.preset().highest_version(api));
        sent.is_some_and(|sent| sent < version)
    }
}

fn refuse(key: &str, message: String) -> Result<(), SettingError> {
    Err(SettingError::new(key, message))
}

fn is_like_topic_name(id: &str) -> bool {
    let legal = |byte: u8| byte.is_ascii_alphanumeric() || b"._-".contains(&byte);
    id.len() <= 249 && id != "." && id != ".." && id.bytes().all(legal)
}
