//! Groups that change their kind, and classic members inside a KIP-848 group.

use groupscope_coordinator::StoreError;
use groupscope_wire::consumer::{Assignment, Subscription, TopicPartitions, Versioned};

use super::*;
use crate::client::{Client, dynamic, fixed};

const POLICY: &str = "group.consumer.migration.policy";

fn of_topic(partitions: &[i32]) -> Vec<TopicPartitions> {
    let topic = TopicPartitions { topic: TOPIC.to_owned(), partitions: partitions.to_vec() };
    if partitions.is_empty() { Vec::new() } else { vec![topic] }
}

/// The client as a consumer of [`TOPIC`] that holds these partitions.
pub(super) fn reading(client: &Client, owned: &[i32]) -> Client {
    let (topics, owned_partitions) = (vec![TOPIC.to_owned()], of_topic(owned));
    let subscription = Subscription { topics, owned_partitions, ..Default::default() };
    Client { metadata: Versioned::new(3, subscription).encode().ok(), ..client.clone() }
}

pub(super) fn share(partitions: &[i32], user_data: Option<Vec<u8>>) -> Vec<u8> {
    let assignment = Assignment { assigned_partitions: of_topic(partitions), user_data };
    Versioned::new(3, assignment).encode().unwrap()
}

/// A classic group in generation 1, whose only member has this assignment.
fn classic_group(
    settings: &[(&str, &str)],
    client: Client,
    assignment: Vec<u8>,
) -> (Broker, Client) {
    let mut broker = Broker::with(&[&[AT_ONCE], settings].concat());
    let [client] = broker.gather([client]);
    let mut sync = client.sync(1, &[&client]);
    sync.assignments[0].assignment = assignment;
    assert_eq!(broker.code(5, sync), 0);
    (broker, client)
}

/// At epoch 2, the classic member still holds both partitions, and `new` waits for one.
fn upgraded(settings: &[(&str, &str)]) -> (Broker, Client) {
    let (mut broker, old) =
        classic_group(settings, reading(&dynamic("old"), &[]), share(&[0, 1], None));
    assert_eq!(broker.told(join("new")), (2, Some(vec![])));
    (broker, old)
}

/// JoinGroup and SyncGroup, which no one else holds up.
fn rejoin(broker: &mut Broker, client: &Client, owned: &[i32]) -> (i32, Vec<u8>) {
    let joined = broker.join_now(&reading(client, owned));
    assert_eq!((joined.error_code.0, &*joined.leader, joined.members.len()), (0, "", 0));
    let sync = broker.send(5, client.sync(joined.generation_id, &[]));
    (joined.generation_id, broker.assignment(sync))
}

#[test]
fn a_cooperative_member_takes_two_rounds_to_give_a_partition_up_and_an_eager_one_takes_one() {
    let (mut broker, old) = upgraded(&[]);
    assert_eq!(broker.code(4, old.heartbeat(1)), 27);
    assert_eq!(rejoin(&mut broker.clone(), &old, &[]), (2, share(&[0], None)));
    assert_eq!(rejoin(&mut broker, &old, &[0, 1]), (1, share(&[0], None)));
    assert_eq!((broker.told(beat("new", 2)), broker.code(4, old.heartbeat(1))), ((2, None), 27));
    assert_eq!(rejoin(&mut broker, &old, &[0]), (2, share(&[0], None)));
    assert_eq!(broker.told(beat("new", 2)), (2, Some(vec![1])));
    assert_eq!([1, 2].map(|generation| broker.code(4, old.heartbeat(generation))), [22, 0]);
    assert_eq!([0, 1, 3].map(|generation| broker.code(7, old.commit(generation, 5))), [22, 0, 22]);
    assert_eq!(broker.code(4, old.with_id("new").heartbeat(2)), 25);
}

#[test]
fn a_classic_member_has_its_rebalance_timeout_to_join_and_again_to_sync() {
    let (mut broker, old) = upgraded(&[]);
    broker.code(4, old.heartbeat(1));
    broker.pass(15_000);
    broker.code(4, old.heartbeat(1));
    let mut joined = broker.clone();
    assert_eq!((broker.jump(), broker.standing(&old.id)), (5_000, None));
    joined.join_now(&old);
    assert_eq!((joined.jump(), joined.standing(&old.id)), (20_000, None));
}

#[test]
fn a_classic_newcomer_waits_without_rebalancing_until_its_partitions_are_free() {
    let mut broker = Broker::with_a(&[]);
    let old = broker.pending(reading(&dynamic("old"), &[]));
    assert_eq!(rejoin(&mut broker, &old, &[]), (3, share(&[], None)));
    assert_eq!(broker.code(4, old.heartbeat(3)), 0);
    broker.told(holding("a", 2, &[]));
    assert_eq!(broker.code(4, old.heartbeat(3)), 27);
    assert_eq!(rejoin(&mut broker, &old, &[]), (3, share(&[1], None)));
    for stranger in [reading(&dynamic("x"), &[]).offering(&["sticky"]), fixed("unreadable")] {
        assert_eq!(
            broker.join_code(&Client {
                metadata: stranger.metadata.clone().or(Some(vec![0])),
                ..stranger
            }),
            23
        );
    }
}

