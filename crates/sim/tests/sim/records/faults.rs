//! Whole scenarios with faults, replayed record by record.
//!
//! The oracle takes from the trace only when each consumer was free to read what. It then demands
//! that commits, missed polls, lag and the totals follow from the records themselves.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};

use groupscope_events::{LeaveReason, MemberEvent, Millis, Phase, Rate, Supply};
use groupscope_sim::Simulation;
use groupscope_trace::{Change, ClientId, Flow, Happening, Snapshot, Step, Trace};
use groupscope_wire::{ApiKey, Direction, Request, RequestFrame, Response, ResponseFrame};
use proptest::prelude::*;
use proptest::test_runner::TestRunner;

use super::oracle::{Loop, Partition, Tally, end_offset};
use crate::support::{run, seeded};

const CASES: u32 = 120;
const POLL_LIMIT_MS: Millis = 8000;
const CLIENTS: [&str; 8] = [
    "client = 'java', session.timeout.ms = 7000",
    "client = 'java', session.timeout.ms = 7000, partition.assignment.strategy = 'cooperative-sticky'",
    "client = 'librdkafka', session.timeout.ms = 7000",
    "client = 'librdkafka', session.timeout.ms = 7000, partition.assignment.strategy = 'cooperative-sticky'",
    "client = 'java', group.protocol = 'consumer'",
    "client = 'librdkafka', group.protocol = 'consumer'",
    "client = 'kafkajs', session.timeout.ms = 7000",
    "client = 'franz-go', session.timeout.ms = 7000",
];

#[derive(Debug, Clone)]
struct Story {
    client: &'static str,
    commit: &'static str,
    reset: &'static str,
    text: String,
}

impl Story {
    /// Java's other commits under KIP-848 are made at a poll, where nothing is in hand.
    fn commits_what_is_taken(&self) -> bool {
        let is_early = self.client.contains("librdkafka") || self.client.contains("'consumer'");
        self.commit == "before" || self.commit == "auto" && is_early
    }
}

fn stories() -> impl Strategy<Value = Story> {
    use prop::sample::select;
    let habits = (
        select(&CLIENTS),
        select(&["auto", "auto", "sync", "async", "before"]),
        select(&["earliest", "latest"]),
    );
    let work = (
        select(&[0, 700, 9000, 25_000, 120_000, 3_000_000]),
        select(&[1, 4, 500]),
        select(&[0, 0, 600]),
    );
    let steps = prop::collection::vec((0..3usize, 0..7u8, 0..9000u64, 1..14_000u64), 3..10);
    (habits, work, steps).prop_map(|((client, commit, reset), (process_us, batch, revoke_ms), steps)| {
        let (mut at_ms, mut running, mut partitions, mut events) = (0, [false; 3], 3, String::new());
        for (who, verb, gap_ms, for_ms) in steps {
            at_ms += gap_ms;
            let name = ["a", "b", "c"][who];
            let action = match verb {
                _ if !std::mem::replace(&mut running[who], true) => format!("start = '{name}', {client}"),
                0..=2 => {
                    running[who] = false;
                    format!("{} = '{name}'", if verb == 0 { "stop" } else { "kill" })
                }
                3 => format!("stall = '{name}', for = '{for_ms}ms'"),
                4 => format!("disconnect = '{name}', for = '{for_ms}ms'"),
                5 => format!("move_coordinator = {}", for_ms % 3 + 1),
                _ => {
                    partitions += 1;
                    format!("grow = 'orders', partitions = {partitions}")
                }
            };
            events += &format!("{{ at = '{at_ms}ms', {action} }},\n");
        }
        let text = format!(
            "version = 1\nduration = '90s'\nevents = [\n{events}]\n[topics]\n\
             orders = {{ partitions = 3, rate = 10 }}\naudit = {{ partitions = 2, rate = 2.7 }}\n\
             [consumer]\ncommit = '{commit}'\nauto.offset.reset = '{reset}'\nprocess_time = '{process_us}us'\n\
             max.poll.records = {batch}\nrevoke_time = '{revoke_ms}ms'\nmax.poll.interval.ms = {POLL_LIMIT_MS}\n"
        );
        Story { client, commit, reset, text }
    })
}

