//! Order, limits and bad bytes on Kafka's ports.

use std::io::{ErrorKind, Write};
use std::time::Duration;

use groupscope_testkit::records::{batch, fetch_request, produce_request};
use groupscope_testkit::{Client, ask};
use groupscope_wire::messages::ApiVersionsRequest;
use groupscope_wire::{ApiKey, ErrorCode, Response, ResponseFrame, broker};
use serde_json::json;

use super::{Running, assert_has, eventually, options};

#[test]
fn replies_keep_their_order_while_a_join_is_parked() {
    let server = Running::start();
    let (mut a, mut b) = (server.member("a"), server.member("b"));
    a.settle_alone();
    b.send_join();
    b.client.send(0, ApiVersionsRequest::default().into()).unwrap();
    b.client.send_broker(9, produce_request("t", 0, batch(&["late"])).into()).unwrap();
    server.await_state("PreparingRebalance");
    assert_eq!(a.client.fetch("t", 0, 0).high_watermark, 0, "the Produce overtook the join");

    a.send_join();
    assert_eq!(b.receive_join(), ErrorCode::NONE);
    assert_eq!(b.client.receive(ApiKey::API_VERSIONS, 0).unwrap().error(), ErrorCode::NONE);
    b.client.receive_broker(ApiKey::PRODUCE, 9).unwrap();
    assert_eq!(b.client.read_from("t", 0, 0), ["late"]);
}

#[test]
fn a_bad_frame_closes_its_own_connection_and_says_why() {
    let server = Running::start();
    let mut bystander = server.member("a");
    bystander.settle_alone();
    for (bytes, cause) in [
        (&b"\xff\xff\xff\xff"[..], "no request has a size of -1 bytes"),
        (b"\0\0\0\0", "no request has a size of 0 bytes"),
        (b"\x7f\xff\xff\xff", "2147483647 bytes is over `socket.request.max.bytes`"),
        (
            b"\x01\0\0\0\0\x0b\0\x05\0\0\0\x01",
            "JoinGroup request of 16777216 bytes is over the limit",
        ),
        (b"\x16\x03\x01\x02\0", "TLS handshake"),
        (b"GET / HTTP/1.1\r\n\r\n", "sent HTTP to a Kafka port; the page is at http://127.0.0.1:"),
        (b"\0\0\0\x0a\0\x11\0\x01\0\0\0\x01\xff\xff", "sent SaslHandshake, which is not offered"),
        (b"\0\0\0\x0a\x7f\x7f\0\x01\0\0\0\x01\xff\xff", "sent API 32639, which is not offered"),
        (b"\0\0\0\x0a\0\0\0\x02\0\0\0\x01\xff\xff", "Produce v2, and only v3 to v13"),
        (
            b"\0\0\0\x0d\0\x0c\0\0\0\0\0\x01\xff\xff\0\x09g",
            "Heartbeat v0 request is malformed at byte",
        ),
        (
            b"\0\0\0\x16\0\0\0\x03\0\0\0\x01\xff\xff\xff\xff\0\x01\0\0\0\0\x7f\xff\xff\xff",
            "claims 2147483647 items",
        ),
    ] {
        let mut client = server.client();
        client.stream.write_all(bytes).unwrap();
        client.assert_closed();
        assert_has(&server.next_warning(), cause);
        assert_eq!(bystander.heartbeat(), ErrorCode::NONE);
    }
}

#[test]
fn a_repeated_warning_is_given_once() {
    let server = Running::start();
    for bytes in [b"\x16\x03\x01\0", b"\x16\x03\x01\0", b"\0\0\0\0"] {
        let mut client = server.client();
        client.stream.write_all(bytes).unwrap();
        client.assert_closed();
    }
    assert_has(&server.next_warning(), "TLS");
    assert_has(&server.next_warning(), "0 bytes");
}

