//! One scheme's figures, and what became of each message under it.

use groupscope_sorted::sort;
use groupscope_trace::words;
use serde::Serialize;

use crate::record::{Delivery, Record};
use crate::schemes::{messages, shard_list};
use crate::{Millis, Moment, Scenario, Scheme, Stream};

/// A message that waits longer than this is shown as late.
const LATE_MS: Millis = 250;

#[derive(Debug, Default)]
pub struct Outcome {
    /// Messages that were processed at all.
    pub processed: u32,
    /// Every processing of a message after its first.
    pub duplicates: u32,
    pub lost: u32,
    pub waiting: u32,
    /// Messages first processed after a later one with the same key.
    pub out_of_order: u32,
    /// The time in which some shard had no reader.
    pub stalled_ms: Millis,
    /// From sending to first processing, or to the end for a message that still waits.
    pub longest_wait_ms: Millis,
    /// What adding a worker did, or would do.
    pub adding: String,
    pub moments: Vec<Moment>,
    /// For each worker.
    pub(super) loads: Vec<u32>,
    pub(super) assignment: Vec<Vec<usize>>,
    pub(super) stalls: Vec<Vec<(Millis, Millis)>>,
    /// For each message.
    pub(super) fates: Vec<Fate>,
    /// By message, and then by time.
    deliveries: Vec<Delivery>,
    /// Where each message's deliveries start, and the last one's end.
    starts: Vec<u32>,
}

/// From the least worrying to the most.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Fate {
    Once,
    Late,
    OutOfOrder,
    Repeated,
    /// Not processed by the end, but still within a worker's reach.
    Waiting,
    Lost,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Receipt {
    pub worker: usize,
    pub at_ms: Millis,
}

impl Fate {
    pub const ALL: [Self; 6] =
        [Self::Once, Self::Late, Self::OutOfOrder, Self::Repeated, Self::Waiting, Self::Lost];

    pub fn name(self) -> &'static str {
        ["once", "late", "out of order", "repeated", "waiting", "lost"][self as usize]
    }
}

impl Outcome {
    pub(super) fn new(
        scheme: Scheme,
        scenario: &Scenario,
        stream: &Stream,
        record: Record,
    ) -> Self {
        let Record { deliveries, moments, stalls, frontiers, assignment } = record;
        let mut outcome = Self {
            stalled_ms: union_ms(&stalls),
            loads: vec![0; scenario.workers.len()],
            fates: vec![Fate::Lost; stream.messages.len()],
            moments,
            stalls,
            assignment,
            ..Self::default()
        };
        outcome.count(scenario, stream, &deliveries);
        outcome.find_waiting(scenario, stream, &frontiers);
        outcome.index(&deliveries);
        outcome.adding = outcome.tell_of_adding(scheme, scenario, stream);
        outcome
    }

    pub fn fate(&self, message: usize) -> Fate {
        self.fates[message]
    }

    /// In time order.
    pub fn receipts(&self, message: usize) -> impl Iterator<Item = Receipt> {
        let deliveries =
            &self.deliveries[self.starts[message] as usize..self.starts[message + 1] as usize];
        deliveries.iter().map(|it| Receipt { worker: it.worker.into(), at_ms: it.at_ms })
    }

    fn count(&mut self, scenario: &Scenario, stream: &Stream, deliveries: &[Delivery]) {
        let mut newest = vec![0; scenario.keys as usize];
        for &Delivery { message: number, at_ms, worker } in deliveries {
            let (message, fate) =
                (&stream.messages[number as usize], &mut self.fates[number as usize]);
            self.loads[usize::from(worker)] += 1;
            if *fate != Fate::Lost {
                self.duplicates += 1;
                *fate = Fate::Repeated;
                continue;
            }
            let (newest, wait_ms) = (&mut newest[message.key as usize], at_ms - message.sent_ms);
            *fate = match wait_ms {
                _ if *newest > number => Fate::OutOfOrder,
                ..=LATE_MS => Fate::Once,
                _ => Fate::Late,
            };
            *newest = number.max(*newest);
            self.processed += 1;
            self.out_of_order += u32::from(*fate == Fate::OutOfOrder);
            self.longest_wait_ms = self.longest_wait_ms.max(wait_ms);
        }
    }

    fn find_waiting(&mut self, scenario: &Scenario, stream: &Stream, frontiers: &[usize]) {
        let in_reach = stream
            .shards
            .iter()
            .zip(frontiers)
            .flat_map(|(numbers, &from)| numbers.iter().skip(from));
        for number in in_reach.map(|&it| it as usize) {
            if self.fates[number] == Fate::Lost {
                self.fates[number] = Fate::Waiting;
                self.waiting += 1;
                self.longest_wait_ms = self
                    .longest_wait_ms
                    .max(scenario.duration_ms - stream.messages[number].sent_ms);
            }
        }
        self.lost = stream.messages.len() as u32 - self.processed - self.waiting;
    }

    /// A counting sort, since broadcast has millions.
    fn index(&mut self, deliveries: &[Delivery]) {
        self.starts = vec![0; self.fates.len() + 1];
        deliveries.iter().for_each(|it| self.starts[it.message as usize] += 1);
        for message in 1..self.starts.len() {
            self.starts[message] += self.starts[message - 1];
        }
        self.deliveries = deliveries.to_vec();
        for delivery in deliveries.iter().rev() {
            let start = &mut self.starts[delivery.message as usize];
            *start -= 1;
            self.deliveries[*start as usize] = *delivery;
        }
    }

    /// The workers that processed any of a shard's messages, in the order of their first.
    pub(super) fn readers(&self, stream: &Stream, shard: usize) -> Vec<usize> {
        let mut readers = Vec::new();
        for receipt in stream.shards[shard].iter().flat_map(|&it| self.receipts(it as usize)) {
            if !readers.contains(&receipt.worker) {
                readers.push(receipt.worker);
            }
        }
        readers
    }

    fn tell_of_adding(&self, scheme: Scheme, scenario: &Scenario, stream: &Stream) -> String {
        let rule = match scheme {
            Scheme::Broadcast => "It does all the work once more",
            Scheme::Static => "It gets no shard until the others are set up again",
            Scheme::Coordinated => "A rebalance deals the shards again",
            Scheme::Replicated => "It takes no load, since every node applies everything",
        };
        let readers: Vec<_> =
            (0..scenario.shards).map(|shard| self.readers(stream, shard)).collect();
        let newcomers = (scenario.founders..scenario.workers.len()).map(|worker| {
            let shards: Vec<_> =
                (0..scenario.shards).filter(|&it| readers[it].contains(&worker)).collect();
            match (&scenario.workers[worker], self.loads[worker] as usize) {
                (name, 0) => format!("{name} processed nothing"),
                (name, load) => {
                    format!("{name} processed {} of {}", messages(load), shard_list(&shards))
                }
            }
        });
        match newcomers.collect::<Vec<_>>().as_slice() {
            [] => format!("{rule}."),
            newcomers => format!("{rule}: {}.", words::list(newcomers)),
        }
    }
}

fn union_ms(stalls: &[Vec<(Millis, Millis)>]) -> Millis {
    let mut stalls = stalls.concat();
    sort(&mut stalls);
    let add = |(sum, end): (Millis, Millis), &(from, until): &(Millis, Millis)| {
        (sum + until.saturating_sub(from.max(end)), end.max(until))
    };
    stalls.iter().fold((0, 0), add).0
}
