//! Changing a setting, and removing those that the new client or protocol would refuse.

use groupscope_member::{Client, MemberConfig};
use groupscope_sim::Settings;
use groupscope_trace::SettingChange;

use super::Editor;
use crate::playground::settings::{PROTOCOL, REMOTE_ASSIGNOR, STRATEGY};

impl Editor<'_> {
    /// Sets a key on the event at a position, which starts a consumer with those settings, or else
    /// under `[consumer]`.
    pub(super) fn set(&mut self, start: Option<(usize, &Settings)>, key: &str, value: &str) {
        let (position, defaults) = (start.map(|it| it.0), self.scenario.defaults());
        for refused in refused_after(start.map_or(defaults, |it| it.1), key, value) {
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
            if settings.get(PROTOCOL).as_deref() == Some("consumer")
                && !client.has_consumer_protocol()
            {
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
