//! The highest lag. The total stops rising only where a pause ends, a partition changes hands, its
//! new owner has got through the repeats, or a topic is given up, so it is sought there.

use groupscope_events::{Millis, Reading};

use super::{Flow, Lag};
use crate::{Analysis, Holder};

/// The most moments times partitions that one search looks at.
const MAX_LOOKS: usize = 4_000_000;
/// For the lag of commits, which rises and falls all the time.
const EVEN_SAMPLES: usize = 100;
/// The most ends of repeats that one reading adds.
const MAX_REPEAT_ENDS: usize = 8;

impl Flow {
    /// Lag goes on rising while a reading repeats records. It takes the oldest first, so it is through
    /// a partition's repeats when it has done all that arrived before the last of them.
    pub(super) fn note_repeats(&mut self, reading: &Reading, places: &[usize], waiting: u64) {
        let mut arrivals_ms = Vec::new();
        for ((source, _, start), &place) in reading.starts().zip(places) {
            let furthest = self.partitions[place].furthest;
            if start < furthest && reading.process_us > 0 {
                let age_ms = (u128::from(furthest) * 1_000_000_000)
                    .div_ceil(source.supply.rate.0.max(1).into());
                arrivals_ms.push(source.supply.since_ms.saturating_add(age_ms as u64));
            }
        }
        groupscope_sorted::sort(&mut arrivals_ms);
        arrivals_ms.dedup();
        for &at_ms in
            arrivals_ms.iter().rev().step_by(arrivals_ms.len().div_ceil(MAX_REPEAT_ENDS).max(1))
        {
            let older = reading
                .starts()
                .map(|(it, _, start)| it.supply.end_offset(at_ms).saturating_sub(start));
            let work_us = older.fold(0, u64::saturating_add).saturating_mul(reading.process_us);
            self.crests.push((reading.from_us.saturating_add(work_us) / 1000, waiting));
        }
    }

    /// The highest total of each kind of lag between the two times, and whether some moments at
    /// which processing may have been further behind had to be left out.
    #[doc(hidden)]
    pub fn peak_lag(
        &self,
        analysis: &Analysis,
        from_ms: Millis,
        end_ms: Millis,
    ) -> Option<(Lag, bool)> {
        let mut crests = self.crests.clone();
        for (_, _, stretches) in analysis.ownership().lanes().filter(|_| self.has_records()) {
            let given_up = stretches.iter().skip(1).filter(|it| it.holder == Holder::Unwanted);
            crests.extend(given_up.map(|it| (it.from_ms.saturating_sub(1), u64::MAX)));
        }
        let room = MAX_LOOKS / self.partitions.len().max(1);
        let (times_ms, is_sampled) = choose(crests, from_ms, end_ms, room);
        let mut peak = Lag::default();
        for lag in self.lag_series(analysis, &times_ms)? {
            peak.processing = peak.processing.max(lag.processing);
            peak.commits = peak.commits.max(lag.commits);
        }
        Some((peak, is_sampled))
    }
}

/// Even times, and the `room` crests with the most records behind them. True if there were more.
fn choose(
    mut crests: Vec<(Millis, u64)>,
    from_ms: Millis,
    end_ms: Millis,
    room: usize,
) -> (Vec<Millis>, bool) {
    crests.retain(|(at_ms, _)| (from_ms..=end_ms).contains(at_ms));
    groupscope_sorted::sort_by(&mut crests, |a, b| a.0.cmp(&b.0));
    crests.dedup_by(|later, kept| {
        let is_same = later.0 == kept.0;
        kept.1 = kept.1.saturating_add(if is_same { later.1 } else { 0 });
        is_same
    });
    groupscope_sorted::sort_by(&mut crests, |a, b| b.1.cmp(&a.1));
    let mut times_ms: Vec<Millis> = crests.iter().take(room).map(|it| it.0).collect();
    // A part of a run is looked at when the whole is, so that the two agree.
    let samples = (room / 4).clamp(1, EVEN_SAMPLES) as u64;
    times_ms.extend((1..=samples).map(|nth| end_ms * nth / samples).filter(|&it| it > from_ms));
    times_ms.push(from_ms);
    groupscope_sorted::sort(&mut times_ms);
    (times_ms, crests.len() > room)
}

#[cfg(test)]
mod tests {
    #[test]
    fn without_room_for_all_it_keeps_the_heaviest_in_range_and_says_so() {
        let crests = vec![(5, 99), (20, 4), (30, 3), (30, 3), (40, 5)];
        assert_eq!(super::choose(crests.clone(), 10, 50, 3), (vec![10, 20, 30, 40, 50], false));
        assert_eq!(super::choose(crests, 10, 50, 1), (vec![10, 30, 50], true));
    }
}
