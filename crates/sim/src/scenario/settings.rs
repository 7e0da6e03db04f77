//! A consumer's settings: the `[consumer]` table, overridden by the keys of its `start` events.

use std::sync::Arc;

use groupscope_coordinator::BrokerConfig;
use groupscope_document::{Field, Place, Value, quote};
use groupscope_events::Millis;
use groupscope_member::{Client, MemberConfig, SettingError};
use groupscope_sorted::{SortedMap, SortedSet};
use groupscope_wire::ApiKey;

use super::{Problem, Topic};

pub(super) const OWN_KEYS: [&str; 5] =
    ["client", "topics", "revoke_time", "process_time", "api_versions"];

pub(super) const INSTANCE_ID: &str = "group.instance.id";
pub(super) const PROTOCOL: &str = "group.protocol";
pub(super) const REMOTE_ASSIGNOR: &str = "group.remote.assignor";
const PATTERN: &str = "pattern";
/// In an instance id or a client id, it stands for each consumer's name.
const NAME: &str = "{name}";

/// Everything that one consumer starts with.
#[derive(Debug, Clone, PartialEq)]
pub struct Settings {
    client: Client,
    /// Shared, since every start of every consumer may have the same thousand names.
    topics: Arc<[String]>,
    revoke_time_ms: Millis,
    process_time_us: u64,
    pinned_versions: SortedMap<ApiKey, i16>,
    /// Under Kafka's key names.
    pub(super) values: SortedMap<String, String>,
}

impl Settings {
    pub fn client(&self) -> Client {
        self.client
    }

    pub fn topics(&self) -> &[String] {
        &self.topics
    }

    /// How long one record takes, in microseconds.
    pub fn process_time_us(&self) -> u64 {
        self.process_time_us
    }

    /// The value in force for one of Kafka's keys, which may be the client's default.
    pub fn get(&self, key: &str) -> Option<String> {
        self.member_config("group", "consumer").ok()?.get(key)
    }

    pub(crate) fn uses_kip848(&self) -> bool {
        chooses_kip848(&self.values)
    }

    /// As a `subscribe` event leaves them.
    pub(crate) fn resubscribed(&self, topics: &[String]) -> Self {
        let mut settings = Self { topics: topics.into(), ..self.clone() };
        settings.values.remove(PATTERN);
        settings
    }

    pub fn revoke_time_ms(&self) -> Millis {
        self.revoke_time_ms
    }

    /// 0 for a key that the client does not take.
    pub(super) fn times_ms<const N: usize>(&self, keys: [&str; N]) -> [Millis; N] {
        let defaults = blank_config(self.client);
        let value = |key: &str| self.values.get(key).cloned().or_else(|| defaults.get(key));
        keys.map(|key| value(key).and_then(|text| text.trim().parse().ok()).unwrap_or(0))
    }

    pub(crate) fn member_config(
        &self,
        group: &str,
        name: &str,
    ) -> Result<MemberConfig, SettingError> {
        let mut config = MemberConfig::new(self.client, group, name, self.topics.to_vec());
        config.set_revoke_time_ms(self.revoke_time_ms);
        config.set_process_time_us(self.process_time_us);
        for (key, value) in &self.values {
            config.set(key, value)?;
        }
        for (&api, &version) in &self.pinned_versions {
            config.pin_version(api, version)?;
        }
        Ok(config)
    }
}

/// The keys that have been given so far, each with its place.
#[derive(Debug, Clone, Default)]
pub(super) struct Overrides {
    client: Option<Client>,
    topics: Arc<[String]>,
    revoke_time_ms: Millis,
    process_time_us: u64,
    pinned_versions: SortedMap<ApiKey, i16>,
    values: SortedMap<String, String>,
    places: SortedMap<String, Place>,
    /// The places of the keys that came from `[consumer]` or from an earlier start.
    inherited: SortedMap<String, Place>,
    /// The keys that had been inherited when an event last chose the protocol.
    before_protocol: SortedMap<String, Place>,
    /// Whether `topics` is older than `pattern`, which then replaces it.
    topics_yield: bool,
}

