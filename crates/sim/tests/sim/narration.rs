//! The sentences say what the trace holds.

use groupscope_trace::{Cause, Weight, narrate};
use proptest::prelude::*;

use crate::support::{Run, run, scenario, seeded, stories, two_consumers};

/// The paragraphs of the steps with this title, from `from_ms` on.
fn told(run: &Run, title: &str, from_ms: u64) -> String {
    let trace = run.simulation.trace();
    let mut now = run.analysis.before(trace, 0);
    let all = (0..trace.steps.len())
        .map(|index| (trace.steps[index].at_ms, narrate(trace, index, &mut now)));
    let matching = all.filter(|(at_ms, told)| *at_ms >= from_ms && told.title == title);
    matching.map(|(_, told)| told.paragraph() + "\n").collect()
}

#[track_caller]
fn assert_says(text: &str, phrase: &str) {
    assert!(text.contains(phrase), "no {phrase:?} in:\n{text}");
}

#[test]
fn a_join_says_whom_it_waits_for_and_for_how_long() {
    let run = two_consumers("20s", "", &["at = '10s', start = 'c'"]);
    let joins = told(&run, "JoinGroup request v9", 10_000);
    assert_says(&joins, "until a and b have joined too, for at most 15 s");
    assert_says(&joins, "until b has joined too");
    assert_says(&joins, "generation 2 begins with 3 members");
    assert_says(&told(&run, "SyncGroup request v5", 10_000), "a gets orders 0, 1");
}

#[test]
fn a_split_vote_gives_its_tally() {
    let strategy = "partition.assignment.strategy = 'roundrobin,range'";
    let run = two_consumers(
        "20s",
        strategy,
        &["at = '2s', start = 'c', partition.assignment.strategy = 'range,roundrobin'"],
    );
    let ending = told(&run, "The join phase ends", 0);
    assert_says(&ending, "2 for roundrobin");
    assert_says(&ending, "so roundrobin wins");
}

#[test]
fn a_restarted_consumer_is_told_apart_from_its_dead_predecessor() {
    let run = two_consumers("40s", "", &["at = '10s', kill = 'b'", "at = '11s', start = 'b'"]);
    assert_says(&told(&run, "JoinGroup request v9", 11_000), "until the old b has joined too");
    assert_eq!(run.summary.rebalances[1].laggard().as_deref(), Some("the old b"));
}

#[test]
fn the_rebalance_timeout_is_the_groups_and_not_the_absent_members() {
    let events = ["at = '9s', stall = 'b', for = '1m'", "at = '10s', start = 'c'"];
    let run = two_consumers("40s", "api_versions.JoinGroup = 0", &events);
    // Version 0 has no rebalance timeout, so the session's 10 s applies, not the poll limit's 15 s.
    let ending = told(&run, "The rebalance timeout runs out", 0);
    assert_says(&ending, "timeout in the group (10 s)");
    assert_says(&ending, "Everyone who is left has joined");
}

#[test]
fn a_static_member_that_misses_its_poll_is_not_said_to_leave() {
    let run = two_consumers(
        "50s",
        "",
        &[
            "at = '2s', start = 'c', group.instance.id = 'pod'",
            "at = '10s', stall = 'c', for = '30s'",
        ],
    );
    let missed = told(&run, "c misses its poll interval", 0);
    assert_says(&missed, "sends no LeaveGroup");
    assert!(!missed.contains("free its partitions"), "{missed}");
}

#[test]
fn a_commit_without_a_generation_is_not_said_to_have_one() {
    let commits = told(
        &two_consumers("20s", "api_versions.OffsetCommit = 0", &[]),
        "OffsetCommit request v0",
        0,
    );
    assert!(!commits.is_empty() && !commits.contains("generation"), "{commits}");
}

