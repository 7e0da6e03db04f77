use groupscope_sim::{Judgement, Scenario, Simulation};
use groupscope_trace::Analysis;

use crate::support::run;

/// `b` joins at 10 s and is killed at 32 s. Range gives `a` partitions 0 and 1, and then all four.
fn text(rate: u32, duration: &str, expect: &str) -> String {
    let events =
        ["{ at = 0, start = 'a' }", "{ at = '10s', start = 'b' }", "{ at = '32s', kill = 'b' }"];
    let count = match duration {
        "1s" => 1,
        "11s" | "30s" => 2,
        _ => 3,
    };
    let events = events[..count].join(", ");
    format!(
        "version = 1\nduration = '{duration}'\ntopics.t = {{ partitions = 4, rate = {rate} }}\n\
         consumer.session.timeout.ms = 10000\n\
         events = [{events}]\n\
         [expect]\n{expect}"
    )
}

#[track_caller]
fn judge(text: &str) -> Judgement {
    let run = run(text);
    run.simulation.judge(&run.analysis).remove(0)
}

#[test]
fn a_limit_holds_at_the_measured_value_and_fails_just_below() {
    let summary = run(&text(10, "1m", "")).summary;
    let records = summary.records.unwrap();
    for (key, value, unit) in [
        ("max_rebalances", 3, ""),
        ("max_moved", 4, ""),
        ("max_unread", summary.totals.unread_partition_ms.unwrap(), "ms"),
        ("max_duplicates", records.duplicates, ""),
        ("max_lag", records.peak_lag.processing, ""),
    ] {
        let passes = |limit| judge(&text(10, "1m", &format!("{key} = '{limit}{unit}'"))).passed;
        assert!(passes(value) && !passes(value - 1), "{key}");
    }
}

#[test]
fn records_that_are_committed_first_are_lost_in_a_crash() {
    let passes = |commit: &str| {
        let text = format!(
            "version = 1\ntopics.t = {{ partitions = 1, rate = 100 }}\nexpect.max_lost = 0\n\
             consumer = {{ commit = '{commit}', process_time = '20ms' }}\n\
             events = [{{ at = 0, start = 'a' }}, {{ at = '20s', restart = 'a', how = 'kill' }}]"
        );
        judge(&text).passed
    };
    assert!(passes("sync") && !passes("before"));
}

#[test]
fn owners_and_qualities_are_those_of_the_end() {
    for (duration, expect, passed, sentence) in [
        ("30s", "owner.t-3 = 'b'", true, "owner.t-3 is b; expected b"),
        ("35s", "owner.t-3 = 'b'", false, "owner.t-3 is nobody; expected b"),
        ("1m", "owner.t-3 = 'b'", false, "owner.t-3 is a; expected b"),
        ("1m", "stable = true", true, "stable is true; expected true"),
        ("35s", "stable = true", false, "stable is false (nobody reads t 2, 3); expected true"),
        (
            "11s",
            "stable = false",
            true,
            "stable is false (the group is PreparingRebalance); expected false",
        ),
        ("1m", "progress = true", true, "progress is true; expected true"),
        (
            "1s",
            "progress = true",
            false,
            "progress is false (no partition was ever read); expected true",
        ),
    ] {
        let judgement = judge(&text(10, duration, expect));
        assert_eq!((judgement.passed, judgement.sentence().as_str()), (passed, sentence));
    }
}

#[test]
fn what_cannot_be_judged_fails() {
    for (rate, duration, expect, why) in [
        (0, "1m", "max_duplicates = 9", "no topic has a `rate`"),
        (0, "1m", "progress = false", "no topic has a `rate`"),
        (10, "1s", "max_unread = '900h'", "no partition was ever read"),
        (10, "1m", "finished = true", "the scenario has no rollout"),
    ] {
        let Judgement { passed, measured, detail, .. } = judge(&text(rate, duration, expect));
        assert_eq!((passed, measured, detail.as_deref()), (false, None, Some(why)));
    }
    let unplayed = Simulation::new(Scenario::parse(&text(0, "1m", "max_rebalances = 9")).unwrap());
    assert!(!unplayed.judge(&Analysis::new(unplayed.trace(), Simulation::GROUP))[0].passed);
}

#[test]
fn a_wrong_expectation_is_refused_at_its_line() {
    for (expect, cause) in [
        ("max_unred = '1s'", "did you mean `max_unread`?"),
        ("max_unread = 5", "a time with its unit"),
        ("max_lost = -1", "a whole number from 0"),
        ("stable = 'yes'", "true or false"),
        ("owner = 'a'", "like `{ orders-0"),
        ("owner.t = 'a'", "is not a partition"),
        ("owner.u-0 = 'a'", "of no topic"),
        ("owner.t-4 = 'a'", "the last partition is 3"),
        ("owner.t-0 = 'c'", "no event starts `c`"),
    ] {
        let problem = Scenario::parse(&text(0, "1m", expect)).unwrap_err();
        assert!(problem.line == 7 && problem.to_string().contains(cause), "{expect}: {problem}");
    }
}

