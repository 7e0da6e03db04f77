//! A scenario's settings, with their defaults and limits.

use std::ops::RangeInclusive;

use groupscope_document::{Field, Node, Place, Problem, Value};
use groupscope_trace::words;

use super::{Deal, KIND, Scenario, events};
use crate::frames::{ALIGNMENT, HEADER_BYTES};
use crate::{Millis, Publication};

pub(super) const MAX_DURATION_MS: Millis = 10 * 60 * 1000;
const MAX_MESSAGES: u32 = 200_000;
const MAX_SHARDS: u32 = 32;
const MAX_PAYLOAD: u32 = 1 << 16;
const MAX_UDP_PAYLOAD: u32 = 65_504;
/// How long a run goes on after its last event, when it gives no `duration`.
const DEFAULT_TAIL_MS: Millis = 20_000;
const KEYS: [&str; 21] = [
    "version",
    "kind",
    "seed",
    "duration",
    "archive",
    "events",
    "stream.rate",
    "stream.messages",
    "stream.keys",
    "stream.shards",
    "stream.deal",
    "stream.payload",
    "stream.mtu",
    "stream.term_length",
    "worker.speed",
    "worker.save_interval",
    "worker.session_timeout",
    "cluster.leader_timeout",
    "cluster.election_time",
    "cluster.snapshot_interval",
    "cluster.deduplicate",
];

struct Settings<'a>(Vec<Field<'a>>);

pub(super) fn scenario(root: &Node) -> Result<Scenario, Problem> {
    let settings = Settings(root.fields("a scenario")?);
    settings.check_keys()?;
    let story = events::read(settings.get("events"))?;
    let last_ms = story.events.last().map_or(0, |event| event.at_ms);
    let default_ms = MAX_DURATION_MS.min(last_ms + DEFAULT_TAIL_MS);
    let duration_ms = settings.time_ms("duration", default_ms, 1)?;
    if let Some(duration) =
        settings.get("duration").filter(|_| story.last_written_ms >= duration_ms)
    {
        return Err(duration.expected(&format!(
            "after the last event, at {}",
            words::span(story.last_written_ms.into())
        )));
    }
    let rate = settings.number("stream.rate", 100, 1..=1_000_000)?;
    let mtu = settings.number("stream.mtu", 1408, 2 * HEADER_BYTES..=MAX_UDP_PAYLOAD)?;
    settings.require("stream.mtu", mtu.is_multiple_of(ALIGNMENT), "a multiple of 32")?;
    let term_length = settings.number("stream.term_length", 1 << 20, 1 << 16..=1 << 30)?;
    settings.require("stream.term_length", term_length.is_power_of_two(), "a power of two")?;
    settings.require("stream.mtu", mtu <= term_length / 8, "at most an eighth of a term")?;
    Ok(Scenario {
        seed: settings.get("seed").map_or(Ok(0), |seed| seed.integer(0..=i64::MAX))? as u64,
        duration_ms,
        has_archive: settings.flag("archive")?,
        rate,
        messages: settings.messages(rate, duration_ms)?,
        keys: settings.number("stream.keys", 60, 1..=100_000)?,
        shards: settings.number("stream.shards", 6, 1..=MAX_SHARDS)? as usize,
        deal: settings.get("stream.deal").map_or(Ok(Deal::Key), deal)?,
        payloads: settings
            .get("stream.payload")
            .map_or(Ok(vec![64]), |it| payloads(it, term_length))?,
        mtu,
        term_length,
        speed: settings.number("worker.speed", 10 * rate, 1..=10_000_000)?,
        save_interval_ms: settings.time_ms("worker.save_interval", 2000, 10)?,
        session_ms: settings.time_ms("worker.session_timeout", 6000, 1000)?,
        leader_timeout_ms: settings.time_ms("cluster.leader_timeout", 10_000, 100)?,
        election_ms: settings.time_ms("cluster.election_time", 1000, 1)?,
        snapshot_interval_ms: settings.time_ms("cluster.snapshot_interval", 10_000, 100)?,
        deduplicates: settings.flag("cluster.deduplicate")?,
        workers: story.workers,
        founders: story.founders,
        events: story.events,
    })
}

