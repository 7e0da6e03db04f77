//! A report as JSON.

use groupscope_sorted::SortedMap;
use serde::Serialize;

use super::{Fate, Outcome, Play, Report};
use crate::{Millis, Moment, Scheme};

#[derive(Serialize)]
pub struct Document<'a> {
    kind: &'static str,
    duration_ms: Millis,
    archive: bool,
    sent: u32,
    schemes: Vec<Row<'a>>,
    caveats: Vec<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    messages: Option<Vec<Sent<'a>>>,
}

#[derive(Serialize)]
struct Row<'a> {
    scheme: &'static str,
    model: bool,
    not_played: Option<&'static str>,
    outcome: Option<Figures<'a>>,
}

#[derive(Serialize)]
struct Figures<'a> {
    processed: u32,
    duplicates: u32,
    lost: u32,
    waiting: u32,
    out_of_order: u32,
    stalled_ms: Millis,
    longest_wait_ms: Millis,
    adding: &'a str,
    workers: SortedMap<&'a str, Load<'a>>,
    shards: Vec<Shard<'a>>,
    moments: &'a [Moment],
}

#[derive(Serialize)]
struct Load<'a> {
    processed: u32,
    shards: &'a [usize],
}

#[derive(Serialize)]
struct Shard<'a> {
    readers: Vec<&'a str>,
    duplicates: u32,
    lost: u32,
    stalled_ms: Millis,
}

#[derive(Serialize)]
struct Sent<'a> {
    sent_ms: Millis,
    key: u32,
    shard: u32,
    payload: u32,
    frames: u32,
    padding: u32,
    recording: u32,
    position: u64,
    /// By scheme.
    schemes: SortedMap<&'static str, Handling<'a>>,
}

#[derive(Serialize)]
struct Handling<'a> {
    fate: Fate,
    by: Vec<&'a str>,
    at_ms: Vec<Millis>,
}

impl<'a> Document<'a> {
    pub fn new(report: &'a Report, lists_messages: bool) -> Self {
        let row = |Play { scheme, outcome }: &'a Play| Row {
            scheme: scheme.name(),
            model: *scheme == Scheme::Replicated,
            not_played: outcome.as_ref().err().copied(),
            outcome: outcome.as_ref().ok().map(|outcome| figures(report, outcome)),
        };
        let count = report.stream.messages.len();
        Self {
            kind: crate::scenario::KIND,
            duration_ms: report.scenario.duration_ms,
            archive: report.scenario.has_archive,
            sent: count as u32,
            schemes: report.plays.iter().map(row).collect(),
            caveats: report.caveats(),
            messages: lists_messages.then(|| (0..count).map(|it| sent(report, it)).collect()),
        }
    }

    /// One entry of `messages`.
    pub fn message(report: &'a Report, number: usize) -> Option<impl Serialize> {
        (number < report.stream.messages.len()).then(|| sent(report, number))
    }
}

fn figures<'a>(report: &'a Report, outcome: &'a Outcome) -> Figures<'a> {
    let Report { scenario, stream, .. } = report;
    let load = |(worker, name): (usize, &'a String)| {
        (
            name.as_str(),
            Load { processed: outcome.loads[worker], shards: &outcome.assignment[worker] },
        )
    };
    let shard = |shard: usize| {
        let numbers = || stream.shards[shard].iter().map(|&it| it as usize);
        Shard {
            readers: outcome
                .readers(stream, shard)
                .into_iter()
                .map(|it| &*scenario.workers[it])
                .collect(),
            duplicates: numbers().map(|it| outcome.receipts(it).skip(1).count() as u32).sum(),
            lost: numbers().filter(|&it| outcome.fate(it) == Fate::Lost).count() as u32,
            stalled_ms: outcome.stalls[shard].iter().map(|(from, until)| until - from).sum(),
        }
    };
    Figures {
        processed: outcome.processed,
        duplicates: outcome.duplicates,
        lost: outcome.lost,
        waiting: outcome.waiting,
        out_of_order: outcome.out_of_order,
        stalled_ms: outcome.stalled_ms,
        longest_wait_ms: outcome.longest_wait_ms,
        adding: &outcome.adding,
        workers: scenario.workers.iter().enumerate().map(load).collect(),
        shards: (0..scenario.shards).map(shard).collect(),
        moments: &outcome.moments,
    }
}

fn sent(report: &Report, number: usize) -> Sent<'_> {
    let message = &report.stream.messages[number];
    let handling = |play: &Play| {
        let outcome = play.outcome.as_ref().ok()?;
        let receipts =
            outcome.receipts(number).map(|it| (&*report.scenario.workers[it.worker], it.at_ms));
        let (by, at_ms) = receipts.unzip();
        Some((play.scheme.name(), Handling { fate: outcome.fate(number), by, at_ms }))
    };
    let frames = || report.stream.frames(message);
    Sent {
        sent_ms: message.sent_ms,
        key: message.key,
        shard: message.shard as u32,
        payload: message.payload,
        frames: frames().filter(|it| !it.is_padding).count() as u32,
        padding: frames().find(|it| it.is_padding).map_or(0, |it| it.length),
        recording: message.recording,
        position: message.position,
        schemes: report.plays.iter().filter_map(handling).collect(),
    }
}
