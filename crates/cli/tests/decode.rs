//! `groupscope decode` on the captured JoinGroup packets.

mod common;

use common::groupscope;
use serde_json::{Value, json};

const HEX: &str = include_str!("../../../tests/fixtures/join-capture/frames.hex");
const MEMBER: &str = "this_is_client_id-cfd82bc6-319a-4dd1-89b8-dd463528de43";

fn frames_in(name: &str) -> Vec<Value> {
    let path = format!("tests/fixtures/join-capture/{name}");
    groupscope(&["decode", &path, "--json"], "").json()["frames"].as_array().unwrap().clone()
}

fn field<'a>(frame: &'a Value, path: &str) -> &'a Value {
    let mut fields = frame["fields"].as_array().unwrap().iter();
    fields.find(|field| field["path"] == path).unwrap_or_else(|| panic!("no {path} in {frame}"))
}

#[track_caller]
fn assert_values(frame: &Value, expected: Value) {
    for (path, value) in expected.as_object().unwrap() {
        assert_eq!(&field(frame, path)["value"], value, "{path}");
    }
}

#[test]
fn the_seven_packets_read_alike_in_every_form() {
    let both = |form: &str| {
        ["one-consumer", "three-consumers"]
            .map(|it| frames_in(&format!("{it}.{form}.txt")))
            .concat()
    };
    for frames in [both("tcpdump"), both("one-line"), frames_in("frames.hex")] {
        assert_eq!(frames.len(), 7);
        for (index, (frame, hex)) in frames.iter().zip(HEX.lines()).enumerate() {
            let direction = if matches!(index, 0 | 2) { "request" } else { "response" };
            let header = ["api", "version", "direction", "correlation_id"].map(|key| &frame[key]);
            let correlation_id = if index < 2 { 2 } else { 3 };
            assert_eq!(json!(header), json!(["JoinGroup", 5, direction, correlation_id]));
            assert_each_byte_is_in_one_field(frame, hex.len() / 2);
        }
        assert_request(&frames[0], "");
        assert_values(
            &frames[1],
            json!({"error_code": 79, "generation_id": -1, "member_id": MEMBER}),
        );
        assert_eq!(field(&frames[1], "error_code")["name"], "MEMBER_ID_REQUIRED");
        assert_request(&frames[2], MEMBER);
        assert_values(&frames[3], json!({"leader": MEMBER, "members[0].member_id": MEMBER}));
        for (frame, (generation, members)) in
            frames[3..].iter().zip([(3, 1), (6, 3), (6, 0), (6, 0)])
        {
            let expected = json!({"generation_id": generation, "protocol_name": "range", "members.length": members});
            assert_values(frame, expected);
            let leads = field(frame, "leader")["value"] == field(frame, "member_id")["value"];
            assert_eq!(leads, members > 0);
        }
    }
}

fn assert_each_byte_is_in_one_field(frame: &Value, length: usize) {
    let mut end = 0;
    for field in frame["fields"].as_array().unwrap() {
        assert!(field["offset"] == end && field["path"] != "unread", "{field}");
        end += field["length"].as_u64().unwrap();
    }
    assert_eq!(end, length as u64);
}

fn assert_request(frame: &Value, member_id: &str) {
    let expected = json!({
        "header.client_id": "this_is_client_id", "group_id": "my-consumer-group",
        "session_timeout_ms": 45000, "rebalance_timeout_ms": 300000,
        "member_id": member_id, "group_instance_id": null,
        "protocols[0].name": "range", "protocols[1].name": "roundrobin",
    });
    assert_values(frame, expected);
    for index in 0..2 {
        let parts = ["version", "topics[0]", "user_data", "rack_id"];
        let read =
            parts.map(|it| &field(frame, &format!("protocols[{index}].metadata.{it}"))["value"]);
        assert_eq!(json!(read), json!([3, "test-topic", "", ""]));
    }
}

#[test]
fn a_strings_span_includes_its_length() {
    let frame = &frames_in("frames.hex")[0];
    for (path, offset, length) in
        [("group_id", 31, 19), ("protocols[0].metadata.topics[0]", 93, 12)]
    {
        let field = field(frame, path);
        assert!(field["offset"] == offset && field["length"] == length, "{field}");
    }
}

#[test]
fn the_table_shows_fields_and_explains_errors() {
    let shown = groupscope(&["decode", "-"], HEX).stdout;
    assert!(shown.starts_with("Frame 1  JoinGroup request v5  167 bytes\n"));
    assert!(shown.contains("\n    50     4  00 00 af c8          session_timeout_ms      45000\n"));
    assert!(shown.contains("\nMEMBER_ID_REQUIRED: "));
    assert!(!shown.contains("max.poll.interval.ms"));
    assert!(groupscope(&["decode", "-", "--explain"], HEX).stdout.contains("max.poll.interval.ms"));
}

