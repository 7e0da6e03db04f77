//! `groupscope compare`, and the expectations of `groupscope run`.

mod common;

use common::groupscope;
use serde_json::{Value, json};

const ROLLOUT: &str = "tests/scenarios/rolling-restart.toml";
/// The broker refuses the session, so the consumer's name gets into the notes.
const ODD_NAME: &str = r#"{"version": 1, "duration": "9s", "group": "<g>&", "topics": {"t": 1},
    "events": [{"at": 0, "start": "=1+\"<script>\uffff\u202e", "session.timeout.ms": 5999}]}"#;

#[test]
fn static_members_ride_out_a_short_restart() {
    let report = groupscope(&["compare", ROLLOUT, "--json"], "").json();
    let rows = report["rows"].as_array().unwrap();
    let names: Vec<&Value> = rows.iter().step_by(2).map(|row| &row["strategy"]).collect();
    assert_eq!(names, ["range", "roundrobin", "sticky", "cooperative-sticky", "kip-848"]);
    assert_eq!([&rows[0]["assignor"], &rows[9]["assignor"]], ["range", "uniform"]);
    assert!(report["measure_from_ms"].as_u64() > Some(0));
    let run = groupscope(&["run", ROLLOUT, "--json"], "").json();
    assert_eq!(rows[6]["load_spread"], run["records"]["load_spread"]);
    assert!(rows[6]["peak_lag"]["commits"].as_u64() > Some(0));
    // A leave and a join for each of six.
    assert_eq!([&rows[0]["static"], &rows[0]["rebalance_count"]], [&json!(false), &json!(12)]);
    assert_eq!([&rows[1]["rebalance_count"], &rows[1]["moved"]], [0, 0]);
    assert_eq!([&rows[9]["rebalance_count"], &rows[9]["moved"]], [0, 0]);
    // Each gives up two partitions and gets two back.
    assert_eq!([&rows[6]["moved"], &rows[6]["fewest_moves"]], [24, 24]);
    assert_eq!(rows[6]["expectations"], run["expectations"]);
}

#[test]
fn names_stay_text_in_csv_and_svg() {
    let csv = groupscope(&["compare", "-", "--csv"], ODD_NAME).stdout;
    assert_eq!(csv.lines().count(), 11);
    assert!(
        csv.lines()
            .nth(1)
            .unwrap()
            .starts_with("range,false,0,,0,0,0,0,0,0,0,0,0,,0,0,0,\"'=1+\"\"<script>"),
        "{csv}"
    );

    let svg = groupscope(&["compare", "-", "--svg"], ODD_NAME).stdout;
    let document = roxmltree::Document::parse(&svg).unwrap();
    assert!(
        !document.descendants().any(|node| node.has_tag_name("script") || node.has_tag_name("g"))
    );
    assert!(
        document.descendants().any(|node| node.text() == Some("=1+\"<script>\u{fffd}\u{fffd}"))
    );
}

#[test]
fn the_table_says_why_a_row_is_missing() {
    let text = r#"{"version": 1, "topics": {"t": 2}, "events": [{"at": 0, "start": "a", "client": "librdkafka"}]}"#;
    let table = groupscope(&["compare", "-"], text).stdout;
    assert!(
        table.contains("sticky, both: Not played: librdkafka has no `sticky` assignor"),
        "{table}"
    );
    groupscope(&["compare", "-", "--csv", "--svg"], text).assert_fails(2, "cannot be used with");
    let twice = text.replace("}]", r#"}, {"at": 0, "start": "a"}]"#);
    groupscope(&["compare", "-"], twice).assert_fails(1, "`a` is already running");
}

#[test]
fn a_failed_expectation_exits_1_after_the_whole_report() {
    let text = "version = 1\ntopics.t = 2\nevents = [{ at = 0, start = 'a' }]\n[expect]\nmax_rebalances = 0\nstable = true";
    let plain = groupscope(&["run", "-"], text);
    assert!(
        plain
            .stdout
            .contains("FAILED  max_rebalances is 1; expected at most 0\nmet     stable is true")
    );
    let json = groupscope(&["run", "-", "--json"], text);
    let report: Value = serde_json::from_str(&json.stdout).unwrap();
    assert_eq!(
        [&report["expectations"][0]["passed"], &report["expectations"][1]["passed"]],
        [false, true]
    );
    for outcome in [plain, json] {
        assert_eq!(
            (outcome.status, outcome.stderr.as_str()),
            (1, "error: <stdin>: 1 expectation failed: max_rebalances\n")
        );
    }
    assert_eq!(
        groupscope(&["run", "-"], text.replace("rebalances = 0", "rebalances = 1")).status,
        0
    );
}

#[test]
fn expectations_are_typed_in_json() {
    let text = "version = 1\ntopics.t = 2\nevents = [{ at = 0, start = 'a' }]\n\
                [expect]\nmax_rebalances = 3\nmax_unread = '1.5s'\nstable = true\nowner.t-0 = 'a'";
    let report = groupscope(&["run", "-", "--json"], text).json();
    let rows = report["expectations"].as_array().unwrap();
    let pairs: Vec<_> = rows.iter().map(|it| [&it["wanted"], &it["measured"]]).collect();
    assert_eq!(report["status"], json!({"a": "reading"}));
    let unread_ms = &report["totals"]["unread_partition_ms"];
    assert_eq!(json!(pairs), json!([[3, 1], [1500, unread_ms], [true, true], [["a"], ["a"]]]));
}
