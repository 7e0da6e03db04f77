//! Metadata.

use groupscope_sorted::SortedSet;
use groupscope_wire::messages::{
    MetadataBroker, MetadataPartition, MetadataRequest, MetadataRequestTopic, MetadataResponse,
    MetadataTopic,
};
use groupscope_wire::{ErrorCode, Uuid};

use super::CLUSTER_ID;
use crate::Cluster;
use crate::cluster::{NO_NODE, Topic};
use crate::context::{Caller, Context};

const OFFSETS_TOPIC: &str = "__consumer_offsets";
const OFFSETS_TOPIC_ID: Uuid = Uuid(*b"consumer_offsets");
const MAX_TOPIC_NAME_LEN: usize = 249;

/// What a broker without an authorizer reports: a bit for each operation that applies.
const ALL_TOPIC_OPERATIONS: i32 = 3576;
const ALL_CLUSTER_OPERATIONS: i32 = 8096;

pub(crate) fn metadata(cx: &mut Context, caller: Caller, request: MetadataRequest) {
    let cluster = cx.cluster;
    let brokers = cluster.brokers().iter().map(|broker| MetadataBroker {
        node_id: broker.node_id,
        host: broker.host.clone(),
        port: broker.port,
        ..Default::default()
    });
    let mut reply = MetadataResponse {
        brokers: brokers.collect(),
        cluster_id: Some(CLUSTER_ID.to_owned()),
        controller_id: cluster.dealt_leader(0),
        topics: match request.topics.filter(|topics| caller.version > 0 || !topics.is_empty()) {
            Some(topics) => listed_topics(cluster, &topics),
            None => all_topics(cluster),
        },
        ..Default::default()
    };
    if request.include_cluster_authorized_operations {
        reply.cluster_authorized_operations = ALL_CLUSTER_OPERATIONS;
    }
    if request.include_topic_authorized_operations {
        let named = reply.topics.iter_mut().filter(|topic| topic.name.is_some());
        named.for_each(|topic| topic.topic_authorized_operations = ALL_TOPIC_OPERATIONS);
    }
    cx.reply(caller, reply.into());
}

fn all_topics(cluster: &Cluster) -> Vec<MetadataTopic> {
    let names = cluster.topic_names().filter(|name| *name != OFFSETS_TOPIC).chain([OFFSETS_TOPIC]);
    names.map(|name| by_name(cluster, name)).collect()
}

fn listed_topics(cluster: &Cluster, topics: &[MetadataRequestTopic]) -> Vec<MetadataTopic> {
    let mut seen = SortedSet::new();
    let distinct = topics.iter().filter(|topic| seen.insert((topic.topic_id, &topic.name)));
    let describe = |topic: &MetadataRequestTopic| match &topic.name {
        Some(name) if topic.topic_id == Uuid::default() => by_name(cluster, name),
        _ => by_id(cluster, topic.topic_id),
    };
    distinct.map(describe).collect()
}

fn by_id(cluster: &Cluster, topic_id: Uuid) -> MetadataTopic {
    let internal = (topic_id == OFFSETS_TOPIC_ID).then_some(OFFSETS_TOPIC);
    match cluster.topic_name(topic_id).or(internal) {
        Some(name) => by_name(cluster, name),
        None => {
            let error_code = ErrorCode::UNKNOWN_TOPIC_ID;
            MetadataTopic { error_code, topic_id, ..Default::default() }
        }
    }
}

fn by_name(cluster: &Cluster, name: &str) -> MetadataTopic {
    let is_internal = name == OFFSETS_TOPIC;
    let blank = MetadataTopic { name: Some(name.to_owned()), is_internal, ..Default::default() };
    let (topic, leader_of): (_, fn(&Cluster, i32) -> i32) = if is_internal {
        let partitions = cluster.offsets_partition_count();
        (Some(Topic { id: OFFSETS_TOPIC_ID, partitions }), Cluster::offsets_leader)
    } else {
        (cluster.topic(name), Cluster::dealt_leader)
    };
    match topic {
        Some(Topic { id, partitions }) => {
            let partitions = (0..partitions).map(|i| partition(i, leader_of(cluster, i)));
            MetadataTopic { topic_id: id, partitions: partitions.collect(), ..blank }
        }
        None if is_legal_name(name) => {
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

fn is_legal_name(name: &str) -> bool {
    !matches!(name, "" | "." | "..")
        && name.len() <= MAX_TOPIC_NAME_LEN
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"._-".contains(&byte))
}
