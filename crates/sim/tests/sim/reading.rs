//! Reading scenario text: what is accepted, and what each mistake is told.

use groupscope_sim::{MAX_TEXT_BYTES, Scenario};
use proptest::prelude::*;

use crate::support::{run, seeded};

const CLEAN: &str = r#"version = 1
duration = "20s"

[topics]
orders = 6
"audit.log" = { partitions = 3, rate = 50 }

[broker]
"group.initial.rebalance.delay.ms" = 500

[consumer]
topics = ["orders", "audit.log"]
"partition.assignment.strategy" = "roundrobin,range"

[[events]]
at = "0s"
start = "a"

[[events]]
at = "1.5s"
start = "b"
"session.timeout.ms" = 9000
"#;

const AS_JSON: &str = r#"{"version": 1, "duration": "20s", "seed": null,
  "topics": {"orders": 6, "audit.log": {"partitions": 3, "rate": 50.0}},
  "broker": {"group.initial.rebalance.delay.ms": 500},
  "consumer": {"topics": ["orders", "audit.log"], "partition.assignment.strategy": ["roundrobin", "range"]},
  "events": [{"at": "1500ms", "start": "b", "session.timeout.ms": "9000"}, {"at": 0, "start": "a"}]}"#;

#[test]
fn a_scenario_reads_the_same_however_it_was_saved_or_pasted() {
    let hash = |text: &str| run(text).simulation.trace().hash();
    let class_names = "org.apache.kafka.clients.consumer.RoundRobinAssignor, range";
    for variant in [
        AS_JSON.to_owned(),
        format!("# From the wiki\n{}", AS_JSON.replace(": 6", ": 6.0").replace("\"a\"", "\" a \"")),
        format!("\u{feff}{}", CLEAN.replace('\n', "\r\n")),
        CLEAN.replace('\n', "\r"),
        CLEAN.replace(" = ", "\u{a0}=\t"),
        format!("$ cat scenario.toml\n\n```toml\n{CLEAN}```\n"),
        CLEAN.replace("\"a\"", "“a”"),
        CLEAN
            .replace("\"session.timeout.ms\"", "session.timeout.ms")
            .replace("\"audit.log\" =", "audit.log ="),
        CLEAN.replace("roundrobin,range", class_names),
        CLEAN.replace(
            "topics = [\"orders\", \"audit.log\"]\n",
            "topics = [\"orders\", \"audit.log\", \"orders\"]\n",
        ),
    ] {
        assert_eq!(hash(&variant), hash(CLEAN), "{variant}");
    }
}

#[test]
fn each_mistake_gets_its_line_its_cause_and_a_suggestion() {
    let event = |keys: &str| format!("= 9000\n[[events]]\nat = \"5s\"\n{keys}");
    let cases: &[(&str, &str, &str)] = &[
        (
            "\"session",
            "\"sesion",
            "line 22: unknown key `sesion.timeout.ms`; did you mean `session.timeout.ms`?",
        ),
        ("version = 1", "", "line 1: the scenario has no `version`; add `version = 1`"),
        ("version = 1", "version = 2\nnovelty = 1", "line 1: this scenario has version 2"),
        ("duration", "duraton", "line 2: unknown key `duraton`; did you mean `duration`?"),
        (
            "duration = \"20s\"",
            "session.timeout.ms = 1",
            "line 2: unknown key `session.timeout.ms`; it belongs under `[consumer]`",
        ),
        ("[consumer]", "[consumers]", "line 11: unknown key `consumers`; did you mean `consumer`?"),
        (
            "\"20s\"",
            "20",
            "line 2: `duration` must be a time with its unit; write \"20s\" or \"20ms\"",
        ),
        ("\"20s\"", "20s", "line 2: not valid TOML"),
        ("\"20s\"", "\"25h\"", "line 2: `duration` must be at most 24h"),
        ("\"20s\"", "\"soon\"", "line 2: `duration` must be a time with its unit"),
        ("orders = 6", "orders = 0", "line 5: `orders` must be a whole number from 1 to 100000"),
        (
            "orders = 6",
            "\"my orders\" = 6",
            "line 5: Kafka does not allow the topic name `my orders`",
        ),
        ("rate", "rates", "line 6: unknown key `rates`; did you mean `rate`?"),
        ("partitions = 3, ", "", "line 6: `audit.log` has no `partitions`"),
        ("delay.ms", "delay", "line 9: unknown key `group.initial.rebalance.delay`; did you mean"),
        ("= 500", "= -1", "line 9: "),
        (
            "[\"orders\"",
            "[\"order\"",
            "line 12: `order` is not under `[topics]`; did you mean `orders`?",
        ),
        (
            "roundrobin,",
            "roundrobbin,",
            "line 13: unknown assignor `roundrobbin`, did you mean `roundrobin`?",
        ),
        ("start = \"a\"", "strat = \"a\"", "line 17: unknown key `strat`; did you mean `start`?"),
        (
            "start = \"a\"",
            "start = \"a\\u001b[2J\"",
            "line 17: `start` must be free of control characters",
        ),
        ("at = \"0s\"", "", "line 17: this event has no time"),
        ("= 9000", "= 9000\nkill = \"a\"", "line 23: this event has both `start` and `kill`"),
        (
            "= 9000",
            "= 9000\nsession.timeout.ms = 1",
            "line 23: `session.timeout.ms` is given twice",
        ),
        ("= 9000", "= 2000", "line 22: "),
        (
            "= 9000",
            "= 9000\nclient = \"librdkafak\"",
            "line 23: there is no client preset `librdkafak`; did you mean `librdkafka`?",
        ),
        (
            "= 9000",
            "= 9000\n\"socket.timeout.ms\" = 10",
            "line 23: for `socket.timeout.ms`, java takes `request.timeout.ms`",
        ),
        (
            "= 9000",
            "= 9000\napi_versions = { JoinGroup = 10 }",
            "line 23: `api_versions.JoinGroup` must be a whole number from 0 to 9",
        ),
        (
            "= 9000",
            "= 9000\napi_versions = { joingroup = 1 }",
            "line 23: unknown API `joingroup`; did you mean `JoinGroup`?",
        ),
        (
            "= 9000",
            &event("kill = \"z\""),
            "line 25: no consumer `z` has started by 5 s; choose from `a`, `b`",
        ),
        ("= 9000", &event("stall = \"a\""), "line 25: `stall` needs `for`; add `for = \"20s\"`"),
        ("= 9000", &event("stop = \"a\"\nfor = \"1s\""), "line 26: `stop` takes no `for`"),
        (
            "= 9000",
            &event("grow = \"orders\"\npartitions = 2"),
            "line 26: `orders` has 6 partitions by then",
        ),
        (
            "= 9000",
            &event("move_coordinator = 4"),
            "line 25: `move_coordinator` must be a whole number from 1 to 3",
        ),
        (
            "= 9000",
            &event("kill = \"a\"\n[[events]]\nat = \"6s\"\nstop = \"a\""),
            "line 28: `a` already ended at 5 s",
        ),
    ];
    for (right, wrong, expected) in cases {
        let message = Scenario::parse(&CLEAN.replacen(right, wrong, 1)).unwrap_err().to_string();
        assert!(message.starts_with(expected), "{wrong:?} gave {message:?}");
    }
}

