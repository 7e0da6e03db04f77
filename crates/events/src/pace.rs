//! Where a [`Reading`] stands at any time. The member and the trace both ask here, so they agree.
//!
//! The consumer polls, takes the oldest waiting records up to its batch size, spends the same time
//! on each and polls again. With nothing to take it waits in the poll. The answer is exact, and three
//! shortcuts spare it the polls in between: full batches, short busy spells and repeating patterns.

use crate::reading::PARTS;
use crate::{Millis, Reading};

/// A rate times a time in microseconds gives this for a consumer that is never idle.
const FULL_LOAD: u64 = 1_000_000_000_000;

#[doc(hidden)]
#[derive(Debug, Clone)]
pub struct Pace {
    reading: Reading,
    /// The sum of the first offsets.
    start: u64,
    /// Arrivals repeat after this long.
    period_us: u64,
    /// Once it has caught up it is never busy for this long.
    longest_spell_us: u64,
    /// The latest poll that has been worked out, and how many records were done by then.
    poll_us: u64,
    polled: u64,
}

/// A consumer in one millisecond: at its first poll if it has one, and otherwise as it begins.
/// Records are counted from the start of the reading.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
#[doc(hidden)]
pub struct Moment {
    /// Processed before the latest poll.
    pub polled: u64,
    pub processed: u64,
    /// Handed to the application, which includes all of the batch in hand.
    pub taken: u64,
    pub poll_us: u64,
    /// When it polls next, if it is in the middle of a batch.
    pub busy_until_ms: Option<Millis>,
}

impl Pace {
    pub fn new(reading: Reading) -> Self {
        let (mut start, mut partitions, mut rate, mut divisor) = (0u64, 0u64, 0u64, PARTS);
        for (source, _, offset) in reading.starts() {
            start = start.saturating_add(offset);
            partitions += 1;
            rate = rate.saturating_add(source.supply.rate.0);
            divisor = common_divisor(source.supply.rate.0, divisor);
        }
        // A spell has the work that arrives during it, and at most a record a partition and a
        // millisecond's worth more.
        let slack = FULL_LOAD.saturating_sub(rate.saturating_mul(reading.process_us));
        let burst_us = partitions.saturating_mul(reading.process_us).saturating_add(3000);
        let longest_spell_us = FULL_LOAD
            .checked_div(slack)
            .map_or(u64::MAX, |times| burst_us.saturating_mul(times + 1));
        let (period_us, poll_us) = (PARTS / divisor * 1000, reading.from_us);
        Self { reading, start, period_us, longest_spell_us, poll_us, polled: 0 }
    }

    pub fn reading(&self) -> &Reading {
        &self.reading
    }

    /// `at_ms` must not go back. The work is taken from `fuel`, and without enough there is no answer.
    pub fn advance(&mut self, at_ms: Millis, fuel: &mut u64) -> Option<Moment> {
        let (now_us, process_us) = (at_ms.saturating_mul(1000), self.reading.process_us);
        if process_us == 0 {
            return Some(Moment::at_poll(now_us, self.arrived(at_ms)));
        }
        // An earlier poll to compare with: its time, what was done and what was waiting.
        let mut mark = (self.poll_us, self.polled, u64::MAX);
        let mut rounds = 0u64;
        while self.poll_us < now_us {
            *fuel = fuel.checked_sub(self.reading.sources.len() as u64 + 1)?;
            let waiting = self.arrived(self.poll_us / 1000).saturating_sub(self.polled);
            let (left_us, cycle_us) = (now_us - self.poll_us, self.poll_us - mark.0);
            if waiting == mark.2 && cycle_us % self.period_us == 0 && cycle_us <= left_us {
                self.repeat(left_us / cycle_us, cycle_us, self.polled - mark.1);
                mark.2 = u64::MAX;
                continue;
            }
            rounds += 1;
            if rounds.is_power_of_two() {
                mark = (self.poll_us, self.polled, waiting);
            }
            if waiting == 0 && left_us > self.longest_spell_us.saturating_add(1000) {
                // It is idle at some point of that last stretch, and nothing before then matters.
                let from_ms = (now_us - self.longest_spell_us) / 1000;
                (self.poll_us, self.polled) = (from_ms * 1000, self.arrived(from_ms));
                mark.2 = u64::MAX;
            } else if waiting == 0 {
                self.poll_us = self.next_arrival_ms(self.poll_us / 1000).min(at_ms) * 1000;
            } else {
                let size = waiting.min(self.reading.batch).max(1);
                let batch_us = size.saturating_mul(process_us);
                if batch_us >= left_us.saturating_add(1000) {
                    return Some(Moment {
                        processed: self.polled.saturating_add(left_us / process_us),
                        taken: self.polled.saturating_add(size),
                        busy_until_ms: Some(self.poll_us.saturating_add(batch_us) / 1000),
                        ..Moment::at_poll(self.poll_us, self.polled)
                    });
                }
                self.repeat((waiting / size).min(left_us / batch_us).max(1), batch_us, size);
            }
        }
        Some(Moment::at_poll(self.poll_us, self.polled))
    }

