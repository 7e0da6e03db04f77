//! Whatever is done to a file, it is refused or can be shown.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use groupscope_trace::file::Saved;
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};

use crate::{EVERY_NAME, KIP_848, ROLLOUT, SERVED, error_of, json, view};

#[test]
fn any_one_value_may_be_extreme() {
    try_extremes(EVERY_NAME, 300);
    try_extremes(ROLLOUT, 60);
}

#[test]
fn any_one_value_of_a_kip_848_group_may_be_extreme() {
    try_extremes(KIP_848, 300);
}

/// More than `floor` of the damaged files must open, and as many be refused.
fn try_extremes(text: &str, floor: usize) {
    let numbers =
        [json!(0), json!(1), json!(-1), json!(i16::MAX), json!(i32::MIN), json!(u64::MAX)];
    let texts = [json!(""), json!("\u{f0000}é"), json!(u64::MAX.to_string())];
    let (file, mut opened, mut refused) = (json(text), 0, 0);
    for pointer in leaves(&file, String::new()) {
        let values =
            if file.pointer(&pointer).unwrap().is_number() { &numbers[..] } else { &texts[..] };
        for value in values {
            let mut damaged = file.clone();
            *damaged.pointer_mut(&pointer).unwrap() = value.clone();
            match Saved::read(&damaged.to_string()).map(|saved| view(&saved.trace)) {
                Ok(_) => opened += 1,
                Err(_) => refused += 1,
            }
        }
    }
    assert!(opened > floor && refused > floor, "{opened} opened, {refused} refused");
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn steps_may_come_in_any_order_with_any_bytes(
        picks in prop::collection::vec((any::<Index>(), any::<Index>(), any::<u8>()), 1..80),
    ) {
        let mut file = json(SERVED);
        let steps_of = |text| json(text)["steps"].as_array().unwrap().clone();
        let pool = [SERVED, EVERY_NAME, KIP_848].map(steps_of).concat();
        let steps = picks.iter().enumerate().map(|(position, (step, place, byte))| {
            let mut step = step.get(&pool).clone();
            step["at_ms"] = json!(position * 10);
            if let Some(Value::Object(message)) = step.pointer_mut("/stimulus/message") {
                message.remove("request");
                if let Some(Value::String(text)) = message.get_mut("base64") {
                    let mut bytes = STANDARD.decode(&*text).unwrap();
                    *place.get_mut(&mut bytes) = *byte;
                    *text = STANDARD.encode(bytes);
                }
            }
            step
        });
        file["steps"] = steps.collect();
        view(&Saved::read(&file.to_string()).unwrap().trace);
    }
}

#[test]
fn a_small_file_cannot_ask_for_a_great_deal_of_work() {
    let happen =
        |client: Value, what: Value| json!({"at_ms": 0, "stimulus": {"happening": [client, what]}});
    let start = happen(json!(0), json!({"started": {"library": "", "topics": [], "settings": {}}}));
    let grow = happen(json!(null), json!({"topic_grew": {"topic": "big", "partitions": 100_000}}));
    let subscribe = |topics: Value| happen(json!(0), json!({"subscribed": {"topics": topics}}));
    let change =
        |change: Value| json!({"at_ms": 0, "stimulus": {"client": 0}, "changes": [change]});
    let everything = json!({"generation": 1, "partitions": {"big": Vec::from_iter(0..100_000)}});
    let assign = change(json!({"member": [0, {"assigned": everything}]}));
    let flickers = [
        [subscribe(json!(["big"])), subscribe(json!([]))],
        [happen(json!(0), json!("disconnected")), happen(json!(0), json!("reconnected"))],
    ];
    for flicker in flickers {
        let mut file = json(SERVED);
        let opening = [start.clone(), grow.clone(), assign.clone()];
        file["steps"] =
            opening.into_iter().chain(flicker.iter().cycle().take(2000).cloned()).collect();
        assert!(
            error_of(&file.to_string())
                .ends_with("too many changes to too large a group to be shown")
        );
    }
}

#[test]
fn nor_can_a_kip_848_group() {
    let change = |event: Value| json!({"at_ms": 0, "stimulus": {"broker": 1}, "changes": [{"group": [0, {"consumer": event}]}]});
    let progress = json!({"epoch": 1, "assigned": {}, "revoking": {}});
    let member = |id: i32| json!({"member_id": id.to_string(), "is_classic": false, "topics": [], "progress": progress, "target": {}});
    let members: Vec<_> = (0..10_000).map(member).collect();
    let adopted = change(json!({"adopted":
        {"why": "loaded", "state": "Stable", "epoch": 1, "target_epoch": 1, "members": members}}));
    let rise = change(json!({"epoch_raised": {"epoch": 2, "trigger": "forced"}}));
    let mut file = json(SERVED);
    file["steps"] = [adopted].into_iter().chain(vec![rise; 1000]).collect();
    assert!(error_of(&file.to_string()).ends_with("too large a group to be shown"));
}

fn leaves(value: &Value, pointer: String) -> Vec<String> {
    let below = |key: &dyn std::fmt::Display, inner| leaves(inner, format!("{pointer}/{key}"));
    match value {
        Value::Array(items) => {
            items.iter().enumerate().flat_map(|(key, it)| below(&key, it)).collect()
        }
        Value::Object(fields) => fields.iter().flat_map(|(key, it)| below(key, it)).collect(),
        _ => vec![pointer],
    }
}
