//! Where librdkafka differs from the Java client.

use groupscope_member::Client::Librdkafka;
use groupscope_member::Input;
use groupscope_wire::ApiKey;

use crate::rig::*;

#[test]
fn first_heartbeat_follows_the_sync_at_once() {
    let mut rig = Rig::new(config(Librdkafka, &[]));
    rig.run_for(100);
    assert!(
        rig.story().ends_with("SyncGroup, Heartbeat, assigned [o0 o1 p0], (Stable), OffsetFetch")
    );
}

#[test]
fn eager_member_revokes_then_commits() {
    let mut rig = Rig::stable(Librdkafka, &[]);
    rig.rebalance();
    assert_has(
        &rig.story(),
        "rejoining 27, (Revoking), revoked [o0 o1 p0], OffsetCommit, (Joining)",
    );
}

#[test]
fn cooperative_member_commits_only_what_it_revokes() {
    let mut rig = Rig::stable(Librdkafka, &[COOPERATIVE]);
    rig.broker.assign("o0 o1");
    rig.rebalance();
    assert_has(
        &rig.story(),
        "rejoining 27, (Joining), JoinGroup, (Syncing), SyncGroup, (Revoking), revoked [p0], \
         rejoining RevokedCooperatively, OffsetCommit, assigned [], (Joining), JoinGroup",
    );
    let names: Vec<_> = rig.last_commit().topics.into_iter().map(|it| it.name).collect();
    assert_eq!(names, ["payments"]);
}

#[test]
fn stalled_cooperative_member_joins_in_the_background() {
    let mut rig = Rig::stable(Librdkafka, &[COOPERATIVE, NO_COMMITS]);
    rig.stall_for(4_000);
    rig.rebalance();
    assert_eq!(rig.story(), "Heartbeat, rejoining 27, (Joining), JoinGroup, (Syncing), SyncGroup");
    rig.run_for(1_000);
    assert_eq!(rig.story(), "assigned [], (Stable)");
}

#[test]
fn stalled_eager_member_waits_for_its_callback() {
    let mut rig = Rig::stable(Librdkafka, &[NO_COMMITS]);
    rig.stall_for(4_000);
    rig.rebalance();
    assert_eq!(rig.story(), "Heartbeat, rejoining 27");
}

#[test]
fn locally_expired_session_loses_partitions_and_member_id() {
    let mut rig = Rig::stable(Librdkafka, &[SHORT_POLL[0], NO_COMMITS]);
    rig.parked = vec![HEARTBEAT];
    rig.run_for(10_000);
    assert_eq!(
        rig.story(),
        "Heartbeat, rejoining SessionTimedOut, (Revoking), lost [o0 o1 p0], (Joining), JoinGroup"
    );
    assert_eq!(rig.last_join().member_id, "");
}

#[test]
fn refused_join_is_repeated_every_two_seconds() {
    let mut rig = Rig::new(config(Librdkafka, &[]));
    for code in [23, 26, 81] {
        rig.refuse(JOIN, code);
    }
    rig.run_for(7_000);
    assert_eq!(rig.gaps(JOIN), [2_000, 2_000, 2_000, 1]);
    assert_has(&rig.story(), "(Stable)");
}

#[test]
fn fencing_is_fatal() {
    let mut rig = Rig::stable(Librdkafka, &[STATIC]);
    rig.refuse(HEARTBEAT, 82);
    rig.run_for(3_000);
    assert!(
        rig.story()
            .ends_with("FENCED_INSTANCE_ID, lost [o0 o1 p0], disconnect, disconnect, (Closed)")
    );
}

#[test]
fn error_27_on_a_commit_is_left_to_the_heartbeat() {
    let mut rig = Rig::stable(Librdkafka, &[]);
    rig.refuse(COMMIT, 27);
    rig.run_for(5_000);
    assert_eq!(rig.story(), "Heartbeat, OffsetCommit");
}

#[test]
fn error_7_on_a_commit_starts_a_search_for_the_coordinator() {
    let mut rig = Rig::stable(Librdkafka, &[]);
    rig.refuse(COMMIT, 7);
    rig.run_for(5_100);
    assert_has(&rig.story(), "lost coordinator 7, FindCoordinator");
}

#[test]
fn error_22_on_a_commit_during_a_rebalance_costs_no_partitions() {
    let mut rig = Rig::stable(Librdkafka, &[COOPERATIVE]);
    rig.parked = vec![HEARTBEAT];
    rig.run_for(5_000);
    rig.refuse(COMMIT, 22);
    rig.parked.clear();
    rig.rebalance();
    assert_eq!(rig.broker.refusals, []);
    assert_lacks(&rig.story(), "lost");
}

#[test]
fn follower_rejoins_for_new_partitions_of_its_own_topics() {
    let mut rig = Rig::stable(Librdkafka, &[("topic.metadata.refresh.interval.ms", "12000")]);
    rig.broker.topics.insert("orders".into(), 8);
    rig.run_for(30_000);
    assert_eq!(rig.times(ApiKey::METADATA), [1, 12_000, 24_000]);
    assert_eq!(rig.story().matches("rejoining PartitionsChanged").count(), 1);
}

#[test]
fn leader_asks_the_coordinator_for_metadata_before_it_assigns() {
    let mut rig = Rig::stable(Librdkafka, &[]);
    rig.broker.peers = Some(Vec::new());
    rig.broker.topics.insert("payments".into(), 3);
    rig.rebalance();
    assert_has(&rig.story(), "(Syncing), Metadata, SyncGroup, assigned [o0 o1 o2 o3 p0 p1 p2]");
    assert_eq!(rig.last(ApiKey::METADATA).connection, rig.last(JOIN).connection);
}

#[test]
fn does_not_join_until_a_topic_exists() {
    let mut rig = Rig::new(config(Librdkafka, &[]));
    let topics = std::mem::take(&mut rig.broker.topics);
    rig.run_for(1_000);
    rig.broker.topics = topics;
    rig.run_for(300_000);
    assert_eq!(rig.times(JOIN)[0], 300_001);
}

#[test]
fn static_member_leaves_on_unsubscribe_but_not_on_close() {
    for (input, leaves) in [(Input::Subscribe(Vec::new()), 1), (Input::Close, 0)] {
        let mut rig = Rig::stable(Librdkafka, &[STATIC]);
        rig.input(input);
        rig.run_for(100);
        assert_eq!(rig.sent(LEAVE).len(), leaves);
    }
}