    /// The first millisecond after `at_ms` in which it can have more than `taken` records in hand.
    pub fn next_record_ms(&self, at_ms: Millis, taken: u64) -> Millis {
        if self.arrived(at_ms) > taken { at_ms + 1 } else { self.next_arrival_ms(at_ms) }
    }

    /// Each partition's next offset after `count` records, all of which had arrived by `at_ms`.
    /// Of records that arrive together, those of the earlier partition come first.
    pub fn offsets(&self, count: u64, at_ms: Millis) -> Vec<u64> {
        let by = |at_ms| {
            let ahead = |sum: u64, (source, _, start): (&crate::Source, _, _)| {
                sum.saturating_add(source.supply.end_offset(at_ms).saturating_sub(start))
            };
            self.reading.starts().fold(0, ahead)
        };
        // The last time by which no more than `count` had arrived.
        let (mut low_ms, mut high_ms) = (if by(at_ms) <= count { at_ms } else { 0 }, at_ms);
        while high_ms - low_ms > 1 {
            let middle_ms = low_ms + (high_ms - low_ms) / 2;
            *if by(middle_ms) <= count { &mut low_ms } else { &mut high_ms } = middle_ms;
        }
        let mut left = count.saturating_sub(by(low_ms));
        let mut offsets = Vec::new();
        for (source, _, start) in self.reading.starts() {
            let offset = source.supply.end_offset(low_ms).max(start);
            let more = source.supply.end_offset(high_ms).saturating_sub(offset).min(left);
            left -= more;
            offsets.push(offset + more);
        }
        offsets
    }

    fn repeat(&mut self, times: u64, each_us: u64, records: u64) {
        self.poll_us = self.poll_us.saturating_add(times.saturating_mul(each_us));
        self.polled = self.polled.saturating_add(times.saturating_mul(records));
    }

    fn arrived(&self, at_ms: Millis) -> u64 {
        let mut total = 0u64;
        for source in &self.reading.sources {
            let each = source.supply.end_offset(at_ms);
            total = total.saturating_add(each.saturating_mul(source.starts.len() as u64));
        }
        total.saturating_sub(self.start)
    }

    fn next_arrival_ms(&self, at_ms: Millis) -> Millis {
        let sources = self.reading.sources.iter();
        sources.fold(Millis::MAX, |first_ms, it| first_ms.min(it.supply.next_arrival_ms(at_ms)))
    }
}

impl Moment {
    fn at_poll(poll_us: u64, polled: u64) -> Self {
        Self { polled, processed: polled, taken: polled, poll_us, busy_until_ms: None }
    }
}

fn common_divisor(a: u64, b: u64) -> u64 {
    if b == 0 { a } else { common_divisor(b, a % b) }
}
