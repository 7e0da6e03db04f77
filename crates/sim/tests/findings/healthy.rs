//! What must raise nothing.

use groupscope_trace::FindingKind;
use serde_json::json;

use crate::{findings, kinds, scenario};

fn read(path: &str) -> String {
    std::fs::read_to_string(format!("{}/../../{path}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

#[test]
fn the_healthy_examples_give_none() {
    for name in ["two-consumers", "cooperative", "coordinator-moves", "crash", "static-restart"] {
        assert_eq!(findings(&read(&format!("static/examples/{name}.toml"))), [], "{name}");
    }
    assert_eq!(findings(&read("tests/scenarios/rolling-restart.toml")), []);
}

#[test]
fn the_recorded_scenarios_give_only_the_poll_that_they_miss_on_purpose() {
    for name in ["java-eager", "java-cooperative", "java-kip848"] {
        let text = read(&format!("tests/fixtures/recorded/{name}/scenario.toml"));
        assert_eq!(kinds(&findings(&text)), [FindingKind::PollIntervalExceeded], "{name}");
    }
}

#[test]
fn a_healthy_deploy_gives_none_wherever_the_trace_ends() {
    let strategy = "partition.assignment.strategy";
    let groups = [
        json!({ "client": "java" }),
        json!({ "client": "java", strategy: "cooperative-sticky" }),
        json!({ "client": "java", "group.instance.id": "{name}" }),
        json!({ "client": "java", "group.protocol": "consumer" }),
        json!({ "client": "librdkafka", strategy: "cooperative-sticky" }),
        json!({ "client": "librdkafka", "group.protocol": "consumer", "group.instance.id": "{name}" }),
        json!({ "client": "kafkajs" }),
        json!({ "client": "sarama" }),
        json!({ "client": "franz-go" }),
    ];
    let events = json!([
        { "at": "0s", "scale": "w", "to": 3 },
        { "at": "15s", "restart": "w", "pause": "6s" },
        { "at": "70s", "scale": "w", "to": 5 },
        { "at": "85s", "kill": "w-2" },
    ]);
    for mut consumer in groups {
        consumer["process_time"] = json!("5ms");
        for seconds in (2..140).step_by(11) {
            let topics = json!({ "orders": { "partitions": 6, "rate": 20 } });
            let text = scenario(&format!("{seconds}s"), topics, consumer.clone(), events.clone());
            assert_eq!(findings(&text.to_string()), [], "{consumer} at {seconds} s");
        }
    }
}

#[test]
fn a_cut_network_is_not_blamed_on_the_handler() {
    let events =
        json!([{ "at": 0, "start": "a" }, { "at": "10s", "disconnect": "a", "for": "50s" }]);
    let consumer = json!({ "client": "kafkajs", "process_time": "1ms" });
    let text = scenario("2m", json!({ "t": { "partitions": 2, "rate": 1 } }), consumer, events);
    assert_eq!(findings(&text.to_string()), []);
}

#[test]
fn an_id_that_a_move_brings_back_is_no_duplicate() {
    let found = findings(&read("crates/hunt/hazards/move-forgets-static-id.toml"));
    assert!(!kinds(&found).contains(&FindingKind::DuplicateInstanceId), "{found:#?}");
}
