//! What must hold under any failures, checked against a count made from the receipts alone.

use std::collections::HashMap;

use groupscope_aeron::{Deal, Fate, Outcome, Report, Scheme};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

/// Each step waits, and then does to a worker what it can take. All run again in the end.
fn story(steps: &[(u32, usize, u32)]) -> String {
    let (mut at_ms, mut events) = (0, String::new());
    let mut awake_from_ms = [Some(0), Some(0), Some(0), None];
    for &(wait_ms, worker, choice) in steps {
        at_ms += wait_ms;
        let name = ["a", "b", "c", "d"][worker];
        let (event, next) = match (awake_from_ms[worker], choice % 3) {
            (None, _) => (format!("start {name}"), Some(at_ms)),
            (Some(awake_ms), _) if awake_ms > at_ms => ("restart publisher".into(), Some(awake_ms)),
            (_, 0) => (format!("kill {name}"), None),
            (_, 1) => (format!("stop {name}"), None),
            _ => (format!("pause {name} {choice}ms"), Some(at_ms + choice)),
        };
        awake_from_ms[worker] = next;
        events += &format!("{at_ms}ms {event};");
    }
    for (name, _) in ["a", "b", "c", "d"].iter().zip(awake_from_ms).filter(|it| it.1.is_none()) {
        events += &format!("{at_ms}ms start {name};");
    }
    events
}

fn recount(report: &Report, outcome: &Outcome) {
    let messages = &report.stream.messages;
    let firsts: Vec<_> = (0..messages.len()).map(|it| outcome.receipts(it).next()).collect();
    let receipts: usize = (0..messages.len()).map(|it| outcome.receipts(it).count()).sum();
    assert_eq!(outcome.processed as usize, firsts.iter().flatten().count());
    assert_eq!((outcome.processed + outcome.duplicates) as usize, receipts);
    let (mut earliest_later_ms, mut overtaken, mut tied) = (HashMap::new(), 0, 0);
    for (message, first) in messages.iter().zip(firsts).rev() {
        let Some(first) = first else { continue };
        assert!(first.at_ms >= message.sent_ms);
        let later_ms = earliest_later_ms.entry(message.key).or_insert(u32::MAX);
        overtaken += u32::from(*later_ms < first.at_ms);
        tied += u32::from(*later_ms == first.at_ms);
        *later_ms = first.at_ms.min(*later_ms);
    }
    assert!((overtaken..=overtaken + tied).contains(&outcome.out_of_order));
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 150, rng_seed: RngSeed::Fixed(9), failure_persistence: None, ..Default::default() })]

    #[test]
    fn with_archive_every_scheme_but_broadcast_heals_and_loses_nothing(
        steps in prop::collection::vec((prop_oneof![0..5_u32, 0..1500_u32], 0..4_usize, 1..3000_u32), 0..8),
        (has_archive, deal, shards) in (any::<bool>(), prop::sample::select(&Deal::NAMES), 1..8),
    ) {
        let settings = format!(
            "duration = \"20s\"\narchive = {has_archive}\nworker.session_timeout = \"1s\"\nworker.save_interval = \"700ms\"\n\
             cluster.leader_timeout = \"1s\"\nstream = {{ deal = \"{deal}\", shards = {shards}, messages = 1200, keys = 9 }}"
        );
        let report = crate::run(&settings, &story(&steps));
        for (scheme, outcome) in report.plays.iter().filter_map(|it| Some((it.scheme, it.outcome.as_ref().ok()?))) {
            recount(&report, outcome);
            prop_assert_eq!(outcome.waiting, 0, "{:?}", scheme);
            if has_archive && scheme != Scheme::Broadcast {
                prop_assert_eq!(outcome.processed, 1200, "{:?}", scheme);
                prop_assert!(outcome.out_of_order == 0 || (deal != "key" && scheme != Scheme::Replicated), "{:?}", scheme);
            }
            if scheme == Scheme::Replicated || (scheme == Scheme::Static && !has_archive) {
                prop_assert_eq!(outcome.duplicates, 0, "{:?}", scheme);
            }
            let shows_a_loss = (0..shards as usize).flat_map(|it| report.bands(outcome, it)).any(|it| it.fate == Fate::Lost);
            prop_assert_eq!(shows_a_loss, outcome.lost > 0);
        }
    }
}
