//! Three runs on Apache Kafka, read from each thing that they left behind.

use serde_json::{Value, json};

use crate::{RUNS, column, explain, list, path, text_of};

const CLIENTS: [&str; 4] = ["client-a.log", "client-b.log", "client-c.log", "client-d.log"];
const JOINED: &str = "member_joined";
const SECOND_ROUND: &str = "cooperative_second_round";

/// What each scenario did, and the second at which its broker's log ends the join phase or raises
/// the epoch. Under KIP-848 a leave has no reason, so only d's own log shows the missed poll.
fn story(run: &str, knows_why_d_left: bool) -> Vec<(&'static str, f64)> {
    let (left, expired, missed) = ("member_left", "session_expired", "poll_interval_exceeded");
    let (causes, seconds): (&[&str], &[f64]) = match run {
        "java-eager" => (
            &[JOINED, JOINED, left, expired, JOINED, missed, JOINED],
            &[6.5, 15.5, 33.6, 54.7, 66.7, 99.7, 108.8],
        ),
        "java-cooperative" => (
            &[
                JOINED,
                JOINED,
                SECOND_ROUND,
                left,
                expired,
                JOINED,
                SECOND_ROUND,
                missed,
                JOINED,
                SECOND_ROUND,
            ],
            &[6.5, 15.5, 18.5, 33.6, 54.6, 66.6, 69.7, 99.7, 108.7, 111.8],
        ),
        _ => (
            &[
                JOINED,
                JOINED,
                JOINED,
                left,
                expired,
                JOINED,
                if knows_why_d_left { missed } else { left },
                JOINED,
            ],
            &[0.2, 1.1, 14.1, 31.1, 49.3, 65.2, 100.4, 107.1],
        ),
    };
    causes.iter().copied().zip(seconds.iter().copied()).collect()
}

/// The scenario's time 0 by the recording host's clock, which was set to UTC.
fn zero_unix_ms(run: &str) -> i64 {
    let written = text_of(&path(run, "zero.txt"));
    format!("{}Z", written.trim()).parse::<jiff::Timestamp>().unwrap().as_millisecond()
}

#[track_caller]
fn assert_story(run: &str, report: &Value, knows_why_d_left: bool) {
    let story = story(run, knows_why_d_left);
    let causes: Value = story.iter().map(|it| it.0).collect();
    assert_eq!(column(&report["rebalances"], "cause"), causes, "{run}");
    let offset_ms = report["began_unix_ms"].as_i64().unwrap() - zero_unix_ms(run);
    let key = if run == "java-kip848" { "started_ms" } else { "joined_ms" };
    for (row, (cause, second)) in list(&report["rebalances"]).iter().zip(story) {
        match row[key].as_i64() {
            Some(at_ms) => {
                let error = (at_ms + offset_ms) as f64 / 1000.0 - second;
                assert!(error.abs() <= 0.11, "{run}: {cause} at {second} s is off by {error} s");
            }
            // No frame marks the moment at which a KIP-848 coordinator expires a session.
            None => assert_eq!((run, cause), ("java-kip848", "session_expired")),
        }
    }
}

#[test]
fn a_capture_or_a_brokers_log_alone_tells_the_story() {
    for run in RUNS {
        for file in ["capture.pcap", "broker.log"] {
            let report = explain(run, &[file]);
            assert_story(run, &report, false);
            let asks_for_the_log = report["notes"].to_string().contains("missed poll from a clean");
            assert_eq!(asks_for_the_log, run == "java-kip848", "{run} {file}");
        }
    }
}

#[test]
fn the_clients_logs_tell_a_missed_poll_from_a_clean_stop() {
    for run in RUNS {
        for file in ["capture.pcap", "broker.log"] {
            let report = explain(run, &[&[file][..], &CLIENTS, &["describe.txt"]].concat());
            assert_story(run, &report, true);
            assert_eq!(column(&report["findings"], "kind"), json!(["poll_interval_exceeded"]));
            assert!(
                report["findings"][0]["title"].as_str().unwrap().ends_with("d dropped out once")
            );
            assert!(!report["notes"].to_string().contains("missed poll"), "{}", report["notes"]);
        }
    }
}