#[test]
fn a_mistake_in_json_has_its_line_and_column() {
    let problem = Scenario::parse(&AS_JSON.replace("\"session", "\"sesion")).unwrap_err();
    assert_eq!((problem.line, problem.column), (5, 45));
    assert_eq!(
        Scenario::parse(&AS_JSON.replace("500}", "500")).unwrap_err().message.get(..14),
        Some("not valid JSON")
    );
}

#[test]
fn what_has_no_effect_is_warned_about() {
    let warnings = |right, wrong| {
        let scenario = Scenario::parse(&CLEAN.replacen(right, wrong, 1)).unwrap();
        scenario.warnings().iter().map(ToString::to_string).collect::<String>()
    };
    assert_eq!(warnings("", ""), "");
    assert!(warnings("[consumer]", "[consumer]\nfetch.min.bytes = 5").contains("is not simulated"));
    assert!(
        warnings("[consumer]", "[consumer]\ngroup.instance.id = 'x'").contains("fence each other")
    );
    assert!(
        warnings("\"20s\"", "\"1s\"")
            .starts_with("line 21: this event comes after the run has ended")
    );
    assert_eq!(warnings("[consumer]", "[consumer]\nprocess_time = \"50us\""), "");
    assert!(
        warnings("[consumer]", "[consumer]\nsocket.timeout.ms = 100")
            .starts_with("line 12: `socket.timeout.ms` has no effect")
    );
}

#[test]
fn oversized_and_deep_input_is_refused() {
    let message = |text: String| Scenario::parse(&text).unwrap_err().message;
    assert!(message("#".repeat(MAX_TEXT_BYTES + 1)).contains("1 MiB"));
    assert!(message(format!("{{\"a\": {}", "[".repeat(100_000))).contains("32 levels"));
    assert!(message(format!("a = {}", "[".repeat(100_000))).contains("not valid TOML"));
    assert!(message(format!("{} = 1", ["a"; 100_000].join("."))).contains("not valid TOML"));
    assert!(message(CLEAN.replace("orders = 6", "orders = 100000")).contains("100000 partitions"));
}

proptest! {
    #![proptest_config(seeded(400))]

    #[test]
    fn damaged_text_is_read_or_refused_at_a_line_that_exists(
        base in prop::sample::select(&[CLEAN, AS_JSON]),
        at in 0..350usize,
        cut in 0..12usize,
        insert in "[\\[\\]{}\"=.,\n0-9a-zé-]{0,4}",
    ) {
        let at = at.min(base.len());
        let text = format!("{}{insert}{}", &base[..at], &base[(at + cut).min(base.len())..]);
        if let Err(problem) = Scenario::parse(&text) {
            prop_assert!((1..=text.split('\n').count()).contains(&problem.line) && !problem.message.is_empty());
        }
    }
}
