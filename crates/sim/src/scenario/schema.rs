//! The JSON Schema of a scenario, built from the lists of keys that the reader uses.

use groupscope_coordinator::BrokerConfig;
use groupscope_member::{Client, MemberConfig};
use groupscope_wire::ApiKey;
use serde_json::{Map, Value, json};

use super::events::{MAX_CONSUMERS, MAX_REPLACEMENTS};
use super::expect::{self, Expectation, Measure};
use super::read::{self, MAX_PARTITIONS};
use super::settings::{OWN_KEYS, UNSIMULATED_FAMILIES, UNSIMULATED_KEYS};
use super::{Scenario, Verb};

impl Scenario {
    /// Draft 7, which editors read for TOML as well. It checks shapes: what depends on another
    /// value, such as whether a consumer has started, is left to [`Scenario::parse`].
    pub fn json_schema() -> Value {
        let mut schema = table(read::KEYS.map(|key| (key, top_level(key))));
        let units = "ns|nsec|nanos|us|µs|usec|ms|msec|millis|s|secs?|seconds?|m|mins?|minutes?|h|hrs?|hours?|d|days?";
        let (consumer, consumer_key) = consumer();
        schema["$schema"] = json!("http://json-schema.org/draft-07/schema#");
        schema["title"] = json!("groupscope scenario");
        schema["required"] = json!(["version", "topics"]);
        schema["definitions"] = json!({
            "time": {
                "description": "A time with its unit, like \"250ms\", \"10s\" or \"1m30s\".",
                "anyOf": [
                    { "enum": [0, "0"] },
                    { "type": "string", "pattern": format!(r"^ *([0-9]+(\.[0-9]+)? *({units}) *)+$") },
                ],
            },
            "name": { "type": "string", "pattern": r"\S", "maxLength": 249 },
            "names": { "anyOf": [reference("name"), { "type": "array", "items": reference("name") }] },
            "milliseconds": { "type": ["integer", "string"], "pattern": "^ *(-?[0-9]+)? *$" },
            "setting": { "type": ["string", "integer", "boolean", "array"] },
            "topics": topics(),
            "consumer": consumer,
            "consumerKey": consumer_key,
            "owners": {
                "description": "The consumer that must own each partition, like { orders-0 = \"a\" }.",
                "type": "object",
                "minProperties": 1,
                "patternProperties": { "-[0-9]+$": reference("name") },
                "additionalProperties": reference("owners"),
            },
        });
        schema
    }
}

fn top_level(key: &str) -> Value {
    let (description, shape) = match key {
        "version" => ("The format's version.", integer(1, 1)),
        "seed" => ("Decides member ids and the jitter of retries.", integer(0, i64::MAX)),
        "duration" => ("How long the run lasts.", reference("time")),
        "measure_from" => ("When expectations and comparisons start to count.", reference("time")),
        "group" => ("The group id.", reference("name")),
        "topics" => ("Each topic's partition count, or { partitions, rate }.", reference("topics")),
        "broker" => {
            let keys = BrokerConfig::KEYS.iter().map(|key| (*key, setting(key)));
            ("Broker settings, under Kafka's names.", table(dotted(keys.collect())))
        }
        "consumer" => ("Settings for every consumer.", with_settings(table::<&str>([]))),
        "events" => ("What happens, and when.", json!({ "type": "array", "items": event() })),
        "expect" => ("What must hold once the run has ended.", expectations()),
        _ => unreachable!("the schema must learn the key {key}"),
    };
    described(description, shape)
}

fn topics() -> Value {
    let partitions = integer(1, MAX_PARTITIONS);
    let rate = json!({ "type": "number", "minimum": 0, "maximum": 1_000_000_000 });
    let rate = described("Records a second in each partition.", rate);
    let mut topic = table([("partitions", partitions.clone()), ("rate", rate)]);
    topic["required"] = json!(["partitions"]);
    // TOML takes the dots in a bare name for nesting.
    let is_no_setting = json!({ "not": { "enum": ["partitions", "rate"] } });
    let nested = json!({ "allOf": [reference("topics")], "propertyNames": is_no_setting });
    json!({
        "type": "object",
        "minProperties": 1,
        "propertyNames": { "pattern": "^[A-Za-z0-9._-]{1,249}$" },
        "additionalProperties": { "anyOf": [partitions, topic, nested] },
    })
}

