//! Situations whose outcome is known from public reports, or can be worked out on paper.

use groupscope_events::Rate;
use groupscope_sim::Simulation;
use groupscope_trace::file::Saved;
use groupscope_trace::{Analysis, ClientId, CommitOutcome, Flow, Process, Summary, Trace};
use groupscope_wire::ErrorCode;

use super::play;
use crate::support::Run;

const A: &str = "at = '0s', start = 'a'";
const B: &str = "at = '0s', start = 'b'";
const LATE_B: &str = "at = '20s', start = 'b'";
const COOPERATIVE: &str = "partition.assignment.strategy = 'cooperative-sticky'";

fn orders(partitions: u32, rate: &str) -> String {
    format!("orders = {{ partitions = {partitions}, rate = {rate} }}")
}

fn flow(run: &Run) -> Flow {
    Flow::new(run.simulation.trace(), Simulation::GROUP)
}

fn process_of_a(run: &Run) -> Process {
    run.analysis.latest().consumers[&ClientId(0)].process
}

#[test]
fn a_million_records_or_a_thousand_polls_a_second_take_no_more_steps_than_one() {
    for commit in ["auto", "sync", "async", "before"] {
        let steps = |rate: &str, work: &str| {
            let consumer = format!("commit = '{commit}'\nauto.offset.reset = 'earliest'\n{work}");
            play("10m", &orders(1, rate), &consumer, &[A]).simulation.trace().steps.len()
        };
        let one = steps("1", "process_time = '1ms'");
        for (rate, work) in [
            ("1000000", "process_time = '1us'"),
            ("1000000", "process_time = '1ms'"),
            ("1000", "process_time = '1ms'\nmax.poll.records = 1"),
        ] {
            // The first second's commits depend on when it joined.
            assert!(
                steps(rate, work) <= one + 8,
                "{commit} {rate} {work}: {} > {one}",
                steps(rate, work)
            );
        }
    }
}

#[test]
fn lag_grows_by_what_arrives_less_what_is_processed() {
    let run = play("2m", &orders(2, "100"), "process_time = '10ms'\nmax.poll.records = 10", &[A]);
    let lags = flow(&run).lag_series(&run.analysis, &[20_000, 120_000]).unwrap();
    assert_eq!(lags[1].processing - lags[0].processing, 100 * (200 - 100));
    assert!((1..=520).contains(&(lags[1].commits - lags[1].processing)));
    assert_eq!(
        flow(&run).consumer_lag_series(&run.analysis, ClientId(0), &[120_000]).unwrap(),
        lags[1..]
    );
    assert_eq!(
        (run.records().loads[0].busy_percent, run.records().peak_lag.processing),
        (200, lags[1].processing)
    );
    assert_eq!(run.summary.totals.unread_partition_ms, Some(0));
}

#[test]
fn a_kill_or_a_cut_costs_one_batch_however_many_commits_were_folded() {
    for fault in ["kill = 'a'", "disconnect = 'a', for = '2m'"] {
        for (commit, kind) in [("sync", 0), ("async", 0), ("before", 1)] {
            let consumer =
                format!("commit = '{commit}'\nprocess_time = '3ms'\nmax.poll.records = 5");
            let events = [A, &format!("at = '10700ms', {fault}"), LATE_B];
            let totals = play("90s", &orders(1, "1000"), &consumer, &events).summary.totals;
            let costs = [totals.duplicates.unwrap(), totals.lost.unwrap()];
            assert!(costs[kind] <= 5 && costs[1 - kind] == 0, "{fault} {commit}: {costs:?}");
        }
    }
}

#[test]
fn an_eager_rebalance_repeats_nothing_under_any_commit_mode() {
    for client in ["java", "librdkafka", "kafkajs", "sarama"] {
        for commit in ["auto", "sync", "async", "before"] {
            let consumer =
                format!("client = '{client}'\ncommit = '{commit}'\nprocess_time = '2ms'");
            let run =
                play("1m", &orders(4, "100"), &consumer, &[A, LATE_B, "at = '40s', stop = 'a'"]);
            assert_eq!((run.records().duplicates, run.records().lost), (0, 0), "{client} {commit}");
            assert!(run.records().lag.processing <= 8, "{client} {commit}");
        }
    }
}

#[test]
fn a_reset_to_latest_loses_what_came_before_a_first_commit() {
    // `a` reads from 30 to 50, and `b` starts at 630.
    let events = [A, "at = '5s', kill = 'a'", "at = '60s', start = 'b'"];
    let run = play("2m", &orders(1, "10"), "", &events);
    assert_eq!(
        (run.records().skipped_at_start, run.records().lost, run.records().lost_by_reset),
        (30, 580, 580)
    );
    let run = play("2m", &orders(1, "10"), "auto.offset.reset = 'earliest'", &events);
    assert_eq!((run.records().duplicates, run.records().lost), (50, 0));
}