#[test]
fn the_reading_can_be_overridden() {
    let follower = HEX.lines().last().unwrap();
    let frame = &groupscope(&["decode", "-", "--json", "--as", "joingroup:v3"], follower).json()["frames"]
        [0];
    assert!(frame["version"] == 3 && frame["basis"] == "chosen", "{frame}");
    groupscope(&["decode", "-", "--as", "JoinGroup:10"], "").assert_fails(2, "from 0 to 9");
    groupscope(&["decode", "-", "--as", "reply"], "").assert_fails(2, "choose request");
}

#[test]
fn a_bare_blob_comes_back_as_a_frame() {
    let frame = &groupscope(&["decode", "-", "--json"], &HEX[174..238]).json()["frames"][0];
    assert!(frame["api"] == "Subscription" && frame["version"] == 3, "{frame}");
    assert_values(frame, json!({"topics[0]": "test-topic"}));
}

#[test]
fn a_cut_frame_is_printed_and_fails() {
    let outcome = groupscope(&["decode", "-", "--json"], &HEX[..104]);
    assert_eq!(outcome.status, 1);
    assert!(outcome.stderr.contains("frame 1, at byte 50, in `session_timeout_ms`"));
    let frame = &serde_json::from_str::<Value>(&outcome.stdout).unwrap()["frames"][0];
    assert_values(frame, json!({"group_id": "my-consumer-group", "unread": "0000"}));
}

#[test]
fn a_request_of_another_api_is_not_a_failure() {
    let fetch = "0000000d 0001 000b 00000009 0001 63 ffff";
    assert_eq!(groupscope(&["decode", "-", "--json"], fetch).json()["frames"][0]["api"], "Fetch");
}

#[test]
fn bad_text_is_quoted_with_a_caret() {
    let expected =
        "error: <stdin>:2:6: 'g' is not a hex digit\n   2 │ 00 00g0\n     │      ^\nhelp: ";
    groupscope(&["decode", "-", "--json"], "0000\n00\t00g0").assert_fails(1, expected);
}

#[test]
fn a_capture_gives_each_frames_packet_and_time() {
    let path = "tests/fixtures/byte-forms/join.pcap";
    let decoded = groupscope(&["decode", path, "--json"], "").json();
    assert!(decoded["form"] == "pcap" && decoded["has_dates"] == true);
    let place = ["packet", "line", "at_us"].map(|key| &decoded["frames"][3][key]);
    assert_eq!(json!(place), json!([4, null, 1_717_286_402_500_000_u64]));
    assert_request(&decoded["frames"][2], MEMBER);
    let piped = include_bytes!("../../../tests/fixtures/byte-forms/join.pcap");
    let shown = groupscope(&["decode", "-"], piped).stdout;
    assert!(shown.contains("\nFrom packet 4 (pcap), at 2024-06-02T00:00:02.500000Z. It answers"));
    groupscope(&["decode", path, "--as", "request"], "").assert_fails(2, "do not apply");
}

#[test]
fn a_file_of_raw_frames_is_read() {
    let decoded = groupscope(&["decode", "-", "--json"], hex::decode(&HEX[..334]).unwrap()).json();
    assert_eq!(decoded["form"], "raw");
    assert_request(&decoded["frames"][0], "");
}

#[test]
fn the_form_can_be_overridden() {
    let list = "[0 0 0 10 0 18 0 0 0 0 0 1 0 0]";
    assert_eq!(groupscope(&["decode", "-", "--json"], list).json()["form"], "decimal");
    assert!(groupscope(&["decode", "-", "--form", "hex"], list).stdout.contains("00 00 00 10"));
    groupscope(&["decode", "-", "--form", "base64"], list).assert_fails(1, "written as base64");
    groupscope(&["decode", "-", "--form", "octal"], list).assert_fails(2, "swapped-dump");
}

#[test]
fn a_faulty_blob_names_the_clients_that_fail_on_it() {
    let outcome =
        groupscope(&["decode", "-"], r"b'\x00\x01\x00\x00\x00\x01\x00\x06orders\xff\xff\xff\xff'");
    assert!(outcome.status == 1 && outcome.stderr.contains("at byte 18, in `owned_partitions"));
    assert!(outcome.stdout.contains("A Java leader fails on it"));
    let frame = &groupscope(&["decode", "-", "--json", "--as", "user-data"], "00000007").json()["frames"]
        [0];
    assert!(frame["api"] == "StickyUserData" && frame["diagnoses"][0].is_string(), "{frame}");
    assert_values(frame, json!({"generation": 7}));
}

#[test]
fn logs_and_tables_are_pointed_to_explain() {
    for file in ["describe.txt", "broker.log", "client-a.log"] {
        let path = format!("tests/fixtures/recorded/java-eager/{file}");
        groupscope(&["decode", &path], "").assert_fails(1, "give it to `groupscope explain`");
    }
}
