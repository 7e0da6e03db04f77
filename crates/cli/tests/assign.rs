//! `groupscope assign`. The assignors have their own tests; these are about the command.

mod common;

use common::groupscope;
use serde_json::{Value, json};

/// The example in the Javadoc of RangeAssignor and RoundRobinAssignor, after c0 has been alone.
const LAYOUT: &str = r#"{"topics": {"t0": 3, "t1": 3}, "members": [
  {"id": "c0", "topics": ["t0", "t1"], "generation": 4, "owned": {"t0": [0, 1, 2], "t1": [0, 1, 2]}},
  {"id": "c1", "topics": ["t0", "t1"]}]}"#;

#[test]
fn each_layout_gets_one_line_of_json() {
    let layouts = format!("{}\n", LAYOUT.replace('\n', "")).repeat(2);
    let outcome = groupscope(&["assign", "-", "--assignor", "range", "--json"], layouts);
    assert_eq!((outcome.status, outcome.stdout.lines().count()), (0, 2));
    for line in outcome.stdout.lines() {
        let answer: Value = serde_json::from_str(line).unwrap();
        let expected = json!({"c0": {"t0": [0, 1], "t1": [0, 1]}, "c1": {"t0": [2], "t1": [2]}});
        assert_eq!((&answer["assignment"], &answer["moved"]), (&expected, &json!(2)));
    }
}

#[test]
fn cooperative_sticky_alone_gives_its_first_round() {
    let arguments = ["assign", "-", "--assignor", "cooperative-sticky"];
    assert!(groupscope(&arguments, LAYOUT).stdout.contains("\n(nobody)  "));
    let answer = groupscope(&[&arguments[..], &["--json"]].concat(), LAYOUT).json();
    assert_eq!((&answer["assignment"]["c1"], &answer["moved"]), (&json!({}), &json!(3)));
}

#[test]
fn without_an_assignor_all_are_compared() {
    let comparison = groupscope(&["assign", "-", "--json"], LAYOUT).json();
    let outcomes = comparison["outcomes"].as_array().unwrap().iter();
    let rounds: Vec<_> = outcomes.map(|it| [&it["assignor"], &it["rounds"]]).collect();
    let expected =
        json!([["range", 1], ["roundrobin", 1], ["sticky", 1], ["cooperative-sticky", 2]]);
    assert_eq!(json!(rounds), expected);

    let shown = groupscope(&["assign", "-"], LAYOUT).stdout;
    assert!(shown.contains(
        "member    topic  range   roundrobin  sticky  cooperative-sticky  uniform  server-range\n"
    ));
    assert!(shown.contains("\nc1        t0     2*      1*  "), "{shown}");
    assert!(shown.replace('\n', " ").contains(comparison["why"].as_str().unwrap()));
}

#[test]
fn rack_locality_is_shown_only_for_a_layout_with_replica_racks() {
    let layout = r#"{"topics": {"t0": 2}, "replica_racks": {"t0": [["west"], ["east"]]}, "members": [
      {"id": "c0", "topics": ["t0"], "rack": "east"}, {"id": "c1", "topics": ["t0"], "rack": "west"}]}"#;
    let as_json = ["assign", "-", "--assignor", "range", "--json"];
    let answer = groupscope(&as_json, layout).json();
    assert_eq!(answer["assignment"], json!({"c0": {"t0": [1]}, "c1": {"t0": [0]}}));
    assert_eq!(answer["rack_locality"], json!({"local": 2, "assigned": 2, "known": 2}));
    let shown = groupscope(&["assign", "-"], layout).stdout;
    assert!(
        shown.contains("\nrack-local               2 of 2  0 of 2      2 of 2  2 of 2  "),
        "{shown}"
    );
    assert!(
        shown.contains("\nc0          east  t0     1       0~          1       1  "),
        "{shown}"
    );
    assert!(shown.contains("\n~ no replica in its owner's rack\n"), "{shown}");

    assert!(!groupscope(&as_json, LAYOUT).stdout.contains("rack"));
    assert!(!groupscope(&["assign", "-"], LAYOUT).stdout.contains("rack"));
}

/// All that is printed for two members that each own one partition of `o`, with single spaces.
fn with_racks(racks: [&str; 2], replica_racks: Value, flags: &[&str]) -> String {
    let member = |id, number: usize| json!({"id": id, "topics": ["o"], "rack": racks[number], "generation": 1, "owned": {"o": [number]}});
    let layout = json!({"topics": {"o": 2, "p": 1}, "replica_racks": replica_racks, "members": [member("a", 0), member("b", 1)]});
    let outcome = groupscope(&[&["assign", "-"], flags].concat(), layout.to_string());
    assert_eq!(outcome.status, 0);
    outcome.stdout.split_whitespace().collect::<Vec<_>>().join(" ")
}

