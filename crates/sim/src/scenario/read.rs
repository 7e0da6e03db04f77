//! The top level of a scenario, its topics and its broker settings.

use groupscope_coordinator::BrokerConfig;
use groupscope_document::{Entry, Field, Node, Place, Value, quote};
use groupscope_events::Millis;
use groupscope_member::MemberConfig;
use groupscope_sorted::{SortedMap, SortedSet};

use super::settings::Overrides;
use super::{Action, Event, Problem, Scenario, Topic, events, expect};
use crate::world::subscription_bytes;

const MAX_DURATION_MS: Millis = 24 * 60 * 60 * 1000;
pub(super) const KEYS: [&str; 10] = [
    "version",
    "seed",
    "duration",
    "measure_from",
    "group",
    "topics",
    "broker",
    "consumer",
    "events",
    "expect",
];
const DEFAULT_GROUP: &str = "my-group";
/// How long a run goes on after its events have played out, when it gives no `duration`.
const DEFAULT_TAIL_MS: Millis = 60_000;
const KIP_848_SESSION_MS: Millis = 45_000;
const MAX_SUBSCRIPTION_MEBIBYTES: u64 = 256;
const MAX_TOPICS: usize = 1000;
pub(super) const MAX_PARTITIONS: i64 = 100_000;

pub(super) fn scenario(root: &Node) -> Result<Scenario, Problem> {
    let fields = root.entries("a scenario")?;
    let get = |key: &str| fields.iter().find(|field| field.key == key);
    // A newer format may have keys that this one lacks, so its version is the error to report.
    get("version").map(Field::check_version).transpose()?;
    if let Some(kind) = get("kind") {
        let message =
            format!("this scenario is of kind {}, not a consumer group's", quote(&kind.name()?));
        return Err(kind
            .place
            .problem(message)
            .with_help("open it with `groupscope run`, or in the tab or view of that name"));
    }
    if let Some(unknown) = root.fields("a scenario")?.iter().find(|field| !is_top_level(&field.key))
    {
        return Err(misplaced(unknown, &fields));
    }
    let mut warnings = Vec::new();
    for quoted in fields.iter().filter(|field| !KEYS.contains(&field.key.as_str())) {
        // An expectation that was passed over would pass.
        if quoted.key.starts_with("expect.") {
            return Err(quoted.unknown(&[]).with_help("put it inside its table"));
        }
        let problem = quoted.place.problem(format!("{} has no effect here", quote(&quoted.key)));
        warnings.push(problem.with_help("put it inside its table"));
    }
    let missing = |what: &str, example: &str| {
        Place::START
            .problem(format!("the scenario has no {what}"))
            .with_help(format!("add {example}"))
    };
    get("version").ok_or_else(|| missing("`version`", "`version = 1` as its first line"))?;
    let topics = get("topics").ok_or_else(|| missing("topics", "`[topics]`, then `orders = 6`"))?;

    let topics = read_topics(topics)?;
    let group = get("group").map_or(Ok(DEFAULT_GROUP.to_owned()), Field::name)?;
    let (broker, broker_values) = read_broker(get("broker"))?;
    let mut defaults = Overrides::default();
    defaults.subscribe(&topics.keys().cloned().collect::<Vec<_>>());
    if let Some(consumer) = get("consumer") {
        for field in consumer.node.fields("`consumer`")? {
            defaults.read(&field, &[], &topics, &mut warnings)?;
        }
    }
    let default_settings = defaults.settle_defaults()?;
    let events = events::read(get("events"), &group, &topics, &defaults, &mut warnings)?;
    check_subscriptions(&events)?;

    let mut seen = SortedSet::new();
    let starts = events.iter().flat_map(|event| event.action.starts());
    let clients = starts
        .filter(|(consumer, settings)| seen.insert((*consumer, settings.client().name())))
        .map(|(_, settings)| settings.client());
    warnings.extend(defaults.review(&clients.collect::<Vec<_>>()));

    let duration_ms = get("duration")
        .map_or(Ok(default_duration_ms(&events, &broker_values)), Field::duration_ms)?;
    if let Some(late) = events.iter().find(|event| event.at_ms > duration_ms) {
        let problem = late.place.problem("this event comes after the run has ended");
        warnings.push(problem.with_help("raise `duration` to see it"));
    }
    let measure_from_ms = get("measure_from").map_or(Ok(0), Field::duration_ms)?;
    if let Some(late) = get("measure_from").filter(|_| measure_from_ms >= duration_ms) {
        return Err(late.expected("before the run's end"));
    }
    let expectations = match get("expect") {
        Some(table) => expect::read(table, &topics, &events)?,
        None => Vec::new(),
    };
    Ok(Scenario {
        seed: get("seed").map_or(Ok(0), |seed| seed.integer(0..=i64::MAX))? as u64,
        duration_ms,
        measure_from_ms,
        duration_place: get("duration").map_or(Place::START, |duration| duration.place),
        group,
        topics,
        broker,
        broker_values,
        defaults: default_settings,
        events,
        expectations,
        warnings,
    })
}