impl Overrides {
    /// `other_keys` are those that the caller would have accepted, for the suggestion.
    pub(super) fn read(
        &mut self,
        field: &Field<'_>,
        other_keys: &[&str],
        topics: &SortedMap<String, Topic>,
        warnings: &mut Vec<Problem>,
    ) -> Result<(), Problem> {
        let key = field.key.as_str();
        match key {
            "client" => self.client = Some(read_client(field)?),
            "topics" => self.subscribe(&read_subscription(field, topics)?),
            "revoke_time" => self.revoke_time_ms = field.duration_ms()?,
            "process_time" => self.process_time_us = field.duration_us()?,
            "api_versions" => return Err(field.expected("a table like `{ JoinGroup = 5 }`")),
            _ if key.starts_with("api_versions.") => self.pin(field)?,
            // Version 1 takes any value for this key.
            "max.poll.records" if flaw(field).is_some() => {
                let why = flaw(field).unwrap_or_default();
                warnings.push(
                    field.place.problem(format!("`{key}` has no effect here")).with_help(why),
                );
                return Ok(());
            }
            // Blank goes back to the client's default, which is how one consumer opts out.
            _ if MemberConfig::KEYS.contains(&key) => {
                match field.scalar()? {
                    value if value.is_empty() => self.values.remove(key),
                    value => self.values.insert(field.key.clone(), value),
                };
            }
            _ if is_unsimulated(key) => {
                let message = format!("{} is not simulated, and has no effect", quote(key));
                warnings.push(field.place.problem(message));
            }
            "group.id" => {
                return Err(field
                    .unknown(&[])
                    .with_help("name the group at the top, with `group`"));
            }
            _ if BrokerConfig::KEYS.contains(&key) => {
                return Err(field.unknown(&[]).with_help("it belongs under `[broker]`"));
            }
            _ => return Err(field.unknown(&[other_keys, &OWN_KEYS, MemberConfig::KEYS].concat())),
        }
        match key {
            PROTOCOL => self.before_protocol.clone_from(&self.inherited),
            "topics" if self.is_inherited(PATTERN) => drop(self.values.remove(PATTERN)),
            _ => {}
        }
        self.places.insert(field.key.clone(), field.node.place);
        self.topics_yield = match key {
            PATTERN => self.is_inherited("topics"),
            "topics" => false,
            _ => self.topics_yield,
        };
        Ok(())
    }

    /// Whether the key was not given in the table that is being read.
    fn is_inherited(&self, key: &str) -> bool {
        self.inherited.get(key) == self.places.get(key)
    }

    /// What a `subscribe` event leaves for the consumer's next start.
    pub(super) fn resubscribe(&mut self, topics: &[String]) {
        self.subscribe(topics);
        self.values.remove(PATTERN);
    }

    pub(super) fn subscribe(&mut self, topics: &[String]) {
        self.topics = topics.into();
    }

    /// What a `start` event begins with.
    pub(super) fn inherit(&self) -> Self {
        Self { inherited: self.places.clone(), ..self.clone() }
    }

    /// Warnings about the defaults, given the client of each consumer that starts.
    pub(super) fn review(&self, clients: &[Client]) -> Vec<Problem> {
        let unused = self.values.iter().filter_map(|(key, value)| {
            let client = clients.first().filter(|_| !clients.iter().any(|&it| takes(it, key)))?;
            let refusal = blank_config(*client).set(key, value).err()?;
            let problem = self.places.get(key)?.problem(format!("`{key}` has no effect here"));
            Some(problem.with_help(refusal.to_string()))
        });
        unused.chain(self.shared_instance_id().filter(|_| clients.len() > 1)).collect()
    }

    /// The warning to give if several consumers get these keys.
    pub(super) fn shared_instance_id(&self) -> Option<Problem> {
        self.values.get(INSTANCE_ID).filter(|id| !id.contains(NAME))?;
        let place = self.places.get(INSTANCE_ID)?;
        let problem = place.problem("consumers with the same `group.instance.id` fence each other");
        Some(problem.with_help("set it to \"{name}\", which gives each its own"))
    }

    /// Checks each default alone. Whether they fit together depends on each consumer's own keys.
    pub(super) fn settle_defaults(&self) -> Result<Settings, Problem> {
        for (key, value) in &self.values {
            let clients = self.client.iter().chain(Client::ALL.iter());
            let client =
                clients.copied().find(|&client| takes(client, key)).unwrap_or(Client::Java);
            blank_config(client)
                .set(key, value)
                .map_err(|error| self.blame(&error, Place::START))?;
        }
        Ok(self.inherit().settings())
    }

    /// The settings of the consumer that the event at `place` starts, if its client accepts them.
    pub(super) fn settle(
        &self,
        group: &str,
        name: &str,
        place: Place,
    ) -> Result<Settings, Problem> {
        let mut settings = self.settings();
        for key in [INSTANCE_ID, "client.id"] {
            if let Some(value) = settings.values.get_mut(key) {
                *value = value.replace(NAME, name);
            }
        }
        let checked = settings.member_config(group, name).and_then(|config| config.validate());
        checked.map_err(|error| self.blame(&error, place))?;
        Ok(settings)
    }

    fn settings(&self) -> Settings {
        let client = self.client.unwrap_or(Client::Java);
        let mut values = self.values.clone();
        // A mixed group shares one `[consumer]` table, so a default may be for the other client.
        values.retain(|key, _| takes(client, key) || !self.is_inherited(key));
        // Whoever changes the protocol removes the keys that it refuses.
        let foreign =
            if chooses_kip848(&values) { MemberConfig::CLASSIC_KEYS } else { &[REMOTE_ASSIGNOR] };
        for &key in foreign {
            if self.before_protocol.get(key) == self.places.get(key) {
                values.remove(key);
            }
        }
        let is_by_pattern = self.topics_yield && values.contains_key(PATTERN);
        Settings {
            client,
            topics: if is_by_pattern { Arc::default() } else { self.topics.clone() },
            revoke_time_ms: self.revoke_time_ms,
            process_time_us: self.process_time_us,
            pinned_versions: self.pinned_versions.clone(),
            values,
        }
    }

