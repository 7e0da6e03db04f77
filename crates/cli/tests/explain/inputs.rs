//! Working out what was given.

use serde_json::{Value, json};

use crate::common::groupscope;
use crate::{bytes_of, column, explain, explain_paste, list, path, text_of};

/// The report without line numbers, which a prompt or a blank line shifts.
fn gist(mut value: Value) -> Value {
    match &mut value {
        Value::Object(map) => {
            map.retain(|key, _| !matches!(key.as_str(), "line" | "inputs" | "notes"));
            map.values_mut().for_each(|it| *it = gist(it.take()));
        }
        Value::Array(items) => items.iter_mut().for_each(|it| *it = gist(it.take())),
        _ => {}
    }
    value
}

#[test]
fn a_paste_reads_the_same_however_it_was_saved() {
    let recorded = ["broker.log", "client-d.log", "describe.txt", "describe-members.txt"];
    let dump = "tests/fixtures/join-capture/one-consumer.tcpdump.txt".to_owned();
    for file in recorded.map(|it| path("java-kip848", it)).into_iter().chain([dump]) {
        let text = text_of(&file);
        let expected = gist(explain_paste(&text));
        assert!(expected["group"].is_string());
        let crlf = text.replace('\n', "\r\n");
        let with_bom = format!("\u{feff}{crlf}");
        let tabbed = |line: &str| {
            line.split("  ")
                .map(str::trim)
                .filter(|it| !it.is_empty())
                .collect::<Vec<_>>()
                .join("\t")
        };
        let variants = [
            ("CRLF", crlf.into_bytes()),
            ("UTF-16", with_bom.encode_utf16().flat_map(u16::to_le_bytes).collect()),
            ("BOM", with_bom.into_bytes()),
            ("tabs", text.lines().map(tabbed).collect::<Vec<_>>().join("\n").into_bytes()),
            ("non-breaking spaces", text.replace(' ', "\u{a0}").into_bytes()),
            (
                "a prompt",
                format!("kafka@broker-0:~$ cat saved.txt\n{text}kafka@broker-0:~$ ").into_bytes(),
            ),
            ("blank lines", text.replace('\n', "\n\n").into_bytes()),
            ("a fence", format!("```\n{text}```\n").into_bytes()),
            ("a stray byte", [text.as_bytes(), b"caf\xe9\n"].concat()),
        ];
        for (name, variant) in variants {
            assert_eq!(gist(explain_paste(variant)), expected, "{file} with {name}");
        }
    }
}

#[test]
fn a_capture_reads_the_same_from_a_pipe_and_when_given_twice() {
    let alone = explain("java-eager", &["capture.pcap"]);
    assert_eq!(alone["inputs"][0]["kind"], "capture");
    let piped = explain_paste(bytes_of(&path("java-eager", "capture.pcap")));
    assert_eq!(piped["rebalances"], alone["rebalances"]);
    let twice = explain("java-eager", &["capture.pcap", "capture.pcap"]);
    assert_eq!((&twice["rebalances"], &twice["totals"]), (&alone["rebalances"], &alone["totals"]));
}

#[test]
fn the_files_of_a_rotating_capture_join_in_any_order() {
    const FILE_HEADER: usize = 24;
    let whole = bytes_of(&path("java-cooperative", "capture.pcap"));
    let mut cut = FILE_HEADER;
    while cut < whole.len() / 2 {
        cut += 16 + u32::from_le_bytes(whole[cut + 8..cut + 12].try_into().unwrap()) as usize;
    }
    let dir = tempfile::tempdir().unwrap();
    let [first, second] = ["0", "1"].map(|name| dir.path().join(name).display().to_string());
    std::fs::write(&first, &whole[..cut]).unwrap();
    std::fs::write(&second, [&whole[..FILE_HEADER], &whole[cut..]].concat()).unwrap();
    let joined = groupscope(&["explain", &second, &first, "--json"], "").json();
    let expected = explain("java-cooperative", &["capture.pcap"]);
    for key in ["cause", "trigger", "started_ms", "completed_ms", "moved"] {
        assert_eq!(column(&joined["rebalances"], key), column(&expected["rebalances"], key));
    }
    let input_of = |row: &Value| row["places"]["joined"]["input"].clone();
    let rows = list(&joined["rebalances"]);
    assert_eq!([input_of(&rows[0]), input_of(&rows[rows.len() - 1])], [1, 0]);
}

