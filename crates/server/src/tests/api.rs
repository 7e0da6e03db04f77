//! The HTTP API.

use std::thread;

use groupscope_testkit::http;
use groupscope_testkit::records::batch;
use groupscope_trace::file::{Applied, Saved, Update};
use groupscope_wire::{ApiKey, ErrorCode};
use serde_json::json;

use super::{Running, assert_has, eventually};

#[test]
fn the_overview_has_each_members_partitions() {
    let server = Running::start();
    let (a, b) = server.pair();
    let member = |id: &str, name, partition| {
        json!({"member_id": id, "instance_id": null, "client_id": name, "client_host": "/127.0.0.1",
            "name": name, "assignment": {"t": [partition]}})
    };
    let expected = json!({
        "bootstrap": server.address(1),
        "brokers": [{"id": 1, "host": "127.0.0.1", "port": server.ready.brokers[0].port}],
        "topics": [{"name": "t", "partitions": 3}],
        "groups": [{"id": "g", "state": "Stable", "generation": 2, "protocol_type": "consumer",
            "protocol": "range", "leader": a.id, "coordinator": 1,
            "members": [member(&a.id, "a", 0), member(&b.id, "b", 1)]}],
        "faults": [],
    });
    assert_eq!(server.get("/api/groups").json(), expected);
    assert_has(&server.rebalance_line(2), "b joined");
}

#[test]
fn an_evicted_member_is_a_stranger_and_the_rest_rebalance() {
    let server = Running::start();
    let (mut a, mut b) = server.pair();
    let group = server.post("/api/evict", json!({"group": "g", "member": "b"})).json();
    assert_eq!(group["state"], "PreparingRebalance");
    assert_eq!(b.heartbeat(), ErrorCode::UNKNOWN_MEMBER_ID);
    assert_eq!(a.heartbeat(), ErrorCode::REBALANCE_IN_PROGRESS);
    a.settle_alone();
    assert_has(&server.rebalance_line(3), "evicted");

    let group = server.post("/api/evict", json!({"group": "g", "member": a.id})).json();
    assert_eq!((&group["state"], &group["members"]), (&json!("Empty"), &json!([])));
    server.post("/api/rebalance", json!({"group": "g"})).assert_refused(409, "no members");
}

#[test]
fn waiting_for_stable_ends_with_the_last_sync() {
    let server = Running::start();
    server.get("/api/stable?group=g&timeout_ms=0").assert_refused(409, "`g` does not exist");
    let address = server.http_address().to_owned();
    let waiter = thread::spawn(move || http::get(&address, "/api/stable?group=g&members=2").json());
    let (mut a, mut b) = server.pair();
    assert_eq!(waiter.join().unwrap()["generation"], 2);
    let three = server.get("/api/stable?group=g&members=3&timeout_ms=20");
    three.assert_refused(409, "after 20 ms, group `g` is Stable with 2 members");

    server.post("/api/rebalance", json!({"group": "g"})).json();
    let now = || server.get("/api/stable?group=g&timeout_ms=0");
    now().assert_refused(409, "is PreparingRebalance");
    a.send_join();
    b.send_join();
    assert_eq!([a.receive_join(), b.receive_join(), a.sync()], [ErrorCode::NONE; 3]);
    assert_eq!(now().status, 409, "b has not been told its partitions");
    b.sync();
    assert_eq!(now().json()["generation"], 3);
}

#[test]
fn a_fault_fails_only_the_requests_that_it_names() {
    let server = Running::start();
    let (mut a, mut b) = server.pair();
    let order = json!({"api": "OffsetCommit", "group": "g", "member": "b",
        "error": "NOT_COORDINATOR", "count": 2});
    assert_eq!(server.post("/api/faults", order).json()["error"], 16);
    server.post("/api/faults", json!({"api": "Heartbeat", "group": "other", "error": 25})).json();
    assert_eq!((a.commit(1).unwrap(), b.heartbeat()), (ErrorCode::NONE, ErrorCode::NONE));
    assert_eq!(b.commit(2).unwrap(), ErrorCode::NOT_COORDINATOR);
    assert_eq!(server.get("/api/groups").json()["faults"][0]["count"], 1);
    assert_eq!(b.commit(3).unwrap(), ErrorCode::NOT_COORDINATOR);
    assert_eq!(b.committed(), 1, "a failed request has no effect");
    assert_eq!(b.commit(4).unwrap(), ErrorCode::NONE);
}

#[test]
fn records_can_be_failed_too_and_a_fault_cancelled() {
    let server = Running::start();
    let mut client = server.client();
    server.post("/api/faults", json!({"api": "produce", "error": 19})).json();
    let id = &server.post("/api/faults", json!({"api": "Fetch", "error": 6})).json()["id"];
    let failed = client.produce("t", 0, batch(&["lost"])).unwrap();
    assert_eq!(failed.error_code, ErrorCode::NOT_ENOUGH_REPLICAS);
    let cancel = || server.send(&format!("DELETE /api/faults/{id} HTTP/1.1\r\nHost: localhost"));
    assert_eq!(cancel().json(), json!({}));
    cancel().assert_refused(404, "no pending fault");
    client.produce("t", 0, batch(&["kept"])).unwrap();
    assert_eq!(client.read_from("t", 0, 0), ["kept"]);
}

