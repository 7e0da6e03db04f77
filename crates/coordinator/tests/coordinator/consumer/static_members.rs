//! Members with an instance id.

use super::*;

fn with_static_a() -> Broker {
    let mut broker = Broker::with(&[AT_ONCE]);
    broker.told(as_instance("i", join("a")));
    broker
}

#[test]
fn an_instance_id_is_free_only_once_its_holder_is_away() {
    let mut broker = with_static_a();
    assert_eq!(
        broker.refused(as_instance("i", join("b"))),
        "111 a has not left, so b cannot take the instance id i."
    );
    assert_eq!(broker.told(as_instance("i", beat("a", -2))), (-2, None));
    assert_eq!(broker.epochs(), (GroupState::Reconciling, 2, 2));
    assert_eq!(broker.told(as_instance("i", join("b"))), (2, Some(vec![0, 1])));
    assert_eq!(broker.epochs(), (GroupState::Stable, 2, 2));
    assert_eq!(
        broker.refused(as_instance("i", beat("a", 2))),
        "82 The instance id i has passed from a to b."
    );
    assert_eq!(broker.refused(as_instance("j", beat("b", 2))), "25 Nobody has the instance id j.");
}

#[test]
fn a_member_that_is_away_keeps_its_partitions_until_the_session_of_its_last_heartbeat_ends() {
    let mut broker = with_static_a();
    broker.pass(10_000);
    broker.told(as_instance("i", beat("a", -2)));
    assert_eq!(broker.told(join("b")), (3, Some(vec![])));
    assert_eq!(broker.jump(), 35_000);
    assert_eq!(broker.told(beat("b", 3)), (4, Some(vec![0, 1])));
}

#[test]
fn going_away_ends_a_revocation() {
    let mut broker = with_static_a();
    broker.told(join("b"));
    broker.told(beat("a", 2));
    broker.told(as_instance("i", beat("a", -2)));
    assert_eq!(broker.told(beat("b", 3)), (3, Some(vec![1])));
    assert_eq!(broker.jump(), 45_000);
}
