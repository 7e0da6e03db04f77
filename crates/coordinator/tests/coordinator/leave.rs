//! LeaveGroup.

use groupscope_coordinator::StoreError;
use groupscope_wire::messages::LeaveGroupRequest;

use crate::client::{dynamic, fixed};
use crate::harness::Broker;

/// The request's own error code, and each member's.
fn codes(broker: &mut Broker, version: i16, request: LeaveGroupRequest) -> (i16, Vec<i16>) {
    let reply = body!(LeaveGroup, broker.call(version, request));
    (reply.error_code.0, reply.members.iter().map(|member| member.error_code.0).collect())
}

#[test]
fn a_leave_reports_on_each_member() {
    let (mut broker, [a, b]) = Broker::stable([dynamic("a"), fixed("b")]);
    let request = a.leave(&[&a, &b.with_id("x"), &fixed("unknown"), &dynamic("anonymous")]);
    assert_eq!(codes(&mut broker, 5, request), (0, vec![0, 25, 82, 25, 25]));
    assert_eq!(broker.names(), ["b"]);
}

#[test]
fn a_missing_group_fails_the_member_and_before_version_3_the_request() {
    let request = dynamic("a").with_id("a-1").leave(&[]);
    assert_eq!(codes(&mut Broker::new(), 3, request.clone()), (0, vec![25]));
    assert_eq!(codes(&mut Broker::new(), 2, request), (25, vec![]));
}

#[test]
fn every_version_removes_the_member() {
    for version in 0..=5 {
        let (mut broker, [a]) = Broker::stable([dynamic("a")]);
        assert_eq!((broker.code(version, a.leave(&[])), broker.state().as_str()), (0, "Empty"));
    }
}

#[test]
fn a_pending_id_can_leave_which_rebalances_a_stable_group() {
    let (mut broker, [a]) = Broker::stable([dynamic("a")]);
    let b = broker.pending(dynamic("b"));
    assert_eq!((broker.leave(&b), broker.join_code(&b), broker.heartbeat(&a)), (0, 25, 27));
}

#[test]
fn a_static_member_can_be_removed_by_its_instance_id_alone() {
    let (mut broker, _) = Broker::stable([fixed("a"), fixed("b")]);
    let left = body!(LeaveGroup, broker.call(3, fixed("a").leave(&[]))).members.remove(0);
    assert_eq!(
        (left.error_code.0, &*left.member_id, left.group_instance_id.as_deref()),
        (0, "", Some("a"))
    );
    assert_eq!(broker.names(), ["b"]);
}

#[test]
fn a_leavers_parked_join_gets_25() {
    let (mut broker, [a, _]) = Broker::stable([dynamic("a"), dynamic("b")]);
    let join = broker.join(&a);
    broker.leave(&a);
    assert_eq!(broker.error(join), Some(25));
}

#[test]
fn a_batch_causes_one_rebalance() {
    let (mut broker, [a, b, c]) = Broker::stable(["a", "b", "c"].map(dynamic));
    let join = broker.join(&a);
    assert_eq!(broker.code(5, b.leave(&[&c, &a])), 0);
    assert_eq!((broker.error(join), broker.generation), (Some(25), 2));
}

#[test]
fn the_last_leave_is_answered_once_the_empty_group_is_stored() {
    for (outcome, code) in [(Ok(()), 0), (Err(StoreError::Unavailable), 15)] {
        let (mut broker, [a]) = Broker::stable([dynamic("a")]);
        broker.holds_writes = true;
        let leave = broker.send(5, a.leave(&[]));
        assert_eq!(broker.error(leave), None);
        broker.finish_write(outcome);
        assert_eq!(broker.error(leave), Some(code));
    }
}
