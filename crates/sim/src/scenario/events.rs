//! A scenario's events, each checked against those that come before it in time.

use groupscope_events::Millis;
use groupscope_sorted::SortedMap;
use groupscope_trace::words;

use super::field::Field;
use super::problem::quote;
use super::read::MAX_PARTITIONS;
use super::settings::{Overrides, read_subscription, read_topic_name};
use super::syntax::{Node, Value};
use super::{Action, Event, Problem, Topic};
use crate::BROKERS;

const MAX_CONSUMERS: usize = 2000;

/// The key that says what an event does.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Verb {
    Start,
    Stop,
    Kill,
    Stall,
    Disconnect,
    Subscribe,
    Grow,
    MoveCoordinator,
}

impl Verb {
    const ALL: [Self; 8] = [
        Self::Start,
        Self::Stop,
        Self::Kill,
        Self::Stall,
        Self::Disconnect,
        Self::Subscribe,
        Self::Grow,
        Self::MoveCoordinator,
    ];

    pub fn key(self) -> &'static str {
        match self {
            Self::Start => "start",
            Self::Stop => "stop",
            Self::Kill => "kill",
            Self::Stall => "stall",
            Self::Disconnect => "disconnect",
            Self::Subscribe => "subscribe",
            Self::Grow => "grow",
            Self::MoveCoordinator => "move_coordinator",
        }
    }

    /// The further key that the event needs, and an example of its value.
    fn argument(self) -> Option<(&'static str, &'static str)> {
        match self {
            Self::Stall | Self::Disconnect => Some(("for", "\"20s\"")),
            Self::Subscribe => Some(("topics", "[\"orders\"]")),
            Self::Grow => Some(("partitions", "12")),
            Self::Start | Self::Stop | Self::Kill | Self::MoveCoordinator => None,
        }
    }
}

pub(super) fn read(
    list: Option<&Field<'_>>,
    group: &str,
    topics: &SortedMap<String, Topic>,
    defaults: &Overrides,
    warnings: &mut Vec<Problem>,
) -> Result<Vec<Event>, Problem> {
    let Some(list) = list else { return Ok(Vec::new()) };
    let Value::List(nodes) = &list.node.value else {
        return Err(list.expected("a list").with_help("head each event with `[[events]]`"));
    };
    let mut by_time = SortedMap::new();
    for (position, node) in nodes.iter().enumerate() {
        let written = Written::read(node)?;
        by_time.insert((written.at_ms, position), written);
    }
    let mut story =
        Story { group, topics: topics.clone(), defaults, consumers: SortedMap::new(), warnings };
    let events = by_time.into_iter().map(|((at_ms, position), written)| {
        Ok(Event { at_ms, action: story.action(&written)?, position, place: written.subject.place })
    });
    events.collect()
}

/// An event split into its time, its verb and whatever else it has.
struct Written<'a> {
    at_ms: Millis,
    verb: Verb,
    subject: Field<'a>,
    rest: Vec<Field<'a>>,
}

impl<'a> Written<'a> {
    fn read(node: &'a Node) -> Result<Self, Problem> {
        let verb_of =
            |field: &Field<'_>| Verb::ALL.into_iter().find(|verb| verb.key() == field.key);
        let (mut at_ms, mut chosen, mut rest) = (None, None::<(Verb, Field<'a>)>, Vec::new());
        for field in node.fields("an event")? {
            match (verb_of(&field), &chosen) {
                (Some(second), Some((first, _))) => {
                    let message =
                        format!("this event has both `{}` and `{}`", first.key(), second.key());
                    return Err(field
                        .place
                        .problem(message)
                        .with_help("give each its own `[[events]]`"));
                }
                (Some(verb), None) => chosen = Some((verb, field)),
                (None, _) if field.key == "at" => at_ms = Some(field.duration_ms()?),
                (None, _) => rest.push(field),
            }
        }
        let Some((verb, subject)) = chosen else {
            let verbs = Verb::ALL.map(Verb::key);
            let nothing = node.place.problem("this event does nothing").suggesting("", &verbs);
            let stray =
                rest.iter().find(|field| !["for", "topics", "partitions"].contains(&&*field.key));
            return Err(stray.map_or(nothing, |field| field.unknown(&verbs)));
        };
        let at_ms = at_ms.ok_or_else(|| {
            subject.place.problem("this event has no time").with_help("add `at = \"10s\"`")
        })?;
        Ok(Self { at_ms, verb, subject, rest })
    }

    /// Refuses any key but the verb's argument, and returns that; the subject if it takes none.
    fn argument(&self) -> Result<&Field<'a>, Problem> {
        let (verb, wanted) = (self.verb.key(), self.verb.argument());
        if let Some(stray) = self.rest.iter().find(|field| Some(&*field.key) != wanted.map(|w| w.0))
        {
            let problem = stray.place.problem(format!("`{verb}` takes no {}", quote(&stray.key)));
            return Err(match wanted {
                Some((key, _)) => problem.with_help(format!("it takes `at` and `{key}`")),
                None => problem.with_help("it takes only `at`; settings go on `start`"),
            });
        }
        let Some((key, example)) = wanted else { return Ok(&self.subject) };
        self.rest.first().ok_or_else(|| {
            let problem = self.subject.place.problem(format!("`{verb}` needs `{key}`"));
            problem.with_help(format!("add `{key} = {example}`"))
        })
    }
}

/// What the events so far have set up.
struct Story<'a> {
    group: &'a str,
    topics: SortedMap<String, Topic>,
    defaults: &'a Overrides,
    consumers: SortedMap<String, Life>,
    warnings: &'a mut Vec<Problem>,
}

