//! Puts a paste's entries in the order in which they were written.

use groupscope_sorted::{SortedMap, SortedSet};

use crate::stamp::DAY_MS;
use crate::{Clock, Entry, Fact, Software};

/// Threads may write their lines this far out of order.
const JITTER_MS: i64 = 2000;
const YEAR_MS: i64 = 365 * DAY_MS;

type Pen<'a> = (Option<&'a str>, Software, Option<&'a str>);

fn pen(entry: &Entry) -> Pen<'_> {
    (entry.writer.source.as_deref(), entry.writer.software, entry.writer.name.as_deref())
}

/// Whether time mostly goes back from one of a writer's lines to its next. Where times do not tell,
/// generations do.
pub(crate) fn is_newest_first(entries: &[Entry]) -> bool {
    let (mut by_time, mut by_generation) = (0, 0);
    let (mut times, mut stages) = (SortedMap::new(), SortedMap::new());
    for entry in entries {
        if let Some(stamp) = entry.stamp
            && let Some(last_ms) = times.insert(pen(entry), stamp.ms)
        {
            by_time += step_ms(stamp.clock, stamp.ms - last_ms).signum();
        }
        let stage = match entry.fact {
            Fact::Stabilized | Fact::Joined | Fact::EpochRaised => 0,
            Fact::AssignmentReceived | Fact::Synced | Fact::TargetComputed => 1,
            Fact::Preparing => 2,
            _ => continue,
        };
        let Some(generation) = entry.generation else { continue };
        let stage = i64::from(generation) * 3 + stage;
        if let Some(last) = stages.insert((pen(entry), &entry.group), stage) {
            by_generation += (stage - last).signum();
        }
    }
    by_time < 0 || (by_time == 0 && by_generation < 0)
}

/// The likeliest length of a step on a clock that goes round.
fn step_ms(clock: Clock, difference_ms: i64) -> i64 {
    let nearest =
        |period_ms: i64, back_ms: i64| (difference_ms + back_ms).rem_euclid(period_ms) - back_ms;
    match clock {
        Clock::TimeOfDay => nearest(DAY_MS, DAY_MS / 2),
        Clock::NoYear => nearest(YEAR_MS, YEAR_MS / 2),
        Clock::NoZone | Clock::Utc => difference_ms,
    }
}

/// Drops copies of lines, and returns how many there were. A client's line without a time may well
/// be said twice, so only a copy right after it counts.
pub(crate) fn drop_repeats(entries: &mut Vec<Entry>) -> usize {
    let (before, mut seen, mut last) = (entries.len(), SortedSet::new(), None);
    entries.retain(|entry| {
        let is_echo = last.replace(entry.digest) == Some(entry.digest);
        let is_unique = entry.stamp.is_some()
            || (entry.writer.software == Software::Broker && entry.generation.is_some());
        let is_copy = if is_unique { !seen.insert(entry.digest) } else { is_echo };
        // Two dumps begin alike, and kcat says the same of two cooperative rounds.
        !is_copy || entry.fact == Fact::Configured || (entry.fact == Fact::Took && !is_unique)
    });
    before - entries.len()
}

/// Carries clocks over midnight and New Year, and starts a new run where a writer's time goes back.
pub(crate) fn follow_clocks(entries: &mut [Entry]) {
    let mut last = [None; 4];
    for stamp in entries.iter_mut().filter_map(|it| it.stamp.as_mut()) {
        let last_ms: &mut i64 = last[stamp.clock as usize].get_or_insert(stamp.ms);
        *last_ms += step_ms(stamp.clock, stamp.ms - *last_ms);
        stamp.ms = *last_ms;
    }
    let (mut times, mut runs) = (SortedMap::new(), SortedMap::new());
    let mut numbers = Vec::new();
    for entry in entries.iter() {
        let run = runs.entry(entry.writer.source.as_deref()).or_insert(0);
        if let Some(stamp) = entry.stamp {
            let last = times.get(&pen(entry)).copied();
            *run += u32::from(last.is_some_and(|(of, ms)| of == *run && stamp.ms < ms - JITTER_MS));
            times.insert(pen(entry), (*run, stamp.ms));
        }
        numbers.push(*run);
    }
    entries.iter_mut().zip(numbers).for_each(|(entry, run)| entry.writer.run = run);
}
