//! A scenario's events, each checked against those before it in time.

use groupscope_document::{Field, Node, Place, Problem, Value, quote};
use groupscope_sorted::sort_by;

use super::read::{MAX_DURATION_MS, time_ms};
use super::{Action, Change, Event};
use crate::Millis;

const MAX_WORKERS: usize = 12;
const MAX_EVENTS: usize = 200;
const KEYS: [&str; 7] = ["start", "stop", "kill", "pause", "restart", "at", "for"];
const VERBS: [Change; 4] = [Change::Start, Change::Stop, Change::Kill, Change::Pause];

#[derive(Default)]
pub(super) struct Story {
    pub workers: Vec<String>,
    pub founders: usize,
    pub events: Vec<Event>,
    /// The end of a pause may be later.
    pub last_written_ms: Millis,
    /// For each worker that runs, when its last pause ends.
    awake_from_ms: Vec<Option<Millis>>,
}

struct Written<'a> {
    at_ms: Millis,
    for_ms: Millis,
    subject: Field<'a>,
}

pub(super) fn read(list: Option<&Field<'_>>) -> Result<Story, Problem> {
    let nodes = match list.map(|list| (list, &list.node.value)) {
        Some((_, Value::List(nodes))) => &nodes[..],
        Some((list, _)) => {
            return Err(list.expected("a list").with_help("head each event with `[[events]]`"));
        }
        None => &[],
    };
    if let Some(extra) = nodes.get(MAX_EVENTS) {
        return Err(extra.place.problem(format!("a scenario holds at most {MAX_EVENTS} events")));
    }
    let mut written = nodes.iter().map(Written::read).collect::<Result<Vec<_>, _>>()?;
    sort_by(&mut written, |a, b| a.at_ms.cmp(&b.at_ms));
    let mut story = Story::default();
    written.iter().try_for_each(|event| story.add(event))?;
    if story.founders == 0 {
        return Err((list
            .map_or(Place::START, |list| list.place)
            .problem("no worker starts at 0s"))
        .with_help("add `[[events]]` with `at = \"0s\"` and `start = [\"a\", \"b\", \"c\"]`"));
    }
    sort_by(&mut story.events, |a, b| a.at_ms.cmp(&b.at_ms));
    Ok(story)
}

impl<'a> Written<'a> {
    fn read(node: &'a Node) -> Result<Self, Problem> {
        let (mut at_ms, mut length, mut subject) = (None, None, None);
        for field in node.fields("an event")? {
            match field.key.as_str() {
                "at" if time_ms(&field, 0)? == MAX_DURATION_MS => {
                    return Err(field.expected("before 10 min, when the longest run ends"));
                }
                "at" => at_ms = Some(time_ms(&field, 0)?),
                "for" => length = Some(field),
                key if !KEYS.contains(&key) => return Err(field.unknown(&KEYS)),
                _ if subject.is_some() => {
                    return Err(field
                        .place
                        .problem("an event does one thing")
                        .with_help("head the next with `[[events]]`"));
                }
                _ => subject = Some(field),
            }
        }
        let lacks = |what: &str| node.place.problem(format!("this event needs {what}"));
        let subject =
            subject.ok_or_else(|| lacks("`start`, `stop`, `kill`, `pause` or `restart`"))?;
        let for_ms = match (length, subject.key == "pause") {
            (Some(length), true) => time_ms(&length, 1)?,
            (Some(length), false) => return Err(length.place.problem("only `pause` takes `for`")),
            (None, true) => return Err(lacks("a length, as in `for = \"8s\"`")),
            (None, false) => 0,
        };
        Ok(Self {
            at_ms: at_ms.ok_or_else(|| lacks("a time, as in `at = \"10s\"`"))?,
            for_ms,
            subject,
        })
    }
}

impl Story {
    fn add(&mut self, event: &Written<'_>) -> Result<(), Problem> {
        let subject = &event.subject;
        self.last_written_ms = event.at_ms;
        let change = VERBS.into_iter().zip(KEYS).find(|(_, key)| *key == subject.key);
        match (change, &subject.node.value) {
            (Some(_), Value::List(names)) if names.is_empty() => {
                Err(subject.expected("a name, or a list of some"))
            }
            (Some((change, _)), Value::List(names)) => {
                names.iter().try_for_each(|name| self.change(event, change, &subject.with(name)))
            }
            (Some((change, _)), _) => self.change(event, change, subject),
            (None, Value::Text(name)) if name == "publisher" => {
                self.events.push(Event { at_ms: event.at_ms, action: Action::RestartPublisher });
                Ok(())
            }
            (None, _) => Err(subject
                .expected("\"publisher\"")
                .with_help("`kill` or `stop` a worker, and `start` it again")),
        }
    }

    fn change(
        &mut self,
        event: &Written<'_>,
        change: Change,
        field: &Field<'_>,
    ) -> Result<(), Problem> {
        let (name, at_ms) = (field.name()?, event.at_ms);
        let refuse = |why: &str| field.node.place.problem(format!("{} {why}", quote(&name)));
        let known = self.workers.iter().position(|it| *it == name);
        let worker = known.unwrap_or(self.workers.len());
        match (change, known.and_then(|worker| self.awake_from_ms[worker])) {
            (Change::Start, Some(_)) => return Err(refuse("is running already")),
            (Change::Start, None) if worker == MAX_WORKERS => {
                return Err(refuse(&format!("is over the limit of {MAX_WORKERS} workers")));
            }
            (Change::Start, None) => {}
            (_, None) => return Err(refuse("is not running by then")),
            (_, Some(awake_ms)) if awake_ms > at_ms => {
                return Err(refuse("is still paused by then"));
            }
            _ => {}
        }
        if known.is_none() {
            self.workers.push(name);
            self.awake_from_ms.push(None);
        }
        let is_running = matches!(change, Change::Start | Change::Pause);
        self.awake_from_ms[worker] = is_running.then_some(at_ms + event.for_ms);
        if known.is_none() && at_ms == 0 {
            self.founders += 1;
        } else {
            self.events.push(Event { at_ms, action: Action::Worker(worker, change) });
        }
        if change == Change::Pause {
            self.events.push(Event {
                at_ms: at_ms + event.for_ms,
                action: Action::Worker(worker, Change::Wake),
            });
        }
        Ok(())
    }
}
