//! Subscriptions and assignments: what a member writes, and what it makes of others' as leader.

use std::collections::BTreeMap;

use groupscope_member::Client::{self, Java, Librdkafka};
use groupscope_wire::Request;
use groupscope_wire::consumer::{Assignment, StickyUserData, Subscription, Versioned};
use groupscope_wire::messages::JoinGroupMember;

use crate::rig::*;

const STICKY: (&str, &str) = (STRATEGY, "sticky");

fn lead(client: Client, settings: &[(&str, &str)], peers: Vec<JoinGroupMember>) -> Rig {
    let mut rig = Rig::new(config(client, settings));
    rig.broker.peers = Some(peers);
    rig.run_for(100);
    rig
}

/// What the leader's last SyncGroup gives each member.
fn shares(rig: &Rig) -> BTreeMap<String, String> {
    let Request::SyncGroup(sync) = rig.last(SYNC).request.body else { unreachable!() };
    let read = |bytes: &[u8]| {
        let listed = Assignment::decode(bytes).unwrap().body.assigned_partitions;
        short(&listed.into_iter().map(|it| (it.topic, it.partitions)).collect())
    };
    sync.assignments.iter().map(|it| (it.member_id.clone(), read(&it.assignment))).collect()
}

fn sticky_data(partitions: &str, generation: i32, version: i16) -> Option<Vec<u8>> {
    let data = StickyUserData { previous_assignment: written(partitions), generation };
    Some(data.encode(version).unwrap())
}

#[test]
fn java_writes_version_3_with_sorted_topics_and_partitions() {
    let mut rig = Rig::new(config(Java, &[COOPERATIVE, ("client.rack", "east")]));
    rig.broker.assign("p1 o3 o0 p0");
    let mut rig = rig.settled();
    rig.rebalance();
    let expected = Subscription {
        topics: topics(&["orders", "payments"]),
        user_data: Some(vec![0, 0, 0, 1]),
        owned_partitions: written("o0 o3 p0 p1"),
        generation_id: 1,
        rack_id: Some("east".into()),
    };
    let written = Subscription::decode(&rig.last_join().protocols[0].metadata).unwrap();
    assert_eq!(written, Versioned::new(3, expected));
}

#[test]
fn absent_user_data_and_rack_are_null_in_java_and_empty_in_librdkafka() {
    let [java, librdkafka] = [Java, Librdkafka].map(|it| Rig::stable(it, &[]).last_subscription());
    assert_eq!((java.user_data, java.rack_id, java.generation_id), (None, None, -1));
    assert_eq!((librdkafka.user_data, librdkafka.rack_id), (Some(vec![]), Some(String::new())));
}

#[test]
fn leader_reads_subscriptions_of_every_version_and_later_ones() {
    let peers = (0..5).map(|version| peer(&format!("v{version}"), version, |_| {})).collect();
    let shares = shares(&lead(Java, &[(STRATEGY, "roundrobin")], peers));
    assert_eq!(shares.into_values().collect::<Vec<_>>(), ["o0", "o1", "o2", "o3", "p0", "p1"]);
}

#[test]
fn unreadable_subscription_ends_a_java_leader_and_is_skipped_by_librdkafka() {
    let negative = || vec![JoinGroupMember { metadata: vec![0xff; 10], ..peer("z", 0, |_| {}) }];
    assert_has(
        &lead(Java, &[], negative()).story(),
        "failed: cannot read the subscription of \"z\"",
    );
    assert_eq!(shares(&lead(Librdkafka, &[], negative())).into_keys().collect::<Vec<_>>(), ["m1"]);
}

#[test]
fn assignments_of_every_version_are_read_and_negative_ones_refused() {
    for version in [0_i16, 1, 2, 3, 9, -1] {
        let mut rig = Rig::new(config(Java, &[]));
        rig.broker.assignment[..2].copy_from_slice(&version.to_be_bytes());
        rig.run_for(100);
        let expected = if version < 0 { "failed: cannot read" } else { "assigned [o0 o1 p0]" };
        assert_has(&rig.story(), expected);
    }
}

#[test]
fn assignment_of_no_bytes_ends_java_and_is_empty_to_librdkafka() {
    for (client, outcome) in [(Java, "failed: the leader gave"), (Librdkafka, "assigned []")] {
        let mut rig = Rig::new(config(client, &[]));
        rig.broker.assignment.clear();
        rig.run_for(100);
        assert_has(&rig.story(), outcome);
    }
}

#[test]
fn sticky_user_data_is_null_at_first_then_the_last_assignment_in_hash_order() {
    let mut rig = Rig::stable(Java, &[STICKY]);
    assert_eq!(rig.last_subscription().user_data, None);
    rig.rebalance();
    assert_eq!(rig.last_subscription().user_data, sticky_data("p0 o0 o1", 1, 1));
    assert_eq!(rig.last_subscription().owned_partitions, []);
}

#[test]
fn sticky_leader_keeps_what_either_form_of_user_data_claims() {
    for version in [0, 1] {
        let owner = peer("z", 0, |it| it.user_data = sticky_data("o0 o1 o2", 5, version));
        assert_eq!(shares(&lead(Java, &[STICKY], vec![owner]))["z"], "o0 o1 o2");
    }
}

