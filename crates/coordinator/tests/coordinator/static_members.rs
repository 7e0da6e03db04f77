//! A static member that comes back without its member id.

use groupscope_coordinator::StoreError;

use crate::client::{Client, dynamic, fixed};
use crate::harness::Broker;

#[test]
fn a_restarted_member_gets_a_new_id_that_inherits_assignment_and_leadership() {
    let (mut broker, [old, b]) = Broker::stable([fixed("a"), dynamic("b")]);
    let mut new = old.restarted();
    broker.enter(&mut new);
    assert_ne!(new.id, old.id);
    broker.reload();
    let sync = broker.sync(&new, &[]);
    assert_eq!((broker.assignment(sync), broker.join_now(&b).leader), (b"a".to_vec(), new.id));
}

#[test]
fn later_requests_of_the_old_id_are_fenced() {
    let (mut broker, [old]) = Broker::stable([fixed("a")]);
    broker.enter(&mut old.restarted());
    let codes = [
        broker.join_code(&old),
        broker.code(5, old.sync(1, &[])),
        broker.heartbeat(&old),
        broker.commit(&old, 1),
        broker.leave(&old),
    ];
    assert_eq!(codes, [82; 5]);
    assert_eq!(broker.code(2, old.heartbeat(1)), 25, "version 2 carries no instance id");
}

#[test]
fn the_old_ids_parked_join_is_fenced_and_the_new_id_waits_in_its_place() {
    let (mut broker, [old, b]) = Broker::stable([fixed("a"), dynamic("b")]);
    let (old_join, new_join) = (broker.join(&old), broker.enter(&mut old.restarted()));
    assert_eq!((broker.error(old_join), broker.error(new_join)), (Some(82), None));
    assert_eq!(broker.joined(old_join).member_id, old.id);
    broker.join(&b);
    assert_eq!(broker.error(new_join), Some(0));
}

#[test]
fn in_completing_a_restart_fences_the_parked_sync_and_always_rebalances() {
    let (mut broker, [a, old]) = Broker::completing([dynamic("a"), fixed("b")]);
    let sync = broker.sync(&old, &[]);
    broker.enter(&mut old.restarted());
    assert_eq!((broker.error(sync), broker.heartbeat(&a)), (Some(82), 27));
}

#[test]
fn in_stable_a_restart_keeps_the_generation_even_with_another_subscription() {
    let (mut broker, [a, b]) = Broker::stable([dynamic("a"), fixed("b")]);
    let reply = broker.join_now(&Client { metadata: Some(b"other".to_vec()), ..b.restarted() });
    assert_eq!((reply.generation_id, reply.skip_assignment, reply.members.len()), (1, false, 0));
    assert_eq!((broker.heartbeat(&a), reply.leader), (0, a.id));
}

#[test]
fn in_stable_a_restart_rebalances_if_it_changes_the_votes_winner() {
    let (mut broker, [a]) = Broker::stable([fixed("a").offering(&["range", "sticky"])]);
    let reply = broker.join_now(&a.restarted().offering(&["sticky", "range"]));
    assert_eq!((reply.generation_id, reply.protocol_name.as_deref()), (2, Some("sticky")));
}

#[test]
fn from_version_9_a_restarted_leader_gets_the_members_and_skips_the_assignment() {
    let (mut broker, [a, _]) = Broker::stable([fixed("a"), dynamic("b")]);
    let reply = broker.join_now(&a.restarted());
    assert_eq!(
        (reply.leader, reply.members.len(), reply.skip_assignment),
        (reply.member_id, 2, true)
    );
}

#[test]
fn before_version_9_a_restarted_leader_is_told_that_its_old_id_leads() {
    let (mut broker, [old, _]) = Broker::stable([fixed("a"), dynamic("b")]);
    let reply = broker.join_now(&Client { join_version: 8, ..old.restarted() });
    assert_ne!(reply.member_id, old.id);
    assert_eq!((reply.leader, reply.members.len()), (old.id, 0));
}

#[test]
fn a_replacement_waits_for_the_store_and_is_undone_if_that_fails() {
    let (mut broker, [old]) = Broker::stable([fixed("a")]);
    let before = broker.describe();
    broker.holds_writes = true;
    let join = broker.join(&Client { metadata: Some(Vec::new()), ..old.restarted() });
    assert_eq!((broker.error(join), broker.heartbeat(&old)), (None, 82));
    broker.finish_write(Err(StoreError::Unavailable));
    assert_eq!((broker.error(join), broker.heartbeat(&old)), (Some(15), 0));
    assert_eq!(broker.describe(), before);
}

#[test]
fn a_sync_that_the_old_id_owed_causes_a_rebalance_that_removes_nobody() {
    let (mut broker, [a, old]) = Broker::completing([dynamic("a"), fixed("b")]);
    broker.sync(&a, &[&a, &old]);
    let mut new = old.restarted();
    broker.enter(&mut new);
    broker.sync(&new, &[]);
    assert_eq!((broker.jump(), broker.heartbeat(&new)), (20_000, 27));
}

#[test]
fn a_restarted_members_first_session_has_the_old_length() {
    let (mut broker, [old]) = Broker::stable([fixed("a")]);
    broker.pass(40_000);
    broker.join_now(&Client { session_ms: 6_000, ..old.restarted() });
    assert_eq!((broker.jump(), broker.state().as_str()), (45_000, "Empty"));
}

#[test]
fn a_replacement_that_outwaits_its_session_for_the_store_can_still_expire() {
    let (mut broker, [old]) = Broker::stable([fixed("a")]);
    broker.holds_writes = true;
    broker.join(&old.restarted());
    broker.pass(50_000);
    broker.finish_write(Ok(()));
    assert_eq!((broker.jump(), broker.state().as_str()), (45_000, "Empty"));
}