#[test]
fn one_paste_may_hold_a_log_a_table_and_bytes() {
    let [log, table] = ["broker.log", "describe.txt"].map(|it| text_of(&path("java-eager", it)));
    let hex = text_of("tests/fixtures/join-capture/frames.hex");
    let frame = hex.lines().next().unwrap();
    let report = explain_paste(format!("{log}\nand this frame: {frame}\n{table}"));
    let expected = explain_paste(&log);
    assert_eq!(column(&report["rebalances"], "cause"), column(&expected["rebalances"], "cause"));
    assert_eq!(column(&report["layouts"], "group"), json!(["checkout"]));
    assert!(report["notes"].to_string().contains("JoinGroup request v5"), "{}", report["notes"]);
}

#[test]
fn a_lone_blob_points_to_its_decoding() {
    let outcome = groupscope(&["explain", "-"], "0000 00000001 0006 6f7264657273 ffffffff");
    assert_eq!(outcome.status, 0, "{}", outcome.stderr);
    assert!(outcome.stdout.contains("Subscription v0"), "{}", outcome.stdout);
    assert!(outcome.stdout.contains("decode"));
}

#[test]
fn what_is_not_an_incident_is_named_for_what_it_is() {
    let refuses =
        |input: &[u8], message| groupscope(&["explain", "-"], input).assert_fails(1, message);
    refuses(&bytes_of(&path("java-eager", "scenario.toml")), "groupscope run");
    refuses(
        br#"{"topics": {"t": 1}, "members": [{"id": "a", "topics": ["t"]}]}"#,
        "groupscope assign",
    );
    refuses(b"Dear team,\nthe consumers are slow again.\n", "a table from kafka-consumer-groups");
    refuses(b"", "there is nothing in it");
    refuses(b"\x1f\x8b\x08\0\0\0\0\0\0\x03\x4b\x04\0\x43\xbe\xb7\xe8\x01\0\0\0", "gzip");
    refuses(b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\x01\0\0\0\x01\x08\x06\0\0\0", "binary data");
    refuses(br#"{"format": "groupscope-trace", "version": 2}"#, "needs a newer groupscope");
    groupscope(&["explain", "no-such-file"], "").assert_fails(1, "cannot read no-such-file");
}

#[test]
fn the_reading_can_be_overridden() {
    let log = path("java-eager", "broker.log");
    groupscope(&["explain", &log, "--as", "capture"], "").assert_fails(1, "pcap or pcapng");
    groupscope(&["explain", &log, "--as", "trace"], "").assert_fails(1, "not a groupscope trace");
    groupscope(&["explain", &log, "--as", "poem"], "")
        .assert_fails(2, "capture, bytes, text or trace");
    let empty = "0000 00000000 ffffffff";
    for reading in ["Subscription", "Assignment"] {
        let report = groupscope(&["explain", "-", "--json", "--as", reading], empty).json();
        assert!(report["notes"].to_string().contains(reading));
    }
}

#[test]
fn a_file_with_nothing_to_say_does_not_spoil_the_others() {
    let report =
        groupscope(&["explain", "-", &path("java-eager", "broker.log"), "--json"], "started\n")
            .json();
    assert_eq!(list(&report["rebalances"]).len(), 7);
    assert!(report["notes"].to_string().contains("<stdin> was left out"));
}

#[test]
fn a_file_past_the_limit_is_refused_by_its_size() {
    let file = tempfile::NamedTempFile::new().unwrap();
    for (bytes, limit) in [(3 << 30, "2 GiB"), (200 << 20, "128 MiB")] {
        file.as_file().set_len(bytes).unwrap();
        groupscope(&["explain", file.path().to_str().unwrap()], "").assert_fails(1, limit);
    }
}

#[test]
fn the_group_that_rebalanced_most_is_shown_and_the_others_listed() {
    let quiet = text_of(&path("java-eager", "broker.log")).replace("checkout", "billing");
    let paste = quiet + &text_of(&path("java-cooperative", "broker.log"));
    let report = explain_paste(&paste);
    assert_eq!(report["group"], "checkout");
    let text = groupscope(&["explain", "-"], &paste).stdout;
    assert!(text.contains("Other groups, for --group: billing (7 rebalances)."), "{text}");
    let chosen = groupscope(&["explain", "-", "--json", "--group", "billing"], &paste).json();
    assert_eq!(list(&chosen["rebalances"]).len(), 7);
    groupscope(&["explain", "-", "--group", "bills"], &paste).assert_fails(1, "billing");
}