#[test]
fn a_frame_may_arrive_a_byte_at_a_time() {
    let server = Running::start();
    let mut client = server.client();
    for byte in b"\0\0\0\x0a\0\x12\0\0\0\0\0\x01\xff\xff" {
        client.stream.write_all(&[*byte]).unwrap();
        assert_eq!(server.client().describe_topic("t", false).error_code, ErrorCode::NONE);
    }
    assert_eq!(client.receive(ApiKey::API_VERSIONS, 0).unwrap().error(), ErrorCode::NONE);
}

#[test]
fn a_newer_client_is_told_which_api_versions_to_use() {
    let server = Running::start();
    let mut client = server.client();
    client.stream.write_all(b"\0\0\0\x0c\0\x12\0\x63\0\0\0\x07\xff\xff??").unwrap();
    let frame =
        ResponseFrame::decode(&client.read_frame().unwrap(), ApiKey::API_VERSIONS, 0).unwrap();
    let Response::ApiVersions(reply) = frame.body else { panic!("{frame:?}") };
    assert_eq!((frame.correlation_id, reply.error_code), (7, ErrorCode::UNSUPPORTED_VERSION));
    assert!(
        reply.api_keys.iter().any(|it| it.api_key == ApiKey::API_VERSIONS && it.max_version == 5)
    );
    assert_eq!(client.describe_topic("t", false).error_code, ErrorCode::NONE);
}

#[test]
fn every_version_that_is_offered_is_answered() {
    let server = Running::start();
    let offered = ask!(server.client(), ApiVersions 0, ApiVersionsRequest::default()).unwrap();
    assert_eq!(offered.api_keys.len(), 26);
    for range in offered.api_keys {
        for version in range.min_version..=range.max_version {
            let (api, mut client) = (range.api_key, server.client());
            let outcome = match blank_request(api) {
                Ok(request) => client.ask(version, request).map(|reply| reply.api()),
                Err(request) => client.ask_broker(version, request).map(|reply| reply.api()),
            };
            assert_eq!(outcome.ok(), Some(api), "{api} v{version}");
        }
    }
}

#[test]
fn a_client_that_does_not_read_stalls_nobody() {
    let server = Running::start();
    let mut other = server.client();
    other.produce("t", 0, batch(&[&"x".repeat(900_000)])).unwrap();
    let mut deaf = server.client();
    deaf.stream.set_write_timeout(Some(Duration::from_millis(300))).unwrap();
    let request = || broker::Request::from(fetch_request("t", 0, 0));
    // A server that buffered replies would take all of these, and 900 GB with them.
    let blocked = (0..1_000_000).find_map(|_| deaf.send_broker(12, request()).err()).unwrap();
    assert!(matches!(blocked.kind(), ErrorKind::WouldBlock | ErrorKind::TimedOut), "{blocked}");
    assert_eq!(other.produce("t", 0, batch(&["next"])).unwrap().base_offset, 1);
    deaf.receive_broker(ApiKey::FETCH, 12).unwrap();
}

#[test]
fn connections_past_the_limit_are_closed_until_one_leaves() {
    let server = Running::with(options(&[("max.connections", "2")]));
    let (mut first, mut parked) = (server.client(), server.client());
    first.describe_topic("t", false);
    let long_poll = broker::FetchRequest { max_wait_ms: i32::MAX, ..fetch_request("t", 0, 0) };
    parked.send_broker(12, long_poll.into()).unwrap();
    server.client().assert_closed();
    assert_has(&server.next_warning(), "`max.connections` is 2");
    drop(parked);
    let is_served =
        |mut client: Client| client.ask(0, ApiVersionsRequest::default().into()).is_ok();
    eventually(|| is_served(server.client()));
}