    /// Points at the key at fault or, if that one was left at its default, at one it clashes with.
    fn blame(&self, error: &SettingError, fallback: Place) -> Problem {
        let message = error.to_string();
        let mentioned = self.values.keys().find(|key| message.contains(key.as_str()));
        let place = self.places.get(error.key()).or_else(|| self.places.get(mentioned?));
        place.unwrap_or(&fallback).problem(message)
    }

    fn pin(&mut self, field: &Field<'_>) -> Result<(), Problem> {
        let name = field.key.trim_start_matches("api_versions.");
        let api = ApiKey::from_name(name);
        let Some((api, versions)) = api.zip(api.and_then(ApiKey::versions)) else {
            let names: Vec<&str> = ApiKey::SUPPORTED.iter().filter_map(|api| api.name()).collect();
            return Err(field
                .place
                .problem(format!("unknown API {}", quote(name)))
                .suggesting(name, &names));
        };
        let version = field.integer((*versions.start()).into()..=(*versions.end()).into())? as i16;
        blank_config(Client::Java)
            .pin_version(api, version)
            .map_err(|error| field.place.problem(error.to_string()))?;
        self.pinned_versions.insert(api, version);
        Ok(())
    }
}

/// Real consumer settings that do not bear on the group, so that a pasted configuration runs.
pub(super) const UNSIMULATED_KEYS: &str = "allow.auto.create.topics bootstrap.servers check.crcs client.dns.lookup \
    connections.max.idle.ms default.api.timeout.ms enable.auto.offset.store \
    enable.partition.eof exclude.internal.topics interceptor.classes isolation.level \
    key.deserializer max.partition.fetch.bytes receive.buffer.bytes \
    security.protocol send.buffer.bytes value.deserializer";
pub(super) const UNSIMULATED_FAMILIES: [&str; 6] =
    ["fetch.", "metric.", "metrics.", "queued.", "sasl.", "ssl."];

fn chooses_kip848(values: &SortedMap<String, String>) -> bool {
    values.get(PROTOCOL).is_some_and(|it| it.trim().eq_ignore_ascii_case("consumer"))
}

fn is_unsimulated(key: &str) -> bool {
    UNSIMULATED_KEYS.split(' ').any(|known| known == key)
        || UNSIMULATED_FAMILIES.iter().any(|it| key.starts_with(it))
}

/// Why Java would refuse the value, if it would.
fn flaw(field: &Field<'_>) -> Option<String> {
    match field.scalar() {
        Ok(value) if value.is_empty() => None,
        Ok(value) => Some(blank_config(Client::Java).set(&field.key, &value).err()?.to_string()),
        Err(problem) => Some(problem.message),
    }
}

fn blank_config(client: Client) -> MemberConfig {
    MemberConfig::new(client, "group", "consumer", Vec::new())
}

/// False for a key that has a default in another client and none in this one.
fn takes(client: Client, key: &str) -> bool {
    let has_default = |&client: &Client| blank_config(client).get(key).is_some();
    has_default(&client) || !Client::ALL.iter().any(has_default)
}

fn read_client(field: &Field<'_>) -> Result<Client, Problem> {
    let name = field.name()?;
    Client::from_name(&name).ok_or_else(|| {
        let names: Vec<&str> = Client::ALL.iter().map(|client| client.name()).collect();
        let problem =
            field.node.place.problem(format!("there is no client preset {}", quote(&name)));
        problem.suggesting(&name, &names)
    })
}

pub(super) fn read_subscription(
    field: &Field<'_>,
    topics: &SortedMap<String, Topic>,
) -> Result<Vec<String>, Problem> {
    let items = match &field.node.value {
        Value::List(items) => items.as_slice(),
        Value::Text(_) => std::slice::from_ref(field.node),
        _ => return Err(field.expected("a list of names, like `[\"orders\"]`")),
    };
    let mut seen = SortedSet::new();
    let mut names = (items.iter().map(|item| read_topic_name(&field.with(item), topics)))
        .collect::<Result<Vec<_>, _>>()?;
    names.retain(|name| seen.insert(name.clone()));
    Ok(names)
}

pub(super) fn read_topic_name(
    field: &Field<'_>,
    topics: &SortedMap<String, Topic>,
) -> Result<String, Problem> {
    let name = field.name()?;
    if topics.contains_key(&name) {
        return Ok(name);
    }
    let known: Vec<&str> = topics.keys().map(String::as_str).collect();
    let problem = field.node.place.problem(format!("{} is not under `[topics]`", quote(&name)));
    Err(problem.suggesting(&name, &known))
}
