//! Whatever part of a recorded run's logs is given, all that is said of it must be true.
//!
//! The causes are what each scenario did. Everything else is checked against the run's capture.

use std::collections::BTreeMap;

use groupscope_explain::Input;
use serde_json::Value;

use super::{
    EXPIRED, FREED, JOINED, LEFT, LOGS, MISSED, RUNS, capture, causes, findings, has_note, input,
    list, log, report, report_of,
};

/// A consumer logs what it has heard only when its application's thread gets to it.
const LAG_MS: i64 = 400;

struct Truth {
    run: &'static str,
    /// The cause and the capture's row, by generation.
    rows: BTreeMap<i64, (&'static str, Value)>,
    began_ms: i64,
}

impl Truth {
    fn of(run: &'static str) -> Self {
        let causes: &[&str] = match run {
            "java-eager" => &[JOINED, JOINED, LEFT, EXPIRED, JOINED, MISSED, JOINED],
            "java-cooperative" => {
                &[JOINED, JOINED, FREED, LEFT, EXPIRED, JOINED, FREED, MISSED, JOINED, FREED]
            }
            _ => &[JOINED, JOINED, JOINED, LEFT, EXPIRED, JOINED, MISSED, JOINED],
        };
        let captured = report_of(&[&capture(run)], None);
        let rows = list(&captured["rebalances"]);
        assert_eq!(rows.len(), causes.len());
        let numbered = |(row, cause): (&Value, &&'static str)| {
            (row["generation"].as_i64().unwrap(), (*cause, row.clone()))
        };
        let began_ms = captured["began_unix_ms"].as_i64().unwrap();
        Self { run, rows: rows.iter().zip(causes).map(numbered).collect(), began_ms }
    }

    /// Each statement of the report that is false.
    fn lies(&self, report: &Value) -> Vec<String> {
        let mut lies = Vec::new();
        let mut last = 0;
        for row in list(&report["rebalances"]) {
            let Some(generation) = row["generation"].as_i64() else { continue };
            let is_next = generation > std::mem::replace(&mut last, generation);
            let Some((cause, real)) = self.rows.get(&generation).filter(|_| is_next) else {
                lies.push(format!("there was no such rebalance as {generation} here"));
                continue;
            };
            let wrong = self.wrong_keys(report, row, cause, real);
            lies.extend(wrong.map(|it| format!("{generation}: {it} {} for {}", row[it], real[it])));
        }
        // The commit that follows d's missed poll was refused.
        if !["", MISSED, "commit_refused"].contains(&findings(report).as_str()) {
            lies.push(format!("findings: {}", findings(report)));
        }
        lies
    }

    fn wrong_keys(
        &self,
        report: &Value,
        row: &Value,
        cause: &str,
        real: &Value,
    ) -> impl Iterator<Item = &'static str> {
        let is_vaguer = matches!(
            (row["cause"].as_str().unwrap(), cause),
            ("unknown", _)
                | ("member_gone", LEFT | EXPIRED | MISSED)
                | (LEFT, MISSED)
                | ("member_rejoined", FREED)
        );
        let is_same = |key: &str| row[key].is_null() || row[key] == real[key];
        let is_on_time = |key: &str| {
            let shift_ms = report["began_unix_ms"].as_i64().map(|it| it - self.began_ms);
            let times = row[key].as_i64().zip(real[key].as_i64()).zip(shift_ms);
            times.is_none_or(|((said, real), shift)| (said + shift - real).abs() <= LAG_MS)
        };
        let is_member = |id: &Value| list(&real["members"]).contains(id);
        let checks = [
            ("cause", row["cause"] == cause || is_vaguer),
            // Any of the members that freed partitions may be the first to ask for a second round.
            ("trigger", is_same("trigger") || cause == FREED),
            ("waited_for", is_same("waited_for")),
            ("members", is_same("members")),
            ("members_seen", list(&row["members_seen"]).iter().all(is_member)),
            ("member_count", is_same("member_count")),
            ("moved", is_same("moved")),
            ("protocol", is_same("protocol") || real["protocol"].is_null()),
            ("started_ms", is_on_time("started_ms")),
            ("joined_ms", is_on_time("joined_ms")),
            ("completed_ms", is_on_time("completed_ms")),
        ];
        checks.into_iter().filter(|it| !it.1).map(|it| it.0)
    }