#[test]
fn one_clients_log_raises_only_its_own_trouble() {
    for run in RUNS {
        for file in CLIENTS {
            let report = explain(run, &[file]);
            let expected =
                if file == "client-d.log" { json!(["poll_interval_exceeded"]) } else { json!([]) };
            assert_eq!(column(&report["findings"], "kind"), expected, "{run} {file}");
            assert!(!list(&report["rebalances"]).is_empty(), "{run} {file}");
            assert_eq!(report["totals"]["unread_partition_ms"], Value::Null);
        }
    }
}

#[test]
fn the_capture_ends_as_the_brokers_own_tables_do() {
    for run in RUNS {
        let captured = explain(run, &["capture.pcap"]);
        for file in ["describe.txt", "describe-members.txt"] {
            let table = explain(run, &[file]);
            assert_eq!(table["assignment"], captured["assignment"], "{run} {file}");
            assert_eq!(table["assignment"].as_object().unwrap().len(), 2);
            let rest = [&table["rebalances"], &table["findings"], &table["totals"]["moved"]];
            assert_eq!(json!(rest), json!([[], [], null]));
        }
    }
}

#[test]
fn moves_name_both_owners_and_a_brokers_log_shows_none() {
    let report = explain("java-eager", &["capture.pcap"]);
    let name = |id: &Value| report["names"][id.as_str().unwrap()].clone();
    let mut moves: Vec<String> = (list(&report["rebalances"][1]["moves"]).iter())
        .map(|it| json!([name(&it["from"]), name(&it["to"]), it["partitions"]]).to_string())
        .collect();
    moves.sort();
    // range over six orders and three payments, as c joins a and b.
    let expected = [
        r#"["a","b",{"orders":[2],"payments":[1]}]"#,
        r#"["b","c",{"orders":[4,5],"payments":[2]}]"#,
    ];
    assert_eq!(moves, expected);
    assert_eq!(column(&report["rebalances"], "moved"), json!([0, 5, 3, 4, 4, 4, 4]));

    let logged = explain("java-eager", &["broker.log"]);
    let row = &logged["rebalances"][1];
    assert_eq!(
        json!([row["moved"], row["moves"], logged["totals"]["moved"]]),
        json!([null, null, null])
    );
    assert!(list(&row["unknown"]).contains(&json!("moved")));
}

#[test]
fn each_row_points_at_the_line_that_says_so() {
    let log = text_of(&path("java-eager", "broker.log"));
    for row in list(&explain("java-eager", &["broker.log"])["rebalances"]) {
        let line = |key: &str| {
            let number = row["places"][key]["line"].as_u64().unwrap();
            log.lines().nth(number as usize - 1).unwrap()
        };
        assert!(line("started").contains(row["trigger"].as_str().unwrap()));
        assert!(line("joined").contains(&format!("generation {}", row["generation"])));
    }
}

#[test]
fn the_join_packets_give_their_generation_and_no_more() {
    for form in ["tcpdump", "one-line"] {
        for (name, generation, members) in [("one-consumer", 3, 1), ("three-consumers", 6, 3)] {
            let path = format!("tests/fixtures/join-capture/{name}.{form}.txt");
            let report = crate::groupscope(&["explain", &path, "--json"], "").json();
            let [row] = list(&report["rebalances"]) else { panic!("{path}: {report}") };
            let read = ["generation", "protocol", "member_count", "completed_ms", "moved"]
                .map(|it| &row[it]);
            assert_eq!(json!(read), json!([generation, "range", members, null, null]), "{path}");
            assert_eq!(report["findings"], json!([]));
        }
    }
}
