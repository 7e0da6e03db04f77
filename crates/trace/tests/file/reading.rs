use groupscope_trace::file::{MAX_FILE_BYTES, Saved};
use groupscope_trace::{Cause, words};
use serde_json::{Value, json};

use crate::{EVERY_NAME, IMPORT, KIP_848, ROLLOUT, SERVED, error_of, json, view};

#[test]
fn a_version_1_file_opens() {
    let saved = Saved::read(SERVED).unwrap();
    assert_eq!((saved.began_unix_ms, saved.is_trimmed), (Some(1_800_000_000_000), false));
    let summary = view(&saved.trace);
    let causes: Vec<_> = summary.rebalances.iter().map(|row| (row.generation, row.cause)).collect();
    assert_eq!(causes, [(1, Cause::MemberJoined), (2, Cause::MemberEvicted)]);
    assert_eq!(words::all_partitions(&summary.assignment["a"]), "orders 0–3");
}

#[test]
fn every_name_of_version_1_is_read_and_written_as_it_was() {
    for text in [SERVED, EVERY_NAME, KIP_848, ROLLOUT, IMPORT] {
        let saved = Saved::read(text).unwrap();
        view(&saved.trace);
        assert_eq!(json(&saved.write()), json(text));
    }
}

#[test]
fn each_rise_of_the_group_epoch_is_a_rebalance() {
    let summary = view(&Saved::read(KIP_848).unwrap().trace);
    let columns = ["generation", "cause", "protocol", "started_ms", "completed_ms", "waited_for"];
    let rows = serde_json::to_value(summary.rebalances).unwrap();
    let rows: Vec<_> =
        rows.as_array().unwrap().iter().map(|row| columns.map(|it| &row[it])).collect();
    let expected = json!([
        [2, "member_joined", null, 40, null, null],
        [3, "patterns_resolved", "uniform", 50, 90, "b"],
        [4, "subscription_changed", null, 120, null, null],
        [5, "partitions_changed", null, 130, null, null],
        [6, "assignor_changed", "range", 140, null, "b"],
    ]);
    assert_eq!(json!(rows), expected);
}

#[test]
fn partitions_out_of_order_are_refused_in_every_kip_848_event() {
    for (pointer, step) in [
        ("adopted/members/0/target", 4),
        ("adopted/members/0/progress/assigned", 4),
        ("target_computed/targets/0/1", 6),
        ("reconciled/progress/revoking", 7),
    ] {
        let mut file = json(KIP_848);
        let pointer = format!("/steps/{step}/changes/0/group/1/consumer/{pointer}/orders");
        *file.pointer_mut(&pointer).unwrap() = json!([3, 2]);
        let expected = format!("steps[{step}]: partition numbers must ascend from 0 or more");
        assert_eq!(error_of(&file.to_string()), expected);
    }
}

#[test]
fn a_file_that_an_editor_has_saved_reads_the_same() {
    let mut annotated = json(SERVED);
    annotated["note"] = json!("b was evicted here");
    // This also sorts the keys, which puts `version` last.
    let pretty = serde_json::to_string_pretty(&annotated).unwrap();
    for text in [
        format!("\u{feff}{SERVED}"),
        SERVED.replace('\n', "\r\n"),
        format!("\n {SERVED}\n\n"),
        pretty,
    ] {
        assert_eq!(Saved::read(&text), Saved::read(SERVED));
    }
}

#[test]
fn what_only_a_server_adds_stays_out_of_a_simulated_traces_hash() {
    let hashed = serde_json::to_value(Saved::read(EVERY_NAME).unwrap().trace).unwrap();
    assert!(hashed.as_object().unwrap().keys().eq(["clients", "end_ms", "groups", "steps"]));
}