impl Settings<'_> {
    fn get(&self, key: &str) -> Option<&Field<'_>> {
        self.0.iter().find(|field| field.key == key)
    }

    fn check_keys(&self) -> Result<(), Problem> {
        let missing = |key: &str, line: &str| {
            Place::START
                .problem(format!("the scenario has no `{key}`"))
                .with_help(format!("add `{line}` at its top"))
        };
        self.get("version").ok_or_else(|| missing("version", "version = 1"))?.check_version()?;
        let kind = self.get("kind").ok_or_else(|| missing("kind", "kind = \"schemes\""))?;
        if kind.name()? != KIND {
            return Err(kind
                .expected("\"schemes\"")
                .with_help("a consumer group's scenario has no `kind`"));
        }
        // A table with nothing in it stays one field.
        let is_known = |field: &Field<'_>| match &field.node.value {
            Value::Table(_) => ["stream", "worker", "cluster"].contains(&field.key.as_str()),
            _ => KEYS.contains(&field.key.as_str()),
        };
        let Some(unknown) = self.0.iter().find(|field| !is_known(field)) else { return Ok(()) };
        let is_same_name = |key: &&&str| key.rsplit('.').next() == unknown.key.rsplit('.').next();
        Err(match KEYS.iter().find(is_same_name).map(|key| key.split_once('.')) {
            Some(Some((table, _))) => {
                unknown.unknown(&[]).with_help(format!("it belongs under `[{table}]`"))
            }
            Some(None) if unknown.key.contains('.') => {
                unknown.unknown(&[]).with_help("it belongs above the first table")
            }
            Some(None) => unknown.expected("a value or a list, not a table"),
            None => unknown.unknown(&KEYS),
        })
    }

    fn require(&self, key: &str, holds: bool, what: &str) -> Result<(), Problem> {
        self.get(key).filter(|_| !holds).map_or(Ok(()), |field| Err(field.expected(what)))
    }

    fn flag(&self, key: &str) -> Result<bool, Problem> {
        self.get(key).map_or(Ok(true), Field::flag)
    }

    fn number(&self, key: &str, default: u32, range: RangeInclusive<u32>) -> Result<u32, Problem> {
        let range = i64::from(*range.start())..=i64::from(*range.end());
        self.get(key).map_or(Ok(default), |field| Ok(field.integer(range)? as u32))
    }

    fn time_ms(&self, key: &str, default: Millis, min: Millis) -> Result<Millis, Problem> {
        self.get(key).map_or(Ok(default), |field| time_ms(field, min))
    }

    /// As many as the run has time for, unless the scenario asks for fewer.
    fn messages(&self, rate: u32, duration_ms: Millis) -> Result<u32, Problem> {
        let asked = self.number("stream.messages", u32::MAX, 1..=MAX_MESSAGES)?;
        let messages = (u64::from(rate) * u64::from(duration_ms)).div_ceil(1000).min(asked.into());
        if messages <= MAX_MESSAGES.into() {
            return Ok(messages as u32);
        }
        let place = self.get("stream.rate").map_or(Place::START, |rate| rate.place);
        let [messages, limit] = [messages, MAX_MESSAGES.into()].map(words::figure);
        Err(place
            .problem(format!("that is {messages} messages in this run, and the limit is {limit}"))
            .with_help("lower `rate` or `duration`, or set `messages`"))
    }
}

pub(super) fn time_ms(field: &Field<'_>, min: Millis) -> Result<Millis, Problem> {
    let ms = Millis::try_from(field.duration_ms()?).ok();
    ms.filter(|ms| (min..=MAX_DURATION_MS).contains(ms))
        .ok_or_else(|| field.expected(&format!("from {} to 10 min", words::span(min.into()))))
}

fn deal(field: &Field<'_>) -> Result<Deal, Problem> {
    let name = field.name()?;
    let deal = [Deal::Key, Deal::RoundRobin].into_iter().find(|it| it.name() == name);
    deal.ok_or_else(|| field.expected("\"key\" or \"round-robin\""))
}

fn payloads(field: &Field<'_>, term_length: u32) -> Result<Vec<u32>, Problem> {
    let limit = Publication::max_payload(term_length);
    let size = |node: &Node| {
        let size = field.with(node).integer(0..=limit.min(MAX_PAYLOAD).into());
        size.map(|size| size as u32).map_err(|problem| match limit < MAX_PAYLOAD {
            true => problem.with_help("Aeron refuses a message over an eighth of `term_length`"),
            false => problem,
        })
    };
    match &field.node.value {
        Value::List(items) if items.is_empty() => Err(field.expected("a size, or a list of some")),
        Value::List(items) => items.iter().map(size).collect(),
        _ => Ok(vec![size(field.node)?]),
    }
}