#[test]
fn a_reset_to_latest_loses_the_head_of_a_new_partition() {
    let events = [A, "at = '10s', grow = 'orders', partitions = 2"];
    let run = play("1m", &orders(1, "1"), "metadata.max.age.ms = 30000", &events);
    assert_eq!((run.records().lost, run.records().lost_by_reset), (20, 20));
}

#[test]
fn even_counts_can_be_uneven_loads() {
    let topics = "big = { partitions = 2, rate = 10 }\nsmall = { partitions = 2, rate = 1 }";
    let events =
        ["at = '0s', start = 'a', topics = ['big']", "at = '0s', start = 'b', topics = ['small']"];
    let run = play("20s", topics, "", &events);
    let rates: Vec<String> = run.records().loads.iter().map(|it| it.rate.to_string()).collect();
    assert_eq!((rates.join(" "), run.records().load_spread), ("20 2".into(), Rate(18_000_000)));
}

#[test]
fn a_batch_holds_up_a_rebalance_until_it_ends() {
    let consumer = "process_time = '50s'\nmax.poll.records = 1\nauto.offset.reset = 'earliest'";
    let run = play("1m", &orders(2, "1"), consumer, &[A, LATE_B]);
    let row = &run.summary.rebalances[1];
    assert_eq!((row.waited_for.as_deref(), row.joined_ms.unwrap() / 1000), (Some("a"), 53));
}

#[test]
fn a_group_is_not_stuck_before_the_record_exists() {
    let consumer = "commit = 'sync'\nprocess_time = '420s'\nauto.offset.reset = 'earliest'";
    let run = play("40m", &orders(1, "0.002"), consumer, &[A, B]);
    assert_eq!(run.records().no_progress.as_ref().unwrap().since_ms, 500_000);
}

#[test]
fn one_slow_record_goes_round_for_ever_unless_the_limit_exceeds_it() {
    for protocol in ["classic", "consumer"] {
        let play = |limit_ms: u32| {
            let consumer = format!(
                "group.protocol = '{protocol}'\ncommit = 'sync'\nprocess_time = '420s'\nmax.poll.records = 1\n\
                 auto.offset.reset = 'earliest'\nmax.poll.interval.ms = {limit_ms}"
            );
            play("30m", &orders(1, "1"), &consumer, &[A, B])
        };
        let run = play(300_000);
        let verdict = run.records().no_progress.as_ref().expect(protocol);
        assert!(
            verdict.redeliveries >= 3 && verdict.describe().starts_with("No progress on orders 0"),
            "{verdict:?}"
        );
        assert_eq!(run.summary.commits.accepted, 0);
        assert!(run.summary.commits.withheld >= 3 && run.records().duplicates >= 2);
        let run = play(500_000);
        assert_eq!(
            (&run.records().no_progress, run.records().processed, run.records().duplicates),
            (&None, 4, 0)
        );
    }
}

#[test]
fn librdkafka_rejoins_after_a_missed_poll_unless_the_error_ends_the_application() {
    for (on_error, process, generations) in
        [("continue", Process::Running, 2), ("die", Process::Failed, 1)]
    {
        let consumer =
            format!("client = 'librdkafka'\nprocess_time = '320s'\non_error = '{on_error}'");
        let run = play("6m", &orders(1, "1"), &consumer, &[A]);
        assert_eq!((process_of_a(&run), run.summary.rebalances.len()), (process, generations));
    }
}

#[test]
fn librdkafka_keeps_its_partitions_when_a_commit_meets_the_next_generation() {
    let consumer =
        format!("client = 'librdkafka'\n{COOPERATIVE}\ncommit = 'async'\nprocess_time = '1ms'");
    let run = play("1m", &orders(12, "50"), &consumer, &[A, LATE_B, "at = '40s', start = 'c'"]);
    let flow = flow(&run);
    let illegal = CommitOutcome::Refused(ErrorCode::ILLEGAL_GENERATION);
    let refused = flow.commits().iter().find(|it| it.outcome == illegal).unwrap();
    assert_eq!(refused.held, refused.sent.map(|sent| sent + 1));
    assert!(
        refused
            .describe()
            .contains(&format!("the broker held {}: 22 ILLEGAL_GENERATION", refused.held.unwrap()))
    );
    assert_eq!((run.summary.rebalances.len(), run.summary.totals.moved), (5, Some(10)));
}

