//! Each finding, what it says, and the same scenario with its settings changed.

use groupscope_trace::FindingKind::{self, *};
use groupscope_trace::{Finding, Severity};
use serde_json::{Value, json};

use crate::{findings, scenario, told};

const STRATEGY: &str = "partition.assignment.strategy";
const INSTANCE: &str = "group.instance.id";

#[track_caller]
fn find(text: &str, kind: FindingKind, words: &[&str]) -> Finding {
    let found = findings(text);
    let finding = found.iter().find(|it| it.kind == kind).unwrap_or_else(|| panic!("{found:#?}"));
    let told = told(finding);
    println!("{told}");
    for word in words {
        assert!(told.contains(word), "no `{word}` in: {told}");
    }
    finding.clone()
}

/// With the finding's changes made, nothing is left but notes.
#[track_caller]
fn cure(mut scenario: Value, kind: FindingKind, words: &[&str]) {
    let finding = find(&scenario.to_string(), kind, words);
    assert!(!finding.changes.is_empty() && finding.severity != Severity::Note, "{finding:#?}");
    for change in &finding.changes {
        for event in scenario["events"].as_array_mut().unwrap() {
            event.as_object_mut().unwrap().remove(&change.key);
        }
        let table =
            scenario[if change.is_broker { "broker" } else { "consumer" }].as_object_mut().unwrap();
        match &change.value {
            Some(value) => table.insert(change.key.clone(), json!(value)),
            None => table.remove(&change.key),
        };
    }
    let left = findings(&scenario.to_string());
    assert!(left.iter().all(|it| it.severity == Severity::Note), "{left:#?}");
}

fn hazard(name: &str) -> String {
    std::fs::read_to_string(format!("{}/../hunt/hazards/{name}.toml", env!("CARGO_MANIFEST_DIR")))
        .unwrap()
}

fn fleet(size: u32) -> Value {
    json!([{ "at": 0, "scale": "w", "to": size }])
}

/// `b` joins `a` at 20 s, with keys of its own.
fn late(mut keys: Value) -> Value {
    (keys["at"], keys["start"]) = (json!("20s"), json!("b"));
    json!([{ "at": 0, "start": "a" }, keys])
}

fn busy(partitions: u32, rate: f64) -> Value {
    json!({ "t": { "partitions": partitions, "rate": rate } })
}

#[test]
fn java_may_list_both_assignors_and_librdkafka_may_not() {
    let group = |client| {
        let consumer = json!({ "client": client, STRATEGY: "range" });
        scenario("1m", json!({ "t": 4 }), consumer, late(json!({ STRATEGY: "cooperative-sticky" })))
    };
    cure(
        group("java"),
        NoCommonAssignor,
        &["= cooperative-sticky,range]", "b | Java | yes | -", "a | Java | - | yes"],
    );
    cure(group("librdkafka"), NoCommonAssignor, &["= range]", "stop every member"]);
    cure(group("franz-go"), NoCommonAssignor, &["Balancers"]);
}

#[test]
fn kafkajs_has_another_name_for_round_robin() {
    let text = scenario(
        "1m",
        json!({ "t": 4 }),
        json!({ "client": "kafkajs" }),
        late(json!({ "client": "librdkafka" })),
    );
    let words =
        ["range | roundrobin | RoundRobinAssigner", "a | KafkaJS | - | - | yes", "exact strings"];
    assert_eq!(find(&text.to_string(), NoCommonAssignor, &words).changes, []);
}

#[test]
fn settings_that_the_broker_refuses() {
    let with = |consumer| scenario("30s", json!({ "t": 4 }), consumer, fleet(2));
    cure(with(json!({ "session.timeout.ms": 4000 })), SettingRefused, &["= 6000]"]);
    let unknown = json!({ "group.protocol": "consumer", "group.remote.assignor": "sticky" });
    cure(with(unknown), SettingRefused, &["The broker said"]);
    let mut full = with(json!({}));
    full["broker"]["group.max.size"] = json!(1);
    cure(full, SettingRefused, &["group.max.size"]);
}

#[test]
fn kip_848_or_a_migration_is_refused() {
    let (new, old) =
        (json!({ "group.protocol": "consumer" }), json!({ "group.protocol": "classic" }));
    let policy = "group.consumer.migration.policy";
    for (first, second, key, value, words) in [
        (&new, &new, "group.version", "0", "does not offer"),
        (&old, &new, policy, "disabled", "cannot move"),
        (&new, &old, policy, "disabled", "no classic members"),
    ] {
        let mut text = scenario("1m", json!({ "t": 4 }), first.clone(), late(second.clone()));
        text["broker"][key] = json!(value);
        assert_eq!(findings(&text.to_string()).len(), 1);
        cure(text, ProtocolRefused, &[words, key]);
    }
}

