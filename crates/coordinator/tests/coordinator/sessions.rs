//! Heartbeat, and the timers that remove silent members.

use crate::client::{Client, dynamic, fixed};
use crate::harness::Broker;

/// Rebalances outlast its session, and even the five minutes of a first join.
fn patient(name: &'static str) -> Client {
    Client { rebalance_ms: 500_000, ..dynamic(name) }
}

#[test]
fn a_heartbeat_is_checked_for_group_then_identity_then_generation_then_state() {
    let (mut broker, [a]) = Broker::stable([fixed("a")]);
    broker.enter(&mut dynamic("b"));
    assert_eq!(broker.code(4, Client { group: "other", ..a.clone() }.heartbeat(9)), 25);
    assert_eq!(broker.code(4, dynamic("x").with_id("x").heartbeat(9)), 25);
    assert_eq!(broker.code(4, a.with_id("x").heartbeat(9)), 82);
    assert_eq!(broker.code(4, a.heartbeat(9)), 22);
    assert_eq!(broker.code(4, a.heartbeat(1)), 27);
}

#[test]
fn a_heartbeat_renews_the_session_in_all_three_live_states() {
    let (completing, [a]) = Broker::completing([patient("a")]);
    let mut stable = completing.clone();
    stable.sync(&a, &[]);
    let mut preparing = stable.clone();
    preparing.enter(&mut dynamic("b"));
    for (mut broker, code) in [(completing, 0), (stable, 0), (preparing, 27)] {
        broker.pass(40_000);
        assert_eq!(broker.heartbeat(&a), code);
        assert_eq!((broker.jump(), broker.heartbeat(&a)), (45_000, 25));
    }
}

#[test]
fn a_refused_heartbeat_renews_nothing_and_an_expired_session_starts_a_rebalance() {
    let (mut broker, [a, b]) = Broker::stable([dynamic("a"), dynamic("b")]);
    broker.pass(40_000);
    assert_eq!((broker.heartbeat(&a), broker.code(4, b.heartbeat(0))), (0, 22));
    assert_eq!((broker.jump(), broker.heartbeat(&a), broker.heartbeat(&b)), (5_000, 27, 25));
}

#[test]
fn a_new_members_first_join_expires_after_five_minutes() {
    let (mut broker, _) = Broker::stable([Client { session_ms: 900_000, ..patient("a") }]);
    let join = broker.enter(&mut dynamic("b"));
    assert_eq!((broker.jump(), broker.error(join)), (300_000, Some(25)));
    assert_eq!(broker.joined(join).member_id, "");
}

#[test]
fn an_established_member_does_not_expire_while_its_join_is_parked() {
    let absent = Client { session_ms: 900_000, ..patient("b") };
    let (mut broker, [a, _]) = Broker::stable([dynamic("a"), absent]);
    let (started_ms, join) = (broker.now_ms, broker.join(&a));
    assert_eq!((broker.wait_for(join), broker.now_ms - started_ms), (0, 500_000));
    broker.pass(45_000);
    assert_eq!(broker.heartbeat(&a), 25, "its session started again with the reply");
}

#[test]
fn a_member_does_not_expire_while_its_sync_is_parked() {
    let slow_leader = Client { session_ms: 900_000, ..patient("a") };
    let (mut broker, [a, b]) = Broker::completing([slow_leader, dynamic("b")]);
    let sync = broker.sync(&b, &[]);
    broker.pass(100_000);
    broker.sync(&a, &[&b]);
    assert_eq!(broker.assignment(sync), b"b");
    assert_eq!((broker.jump(), broker.heartbeat(&b)), (45_000, 25));
}

#[test]
fn a_thousand_members_form_a_group_and_only_the_silent_one_expires() {
    let mut broker = Broker::new();
    let mut clients: Vec<_> =
        (0..1_000).map(|entropy| Client { entropy, ..dynamic("a") }).collect();
    let joins: Vec<_> = clients.iter_mut().map(|client| broker.enter(client)).collect();
    broker.wait_for(joins[0]);
    for client in &clients {
        broker.sync(client, &[]);
    }
    broker.pass(40_000);
    assert!(clients[1..].iter().all(|client| broker.heartbeat(client) == 0));
    assert_eq!((broker.jump(), broker.names().len()), (5_000, 999));
}
