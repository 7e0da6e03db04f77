//! Workers that read shards. The schemes differ in who gives them which, and from where.

use groupscope_trace::words;

use super::{messages, shard_list};
use crate::record::Record;
use crate::scenario::Change;
use crate::stream::Progress;
use crate::{Millis, Scenario, Stream};

pub(super) struct Crew<'a> {
    pub scenario: &'a Scenario,
    pub stream: &'a Stream,
    pub record: Record,
    pub workers: Vec<Worker>,
    /// For each shard, the cursor after the last message that anyone has processed.
    furthest: Vec<usize>,
}

#[derive(Default)]
pub(super) struct Worker {
    /// It runs, and is not paused.
    pub is_awake: bool,
    pub subscriptions: Vec<Subscription>,
    /// A bit for each shard that it reads. A subscription stays open through a rebalance.
    reading: u32,
    turn: usize,
    pace: Pace,
    /// It has nothing to read before then.
    due_ms: Millis,
    save_ms: Millis,
}

#[derive(Clone, Copy)]
pub(super) struct Subscription {
    pub shard: usize,
    pub cursor: usize,
}

/// Holds a process to its speed. What it did not use while idle is not saved up.
pub(super) struct Pace {
    /// In thousandths of a message.
    credit: u32,
}

/// A new process is ready for its first message.
impl Default for Pace {
    fn default() -> Self {
        Self { credit: 999 }
    }
}

impl Pace {
    pub(super) fn tick(&mut self, per_second: u32) {
        self.credit = self.credit.min(999) + per_second;
    }

    pub(super) fn spend(&mut self) -> bool {
        self.credit.checked_sub(1000).map(|left| self.credit = left).is_some()
    }
}

impl<'a> Crew<'a> {
    pub(super) fn new(scenario: &'a Scenario, stream: &'a Stream) -> Self {
        let workers = scenario.workers.iter().map(|_| Worker::default()).collect();
        let (record, furthest) = (Record::new(scenario.shards), vec![0; scenario.shards]);
        let mut crew = Self { scenario, stream, record, workers, furthest };
        (0..scenario.founders).for_each(|worker| crew.change(0, worker, Change::Start));
        crew
    }

