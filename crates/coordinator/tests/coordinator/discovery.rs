//! ApiVersions, Metadata and FindCoordinator.

use groupscope_coordinator::Cluster;
use groupscope_wire::messages::*;
use groupscope_wire::{ApiKey, Uuid};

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
    for version in 1..=6 {
        let code =
            |key_type| broker.code(version, FindCoordinatorRequest { key_type, ..find("g") });
        // Transactions get what a broker with an authorizer says to a forbidden one.
        assert_eq!([1, 2, 7].map(code), [53, 42, 42]);
    }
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
         Heartbeat 4, LeaveGroup 5, SyncGroup 5, DescribeGroups 6, ListGroups 5, ApiVersions 5, \
         DeleteGroups 3, OffsetDelete 0, ConsumerGroupHeartbeat 1, ConsumerGroupDescribe 1"
    );
}

#[test]
fn api_versions_lists_what_the_shell_offers_in_key_order() {
    let mut broker = Broker::new();
    assert_eq!(broker.cluster.offered(ApiKey::FETCH), None);
    broker.cluster.offer(ApiKey::CREATE_TOPICS, 2..=7);
    broker.cluster.offer(ApiKey::FETCH, 0..=1);
    broker.cluster.offer(ApiKey::FETCH, 4..=18);
    let listed = body!(ApiVersions, broker.call(0, hello("test"))).api_keys;
    let keys: Vec<_> = listed.iter().map(|api| api.api_key.0).collect();
    assert_eq!(keys, [1, 3, 8, 9, 10, 11, 12, 13, 14, 15, 16, 18, 19, 42, 47, 68, 69]);
    assert_eq!((listed[0].min_version, listed[0].max_version), (4, 18));
    for api in listed {
        assert_eq!(broker.cluster.offered(api.api_key), Some(api.min_version..=api.max_version));
    }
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
        assert_eq!(leaders, [2, 3, 1, 2]);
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

#[test]
fn metadata_takes_ids_from_version_12_and_then_ignores_names() {
    let topic = |name: Option<&str>, topic_id| MetadataRequestTopic {
        name: name.map(str::to_owned),
        topic_id,
        ..Default::default()
    };
    let (named, neither) = (topic(Some("x"), Uuid::default()), topic(None, Uuid::default()));
    let mixed = [named, topic(None, TOPIC_ID), topic(Some("y"), TOPIC_ID)];
    let answer = |version, topics: &[MetadataRequestTopic]| {
        let request = MetadataRequest { topics: Some(topics.to_vec()), ..Default::default() };
        let topics = body!(Metadata, Broker::new().call(version, request)).topics.into_iter();
        topics.map(|t| format!("{} {}", t.name.unwrap(), t.error_code.0)).collect::<Vec<_>>()
    };
    assert_eq!(answer(12, &mixed), ["orders 0"]);
    assert_eq!(answer(11, &mixed), ["x 42", " 42", "y 42"]);
    assert_eq!(
        [10, 12].map(|version| answer(version, std::slice::from_ref(&neither))),
        [[" 42"], [" -1"]]
    );
}

#[test]
fn topics_start_on_different_brokers_and_metadata_agrees_with_the_cluster() {
    let mut broker = Broker::new();
    for (name, byte) in [("a", 0), ("b", 1), ("c", 2)] {
        broker.cluster.set_topic(name, Uuid([byte; 16]), 4);
    }
    broker.cluster.set_offsets_leader(13, 3);
    let all = topics(&mut broker, 12, None);
    let leaders = |at: usize| all[at].partitions.iter().map(|p| p.leader_id).collect::<Vec<_>>();
    assert_eq!([0, 1, 2].map(leaders), [[1, 2, 3, 1], [2, 3, 1, 2], [3, 1, 2, 3]]);
    assert_eq!((leaders(4).len(), &leaders(4)[11..15]), (50, &[3, 1, 3, 3][..]));
    for MetadataTopic { name, partitions, .. } in &all {
        let leader = |index| broker.cluster.leader(name.as_deref().unwrap(), index);
        assert_eq!((leader(-1), leader(partitions.len() as i32)), (None, None));
        for p in partitions {
            assert_eq!((leader(p.partition_index), p.leader_epoch), (Some(p.leader_id), 0));
            assert_eq!([&p.replica_nodes, &p.isr_nodes], [&[p.leader_id]; 2]);
        }
    }
}

#[test]
fn a_removed_topic_is_unknown_by_name_and_by_id() {
    let mut broker = Broker::new();
    broker.cluster.remove_topic(TOPIC);
    assert_eq!(topics(&mut broker, 12, Some(&[TOPIC]))[0].error_code.0, 3);
    assert_eq!(
        (broker.cluster.topic_name(TOPIC_ID), broker.cluster.leader(TOPIC, 0)),
        (None, None)
    );
}

#[test]
fn an_illegal_topic_name_is_17_and_the_check_says_why() {
    for (name, cause) in [
        ("", "empty"),
        (".", "`..`"),
        ("..", "`..`"),
        ("a b", "ASCII"),
        ("é", "ASCII"),
        (&"x".repeat(250), "249"),
    ] {
        assert_eq!(topics(&mut Broker::new(), 12, Some(&[name]))[0].error_code.0, 17);
        assert!(Cluster::check_topic_name(name).unwrap_err().contains(cause), "{name}");
    }
    for name in ["...", "a.B_9-", &"x".repeat(249)] {
        assert_eq!(Cluster::check_topic_name(name), Ok(()));
    }
}
