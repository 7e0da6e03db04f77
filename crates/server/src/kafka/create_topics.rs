//! The three ways in which a topic comes to be: CreateTopics, first use, and `--topic`.

use std::collections::BTreeMap;

use groupscope_coordinator::Cluster;
use groupscope_store::{Refusal, Topic};
use groupscope_wire::broker::{
    CreatableTopic, CreatableTopicConfigs, CreatableTopicResult, CreateTopicsRequest,
    CreateTopicsResponse,
};
use groupscope_wire::messages::MetadataRequest;
use groupscope_wire::{ErrorCode, Uuid};

use super::grow_topics::{check_placement, unless_dry};
use super::{
    Call, MAX_ADMIN_ITEMS, NONE, Repeats, check_name, refuse, settle, settle_all, topic_configs,
    verdict,
};
use crate::server::Server;
use crate::{Error, TopicSpec};

pub(super) async fn answer(call: Call<'_>, request: CreateTopicsRequest) -> CreateTopicsResponse {
    let repeats = Repeats::among(request.topics.iter().map(|topic| &topic.name));
    let mut names = Names::of(call.server);
    let mut queued = Vec::new();
    for wanted in &request.topics {
        let planned = (call.admit_items(request.topics.len()))
            .and_then(|()| repeats.check(&&wanted.name))
            .and_then(|()| plan(call.server, &mut names, wanted));
        queued.push(planned.map(|topic| {
            let write = (!request.validate_only).then(|| create(call.server, topic.clone()));
            let id = if request.validate_only { Uuid::default() } else { topic.id };
            async move { unless_dry(write).await.map(|()| Topic { id, ..topic }) }
        }));
    }
    let outcomes = settle_all(queued).await;
    call.server.follow_topics();
    let results = request.topics.iter().zip(outcomes);
    let topics = results.map(|(wanted, outcome)| result(call.server, &wanted.name, outcome));
    CreateTopicsResponse { topics: topics.collect(), ..Default::default() }
}

/// Creates the topics that a Metadata request names. Kafka does so in the background and has the
/// client ask again; here the first reply has them.
pub(super) async fn on_first_use(server: &Server, request: &MetadataRequest) {
    if !(server.settings.creates_topics && request.allow_auto_topic_creation) {
        return;
    }
    let by_name = request.topics.iter().flatten().filter(|it| it.topic_id == Uuid::default());
    let is_missing = |name: &&str| server.groups().cluster().leader(name, 0).is_none();
    let missing: Vec<_> = by_name.filter_map(|it| it.name.as_deref()).filter(is_missing).collect();
    if missing.is_empty() {
        return;
    }
    let mut names = Names::of(server);
    let mut queued = Vec::new();
    for name in missing.into_iter().take(MAX_ADMIN_ITEMS) {
        let topic = new_topic(&mut names, name, server.settings.default_partitions());
        queued.push((name, topic.map(|topic| create(server, topic))));
    }
    for (name, write) in queued {
        match settle(write).await {
            // Another client may have asked a moment sooner.
            Ok(()) | Err(Refusal { code: ErrorCode::TOPIC_ALREADY_EXISTS, .. }) => {}
            Err(Refusal { message, .. }) => {
                server.events.warn(format!("did not create topic `{name:.300}`: {message}"));
            }
        }
    }
    server.follow_topics();
}

/// Leaves each topic with at least its partitions. A data directory may have it already.
pub(crate) async fn ensure_topics(server: &Server, specs: &[TopicSpec]) -> Result<(), Error> {
    let mut names = Names::of(server);
    for TopicSpec { name, partitions } in specs {
        let outcome = match (server.store.topic(name), *partitions) {
            (None, _) => {
                let partitions = partitions.unwrap_or(server.settings.default_partitions());
                settle(new_topic(&mut names, name, partitions).map(|it| create(server, it))).await
            }
            (Some(topic), Some(wanted)) if wanted > topic.partitions => {
                server.queue(|store, done| store.grow_topic(topic.id, wanted, done)).await
            }
            (Some(Topic { partitions, .. }), Some(wanted)) if wanted < partitions => {
                let kept = format!("topic `{name}` keeps its {partitions} partitions");
                server.events.warn(format!("{kept}: it cannot shrink to {wanted}"));
                Ok(())
            }
            (Some(_), _) => Ok(()),
        };
        outcome.map_err(|Refusal { code, message }| match code {
            ErrorCode::KAFKA_STORAGE_ERROR => Error::Store(message),
            _ => Error::Usage(format!("--topic {name}: {message}")),
        })?;
    }
    server.follow_topics();
    Ok(())
}

