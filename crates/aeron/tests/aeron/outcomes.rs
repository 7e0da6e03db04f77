//! Figures that can be worked out on paper: 100 messages a second, dealt in turn over three shards.

use groupscope_aeron::Scheme::{Broadcast, Coordinated, Replicated, Static};
use groupscope_aeron::{Fate, Outcome, Report};

use crate::outcome;

/// Message `n` is sent at `n` × 10 ms, and b has those that leave 1 when divided by 3.
fn run(settings: &str, events: &str) -> Report {
    crate::run(
        &format!(
            "duration = \"30s\"\n{settings}\n[stream]\nshards = 3\ndeal = \"round-robin\"\nmessages = 2700"
        ),
        events,
    )
}

fn of_b(numbers: std::ops::Range<u32>) -> u32 {
    numbers.filter(|it| it % 3 == 1).count() as u32
}

fn kinds(outcome: &Outcome) -> Vec<&str> {
    outcome.moments.iter().map(|it| it.kind).collect()
}

#[test]
fn without_failures_only_broadcast_repeats() {
    let report = run("", "");
    for (scheme, duplicates) in [(Broadcast, 5400), (Static, 0), (Coordinated, 0), (Replicated, 0)]
    {
        let it = outcome(&report, scheme);
        assert_eq!(
            (it.processed, it.duplicates, it.out_of_order, it.stalled_ms),
            (2700, duplicates, 0, 0),
            "{scheme:?}"
        );
    }
}

#[test]
fn a_kill_repeats_what_came_after_the_last_save() {
    let report = run("", "9.5s kill b; 20s start b");
    let (fixed, dealt) = (outcome(&report, Static), outcome(&report, Coordinated));
    assert_eq!((fixed.duplicates, fixed.lost, fixed.stalled_ms), (of_b(801..950), 0, 10_500));
    assert_eq!((dealt.duplicates, dealt.lost, dealt.processed), (of_b(801..950), 0, 2700));
    // The session of 6 s counts from a heartbeat, and the others hear of its end by one. Then b joins.
    assert!((5000..8100).contains(&dealt.stalled_ms), "{}", dealt.stalled_ms);
    assert_eq!(outcome(&report, Broadcast).duplicates, 5400 - 1050);
}

#[test]
fn without_archive_a_saved_position_is_of_no_use() {
    let report = run("archive = false", "9.5s kill b; 20s start b");
    let (fixed, dealt) = (outcome(&report, Static), outcome(&report, Coordinated));
    assert_eq!((fixed.duplicates, fixed.lost), (0, of_b(950..2000)));
    assert!(
        dealt.duplicates == 0 && (of_b(950..1450)..fixed.lost).contains(&dealt.lost),
        "{}",
        dealt.lost
    );
    assert!(report.plays[Replicated as usize].outcome.is_err());
}

#[test]
fn what_a_dead_workers_file_can_still_reach_is_waiting_and_not_lost() {
    let [with, without] = ["archive = true", "archive = false"].map(|it| run(it, "10s kill b"));
    let figures = |report| (outcome(report, Static).waiting, outcome(report, Static).lost);
    assert_eq!([figures(&with), figures(&without)], [(of_b(1000..2700), 0), (0, of_b(1000..2700))]);
    assert_eq!(outcome(&with, Static).longest_wait_ms, 20_000);
}

#[test]
fn a_clean_stop_and_a_new_worker_repeat_nothing() {
    let report = run("", "5.5s stop b; 9.3s start b; 15.7s start a2");
    for scheme in [Static, Coordinated, Replicated] {
        assert_eq!(
            (outcome(&report, scheme).duplicates, outcome(&report, scheme).processed),
            (0, 2700)
        );
    }
    assert!(outcome(&report, Static).adding.ends_with("a2 processed nothing."));
    assert!(outcome(&report, Coordinated).adding.ends_with("messages of shard 1."));
}

