//! A run's logs in other zones, with less of the date, behind prefixes and in one paste.

use serde_json::{Value, json};

use super::{
    LOGS, RUNS, capture, each_line, findings, has_note, input, list, log, report, report_of,
};

/// The length of `[2026-12-25 09:15:35,332]`.
const STAMP_BYTES: usize = 25;

/// Writes each line's stamp anew from its time of day, moved by this much.
fn restamp(text: &str, shift_ms: i64, write: fn(i64, String) -> String) -> String {
    each_line(text, |line| {
        let Some(time) = line.strip_prefix("[2026-12-25 ") else { return line.to_owned() };
        let part = |at: usize, length: usize| time[at..at + length].parse::<i64>().unwrap();
        let ms = ((part(0, 2) * 60 + part(3, 2)) * 60 + part(6, 2)) * 1000 + part(9, 3) + shift_ms;
        let (day, ms) = (25 + ms.div_euclid(86_400_000), ms.rem_euclid(86_400_000));
        let (hours, minutes, seconds) = (ms / 3_600_000, ms / 60_000 % 60, ms / 1000 % 60);
        let time = format!("{hours:02}:{minutes:02}:{seconds:02}.{:03}", ms % 1000);
        write(day, time) + &line[STAMP_BYTES..]
    })
}

fn dated(day: i64, time: String) -> String {
    format!("2026-12-{day} {time}")
}

fn gist(report: &Value, is_timed: bool) -> Value {
    let row = |it: &Value| {
        let took = it["joined_ms"].as_i64().zip(it["started_ms"].as_i64()).map(|it| it.0 - it.1);
        json!([
            it["generation"],
            it["cause"],
            it["trigger"],
            it["moved"],
            took.filter(|_| is_timed)
        ])
    };
    json!([list(&report["rebalances"]).iter().map(row).collect::<Vec<_>>(), findings(report)])
}

#[test]
fn each_log_may_have_a_clock_of_its_own() {
    const HOUR_MS: i64 = 3_600_000;
    type Clock = (i64, fn(i64, String) -> String);
    let clocks: [Clock; 6] = [
        (-10 * HOUR_MS, dated),
        (HOUR_MS * 23 / 4, dated),
        (HOUR_MS, |day, time| format!("2026-12-{day}T{time}+01:00")),
        // Midnight comes in the middle of each run.
        (14 * HOUR_MS + 44 * 60_000, |_, time| time),
        (2 * HOUR_MS, |day, time| format!("Dec {day} {time}")),
        (47_000, dated),
    ];
    for (turn, run) in RUNS.into_iter().enumerate() {
        let texts = LOGS.map(|file| log(run, file));
        let wanted = gist(&report(&texts), true);
        for first in [turn, turn + 3] {
            let set = |(at, text): (usize, &String)| {
                let (shift_ms, write) = clocks[(first + at) % clocks.len()];
                restamp(text, shift_ms, write)
            };
            let moved: Vec<String> = texts.iter().enumerate().map(set).collect();
            assert_eq!(gist(&report(&moved), true), wanted, "{run}, from clock {first}");
        }
    }
}

#[test]
fn a_log_in_another_zone_still_tells_a_capture_why_its_member_left() {
    let (run, file) = ("java-kip848", "client-d.log");
    let captured = capture(run);
    let beside = |text: &str| report_of(&[&captured, &input(text).unwrap()], None);
    let wanted = beside(&log(run, file));
    assert_eq!(wanted["rebalances"][6]["cause"], "poll_interval_exceeded");
    let zoned = beside(&restamp(&log(run, file), -8 * 3_600_000, dated));
    assert_eq!(gist(&zoned, true), gist(&wanted, true));
    assert!(has_note(&zoned, "another zone") && !has_note(&wanted, "another zone"));
    for write in [|_, time| time, |_, _| String::new()] {
        let undated = beside(&restamp(&log(run, file), 3_600_000, write));
        assert_eq!(gist(&undated, true), gist(&wanted, true));
    }
}

#[test]
fn logs_without_times_keep_their_causes_and_claim_no_times() {
    for run in RUNS {
        let texts = ["broker.log", "client-d.log"].map(|file| log(run, file));
        let bare = texts.each_ref().map(|it| restamp(it, 0, |_, _| String::new()));
        let wanted = gist(&report(&texts), false);
        let untimed = report(&bare);
        assert_eq!(gist(&untimed, false), wanted, "{run}");
        for row in list(&untimed["rebalances"]) {
            assert_eq!(json!([row["started_ms"], row["joined_ms"]]), json!([null, null]), "{run}");
        }
        assert_eq!(gist(&report(&[&texts[0], &bare[1]]), false), wanted, "{run}, the client's");
        assert_eq!(gist(&report(&[&bare[0], &texts[1]]), false), wanted, "{run}, the broker's");
    }
}

#[test]
fn one_paste_of_all_the_logs_reads_as_the_files_do() {
    type Prefix = fn(&str, &str) -> String;
    let prefixes: [Prefix; 6] = [
        |_, line| line.to_owned(),
        |host, line| format!("{host}-1  | {line}"),
        |host, line| format!("[pod/{host}-0/app] {line}"),
        |host, line| format!("Dec 25 09:15:00 {host} java[12]: {line}"),
        |host, line| json!({"log": line, "kubernetes": {"pod_name": host}}).to_string(),
        |host, line| format!("> {host}.log:{line}"),
    ];
    for (turn, run) in RUNS.into_iter().enumerate() {
        let texts = LOGS.map(|file| log(run, file));
        let wanted = gist(&report(&texts), true);
        assert_eq!(gist(&report(&[texts.concat()]), true), wanted, "{run}, one below another");
        let mut entries = Vec::new();
        for (file, text) in LOGS.iter().zip(&texts) {
            let mut stamp = "";
            for line in text.lines() {
                stamp = if line.starts_with('[') { &line[..STAMP_BYTES] } else { stamp };
                entries.push((stamp, file.trim_end_matches(".log"), line));
            }
        }
        entries.sort_by_key(|it| it.0);
        for at in [turn, turn + 3] {
            let paste: String = entries.iter().map(|it| prefixes[at](it.1, it.2) + "\n").collect();
            assert_eq!(gist(&report(&[paste]), true), wanted, "{run}, prefix {at}");
        }
    }
}