#[test]
fn java_dies_on_a_commit_during_a_cooperative_rebalance_but_not_an_eager_one() {
    for (settings, process) in [
        ("on_error = 'die'\npartition.assignment.strategy = 'sticky'", Process::Running),
        (&format!("on_error = 'die'\n{COOPERATIVE}"), Process::Failed),
        (COOPERATIVE, Process::Running),
    ] {
        let consumer = format!("commit = 'sync'\nprocess_time = '10ms'\n{settings}");
        let run = play("40s", &orders(2, "50"), &consumer, &[A, LATE_B]);
        assert_eq!(process_of_a(&run), process, "{settings}");
        assert!(process == Process::Failed || run.owners() == "a: orders 0 | b: orders 1");
    }
}

#[test]
fn a_long_batch_costs_kafkajs_its_session_unless_the_handler_heartbeats() {
    for (extra, expires) in [
        ("client = 'kafkajs'", true),
        ("client = 'kafkajs'\nheartbeat_in_handler = true", false),
        ("", false),
    ] {
        let consumer = format!("process_time = '2s'\n{extra}");
        let run = play("170s", &orders(20, "0.01"), &consumer, &[A]);
        let was_refused = run.error_codes("a").contains(&ErrorCode::UNKNOWN_MEMBER_ID.0);
        assert_eq!(was_refused, expires, "{extra}");
    }
}

#[test]
fn a_commit_under_kip_848_is_set_beside_the_member_epoch() {
    let run = play("1m", &orders(2, "5"), "group.protocol = 'consumer'", &[A, LATE_B]);
    let last = *flow(&run).commits().last().unwrap();
    let epoch = run.analysis.latest().generation;
    assert_eq!(last.describe(), format!("sent epoch {epoch}, the broker held {epoch}: accepted"));
    assert!(run.records().lag.commits <= 2 * 5 * 5);
}

#[test]
fn a_file_keeps_the_commits_and_leaves_the_records_out() {
    let run = play(
        "1m",
        &orders(2, "5"),
        "process_time = '30ms'",
        &[A, "at = '12s', kill = 'a'", LATE_B],
    );
    let summarize = |trace: &Trace| Summary::new(trace, &Analysis::new(trace, Simulation::GROUP));
    let saved = Saved { trace: run.simulation.trace().clone(), ..Saved::default() };
    let summary = summarize(&Saved::read(&saved.write()).unwrap().trace);
    assert_eq!(summary.rebalances, run.summary.rebalances);
    assert_eq!(
        (summary.records, summary.totals.lost, summary.commits),
        (None, None, run.summary.commits)
    );
}

#[test]
fn wrong_values_say_what_would_do() {
    for (line, message) in [
        ("commit = 'later'", "`commit` takes auto, sync, async or before, not `later`"),
        ("on_error = 'retry'", "`on_error` takes continue or die, not `retry`"),
        ("process_time = '5ns'", "whole microseconds"),
    ] {
        let text = crate::support::scenario("1m", line, &[A]);
        let problem = groupscope_sim::Scenario::parse(&text).unwrap_err().to_string();
        assert!(problem.contains(message), "{problem}");
    }
}

#[test]
fn java_repeats_what_it_reads_during_a_cooperative_join() {
    let duplicates = |strategy: &str| {
        let consumer =
            format!("process_time = '1ms'\npartition.assignment.strategy = '{strategy}'");
        let events = [A, "at = '10s', start = 'b'", "at = '25s', start = 'c'"];
        play("45s", &orders(6, "100"), &consumer, &events).records().duplicates
    };
    assert_eq!((duplicates("range"), duplicates("cooperative-sticky") > 0), (0, true));
}

#[test]
fn reading_at_almost_full_load_counts_against_the_budget() {
    let slices = |rate: &str| {
        let text = format!(
            "version = 1\nduration = '5m'\nevents = [{{ {A} }}]\nconsumer.process_time = '1ms'\ntopics.{}",
            orders(1, rate)
        );
        let mut simulation = Simulation::new(groupscope_sim::Scenario::parse(&text).unwrap());
        let mut advance = || simulation.advance(100).map(|()| simulation.is_finished());
        (1..).find(|_| advance().unwrap()).unwrap()
    };
    assert!(slices("999.9999") > 2 * slices("10"));
}

#[test]
fn the_load_spread_is_right_where_each_load_is_too_high_to_hold() {
    let run = play("7s", &orders(37_001, "1000000000"), "", &[A, B]);
    assert_eq!(run.records().load_spread.to_string(), "1000000000");
}
