//! How member ids are made, and the time between MEMBER_ID_REQUIRED and the second JoinGroup.

use crate::client::{Client, dynamic, fixed};
use crate::harness::Broker;

#[test]
fn a_member_id_is_the_client_id_or_instance_id_and_a_v4_uuid() {
    let a = Client { entropy: u128::MAX, ..dynamic("app") };
    let b = Client { instance: Some("pod-1"), ..dynamic("app") };
    let (_, [a, b]) = Broker::completing([a, b]);
    assert_eq!(a.id, "app-ffffffff-ffff-4fff-bfff-ffffffffffff");
    assert_eq!(b.id, "pod-1-00000000-0000-4000-8000-000000000000");
}

#[test]
fn repeated_entropy_still_gives_distinct_ids() {
    let (mut broker, _) = Broker::stable([dynamic("a"), dynamic("a")]);
    assert_eq!(broker.names(), ["a", "a"]);
}

#[test]
fn a_client_id_too_long_to_make_a_member_id_from_is_refused() {
    let mut broker = Broker::new();
    assert_eq!(broker.join_code(&dynamic("x".repeat(32_730).leak())), 79);
    assert_eq!(broker.join_code(&dynamic("x".repeat(32_731).leak())), -1);
}

#[test]
fn only_dynamic_members_from_version_4_are_asked_to_come_back_with_an_id() {
    let first_reply = |client: Client| {
        let mut broker = Broker::new();
        let join = broker.join(&client);
        broker.wait_for(join)
    };
    for join_version in 0..=9 {
        let expected = if join_version < 4 { 0 } else { 79 };
        assert_eq!(first_reply(Client { join_version, ..dynamic("a") }), expected);
    }
    assert_eq!(first_reply(fixed("a")), 0);
}

#[test]
fn a_pending_id_is_no_member_and_starts_no_rebalance() {
    let (mut broker, [a]) = Broker::stable([dynamic("a")]);
    let b = broker.pending(dynamic("b"));
    assert_eq!((broker.heartbeat(&a), broker.heartbeat(&b)), (0, 25));
    assert_eq!(broker.names(), ["a"]);
}

#[test]
fn a_pending_id_is_gone_after_its_session_timeout() {
    let mut broker = Broker::new();
    let a = broker.pending(Client { session_ms: 7_000, ..dynamic("a") });
    assert_eq!((broker.jump(), broker.join_code(&a)), (7_000, 25));
}

#[test]
fn a_pending_id_holds_up_the_join_phase_until_it_expires() {
    let (mut broker, [a]) = Broker::stable([dynamic("a")]);
    broker.pending(Client { session_ms: 7_000, ..dynamic("b") });
    let join = broker.join(&a);
    assert_eq!(broker.error(join), None);
    assert_eq!((broker.jump(), broker.error(join)), (7_000, Some(0)));
}