#[test]
fn only_the_first_cooperative_round_is_said_to_withhold_partitions() {
    let run = two_consumers(
        "20s",
        "partition.assignment.strategy = 'cooperative-sticky'",
        &["at = '10s', start = 'c'"],
    );
    assert_says(&told(&run, "SyncGroup request v5", 10_000), "Nobody gets orders 4, 5 yet");
    let second = told(&run, "SyncGroup request v5", 13_000);
    assert!(second.contains("c gets orders 4, 5.") && !second.contains("Nobody"), "{second}");
}

fn hazard(name: &str) -> String {
    let path = format!("{}/../hunt/hazards/{name}.toml", env!("CARGO_MANIFEST_DIR"));
    std::fs::read_to_string(path).unwrap()
}

#[test]
fn a_fenced_member_is_told_who_holds_its_instance_id() {
    let moved = told(&run(&hazard("move-forgets-static-id")), "JoinGroup response v9", 20_200);
    assert_says(&moved, "held by the old a: the group was loaded without the new id");
    assert!(!moved.contains("newer"), "{moved}");

    let twins = [
        "at = '2s', start = 'c', group.instance.id = 'pod'",
        "at = '15s', start = 'd', group.instance.id = 'pod'",
    ];
    let fenced = told(&two_consumers("30s", "", &twins), "Heartbeat response v4", 15_000);
    assert_says(&fenced, "held by d, and two consumers cannot share one");
    assert!(!fenced.contains("loaded"), "{fenced}");
}

#[test]
fn one_change_of_subscription_is_the_cause_of_one_rebalance() {
    // Before version 8 a JoinGroup gives no reason.
    for version in [5, 9] {
        let text = hazard("sticky-never-settles") + &format!("api_versions.JoinGroup = {version}");
        let run = run(&text);
        let causes = run.causes();
        assert_eq!(causes[1], (Cause::SubscriptionChanged, "b"));
        assert_eq!(causes[2..], [(Cause::AssignmentRefused, "b"); 8]);
        let shares = told(&run, "SyncGroup response v5", 30_000);
        assert_says(&shares, "refuses any share with a topic that it does not subscribe to");
        assert_says(&shares, "still claims whatever it last accepted");
        assert!(!shares.contains("has changed"), "{shares}");
    }
}

#[test]
fn growth_promises_no_rebalance() {
    for (name, title) in [
        ("leader-ignores-growth", "audit grows to 2 partitions"),
        ("static-leader-misses-growth", "orders grows to 5 partitions"),
    ] {
        let run = run(&hazard(name));
        assert_eq!(run.causes(), []);
        let growth = told(&run, title, 0);
        assert_says(&growth, "unless a consumer sees the count change");
        assert_says(&growth, "Java asks only as leader");
    }
}

#[test]
fn a_static_return_says_what_it_leaves_unread_only_in_a_stable_group() {
    let phrase = "Nobody checks that the old assignment still covers every partition";
    for name in ["static-changes-topics", "static-skips-round", "static-leader-misses-growth"] {
        assert_says(&told(&run(&hazard(name)), "JoinGroup request v9", 11_000), phrase);
    }
    let rebalancing = told(&run(&hazard("move-forgets-static-id")), "JoinGroup request v9", 0);
    assert!(rebalancing.contains("takes over its place") && !rebalancing.contains(phrase));
}

proptest! {
    #![proptest_config(seeded(150))]

    #[test]
    fn every_step_that_can_be_shown_has_words((consumer, events) in stories()) {
        let run = run(&scenario("100s", &consumer, &events));
        let trace = run.simulation.trace();
        let mut now = run.analysis.before(trace, 0);
        for (index, weight) in run.analysis.weights().iter().enumerate() {
            let told = narrate(trace, index, &mut now);
            let is_told = !told.title.is_empty() && told.paragraph().ends_with('.');
            prop_assert!(is_told || *weight == Weight::Silent, "{:?}", trace.steps[index]);
            prop_assert!(!format!("{told:?}").contains("\\u{f"), "a name was left unspelled: {told:?}");
        }
        prop_assert_eq!(run.analysis.latest(), &now);
    }
}
