//! ApiVersions, Metadata and FindCoordinator.

use groupscope_wire::Uuid;
use groupscope_wire::messages::*;

use crate::client::{TOPIC, TOPIC_ID};
use crate::harness::Broker;

fn find(key: &str) -> FindCoordinatorRequest {
    let coordinator_keys = vec![key.to_owned(), "checkout".to_owned()];
    FindCoordinatorRequest { key: key.to_owned(), coordinator_keys, ..Default::default() }
}

fn hello(name: &str) -> ApiVersionsRequest {
    let (client_software_name, client_software_version) = (name.to_owned(), "1.0".to_owned());
    ApiVersionsRequest { client_software_name, client_software_version, ..Default::default() }
}

fn topics(broker: &mut Broker, version: i16, names: Option<&[&str]>) -> Vec<MetadataTopic> {
    let topic =
        |name: &&str| MetadataRequestTopic { name: Some(name.to_string()), ..Default::default() };
    let topics = names.map(|names| names.iter().map(topic).collect());
    body!(Metadata, broker.call(version, MetadataRequest { topics, ..Default::default() })).topics
}

/// The expected partitions come from Java's `hashCode` and Kafka's `Utils.abs`.
#[test]
fn a_groups_partition_is_the_absolute_java_hash_of_its_id() {
    let cluster = Broker::new().cluster;
    assert_eq!(cluster.offsets_partition_count(), 50);
    assert_eq!(cluster.offsets_partition("my-consumer-group"), 13);
    // It hashes to i32::MIN.
    assert_eq!(cluster.offsets_partition("polygenelubricants"), 0);
    // It has a surrogate pair and a negative hash. Masking the sign bit would give 42.
    assert_eq!(cluster.offsets_partition("payments-🦀"), 6);
    let three = Broker::with(&[("offsets.topic.num.partitions", "3")]).cluster;
    assert_eq!(three.offsets_partition("my-consumer-group"), 1_513_705_513 % 3);
}

#[test]
fn the_leader_of_the_groups_partition_coordinates() {
    let mut broker = Broker::new();
    for version in 0..=3 {
        let found = body!(FindCoordinator, broker.call(version, find("my-consumer-group")));
        assert_eq!((found.node_id, found.host.as_str(), found.port), (2, "k2", 9092));
        assert_eq!(found.error_message.as_deref(), (version > 0).then_some("NONE"));
    }
    broker.cluster.set_offsets_leader(13, 3);
    for version in 4..=6 {
        let found = body!(FindCoordinator, broker.call(version, find("my-consumer-group")));
        let found: Vec<_> = found.coordinators.iter().map(|c| (&*c.key, c.node_id)).collect();
        assert_eq!(found, [("my-consumer-group", 3), ("checkout", 1)]);
    }
}

#[test]
fn no_coordinator_is_named_without_a_leader_or_for_another_key_type() {
    let mut broker = Broker::new();
    assert_eq!(broker.code(4, FindCoordinatorRequest { key_type: 7, ..find("g") }), 42);
    broker.cluster.set_offsets_leader(broker.partition(), -1);
    let found = body!(FindCoordinator, broker.call(3, find("g")));
    assert_eq!((found.error_code.0, found.node_id, found.port), (15, -1, -1));
}

#[test]
fn api_versions_offers_the_highest_versions_of_kafka_4_4_and_all_older_ones() {
    let offered = body!(ApiVersions, Broker::new().call(5, hello("test"))).api_keys;
    assert!(offered.iter().all(|api| api.min_version == 0));
    let highest = offered.iter().map(|api| format!("{} {}", api.api_key, api.max_version));
    assert_eq!(
        highest.collect::<Vec<_>>().join(", "),
        "Metadata 13, OffsetCommit 10, OffsetFetch 10, FindCoordinator 6, JoinGroup 9, \
         Heartbeat 4, LeaveGroup 5, SyncGroup 5, DescribeGroups 6, ListGroups 5, ApiVersions 5"
    );
}

#[test]
fn api_versions_checks_the_software_name_and_the_expected_broker() {
    let mut broker = Broker::new();
    for name in ["", "a b", "a_b"] {
        assert_eq!((broker.code(2, hello(name)), broker.code(3, hello(name))), (0, 42));
    }
    let ours = body!(Metadata, broker.call(13, MetadataRequest::default())).cluster_id;
    let other = Some("other".to_owned());
    for (cluster_id, node_id, expected) in
        [(&ours, 1, 0), (&ours, 2, 129), (&other, 1, 129), (&other, -1, 42), (&None, 1, 42)]
    {
        let request = ApiVersionsRequest { cluster_id: cluster_id.clone(), node_id, ..hello("a") };
        assert_eq!(broker.code(5, request), expected, "{cluster_id:?} {node_id}");
    }
}

#[test]
fn metadata_shows_a_grown_topic_and_errors_for_others_in_every_version() {
    let mut broker = Broker::new();
    broker.cluster.set_topic(TOPIC, TOPIC_ID, 4);
    for version in 0..=13 {
        let listed = topics(&mut broker, version, Some(&[TOPIC, "absent", "a b", TOPIC]));
        assert_eq!(listed.iter().map(|t| t.error_code.0).collect::<Vec<_>>(), [0, 3, 17]);
        let leaders: Vec<_> = listed[0].partitions.iter().map(|p| p.leader_id).collect();
        assert_eq!(leaders, [1, 2, 3, 1]);
    }
}

#[test]
fn metadata_lists_all_topics_for_null_and_in_version_0_for_an_empty_list() {
    let mut broker = Broker::new();
    let all = topics(&mut broker, 1, None);
    let all: Vec<_> = all.iter().map(|t| (t.name.as_deref().unwrap(), t.is_internal)).collect();
    assert_eq!(all, [(TOPIC, false), ("__consumer_offsets", true)]);
    assert_eq!(topics(&mut broker, 0, Some(&[])).len(), 2);
    assert_eq!(topics(&mut broker, 1, Some(&[])).len(), 0);
}

#[test]
fn metadata_finds_topics_by_id() {
    let by_id = |topic_id| MetadataRequestTopic { topic_id, ..Default::default() };
    let request = MetadataRequest {
        topics: Some(vec![by_id(TOPIC_ID), by_id(Uuid([9; 16]))]),
        include_topic_authorized_operations: true,
        ..Default::default()
    };
    let found = body!(Metadata, Broker::new().call(12, request)).topics;
    let summary =
        found.iter().map(|t| (t.name.as_deref(), t.error_code.0, t.topic_authorized_operations));
    assert_eq!(summary.collect::<Vec<_>>(), [(Some(TOPIC), 0, 3576), (None, 100, i32::MIN)]);
}
