use groupscope_assign::json::read_layouts;
use groupscope_assign::{LayoutMember, MAX_MEMBERS};
use serde_json::json;

use crate::{claim, layout};

const FULL: &str = r#"{"topics": {"x": 3, "é": 0},
 "members": [{"id": "a", "topics": ["x", "y"], "instance_id": "pod", "rack": "r1",
              "generation": 4, "owned": {"x": [0, 7], "z": [1]}},
             {"id": "b", "topics": [], "instance_id": null, "rack": null, "owned": null}]}"#;

/// `^` marks where the error has to point.
#[track_caller]
pub(crate) fn refuses(marked: &str, cause: &str) {
    let before = marked.split_once('^').unwrap().0;
    let line = before.split('\n').count();
    let column = before.split('\n').next_back().unwrap().chars().count() + 1;
    let error = read_layouts(&marked.replacen('^', "", 1)).unwrap_err();
    assert_eq!((error.line, error.column), (line, column), "{error}");
    assert!(error.cause.contains(cause), "{error}");
}

#[track_caller]
fn refuses_members(marked: &str, cause: &str) {
    refuses(&format!("{{\"topics\": {{}},\r\n \"members\": [{marked}]}}"), cause);
}

#[test]
fn reads_every_field() {
    let mut a = LayoutMember::new("a", ["x", "y"]);
    (a.instance_id, a.rack) = (Some("pod".into()), Some("r1".into()));
    claim(&mut a, 4, "x0 x7 z1");
    let expected = layout(&[("x", 3), ("é", 0)], vec![a, LayoutMember::new("b", [""; 0])]);
    assert_eq!(read_layouts(FULL), Ok(vec![expected]));
}

#[test]
fn saved_and_joined_files_read_like_clean_ones() {
    let (one_line, crlf) = (FULL.replace('\n', ""), FULL.replace('\n', "\r\n"));
    let text = format!("\u{feff}{one_line}\r\n\r\n \n{one_line}\n\u{feff}{crlf}\r\n\n");
    assert_eq!(read_layouts(&text).unwrap(), vec![read_layouts(FULL).unwrap().remove(0); 3]);
}