#[test]
fn measure_from_leaves_out_what_came_before() {
    let measured = |from: &str, key: &str| {
        let text = text(10, "2m", &format!("{key} = 0"));
        judge(&format!("measure_from = '{from}'\n{text}")).measured_text().unwrap()
    };
    assert_eq!([measured("20s", "max_rebalances"), measured("20s", "max_moved")], ["1", "2"]);
    assert_eq!(measured("20s", "max_duplicates"), measured("0s", "max_duplicates"));
    for key in ["max_rebalances", "max_moved", "max_duplicates", "max_lag"] {
        assert!(measured("1m", key) == "0" && measured("0s", key) != "0", "{key}");
    }
    assert_eq!(measured("1m", "max_unread"), "0.000 s");
    let late = Scenario::parse(&format!("measure_from = '1m'\n{}", text(0, "1m", "")));
    assert_eq!(late.unwrap_err().message, "`measure_from` must be before the run's end");
}

#[test]
fn one_stall_among_hundreds_of_pauses_sets_the_peak_lag() {
    // The even samples are 9 s apart. One partition waits 4 s, at 100 records a second.
    for at_s in [721, 722] {
        let judgement = judge(&format!(
            "version = 1\nduration = '15m'\ntopics.t = {{ partitions = 1, rate = 100 }}\nexpect.max_lag = 399\n\
             consumer.auto.commit.interval.ms = 60000\nbroker.group.initial.rebalance.delay.ms = 0\n\
             events = [{{ at = 0, start = 'a' }}, {{ at = '{at_s}s', stall = 'a', for = '4010ms' }},\n\
             {{ at = '9s', crash_loop = 'a', how = 'stop', times = 300, up = '600ms', down = '100ms' }}]"
        ));
        assert_eq!(judgement.sentence(), "max_lag is 400; expected at most 399");
    }
}

#[test]
fn a_dead_group_makes_no_progress() {
    let judgement = judge(
        "version = 1\nduration = '1h'\ntopics.t = { partitions = 2, rate = 1 }\nexpect.progress = true\n\
         events = [{ at = 0, start = 'a' }, { at = '10s', kill = 'a' }]",
    );
    let sentence = "progress is false (records wait in t 0, 1, which nobody reads); expected true";
    assert_eq!((judgement.passed, judgement.sentence().as_str()), (false, sentence));
}

#[test]
fn duplicates_from_a_time_on_are_the_total_less_those_of_a_run_that_ends_there() {
    let duplicates = |duration| run(&text(10, duration, "")).summary.totals.duplicates.unwrap();
    let whole = text(10, "2m", "max_duplicates = 0")
        .replace("'b' }]", "'b' }, { at = '72s', restart = 'a', how = 'kill' }]");
    let later = run(&whole).summary.totals.duplicates.unwrap() - duplicates("1m");
    assert!(later > 0 && duplicates("1m") > 0);
    let judgement = judge(&format!("measure_from = '1m'\n{whole}"));
    assert_eq!(judgement.measured_text(), Some(later.to_string()));
}

#[test]
fn what_was_once_passed_over_is_a_warning_unless_it_is_an_expectation() {
    let parse =
        |key: &str| Scenario::parse(&format!(r#"{{"version": 1, "topics": {{"t": 1}}, {key}}}"#));
    for key in [r#""consumer.client": "librdkafka""#, r#""consumer": {"max.poll.records": 0}"#] {
        let scenario = parse(key).unwrap();
        assert!(scenario.warnings()[0].message.contains("has no effect here"));
        assert_eq!(scenario.defaults().get("max.poll.records").unwrap(), "500");
    }
    assert!(parse(r#""expect.stable": true"#).is_err());
}

#[test]
fn a_broken_deploy_is_not_stable_and_counts_as_failed() {
    let slow = "process_time = '100ms'\nmax.poll.interval.ms = 20000\ncommit = 'sync'";
    for (consumer, event, stable, failed) in [
        (
            "partition.assignment.strategy = 'range'",
            "restart = 'w', partition.assignment.strategy = 'cooperative-sticky'",
            false,
            "1",
        ),
        ("group.instance.id = 'pod'", "stall = 'w-1', for = '1s'", false, "2"),
        ("", "start = 'k', client = 'kafkajs'", false, "1"),
        (slow, "restart = 'w'", false, "0"),
        ("group.instance.id = '{name}'", "restart = 'w', surge = true", true, "0"),
    ] {
        let run = run(&format!(
            "version = 1\nduration = '3m'\ntopics.t = {{ partitions = 6, rate = 10 }}\n\
             events = [{{ at = 0, scale = 'w', to = 3 }}, {{ at = '30s', {event} }}]\n\
             [consumer]\n{consumer}\n[expect]\nstable = true\nmax_failed = 0"
        ));
        let found = run.simulation.judge(&run.analysis);
        assert_eq!(
            (found[0].passed, found[1].measured_text().unwrap().as_str()),
            (stable, failed),
            "{found:?}"
        );
    }
}

#[test]
fn nothing_is_met_if_an_event_never_happened() {
    let short = text(0, "1m", "max_rebalances = 9").replace("'1m'", "'28s'");
    let Judgement { passed, detail, .. } = judge(&short);
    assert_eq!(
        (passed, detail.unwrap().as_str()),
        (false, "an event comes after the run has ended")
    );
}
