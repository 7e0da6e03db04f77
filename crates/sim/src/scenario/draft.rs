//! Changes to a scenario's text that keep its comments and layout.

use groupscope_document::edit::{self, find, remove, set};
use groupscope_events::Millis;
use toml_edit::{ArrayOfTables, DocumentMut, InlineTable, Item, Table, TableLike};

use super::{Problem, Verb};

/// Scenario text that is being edited. JSON comes out as TOML.
///
/// Nothing is checked here: [`Scenario::parse`](super::Scenario::parse) the result.
#[derive(Debug, Clone)]
pub struct Draft(DocumentMut);

impl Draft {
    pub fn new(text: &str) -> Result<Self, Problem> {
        edit::open(text).map(Self)
    }

    pub fn set_duration(&mut self, duration_ms: Millis) {
        set(self.0.as_table_mut(), "duration", time(duration_ms).into());
    }

    /// `time` is as in a scenario, such as `30s`.
    pub fn set_measure_from(&mut self, time: &str) {
        set(self.0.as_table_mut(), "measure_from", time.into());
    }

    pub fn remove_expectations(&mut self) {
        self.0.remove("expect");
    }

    /// Adds a topic, or changes how many partitions it starts with.
    pub fn set_topic(&mut self, name: &str, partitions: i32) {
        let topics = self.section("topics");
        match find(topics, name).and_then(Item::as_table_like_mut) {
            Some(topic) => set(topic, "partitions", i64::from(partitions).into()),
            None => set(topics, name, i64::from(partitions).into()),
        }
    }

    /// Sets how many records a second each partition of a topic gains.
    pub fn set_rate(&mut self, name: &str, rate: &str) {
        let Some(topic) = find(self.section("topics"), name) else { return };
        if let Some(partitions) = topic.as_value().filter(|it| it.is_integer()).cloned() {
            let decor = partitions.decor().clone();
            let mut table = InlineTable::from_iter([("partitions", partitions)]);
            table.fmt();
            *table.decor_mut() = decor;
            *topic = toml_edit::value(table);
        }
        if let Some(topic) = topic.as_table_like_mut() {
            set(topic, "rate", rate.parse().unwrap_or_else(|_| rate.into()));
        }
        topic.as_inline_table_mut().into_iter().for_each(InlineTable::fmt);
    }

    /// Leaves the duration to the default, which is long enough for the events.
    pub fn unset_duration(&mut self) {
        self.0.remove("duration");
    }

    /// Removes a key from `[consumer]`, or from the event at `position`.
    pub fn unset(&mut self, position: Option<usize>, key: &str) {
        match position {
            None => remove(self.section("consumer"), key),
            Some(position) => self.with_events(|events| {
                events.get_mut(position).into_iter().for_each(|event| remove(event, key));
            }),
        }
    }

    /// Sets a key under `[broker]`, or removes it.
    pub fn set_broker(&mut self, key: &str, value: Option<&str>) {
        match value {
            Some(value) => set(self.section("broker"), key, scalar(key, value)),
            None => remove(self.section("broker"), key),
        }
    }

    /// Removes a topic, and its name from every subscription.
    pub fn remove_topic(&mut self, name: &str) {
        remove(self.section("topics"), name);
        if let Some(defaults) = self.0.get_mut("consumer").and_then(Item::as_table_like_mut) {
            unsubscribe(defaults, name);
        }
        self.with_events(|events| events.iter_mut().for_each(|event| unsubscribe(event, name)));
    }

    /// Sets a key under `[consumer]`, or on the event at `position`.
    pub fn set(&mut self, position: Option<usize>, key: &str, value: &str) {
        self.put(position, key, scalar(key, value));
    }

    /// Sets `topics` under `[consumer]`, or on the event at `position`.
    pub fn set_topics(&mut self, position: Option<usize>, topics: &[String]) {
        self.put(position, "topics", topics.iter().collect());
    }

    /// Sets `for` on the event at `position`.
    pub fn set_length(&mut self, position: usize, for_ms: Millis) {
        self.put(Some(position), "for", time(for_ms).into());
    }

    /// Appends an event and returns its position.
    pub fn add_event(&mut self, at_ms: Millis, verb: Verb, subject: &str) -> usize {
        let mut event = Table::new();
        set(&mut event, "at", time(at_ms).into());
        let broker = subject.parse::<i64>().ok().filter(|_| verb == Verb::MoveCoordinator);
        set(&mut event, verb.key(), broker.map_or_else(|| subject.into(), Into::into));
        self.with_events(|events| {
            events.push(event);
            events.len() - 1
        })
    }

    /// Removes the events at these positions; the rest move up.
    pub fn remove_events(&mut self, positions: &[usize]) {
        let mut position = 0..;
        self.with_events(|events| {
            events.retain(|_| position.next().is_some_and(|at| !positions.contains(&at)));
        });
    }

    fn put(&mut self, position: Option<usize>, key: &str, value: toml_edit::Value) {
        match position {
            None => set(self.section("consumer"), key, value),
            Some(position) => self.with_events(|events| {
                if let Some(event) = events.get_mut(position) {
                    set(event, key, value);
                }
            }),
        }
    }

    fn section(&mut self, name: &str) -> &mut dyn TableLike {
        edit::section(&mut self.0, name)
    }

    fn with_events<T>(&mut self, change: impl FnOnce(&mut ArrayOfTables) -> T) -> T {
        let events = self.0.remove("events").and_then(|item| item.into_array_of_tables().ok());
        let mut events = events.unwrap_or_default();
        let result = change(&mut events);
        self.0.insert("events", Item::ArrayOfTables(events));
        result
    }
}

impl std::fmt::Display for Draft {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.0.fmt(f)
    }
}

fn scalar(key: &str, value: &str) -> toml_edit::Value {
    let number = value.parse::<i64>().ok().filter(|number| number.to_string() == value);
    let flag = value.parse::<bool>().ok().filter(|_| key == "surge").map(Into::into);
    number.map(Into::into).or(flag).unwrap_or_else(|| value.into())
}

/// `12s`, or `12.003s`.
fn time(ms: Millis) -> String {
    let decimal = format!("{}.{:03}", ms / 1000, ms % 1000);
    format!("{}s", decimal.trim_end_matches('0').trim_end_matches('.'))
}

fn unsubscribe(table: &mut dyn TableLike, topic: &str) {
    let Some(topics) = table.get_mut("topics") else { return };
    if topics.as_str() == Some(topic) {
        *topics = toml_edit::value(toml_edit::Array::new());
    } else if let Some(list) = topics.as_array_mut() {
        list.retain(|name| name.as_str() != Some(topic));
        list.fmt();
    }
}
