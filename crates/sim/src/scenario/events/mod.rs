//! A scenario's events, each checked against those that come before it in time.

mod rollouts;
mod verb;

use groupscope_document::{Field, Node, Place, Value, quote};
use groupscope_events::Millis;
use groupscope_sorted::SortedMap;
use groupscope_trace::words;

use super::read::MAX_PARTITIONS;
use super::settings::{Overrides, read_subscription, read_topic_name};
use super::{Action, Event, Problem, Settings, Topic};
use crate::BROKERS;
use rollouts::Fleet;
pub use verb::Verb;

pub(super) const MAX_CONSUMERS: usize = 10_000;
pub(super) const MAX_REPLACEMENTS: usize = 10_000;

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
    let mut story = Story {
        group,
        topics: topics.clone(),
        defaults,
        consumers: SortedMap::new(),
        seats: Vec::new(),
        holders: SortedMap::new(),
        fleets: SortedMap::new(),
        rollouts: 0,
        replacements: 0,
        warnings,
    };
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
            let is_known = |key: &str| {
                let takes = |verb: &Verb| {
                    verb.own_keys().contains(&key) || verb.argument().is_some_and(|it| it.0 == key)
                };
                Verb::ALL.iter().any(takes)
            };
            let stray = rest.iter().find(|field| !is_known(&field.key));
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
        self.needed(key, example)
    }

    fn get(&self, key: &str) -> Option<&Field<'a>> {
        self.rest.iter().find(|field| field.key == key)
    }

    fn needed(&self, key: &str, example: &str) -> Result<&Field<'a>, Problem> {
        self.get(key).ok_or_else(|| {
            let problem =
                self.subject.place.problem(format!("`{}` needs `{key}`", self.verb.key()));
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
    /// Each place in the deployment, named for its first consumer, in the order of their starts.
    seats: Vec<String>,
    /// Who has each seat now.
    holders: SortedMap<String, String>,
    fleets: SortedMap<String, Fleet>,
    rollouts: usize,
    replacements: usize,
    warnings: &'a mut Vec<Problem>,
}

struct Life {
    /// A restart keeps its settings and subscription, as a redeployed process would.
    overrides: Overrides,
    seat: String,
    ended_ms: Option<Millis>,
}

impl Story<'_> {
    fn action(&mut self, event: &Written<'_>) -> Result<Action, Problem> {
        match event.verb {
            Verb::Start => return self.start(event),
            Verb::Scale | Verb::Restart | Verb::CrashLoop => {
                return self.rollout(event).map(Action::Rollout);
            }
            _ => {}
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
                if let Some(life) = self.life_in_seat_of(&consumer) {
                    life.overrides.resubscribe(&topics);
                }
                Action::Subscribe { consumer, topics }
            }
            Verb::Kill => Action::Kill { consumer: self.running(event)? },
            _ => Action::Stop { consumer: self.running(event)? },
        })
    }

    /// Whether it is already running is left to the run, since a fatal error can end it at any time.
    fn start(&mut self, event: &Written<'_>) -> Result<Action, Problem> {
        let consumer = event.subject.name()?;
        let earlier = self.consumers.get(&consumer);
        let seat = earlier.map_or(&consumer, |life| &life.seat).clone();
        let holder = self.holder(&seat);
        if holder != consumer {
            let message = format!("a surge replaced {} with {}", quote(&consumer), quote(&holder));
            return Err(event.subject.node.place.problem(message).with_help("use the new name"));
        }
        let mut overrides = earlier.map_or(self.defaults, |life| &life.overrides).clone();
        let mut warnings = Vec::new();
        self.change(&mut overrides, event, &mut warnings)?;
        self.warnings.append(&mut warnings);
        let settings = self.admit(&consumer, &seat, overrides, event)?;
        Ok(Action::Start { consumer, settings })
    }

    /// Lays the event's consumer settings over `overrides`.
    fn change(
        &self,
        overrides: &mut Overrides,
        event: &Written<'_>,
        warnings: &mut Vec<Problem>,
    ) -> Result<(), Problem> {
        *overrides = overrides.inherit();
        let own_keys = event.verb.own_keys();
        let mut settings = event.rest.iter().filter(|field| !own_keys.contains(&&*field.key));
        settings.try_for_each(|field| overrides.read(field, own_keys, &self.topics, warnings))
    }

    /// Notes that `name` runs in `seat` from now on, and returns what it starts with.
    fn admit(
        &mut self,
        name: &str,
        seat: &str,
        overrides: Overrides,
        event: &Written<'_>,
    ) -> Result<Settings, Problem> {
        let place = event.subject.place;
        let settings = overrides.settle(self.group, seat, place)?;
        let life = Life { overrides, seat: seat.to_owned(), ended_ms: None };
        self.consumers.insert(name.to_owned(), life);
        if self.holders.insert(seat.to_owned(), name.to_owned()).is_none() {
            self.seats.push(seat.to_owned());
        }
        if self.consumers.len() > MAX_CONSUMERS {
            return Err(
                place.problem(format!("a scenario holds at most {MAX_CONSUMERS} consumers"))
            );
        }
        Ok(settings)
    }

    fn holder(&self, seat: &str) -> String {
        self.holders.get(seat).map_or(seat, String::as_str).to_owned()
    }

    /// A name that a surge has replaced stands for whoever has its seat now.
    fn life_in_seat_of(&mut self, name: &str) -> Option<&mut Life> {
        let holder = self.holder(&self.consumers.get(name)?.seat);
        self.consumers.get_mut(&holder)
    }

    /// The event's consumer, which must have started and not ended.
    fn running(&mut self, event: &Written<'_>) -> Result<String, Problem> {
        let (name, place) = (event.subject.name()?, event.subject.node.place);
        let Some(life) = self.life_in_seat_of(&name) else {
            if self.fleets.contains_key(&name) {
                let problem =
                    place.problem(format!("{} is a fleet, not one consumer", quote(&name)));
                return Err(problem.with_help("name one of it, or use `scale` or `restart`"));
            }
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
            (Some(ended_ms), _) => return Err(already_ended(place, &name, ended_ms)),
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

fn already_ended(place: Place, name: &str, ended_ms: Millis) -> Problem {
    let message = format!("{} already ended at {}", quote(name), words::span(ended_ms));
    place.problem(message).with_help("`start` it again first")
}
