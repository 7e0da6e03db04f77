//! The three epochs, reconciliation and its timers.

use groupscope_events::GroupState::{Assigning, Empty, Reconciling, Stable};
use groupscope_events::{GroupEvent, Removal};
use groupscope_wire::Uuid;

use super::*;

#[test]
fn a_partition_moves_only_after_its_holder_has_reported_it_gone() {
    let mut broker = Broker::with_a(&[]);
    assert_eq!(broker.told(join("b")), (3, Some(vec![])));
    assert_eq!(broker.told(beat("a", 2)), (2, Some(vec![0])));
    for silent in [beat("a", 2), holding("a", 2, &[0, 1])] {
        assert_eq!(broker.told(silent), (2, None));
        assert_eq!(broker.told(beat("b", 3)), (3, None));
    }
    assert_eq!(broker.told(holding("a", 2, &[0])), (3, None));
    assert_eq!(broker.epochs(), (Reconciling, 3, 3));
    assert_eq!(broker.told(beat("b", 3)), (3, Some(vec![1])));
    assert_eq!(broker.epochs(), (Stable, 3, 3));
}

/// The times and epochs are those of a broker's log: a second join 870 ms after the first target.
#[test]
fn a_target_is_computed_once_a_second_at_most_and_only_by_a_heartbeat() {
    let mut broker = Broker::new();
    assert_eq!(broker.told(join("a")), (2, Some(vec![0, 1])));
    broker.pass(870);
    assert_eq!(broker.told(join("b")), (2, Some(vec![])));
    broker.pass(129);
    assert_eq!(broker.told(beat("a", 2)), (2, None));
    broker.pass(1);
    assert_eq!(broker.epochs(), (Assigning, 3, 2));
    assert_eq!(broker.told(beat("a", 2)), (2, Some(vec![0])));
    assert_eq!(broker.epochs(), (Reconciling, 3, 3));
}

#[test]
fn an_emptied_group_keeps_its_epoch_and_assigns_its_next_member_at_once() {
    let mut broker = Broker::new();
    broker.told(join("a"));
    assert_eq!(broker.told(beat("a", -1)), (-1, None));
    assert_eq!(broker.epochs(), (Empty, 3, 3));
    assert_eq!(broker.told(join("b")), (4, Some(vec![0, 1])));
}

#[test]
fn a_heartbeat_that_changes_nothing_stores_and_reports_nothing() {
    let mut broker = Broker::with_a_and_b();
    let before = (broker.log.len(), broker.events.len());
    assert_eq!(broker.told(beat("a", 3)), (3, None));
    let everything = Beat { member_epoch: 3, ..join("a") };
    assert_eq!(broker.told(everything), (3, Some(vec![0])));
    assert_eq!((broker.log.len(), broker.events.len()), before);
}

#[test]
fn a_silent_member_goes_after_45_seconds_and_one_that_does_not_revoke_after_its_own_timeout() {
    let removal = |broker: &mut Broker| {
        broker.take_events().into_iter().find_map(|event| match event {
            GroupEvent::MemberRemoved { member_id, why } => Some((member_id, why)),
            _ => None,
        })
    };
    let mut broker = Broker::with_a(&[]);
    broker.told(join("b"));
    broker.pass(5_000);
    broker.told(beat("a", 2));
    broker.pass(19_999);
    broker.told(holding("a", 2, &[0, 1]));
    assert_eq!(broker.jump(), 1);
    assert_eq!(removal(&mut broker), Some(("a".to_owned(), Removal::MissedRevocation)));
    assert_eq!(broker.epochs(), (Assigning, 4, 3));
    assert_eq!(broker.jump(), 20_000);
    assert_eq!(removal(&mut broker), Some(("b".to_owned(), Removal::SessionExpired)));
}

#[test]
fn topics_that_grow_go_and_come_raise_the_epoch_at_the_next_heartbeat() {
    let mut broker = Broker::with_a(&[]);
    broker.cluster.set_topic("other", Uuid([8; 16]), 1);
    assert_eq!(broker.told(beat("a", 2)), (2, None));
    broker.cluster.set_topic(TOPIC, TOPIC_ID, 3);
    assert_eq!(broker.epochs(), (Stable, 2, 2));
    assert_eq!(broker.told(beat("a", 2)), (3, Some(vec![0, 1, 2])));
    broker.delete_topic(TOPIC);
    assert_eq!(broker.told(beat("a", 3)), (3, Some(vec![])));
    assert_eq!(broker.told(holding("a", 3, &[])), (4, None));
    broker.cluster.set_topic(TOPIC, Uuid([9; 16]), 1);
    assert_eq!(broker.told(beat("a", 4)), (5, Some(vec![0])));
}