#[test]
fn a_delay_holds_up_one_request_and_no_other() {
    let server = Running::start();
    let (mut a, mut b) = server.pair();
    let delay = |delay_ms, member| {
        let order =
            json!({"api": "Heartbeat", "group": "g", "member": member, "delay_ms": delay_ms});
        server.post("/api/faults", order).json();
    };
    delay(3_600_000, "a");
    a.client.send(4, a.heartbeat_request().into()).unwrap();
    eventually(|| server.get("/api/groups").json()["faults"] == json!([]));
    delay(1, "b");
    assert_eq!(b.heartbeat(), ErrorCode::NONE);
    a.client.stream.set_nonblocking(true).unwrap();
    let unanswered = a.client.receive(ApiKey::HEARTBEAT, 4).unwrap_err();
    assert_eq!(unanswered.kind(), std::io::ErrorKind::WouldBlock);
}

#[test]
fn updates_add_up_to_the_saved_trace() {
    let server = Running::start();
    let (mut a, _b) = server.pair();
    let mut followed = Saved::default();
    let first = Update::read(&server.get("/api/updates?group=g").body).unwrap();
    let path = format!("/api/updates?group=g&cursor={}", first.cursor);
    assert_eq!(first.apply(&mut followed).unwrap(), Applied::Replaced);
    a.commit(5).unwrap();
    let next = Update::read(&server.get(&path).body).unwrap();
    assert_eq!(next.apply(&mut followed).unwrap(), Applied::Appended);

    let saved = Saved::read(&server.get("/api/trace?group=g").body).unwrap();
    assert_eq!(saved.trace.steps, followed.trace.steps);
    let messages = saved.trace.steps.iter().filter_map(|step| step.message());
    assert_eq!(messages.filter(|it| it.api == ApiKey::JOIN_GROUP).count(), 6);
}

#[test]
fn a_trace_exports_as_pcapng() {
    let server = Running::start();
    let _members = server.pair();
    let saved = Saved::read(&server.get("/api/trace?group=g&format=json").body).unwrap();
    let reply = server.get("/api/trace?group=g&format=pcapng");
    assert_eq!((reply.status, reply.header("content-type")), (200, Some("application/x-pcapng")));
    let mut reader = groupscope_import::capture::Reader::new(None).unwrap();
    reader.feed(&reply.bytes).unwrap();
    let frames = reader.finish().unwrap().frames;
    let exported: Vec<_> = frames.iter().map(|it| (it.at_us.unwrap() / 1000, &*it.bytes)).collect();
    let served = saved.trace.steps.iter().filter_map(|step| {
        Some((saved.began_unix_ms.unwrap() + step.at_ms, step.message()?.bytes.as_deref()?))
    });
    assert_eq!(exported, served.collect::<Vec<_>>());
}

#[test]
fn bad_input_is_refused_with_its_cause() {
    let server = Running::start();
    server.member("a").settle_alone();
    for (path, status, cause) in [
        ("/api/trace?group=other", 404, "there is no group `other`"),
        ("/api/trace?group=g&format=csv", 400, "expected `json` or `pcapng`"),
        ("/api/updates", 400, "in the query: missing field `group`"),
        ("/api/stable?group=g&members=many", 400, "in the query: members: invalid digit"),
        ("/api/stable?group=g&timeout=5", 400, "unknown field `timeout`"),
        ("/api/stable?group=g&timeout_ms=600001", 400, "600000 at most"),
        ("/api/evict", 405, "takes no GET"),
        ("/api/nothing", 404, "no such route"),
    ] {
        server.get(path).assert_refused(status, cause);
    }
    for (path, body, status, cause) in [
        ("evict", json!({"group": "g"}), 400, "in the body: missing field `member`"),
        ("evict", json!({"group": "g", "member": "z"}), 404, "no member with the id or name `z`"),
        ("rebalance", json!({"group": 7}), 400, "group: invalid type"),
        ("rebalance", json!({"group": "g".repeat(140_000)}), 413, "128 KiB"),
        ("move", json!({"group": "g", "broker": 2}), 400, "--brokers 3"),
        ("faults", json!({"api": "Join", "error": 16}), 400, "choose from Produce, Fetch"),
        ("faults", json!({"api": "Fetch"}), 400, "`delay_ms`, `error` or both"),
        ("faults", json!({"api": "Fetch", "error": "OOPS"}), 400, "`error` is \"OOPS\""),
        ("faults", json!({"api": "Fetch", "error": 0}), 400, "`error` is 0"),
        ("faults", json!({"api": "Fetch", "error": 6, "count": 0}), 400, "at least 1"),
        ("faults", json!({"api": "Fetch", "error": 6, "group": "g"}), 400, "name no group"),
        ("faults", json!({"api": "Heartbeat", "error": 6, "member": "a"}), 400, "needs `group`"),
    ] {
        server.post(&format!("/api/{path}"), body).assert_refused(status, cause);
    }
    let order = || server.post("/api/faults", json!({"api": "Fetch", "delay_ms": 1}));
    assert!((0..100).all(|_| order().status == 200));
    order().assert_refused(409, "100 faults are pending");
}
