//! A scenario: a cluster, its consumers, and what is done to them when.

mod draft;
mod events;
mod expect;
mod read;
mod rollout;
#[cfg(feature = "schema")]
mod schema;
mod settings;
mod variation;

use groupscope_coordinator::BrokerConfig;
use groupscope_document::Place;
use groupscope_events::Millis;
use groupscope_sorted::SortedMap;

pub use draft::Draft;
pub use events::Verb;
pub(crate) use expect::{Expectation, Measure, Quality};
pub use groupscope_document::{MAX_TEXT_BYTES, Problem};
pub use rollout::Rollout;
pub(crate) use rollout::{Pace, Replacement};
pub use settings::Settings;

/// A scenario that has been checked, made by [`Scenario::parse`].
#[derive(Debug, Clone)]
pub struct Scenario {
    pub(crate) seed: u64,
    pub(crate) duration_ms: Millis,
    pub(crate) duration_place: Place,
    pub(crate) measure_from_ms: Millis,
    pub(crate) group: String,
    pub(crate) topics: SortedMap<String, Topic>,
    pub(crate) broker: BrokerConfig,
    broker_values: SortedMap<String, String>,
    defaults: Settings,
    /// In time order, and in the text's order within one moment.
    pub(crate) events: Vec<Event>,
    /// Each under its key, in the text's order.
    pub(crate) expectations: Vec<(String, Expectation)>,
    warnings: Vec<Problem>,
}

/// Scenarios are equal if they say the same, wherever in the text they say it.
impl PartialEq for Scenario {
    fn eq(&self, other: &Self) -> bool {
        let is_same = |(a, b): (&Event, &Event)| (a.at_ms, &a.action) == (b.at_ms, &b.action);
        self.first_difference_ms(other).is_some()
            && (self.duration_ms, &self.defaults) == (other.duration_ms, &other.defaults)
            && (self.measure_from_ms, &self.expectations)
                == (other.measure_from_ms, &other.expectations)
            && self.events.len() == other.events.len()
            && self.events.iter().zip(&other.events).all(is_same)
    }
}

impl Scenario {
    /// Reads TOML, or JSON of the same shape.
    pub fn parse(text: &str) -> Result<Self, Problem> {
        read::scenario(&groupscope_document::parse(text)?)
    }

    /// Expectations and comparisons leave out what comes before.
    pub fn measure_from_ms(&self) -> Millis {
        self.measure_from_ms
    }

    pub fn duration_ms(&self) -> Millis {
        self.duration_ms
    }

    pub fn group(&self) -> &str {
        &self.group
    }

    /// The topics as they are at the start.
    pub fn topics(&self) -> &SortedMap<String, Topic> {
        &self.topics
    }

    /// Whether any topic has a `rate`.
    pub fn has_records(&self) -> bool {
        self.topics.values().any(|topic| topic.rate > 0.0)
    }

    /// Whether it expects a finding, as one does that is written to show a fault.
    #[doc(hidden)]
    pub fn expects_a_fault(&self) -> bool {
        self.expectations.iter().any(|(_, it)| matches!(it, Expectation::Finds(_, true)))
    }

    /// The `[consumer]` table.
    pub fn defaults(&self) -> &Settings {
        &self.defaults
    }

    /// The value in force for one of the broker's keys, which may be Kafka's default.
    pub fn broker_setting(&self, key: &str) -> Option<String> {
        self.broker.text(key)
    }

    pub fn events(&self) -> &[Event] {
        &self.events
    }

    /// What is legal but has no effect on the run.
    pub fn warnings(&self) -> &[Problem] {
        &self.warnings
    }

    pub(crate) fn moves_coordinator(&self) -> bool {
        self.events.iter().any(|event| matches!(event.action, Action::MoveCoordinator { .. }))
    }

    /// The first moment at which the two runs can differ; `None` if even their set-up does.
    pub(crate) fn first_difference_ms(&self, other: &Self) -> Option<Millis> {
        let same_set_up = (self.seed, &self.group, &self.topics, &self.broker_values)
            == (other.seed, &other.group, &other.topics, &other.broker_values);
        let shared = (self.events.iter().zip(&other.events))
            .take_while(|(ours, theirs)| {
                (ours.at_ms, &ours.action) == (theirs.at_ms, &theirs.action)
            })
            .count();
        let unshared = [self, other].map(|scenario| match scenario.events.get(shared) {
            Some(event) => event.at_ms.min(scenario.duration_ms + 1),
            None => scenario.duration_ms + 1,
        });
        same_set_up.then_some(unshared[0].min(unshared[1]))
    }
}

#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Topic {
    pub partitions: i32,
    /// Records a second in each partition.
    pub rate: f64,
}

#[derive(Debug, Clone)]
pub struct Event {
    pub at_ms: Millis,
    pub action: Action,
    /// Its position among the events of the text, for [`Draft`].
    pub position: usize,
    pub(crate) place: Place,
}

#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub enum Action {
    Start { consumer: String, settings: Settings },
    Stop { consumer: String },
    Kill { consumer: String },
    Stall { consumer: String, for_ms: Millis },
    Disconnect { consumer: String, for_ms: Millis },
    Subscribe { consumer: String, topics: Vec<String> },
    Grow { topic: String, partitions: i32 },
    MoveCoordinator { broker: i32 },
    Rollout(Rollout),
}

impl Action {
    pub fn verb(&self) -> Verb {
        match self {
            Self::Start { .. } => Verb::Start,
            Self::Stop { .. } => Verb::Stop,
            Self::Kill { .. } => Verb::Kill,
            Self::Stall { .. } => Verb::Stall,
            Self::Disconnect { .. } => Verb::Disconnect,
            Self::Subscribe { .. } => Verb::Subscribe,
            Self::Grow { .. } => Verb::Grow,
            Self::MoveCoordinator { .. } => Verb::MoveCoordinator,
            Self::Rollout(rollout) => rollout.verb,
        }
    }

    pub fn consumer(&self) -> Option<&str> {
        match self {
            Self::Start { consumer, .. }
            | Self::Stop { consumer }
            | Self::Kill { consumer }
            | Self::Stall { consumer, .. }
            | Self::Disconnect { consumer, .. }
            | Self::Subscribe { consumer, .. } => Some(consumer),
            Self::Grow { .. } | Self::MoveCoordinator { .. } | Self::Rollout(_) => None,
        }
    }

    /// Each process that it starts, in order.
    pub fn starts(&self) -> Vec<(&str, &Settings)> {
        match self {
            Self::Start { consumer, settings } => vec![(consumer, settings)],
            Self::Rollout(rollout) => {
                let new = rollout.turns.iter().filter_map(|turn| turn.new.as_ref());
                new.map(|(name, settings)| (name.as_str(), settings)).collect()
            }
            _ => Vec::new(),
        }
    }

    /// Each consumer that it ends, whether or not it also starts it again.
    pub fn ends(&self) -> Vec<&str> {
        match self {
            Self::Stop { consumer } | Self::Kill { consumer } => vec![consumer],
            Self::Rollout(rollout) => {
                rollout.turns.iter().filter_map(|it| it.old.as_deref()).collect()
            }
            _ => Vec::new(),
        }
    }
}