struct Life {
    /// A restart keeps its settings and subscription, as a redeployed process would.
    overrides: Overrides,
    ended_ms: Option<Millis>,
}

impl Story<'_> {
    fn action(&mut self, event: &Written<'_>) -> Result<Action, Problem> {
        if event.verb == Verb::Start {
            return self.start(event);
        }
        let argument = event.argument()?;
        Ok(match event.verb {
            Verb::Grow => self.grow(&event.subject, argument)?,
            Verb::MoveCoordinator => {
                let broker = argument.integer(1..=BROKERS.len() as i64)? as i32;
                Action::MoveCoordinator { broker }
            }
            Verb::Stall => {
                Action::Stall { consumer: self.running(event)?, for_ms: argument.duration_ms()? }
            }
            Verb::Disconnect => Action::Disconnect {
                consumer: self.running(event)?,
                for_ms: argument.duration_ms()?,
            },
            Verb::Subscribe => {
                let (consumer, topics) =
                    (self.running(event)?, read_subscription(argument, &self.topics)?);
                if let Some(life) = self.consumers.get_mut(&consumer) {
                    life.overrides.subscribe(&topics);
                }
                Action::Subscribe { consumer, topics }
            }
            Verb::Kill => Action::Kill { consumer: self.running(event)? },
            Verb::Stop | Verb::Start => Action::Stop { consumer: self.running(event)? },
        })
    }

    /// Whether it is already running is left to the run, since a fatal error can end it at any time.
    fn start(&mut self, event: &Written<'_>) -> Result<Action, Problem> {
        let (consumer, place) = (event.subject.name()?, event.subject.place);
        let earlier = self.consumers.remove(&consumer);
        if self.consumers.len() == MAX_CONSUMERS {
            return Err(
                place.problem(format!("a scenario holds at most {MAX_CONSUMERS} consumers"))
            );
        }
        let mut overrides =
            earlier.as_ref().map_or(self.defaults, |life| &life.overrides).inherit();
        for field in &event.rest {
            overrides.read(field, &["at"], &self.topics, self.warnings)?;
        }
        let settings = overrides.settle(self.group, &consumer, place)?;
        self.consumers.insert(consumer.clone(), Life { overrides, ended_ms: None });
        Ok(Action::Start { consumer, settings })
    }

    /// The event's consumer, which must have started and not ended.
    fn running(&mut self, event: &Written<'_>) -> Result<String, Problem> {
        let (name, place) = (event.subject.name()?, event.subject.node.place);
        let Some(life) = self.consumers.get_mut(&name) else {
            let started: Vec<&str> = self.consumers.keys().map(String::as_str).collect();
            let message =
                format!("no consumer {} has started by {}", quote(&name), words::span(event.at_ms));
            return Err(place
                .problem(message)
                .with_help("`start` it earlier")
                .suggesting(&name, &started));
        };
        match (life.ended_ms, event.verb) {
            // Closing takes time, and an impatient supervisor may cut it short.
            (Some(_), Verb::Kill) => {}
            (Some(ended_ms), _) => {
                let message =
                    format!("{} already ended at {}", quote(&name), words::span(ended_ms));
                return Err(place.problem(message).with_help("`start` it again first"));
            }
            (None, Verb::Stop | Verb::Kill) => life.ended_ms = Some(event.at_ms),
            (None, _) => {}
        }
        Ok(name)
    }

    fn grow(&mut self, subject: &Field<'_>, count: &Field<'_>) -> Result<Action, Problem> {
        let topic = read_topic_name(subject, &self.topics)?;
        let total: i64 = self.topics.values().map(|topic| i64::from(topic.partitions)).sum();
        let before = self.topics[&topic].partitions;
        let partitions = count.integer(1..=MAX_PARTITIONS - total + i64::from(before))? as i32;
        if partitions <= before {
            let message = format!(
                "{} has {before} partitions by then, and Kafka can only add more",
                quote(&topic)
            );
            return Err(count
                .node
                .place
                .problem(message)
                .with_help("`partitions` is the new total"));
        }
        self.topics.entry(topic.clone()).and_modify(|topic| topic.partitions = partitions);
        Ok(Action::Grow { topic, partitions })
    }
}