/// The shapes of the consumer settings, and the names that they may have.
fn consumer() -> (Value, Value) {
    let own = OWN_KEYS.iter().map(|&key| (key, own_setting(key)));
    let kafkas = MemberConfig::KEYS.iter().map(|&key| (key, setting(key)));
    let ignored = described("Accepted with a warning, and not simulated.", json!({}));
    let ignored = UNSIMULATED_KEYS.split(' ').map(|key| (key, ignored.clone()));
    let mut properties = dotted(ignored.chain(kafkas).chain(own).collect());
    properties.extend(api_versions().map(|(api, shape)| (format!("api_versions.{api}"), shape)));
    let families = UNSIMULATED_FAMILIES.map(|family| family.trim_end_matches('.')).join("|");
    let listed: Vec<&String> = properties.keys().collect();
    let names =
        json!({ "anyOf": [{ "enum": listed }, { "pattern": format!(r"^({families})(\.|$)") }] });
    (json!({ "type": "object", "properties": properties }), names)
}

fn own_setting(key: &str) -> Value {
    let (description, shape) = match key {
        "client" => {
            let names: Vec<&str> = Client::ALL.iter().map(|client| client.name()).collect();
            ("The client library.", json!({ "enum": names }))
        }
        "topics" => ("The subscription.", reference("names")),
        "revoke_time" => ("How long the revoke callback takes.", reference("time")),
        "process_time" => ("How long each record takes.", reference("time")),
        "api_versions" => {
            ("Versions to send whatever the broker offers.", filled(table(api_versions())))
        }
        _ => unreachable!("the schema must learn the key {key}"),
    };
    described(description, shape)
}

fn api_versions() -> impl Iterator<Item = (&'static str, Value)> {
    ApiKey::SUPPORTED.iter().filter_map(|&api| {
        let (first, last) = api.versions()?.into_inner();
        MemberConfig::new(Client::Java, "", "", Vec::new()).pin_version(api, last).ok()?;
        Some((api.name()?, integer(first.into(), last.into())))
    })
}

fn setting(key: &str) -> Value {
    reference(if key.ends_with(".ms") { "milliseconds" } else { "setting" })
}

fn event() -> Value {
    let kinds = Verb::ALL.map(|verb| {
        let argument = verb.argument().map(|(key, _)| key);
        let keys = verb.own_keys().iter().copied().chain(argument).chain([verb.key()]);
        let mut shape = table(keys.map(|key| (key, event_key(key))));
        let needed: &[&str] = match verb {
            Verb::Scale => &["to"],
            Verb::CrashLoop => &["times", "up"],
            _ => argument.as_slice(),
        };
        shape["required"] = json!([&["at"], needed].concat());
        if matches!(verb, Verb::Start | Verb::Scale | Verb::Restart | Verb::CrashLoop) {
            shape = with_settings(shape);
        }
        json!({ "if": { "required": [verb.key()] }, "then": shape })
    });
    let verbs = Verb::ALL.map(|verb| json!({ "required": [verb.key()] }));
    json!({ "type": "object", "oneOf": verbs, "allOf": kinds })
}

fn event_key(key: &str) -> Value {
    let (time, name, names) = (reference("time"), reference("name"), reference("names"));
    let (description, shape) = match key {
        "at" => ("When it happens.", time),
        "start" => ("The consumer that starts.", name),
        "stop" => ("The consumer that closes in good order.", name),
        "kill" => ("The consumer that dies without a word.", name),
        "stall" => ("The consumer that stops polling.", name),
        "disconnect" => ("The consumer that loses the network.", name),
        "for" => ("How long it lasts.", time),
        "subscribe" => ("The consumer whose subscription changes.", name),
        "topics" => ("The new subscription.", names),
        "grow" => ("The topic that gains partitions.", name),
        "partitions" => ("The new total.", integer(1, MAX_PARTITIONS)),
        "move_coordinator" => {
            ("The broker that takes the group over.", integer(1, crate::BROKERS.len() as i64))
        }
        "scale" => ("The fleet: \"w\" stands for w-1, w-2 and so on.", name),
        "to" => ("How many consumers the fleet is to have.", integer(0, MAX_CONSUMERS as i64)),
        "restart" => ("The consumers or fleets to restart, or \"*\" for all.", names),
        "crash_loop" => ("The consumers or fleets that keep dying, or \"*\" for all.", names),
        "batch" => ("How many at a time.", integer(1, MAX_CONSUMERS as i64)),
        "surge" => ("Whether the new process starts before the old one ends.", flag()),
        "how" => ("How a process ends.", json!({ "enum": ["stop", "kill"] })),
        "down" => ("From a process's end to the next one's start.", time),
        "max_down" => ("The time down doubles each time, up to this.", time),
        "wait_for" => (
            "What must hold before the next batch.",
            json!({ "enum": ["stable", "assigned", "nothing"] }),
        ),
        "pause" => ("A further wait before the next batch.", time),
        "times" => ("How often each dies.", integer(1, MAX_REPLACEMENTS as i64)),
        "up" => ("How long each life lasts.", time),
        _ => unreachable!("the schema must learn the key {key}"),
    };
    described(description, shape)
}

