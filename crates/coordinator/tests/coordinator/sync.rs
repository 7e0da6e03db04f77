//! SyncGroup, and the wait for it.

use groupscope_coordinator::StoreError;
use groupscope_wire::messages::SyncGroupRequest;

use crate::client::{Client, dynamic, fixed};
use crate::harness::Broker;

#[test]
fn a_sync_to_a_missing_or_empty_group_is_from_an_unknown_member() {
    let (mut broker, [a]) = Broker::stable([dynamic("a")]);
    assert_eq!(broker.code(5, Client { group: "other", ..a.clone() }.sync(1, &[])), 25);
    broker.leave(&a);
    assert_eq!(broker.code(5, a.sync(2, &[])), 25);
}

#[test]
fn a_sync_is_checked_for_identity_then_generation_then_protocol_then_state() {
    let (mut broker, [a]) = Broker::stable([fixed("a")]);
    broker.enter(&mut dynamic("b"));
    let sticky = a.offering(&["sticky"]);
    assert_eq!(broker.code(5, dynamic("x").with_id("x").offering(&["sticky"]).sync(9, &[])), 25);
    assert_eq!(broker.code(5, sticky.with_id("x").sync(9, &[])), 82);
    assert_eq!(broker.code(5, sticky.sync(9, &[])), 22);
    assert_eq!(broker.code(5, sticky.sync(1, &[])), 23);
    assert_eq!(broker.code(5, Client { protocol_type: "connect", ..a.clone() }.sync(1, &[])), 23);
    assert_eq!(broker.code(4, sticky.sync(1, &[])), 27, "version 4 names no protocol");
    assert_eq!(broker.code(5, a.sync(1, &[])), 27);
}

#[test]
fn version_5_must_name_the_protocol_before_anything_else_is_checked() {
    let mut broker = Broker::new();
    let valid = Client { group: "", ..dynamic("a") }.sync(1, &[]);
    assert_eq!(broker.code(5, SyncGroupRequest { protocol_type: None, ..valid.clone() }), 23);
    assert_eq!(broker.code(5, SyncGroupRequest { protocol_name: None, ..valid }), 23);
}

#[test]
fn everyone_is_parked_until_the_leaders_assignment_is_stored() {
    let (mut broker, [a, b]) = Broker::completing([dynamic("a"), dynamic("b")]);
    broker.holds_writes = true;
    let follower = broker.sync(&b, &[&a]);
    assert!(broker.held_writes.is_empty(), "a follower's assignments are ignored");
    let leader = broker.sync(&a, &[&a, &b]);
    assert_eq!((broker.unanswered_count(), broker.state().as_str()), (2, "CompletingRebalance"));
    broker.finish_write(Ok(()));
    assert_eq!([leader, follower].map(|sync| broker.assignment(sync)), [b"a", b"b"]);
    assert_eq!(broker.state(), "Stable");
}

#[test]
fn assignments_are_not_inspected_and_an_omitted_member_gets_zero_bytes() {
    let (mut broker, [a, b]) = Broker::completing([dynamic("a"), dynamic("b")]);
    let syncs = [broker.sync(&b, &[]), broker.sync(&a, &[&a, &dynamic("x").with_id("x")])];
    assert_eq!(syncs.map(|sync| broker.assignment(sync)), [&b""[..], b"a"]);
}

#[test]
fn in_stable_a_sync_returns_the_stored_bytes_even_to_a_leader_that_sends_others() {
    let (mut broker, [a]) = Broker::stable([dynamic("a")]);
    let other_bytes = Client { name: "changed", ..a.clone() };
    for version in 0..=5 {
        let reply = body!(SyncGroup, broker.call(version, a.sync(1, &[&other_bytes])));
        assert_eq!(reply.assignment, b"a");
        assert_eq!(reply.protocol_name.as_deref(), (version == 5).then_some("range"));
    }
}

#[test]
fn a_rebalance_in_completing_fails_parked_syncs_and_wipes_assignments() {
    let (mut broker, [a, b]) = Broker::stable([dynamic("a"), dynamic("b")]);
    broker.join(&a);
    broker.join(&b);
    broker.holds_writes = true;
    let syncs = [broker.sync(&b, &[]), broker.sync(&a, &[&a, &b])];
    broker.enter(&mut dynamic("c"));
    assert_eq!(syncs.map(|sync| broker.error(sync)), [Some(27); 2]);
    broker.finish_write(Ok(()));
    let described = broker.describe();
    assert_eq!(described.group_state, "PreparingRebalance");
    assert!(described.members.iter().all(|member| member.member_assignment.is_empty()));
}

#[test]
fn the_assignment_of_an_earlier_generation_does_not_stabilize_a_later_one() {
    let (mut broker, [a]) = Broker::completing([dynamic("a")]);
    broker.holds_writes = true;
    broker.sync(&a, &[&a]);
    assert_eq!(broker.join_now(&a.offering(&["range", "sticky"])).generation_id, 2);
    broker.finish_write(Ok(()));
    assert_eq!(broker.state(), "CompletingRebalance");
}

#[test]
fn a_failed_store_fails_the_syncs_and_starts_a_rebalance() {
    use StoreError::{NotLeader, TooLarge, Unavailable};
    for (failure, code) in [(Unavailable, 15), (NotLeader, 16), (TooLarge, -1)] {
        let (mut broker, [a]) = Broker::completing([dynamic("a")]);
        broker.holds_writes = true;
        let sync = broker.sync(&a, &[&a]);
        broker.finish_write(Err(failure));
        assert_eq!((broker.error(sync), broker.heartbeat(&a)), (Some(code), 27));
    }
}

#[test]
fn a_leader_that_does_not_sync_within_a_second_rebalance_timeout_is_removed() {
    let (mut broker, [_, b]) = Broker::completing([dynamic("a"), dynamic("b")]);
    let sync = broker.sync(&b, &[]);
    assert_eq!((broker.jump(), broker.error(sync)), (20_000, Some(27)));
    assert_eq!(broker.names(), ["b"]);
}

#[test]
fn a_follower_that_never_syncs_is_removed_even_though_it_heartbeats_in_stable() {
    let (mut broker, [a, b]) = Broker::completing([dynamic("a"), dynamic("b")]);
    broker.sync(&a, &[&a, &b]);
    broker.pass(19_000);
    assert_eq!((broker.heartbeat(&b), broker.state().as_str()), (0, "Stable"));
    assert_eq!((broker.jump(), broker.heartbeat(&b), broker.heartbeat(&a)), (1_000, 25, 27));
}

/// Kafka answers neither.
#[test]
fn a_parked_sync_is_answered_when_another_takes_its_place_or_its_member_leaves() {
    let (mut broker, [_, b]) = Broker::completing([dynamic("a"), dynamic("b")]);
    let syncs = [broker.sync(&b, &[]), broker.sync(&b, &[])];
    broker.leave(&b);
    assert_eq!(syncs.map(|sync| broker.error(sync)), [Some(27), Some(25)]);
}

#[test]
fn a_sync_owed_in_one_generation_is_not_owed_in_the_next() {
    let (mut broker, [a, b]) = Broker::completing([dynamic("a"), dynamic("b")]);
    broker.leave(&b);
    broker.join_now(&a);
    broker.sync(&a, &[&a]);
    broker.pass(30_000);
    assert_eq!(broker.heartbeat(&a), 0);
}