/// The names in use. Kafka's metrics cannot tell `.` from `_`, so it lets no two differ only so.
struct Names(BTreeMap<String, String>);

impl Names {
    fn of(server: &Server) -> Self {
        let names = server.store.topics().into_iter().map(|topic| topic.name);
        let all = names.chain([Cluster::OFFSETS_TOPIC.to_owned()]);
        Self(all.map(|name| (name.replace('.', "_"), name)).collect())
    }

    fn check(&self, name: &str) -> Result<(), Refusal> {
        check_name(name)?;
        match self.0.get(&name.replace('.', "_")) {
            Some(taken) if taken == name => Err(refuse(
                ErrorCode::TOPIC_ALREADY_EXISTS,
                format!("topic `{name}` exists already"),
            )),
            Some(taken) => Err(refuse(
                ErrorCode::INVALID_TOPIC_EXCEPTION,
                format!("`{name}` collides with the topic `{taken}`"),
            )),
            None => Ok(()),
        }
    }

    fn claim(&mut self, name: &str) -> Result<(), Refusal> {
        self.check(name)?;
        self.0.insert(name.replace('.', "_"), name.to_owned());
        Ok(())
    }
}

fn plan(server: &Server, names: &mut Names, wanted: &CreatableTopic) -> Result<Topic, Refusal> {
    let CreatableTopic { num_partitions, replication_factor, assignments, .. } = wanted;
    let partitions = match (*num_partitions, assignments.len()) {
        (NONE, 0) => server.settings.default_partitions(),
        (count, 0) => count,
        (_, placed) => placed as i32,
    };
    names.check(&wanted.name)?;
    let configs = topic_configs::check(&wanted.configs)?;
    let (factor, brokers) = (i32::from(*replication_factor), server.addresses.brokers.len() as i32);
    if !assignments.is_empty() {
        if (*num_partitions, factor) != (NONE, NONE) {
            let cause = "with a replica assignment, partitions and replication factor must be -1";
            return Err(refuse(ErrorCode::INVALID_REQUEST, cause));
        }
        check_placement(server, assignments.iter().map(|it| &it.broker_ids[..]))?;
    } else if factor != NONE && !(1..=brokers).contains(&factor) {
        let cause = format!("the replication factor is {factor}, and --brokers is {brokers}");
        return Err(refuse(ErrorCode::INVALID_REPLICATION_FACTOR, cause));
    }
    let topic = Topic { configs, ..new_topic(names, &wanted.name, partitions)? };
    server.store.check_new_topic(&topic).map(|()| topic)
}

fn new_topic(names: &mut Names, name: &str, partitions: i32) -> Result<Topic, Refusal> {
    names.claim(name)?;
    Ok(Topic { name: name.to_owned(), id: new_id(), partitions, configs: BTreeMap::new() })
}

/// Tools would take an id that begins with a dash for a flag.
fn new_id() -> Uuid {
    loop {
        let id = Uuid(fastrand::u128(2..).to_be_bytes());
        if !id.to_string().starts_with('-') {
            return id;
        }
    }
}

fn create(server: &Server, topic: Topic) -> impl Future<Output = Result<(), Refusal>> + use<> {
    server.queue(move |store, done| store.create_topic(topic, done))
}

fn result(server: &Server, name: &str, outcome: Result<Topic, Refusal>) -> CreatableTopicResult {
    let (error_code, error_message) = verdict(&outcome);
    let name = name.to_owned();
    let blank = CreatableTopicResult { name, error_code, error_message, ..Default::default() };
    let Ok(topic) = outcome else { return blank };
    let configs = topic_configs::describe(&server.settings, &topic.configs).into_iter();
    let configs = configs.map(|entry| CreatableTopicConfigs {
        name: entry.name,
        value: Some(entry.value),
        config_source: entry.source,
        ..Default::default()
    });
    CreatableTopicResult {
        topic_id: topic.id,
        num_partitions: topic.partitions,
        replication_factor: 1,
        configs: Some(configs.collect()),
        ..blank
    }
}
