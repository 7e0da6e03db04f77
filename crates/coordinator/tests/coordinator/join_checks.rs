//! The checks on a JoinGroup. Where it can, a test also fails a later check, to show the order.

use groupscope_coordinator::Input;
use groupscope_wire::ErrorCode;
use groupscope_wire::messages::JoinGroupResponse;

use crate::client::{Client, dynamic, fixed};
use crate::harness::Broker;

#[test]
fn an_empty_group_id_is_refused_first() {
    let mut broker = Broker::new();
    let a = Client { group: "", session_ms: 1, ..dynamic("a").with_id("a-1") };
    let reply = broker.join_now(&a);
    assert_eq!((reply.error_code.0, reply.member_id.as_str()), (24, "a-1"));
    assert_eq!([broker.code(5, a.sync(1, &[])), broker.heartbeat(&a), broker.leave(&a)], [24; 3]);
}

#[test]
fn the_session_timeout_must_be_from_6_s_to_30_min() {
    let mut broker = Broker::new();
    let codes = [-1, 5_999, 6_000, 1_800_000, 1_800_001]
        .map(|session_ms| broker.join_code(&Client { session_ms, ..dynamic("a") }));
    assert_eq!(codes, [26, 26, 79, 79, 26]);
}

#[test]
fn ownership_is_checked_after_the_session_timeout_and_before_the_group() {
    let mut broker = Broker::new();
    let stranger = dynamic("a").with_id("a-1");
    broker.resign();
    assert_eq!(broker.join_code(&Client { session_ms: 1, ..stranger.clone() }), 26);
    assert_eq!(broker.join_code(&stranger), 16);
    broker.input(Input::Elected { partition: broker.partition() });
    assert_eq!(broker.join_code(&stranger), 14);
}

#[test]
fn a_member_id_for_a_missing_group_is_unknown_and_creates_nothing() {
    let mut broker = Broker::new();
    assert_eq!(broker.join_code(&dynamic("a").with_id("a-1").offering(&[])), 25);
    assert_eq!(broker.state(), "Dead");
}

#[test]
fn an_empty_member_id_creates_the_group_even_if_the_join_fails() {
    let mut broker = Broker::new();
    assert_eq!(broker.join_code(&dynamic("a").offering(&[])), 23);
    broker.reload();
    assert_eq!(broker.state(), "Empty");
}

#[test]
fn a_full_group_counts_members_and_refuses_with_an_empty_member_id() {
    let mut broker = Broker::with(&[("group.max.size", "2")]);
    let late = broker.pending(dynamic("late"));
    let [_, b] = broker.form([dynamic("a"), dynamic("b")]);
    let reply = broker.join_now(&late.offering(&["other"]));
    assert_eq!((reply.error_code.0, reply.member_id.as_str()), (81, ""));
    assert_eq!(broker.join_code(&b), 0);
    broker.leave(&b);
    assert_eq!(broker.join_code(&late), 25, "its pending id went with the refusal");
}

#[test]
fn a_preparing_group_counts_parked_joiners_and_drops_a_member_that_comes_too_late() {
    let mut broker = Broker::with(&[("group.max.size", "2")]);
    let [a, b] = broker.form([dynamic("a"), dynamic("b")]);
    broker.join(&a);
    let newcomer = broker.enter(&mut dynamic("c"));
    let again = broker.join(&a);
    assert_eq!(broker.join_code(&b), 81);
    assert_eq!(broker.names(), ["a", "c"]);
    assert_eq!([newcomer, again].map(|join| broker.wait_for(join)), [0, 0]);
}

#[test]
fn a_full_stable_group_refuses_even_a_restarted_static_member() {
    let mut broker = Broker::with(&[("group.max.size", "1")]);
    let [a] = broker.form([fixed("a")]);
    assert_eq!(broker.join_code(&a.restarted()), 81);
}

#[test]
fn an_empty_group_needs_a_protocol_type_and_a_protocol() {
    let mut broker = Broker::new();
    assert_eq!(broker.join_code(&Client { protocol_type: "", ..dynamic("a") }), 23);
    assert_eq!(broker.join_code(&dynamic("a").offering(&[])), 23);
}

#[test]
fn a_joiner_needs_the_groups_type_and_a_protocol_that_every_member_has() {
    let a = dynamic("a").offering(&["range", "sticky"]);
    let (mut broker, _) = Broker::stable([a, dynamic("b")]);
    assert_eq!(broker.join_code(&Client { protocol_type: "connect", ..dynamic("c") }), 23);
    assert_eq!(broker.join_code(&dynamic("c").offering(&["sticky"])), 23);
    assert_eq!(broker.join_code(&dynamic("c").offering(&["sticky"]).with_id("unknown")), 23);
    assert_eq!(broker.join_code(&dynamic("c").offering(&["sticky", "range"])), 79);
}

#[test]
fn a_members_own_old_protocols_count_against_its_new_ones() {
    let (mut broker, [a]) = Broker::stable([dynamic("a")]);
    assert_eq!(broker.join_code(&a.offering(&["sticky"])), 23);
    assert_eq!(broker.join_code(&a.offering(&["sticky", "range"])), 0);
    assert_eq!(broker.join_code(&a.offering(&["sticky"])), 0);
}

#[test]
fn a_pending_id_is_admitted_unless_it_comes_with_an_instance_id() {
    let mut broker = Broker::new();
    let a = broker.pending(dynamic("a"));
    assert_eq!(broker.join_code(&Client { instance: Some("a"), ..a.clone() }), -1);
    let join = broker.join(&a);
    assert_eq!(broker.wait_for(join), 0);
}

#[test]
fn identity_is_checked_by_instance_id_and_then_by_member_id() {
    let (mut broker, [a]) = Broker::stable([fixed("a")]);
    assert_eq!(broker.join_code(&fixed("other").with_id(&a.id)), 25);
    assert_eq!(broker.join_code(&a.with_id("unknown")), 82);
    assert_eq!(broker.join_code(&dynamic("a").with_id("unknown")), 25);
}

#[test]
fn an_error_has_generation_minus_one_and_a_protocol_name_that_is_null_from_version_7() {
    let (mut broker, _) = Broker::stable([dynamic("a")]);
    for join_version in 0..=9 {
        let expected = JoinGroupResponse {
            error_code: ErrorCode(25),
            generation_id: -1,
            protocol_name: (join_version < 7).then(String::new),
            member_id: "b-1".to_owned(),
            ..Default::default()
        };
        assert_eq!(
            broker.join_now(&Client { join_version, ..dynamic("b").with_id("b-1") }),
            expected
        );
    }
}

#[test]
fn version_0_uses_the_session_timeout_as_rebalance_timeout() {
    let (mut broker, [a]) = Broker::stable([Client { join_version: 0, ..dynamic("a") }]);
    let (started_ms, join) = (broker.now_ms, broker.enter(&mut dynamic("b")));
    broker.pass(30_000);
    broker.heartbeat(&a);
    assert_eq!((broker.wait_for(join), broker.now_ms - started_ms), (0, 45_000));
}