#[test]
fn racks_that_do_nothing_say_why() {
    let crossed = || json!({"o": [["w"], ["e"]]});
    for (racks, replicas, flags, why) in [
        (["e", "w"], json!({}), &[][..], "the layout has no replica_racks."),
        (["", ""], crossed(), &[], "no member has a rack."),
        (
            ["e", "w"],
            json!({"p": [["e"]]}),
            &[],
            "no member's rack has a replica of a subscribed topic.",
        ),
        (
            ["E", "W"],
            crossed(),
            &[],
            r#"no member's rack has a replica of a subscribed topic. Names must match exactly, and "E" is not "e"."#,
        ),
        (
            ["e", "w"],
            json!({"o": [["e", "w"], ["w", "e", "e"]]}),
            &[],
            "every partition has replicas in the same racks.",
        ),
        (["e", "w"], crossed(), &["--assignor", "roundrobin"], "roundrobin ignores them."),
        (["w", "e"], crossed(), &[], "the result is the same without them."),
    ] {
        let shown = with_racks(racks, replicas, flags);
        assert!(shown.contains(&format!("Racks had no effect: {why}")), "{shown}");
    }
}

#[test]
fn racks_that_change_the_result_say_so() {
    let crossed = || json!({"o": [["w"], ["e"]]});
    let all = with_racks(["e", "w"], crossed(), &[]);
    assert!(all.contains("changed the result of range, sticky and cooperative-sticky:"), "{all}");
    assert!(
        all.contains("sticky gives up 2 partitions with no replica in the last owner's"),
        "{all}"
    );
    assert!(!all.contains("no effect") && !all.contains("leaves out"), "{all}");
    let range = with_racks(["e", "w"], crossed(), &["--assignor", "range"]);
    assert!(range.contains("changed the result of range:") && !range.contains("sticky"), "{range}");
}

#[test]
fn unknown_replicas_are_not_counted_or_marked() {
    let shown = with_racks(["e", "w"], json!({"o": [["w"], [null]]}), &["--assignor", "range"]);
    assert!(shown.contains("rack-local 1 of 1") && !shown.contains('~'), "{shown}");
    assert!(shown.contains("leaves out 1 partition with no known replica rack"), "{shown}");
}

#[test]
fn a_wrong_layout_gets_its_place_and_nothing_on_stdout() {
    let layouts = format!("{LAYOUT}\n{}", LAYOUT.replace("owned", "ownd"));
    groupscope(&["assign", "-", "--json"], layouts).assert_fails(1, "<stdin>:5:57: unknown key");
}

#[test]
fn other_assignors_are_bad_usage() {
    groupscope(&["assign", "-", "--assignor", "x"], LAYOUT).assert_fails(2, "or server-range");
}

#[test]
fn the_brokers_assignors_answer_alone_and_beside_the_others() {
    let comparison = groupscope(&["assign", "-", "--json"], LAYOUT).json();
    for (place, name, moved) in [(0, "uniform", 3), (1, "server-range", 2)] {
        let alone = groupscope(&["assign", "-", "--assignor", name, "--json"], LAYOUT).json();
        assert_eq!((&alone["assignor"], &alone["moved"]), (&json!(name), &json!(moved)));
        let beside = &comparison["server_outcomes"][place];
        assert_eq!(
            (&beside["assignment"], &beside["paused"]),
            (&alone["assignment"], &alone["moved"])
        );
    }
    let racks = json!({"o": [["west"], ["east"]]});
    let shown = with_racks(["east", "west"], racks, &["--assignor", "server-range"]);
    assert!(shown.contains("Racks had no effect: server-range ignores them."), "{shown}");
}

#[test]
fn a_real_tools_table_is_a_layout_and_gets_the_real_assignment_back() {
    for table in ["describe", "describe-members"] {
        let file = format!("tests/fixtures/recorded/java-eager/{table}.txt");
        let outcome = groupscope(&["assign", &file, "--assignor", "range", "--json"], "");
        let answer: Value = serde_json::from_str(&outcome.stdout).unwrap();
        let d = &answer["assignment"]["d-283cd779-d49a-4281-bbd7-f534d5292ffa"];
        assert_eq!(
            (d, &answer["moved"]),
            (&json!({"orders": [3, 4, 5], "payments": [2]}), &json!(0))
        );
        assert!(outcome.stderr.contains("No table lists subscriptions"), "{}", outcome.stderr);
        assert!(groupscope(&["assign", &file], "").stdout.contains("This is group checkout"));
    }
    let nameless = "GROUP CONSUMER-ID HOST CLIENT-ID #PARTITIONS\ng m /10.0.0.1 c 2\n";
    groupscope(&["assign", "-"], nameless).assert_fails(1, "the table names no topics");
    let empty = "Consumer group 'g' has no active members.\n";
    groupscope(&["assign", "-"], empty).assert_fails(1, "the tables list no members");
}