/// Each start copies its topics' names, and a whole fleet starts in one step that cannot be stopped.
fn check_subscriptions(events: &[Event]) -> Result<(), Problem> {
    let mut bytes = 0;
    for event in events {
        for (_, settings) in event.action.starts() {
            bytes += subscription_bytes(settings.topics());
            if bytes >> 20 >= MAX_SUBSCRIPTION_MEBIBYTES {
                let problem = event.place.problem(format!(
                    "the subscriptions of all that start pass their limit of {MAX_SUBSCRIPTION_MEBIBYTES} MiB"
                ));
                return Err(problem.with_help("use fewer consumers, or give each fewer `topics`"));
            }
        }
    }
    Ok(())
}

/// Long enough for each fault to end, and for the timeout that each event sets off.
fn default_duration_ms(events: &[Event], broker: &SortedMap<String, String>) -> Millis {
    let (mut session_ms, mut refresh_ms, mut end_ms) = (0, 0, 0);
    for event in events {
        for (_, settings) in event.action.starts() {
            let [mut session, java, librdkafka] = settings.times_ms([
                "session.timeout.ms",
                "metadata.max.age.ms",
                "topic.metadata.refresh.interval.ms",
            ]);
            if settings.uses_kip848() {
                let given = broker.get("group.consumer.session.timeout.ms");
                session = given.and_then(|ms| ms.trim().parse().ok()).unwrap_or(KIP_848_SESSION_MS);
            }
            (session_ms, refresh_ms) =
                (session_ms.max(session), refresh_ms.max(java).max(librdkafka));
        }
        let wait_ms = match &event.action {
            Action::Start { .. } => 0,
            Action::Rollout(rollout) => {
                let ends_any = !event.action.ends().is_empty();
                rollout.allowance_ms(session_ms) + if ends_any { session_ms } else { 0 }
            }
            Action::Stall { for_ms, .. } | Action::Disconnect { for_ms, .. } => *for_ms,
            Action::Kill { .. } | Action::Stop { .. } => session_ms,
            Action::Grow { .. } => refresh_ms,
            Action::Subscribe { .. } | Action::MoveCoordinator { .. } => 0,
        };
        end_ms = end_ms.max(event.at_ms + wait_ms);
    }
    MAX_DURATION_MS.min(end_ms + DEFAULT_TAIL_MS)
}

fn is_top_level(dotted_key: &str) -> bool {
    let table = dotted_key.split_once('.').map(|(table, _)| table);
    KEYS.contains(&dotted_key) || matches!(table, Some("topics" | "broker" | "consumer" | "expect"))
}

fn misplaced(field: &Field<'_>, top_level: &[Field<'_>]) -> Problem {
    let key = field.key.as_str();
    let belongs = |table| field.unknown(&[]).with_help(format!("it belongs under `[{table}]`"));
    if MemberConfig::KEYS.contains(&key) || key == "client" {
        belongs("consumer")
    } else if BrokerConfig::KEYS.contains(&key) {
        belongs("broker")
    } else {
        let table = top_level.iter().find(|top| key.split('.').next() == Some(&top.key));
        table.filter(|table| !KEYS.contains(&table.key.as_str())).unwrap_or(field).unknown(&KEYS)
    }
}