    pub(super) fn name(&self, worker: usize) -> &'a str {
        &self.scenario.workers[worker]
    }

    pub(super) fn change(&mut self, now_ms: Millis, worker: usize, change: Change) {
        let worker = &mut self.workers[worker];
        if !matches!(change, Change::Pause | Change::Wake) {
            *worker =
                Worker { save_ms: now_ms + self.scenario.save_interval_ms, ..Worker::default() };
        }
        worker.is_awake = matches!(change, Change::Start | Change::Wake);
    }

    pub(super) fn read(&mut self, worker: usize, subscriptions: Vec<Subscription>) {
        let worker = &mut self.workers[worker];
        worker.reading = subscriptions.iter().fold(0, |bits, it| bits | 1 << it.shard);
        (worker.subscriptions, worker.due_ms) = (subscriptions, 0);
    }

    pub(super) fn suspend(&mut self, worker: usize) {
        self.workers[worker].reading = 0;
    }

    /// Gives a worker its shards, each with its saved progress, and tells of those that are new to it.
    pub(super) fn resume(
        &mut self,
        now_ms: Millis,
        worker: usize,
        saved: &[(usize, Option<Progress>)],
    ) {
        let open = std::mem::take(&mut self.workers[worker].subscriptions);
        let kept = |shard| open.iter().find(|it| it.shard == shard).map(|it| it.cursor);
        let start = |&(shard, progress): &(usize, _)| {
            let cursor = match self.scenario.has_archive {
                true => self.stream.cursor(shard, progress),
                false => kept(shard).unwrap_or_else(|| self.stream.live_cursor(shard, now_ms)),
            };
            Subscription { shard, cursor }
        };
        let subscriptions: Vec<_> = saved.iter().map(start).collect();
        let new: Vec<_> =
            subscriptions.iter().filter(|it| kept(it.shard) != Some(it.cursor)).copied().collect();
        if now_ms > 0 && !new.is_empty() {
            self.tell_of(now_ms, worker, &new);
        }
        self.read(worker, subscriptions);
    }

    fn tell_of(&mut self, now_ms: Millis, worker: usize, new: &[Subscription]) {
        let shards = shard_list(&new.iter().map(|it| it.shard).collect::<Vec<_>>());
        let sum = |each: fn(usize, usize) -> usize| -> usize {
            new.iter().map(|it| each(self.furthest[it.shard], it.cursor)).sum()
        };
        let (repeated, skipped) =
            (sum(usize::saturating_sub), sum(|furthest, cursor| cursor.saturating_sub(furthest)));
        let name = self.name(worker);
        let (kind, text) = if self.scenario.has_archive {
            let from = match (new, self.stream.progress(new[0].shard, new[0].cursor)) {
                ([_], Some(it)) => {
                    format!("position {} of recording {}", words::figure(it.position), it.recording)
                }
                ([_], None) => "its start".to_owned(),
                _ => "their saved positions".to_owned(),
            };
            let repeats = if repeated > 0 {
                format!(", and so repeats {}", messages(repeated))
            } else {
                String::new()
            };
            ("replay", format!("{name} replays {shards} from {from}{repeats}."))
        } else {
            let skips = if skipped > 0 {
                format!(" It misses {}.", messages(skipped))
            } else {
                String::new()
            };
            (
                "join_live",
                format!(
                    "{name} joins {shards} live: without Archive, a saved position is of no use.{skips}"
                ),
            )
        };
        self.record.tell(now_ms, kind, text);
    }

    /// Each worker processes what it has time for, from its shards in turn.
    pub(super) fn work(&mut self, now_ms: Millis) {
        let mut read = 0;
        for (index, worker) in self.workers.iter_mut().enumerate().filter(|it| it.1.is_awake) {
            read |= worker.reading;
            worker.pace.tick(self.scenario.speed);
            while worker.reading != 0 && worker.due_ms <= now_ms && worker.pace.spend() {
                let Some((number, it)) = worker.next(self.stream, now_ms) else { break };
                self.record.deliver(now_ms, index, number);
                self.furthest[it.shard] = self.furthest[it.shard].max(it.cursor);
            }
        }
        self.record.watch(now_ms, read);
    }

    /// True once in each save interval, while the worker reads.
    pub(super) fn is_time_to_save(&mut self, now_ms: Millis, worker: usize) -> bool {
        let worker = &mut self.workers[worker];
        let is_due = worker.is_awake && worker.save_ms <= now_ms;
        if is_due {
            worker.save_ms = now_ms + self.scenario.save_interval_ms;
        }
        is_due && worker.reading != 0
    }

    /// Of the shards from which it has read anything.
    pub(super) fn progress(&self, worker: usize) -> Vec<(usize, Progress)> {
        let progress =
            |it: &Subscription| Some((it.shard, self.stream.progress(it.shard, it.cursor)?));
        self.workers[worker].subscriptions.iter().filter_map(progress).collect()
    }

    /// With `can_replay`, nothing that is still unprocessed is out of reach.
    pub(super) fn finish(&mut self, can_replay: bool) {
        let frontier = |shard: usize| {
            let open = self.workers.iter().flat_map(|it| &it.subscriptions);
            let cursors = open.filter(|it| it.shard == shard).map(|it| it.cursor);
            cursors.chain(can_replay.then_some(self.furthest[shard])).min().unwrap_or(usize::MAX)
        };
        self.record.frontiers = (0..self.scenario.shards).map(frontier).collect();
        let shards = |it: &Worker| {
            (0..self.scenario.shards).filter(|shard| it.reading >> shard & 1 == 1).collect()
        };
        self.record.assignment = self.workers.iter().map(shards).collect();
    }
}

impl Worker {
    /// The next message that has been sent, and its subscription after it.
    fn next(&mut self, stream: &Stream, now_ms: Millis) -> Option<(u32, Subscription)> {
        let (mut taken, count) = (None, self.subscriptions.len());
        self.due_ms = Millis::MAX;
        for index in (self.turn..self.turn + count).map(|turn| turn % count) {
            let it = &mut self.subscriptions[index];
            let sent = stream.at(it.shard, it.cursor).filter(|it| it.1.sent_ms <= now_ms);
            if let (None, Some((number, _))) = (taken, sent) {
                it.cursor += 1;
                (taken, self.turn) = (Some((number, *it)), index + 1);
            }
            let sent_ms = stream.at(it.shard, it.cursor).map_or(Millis::MAX, |it| it.1.sent_ms);
            self.due_ms = self.due_ms.min(sent_ms);
            if taken.is_some() && self.due_ms <= now_ms {
                break;
            }
        }
        if taken.is_none() {
            // It was only woken to look, which takes no time.
            self.pace.credit += 1000;
        }
        taken
    }
}
