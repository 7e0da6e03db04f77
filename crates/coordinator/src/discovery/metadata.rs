//! Metadata.

use groupscope_sorted::SortedSet;
use groupscope_wire::messages::{
    MetadataBroker, MetadataPartition, MetadataRequest, MetadataRequestTopic, MetadataResponse,
    MetadataTopic,
};
use groupscope_wire::{ErrorCode, Uuid};

use crate::Cluster;
use crate::cluster::{NO_NODE, OFFSETS_TOPIC_ID, Topic, broken_naming_rule};
use crate::context::{Caller, Context};

/// Two earlier versions have a field for the id, which must stay zero.
const BY_ID_SINCE: i16 = 12;
/// What a broker without an authorizer reports: a bit for each operation on a topic.
const ALL_TOPIC_OPERATIONS: i32 = 3576;

pub(crate) fn metadata(cx: &mut Context, caller: Caller, request: &MetadataRequest) {
    let topics = match request.topics.as_deref() {
        Some([]) if caller.version == 0 => Ok(all_topics(cx.cluster)),
        Some(topics) => listed_topics(cx.cluster, topics, caller.version),
        None => Ok(all_topics(cx.cluster)),
    };
    let reply = match topics {
        Ok(topics) => reply_with(cx.cluster, request, topics),
        Err(error) => metadata_refusal(request, error),
    };
    cx.reply(caller, reply.into());
}

pub(crate) fn metadata_refusal(
    request: &MetadataRequest,
    error_code: ErrorCode,
) -> MetadataResponse {
    let topics = request.topics.as_deref().unwrap_or_default().iter().map(|topic| MetadataTopic {
        error_code,
        name: Some(topic.name.clone().unwrap_or_default()),
        topic_id: topic.topic_id,
        ..Default::default()
    });
    MetadataResponse { topics: topics.collect(), error_code, ..Default::default() }
}

fn reply_with(
    cluster: &Cluster,
    request: &MetadataRequest,
    topics: Vec<MetadataTopic>,
) -> MetadataResponse {
    let brokers = cluster.brokers().iter().map(|broker| MetadataBroker {
        node_id: broker.node_id,
        host: broker.host.clone(),
        port: broker.port,
        ..Default::default()
    });
    let mut reply = MetadataResponse {
        brokers: brokers.collect(),
        cluster_id: Some(Cluster::ID.to_owned()),
        controller_id: cluster.controller(),
        topics,
        ..Default::default()
    };
    if request.include_cluster_authorized_operations {
        reply.cluster_authorized_operations = Cluster::ALL_OPERATIONS;
    }
    if request.include_topic_authorized_operations {
        let named = reply.topics.iter_mut().filter(|topic| topic.name.is_some());
        named.for_each(|topic| topic.topic_authorized_operations = ALL_TOPIC_OPERATIONS);
    }
    reply
}

fn all_topics(cluster: &Cluster) -> Vec<MetadataTopic> {
    let names = cluster.topic_names().filter(|name| *name != Cluster::OFFSETS_TOPIC);
    names.chain([Cluster::OFFSETS_TOPIC]).map(|name| by_name(cluster, name)).collect()
}

/// As in Kafka, one id in the list makes it ignore every name.
fn listed_topics(
    cluster: &Cluster,
    topics: &[MetadataRequestTopic],
    version: i16,
) -> Result<Vec<MetadataTopic>, ErrorCode> {
    let has_id = |topic: &MetadataRequestTopic| topic.topic_id != Uuid::default();
    let is_by_id = topics.iter().any(has_id);
    if version < BY_ID_SINCE && (is_by_id || topics.iter().any(|topic| topic.name.is_none())) {
        return Err(ErrorCode::INVALID_REQUEST);
    }
    let (mut listed, mut seen) = (Vec::new(), SortedSet::new());
    for topic in topics.iter().filter(|topic| has_id(topic) == is_by_id) {
        let name = topic.name.as_deref().filter(|_| !is_by_id);
        if seen.insert((topic.topic_id, name)) {
            listed.push(match name {
                Some(name) => by_name(cluster, name),
                None if is_by_id => by_id(cluster, topic.topic_id),
                None => return Err(ErrorCode::UNKNOWN_SERVER_ERROR),
            });
        }
    }
    Ok(listed)
}

fn by_id(cluster: &Cluster, topic_id: Uuid) -> MetadataTopic {
    match cluster.topic_name(topic_id) {
        Some(name) => by_name(cluster, name),
        None => {
            let error_code = ErrorCode::UNKNOWN_TOPIC_ID;
            MetadataTopic { error_code, topic_id, ..Default::default() }
        }
    }
}

fn by_name(cluster: &Cluster, name: &str) -> MetadataTopic {
    let is_internal = name == Cluster::OFFSETS_TOPIC;
    let blank = MetadataTopic { name: Some(name.to_owned()), is_internal, ..Default::default() };
    let topic = match is_internal {
        true => Some(Topic { id: OFFSETS_TOPIC_ID, partitions: cluster.offsets_partition_count() }),
        false => cluster.topic(name),
    };
    match topic {
        Some(Topic { id, partitions }) => {
            let led = |index| partition(index, cluster.leader(name, index).unwrap_or(NO_NODE));
            MetadataTopic { topic_id: id, partitions: (0..partitions).map(led).collect(), ..blank }
        }
        None if broken_naming_rule(name).is_none() => {
            MetadataTopic { error_code: ErrorCode::UNKNOWN_TOPIC_OR_PARTITION, ..blank }
        }
        None => MetadataTopic { error_code: ErrorCode::INVALID_TOPIC_EXCEPTION, ..blank },
    }
}

fn partition(partition_index: i32, leader_id: i32) -> MetadataPartition {
    let (error_code, replicas) = match leader_id {
        NO_NODE => (ErrorCode::LEADER_NOT_AVAILABLE, Vec::new()),
        _ => (ErrorCode::NONE, vec![leader_id]),
    };
    MetadataPartition {
        error_code,
        partition_index,
        leader_id,
        leader_epoch: 0,
        isr_nodes: replicas.clone(),
        replica_nodes: replicas,
        ..Default::default()
    }
}