#[test]
fn a_frozen_workers_commit_is_fenced() {
    let report = run("", "9s pause b 9s");
    let dealt = outcome(&report, Coordinated);
    let fenced = dealt.moments.iter().find(|it| it.kind == "fenced").unwrap();
    assert!(fenced.text.contains("b's stale commit with UNKNOWN_MEMBER_ID"), "{}", fenced.text);
    // Had the commit been stored, the next rebalance would repeat seconds more. It works for 2 ms before it hears.
    assert!(
        (of_b(801..900)..=of_b(801..900) + 3).contains(&dealt.duplicates),
        "{}",
        dealt.duplicates
    );
    assert_eq!(outcome(&report, Static).duplicates, 0);
}

#[test]
fn progress_names_its_recording_over_a_publishers_restart() {
    let report =
        run("", "9.5s kill b; 12s restart publisher; 20s start b; 24.5s kill b; 25s start b");
    assert_eq!(
        (outcome(&report, Static).duplicates, outcome(&report, Static).processed),
        (of_b(801..950) + of_b(2401..2450), 2700)
    );
}

#[test]
fn losing_the_leader_costs_its_timeout_and_an_election_and_losing_a_follower_nothing() {
    for (events, stalled_ms) in
        [("5s kill a", 11_000), ("5s stop a", 1000), ("5s pause a 3s", 3000), ("5s kill c", 0)]
    {
        let report = run("", events);
        let log = outcome(&report, Replicated);
        assert_eq!(
            (log.stalled_ms, log.processed, log.duplicates, log.out_of_order),
            (stalled_ms, 2700, 0, 0),
            "{events}"
        );
    }
}

#[test]
fn a_former_leaders_replay_repeats_its_effects() {
    let report = run("cluster.deduplicate = false", "12s kill c; 15s kill a; 20s start a");
    let log = outcome(&report, Replicated);
    assert_eq!(kinds(log), ["kill", "kill", "start", "replay", "election", "elected"]);
    // Its snapshot is from 10 s.
    assert_eq!((log.stalled_ms, log.duplicates, log.processed), (11_000, 500, 2700));
    assert_eq!(
        [999, 1000, 1499, 1500].map(|it| log.fate(it)),
        [Fate::Once, Fate::Repeated, Fate::Repeated, Fate::Late]
    );
}

#[test]
fn followers_stop_the_log_only_together_and_their_replay_repeats_nothing() {
    let report = run("cluster.deduplicate = false", "12s kill c; 15s kill b; 20s start b");
    let log = outcome(&report, Replicated);
    assert_eq!(
        kinds(log),
        ["kill", "kill", "no_majority", "start", "replay", "election", "elected"]
    );
    assert_eq!((log.stalled_ms, log.duplicates, log.processed), (6000, 0, 2700));
}

#[test]
fn one_busy_shard_is_enough_to_hold_a_real_publisher_back() {
    let caveats = |keys| {
        crate::run(
            &format!("stream = {{ keys = {keys}, shards = 32, payload = 1000 }}"),
            "1s pause a 9s",
        )
        .caveats()
        .iter()
        .any(|it| it.contains("holds its publisher back"))
    };
    assert_eq!([caveats(1), caveats(1000)], [true, false]);
}

#[test]
fn dead_nodes_hold_no_election() {
    let report = run("", "5s kill a; 5s kill b; 5s kill c");
    assert_eq!(kinds(outcome(&report, Replicated)), ["kill", "kill", "kill", "no_majority"]);
}

#[test]
fn the_wait_of_a_group_that_was_empty_is_told() {
    let report = run("", "5s stop a; 5s stop b; 5s stop c; 15s start a");
    let moments = &outcome(&report, Coordinated).moments;
    let wait = moments.iter().find(|it| it.kind == "initial_delay").unwrap();
    assert_eq!(wait.text, "The group was empty, so the coordinator waits 3 s for more workers.");
}

#[test]
fn an_idle_worker_takes_its_first_message_at_once() {
    assert_eq!(outcome(&run("worker.speed = 100", ""), Static).longest_wait_ms, 0);
}

#[test]
fn a_slow_worker_falls_behind_at_its_speed() {
    let report = run("worker.speed = 20", "");
    assert_eq!(outcome(&report, Static).processed, 3 * 20 * 30);
    assert_eq!(outcome(&report, Broadcast).lost, 0);
}
