//! The report in a terminal, and the files that can be written beside it.

use serde_json::Value;

use crate::common::{command, finish, groupscope};
use crate::{RUNS, bytes_of, column, explain, path, text_of};

fn rows(report: &Value) -> [Value; 5] {
    ["generation", "cause", "trigger", "waited_for", "moved"]
        .map(|key| column(&report["rebalances"], key))
}

#[test]
fn the_report_fits_the_terminal() {
    let files =
        ["capture.pcap", "client-d.log", "describe.txt"].map(|it| path("java-cooperative", it));
    for columns in [80, 120] {
        let mut command = command(&["explain", &files[0], &files[1], &files[2]]);
        let text = finish(command.env("COLUMNS", columns.to_string()), "").stdout;
        for wanted in
            ["10 rebalances in group checkout", "c's session expired [1:", "from a to", "Findings"]
        {
            assert!(text.contains(wanted), "no {wanted:?} in {text}");
        }
        let too_wide = text.lines().find(|line| line.chars().count() > columns);
        assert_eq!(too_wide, None, "at {columns} columns");
    }
}

#[test]
fn names_from_a_log_cannot_steer_the_terminal() {
    let log = text_of(&path("java-eager", "broker.log")).replace("checkout", "check\u{7}\u{9b}out");
    for flag in ["--steps", "--json"] {
        let text = groupscope(&["explain", "-", flag], &log).stdout;
        assert!(text.contains("session") && !text.contains(['\u{7}', '\u{9b}']));
    }
}

#[test]
fn a_saved_trace_and_an_exported_capture_explain_as_their_source_did() {
    let dir = tempfile::tempdir().unwrap();
    let saved = dir.path().join("saved").display().to_string();
    for run in RUNS {
        for (file, flag) in [
            ("capture.pcap", "--trace"),
            ("capture.pcap", "--pcapng"),
            ("broker.log", "--trace"),
            ("client-d.log", "--trace"),
        ] {
            let source =
                groupscope(&["explain", &path(run, file), "--json", flag, &saved], "").json();
            let again = groupscope(&["explain", &saved, "--json"], "").json();
            // Its export lacks the Metadata by which waits and moves are known to be whole.
            let columns = if (run, flag) == ("java-kip848", "--pcapng") { 3 } else { 5 };
            assert_eq!(rows(&again)[..columns], rows(&source)[..columns], "{run} {file} {flag}");
            assert_eq!(column(&again["findings"], "kind"), column(&source["findings"], "kind"));
        }
    }
}

#[test]
fn a_rehearsal_pipes_into_run() {
    let scenario =
        groupscope(&["explain", &path("java-eager", "capture.pcap"), "--rehearse", "-"], "");
    let played = groupscope(&["run", "-", "--json"], scenario.stdout).json();
    let real = explain("java-eager", &["capture.pcap"]);
    assert_eq!(column(&played["rebalances"], "cause"), column(&real["rebalances"], "cause"));
}

#[test]
fn anonymising_covers_every_output() {
    let dir = tempfile::tempdir().unwrap();
    let [capture, scenario, pcapng, trace] =
        ["acme.pcap", "1", "2", "3"].map(|name| dir.path().join(name).display().to_string());
    std::fs::write(&capture, bytes_of(&path("java-kip848", "capture.pcap"))).unwrap();
    let [log, table] = ["client-d.log", "describe.txt"].map(|it| path("java-kip848", it));
    let common = [
        "explain",
        &capture,
        &log,
        &table,
        "--rehearse",
        &scenario,
        "--pcapng",
        &pcapng,
        "--trace",
        &trace,
    ];
    let json = groupscope(&[&common[..], &["--anonymize", "--json"]].concat(), "");
    let text =
        groupscope(&[&common[..], &["--anonymise", "--steps", "--group", "checkout"]].concat(), "");
    let real = explain("java-kip848", &["capture.pcap", "client-d.log"]);
    assert_eq!(column(&json.json()["rebalances"], "cause"), column(&real["rebalances"], "cause"));
    let written = [&scenario, &pcapng, &trace]
        .map(|it| String::from_utf8_lossy(&std::fs::read(it).unwrap()).into_owned());
    let refused = groupscope(&["explain", &capture, "--anonymise", "--group", "other"], "").stderr;
    let missing = groupscope(&["explain", "acme.log", "--anonymise"], "").stderr;
    for (number, output) in
        written.into_iter().chain([json.stdout, text.stdout, refused, missing]).enumerate()
    {
        assert!(!output.is_empty());
        for secret in ["checkout", "orders", "payments", "acme", "client-d.log", "127.0.0.1"] {
            assert!(!output.contains(secret), "output {number} has {secret}");
        }
    }
}

#[test]
fn nothing_is_overwritten_or_mixed_by_mistake() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let (log, name) = (text_of(&path("java-eager", "broker.log")), file.path().to_str().unwrap());
    std::fs::write(name, &log).unwrap();
    groupscope(&["explain", name, "--trace", name], "").assert_fails(2, "would overwrite an input");
    groupscope(&["explain", name, "--trace", "-", "--rehearse", "-"], "")
        .assert_fails(2, "the same place");
    groupscope(&["explain", name, "--json", "--rehearse", "-"], "")
        .assert_fails(2, "place of the report");
    groupscope(&["explain", "-", "-"], "").assert_fails(2, "only once");
    groupscope(&["explain", "-", "--pcapng", name], &log).assert_fails(1, "frames");
    assert_eq!(std::fs::read_to_string(name).unwrap(), log);
}