#[test]
fn the_newcomer_takes_an_instance_id_under_classic_but_not_under_kip_848() {
    for client in ["java", "librdkafka", "franz-go"] {
        for (protocol, words) in [("classic", "fenced by b"), ("consumer", "b | - | refused")] {
            let consumer =
                json!({ "client": client, "group.protocol": protocol, INSTANCE: "same" });
            cure(
                scenario("1m", json!({ "t": 4 }), consumer, late(json!({}))),
                DuplicateInstanceId,
                &[words],
            );
        }
    }
    let surge = json!([{ "at": 0, "scale": "w", "to": 2 }, { "at": "20s", "restart": "w", "surge": true, "pause": "5s" }]);
    let consumer = json!({ INSTANCE: "{name}", "group.protocol": "consumer" });
    cure(
        scenario("2m", json!({ "t": 4 }), consumer.clone(), surge),
        DuplicateInstanceId,
        &["surge"],
    );
    let crash = json!([{ "at": 0, "start": "a" }, { "at": "9s", "kill": "a" }, { "at": "10s", "start": "a" }]);
    cure(scenario("2m", json!({ "t": 4 }), consumer, crash), DuplicateInstanceId, &["had died"]);
}

#[test]
fn idle_members_get_their_reason() {
    let two = json!({ "x": 1, "y": 1 });
    cure(
        scenario("30s", two.clone(), json!({ "client": "librdkafka" }), fleet(2)),
        IdleMembers,
        &["each topic alone"],
    );
    let server_side = json!({ "group.protocol": "consumer", "group.remote.assignor": "range" });
    cure(scenario("30s", two, server_side, fleet(2)), IdleMembers, &["= uniform]"]);
    let spare = scenario("30s", json!({ "t": 2 }), json!({}), fleet(3)).to_string();
    assert_eq!(
        find(&spare, IdleMembers, &["more members than partitions"]).severity,
        Severity::Note
    );
}

#[test]
fn sticky_evens_out_counts_and_not_load() {
    let topics =
        json!({ "big": { "partitions": 2, "rate": 10 }, "small": { "partitions": 2, "rate": 1 } });
    let events = json!([
        { "at": 0, "start": "a", "topics": ["big"] },
        { "at": 0, "start": "b", "topics": ["small"] },
        { "at": "10s", "subscribe": "a", "topics": ["big", "small"] },
        { "at": "10s", "subscribe": "b", "topics": ["big", "small"] },
    ]);
    let consumer = json!({ "client": "librdkafka", STRATEGY: "cooperative-sticky" });
    let words = ["a | 20 | 2 | 0", "b | 2 | 0 | 2", "= range]", "stop every member"];
    cure(scenario("40s", topics, consumer, events), UnevenLoad, &words);
}

#[test]
fn unowned_partitions_say_why_no_rebalance_came() {
    for (name, words) in [
        ("static-changes-topics", "compares only the assignor's name"),
        ("static-skips-round", "between two cooperative rounds"),
        ("static-leader-misses-growth", "the static leader a came back"),
        ("leader-ignores-growth", "watches only its own topics"),
    ] {
        assert_eq!(find(&hazard(name), UnownedPartitions, &[words]).severity, Severity::Error);
    }
    let events = json!([{ "at": 0, "scale": "w", "to": 3 }, { "at": "20s", "restart": "w", "topics": ["x", "y"] }]);
    let consumer = json!({ INSTANCE: "{name}", "topics": ["x"] });
    cure(
        scenario("90s", json!({ "x": 6, "y": 6 }), consumer, events),
        UnownedPartitions,
        &["y 0–5"],
    );
    for client in ["java", "librdkafka", "sarama"] {
        let events =
            json!([{ "at": 0, "start": "a" }, { "at": "10s", "grow": "t", "partitions": 3 }]);
        cure(
            scenario("1m", json!({ "t": 2 }), json!({ "client": client }), events),
            UnownedPartitions,
            &["t 2", "Wait"],
        );
    }
}