fn expectations() -> Value {
    let shapes = expect::KEYS.map(|(key, kind)| match kind {
        Expectation::AtMost(Measure::Unread, _) => (key, reference("time")),
        Expectation::AtMost(..) => (key, integer(0, i64::MAX)),
        _ => (key, flag()),
    });
    let kinds: Vec<&str> = groupscope_trace::FindingKind::ALL.iter().map(|it| it.name()).collect();
    let kinds =
        json!({ "type": "array", "minItems": 1, "uniqueItems": true, "items": { "enum": kinds } });
    let none = json!({ "anyOf": [{ "const": true }, kinds] });
    let mut shape = table(shapes.into_iter().chain([
        (expect::OWNER, reference("owners")),
        (expect::FINDINGS, described("The findings that the run must have.", kinds)),
        (expect::NO_FINDINGS, described("Those that it must not have, or true for all.", none)),
    ]));
    shape["patternProperties"] = json!({ r"^owner\..+-[0-9]+$": reference("name") });
    shape
}

/// Lets a table hold consumer settings beside its own keys.
fn with_settings(mut shape: Value) -> Value {
    let own: Vec<&String> =
        shape["properties"].as_object().into_iter().flat_map(Map::keys).collect();
    shape["propertyNames"] = match own.is_empty() {
        true => reference("consumerKey"),
        false => json!({ "anyOf": [{ "enum": own }, reference("consumerKey")] }),
    };
    shape["additionalProperties"] = json!(true);
    shape["allOf"] = json!([reference("consumer")]);
    shape
}

/// Each key as it is, and as the nested tables that TOML makes of it without quotes.
fn dotted(keys: Vec<(&str, Value)>) -> Map<String, Value> {
    let mut properties = nested(&keys);
    let quoted = keys.into_iter().filter(|(key, _)| key.contains('.'));
    properties.extend(quoted.map(|(key, shape)| (key.to_owned(), shape)));
    properties
}

fn nested(keys: &[(&str, Value)]) -> Map<String, Value> {
    let heads = keys.iter().filter_map(|(key, _)| key.split('.').next());
    let shape_of = |head: &str| {
        let leaf = keys.iter().rfind(|(key, _)| *key == head).map(|(_, shape)| shape.clone());
        let tails = keys.iter().filter_map(|(key, shape)| {
            Some((key.strip_prefix(head)?.strip_prefix('.')?, shape.clone()))
        });
        match (leaf, nested(&tails.collect::<Vec<_>>())) {
            (Some(leaf), inner) if inner.is_empty() => leaf,
            (Some(leaf), inner) => json!({ "anyOf": [leaf, filled(table(inner))] }),
            (None, inner) => filled(table(inner)),
        }
    };
    let heads: std::collections::BTreeSet<&str> = heads.collect();
    heads.into_iter().map(|head| (head.to_owned(), shape_of(head))).collect()
}

fn table<K: Into<String>>(properties: impl IntoIterator<Item = (K, Value)>) -> Value {
    let properties: Map<_, _> = properties.into_iter().map(|(key, it)| (key.into(), it)).collect();
    json!({ "type": "object", "properties": properties, "additionalProperties": false })
}

fn filled(mut table: Value) -> Value {
    table["minProperties"] = json!(1);
    table
}

/// The reader also takes a number in quotes.
fn integer(min: i64, max: i64) -> Value {
    json!({ "type": ["integer", "string"], "pattern": "^ *[0-9]+ *$", "minimum": min, "maximum": max })
}

fn flag() -> Value {
    json!({ "enum": [true, false, "true", "false"] })
}

fn reference(name: &str) -> Value {
    json!({ "$ref": format!("#/definitions/{name}") })
}

/// Draft 7 ignores whatever stands beside a `$ref`.
fn described(description: &str, shape: Value) -> Value {
    let mut shape = if shape.get("$ref").is_some() { json!({ "allOf": [shape] }) } else { shape };
    shape["description"] = json!(description);
    shape
}