#[test]
fn the_last_new_members_leave_makes_the_group_classic_and_rebalances_it() {
    let (mut broker, old) = upgraded(&[]);
    rejoin(&mut broker, &old, &[]);
    assert_eq!(broker.told(beat("new", -1)), (-1, None));
    let view = broker.view().unwrap();
    assert_eq!(
        (view.state, view.generation, view.target_epoch),
        (GroupState::PreparingRebalance, 2, None)
    );
    assert_eq!(
        (view.leader.as_ref(), &view.members[0].assignment),
        (Some(&old.id), &share(&[0], None))
    );
    assert_eq!(broker.join_now(&old).generation_id, 3);
    assert_eq!(broker.compacted().len(), 1);
}

#[test]
fn a_static_member_changes_protocol_both_ways_without_a_rebalance() {
    let (mut broker, old) = classic_group(&[], reading(&fixed("i"), &[]), share(&[0, 1], None));
    assert_eq!(broker.told(as_instance("i", join("new"))), (1, Some(vec![0, 1])));
    assert_eq!(broker.code(4, old.heartbeat(1)), 82);
    let joined = broker.join_now(&old.restarted());
    assert_eq!((joined.generation_id, broker.state()), (1, "Stable".to_owned()));
    let sync = broker.send(5, old.with_id(&joined.member_id).sync(1, &[]));
    assert_eq!(broker.assignment(sync), share(&[0, 1], None));
}

#[test]
fn a_static_member_that_goes_down_under_its_own_id_never_leads() {
    // Ids differ in where they lie in Kafka's table of members.
    for id in ["a", "b", "c", "d", "e", "f", "g", "h"] {
        let (mut broker, old) =
            classic_group(&[], reading(&dynamic("old"), &[]), share(&[0, 1], None));
        broker.told(as_instance("i", join(id)));
        broker.join_now(&reading(&fixed("i"), &[]).with_id(id));
        assert_eq!(broker.view().unwrap().leader, Some(old.id), "{id}");
    }
}

#[test]
fn a_refused_upgrade_says_why_and_leaves_the_group_classic() {
    let old = reading(&dynamic("old"), &[]);
    let plain = share(&[0], None);
    for (policy, client, assignment, cause) in [
        ("downgrade", old.clone(), plain.clone(), "group.consumer.migration.policy forbids it."),
        (
            "upgrade",
            Client { protocol_type: "connect", ..old.clone() },
            plain.clone(),
            "its members are not consumers.",
        ),
        (
            "upgrade",
            Client { metadata: Some(vec![0, 0, 1]), ..old.clone() },
            plain,
            "a subscription or an assignment cannot be read.",
        ),
        ("upgrade", old.clone(), vec![0], "a subscription or an assignment cannot be read."),
        ("upgrade", old.clone(), share(&[0], Some(vec![1])), "its assignments carry user data"),
    ] {
        let (mut broker, client) = classic_group(&[(POLICY, policy)], client, assignment);
        let refusal = broker.refused(join("new"));
        let expected = format!("69 Group g stays classic: {cause}");
        assert!(refusal.starts_with(&expected), "{refusal}");
        assert_eq!(broker.heartbeat(&client), 0);
    }
}

#[test]
fn an_upgrade_sends_parked_members_away_and_fails_during_the_first_join_phase() {
    let (mut broker, mut old) = (Broker::new(), reading(&dynamic("old"), &[]));
    let parked = broker.enter(&mut old);
    assert_eq!((broker.refused(join("new")), broker.error(parked)), ("-1 ".to_owned(), Some(27)));
    assert_eq!(broker.state(), "PreparingRebalance");
}

#[test]
fn the_policy_binds_only_groups_with_members() {
    let (mut broker, _) = upgraded(&[(POLICY, "upgrade")]);
    broker.told(beat("new", -1));
    assert_eq!(broker.epochs(), (GroupState::Assigning, 3, 2));

    let (mut broker, old) =
        (Broker::with_a(&[(POLICY, "disabled")]), reading(&dynamic("old"), &[]));
    assert_eq!(broker.join_code(&old), 23);
    assert_eq!(broker.code(9, old.with_id("a").commit(2, 5)), 0);
    assert_eq!(broker.leave(&old.with_id("a")), 0);
    let [old] = broker.form([old]);
    assert_eq!((broker.generation, broker.leave(&old)), (1, 0));
    assert_eq!((broker.told(join("a")).0, broker.offsets()), (2, vec![5, -1]));
}

#[test]
fn members_whose_tombstones_were_lost_do_not_come_back_in_a_later_group() {
    let (mut broker, old) = upgraded(&[]);
    broker.holds_writes = true;
    let leave = broker.send(1, beat("new", -1));
    broker.finish_write(Err(StoreError::Unavailable));
    broker.holds_writes = false;
    assert_eq!((broker.error(leave), broker.leave(&old)), (Some(15), 0));
    broker.told(join("newer"));
    let view = broker.view();
    broker.reload();
    assert_eq!((broker.view(), broker.compacted().len()), (view, 2));
}
