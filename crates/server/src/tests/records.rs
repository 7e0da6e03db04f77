//! What is the server's own about records and topics. `like_kafka` has what it shares with Kafka.

use groupscope_testkit::ask;
use groupscope_testkit::records::{batch, fetch_request, values};
use groupscope_wire::broker::{
    CreatableTopic, CreateTopicsRequest, DeleteTopicsRequest, DescribeConfigsRequest,
    DescribeConfigsResource, FetchRequest, PartitionData, Response,
};
use groupscope_wire::{ApiKey, ErrorCode};

use super::{Running, assert_has, options};
use crate::Options;

#[test]
fn a_long_poll_ends_when_enough_has_been_written() {
    let server = Running::start();
    let (mut consumer, mut producer) = (server.client(), server.client());
    let request =
        FetchRequest { max_wait_ms: i32::MAX, min_bytes: 500, ..fetch_request("t", 0, 0) };
    consumer.send_broker(12, request.into()).unwrap();
    let large = "x".repeat(500);
    for (partition, value) in [(0, "small"), (1, &large), (0, &large)] {
        producer.produce("t", partition, batch(&[value])).unwrap();
    }
    assert_eq!(values(&fetched(&mut consumer)), [(0, "small".into()), (1, large)]);
}

#[test]
fn a_long_poll_ends_when_its_topic_is_deleted() {
    let server = Running::start();
    let mut consumer = server.client();
    let request = FetchRequest { max_wait_ms: i32::MAX, ..fetch_request("t", 0, 0) };
    consumer.send_broker(12, request.into()).unwrap();
    delete_topic(&server);
    assert_eq!(fetched(&mut consumer).error_code, ErrorCode::UNKNOWN_TOPIC_OR_PARTITION);
}

#[test]
fn a_fetch_does_not_wait_for_bytes_that_would_not_fit() {
    let server = Running::start();
    let mut client = server.client();
    for _ in 0..3 {
        client.produce("t", 0, batch(&[&"x".repeat(600)])).unwrap();
    }
    let limits = FetchRequest { min_bytes: 1000, max_bytes: 1000, ..fetch_request("t", 0, 0) };
    client.send_broker(12, FetchRequest { max_wait_ms: i32::MAX, ..limits }.into()).unwrap();
    assert_eq!(values(&fetched(&mut client)).len(), 1);
}

#[test]
fn topics_are_created_on_first_use_unless_either_side_says_no() {
    let server = Running::with(options(&[("num.partitions", "4")]));
    let unknown = ErrorCode::UNKNOWN_TOPIC_OR_PARTITION;
    assert_eq!(server.client().describe_topic("new", false).error_code, unknown);
    assert_eq!(server.client().describe_topic("new", true).partitions.len(), 4);
    let illegal = server.client().describe_topic("a b", true);
    assert_eq!(illegal.error_code, ErrorCode::INVALID_TOPIC_EXCEPTION);
    assert_has(&server.next_warning(), "did not create topic `a b`");
    assert_eq!(server.client().describe_topic("__consumer_offsets", true).partitions.len(), 50);

    let strict = Running::with(options(&[("auto.create.topics.enable", "False")]));
    assert_eq!(strict.client().describe_topic("new", true).error_code, unknown);
}

#[test]
fn a_deleted_topic_takes_its_records_and_offsets_with_it() {
    let server = Running::start();
    let mut member = server.member("a");
    member.settle_alone();
    member.client.produce("t", 0, batch(&["old"])).unwrap();
    assert_eq!(member.commit(1).unwrap(), ErrorCode::NONE);
    let old_id = member.client.describe_topic("t", false).topic_id;
    assert_eq!(delete_topic(&server), ErrorCode::NONE);
    assert_ne!(member.client.describe_topic("t", true).topic_id, old_id);
    assert_eq!((member.client.fetch("t", 0, 0).high_watermark, member.committed()), (0, -1));

    let guarded = Running::with(options(&[("delete.topic.enable", "false")]));
    assert_eq!(delete_topic(&guarded), ErrorCode::TOPIC_DELETION_DISABLED);
}

