//! The closed form of one reading against the oracle.

use groupscope_events::{Pace, Rate, Reading, Source, Supply};
use proptest::prelude::*;

use super::oracle::{Loop, end_offset};
use crate::support::seeded;

const FROM_MS: u64 = 3000;

fn source(rate: u64, since_ms: u64, behind: &[u64]) -> Source {
    let supply = Supply::new(Rate(rate), since_ms);
    let starts = behind.iter().map(|behind| end_offset(supply, FROM_MS).saturating_sub(*behind));
    Source::new("t", supply, (0..).zip(starts).collect())
}

/// Loads from light to double, with many at or beside the limit, where the shortcuts differ most.
fn readings() -> impl Strategy<Value = Reading> {
    let rate = prop_oneof![
        prop::sample::select(&[1, 5, 20, 50, 125, 500, 2000]).prop_map(|it: u64| it * 1_000_000),
        200_000..300_000_000u64
    ];
    let behind = prop::collection::vec(prop_oneof![Just(0), 0..300u64], 1..4);
    let sources = prop::collection::vec((rate, 0..FROM_MS, behind), 1..4);
    let permille = prop_oneof![Just(1000), 990..1010u64, 0..2000u64];
    let batch = prop::sample::select(&[1, 2, 7, 500]);
    (sources, permille, batch, 0..1000u64).prop_map(|(sources, permille, batch, late_us)| {
        let total: u64 = sources.iter().map(|(rate, _, behind)| rate * behind.len() as u64).sum();
        let sources =
            sources.iter().map(|(rate, since_ms, behind)| source(*rate, *since_ms, behind));
        let process_us = permille * 1_000_000_000 / total;
        Reading::new(FROM_MS * 1000 + late_us, process_us, batch, sources.collect())
    })
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn every_moment_is_the_oracles(reading in readings(), gaps_ms in prop::collection::vec(prop_oneof![0..3u64, 0..3000u64], 6)) {
        let (mut oracle, mut pace) = (Loop::new(&reading), Pace::new(reading.clone()));
        let (mut at_ms, mut fuel) = (FROM_MS, u64::MAX);
        for gap_ms in gaps_ms {
            at_ms += gap_ms;
            oracle.run(at_ms, &mut |_, _| {});
            let moment = pace.advance(at_ms, &mut fuel).unwrap();
            prop_assert_eq!(Some(moment), Pace::new(reading.clone()).advance(at_ms, &mut fuel));
            let found = [moment.polled, moment.processed, moment.taken].map(|it| pace.offsets(it, at_ms));
            for (index, lane) in oracle.lanes.iter().enumerate() {
                prop_assert_eq!(found.each_ref().map(|it| it[index]), [lane.polled, lane.processed, lane.taken]);
            }
            prop_assert_eq!(moment.busy_until_ms.is_none(), oracle.is_polling());
            prop_assert!(reading.process_us == 0 || moment.poll_us == oracle.last_poll_us);
        }
    }
}

#[test]
fn a_day_of_reading_takes_little_work_at_any_load() {
    let per_second = |records: u64| records * Rate::ONE_A_SECOND.0;
    for (rate, process_us, batch) in [
        (per_second(250_000), 1, 500),
        (per_second(1_000_000), 1000, 1),
        (per_second(250), 1000, 1),
        (per_second(249), 1000, 500),
        (123_456_789, 1000, 500),
    ] {
        let sources = vec![source(rate, FROM_MS, &[0; 4])];
        let mut pace = Pace::new(Reading::new(FROM_MS * 1000, process_us, batch, sources));
        let moment = pace.advance(FROM_MS + 86_400_000, &mut 5000).expect("enough fuel");
        let most = (rate * 4 * 86_400 / per_second(1)).min(86_400_000_000 / process_us);
        assert!((most - 1000..=most).contains(&moment.processed), "{rate}: {moment:?}");
    }
}