fn read_topics(table: &Field<'_>) -> Result<SortedMap<String, Topic>, Problem> {
    let is_topic = |entries: &[Entry]| {
        let is_setting = |entry: &Entry| matches!(entry.key.as_str(), "partitions" | "rate");
        entries.is_empty() || entries.iter().any(is_setting)
    };
    let mut topics = SortedMap::new();
    let mut total = 0;
    for field in table.node.fields_until("`topics`", is_topic)? {
        check_topic_name(&field)?;
        let topic = read_topic(&field)?;
        total += i64::from(topic.partitions);
        if topics.len() == MAX_TOPICS || total > MAX_PARTITIONS {
            return Err(field.place.problem(match total > MAX_PARTITIONS {
                true => format!(
                    "a scenario holds at most {MAX_PARTITIONS} partitions, and this makes {total}"
                ),
                false => format!("a scenario holds at most {MAX_TOPICS} topics"),
            }));
        }
        topics.insert(field.key, topic);
    }
    if topics.is_empty() {
        return Err(table
            .place
            .problem("there are no topics")
            .with_help("add one, as in `orders = 6`"));
    }
    Ok(topics)
}

fn check_topic_name(field: &Field<'_>) -> Result<(), Problem> {
    let name = field.key.as_str();
    let is_legal = |c: char| c.is_ascii_alphanumeric() || matches!(c, '.' | '_' | '-');
    if name.chars().all(is_legal) && (1..=249).contains(&name.len()) && name != "." && name != ".."
    {
        return Ok(());
    }
    Err((field.place.problem(format!("Kafka does not allow the topic name {}", quote(name))))
        .with_help("use up to 249 letters, digits, dots, underscores and hyphens"))
}

fn read_topic(field: &Field<'_>) -> Result<Topic, Problem> {
    let count = |field: &Field<'_>| field.integer(1..=MAX_PARTITIONS).map(|count| count as i32);
    if !matches!(field.node.value, Value::Table(_)) {
        return match count(field) {
            Ok(partitions) => Ok(Topic { partitions, rate: 0.0 }),
            Err(problem) if KEYS.contains(&field.key.as_str()) => {
                Err(problem.with_help("it counts as a topic here; move it above `[topics]`"))
            }
            Err(problem) => Err(problem),
        };
    }
    let (mut partitions, mut rate) = (None, 0.0);
    for setting in field.node.fields("a topic")? {
        match (setting.key.as_str(), &setting.node.value) {
            ("partitions", _) => partitions = Some(count(&setting)?),
            ("rate", &Value::Integer(number @ 0..=1_000_000_000)) => rate = number as f64,
            ("rate", &Value::Float(number @ 0.0..=1e9)) => rate = number,
            ("rate", _) => return Err(setting.expected("a number of records a second, 0 to 1e9")),
            _ => return Err(setting.unknown(&["partitions", "rate"])),
        }
    }
    let partitions = partitions.ok_or_else(|| {
        (field.place.problem(format!("{} has no `partitions`", quote(&field.key))))
            .with_help("write it like `{ partitions = 3, rate = 50 }`")
    })?;
    Ok(Topic { partitions, rate })
}

fn read_broker(
    table: Option<&Field<'_>>,
) -> Result<(BrokerConfig, SortedMap<String, String>), Problem> {
    let (mut config, mut values) = (BrokerConfig::default(), SortedMap::new());
    let Some(table) = table else { return Ok((config, values)) };
    let fields = table.node.fields("`broker`")?;
    for field in &fields {
        let key = field.key.as_str();
        if MemberConfig::KEYS.contains(&key) && !BrokerConfig::KEYS.contains(&key) {
            return Err(field.unknown(&[]).with_help("it belongs under `[consumer]`"));
        } else if !BrokerConfig::KEYS.contains(&key) {
            return Err(field.unknown(BrokerConfig::KEYS));
        }
        let value = field.scalar()?;
        config.set(key, &value).map_err(|error| field.node.place.problem(error.to_string()))?;
        values.insert(field.key.clone(), value);
    }
    config.validate().map_err(|error| {
        let culprit = fields.iter().find(|field| field.key == error.key()).unwrap_or(table);
        culprit.place.problem(error.to_string())
    })?;
    Ok((config, values))
}