#[test]
fn past_the_memory_limit_the_oldest_records_go() {
    let server = Running::with(Options { memory_limit: 1 << 20, ..options(&[]) });
    let mut client = server.client();
    for offset in 0..30 {
        let reply = client.produce("t", 0, batch(&[&"x".repeat(100_000)])).unwrap();
        assert_eq!(reply.base_offset, offset);
    }
    assert_eq!(client.fetch("t", 0, 0).error_code, ErrorCode::OFFSET_OUT_OF_RANGE);
    assert_eq!(client.fetch("t", 0, 30).log_start_offset, 20);
    assert_eq!(client.read_from("t", 0, 20).len(), 10);
    assert_has(&server.next_warning(), "--memory-limit");
}

#[test]
fn the_offsets_topic_reads_as_empty() {
    let server = Running::start();
    let mut client = server.client();
    assert_eq!(client.read_from("__consumer_offsets", 49, 0), [""; 0]);
    let mut by_id = fetch_request("", 0, 0);
    by_id.topics[0].topic_id = client.describe_topic("__consumer_offsets", false).topic_id;
    let reply = ask!(client, broker Fetch 18, by_id).unwrap();
    assert_eq!(reply.responses[0].partitions[0].error_code, ErrorCode::NONE);
}

#[test]
fn an_oversized_admin_request_is_refused_part_by_part() {
    let server = Running::start();
    let topic = |name: String, num_partitions| CreatableTopic {
        name,
        num_partitions,
        replication_factor: 1,
        ..Default::default()
    };
    for (topics, error) in [
        ((0..10_001).map(|it| topic(format!("t{it}"), 1)).collect(), ErrorCode::POLICY_VIOLATION),
        (vec![topic("huge".into(), i32::MAX)], ErrorCode::INVALID_PARTITIONS),
        (vec![topic("n".repeat(32_767), 1)], ErrorCode::INVALID_TOPIC_EXCEPTION),
    ] {
        let request = CreateTopicsRequest { topics, ..Default::default() };
        let reply = ask!(server.client(), broker CreateTopics 4, request).unwrap();
        assert_eq!(reply.topics[0].error_code, error);
    }
    assert_eq!(server.get("/api/groups").json()["topics"].as_array().unwrap().len(), 1);
}

#[test]
fn the_broker_describes_the_settings_in_force() {
    let server = Running::with(options(&[("num.partitions", "4"), ("group.max.size", "9")]));
    let keys = ["group.max.size", "num.partitions", "group.min.session.timeout.ms"];
    let broker = DescribeConfigsResource {
        resource_type: 4,
        resource_name: "1".into(),
        configuration_keys: Some(keys.map(str::to_owned).into()),
        ..Default::default()
    };
    let request = DescribeConfigsRequest { resources: vec![broker], ..Default::default() };
    let reply = ask!(server.client(), broker DescribeConfigs 4, request).unwrap();
    let found = reply.results[0].configs.iter().map(|it| (it.value.as_deref(), it.config_source));
    assert_eq!(found.collect::<Vec<_>>(), [(Some("4"), 4), (Some("9"), 4), (Some("6000"), 5)]);
}

fn fetched(client: &mut groupscope_testkit::Client) -> PartitionData {
    let reply = client.receive_broker(ApiKey::FETCH, 12).unwrap();
    let Response::Fetch(mut reply) = reply else { panic!("{reply:?}") };
    reply.responses.remove(0).partitions.remove(0)
}

fn delete_topic(server: &Running) -> ErrorCode {
    let request = DeleteTopicsRequest { topic_names: vec!["t".into()], ..Default::default() };
    ask!(server.client(), broker DeleteTopics 5, request).unwrap().responses[0].error_code
}