#[test]
fn a_client_that_hangs_up_during_a_delay_takes_its_queued_requests_with_it() {
    let server = Running::with(options(&[("max.connections", "1")]));
    server.post("/api/faults", json!({"api": "Heartbeat", "delay_ms": 3_600_000})).json();
    let mut member = server.member("a");
    member.client.send(4, member.heartbeat_request().into()).unwrap();
    member.send_join();
    eventually(|| server.get("/api/groups").json()["faults"] == json!([]));
    drop(member);
    eventually(|| server.client().ask(0, ApiVersionsRequest::default().into()).is_ok());
    assert_eq!(server.get("/api/groups").json()["groups"], json!([]));
}

#[test]
fn a_join_that_can_never_succeed_gets_a_warning() {
    let server = Running::start();
    let mut member = server.member("hasty");
    member.session_timeout_ms = 1000;
    member.send_join();
    assert_eq!(member.receive_join(), ErrorCode::INVALID_SESSION_TIMEOUT);
    assert_has(&server.next_warning(), "`hasty` cannot join group `g`: 26 INVALID_SESSION_TIMEOUT");
}

#[test]
fn an_idle_or_unfinished_connection_is_closed() {
    let server = Running::with(options(&[("connections.max.idle.ms", "50")]));
    server.client().assert_closed();
    let mut unfinished = server.client();
    unfinished.stream.write_all(b"\0\0\0\x40\0\x12").unwrap();
    unfinished.assert_closed();
}

#[test]
fn records_sent_without_acks_land_although_the_producer_has_gone() {
    let server = Running::start();
    let mut producer = server.client();
    for _ in 0..50 {
        let request = broker::ProduceRequest { acks: 0, ..produce_request("t", 1, batch(&["v"])) };
        producer.send_broker(9, request.into()).unwrap();
    }
    drop(producer);
    eventually(|| server.client().fetch("t", 1, 0).high_watermark == 50);
}

#[test]
fn a_silent_members_session_runs_out() {
    let server = Running::with(options(&[("group.min.session.timeout.ms", "1")]));
    let mut member = server.member("a");
    member.session_timeout_ms = 50;
    member.send_join();
    assert_eq!(member.receive_join(), ErrorCode::NONE);
    assert_eq!(server.get("/api/stable?group=g&members=0").json()["state"], "Empty");
}

/// `Err` holds those that the coordinator does not answer.
#[allow(clippy::result_large_err, reason = "both sides are requests")]
fn blank_request(api: ApiKey) -> Result<groupscope_wire::Request, broker::Request> {
    use groupscope_wire::Request as Main;
    let main = [
        Main::Metadata(groupscope_wire::messages::MetadataRequest {
            topics: Some(Vec::new()),
            ..Default::default()
        }),
        Main::OffsetCommit(Default::default()),
        Main::OffsetFetch(Default::default()),
        Main::FindCoordinator(Default::default()),
        Main::JoinGroup(Default::default()),
        Main::Heartbeat(Default::default()),
        Main::LeaveGroup(Default::default()),
        Main::SyncGroup(Default::default()),
        Main::DescribeGroups(Default::default()),
        Main::ListGroups(Default::default()),
        Main::ApiVersions(Default::default()),
        Main::DeleteGroups(Default::default()),
        Main::OffsetDelete(Default::default()),
        Main::ConsumerGroupHeartbeat(Default::default()),
        Main::ConsumerGroupDescribe(Default::default()),
    ];
    let others = [
        broker::Request::Produce(produce_request("t", 0, batch(&["v"]))),
        broker::Request::Fetch(Default::default()),
        broker::Request::ListOffsets(Default::default()),
        broker::Request::CreateTopics(Default::default()),
        broker::Request::DeleteTopics(Default::default()),
        broker::Request::DeleteRecords(Default::default()),
        broker::Request::InitProducerId(Default::default()),
        broker::Request::OffsetForLeaderEpoch(Default::default()),
        broker::Request::DescribeConfigs(Default::default()),
        broker::Request::CreatePartitions(Default::default()),
        broker::Request::DescribeCluster(Default::default()),
    ];
    let other = || others.into_iter().find(|request| request.api() == api).unwrap();
    main.into_iter().find(|request| request.api() == api).ok_or_else(other)
}
