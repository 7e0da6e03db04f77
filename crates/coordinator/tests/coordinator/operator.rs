//! Views of groups, evictions and forced rebalances.

use groupscope_coordinator::Input;
use groupscope_events::{GroupEvent, GroupState, Removal, Trigger};

use crate::client::{Client, GROUP, dynamic, fixed};
use crate::harness::Broker;

fn has_synced(broker: &Broker, clients: [&Client; 2]) -> [bool; 2] {
    let members = broker.view().unwrap().members;
    clients.map(|client| members.iter().find(|m| m.member_id == client.id).unwrap().has_synced)
}

#[test]
fn a_view_shows_the_generation_and_who_has_synced() {
    let (mut broker, [a, b]) = Broker::completing([fixed("a"), dynamic("b")]);
    assert_eq!(has_synced(&broker, [&a, &b]), [false, false]);
    broker.sync(&a, &[&a, &b]);
    assert_eq!(has_synced(&broker, [&a, &b]), [true, false]);

    let view = broker.view().unwrap();
    assert_eq!((&*view.id, view.state, view.generation), (GROUP, GroupState::Stable, 1));
    let names = [&view.protocol_type, &view.protocol, &view.leader].map(Option::as_deref);
    assert_eq!(names, ["consumer", "range", &a.id].map(Some));
    let seen = view.members.iter().find(|member| member.member_id == a.id).unwrap();
    assert_eq!((seen.instance_id.as_deref(), &*seen.client_id), (Some("a"), "a"));
    assert_eq!((&*seen.client_host, &*seen.assignment), ("/10.0.0.1", &b"a"[..]));

    broker.reload();
    assert_eq!(has_synced(&broker, [&a, &b]), [true, true]);
    broker.join(&a);
    assert_eq!(has_synced(&broker, [&a, &b]), [false, false]);
}

#[test]
fn a_loading_partition_hides_its_own_groups_alone() {
    let (mut broker, _) = Broker::stable([dynamic("a")]);
    broker.pending(Client { group: "checkout", ..dynamic("b") });
    assert_eq!(broker.coordinator.groups().len(), 2);
    broker.resign();
    broker.input(Input::Elected { partition: broker.partition() });
    let ids: Vec<_> = broker.coordinator.groups().into_iter().map(|group| group.id).collect();
    assert_eq!((ids, broker.view()), (vec!["checkout".to_owned()], None));
}

#[test]
fn an_eviction_is_a_session_expiry_by_another_name() {
    for victim in [dynamic("a"), fixed("a")] {
        let victim = Client { session_ms: 6_000, ..victim };
        let (mut expired, [a, b]) = Broker::stable([victim, dynamic("b")]);
        expired.take_events();
        let mut evicted = expired.clone();
        expired.jump();
        evicted.now_ms = expired.now_ms;
        evicted.evict(&a.id);
        let expected = format!("{:?}", expired.take_events()).replace("SessionExpired", "Evicted");
        assert_eq!(format!("{:?}", evicted.take_events()), expected);
        assert_eq!((evicted.heartbeat(&a), evicted.heartbeat(&b)), (25, 27));
    }
}

#[test]
fn an_eviction_answers_a_parked_join_or_sync() {
    let (mut broker, [_, b, c]) = Broker::completing([dynamic("a"), dynamic("b"), dynamic("c")]);
    let syncs = [broker.sync(&b, &[]), broker.sync(&c, &[])];
    broker.evict(&b.id);
    assert_eq!(syncs.map(|sync| broker.error(sync)), [Some(25), Some(27)]);
    let join = broker.join(&c);
    broker.evict(&c.id);
    assert_eq!((broker.error(join), broker.names()), (Some(25), vec!["a".to_owned()]));
    let removed = GroupEvent::MemberRemoved { member_id: c.id, why: Removal::Evicted };
    assert_eq!(broker.take_events().last(), Some(&removed));
}

#[test]
fn evicting_a_straggler_ends_the_join_phase_and_the_last_member_empties_the_group() {
    let (mut broker, [a, b]) = Broker::stable([dynamic("a"), dynamic("b")]);
    let join = broker.join(&a);
    broker.evict(&b.id);
    assert_eq!(broker.error(join), Some(0));
    broker.evict(&a.id);
    broker.reload();
    assert_eq!(broker.state(), "Empty");
}

#[test]
fn a_forced_rebalance_makes_the_same_members_meet_in_the_next_generation() {
    let (mut broker, [a, b]) = Broker::stable([dynamic("a"), dynamic("b")]);
    broker.take_events();
    broker.force_rebalance();
    let (trigger, member_id, client_reason) = (Trigger::Forced, None, None);
    assert_eq!(
        broker.take_events()[0],
        GroupEvent::RebalanceStarted { trigger, member_id, client_reason }
    );
    assert_eq!(broker.heartbeat(&b), 27);
    let joins = [broker.join(&b), broker.join(&a)];
    assert_eq!(joins.map(|join| broker.joined(join).generation_id), [2, 2]);
    let sync = broker.sync(&b, &[]);
    broker.force_rebalance();
    assert_eq!(broker.error(sync), Some(27));
}

#[test]
fn nothing_happens_without_such_a_member_or_a_generation_to_end() {
    let mut empty = Broker::new();
    let pending = empty.pending(dynamic("p"));
    let mut joining = Broker::new();
    joining.enter(&mut dynamic("a"));
    for mut broker in [Broker::new(), empty, joining] {
        broker.take_events();
        broker.force_rebalance();
        broker.evict(&pending.id);
        assert_eq!(broker.take_events(), []);
    }
    let (mut broker, [a]) = Broker::stable([dynamic("a")]);
    broker.evict("nobody");
    assert_eq!(broker.heartbeat(&a), 0);
}