#[derive(Default)]
struct Replay {
    loops: BTreeMap<ClientId, Loop>,
    tally: Tally,
    supplies: BTreeMap<Partition, Supply>,
    first: BTreeMap<Partition, u64>,
    /// The furthest that any consumer started.
    started: BTreeMap<Partition, u64>,
    /// What a commit by this client would hold, since it was assigned the partition and read it.
    positions: BTreeMap<(ClientId, Partition), u64>,
    committed: BTreeMap<Partition, u64>,
    /// When and where each reading began. A commit in that millisecond may have come first.
    beginnings: BTreeSet<(Millis, Partition, u64)>,
    is_wanted: bool,
    /// At each step, and at least every 100 ms.
    standings: Vec<Vec<(Partition, u64, u64)>>,
    now_ms: Millis,
}

impl Replay {
    fn run_to(&mut self, at_ms: Millis, story: &Story) {
        while self.now_ms + 100 < at_ms {
            self.stop_at(self.now_ms + 100, story);
        }
        self.stop_at(at_ms, story);
    }

    fn stop_at(&mut self, at_ms: Millis, story: &Story) {
        self.read_to(at_ms, story);
        if self.is_wanted && at_ms > self.now_ms {
            self.standings.push(self.standing(at_ms));
        }
        self.now_ms = self.now_ms.max(at_ms);
    }

    fn read_to(&mut self, at_ms: Millis, story: &Story) {
        for (&client, running) in &mut self.loops {
            running.run(at_ms, &mut |partition, offset| self.tally.note(partition, offset));
            for lane in &running.lanes {
                let stored = if story.commits_what_is_taken() { lane.taken } else { lane.polled };
                self.positions
                    .entry((client, lane.partition.clone()))
                    .and_modify(|it| *it = stored);
            }
        }
    }

    fn grow(&mut self, topic: &str, count: i32, since_ms: Millis) {
        let rate = Rate(if topic == "orders" { 10_000_000 } else { 2_700_000 });
        let is_read = self.started.keys().any(|(read, _)| read == topic);
        for partition in (0..count).map(|number| (topic.to_owned(), number)) {
            if is_read && !self.supplies.contains_key(&partition) {
                self.first.insert(partition.clone(), 0);
            }
            self.supplies.entry(partition).or_insert(Supply::new(rate, since_ms));
        }
    }

    fn follow(&mut self, step: &Step, now: &Snapshot) {
        match (step.happening(), step.client()) {
            (Some(Happening::Began { topics, .. }), _) => {
                topics.iter().for_each(|(it, &count)| self.grow(it, count, 0))
            }
            (Some(Happening::TopicGrew { topic, partitions }), _) => {
                self.grow(topic, *partitions, step.at_ms)
            }
            (Some(Happening::Killed), Some(client)) => drop(self.loops.remove(&client)),
            _ => {}
        }
        for change in &step.changes {
            let Change::Member(client, event) = change else { continue };
            match event {
                MemberEvent::PhaseChanged(Phase::Closed) => drop(self.loops.remove(client)),
                MemberEvent::Leaving(LeaveReason::PollIntervalExceeded) => {
                    let last_poll_us = self.loops.get(client).map(|it| it.last_poll_us);
                    assert!(
                        last_poll_us.is_none_or(|us| us / 1000 + POLL_LIMIT_MS <= step.at_ms),
                        "left too soon"
                    );
                }
                MemberEvent::Assigned { partitions, .. } => {
                    self.positions.retain(|(of, (topic, number)), _| {
                        of != client || partitions.get(topic).is_none_or(|it| !it.contains(number))
                    })
                }
                MemberEvent::Reading(reading) => {
                    assert!(
                        self.loops.remove(client).is_none_or(|it| it.is_polling()),
                        "a batch was cut short"
                    );
                    let consumer = &now.consumers[client];
                    for (source, number, start) in reading.starts() {
                        assert!(
                            !consumer.cut_off && consumer.owned[&source.topic].contains(&number)
                        );
                        let partition = (source.topic.clone(), number);
                        self.first.entry(partition.clone()).or_insert(start);
                        self.positions.insert((*client, partition.clone()), start);
                        self.beginnings.insert((step.at_ms, partition.clone(), start));
                        let started = self.started.entry(partition).or_default();
                        *started = start.max(*started);
                    }
                    self.loops
                        .extend(reading.starts().next().map(|_| (*client, Loop::new(reading))));
                }
                _ => {}
            }
        }
    }

