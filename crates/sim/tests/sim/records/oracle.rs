//! A consumer that handles each record by itself, and a tally of every record. It shares no
//! arithmetic with the simulator.

use std::collections::BTreeMap;

use groupscope_events::{Millis, Reading, Supply};

pub(super) type Partition = (String, i32);

/// When the record at this offset is in its partition.
fn arrival_us(supply: Supply, offset: u64) -> u64 {
    let age_ms = (u128::from(offset + 1) * 1_000_000_000).div_ceil(supply.rate.0.into());
    (supply.since_ms + age_ms as u64) * 1000
}

pub(super) fn end_offset(supply: Supply, at_ms: Millis) -> u64 {
    (0..).find(|&offset| arrival_us(supply, offset) > at_ms * 1000).unwrap()
}

#[derive(Debug)]
pub(super) struct Lane {
    pub partition: Partition,
    supply: Supply,
    /// The next offsets: as of the last poll, to process, and to hand out.
    pub polled: u64,
    pub processed: u64,
    pub taken: u64,
}

#[derive(Debug)]
pub(super) struct Loop {
    pub lanes: Vec<Lane>,
    process_us: u64,
    batch: u64,
    clock_us: u64,
    pub last_poll_us: u64,
    /// The lanes of the records still to process, last first.
    in_hand: Vec<usize>,
}

impl Loop {
    pub(super) fn new(reading: &Reading) -> Self {
        let lanes = reading.starts().map(|(source, number, start)| Lane {
            partition: (source.topic.clone(), number),
            supply: source.supply,
            polled: start,
            processed: start,
            taken: start,
        });
        let Reading { from_us, process_us, batch, .. } = *reading;
        let (lanes, in_hand) = (lanes.collect(), Vec::new());
        Self { lanes, process_us, batch, clock_us: from_us, last_poll_us: from_us, in_hand }
    }

    pub(super) fn is_polling(&self) -> bool {
        self.in_hand.is_empty()
    }

    /// Runs up to the first poll in that millisecond, or to its start if it has none.
    pub(super) fn run(&mut self, at_ms: Millis, process: &mut dyn FnMut(&Partition, u64)) {
        let now_us = at_ms * 1000;
        loop {
            if let Some(&next) = self.in_hand.last() {
                let batch_ends_us = self.clock_us + self.in_hand.len() as u64 * self.process_us;
                if self.clock_us + self.process_us > now_us && batch_ends_us >= now_us + 1000 {
                    return;
                }
                self.clock_us += self.process_us;
                self.in_hand.pop();
                let lane = &mut self.lanes[next];
                process(&lane.partition, lane.processed);
                lane.processed += 1;
                continue;
            }
            self.last_poll_us = self.clock_us;
            self.lanes.iter_mut().for_each(|lane| lane.polled = lane.processed);
            // Work that takes no time is over before anyone looks.
            let is_instant = self.process_us == 0 && self.oldest().0 <= now_us;
            if self.clock_us >= now_us && !is_instant {
                return;
            }
            while (self.in_hand.len() as u64) < self.batch && self.oldest().0 <= self.clock_us {
                let (_, lane) = self.oldest();
                self.lanes[lane].taken += 1;
                self.in_hand.push(lane);
            }
            self.in_hand.reverse();
            if self.in_hand.is_empty() {
                self.clock_us = self.oldest().0.min(now_us);
            }
        }
    }

    fn oldest(&self) -> (u64, usize) {
        let arrivals = self.lanes.iter().map(|lane| arrival_us(lane.supply, lane.taken));
        arrivals.zip(0..).min().unwrap()
    }
}

/// How often each record was processed.
#[derive(Debug, Default)]
pub(super) struct Tally(pub BTreeMap<Partition, Vec<u64>>);

impl Tally {
    pub(super) fn note(&mut self, partition: &Partition, offset: u64) {
        if !self.0.contains_key(partition) {
            self.0.insert(partition.clone(), Vec::new());
        }
        let counts = self.0.get_mut(partition).unwrap();
        counts.resize(counts.len().max(offset as usize + 1), 0);
        counts[offset as usize] += 1;
    }

    pub(super) fn of(&self, partition: &Partition) -> &[u64] {
        self.0.get(partition).map_or(&[], Vec::as_slice)
    }

    pub(super) fn processed(&self) -> u64 {
        self.0.values().flatten().sum()
    }

    pub(super) fn duplicates(&self) -> u64 {
        self.0.values().flatten().map(|count| count.saturating_sub(1)).sum()
    }
}