#[test]
fn an_array_of_layouts_reads_like_a_row_of_them() {
    let row = read_layouts(&[FULL; 3].join("\n")).unwrap();
    assert_eq!(read_layouts(&format!("[{FULL},\n{FULL}]\n[{FULL}]")), Ok(row));
    refuses(&format!("[{FULL},\n ^{{}}]"), r#"has no "topics""#);
}

#[test]
fn whole_numbers_may_end_in_a_zero_fraction() {
    let as_floats = FULL.replace('3', "3.0").replace('4', "4.00").replace("[0,", "[0.0,");
    assert_eq!(read_layouts(&as_floats), Ok(read_layouts(FULL).unwrap()));
    let read = read_layouts(r#"{"members": [], "topics": {"x": 100.0, "y": 100}}"#);
    assert_eq!(read, Ok(vec![layout(&[("x", 100), ("y", 100)], vec![])]));
    for count in ["3.50", "3.00000000000000000001", "2147483648.0"] {
        refuses(&format!(r#"{{"members": [], "topics": {{"x": ^{count}}}}}"#), "whole number");
    }
}

#[test]
fn topic_ids_are_read_as_kafka_prints_them() {
    let with_ids =
        |ids| format!(r#"{{"topics": {{"x": 1, "y": 1}}, "members": [], "topic_ids": {{{ids}}}}}"#);
    let layout = read_layouts(&with_ids(r#""x": "_-AAAAAAAAAAAAAAAAAAAQ""#)).unwrap().remove(0);
    assert_eq!(layout.topic_ids["x"], (0xffe << 116 | 1u128).to_be_bytes());
    refuses(&with_ids(r#""x": ^"AAAA""#), "22 characters of URL-safe base64");
    refuses(&with_ids(r#"^"z": "AAAAAAAAAAAAAAAAAAAAAQ""#), r#"for "z", but no such topic"#);
    let twice = r#""x": "AAAAAAAAAAAAAAAAAAAAAQ", "y": ^"AAAAAAAAAAAAAAAAAAAAAQ""#;
    refuses(&with_ids(twice), "two topics have this id");
}

#[test]
fn unknown_keys_get_a_suggestion() {
    refuses(r#"{^"topcs": {}}"#, r#"unknown key "topcs" in a layout; did you mean "topics"?"#);
    refuses_members(r#"{"id": "é", ^"instanceId": "p"}"#, r#"did you mean "instance_id"?"#);
    refuses_members(r#"{^"weight": 1}"#, "the keys are id, topics, instance_id, rack");
}

#[test]
fn missing_and_mistyped_values_are_named() {
    refuses("^ \n", "the input is empty");
    refuses("^[]", "the input is empty");
    refuses("[^[]]", "expected an object for a layout, found a list");
    refuses(r#"^{"topics": {}}"#, r#"has no "members""#);
    refuses(r#"{"members": [], "topics": {"x": ^"3"}}"#, r#"for a partition count, found "3""#);
    refuses(r#"{"members": [], "topics": {"x": ^99999999999}}"#, "32-bit whole number");
    refuses_members(r#"^{"topics": []}"#, r#"has no "id""#);
    refuses_members(r#"{"id": "a", "topics": ^"x"}"#, "expected a list for a member's topics");
}

#[test]
fn impossible_groups_are_refused() {
    refuses(r#"{"members": [], "topics": {"x": ^-1}}"#, "negative number of partitions");
    refuses(r#"{"members": [], "topics": {"x": 1, ^"x": 2}}"#, r#"the key "x" appears twice"#);
    refuses_members(r#"{"id": "a", "topics": []}, ^{"id": "a", "topics": []}"#, r#"the id "a""#);
    refuses_members(
        r#"{"id": "a", "topics": [], "instance_id": "p"},
           ^{"id": "b", "topics": [], "instance_id": "p"}"#,
        r#"the instance id "p""#,
    );
    refuses_members(r#"{"id": "a", "topics": [], "owned": {"x": [0, ^-2]}}"#, "0 or more");
}

#[test]
fn syntax_errors_point_into_the_right_layout() {
    refuses(&format!("{FULL}\n{{\"topics\": {{\"é\": 1 ^\"y\": 2}}}}"), "expected `,` or `}`");
    refuses(&format!("{FULL}\n^{{\"topics\": {{"), "ends before this layout is closed");
    refuses(r#"{"topics": {}, "members": [],^}"#, "a comma before the closing bracket");
    refuses("{^'topics': {}}", "key must be a string");
}

#[test]
fn no_truncation_or_depth_of_nesting_panics() {
    for (end, _) in FULL.char_indices() {
        assert!(read_layouts(&FULL[..end]).is_err());
    }
    let nested = format!("^{}{}", "[".repeat(100_000), "]".repeat(100_000));
    refuses_members(&nested, "expected an object for a member");
}

#[test]
fn sizes_are_accepted_up_to_the_limits() {
    let read = |member_count: usize, partition_count: i32| {
        let members: Vec<_> =
            (0..member_count).map(|it| json!({"id": it.to_string(), "topics": ["x"]})).collect();
        let topics = json!({"x": 1_000_000, "y": partition_count - 1_000_000});
        read_layouts(&json!({"topics": topics, "members": members}).to_string())
    };
    assert_eq!(read(MAX_MEMBERS, 2_000_000).unwrap()[0].members.len(), 10_000);
    assert!(read(MAX_MEMBERS + 1, 2_000_000).unwrap_err().cause.contains("10000 members"));
    assert!(read(1, 2_000_001).unwrap_err().cause.contains("2000000 partitions"));
}
