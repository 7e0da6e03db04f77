//! One scenario gives one trace, however it is reached.

use groupscope_events::MemberEvent;
use groupscope_sim::{Scenario, Simulation};
use groupscope_trace::{Analysis, Change, Holder};
use proptest::prelude::*;

use crate::support::{run, scenario, seeded, stories};

const EVERY_EVENT: &str = include_str!("../../../../tests/scenarios/every-event.toml");
/// The wasm tests compare their own run with the same file.
const HASH: &str = include_str!("../../../../tests/scenarios/every-event.hash");

#[test]
fn the_hash_is_the_recorded_one_before_and_after_any_rewind() {
    let mut simulation = run(EVERY_EVENT).simulation;
    let whole = simulation.trace().clone();
    assert_eq!(whole.hash(), HASH.trim());
    for to_ms in [299_999, 231_000, 190_500, 100_000, 45_000, 30_000, 6009, 0] {
        simulation.rewind(to_ms).unwrap();
        assert_eq!(simulation.trace().steps, whole.steps[..=whole.step_at(to_ms)]);
        simulation.advance(usize::MAX).unwrap();
        assert_eq!(simulation.trace().hash(), HASH.trim());
    }
}

#[test]
fn another_seed_gives_another_hash() {
    let reseeded = run(&EVERY_EVENT.replace("seed = 7", "seed = 8"));
    assert_ne!(reseeded.simulation.trace().hash(), HASH.trim());
}

#[test]
fn slices_give_the_same_trace_and_analysis_as_one_go() {
    let whole = run(EVERY_EVENT);
    let mut sliced = Simulation::new(Scenario::parse(EVERY_EVENT).unwrap());
    let mut analysis = Analysis::new(sliced.trace(), Simulation::GROUP);
    while !sliced.is_finished() {
        sliced.advance(7).unwrap();
        analysis.catch_up(sliced.trace());
    }
    assert_eq!(sliced.trace(), whole.simulation.trace());
    assert_eq!(sliced.summary(&analysis), whole.summary);
    assert_eq!(analysis.weights(), whole.analysis.weights());
}

#[test]
fn one_more_consumer_leaves_the_others_ids_alone() {
    let ids = |events: &[&str]| {
        run(&scenario("20s", "", events)).analysis.rebalances()[0].members.clone()
    };
    let two = ids(&["at = '0s', start = 'a'", "at = '1s', start = 'b'"]);
    let three =
        ids(&["at = '0s', start = 'z'", "at = '0s', start = 'a'", "at = '1s', start = 'b'"]);
    assert!(two.len() == 2 && two.iter().all(|id| three.contains(id)), "{two:?} in {three:?}");
}

#[test]
fn the_state_at_any_step_of_a_long_run_is_what_a_replay_gives() {
    let run = run(&EVERY_EVENT.replace("\"5m\"", "\"45m\""));
    let trace = run.simulation.trace();
    assert!(trace.steps.len() > 4096, "the run must span several checkpoints");
    let mut replayed = run.analysis.before(trace, 0);
    for (index, step) in trace.steps.iter().enumerate() {
        if index % 256 <= 1 || index % 97 == 0 {
            assert_eq!(run.analysis.before(trace, index), replayed);
        }
        replayed.apply(trace, step);
    }
    assert_eq!(run.analysis.latest(), &replayed);
}

proptest! {
    #![proptest_config(seeded(40))]

    #[test]
    fn unread_time_is_the_sum_over_the_lanes((consumer, events) in stories(), until_ms in 0..30_000u64) {
        let run = run(&scenario("70s", &consumer, &events));
        let ownership = run.analysis.ownership();
        let is_assignment = |it: &Change| matches!(it, Change::Member(_, MemberEvent::Assigned { .. }));
        let first = run.simulation.trace().steps.iter().find(|it| it.changes.iter().any(is_assignment));
        let unread_at = |at_ms| {
            let holders = ownership.lanes().filter_map(|lane| lane.2.iter().rfind(|it| it.from_ms <= at_ms));
            holders.filter(|it| matches!(it.holder, Holder::Nobody | Holder::Stuck(_))).count() as u64
        };
        let from_ms = first.map_or(until_ms, |step| step.at_ms);
        let expected: u64 = (from_ms..until_ms).map(unread_at).sum();
        prop_assert_eq!(ownership.unread_partition_ms(until_ms), expected);
    }

    #[test]
    fn a_fork_equals_a_fresh_run((consumer, events) in stories(), kept in 0..12usize, duration_s in 1..90u32) {
        let texts = [
            scenario("70s", &consumer, &events),
            scenario(&format!("{duration_s}s"), &consumer, &events[..kept.min(events.len())]),
        ];
        let mut simulation = run(&texts[0]).simulation;
        for text in texts.iter().rev() {
            simulation.fork(Scenario::parse(text).unwrap());
            simulation.advance(usize::MAX).unwrap();
            prop_assert!(simulation.trace() == run(text).simulation.trace(), "{text}");
        }
    }
}
