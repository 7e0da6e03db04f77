//! `groupscope run`.

mod common;

use common::groupscope;
use serde_json::json;

const CRASH: &str = r#"version = 1
duration = "70s"
group = "checkout"

[topics]
orders = 2

[[events]]
at = "0s"
start = "a"

[[events]]
at = "10s"
start = "b"

[[events]]
at = "11s"
start = "c"

[[events]]
at = "16s"
kill = "a"
"#;

/// Regenerate with `INSTA_UPDATE=always`, and read the difference in review.
#[test]
fn the_transcript_of_every_kind_of_event() {
    let outcome = groupscope(&["run", "tests/scenarios/every-event.toml"], "");
    assert_eq!((outcome.status, outcome.stderr.as_str()), (0, ""));
    insta::with_settings!({ snapshot_path => "../../../tests/scenarios", prepend_module_to_snapshot => false }, {
        insta::assert_snapshot!("every-event", outcome.stdout);
    });
}

#[test]
fn json_has_the_promised_fields() {
    let report = groupscope(&["run", "-", "--json"], CRASH).json();
    let first = &report["rebalances"][0];
    for (key, value) in [
        ("generation", json!(1)),
        ("protocol", json!("range")),
        ("cause", json!("member_joined")),
        ("trigger", json!("a")),
        ("waited_for", json!(null)),
        ("members", json!(["a"])),
    ] {
        assert_eq!(first.get(key), Some(&value), "{key}");
    }
    let took_ms = first["completed_ms"].as_u64().unwrap() - first["started_ms"].as_u64().unwrap();
    assert_eq!(took_ms / 100, 30);
    assert_eq!(report["rebalances"][1]["waited_for"], "a");
    assert_eq!(report["rebalances"][2]["cause"], "session_expired");
    let error = &report["errors"][0];
    assert_eq!(
        [&error["consumer"], &error["api"], &error["code"]],
        [&json!("a"), &json!("JoinGroup"), &json!(79)]
    );
    assert!(error["at_ms"].is_u64());
    assert_eq!(report["assignment"], json!({"b": {"orders": [0]}, "c": {"orders": [1]}}));
    let totals = &report["totals"];
    assert_eq!([&totals["moved"], &totals["duplicates"], &totals["lost"]], [3, 0, 0]);
    assert!((44_000..48_000).contains(&totals["unread_partition_ms"].as_u64().unwrap()));
}

#[test]
fn an_idle_consumer_owns_an_empty_object() {
    let report = groupscope(
        &["run", "-", "--json"],
        CRASH.replace("\"16s\"", "\"69s\"").replace("kill = \"a\"", "move_coordinator = 1"),
    )
    .json();
    assert_eq!(report["assignment"]["c"], json!({}));
}

#[test]
fn flags_add_and_remove_detail() {
    let print = |flags: &[&str]| groupscope(&[&["run", "-"], flags].concat(), CRASH).stdout;
    assert!(!print(&[]).contains("ApiVersions") && print(&["--all"]).contains("ApiVersions"));
    assert!(
        !print(&[]).contains("not a failure") && print(&["--explain"]).contains("not a failure")
    );
    assert!(print(&["--summary"]).starts_with("3 rebalances in group checkout"));
}

#[test]
fn a_wrong_scenario_gets_its_line_cause_and_suggestion() {
    let outcome = groupscope(
        &["run", "-", "--json"],
        CRASH.replace("start = \"b\"", "start = \"b\"\n\"sesion.timeout.ms\" = 1"),
    );
    outcome.assert_fails(1, "<stdin>:15:1: unknown key `sesion.timeout.ms`");
    outcome.assert_fails(1, "did you mean `session.timeout.ms`?");
}

#[test]
fn a_warning_stays_out_of_the_json() {
    let outcome = groupscope(&["run", "-", "--json"], CRASH.replace("70s", "15s"));
    assert!(outcome.stderr.starts_with("warning: <stdin>, line 22: "), "{}", outcome.stderr);
    assert!(
        outcome.status == 0 && serde_json::from_str::<serde_json::Value>(&outcome.stdout).is_ok()
    );
}

#[test]
fn pcapng_is_written_beside_the_report() {
    let dir = tempfile::tempdir().unwrap();
    let file = dir.path().join("crash.pcapng");
    let report = groupscope(&["run", "-", "--json", "--pcapng", file.to_str().unwrap()], CRASH);
    assert_eq!(report.json(), groupscope(&["run", "-", "--json"], CRASH).json());
    let mut reader = groupscope_import::capture::Reader::new(None).unwrap();
    reader.feed(&std::fs::read(&file).unwrap()).unwrap();
    let closings = reader.finish().unwrap().closings;
    assert!(!closings.is_empty() && closings.iter().all(|it| it.at_us == Some(16_000_000)));

    let nowhere = dir.path().join("missing/crash.pcapng");
    groupscope(&["run", "-", "--pcapng", nowhere.to_str().unwrap()], CRASH)
        .assert_fails(1, "cannot write");
    groupscope(&["run", "-", "--pcapng", "-"], CRASH).assert_fails(2, "needs a file");
}