    /// Each partition's end, and the furthest that any consumer has come in it.
    fn standing(&self, at_ms: Millis) -> Vec<(Partition, u64, u64)> {
        let of = |(partition, supply): (&Partition, &Supply)| {
            let started = self.started.get(partition).copied().unwrap_or(0);
            let furthest = started.max(self.tally.of(partition).len() as u64);
            (partition.clone(), supply.end_offset(at_ms), furthest)
        };
        self.supplies.iter().map(of).collect()
    }

    fn lost(&self) -> u64 {
        let lanes: Vec<_> = self.loops.values().flat_map(|it| &it.lanes).collect();
        let lost_in = |(partition, &first): (&Partition, &u64)| {
            let top = self.started.get(partition).max(self.committed.get(partition));
            let is_lost = |offset: &u64| {
                self.tally.of(partition).get(*offset as usize).is_none_or(|count| *count == 0)
                    && !lanes.iter().any(|it| {
                        it.partition == *partition && (it.processed..it.taken).contains(offset)
                    })
            };
            (first..top.copied().unwrap_or(0)).filter(is_lost).count() as u64
        };
        self.first.iter().map(lost_in).sum()
    }
}

/// The offsets of each commit request, by its step.
fn commits(trace: &Trace) -> BTreeMap<usize, Vec<(Partition, u64)>> {
    let (mut names, mut commits) = (Vec::new(), BTreeMap::new());
    for (index, message) in
        trace.steps.iter().enumerate().filter_map(|(index, it)| Some((index, it.message()?)))
    {
        let bytes = message.bytes.as_ref().unwrap();
        if (message.api, message.direction) == (ApiKey::METADATA, Direction::Response)
            && let Response::Metadata(reply) =
                ResponseFrame::decode(bytes, message.api, message.version).unwrap().body
        {
            names.extend(reply.topics.into_iter().map(|it| (it.topic_id, it.name.unwrap())));
        } else if message.direction == Direction::Request
            && let Request::OffsetCommit(request) = RequestFrame::decode(bytes).unwrap().body
        {
            let offsets: &mut Vec<_> = commits.entry(index).or_default();
            for topic in request.topics {
                let name = names.iter().find(|it| topic.name.is_empty() && it.0 == topic.topic_id);
                let name = name.map_or(&topic.name, |it| &it.1);
                offsets.extend(
                    topic
                        .partitions
                        .iter()
                        .map(|it| ((name.clone(), it.partition_index), it.committed_offset as u64)),
                );
            }
        }
    }
    commits
}

