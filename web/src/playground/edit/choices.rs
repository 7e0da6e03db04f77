//! Changing a setting, and removing those that the new client or protocol would refuse.

use groupscope_coordinator::BrokerConfig;
use groupscope_member::{Client, MemberConfig};
use groupscope_sim::Settings;
use groupscope_trace::SettingChange;

use super::Editor;
use crate::playground::settings::{PROTOCOL, REMOTE_ASSIGNOR, STRATEGY};

const SESSION: &str = "session.timeout.ms";
const BROKER_SESSION: &str = "group.consumer.session.timeout.ms";

impl Editor<'_> {
    /// Sets a key on the event at a position, which starts a consumer with those settings, or else
    /// under `[consumer]`.
    pub(super) fn set(&mut self, start: Option<(usize, &Settings)>, key: &str, value: &str) {
        let (position, defaults) = (start.map(|it| it.0), self.scenario.defaults());
        let all_refused = refused_after(start.map_or(defaults, |it| it.1), key, value);
        if start.is_none() {
            self.carry_session_timeout(&all_refused);
        }
        for refused in all_refused {
            match position {
                // The reader drops the defaults that an event's own protocol refuses.
                Some(_) if key == PROTOCOL => self.draft.unset(position, refused),
                Some(_) => self.draft.set(position, refused, ""),
                None => self.unset_for_followers(refused, key),
            }
        }
        // On an event, a blank overrides the default.
        match (position, value) {
            (None, "") => self.draft.unset(None, key),
            _ => self.draft.set(position, key, value),
        }
    }

    pub(super) fn try_change(&mut self, change: &SettingChange) {
        let (key, value) = (&change.key, change.value.as_deref());
        if change.is_broker {
            return self.draft.set_broker(key, value);
        }
        for event in self.scenario.events() {
            self.draft.unset(Some(event.position), key);
        }
        self.set(None, key, value.unwrap_or_default());
    }

    /// It is the broker's under KIP-848, and otherwise the consumers' own.
    fn carry_session_timeout(&mut self, refused: &[&str]) {
        let defaults = self.scenario.defaults();
        let was_kip_848 = defaults.get(PROTOCOL).as_deref() == Some("consumer");
        if was_kip_848 && refused.contains(&REMOTE_ASSIGNOR) {
            if let Some(ms) =
                self.now.consumers.values().find_map(|it| it.settings.get(BROKER_SESSION))
            {
                self.draft.set(None, SESSION, ms);
            }
        } else if !was_kip_848 && refused.contains(&SESSION) {
            let Some(ms) = defaults.get(SESSION).and_then(|ms| ms.parse::<u64>().ok()) else {
                return;
            };
            let (broker, text) = (BrokerConfig::default(), ms.to_string());
            let limit = |key| broker.get(key).unwrap_or(ms);
            if ms <= limit("group.consumer.heartbeat.interval.ms") {
                return;
            }
            self.draft.set_broker(BROKER_SESSION, Some(&text));
            let [min, max] =
                ["group.consumer.min.session.timeout.ms", "group.consumer.max.session.timeout.ms"];
            for (bound, _) in
                [(min, ms < limit(min)), (max, ms > limit(max))].into_iter().filter(|it| it.1)
            {
                self.draft.set_broker(bound, Some(&text));
            }
        }
    }

    /// Removes a key from the defaults, and from the events that agree with them on `choice`.
    fn unset_for_followers(&mut self, key: &str, choice: &str) {
        let chosen = |settings: &Settings| match choice {
            "client" => Some(settings.client().name().to_owned()),
            _ => settings.get(choice),
        };
        let default = chosen(self.scenario.defaults());
        self.draft.unset(None, key);
        for event in self.scenario.events() {
            if event
                .action
                .starts()
                .first()
                .is_some_and(|(_, settings)| chosen(settings) == default)
            {
                self.draft.unset(Some(event.position), key);
            }
        }
    }
}

fn refused_after(settings: &Settings, key: &str, value: &str) -> Vec<&'static str> {
    let mut refused = Vec::new();
    match (key, Client::from_name(value)) {
        (PROTOCOL, _) if value == "consumer" => refused.extend(MemberConfig::CLASSIC_KEYS),
        (PROTOCOL, _) => refused.push(REMOTE_ASSIGNOR),
        ("client", Some(client)) => {
            if settings.get(PROTOCOL).as_deref() == Some("consumer") && !client.has_kip848() {
                refused.extend([PROTOCOL, REMOTE_ASSIGNOR]);
            }
            let is_known = |name: &str| client.assignors().iter().any(|it| it.name() == name);
            if settings.get(STRATEGY).is_some_and(|list| !list.split(',').all(is_known)) {
                refused.push(STRATEGY);
            }
        }
        _ => {}
    }
    refused
}
