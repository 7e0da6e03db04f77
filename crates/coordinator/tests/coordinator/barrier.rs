//! The join phase: when it ends, who leads, and what each member is told.

use groupscope_events::{GroupEvent, Millis};

use crate::client::{Client, dynamic, fixed};
use crate::harness::Broker;

/// When the first join phase ends, if newcomers arrive at these times after the first joiner.
fn initial_delay_ms(first: Client, arrivals_ms: &[Millis]) -> Millis {
    let mut broker = Broker::new();
    let join = broker.enter(&mut first.clone());
    for arrival_ms in arrivals_ms {
        broker.pass(arrival_ms - broker.now_ms);
        broker.enter(&mut dynamic("newcomer"));
    }
    assert_eq!(broker.wait_for(join), 0);
    broker.now_ms
}

#[test]
fn a_lone_first_joiner_waits_one_initial_delay() {
    assert_eq!(initial_delay_ms(dynamic("a"), &[]), 3_000);
}

#[test]
fn every_rebalance_out_of_empty_waits_the_initial_delay() {
    let (mut broker, [a]) = Broker::stable([dynamic("a")]);
    broker.leave(&a);
    let join = broker.enter(&mut a.restarted());
    assert_eq!((broker.error(join), broker.jump(), broker.error(join)), (None, 3_000, Some(0)));
}

#[test]
fn a_newcomer_adds_a_whole_window_after_the_current_one() {
    assert_eq!(initial_delay_ms(dynamic("a"), &[1_000]), 6_000);
    assert_eq!(initial_delay_ms(dynamic("a"), &[1_000, 2_000]), 6_000);
    assert_eq!(initial_delay_ms(dynamic("a"), &[1_000, 5_999]), 9_000);
}

#[test]
fn the_first_joiners_rebalance_timeout_caps_the_initial_delay() {
    let a = Client { rebalance_ms: 7_000, ..dynamic("a") };
    assert_eq!(initial_delay_ms(a, &[1_000, 4_000, 6_500]), 7_000);
}

#[test]
fn an_initial_delay_of_zero_is_due_at_once() {
    let mut broker = Broker::with(&[("group.initial.rebalance.delay.ms", "0")]);
    broker.gather([dynamic("a")]);
    assert_eq!((broker.now_ms, broker.generation), (0, 1));
}

#[test]
fn joins_and_leaves_do_not_cut_the_initial_delay_short() {
    let (mut broker, mut a, mut b) = (Broker::new(), dynamic("a"), dynamic("b"));
    broker.enter(&mut a);
    broker.enter(&mut b);
    broker.leave(&b);
    let join = broker.join(&a);
    assert_eq!((broker.wait_for(join), broker.now_ms), (0, 6_000));
}

#[test]
fn the_expiry_of_a_pending_id_cuts_the_initial_delay_short() {
    let mut broker = Broker::new();
    broker.pending(Client { session_ms: 6_000, ..dynamic("b") });
    broker.pass(5_000);
    broker.gather([dynamic("a")]);
    assert_eq!(broker.now_ms, 6_000);
}

#[test]
fn the_expiry_of_a_member_cuts_the_initial_delay_short() {
    let mut broker = Broker::with(&[("group.initial.rebalance.delay.ms", "400000")]);
    let first = broker.enter(&mut dynamic("a"));
    broker.pass(1_000);
    broker.gather([dynamic("b")]);
    assert_eq!((broker.error(first), broker.now_ms), (Some(25), 300_000));
}

#[test]
fn the_join_phase_ends_as_soon_as_every_member_is_parked() {
    let (mut broker, [a, b]) = Broker::stable([dynamic("a"), dynamic("b")]);
    let parked = [broker.enter(&mut dynamic("c")), broker.join(&a)];
    assert_eq!(parked.map(|join| broker.error(join)), [None; 2]);
    assert_eq!(broker.join_now(&b).generation_id, 2);
    assert_eq!(parked.map(|join| broker.error(join)), [Some(0); 2]);
}

#[test]
fn absent_dynamic_members_are_removed_after_the_longest_rebalance_timeout() {
    let slow = Client { rebalance_ms: 30_000, ..dynamic("b") };
    let (mut broker, [a, _, _]) = Broker::stable([dynamic("a"), slow, dynamic("c")]);
    let join = broker.join(&a);
    assert_eq!((broker.jump(), broker.error(join)), (30_000, Some(0)));
    assert_eq!(broker.names(), ["a"]);
}

#[test]
fn an_absent_static_member_stays_is_listed_and_gets_a_fresh_session() {
    let (mut broker, [a, b]) = Broker::stable([dynamic("a"), fixed("b")]);
    let join = broker.join(&a);
    assert_eq!(broker.jump(), 20_000);
    let listed = broker.joined(join).members;
    assert_eq!((listed.len(), listed[0].group_instance_id.as_deref()), (2, Some("b")));
    // In Stable a SyncGroup renews no session, so `b` lives on the one from the barrier.
    broker.sync(&a, &[]);
    broker.sync(&b, &[]);
    broker.pass(1);
    broker.heartbeat(&a);
    assert_eq!((broker.jump(), broker.names()), (44_999, vec!["a".to_owned()]));
}

