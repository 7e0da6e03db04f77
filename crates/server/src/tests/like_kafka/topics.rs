//! CreateTopics, CreatePartitions, DeleteTopics, DescribeConfigs and DescribeCluster.

use groupscope_testkit::ask;
use groupscope_wire::Uuid;
use groupscope_wire::broker::*;

use super::{Probe, code};

pub(super) fn ask(probe: &mut Probe) {
    let mut dotted = probe.new_topic("a.b");
    dotted.configs = vec![config("retention.ms", Some("5000"))];
    let (topic, id) = probe.create(dotted);
    creations(probe);
    growths(probe, &topic);
    descriptions(probe, &topic);
    deletions(probe, &topic, id);
}

fn creations(probe: &mut Probe) {
    let sized = |name, num_partitions, replication_factor| CreatableTopic {
        num_partitions,
        replication_factor,
        ..probe.new_topic(name)
    };
    let placed = |topic, brokers: &[i32]| {
        let place = |(partition_index, broker): (i32, &i32)| CreatableReplicaAssignment {
            partition_index,
            broker_ids: vec![*broker],
            ..Default::default()
        };
        CreatableTopic { assignments: (0..).zip(brokers).map(place).collect(), ..topic }
    };
    let configured =
        |name, value| CreatableTopic { configs: vec![config(name, value)], ..sized("c", 1, 1) };
    for (question, validate_only, topics) in [
        ("create with defaults", false, vec![sized("default", -1, -1)]),
        ("create again", false, vec![sized("a.b", 1, 1)]),
        ("create a colliding name", false, vec![sized("a_b", 1, 1)]),
        ("create an illegal name", false, vec![sized("a b", 1, 1)]),
        ("create one twice", false, vec![sized("twice", 1, 1), sized("twice", 2, 1)]),
        ("create no partitions", false, vec![sized("zero", 0, 1)]),
        ("create after a refusal", false, vec![sized("x.y", 1, 2), sized("x_y", 1, 1)]),
        ("create no replicas", false, vec![sized("r0", 1, 0)]),
        ("create two replicas", false, vec![sized("r2", 1, 2)]),
        ("validate", true, vec![sized("dry", 3, 1)]),
        ("create what was validated", false, vec![sized("dry", 3, 1)]),
        ("create by placement", false, vec![placed(sized("placed", -1, -1), &[1, 1])]),
        ("place on no broker", false, vec![placed(sized("astray", -1, -1), &[9])]),
        ("place and count", false, vec![placed(sized("both", 1, 1), &[1])]),
        ("create with an unknown setting", false, vec![configured("retention", Some("1"))]),
        ("create with a null setting", false, vec![configured("retention.ms", None)]),
        ("create with a bad limit", false, vec![configured("max.message.bytes", Some("-1"))]),
    ] {
        let request = CreateTopicsRequest { topics, validate_only, ..Default::default() };
        let reply = ask!(probe.client, broker CreateTopics 7, request).unwrap();
        let results = reply
            .topics
            .iter()
            .map(|it| (code(it.error_code), it.num_partitions, it.replication_factor));
        let mut results: Vec<_> = results.collect();
        results.sort_unstable();
        results.dedup();
        probe.note(question, results);
    }
}

fn growths(probe: &mut Probe, topic: &str) {
    for (name, count, placed, validate_only) in [
        (topic, 1, None, false),
        (topic, 2, None, false),
        (topic, 4, None, true),
        (topic, 3, None, false),
        (topic, 5, Some(1), false),
        (topic, 5, Some(2), false),
        (&probe.name("none"), 2, None, false),
    ] {
        let first = CreatePartitionsAssignment { broker_ids: vec![1], ..Default::default() };
        let assignments = placed.map(|placed| vec![first; placed]);
        let topics = vec![CreatePartitionsTopic {
            name: name.into(),
            count,
            assignments,
            ..Default::default()
        }];
        let request = CreatePartitionsRequest {
            topics,
            validate_only,
            timeout_ms: 30_000,
            ..Default::default()
        };
        let reply = ask!(probe.client, broker CreatePartitions 3, request).unwrap();
        let question = format!("grow to {count}, placing {placed:?}, validating {validate_only}");
        probe.note(&question, code(reply.results[0].error_code));
    }
}

fn descriptions(probe: &mut Probe, topic: &str) {
    let keys = ["retention.ms", "cleanup.policy", "max.message.bytes", "num.partitions", "nothing"];
    for (question, resource_type, name) in [
        ("describe a topic", 2, topic),
        ("describe an unknown topic", 2, &probe.name("none")),
        ("describe an illegal topic", 2, "a b"),
        ("describe the broker", 4, "1"),
        ("describe another broker", 4, "2"),
    ] {
        let resources = vec![DescribeConfigsResource {
            resource_type,
            resource_name: name.into(),
            configuration_keys: Some(keys.map(str::to_owned).into()),
            ..Default::default()
        }];
        let request = DescribeConfigsRequest { resources, ..Default::default() };
        let result =
            ask!(probe.client, broker DescribeConfigs 4, request).unwrap().results.remove(0);
        let mut configs: Vec<_> =
            result.configs.into_iter().map(|it| (it.name, it.value, it.config_source)).collect();
        configs.sort();
        probe.note(question, (code(result.error_code), configs));
    }
    for endpoint_type in 1..=3 {
        let request = DescribeClusterRequest {
            endpoint_type,
            include_cluster_authorized_operations: true,
            ..Default::default()
        };
        let reply = ask!(probe.client, broker DescribeCluster 2, request).unwrap();
        let answer = (
            code(reply.error_code),
            reply.controller_id,
            reply.brokers.len(),
            reply.cluster_authorized_operations,
        );
        probe.note(&format!("describe endpoints of type {endpoint_type}"), answer);
    }
}

fn deletions(probe: &mut Probe, topic: &str, id: Uuid) {
    let named = |name: &str| DeleteTopicState { name: Some(name.into()), ..Default::default() };
    let by_id = |topic_id| DeleteTopicState { topic_id, ..Default::default() };
    for (question, topics) in [
        ("delete an unknown topic", vec![named(&probe.name("none"))]),
        ("delete an unknown id", vec![by_id(Uuid([7; 16]))]),
        ("delete by name and id", vec![DeleteTopicState { topic_id: id, ..named(topic) }]),
        ("delete by neither", vec![DeleteTopicState::default()]),
        ("delete one twice", vec![named(topic), named(topic)]),
        ("delete by id", vec![by_id(id)]),
        ("delete by name", vec![named(&probe.name("default"))]),
    ] {
        let request = DeleteTopicsRequest { topics, timeout_ms: 30_000, ..Default::default() };
        let result =
            ask!(probe.client, broker DeleteTopics 6, request).unwrap().responses.remove(0);
        probe.note(question, (code(result.error_code), result.name));
    }
}

fn config(name: &str, value: Option<&str>) -> CreatableTopicConfig {
    CreatableTopicConfig { name: name.into(), value: value.map(Into::into), ..Default::default() }
}