    /// Checks excerpts, each a list of files with their first and last lines, and counts the rows.
    fn check(&self, beside: Option<&Input>, excerpts: &[Vec<(usize, usize, usize)>]) -> usize {
        let texts = LOGS.map(|file| log(self.run, file));
        let lines = texts.each_ref().map(|it| it.lines().collect::<Vec<_>>());
        let (mut rows, mut lies) = (0, BTreeMap::new());
        for excerpt in excerpts {
            let cut = |&(file, first, last): &(usize, usize, usize)| {
                input(&lines[file][first - 1..last].join("\n"))
            };
            let inputs: Vec<Input> = excerpt.iter().filter_map(cut).collect();
            if inputs.is_empty() {
                continue;
            }
            let report = report_of(&beside.into_iter().chain(&inputs).collect::<Vec<_>>(), None);
            rows += list(&report["rebalances"]).len();
            for lie in self.lies(&report) {
                let named = excerpt.iter().map(|it| format!("{} {}-{}", LOGS[it.0], it.1, it.2));
                lies.entry(lie).or_insert(named.collect::<Vec<_>>().join(", "));
            }
        }
        let lies: Vec<String> = lies.iter().map(|(lie, by)| format!("{lie}, from {by}")).collect();
        assert!(lies.is_empty(), "{}:\n{}", self.run, lies.join("\n"));
        rows
    }

    /// The numbers of each file's lines that say something about the group.
    fn telling_lines(&self) -> [Vec<usize>; 5] {
        let numbers = |text: String| -> Vec<usize> {
            let entries = groupscope_logs::read(&text).entries;
            entries.iter().map(|it| it.line).chain([text.lines().count()]).collect()
        };
        LOGS.map(|file| numbers(log(self.run, file)))
    }
}

fn is_full() -> bool {
    std::env::var_os("GROUPSCOPE_FULL").is_some()
}

#[test]
fn any_choice_of_whole_logs_says_only_what_is_true() {
    for truth in RUNS.map(Truth::of) {
        let ends = truth.telling_lines().map(|it| it[it.len() - 1]);
        let choice = |bits: usize| -> Vec<_> {
            (0..5).filter(|file| bits >> file & 1 == 1).map(|file| (file, 1, ends[file])).collect()
        };
        let is_tried = |bits: &usize| is_full() || bits.count_ones() == 1 || *bits >= 30;
        let choices: Vec<_> = (1..32).filter(is_tried).map(choice).collect();
        assert!(truth.check(None, &choices) > 30);
    }
}

#[test]
fn any_window_of_one_log_says_only_what_is_true() {
    for truth in RUNS.map(Truth::of) {
        let mut windows = Vec::new();
        for (file, lines) in truth.telling_lines().iter().enumerate() {
            for (at, &first) in lines.iter().enumerate() {
                windows.extend(lines[at..].iter().map(|&last| vec![(file, first, last)]));
            }
        }
        let stride = if is_full() { 1 } else { windows.len() / 40 };
        let windows: Vec<_> = windows.into_iter().step_by(stride).collect();
        assert!(truth.check(None, &windows) > 40);
    }
}

#[test]
fn windows_of_several_logs_say_only_what_is_true() {
    let mut rng = fastrand::Rng::with_seed(1);
    for truth in RUNS.map(Truth::of) {
        let lines = truth.telling_lines();
        let mut excerpt = |_| {
            let mut window = |file: usize| {
                let [a, b] = [(); 2].map(|()| lines[file][rng.usize(0..lines[file].len())]);
                (rng.u8(..5) < 3).then_some((file, a.min(b), a.max(b)))
            };
            (0..5).filter_map(&mut window).collect::<Vec<_>>()
        };
        let (alone, beside) = if is_full() { (1500, 60) } else { (15, 2) };
        assert!(truth.check(None, &(0..alone).map(&mut excerpt).collect::<Vec<_>>()) > 20);
        let excerpts: Vec<_> = (0..beside).map(&mut excerpt).collect();
        assert!(truth.check(Some(&capture(truth.run)), &excerpts) >= 7);
    }
}

#[test]
fn the_clients_logs_without_the_brokers_show_all_but_why_c_went() {
    for run in RUNS {
        let report = report(&LOGS[1..].iter().map(|it| log(run, it)).collect::<Vec<_>>());
        let real = Truth::of(run).rows.into_values().map(|it| it.0).collect::<Vec<_>>();
        // A classic leader's assignment shows who is missing.
        let vaguer = if run == "java-kip848" { "unknown" } else { "member_gone" };
        assert_eq!(causes(&report), real.join(" ").replace(EXPIRED, vaguer), "{run}");
    }
}

#[test]
fn a_consumer_that_was_built_long_before_its_first_poll_has_missed_nothing() {
    let run = "java-kip848";
    for file in ["client-c.log", "client-d.log"] {
        let text = log(run, file);
        let before_the_stall = text.split("[2026-12-25 09:17:15").next().unwrap();
        assert!(before_the_stall.contains("longer than the configured max.poll.interval.ms"));
        let alone = report(&[before_the_stall]);
        assert_eq!(causes(&alone).trim_end_matches(" unknown"), JOINED, "{file}");
        assert_eq!(findings(&alone), "", "{file}");

        let beside = report(&[&log(run, "broker.log"), before_the_stall]);
        assert_eq!(causes(&beside), causes(&report(&[log(run, "broker.log")])), "{file}");
        assert!(findings(&beside).is_empty() && has_note(&beside, "missed poll from a clean stop"));
    }
}