#[test]
fn unreadable_sticky_user_data_claims_nothing() {
    let with = |user_data| {
        shares(&lead(Java, &[STICKY], vec![peer("z", 0, |it| it.user_data = user_data)]))
    };
    let mut cut = sticky_data("o0 o1 o2", 5, 0).unwrap();
    cut.pop();
    assert_eq!(with(Some(cut)), with(None));
    assert_ne!(with(None)["z"], "o0 o1 o2");
}

#[test]
fn cooperative_user_data_has_two_layouts() {
    let layouts = [
        (Java, Some(vec![0xff; 4]), Some(vec![0, 0, 0, 1])),
        (Librdkafka, Some(vec![]), sticky_data("o0 o1 p0", 1, 1)),
    ];
    for (client, first, later) in layouts {
        let mut rig = Rig::stable(client, &[COOPERATIVE]);
        assert_eq!(rig.last_subscription().user_data, first);
        rig.rebalance();
        assert_eq!(rig.last_subscription().user_data, later);
    }
}

/// Who of `y` and `z` keeps o3, which both claim.
fn keeper(version: i16, y: (i32, i32), z: (i32, i32)) -> Option<String> {
    let claimant = |id, (generation, in_user_data): (i32, i32)| {
        peer(id, version, |it| {
            it.owned_partitions = written("o3");
            it.generation_id = generation;
            it.user_data = Some(in_user_data.to_be_bytes().into());
        })
    };
    let rig = lead(Java, &[COOPERATIVE], vec![claimant("y", y), claimant("z", z)]);
    shares(&rig).into_iter().find(|(_, share)| share.contains("o3")).map(|(id, _)| id)
}

#[test]
fn cooperative_generation_comes_from_user_data_only_if_the_subscription_has_none() {
    assert_eq!(keeper(1, (-1, 5), (-1, 4)).unwrap(), "y");
    assert_eq!(keeper(3, (-1, 4), (-1, 5)).unwrap(), "z");
    assert_eq!(keeper(3, (5, 1), (4, 9)).unwrap(), "y");
}

#[test]
fn equal_claims_give_the_partition_to_neither() {
    assert_eq!(keeper(3, (5, 5), (5, 5)), None);
}

#[test]
fn moving_partition_takes_two_rounds_and_its_owner_rejoins_at_once() {
    let mut rig = lead(Java, &[COOPERATIVE, NO_COMMITS], Vec::new());
    assert_has(&rig.story(), "assigned [o0 o1 o2 o3 p0 p1], (Stable)");
    rig.broker.peers = Some(vec![peer("z", 3, |_| {})]);
    rig.parked = vec![SYNC];
    rig.rebalance();
    assert_eq!(shares(&rig)["z"], "");
    rig.story();
    rig.parked.clear();
    rig.run_for(0);
    assert_eq!(
        rig.story(),
        "(Revoking), revoked [o2 o3 p1], rejoining RevokedCooperatively, assigned [], (Joining), JoinGroup"
    );
    rig.run_for(100);
    assert_eq!(shares(&rig)["z"], "o2 o3 p1");
}

#[test]
fn revoked_comes_before_assigned_which_has_only_additions() {
    let mut rig = Rig::stable(Java, &[COOPERATIVE, NO_COMMITS]);
    rig.broker.assign("o1 o2 p0");
    rig.rebalance();
    assert_has(
        &rig.story(),
        "revoked [o0], rejoining RevokedCooperatively, assigned [o2], OffsetFetch, (Joining)",
    );
}

#[test]
fn leader_puts_static_members_first_and_skips_missing_topics() {
    let mut last = peer("z", 3, |it| it.topics = topics(&["gone", "orders", "refunds"]));
    last.group_instance_id = Some("i".into());
    let shares = shares(&lead(Java, &[], vec![last]));
    assert_eq!([&shares["z"], &shares["m1"]], ["o0 o1 r0", "o2 o3 p0 p1"]);
}

#[test]
fn leader_told_to_skip_assignment_sends_none_but_watches_metadata() {
    let mut rig = Rig::new(config(Java, &[STATIC]));
    rig.broker.peers = Some(vec![peer("z", 3, |it| it.topics = topics(&["refunds"]))]);
    rig.broker.skip_assignment = true;
    let mut rig = rig.settled();
    assert_eq!(shares(&rig), BTreeMap::new());
    rig.broker.topics.insert("refunds".into(), 2);
    rig.run_for(301_000);
    assert_has(&rig.story(), "rejoining PartitionsChanged");
}

#[test]
fn librdkafka_leader_writes_version_0_and_hands_user_data_back() {
    for user_data in [Some(vec![7]), Some(vec![]), None] {
        let rig = lead(Librdkafka, &[], vec![peer("z", 3, |it| it.user_data = user_data.clone())]);
        let Request::SyncGroup(sync) = rig.last(SYNC).request.body else { unreachable!() };
        let assignment = Assignment::decode(&sync.assignments[1].assignment).unwrap();
        assert_eq!((assignment.version, assignment.body.user_data), (0, user_data));
    }
}
