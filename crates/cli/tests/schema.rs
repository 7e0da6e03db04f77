//! `groupscope schema`, held against the reader with an independent validator.

#[allow(dead_code)]
mod common;

use std::fs;
use std::path::{Path, PathBuf};

use groupscope_coordinator::BrokerConfig;
use groupscope_member::MemberConfig;
use groupscope_sim::Scenario;
use serde_json::{Value, json};

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");

/// Compiling also checks the schema against draft 7's own.
fn validator() -> impl Fn(&Value) -> Result<(), String> {
    let (mut schemas, mut compiler) = (boon::Schemas::new(), boon::Compiler::new());
    compiler.add_resource("urn:scenario", Scenario::json_schema()).unwrap();
    let index = compiler.compile("urn:scenario", &mut schemas).unwrap();
    move |value| schemas.validate(value, index).map_err(|error| format!("{error:#}"))
}

fn toml_files(directory: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(directory).unwrap().map(|entry| entry.unwrap().path());
    let is_built = |path: &PathBuf| path.ends_with("target") || path.ends_with("node_modules");
    let below = |path: PathBuf| if path.is_dir() { toml_files(&path) } else { vec![path] };
    let files = paths.filter(|path| !is_built(path)).flat_map(below);
    files.filter(|path| path.extension().is_some_and(|it| it == "toml")).collect()
}

/// A sound scenario with `keys` laid over its top level, or with one more event.
fn with(keys: Value) -> Value {
    let mut scenario =
        json!({ "version": 1, "topics": { "t": 2 }, "events": [{ "at": 0, "start": "a" }] });
    for (key, value) in keys.as_object().unwrap() {
        match key.as_str() {
            "event" => scenario["events"].as_array_mut().unwrap().push(value.clone()),
            _ if value.is_null() => drop(scenario.as_object_mut().unwrap().remove(key)),
            _ => scenario[key] = value.clone(),
        }
    }
    scenario
}

#[test]
fn the_published_copy_is_what_the_command_prints() {
    let published = fs::read_to_string(format!("{ROOT}/static/scenario.schema.json")).unwrap();
    let is_current = published == common::groupscope(&["schema"], "").stdout;
    assert!(is_current, "run: cargo run -q -p groupscope -- schema > static/scenario.schema.json");
}

#[test]
fn every_scenario_in_the_repository_and_its_manual_is_valid() {
    let validate = validator();
    let paths =
        ["static", "tests", "crates"].map(|it| toml_files(&Path::new(ROOT).join(it))).concat();
    let mut texts: Vec<String> = paths.iter().map(|it| fs::read_to_string(it).unwrap()).collect();
    let manual = fs::read_to_string(format!("{ROOT}/docs/scenarios.md")).unwrap();
    texts.extend(manual.split("```").filter_map(|it| it.strip_prefix("toml")).map(str::to_owned));
    texts.retain(|text| text.lines().any(|line| line == "version = 1"));
    texts.retain(|text| !text.contains("kind = \"schemes\""));
    assert!(texts.len() >= 18, "{}", texts.len());
    for text in texts {
        assert_eq!(Scenario::parse(&text).err(), None, "{text}");
        assert_eq!(validate(&toml_edit::de::from_str(&text).unwrap()), Ok(()), "{text}");
    }
}

#[test]
fn kafkas_keys_are_known_with_quotes_and_without() {
    let validate = validator();
    for (table, keys) in [("consumer", MemberConfig::KEYS), ("broker", BrokerConfig::KEYS)] {
        for key in keys {
            let nested = key.rsplit('.').fold(json!(1), |inner, part| json!({ part: inner }));
            for settings in [json!({ *key: 1 }), nested] {
                assert_eq!(validate(&with(json!({ table: settings }))), Ok(()), "{key}");
            }
        }
    }
}