/// Returns how many offsets were exactly the oracle's, and the duplicates and losses.
fn check(story: &Story) -> [u64; 3] {
    let run = run(&story.text);
    let (trace, mut replay, mut exact) = (run.simulation.trace(), Replay::default(), 0);
    let (flow, commits) = (Flow::new(trace, Simulation::GROUP), commits(trace));
    let mut unchecked: Vec<_> =
        commits.keys().map(|&step| (trace.steps[step].message().unwrap(), step)).collect();
    unchecked.sort_by_key(|(message, _)| std::cmp::Reverse(message.sent_ms));
    // Only a commit that had to wait for its coordinator may be out of date.
    let is_prompt = !story.text.contains("disconnect") && !story.text.contains("move_");
    let has_poll_limit = story.client.contains("java") || story.client.contains("librdkafka");
    let (mut now, mut answered) = (run.analysis.before(trace, 0), BTreeSet::new());
    for step in &trace.steps {
        while let Some((sent, step)) = unchecked.pop_if(|(sent, _)| sent.sent_ms < step.at_ms) {
            replay.run_to(sent.sent_ms, story);
            for (partition, offset) in &commits[&step] {
                let Some(expected) = replay.positions.get(&(sent.client, partition.clone())) else {
                    continue;
                };
                let came_first =
                    replay.beginnings.contains(&(sent.sent_ms, partition.clone(), *offset));
                assert!(
                    offset == expected || came_first || offset < expected && !is_prompt,
                    "step {step}: {partition:?} {offset}, not {expected}"
                );
                exact += u64::from(offset == expected);
            }
        }
        replay.run_to(step.at_ms, story);
        now.apply(trace, step);
        replay.follow(step, &now);
        replay.is_wanted = !now.consumers.is_empty();
        let asked = step.message().filter(|it| !it.error.is_error()).and_then(|it| it.request);
        let accepted = asked.filter(|it| answered.insert(*it)).and_then(|it| commits.get(&it));
        replay.committed.extend(accepted.into_iter().flatten().cloned());
        for (client, running) in replay.loops.iter().filter(|_| is_prompt && has_poll_limit) {
            let is_overdue = step.at_ms > running.last_poll_us / 1000 + POLL_LIMIT_MS + 5000;
            assert!(
                !is_overdue
                    || !now.is_member(*client)
                    || now.consumers[client].phase != Phase::Stable,
                "never left"
            );
        }
    }
    replay.run_to(trace.end_ms, story);
    let records = run.summary.records.unwrap();
    let expected = (replay.tally.processed(), replay.tally.duplicates(), replay.lost());
    assert_eq!((records.processed, records.duplicates, records.lost), expected);
    let lag = |(partition, end, furthest): &(Partition, u64, u64)| {
        end.saturating_sub(*furthest.max(replay.first.get(partition).unwrap_or(&0)))
    };
    let peak: u64 = replay.standings.iter().map(|it| it.iter().map(lag).sum()).max().unwrap();
    let (ours, ripple) = (records.peak_lag.processing, replay.supplies.len() as u64);
    assert!(
        !records.is_peak_sampled && ours.abs_diff(peak) <= 2 * ripple,
        "peak {ours}, not {peak}"
    );
    if !story.commits_what_is_taken() {
        assert_eq!(records.lost, if story.reset == "earliest" { 0 } else { records.lost_by_reset });
    }
    for found in flow.lag_at(&run.analysis, trace.end_ms).unwrap() {
        let partition = (found.topic, found.partition);
        let end = end_offset(replay.supplies[&partition], trace.end_ms);
        let furthest = (replay.tally.of(&partition).len() as u64)
            .max(*replay.started.get(&partition).unwrap_or(&0));
        let committed =
            *replay.committed.get(&partition).or(replay.first.get(&partition)).unwrap_or(&0);
        assert_eq!(
            (found.lag.processing, found.lag.commits),
            (end - furthest, end - committed),
            "{partition:?}"
        );
    }
    [exact, records.duplicates, records.lost]
}

#[test]
fn totals_commits_and_lag_are_the_oracles() {
    let seen = RefCell::new([0; 3]);
    let outcome = TestRunner::new(seeded(CASES)).run(&stories(), |story| {
        for (count, found) in seen.borrow_mut().iter_mut().zip(check(&story)) {
            *count += u32::from(found > 0);
        }
        Ok(())
    });
    outcome.unwrap_or_else(|error| panic!("{error}"));
    assert!(
        seen.borrow().iter().all(|&count| count > CASES / 25),
        "too few have commits, duplicates or losses: {seen:?}"
    );
}