#[test]
fn a_dropped_topic_is_revoked_before_the_next_target() {
    let mut broker = Broker::new();
    broker.told(join("a"));
    let unsubscribe = Beat { subscribed_topic_names: Some(Vec::new()), ..beat("a", 2) };
    assert_eq!(broker.told(unsubscribe), (2, Some(vec![])));
    assert_eq!(broker.epochs(), (Assigning, 3, 2));
    assert_eq!(broker.standing("a").unwrap().progress.revoking[TOPIC], [0, 1]);
}

#[test]
fn the_vote_raises_the_epoch_when_its_winner_changes() {
    let wish = |name: &str, beat| Beat { server_assignor: Some(name.to_owned()), ..beat };
    let mut broker = Broker::with_a(&[]);
    assert_eq!(broker.told(wish("uniform", beat("a", 2))).0, 2);
    assert_eq!(broker.told(wish("range", beat("a", 2))).0, 3);
    assert_eq!(broker.describe_consumers(1).assignor_name, "range");
    let mut broker = Broker::with_a(&[("group.consumer.assignors", "range")]);
    assert_eq!(broker.describe_consumers(1).assignor_name, "range");
    assert_eq!(
        broker.refused(wish("uniform", join("b"))),
        "112 This broker has no assignor uniform, only range."
    );
}

#[test]
fn one_vote_each_is_won_by_whoever_is_asking_and_range_raises_the_epoch_every_time() {
    let wish = |name: &str, beat| Beat { server_assignor: Some(name.to_owned()), ..beat };
    let mut broker = Broker::with(&[AT_ONCE]);
    broker.told(wish("range", join("a")));
    broker.told(wish("uniform", join("b")));
    assert_eq!(broker.describe_consumers(1).assignor_name, "uniform");
    for (id, epoch, group_epoch) in [("b", 3, 3), ("a", 2, 4), ("a", 2, 5), ("b", 3, 5)] {
        broker.told(beat(id, epoch));
        assert_eq!(broker.epochs().1, group_epoch);
    }
}

#[test]
fn a_joiner_without_topics_that_finds_the_target_behind_is_taken_to_subscribe_like_the_rest() {
    let mut broker = Broker::with_a(&[]);
    broker.told(join("c"));
    broker.told(beat("c", -1));
    let idle = Beat { subscribed_topic_names: Some(Vec::new()), ..join("b") };
    assert_eq!(broker.told(idle), (4, Some(vec![])));
    assert_eq!(broker.standing("b").unwrap().target[TOPIC], [1]);
}

#[test]
fn an_operator_evicts_a_member_and_raises_the_epoch() {
    let mut broker = Broker::with_a_and_b();
    broker.evict("nobody");
    broker.force_rebalance();
    assert_eq!(broker.epochs(), (Assigning, 4, 3));
    broker.evict("b");
    assert_eq!(broker.told(beat("a", 3)), (5, Some(vec![0, 1])));
    assert_eq!(broker.refused(beat("b", 3)), "25 Group g has no member b.");
}

#[test]
fn a_description_counts_what_is_being_revoked_as_assigned() {
    let mut broker = Broker::with_a(&[]);
    broker.told(join("b"));
    broker.told(beat("a", 2));
    let group = broker.describe_consumers(1);
    assert_eq!(
        (&*group.group_state, group.group_epoch, group.assignment_epoch),
        ("Reconciling", 3, 3)
    );
    let a = group.members.iter().find(|member| member.member_id == "a").unwrap();
    assert_eq!(
        (a.member_epoch, a.member_type, a.subscribed_topic_regex.as_deref()),
        (2, 1, Some(""))
    );
    assert_eq!(a.assignment.topic_partitions[0].partitions, [0, 1]);
    assert_eq!(a.target_assignment.topic_partitions[0].partitions, [0]);
    assert_eq!(broker.describe_consumers(0).members[0].member_type, -1);
}