#[test]
fn kafkajs_deals_the_leaders_topics_to_everyone() {
    let consumer = json!({ "client": "kafkajs", "topics": ["x"] });
    let mut text =
        scenario("1m", json!({ "x": 2, "y": 2 }), consumer, late(json!({ "topics": ["y"] })));
    find(&text.to_string(), AssignedNotSubscribed, &["b | y | x "]);
    find(&text.to_string(), UnownedPartitions, &["y | 0, 1 | b", "only its own topics"]);
    text["events"][1]["topics"] = json!(["x"]);
    assert_eq!(findings(&text.to_string()), []);
}

#[test]
fn the_poll_interval_is_set_from_the_work() {
    for protocol in ["classic", "consumer"] {
        let consumer = json!({ "group.protocol": protocol, "commit": "sync", "process_time": "42s",
            "max.poll.records": 1, "max.poll.interval.ms": 30_000, "auto.offset.reset": "earliest" });
        let text = scenario("4m", busy(1, 1.0), consumer, fleet(2));
        for kind in [PollIntervalExceeded, NoProgress, RebalanceLoop] {
            cure(text.clone(), kind, &["[max.poll.interval.ms = 84000]"]);
        }
    }
    let batches = json!({ "process_time": "1s", "max.poll.interval.ms": 20_000, "auto.offset.reset": "earliest" });
    cure(
        scenario("2m", busy(1, 20.0), batches, fleet(1)),
        PollIntervalExceeded,
        &["[max.poll.records = 10]"],
    );
    let stall = json!([{ "at": 0, "start": "a" }, { "at": "10s", "stall": "a", "for": "60s" }]);
    let consumer =
        json!({ "client": "librdkafka", "max.poll.interval.ms": 50_000, "on_error": "die" });
    cure(
        scenario("2m", busy(1, 1.0), consumer, stall),
        PollIntervalExceeded,
        &["= 120000]", "a ended", "on_error"],
    );
}

#[test]
fn a_client_without_a_poll_limit_is_held_to_its_rebalance_timeout() {
    let events = json!([{ "at": 0, "start": "a" }, { "at": "10s", "stall": "a", "for": "20s" }, { "at": "11s", "start": "b" }]);
    let consumer = json!({ "client": "sarama", "max.poll.interval.ms": 8000 });
    cure(
        scenario("1m", busy(2, 1.0), consumer, events),
        PollIntervalExceeded,
        &["Rebalance.Timeout"],
    );
}

#[test]
fn kafkajs_must_heartbeat_from_its_handler() {
    let consumer = json!({ "client": "kafkajs", "process_time": "2s" });
    let words = ["sessionTimeout (30 s)", "25 UNKNOWN_MEMBER_ID", "[heartbeat_in_handler = true]"];
    cure(scenario("170s", busy(20, 0.01), consumer, fleet(1)), HeartbeatsStopped, &words);
}

#[test]
fn loops_name_their_cause() {
    find(&hazard("sticky-never-settles"), RebalanceLoop, &["b refused its assignment", "= range]"]);
    for client in ["librdkafka", "java"] {
        let mut text = scenario("40s", json!({ "t": 400 }), json!({ "client": client }), fleet(2));
        text["broker"]["message.max.bytes"] = json!(1000);
        cure(text, RebalanceLoop, &["-1 UNKNOWN_SERVER_ERROR", "SyncGroup is 1"]);
    }
}

#[test]
fn a_commit_that_meets_a_rebalance_is_to_be_retried() {
    let consumer = json!({ STRATEGY: "cooperative-sticky", "commit": "sync", "process_time": "10ms", "on_error": "die" });
    let words = ["RebalanceInProgressException", "retry | the application ended"];
    cure(scenario("90s", busy(2, 50.0), consumer, late(json!({}))), CommitRefused, &words);

    let consumer = json!({ "client": "librdkafka", STRATEGY: "cooperative-sticky", "commit": "async", "process_time": "1ms" });
    let text = scenario("1m", busy(12, 50.0), consumer, late(json!({}))).to_string();
    let words = ["| 2 | 3 | 22 ILLEGAL_GENERATION | retry", "No extra rebalance"];
    assert_eq!(find(&text, CommitRefused, &words).severity, Severity::Note);
}

#[test]
fn old_librdkafka_loses_its_assignment_to_one_refused_commit() {
    let consumer = json!({ "client": "librdkafka", STRATEGY: "cooperative-sticky", "commit": "sync",
        "process_time": "10ms", "stale_commit_bug": true });
    let events = json!([{ "at": 0, "start": "a" }, { "at": "10s", "start": "b" }]);
    let words = ["a gave up t 0–11 as lost", "it rejoined: generation 3", "2.10.0"];
    cure(scenario("30s", busy(12, 5.0), consumer, events), CommitRefused, &words);
}