/// Every key of every event, on every kind of event, with a value of each type.
#[test]
fn the_schema_and_the_reader_agree_on_each_events_keys() {
    let validate = validator();
    let events = [
        json!({ "start": "b", "client": "java", "revoke_time": "1s" }),
        json!({ "stop": "a" }),
        json!({ "kill": "a" }),
        json!({ "stall": "a", "for": "1s" }),
        json!({ "disconnect": "a", "for": "1s" }),
        json!({ "subscribe": "a", "topics": ["t"] }),
        json!({ "grow": "t", "partitions": 3 }),
        json!({ "move_coordinator": 2 }),
        json!({ "scale": "w", "to": 2, "batch": 1, "wait_for": "assigned" }),
        json!({ "restart": ["a"], "surge": false, "pause": "1m30s", "how": "kill" }),
        json!({ "crash_loop": "*", "times": 2, "up": "1.5s", "down": "1s" }),
    ];
    let verbs = Scenario::json_schema()["properties"]["events"]["items"]["oneOf"].clone();
    assert_eq!(verbs.as_array().unwrap().len(), events.len());
    let fields: Vec<_> = events.iter().flat_map(|event| event.as_object().unwrap()).collect();
    let is_accepted = |event: Value| {
        let scenario = with(json!({ "event": event }));
        let read = Scenario::parse(&scenario.to_string()).map(drop);
        assert_eq!(validate(&scenario).is_ok(), read.is_ok(), "{event}: {read:?}");
        read.is_ok()
    };
    for mut event in events.clone() {
        event["at"] = json!("5s");
        assert!(is_accepted(event.clone()));
        for &(key, value) in &fields {
            let (mut more, mut fewer) = (event.clone(), event.clone());
            if fewer.as_object_mut().unwrap().remove(key).is_none() {
                more[key] = value.clone();
                is_accepted(more);
                continue;
            }
            is_accepted(fewer);
            for wrong in [json!(-1), json!(2.5), json!(""), json!({}), json!([7, 7])] {
                more[key] = wrong;
                assert!(!is_accepted(more.clone()), "{more}");
            }
        }
    }
}

#[test]
fn both_refuse_the_same_wrong_shapes() {
    let validate = validator();
    for keys in [
        json!({ "version": null }),
        json!({ "version": 2 }),
        json!({ "topics": null }),
        json!({ "topics": {} }),
        json!({ "topics": { "t": 0 } }),
        json!({ "topics": { "a b": 1 } }),
        json!({ "topics": { "t": { "rate": 5 } } }),
        json!({ "topics": { "t": { "partitions": 1, "rate": -1 } } }),
        json!({ "topics": { "t": { "partitions": 1, "size": 1 } } }),
        json!({ "seed": -1 }),
        json!({ "duration": 10 }),
        json!({ "duration": "soon" }),
        json!({ "group": " " }),
        json!({ "colour": "red" }),
        json!({ "expect.stable": true }),
        json!({ "broker": { "session.timeout.ms": 1 } }),
        json!({ "consumer": { "client": "rust" } }),
        json!({ "consumer": { "sesion.timeout.ms": 1 } }),
        json!({ "consumer": { "session": { "timeout": { "s": 1 } } } }),
        json!({ "consumer": { "session.timeout.ms": "10s" } }),
        json!({ "consumer": { "api_versions": { "JoinGroup": 99 } } }),
        json!({ "consumer": { "api_versions": { "ListGroups": 1 } } }),
        json!({ "events": { "at": 0, "start": "a" } }),
        json!({ "event": { "stop": "a" } }),
        json!({ "event": { "at": 0, "restart": "a", "max_down": "1s" } }),
        json!({ "expect": [] }),
        json!({ "expect": { "max_lost": -1 } }),
        json!({ "expect": { "max_unread": 3 } }),
        json!({ "expect": { "stable": 1 } }),
        json!({ "expect": { "fast": true } }),
        json!({ "expect": { "owner": { "t": "a" } } }),
    ] {
        let scenario = with(keys);
        assert!(Scenario::parse(&scenario.to_string()).is_err(), "the reader takes {scenario}");
        assert!(validate(&scenario).is_err(), "the schema takes {scenario}");
    }
}