#[test]
fn the_wait_repeats_while_only_absent_static_members_remain() {
    let (mut broker, [a, _]) = Broker::stable([dynamic("a"), fixed("b")]);
    broker.leave(&a);
    assert_eq!([broker.jump(), broker.jump()], [20_000; 2]);
    assert_eq!((broker.state().as_str(), broker.generation), ("PreparingRebalance", 1));
    assert_eq!((broker.jump(), broker.state().as_str()), (5_000, "Empty"));
}

#[test]
fn a_repeated_wait_of_zero_lets_time_pass() {
    let (mut broker, _) = Broker::stable([fixed("a"), fixed("b")]);
    for name in ["a", "b"] {
        broker.enter(&mut Client { rebalance_ms: 0, ..fixed(name).restarted() });
    }
    broker.leave(&fixed("a"));
    assert_eq!([broker.jump(), broker.jump()], [0, 1]);
}

#[test]
fn the_generation_also_rises_when_the_group_ends_empty_which_keeps_only_its_type() {
    let (mut broker, [a]) = Broker::stable([dynamic("a")]);
    assert_eq!(broker.generation, 1);
    broker.leave(&a);
    let ended = broker.take_events().pop().unwrap();
    assert!(matches!(ended, GroupEvent::JoinCompleted { generation: 2, protocol: None, .. }));
    let empty = broker.describe();
    assert_eq!(
        [empty.group_state, empty.protocol_type, empty.protocol_data],
        ["Empty", "consumer", ""]
    );
    let join = broker.enter(&mut a.restarted());
    broker.wait_for(join);
    assert_eq!(broker.joined(join).generation_id, 3);
}

#[test]
fn the_first_admitted_member_leads_and_keeps_leading() {
    let (mut broker, [a, b]) = Broker::stable([dynamic("a"), dynamic("b")]);
    broker.enter(&mut dynamic("c"));
    broker.join(&b);
    assert_eq!(broker.join_now(&a).leader, a.id);
}

#[test]
fn only_the_leader_is_sent_the_members_each_with_the_selected_protocols_metadata() {
    let a = dynamic("a").offering(&["sticky", "range"]);
    let (mut broker, [a, b]) = Broker::completing([a, dynamic("b")]);
    let listed = broker.join_now(&a).members.into_iter().map(|m| (m.member_id, m.metadata));
    let expected = [(b.id.clone(), b"b:range".to_vec()), (a.id, b"a:range".to_vec())];
    assert_eq!(listed.collect::<Vec<_>>(), expected);
    assert_eq!(broker.join_now(&b).members, []);
}

#[test]
fn each_member_votes_for_its_first_shared_protocol_and_the_leader_has_no_extra_weight() {
    let (mut broker, _) = Broker::stable([
        dynamic("leader").offering(&["sticky", "range"]),
        dynamic("b").offering(&["custom", "range", "sticky"]),
        dynamic("c").offering(&["custom", "range", "sticky"]),
    ]);
    assert_eq!(broker.describe().protocol_data, "range");
}

#[test]
fn in_stable_the_leaders_rejoin_always_starts_a_rebalance() {
    let (mut broker, [a, b]) = Broker::stable([dynamic("a"), dynamic("b")]);
    broker.join(&a);
    assert_eq!(broker.heartbeat(&b), 27);
}

#[test]
fn in_stable_a_followers_rejoin_rebalances_if_names_order_or_metadata_differ() {
    let b = dynamic("b").offering(&["range", "sticky"]);
    let (broker, [a, b]) = Broker::stable([dynamic("a"), b]);
    let resubscribed = Client { metadata: Some(vec![1]), ..b.clone() };
    for changed in [b.offering(&["range"]), b.offering(&["sticky", "range"]), resubscribed] {
        let mut broker = broker.clone();
        broker.join(&changed);
        assert_eq!(broker.heartbeat(&a), 27, "{changed:?}");
    }
}

#[test]
fn in_stable_an_unchanged_follower_is_answered_at_once_and_keeps_its_old_timeouts() {
    let (mut broker, [a, b]) = Broker::stable([dynamic("a"), dynamic("b")]);
    let reply = broker.join_now(&Client { session_ms: 6_000, rebalance_ms: 40_000, ..b.clone() });
    assert_eq!((reply.generation_id, broker.state().as_str()), (1, "Stable"));
    broker.heartbeat(&b);
    broker.join(&a);
    assert_eq!(broker.jump(), 20_000);
}

#[test]
fn in_completing_an_unchanged_rejoin_replays_the_reply_and_a_changed_one_rebalances() {
    let (mut broker, mut a, mut b) = (Broker::new(), dynamic("a"), dynamic("b"));
    let joins = [broker.enter(&mut a), broker.enter(&mut b)];
    broker.wait_for(joins[0]);
    assert_eq!([&a, &b].map(|c| broker.join_now(c)), joins.map(|join| broker.joined(join)));
    broker.join(&b.offering(&["range", "sticky"]));
    assert_eq!(broker.state(), "PreparingRebalance");
}

/// Kafka never answers the first.
#[test]
fn a_second_join_takes_the_place_of_a_parked_one() {
    let (mut broker, mut a) = (Broker::new(), dynamic("a"));
    let (first, second) = (broker.enter(&mut a), broker.join(&a));
    assert_eq!((broker.error(first), broker.wait_for(second)), (Some(27), 0));
}
