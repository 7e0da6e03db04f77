//! A trace that shows only part of its group.

use groupscope_trace::file::Saved;
use serde_json::{Value, json};

use crate::{IMPORT, json, view};

fn columns(file: &Value, keys: &[&str]) -> Value {
    let summary = view(&Saved::read(&file.to_string()).unwrap().trace);
    let rows = serde_json::to_value(summary.rebalances).unwrap();
    let row = |row: &Value| keys.iter().map(|key| row[*key].clone()).collect::<Value>();
    rows.as_array().unwrap().iter().map(row).collect()
}

#[test]
fn what_is_not_shown_is_null() {
    let keys = ["cause", "started_ms", "joined_ms", "completed_ms", "waited_for", "moved"];
    let expected = json!([
        ["unknown", null, null, null, null, null],
        ["member_gone", 3000, 4000, 4100, "b-1", null],
        ["member_left", 6000, 7000, 7100, null, 2],
    ]);
    assert_eq!(columns(&json(IMPORT), &keys), expected);
    let summary = view(&Saved::read(IMPORT).unwrap().trace);
    assert_eq!((summary.totals.moved, summary.totals.unread_partition_ms), (None, None));
    assert!(summary.assignment.is_empty() && summary.findings.is_empty());
    let told = |at: usize| {
        let row = &summary.rebalances[at];
        json!([row.took(), row.wait(), row.size()])
    };
    assert_eq!(
        [told(0), told(2)],
        [json!(["unknown", "unknown", "3"]), json!(["1.1 s", "unknown", "1"])]
    );
}

#[test]
fn a_missing_generation_hides_who_had_the_partitions() {
    let skipping = json(&IMPORT.replace("\"generation\":9", "\"generation\":10"));
    assert_eq!(columns(&skipping, &["generation", "moved"])[2], json!([10, null]));
}

#[test]
fn without_a_clock_there_are_no_times() {
    let mut file = json(IMPORT);
    file["is_untimed"] = json!(true);
    let times = columns(&file, &["started_ms", "joined_ms", "completed_ms"]);
    assert_eq!(times[2], json!([null, null, null]));
}