#[test]
fn a_newer_version_is_refused_whatever_it_holds() {
    let expected = "version: the trace is version 2 and this groupscope reads version 1, so it needs a newer groupscope";
    assert_eq!(error_of(&SERVED.replacen("\"version\":1", "\"version\":2", 1)), expected);
    assert_eq!(
        error_of(r#"{"steps": {"new": "shape"}, "format": "groupscope-trace", "version": 2}"#),
        expected
    );
}

#[test]
fn other_files_are_refused_for_what_they_are() {
    let utf16: Vec<u8> = "\u{feff}{}".encode_utf16().flat_map(u16::to_le_bytes).collect();
    for text in
        ["", "version = 1", "[]", r#"{"version": 1, "seed": 7}"#, &String::from_utf8_lossy(&utf16)]
    {
        assert!(error_of(text).contains("this is not a groupscope trace"), "{text}");
    }
    let three_lines: String = SERVED.split_inclusive('\n').take(3).collect();
    assert_eq!(error_of(&three_lines), "line 4, column 0: the file ends too soon");
    assert_eq!(error_of(&" ".repeat(MAX_FILE_BYTES + 1)), "the file is over the limit of 64 MiB");
    assert!(error_of(&format!("{{\"note\":{}", "[".repeat(1_000_000))).ends_with("ends too soon"));
}

#[test]
fn a_bad_value_is_refused_with_its_place() {
    let changed = |pointer: &str, value: Value| {
        let mut file = json(SERVED);
        let (parent, key) = pointer.rsplit_once('/').unwrap();
        file.pointer_mut(parent).unwrap()[key] = value;
        error_of(&file.to_string())
    };
    let lost = |numbers: Value| json!([{"member": [0, {"lost": {"orders": numbers}}]}]);
    let topics = "/steps/0/stimulus/happening/1/began/topics";
    let cases = [
        ("/groups", json!([]), "groups: there are none"),
        ("/steps", json!([]), "steps: there are none"),
        ("/end_ms", json!(0), "end_ms: 0 is before the last step"),
        ("/end_ms", json!(u64::MAX), "end_ms: 18446744073709551615 is over the limit"),
        (
            "/began_unix_ms",
            json!(u64::MAX),
            "began_unix_ms: 18446744073709551615 is over the limit",
        ),
        ("/clients/1/group", json!(1), "clients[1]: there is no group 1"),
        ("/clients/0/name", json!("a".repeat(257)), "clients[0]: bytes in the name: 257 is over"),
        ("/steps/1/at_ms", json!(5), "steps[2]: at_ms is 0, and the step before is at 5"),
        ("/steps/2/stimulus/message/client", json!(9), "steps[2]: there is no client 9"),
        ("/steps/2/stimulus/message/base64", json!("%"), "steps[2]: the frame is not valid base64"),
        (
            "/steps/2/stimulus/message/base64",
            json!("A".repeat(700_000)),
            "steps[2]: bytes in the frame",
        ),
        (
            "/steps/3/stimulus/message/request",
            json!(4),
            "steps[3]: steps[4] is not an earlier request",
        ),
        (
            "/steps/3/stimulus/message/request",
            json!(0),
            "steps[3]: steps[0] is not an earlier request",
        ),
        ("/steps/2/changes", json!([{"group": [3, "created"]}]), "steps[2]: there is no group 3"),
        ("/steps/2/changes", lost(json!([2, 1])), "steps[2]: partition numbers must ascend"),
        ("/steps/2/changes", lost(json!([-1])), "steps[2]: partition numbers must ascend"),
        ("/steps/2/chnages", json!([]), "unknown field `chnages`"),
        (topics, json!({"t": -1}), "steps[0]: partitions: -1 is negative"),
        (topics, json!({"t": i32::MAX}), "steps[0]: partitions: 2147483647 is over the limit"),
        (topics, json!({"t": 60_000, "u": 60_000}), "steps[0]: partitions in all: 120000 is over"),
    ];
    for (pointer, value, expected) in cases {
        let error = changed(pointer, value);
        assert!(error.contains(expected), "{pointer}: {error}");
    }
    let error = error_of(&SERVED.replacen("\"created\"", "\"born\"", 1));
    assert!(error.starts_with("line 4, column ") && error.contains("`born`"), "{error}");
}

#[test]
fn the_simulators_model_of_reading_is_refused() {
    let reading = json!({"from_us": 0, "process_us": 0, "batch": 1, "sources": []});
    for (name, change) in [
        ("rates", json!({"rates": {"orders": 5}})),
        ("reading", json!({"member": [0, {"reading": reading}]})),
    ] {
        let mut file = json(ROLLOUT);
        file["steps"][7]["changes"] = json!([change]);
        let error = error_of(&file.to_string());
        assert!(error.contains(&format!("unknown variant `{name}`")), "{error}");
    }
}
