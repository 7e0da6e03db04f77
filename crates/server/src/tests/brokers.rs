//! Ports, addresses, and what changes with several brokers.

use std::net::{Ipv4Addr, TcpListener};

use groupscope_store::Store;
use groupscope_testkit::records::batch;
use groupscope_testkit::{Client, Member, ask};
use groupscope_wire::ErrorCode;
use groupscope_wire::messages::{FindCoordinatorRequest, MetadataRequest};
use serde_json::json;

use super::{Running, SITE, assert_has, options};
use crate::Options;

fn three() -> Running {
    Running::with(Options { brokers: 3, ..options(&[]) })
}

#[test]
fn three_brokers_listen_on_consecutive_loopback_ports() {
    let server = three();
    let first = server.ready.brokers[0].port;
    let [second, third] = [first + 1, first + 2];
    let expected = format!("127.0.0.1:{first},127.0.0.1:{second},127.0.0.1:{third}");
    assert_eq!(server.ready.bootstrap, expected);
    let listed =
        ask!(server.client_of(3), Metadata 12, MetadataRequest::default()).unwrap().brokers;
    let listed: Vec<_> = listed.iter().map(|it| (it.node_id, it.port as u16)).collect();
    assert_eq!(listed, [(1, first), (2, second), (3, third)]);
    // Had the server taken every address, this other loopback address would be taken too.
    if cfg!(target_os = "linux") {
        TcpListener::bind((Ipv4Addr::new(127, 0, 0, 2), first)).unwrap();
    }
}

#[test]
fn each_partition_is_served_by_its_leader_alone() {
    let server = three();
    let partitions = server.client().describe_topic("t", false).partitions;
    let mut leaders: Vec<_> = partitions.iter().map(|it| it.leader_id).collect();
    for (partition, leader) in (0..).zip(&leaders) {
        for broker in 1..=3 {
            let expected =
                if broker == *leader { ErrorCode::NONE } else { ErrorCode::NOT_LEADER_OR_FOLLOWER };
            let mut client = server.client_of(broker);
            assert_eq!(client.produce("t", partition, batch(&["v"])).unwrap().error_code, expected);
            assert_eq!(client.fetch("t", partition, 0).error_code, expected);
        }
    }
    leaders.sort_unstable();
    assert_eq!(leaders, [1, 2, 3]);
}

/// Java hashes `a`, `b` and `c` to 97, 98 and 99, which gives offsets partitions 47, 48 and 49.
#[test]
fn each_group_is_served_by_its_coordinator_alone() {
    let server = three();
    for (group, coordinator) in [("a", 3), ("b", 1), ("c", 2)] {
        for broker in 1..=3 {
            assert_eq!(find_coordinator(server.client_of(broker), group), coordinator);
            let mut member = Member::new(server.client_of(broker), group, "t");
            member.send_join();
            let expected =
                if broker == coordinator { ErrorCode::NONE } else { ErrorCode::NOT_COORDINATOR };
            assert_eq!(member.receive_join(), expected);
        }
    }
}

#[test]
fn a_group_carries_on_after_its_coordinator_moves() {
    let server = three();
    let mut member = Member::new(server.client_of(1), "b", "t");
    member.settle_alone();
    assert_eq!(member.commit(7).unwrap(), ErrorCode::NONE);
    for broker in [2, 3, 1] {
        let moved = server.post("/api/move", json!({"group": "b", "broker": broker})).json();
        assert_eq!((&moved["coordinator"], &moved["state"]), (&json!(broker), &json!("Stable")));
        assert_eq!(member.heartbeat(), ErrorCode::NOT_COORDINATOR);
        assert_eq!(find_coordinator(server.client(), "b"), broker);
        member.client = server.client_of(broker);
        assert_eq!((member.heartbeat(), member.committed()), (ErrorCode::NONE, 7));
    }
    let nowhere = server.post("/api/move", json!({"group": "b", "broker": 4}));
    nowhere.assert_refused(400, "choose from 1 to 3");
}

#[test]
fn clients_are_told_the_advertised_address() {
    let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    let (advertised_host, advertised_port) = (Some("kafka".into()), Some(19_092));
    let server = Running::with(Options { port, advertised_host, advertised_port, ..options(&[]) });
    assert_eq!(server.ready.bootstrap, "kafka:19092");
    let mut client = Client::connect(&format!("127.0.0.1:{port}"), "test").unwrap();
    let broker = ask!(client, Metadata 12, MetadataRequest::default()).unwrap().brokers.remove(0);
    assert_eq!((broker.host.as_str(), broker.port), ("kafka", 19_092));
}

#[test]
fn a_port_in_use_names_its_flag() {
    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = taken.local_addr().unwrap().port();
    for (options, flag) in [
        (Options { port, ..options(&[]) }, "--port"),
        (Options { http_port: port, ..options(&[]) }, "--http-port"),
    ] {
        let error = Running::try_start(SITE, Store::in_memory(1 << 20), options).err().unwrap();
        assert_has(
            &error.to_string(),
            &format!("port {port} is in use: choose another with {flag} "),
        );
    }
}

fn find_coordinator(mut client: Client, group: &str) -> i32 {
    let request = FindCoordinatorRequest { key: group.into(), ..Default::default() };
    ask!(client, FindCoordinator 3, request).unwrap().node_id
}
