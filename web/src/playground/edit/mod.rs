//! What each control does to the scenario's text, which is the only source of truth.

mod choices;

use groupscope_events::Millis;
use groupscope_sim::{Action, Draft, Event, Scenario, Settings, Verb};
use groupscope_trace::{Consumer, SettingChange, Snapshot, Trace};

use super::run::Target;
use super::settings::typed_time;
use crate::controls::{free_name, free_topic};

/// How long a fault outlasts the timeout that it is meant to show.
const FAULT_MARGIN_MS: Millis = 5000;
/// Room for a rebalance, and a second round, after the last timeout.
const SETTLING_MS: Millis = 20_000;
const NEW_TOPIC_PARTITIONS: i32 = 3;

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Edit {
    AddConsumer,
    /// Start, stop, kill, stall or disconnect the named consumer.
    Consumer(Verb, String),
    Subscribe(String, Vec<String>),
    AddTopic,
    /// A count of 0 removes the topic.
    SetPartitions(String, i32),
    MoveCoordinator(String),
    /// Sets a key for the named consumer since its last start, or for all of them.
    Set(Option<String>, &'static str, String),
    SetRate(String, String),
    MeasureFrom(String),
    /// What a finding suggests, for every consumer.
    Try(SettingChange),
    /// With its subject and its keys.
    Rollout(Verb, String, Vec<(&'static str, String)>),
    RunLonger,
}

pub(super) struct Editor<'a> {
    pub scenario: &'a Scenario,
    pub trace: &'a Trace,
    pub now: &'a Snapshot,
    pub at_ms: Millis,
    pub draft: Draft,
}

pub(super) struct Edited {
    pub draft: Draft,
    pub target: Target,
    /// Set when the edit changed the past instead of adding to it.
    pub remark: Option<&'static str>,
}

impl<'a> Editor<'a> {
    pub(super) fn apply(mut self, edit: &Edit) -> Edited {
        let (target, remark) = match edit {
            Edit::AddConsumer => (self.add_consumer(), None),
            Edit::Consumer(verb, name) => (self.act_on(*verb, name), None),
            Edit::Subscribe(name, topics) => (self.subscribe(name, topics), None),
            Edit::AddTopic => (self.add_topic(), None),
            Edit::SetPartitions(topic, partitions) => self.set_partitions(topic, *partitions),
            Edit::MoveCoordinator(broker) => {
                (self.add_event(Verb::MoveCoordinator, broker, 0).1, None)
            }
            Edit::Set(name, key, value) => {
                let start = name.as_ref().and_then(|name| self.last_start(name));
                let remark = match start.map(|(event, _)| &event.action) {
                    Some(Action::Rollout(_)) => {
                        "The setting applies to all that its rollout starts, so the run was replayed."
                    }
                    _ => "Settings apply from a consumer's start, so the run was replayed.",
                };
                self.set(start.map(|(event, settings)| (event.position, settings)), key, value);
                (Target::Time(self.at_ms), Some(remark))
            }
            Edit::SetRate(topic, rate) => {
                self.draft.set_rate(topic, rate);
                (
                    Target::Time(self.at_ms),
                    Some("A rate applies from the start, so the run was replayed."),
                )
            }
            Edit::Try(change) => {
                self.try_change(change);
                let mut remark = "The run was replayed with that setting throughout.";
                if self.scenario.expects_a_fault() {
                    self.draft.remove_expectations();
                    remark = "The run was replayed with that setting, and without the expectations \
                              that described the fault.";
                }
                (Target::Time(self.at_ms), Some(remark))
            }
            Edit::MeasureFrom(time) => {
                self.draft.set_measure_from(time);
                (Target::Time(self.at_ms), None)
            }
            Edit::Rollout(verb, subject, keys) => (self.roll_out(*verb, subject, keys), None),
            Edit::RunLonger => {
                self.draft.set_duration(self.scenario.duration_ms() + 60_000);
                (Target::Time(self.at_ms), None)
            }
        };
        Edited { draft: self.draft, target, remark }
    }

    fn add_consumer(&mut self) -> Target {
        let starts = self.scenario.events().iter().flat_map(|event| event.action.starts());
        let taken: Vec<&str> = starts.map(|(name, _)| name).collect();
        let name = free_name(|name| taken.contains(&name));
        let (position, target) = self.add_event(Verb::Start, &name, 0);
        // A newcomer reads what the others read by now.
        let peer = self.now.consumers.values().rfind(|consumer| consumer.is_running());
        if let Some(peer) = peer.filter(|peer| peer.topics != self.scenario.defaults().topics()) {
            self.draft.set_topics(Some(position), &peer.topics);
        }
        target
    }

    fn act_on(&mut self, verb: Verb, name: &str) -> Target {
        let consumer = self.consumer(name);
        let setting_ms = |key| consumer.and_then(|consumer| consumer.setting_ms(key)).unwrap_or(0);
        let session_ms =
            setting_ms("session.timeout.ms").max(setting_ms("group.consumer.session.timeout.ms"));
        let for_ms = match verb {
            Verb::Stall => Some(setting_ms("max.poll.interval.ms") + FAULT_MARGIN_MS),
            Verb::Disconnect => Some(session_ms + FAULT_MARGIN_MS),
            _ => None,
        };
        let (position, target) = self.add_event(verb, name, for_ms.unwrap_or(session_ms));
        if let Some(for_ms) = for_ms {
            self.draft.set_length(position, for_ms);
        }
        target
    }

    fn subscribe(&mut self, name: &str, topics: &[String]) -> Target {
        let (position, target) = self.add_event(Verb::Subscribe, name, 0);
        self.draft.set_topics(Some(position), topics);
        target
    }

    fn add_topic(&mut self) -> Target {
        let topic = free_topic(|name| self.scenario.topics().contains_key(name));
        self.draft.set_topic(&topic, NEW_TOPIC_PARTITIONS);
        let mut defaults = self.scenario.defaults().topics().to_vec();
        if self.now.consumers.is_empty() {
            defaults.push(topic.clone());
        }
        // Spelled out, because a missing list means every topic and would change the past.
        self.draft.set_topics(None, &defaults);
        let mut target = Target::Time(self.at_ms);
        for (client, consumer) in self.now.consumers.iter().filter(|(_, it)| it.takes_orders()) {
            let topics = [consumer.topics.as_slice(), std::slice::from_ref(&topic)].concat();
            target = self.subscribe(self.trace.name(*client), &topics);
        }
        target
    }

    fn set_partitions(&mut self, topic: &str, partitions: i32) -> (Target, Option<&'static str>) {
        let growths = self.scenario.events().iter().filter_map(|event| match &event.action {
            Action::Grow { topic: grown, partitions } if grown == topic => {
                Some((event, *partitions))
            }
            _ => None,
        });
        let is_growth = self.now.topics.get(topic).is_some_and(|&before| partitions > before);
        if is_growth && !self.now.consumers.is_empty() {
            let refresh_ms =
                self.now.consumers.values().filter_map(Consumer::metadata_refresh_ms).max();
            // Several clicks in a row make one event.
            let (position, target) =
                match growths.clone().find(|(event, _)| event.at_ms == self.at_ms) {
                    Some((event, _)) => (event.position, Target::Happening(self.at_ms)),
                    None => self.add_event(Verb::Grow, topic, refresh_ms.unwrap_or(0)),
                };
            self.draft.set(Some(position), "partitions", &partitions.to_string());
            return (target, None);
        }

        let initial = self.scenario.topics().get(topic).map_or(0, |topic| topic.partitions);
        let initial = if is_growth { partitions } else { initial.min(partitions) };
        let (mut size, mut obsolete) = (initial, Vec::new());
        for (event, grown) in growths {
            let capped = if event.at_ms <= self.at_ms { grown.min(partitions) } else { grown };
            if capped <= size || partitions == 0 {
                obsolete.push(event.position);
            }
            self.draft.set(Some(event.position), "partitions", &capped.to_string());
            size = size.max(capped);
        }
        self.draft.remove_events(&obsolete);
        match partitions {
            0 => self.draft.remove_topic(topic),
            _ => self.draft.set_topic(topic, initial),
        }
        let remark = match partitions {
            _ if self.now.consumers.is_empty() => None,
            0 => Some("The run was replayed without that topic."),
            _ => Some("Kafka cannot take partitions away, so the run was replayed with fewer."),
        };
        (Target::Time(self.at_ms), remark)
    }

    /// Adds an event just after the cursor, and enough run time to see what comes of it.
    fn add_event(&mut self, verb: Verb, subject: &str, effect_delay_ms: Millis) -> (usize, Target) {
        let at_ms = self.at_ms + 1;
        let needed_ms = (at_ms + effect_delay_ms + SETTLING_MS).next_multiple_of(10_000);
        self.draft.set_duration(needed_ms.max(self.scenario.duration_ms()));
        (self.draft.add_event(at_ms, verb, subject), Target::Happening(at_ms))
    }

    fn consumer(&self, name: &str) -> Option<&'a Consumer> {
        let mut consumers = self.now.consumers.iter();
        consumers
            .find(|(client, _)| self.trace.name(**client) == name)
            .map(|(_, consumer)| consumer)
    }

    fn last_start(&self, name: &str) -> Option<(&'a Event, &'a Settings)> {
        let past = self.scenario.events().iter().filter(|event| event.at_ms <= self.at_ms);
        past.rev().find_map(|event| {
            Some((event, event.action.starts().iter().find(|it| it.0 == name)?.1))
        })
    }

    fn roll_out(&mut self, verb: Verb, subject: &str, keys: &[(&str, String)]) -> Target {
        let (position, target) = self.add_event(verb, subject, 0);
        keys.iter().for_each(|(key, value)| self.draft.set(Some(position), key, value));
        // What a deploy costs should not include how the group first formed.
        if verb != Verb::Scale && self.scenario.measure_from_ms() == 0 {
            self.draft.set_measure_from(&typed_time(self.at_ms));
        }
        // The default duration allows for each batch. A mistake in the keys is reported later.
        let mut trial = self.draft.clone();
        let later = self.scenario.events().iter().filter(|event| event.at_ms > self.at_ms);
        trial.remove_events(&later.map(|event| event.position).collect::<Vec<_>>());
        trial.unset_duration();
        if let Ok(trial) = Scenario::parse(&trial.to_string()) {
            self.draft.set_duration(trial.duration_ms().max(self.scenario.duration_ms()));
        }
        target
    }
}
