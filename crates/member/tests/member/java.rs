//! The Java client when nothing is refused: its rebalances, heartbeats, stalls and departures.

use groupscope_member::Client::Java;
use groupscope_member::Input;
use groupscope_wire::{ApiKey, Request};

use crate::rig::*;

#[test]
fn start_up_sends_only_what_the_group_needs() {
    let mut rig = Rig::new(config(Java, &[]));
    rig.run_for(100);
    assert_eq!(
        rig.story(),
        "(Discovering), ApiVersions, Metadata, FindCoordinator, found 2, ApiVersions, (Joining), \
         JoinGroup, JoinGroup, (Syncing), SyncGroup, assigned [o0 o1 p0], (Stable), OffsetFetch"
    );
    assert_eq!(rig.last(JOIN).broker, 2);
    assert_ne!(rig.last(JOIN).connection, rig.last(FIND).connection);
}

#[test]
fn defaults_show_in_its_join_and_heartbeats() {
    let mut rig = Rig::stable(Java, &[]);
    rig.run_for(10_000);
    let join = rig.last_join();
    assert_eq!((join.session_timeout_ms, join.rebalance_timeout_ms), (45_000, 300_000));
    let names: Vec<_> = join.protocols.iter().map(|it| it.name.as_str()).collect();
    assert_eq!(names, ["range", "cooperative-sticky"]);
    assert_eq!(rig.gaps(HEARTBEAT), [3_000, 3_000]);
}

#[test]
fn rebalance_timeout_is_the_poll_interval() {
    assert_eq!(Rig::stable(Java, &SHORT_POLL).last_join().rebalance_timeout_ms, 15_000);
}

#[test]
fn default_list_is_eager_even_when_cooperative_sticky_wins() {
    let mut rig = Rig::new(config(Java, &[]));
    rig.broker.winner = 1;
    let mut rig = rig.settled();
    rig.rebalance();
    assert_has(&rig.story(), "revoked [o0 o1 p0], (Joining)");
}

#[test]
fn eager_member_commits_then_revokes_everything_then_joins() {
    let mut rig = Rig::stable(Java, &[]);
    rig.rebalance();
    assert_eq!(
        rig.story(),
        "Heartbeat, rejoining 27, (Revoking), OffsetCommit, revoked [o0 o1 p0], (Joining), \
         JoinGroup, (Syncing), SyncGroup, assigned [o0 o1 p0], (Stable), OffsetFetch"
    );
    assert_eq!(rig.last(JOIN).at_ms, rig.last(COMMIT).at_ms + 1, "it waits for the reply");
    assert_eq!(rig.last_subscription().owned_partitions, []);
}

#[test]
fn cooperative_member_commits_and_keeps_its_partitions() {
    let mut rig = Rig::stable(Java, &[COOPERATIVE]);
    rig.rebalance();
    assert_eq!(
        rig.story(),
        "Heartbeat, rejoining 27, (Revoking), OffsetCommit, (Joining), JoinGroup, (Syncing), \
         SyncGroup, assigned [], (Stable)"
    );
}

#[test]
fn cooperative_member_revokes_only_unsubscribed_topics() {
    let mut rig = Rig::stable(Java, &[COOPERATIVE]);
    rig.broker.assign("o0 o1");
    rig.input(Input::Subscribe(topics(&["orders"])));
    rig.run_for(100);
    assert_has(&rig.story(), "OffsetCommit, revoked [p0], (Joining)");
    assert_eq!(rig.last_subscription().owned_partitions, written("o0 o1"));
}

#[test]
fn revoke_callback_delays_the_join_but_not_the_heartbeats() {
    let mut config = config(Java, &[]);
    config.set_revoke_time_ms(7_000);
    let mut rig = Rig::new(config).settled();
    rig.rebalance();
    rig.run_for(7_000);
    assert_has(&rig.story(), "revoked [o0 o1 p0], Heartbeat, Heartbeat, (Joining)");
    assert_eq!(rig.last(JOIN).at_ms, rig.last(COMMIT).at_ms + 1 + 7_000);
}

#[test]
fn revoke_callback_can_miss_the_poll_interval() {
    let mut config = config(Java, &SHORT_POLL);
    config.set_revoke_time_ms(20_000);
    let mut rig = Rig::new(config).settled();
    rig.rebalance();
    rig.run_for(20_000);
    assert_has(
        &rig.story(),
        "leaving PollIntervalExceeded, LeaveGroup, (Unjoined), rejoining PollResumed",
    );
}

#[test]
fn heartbeats_pause_during_a_join_and_resume_on_its_reply() {
    let mut rig = Rig::stable(Java, &[]);
    rig.parked = vec![JOIN, SYNC];
    rig.rebalance();
    rig.run_for(100_000);
    assert_eq!(rig.sent(HEARTBEAT).len(), 1);
    rig.parked = vec![SYNC];
    let replied_ms = rig.now_ms;
    rig.run_for(3_000);
    assert_eq!(rig.last(HEARTBEAT).at_ms, replied_ms + 3_000);
}

#[test]
fn heartbeat_27_is_ignored_unless_stable() {
    let mut rig = Rig::new(config(Java, &[]));
    rig.parked = vec![SYNC];
    rig.run_for(3_100);
    // The sync fails while the application is away, so the heartbeat behind it finds no stable member.
    rig.stall_for(1_000);
    rig.refuse(SYNC, 27);
    rig.refuse(HEARTBEAT, 27);
    rig.parked.clear();
    rig.run_for(1_100);
    assert_eq!(rig.broker.refusals, []);
    assert_eq!(
        rig.last_join().reason.unwrap(),
        "rebalance failed due to RebalanceInProgressException"
    );
    assert_eq!(rig.sent(JOIN).len(), 3);
}

#[test]
fn join_waits_for_the_next_poll() {
    let mut rig = Rig::stable(Java, &[]);
    rig.stall_for(8_000);
    rig.refuse(HEARTBEAT, 27);
    rig.refuse(HEARTBEAT, 27);
    rig.run_for(7_999);
    assert_eq!(rig.story(), "Heartbeat, rejoining 27, Heartbeat");
    rig.run_for(100);
    assert_eq!(rig.last(JOIN).at_ms, 8_101);
}

#[test]
fn join_reply_waits_for_the_next_poll() {
    let mut rig = Rig::stable(Java, &SHORT_POLL);
    rig.parked = vec![JOIN];
    rig.rebalance();
    rig.story();
    rig.stall_for(60_000);
    rig.parked.clear();
    rig.run_for(59_999);
    assert_eq!(rig.story(), "");
    rig.run_for(1);
    assert_eq!(rig.story(), "(Syncing), SyncGroup");
}

#[test]
fn locally_expired_session_only_forgets_the_coordinator() {
    let mut rig = Rig::stable(Java, &[SHORT_POLL[0], NO_COMMITS]);
    rig.parked = vec![HEARTBEAT];
    rig.run_for(10_000);
    assert_eq!(
        rig.story(),
        "Heartbeat, Heartbeat, Heartbeat, disconnect, lost coordinator SessionTimedOut, Metadata, \
         FindCoordinator, found 2, ApiVersions"
    );
    rig.parked.clear();
    rig.run_for(1_000);
    let Request::Heartbeat(heartbeat) = rig.last(HEARTBEAT).request.body else { unreachable!() };
    assert_eq!(rig.story(), "Heartbeat");
    assert_eq!((heartbeat.member_id.as_str(), heartbeat.generation_id), ("m1", 1));
}

#[test]
fn missed_poll_interval_leaves_and_loses_partitions_at_the_next_poll() {
    let mut rig = Rig::stable(Java, &SHORT_POLL);
    rig.stall_for(25_000);
    rig.run_for(24_999);
    assert!(
        rig.story().ends_with("Heartbeat, leaving PollIntervalExceeded, LeaveGroup, (Unjoined)")
    );
    assert_eq!(rig.times(LEAVE), [15_100]);
    rig.run_for(1);
    assert_eq!(
        rig.story(),
        "rejoining PollResumed, (Revoking), lost [o0 o1 p0], (Joining), JoinGroup"
    );
    assert_eq!(rig.last_join().member_id, "");
}

#[test]
fn poll_missed_without_a_coordinator_leaves_once_there_is_one() {
    let mut rig = Rig::stable(Java, &SHORT_POLL);
    rig.stall_for(60_000);
    rig.refuse(HEARTBEAT, 16);
    rig.parked = vec![FIND];
    rig.run_for(20_000);
    rig.story();
    rig.parked.clear();
    rig.run_for(100);
    assert_eq!(
        rig.story(),
        "found 2, ApiVersions, leaving PollIntervalExceeded, LeaveGroup, (Unjoined)"
    );
}

#[test]
fn stall_within_the_poll_interval_changes_nothing() {
    let mut rig = Rig::stable(Java, &[SHORT_POLL[0], SHORT_POLL[1], NO_COMMITS]);
    rig.stall_for(14_999);
    rig.run_for(18_000);
    assert_eq!(rig.story(), ["Heartbeat"; 6].join(", "));
}

#[test]
fn static_member_sends_no_leave_on_a_missed_poll() {
    let mut rig = Rig::stable(Java, &[SHORT_POLL[0], SHORT_POLL[1], STATIC]);
    rig.stall_for(25_000);
    rig.run_for(24_999);
    assert!(rig.story().ends_with("Heartbeat, leaving PollIntervalExceeded, (Unjoined)"));
    rig.run_for(1);
    let join = rig.last_join();
    assert_eq!((join.member_id.as_str(), join.group_instance_id.as_deref()), ("", Some("i-1")));
}

#[test]
fn close_commits_revokes_and_leaves() {
    let mut rig = Rig::stable(Java, &[]);
    rig.input(Input::Close);
    rig.run_for(600_000);
    assert_eq!(
        rig.story(),
        "(Closing), OffsetCommit, revoked [o0 o1 p0], leaving Closed, LeaveGroup, disconnect, \
         disconnect, (Closed)"
    );
    rig.input(Input::Subscribe(topics(&["refunds"])));
    assert_eq!(rig.story(), "");
}

#[test]
fn static_member_sends_no_leave_on_close() {
    let mut rig = Rig::stable(Java, &[STATIC]);
    rig.input(Input::Close);
    rig.run_for(100);
    assert!(rig.story().ends_with("leaving Closed, disconnect, disconnect, (Closed)"));
}

#[test]
fn close_during_a_join_loses_partitions_and_waits_behind_it() {
    let mut rig = Rig::stable(Java, &[COOPERATIVE]);
    rig.parked = vec![JOIN];
    rig.rebalance();
    rig.story();
    rig.input(Input::Close);
    rig.run_for(29_999);
    assert_eq!(rig.story(), "(Closing), lost [o0 o1 p0], leaving Closed, LeaveGroup");
    rig.run_for(1);
    assert!(rig.story().ends_with("(Closed)"));
}

#[test]
fn close_waits_for_a_stalled_application() {
    let mut rig = Rig::stable(Java, &[]);
    rig.stall_for(1_000);
    rig.input(Input::Close);
    rig.run_for(2_000);
    assert_eq!(rig.times(LEAVE), [1_101]);
}

#[test]
fn unsubscribing_leaves_and_subscribing_joins_anew() {
    let mut rig = Rig::stable(Java, &[]);
    rig.input(Input::Subscribe(Vec::new()));
    rig.run_for(60_000);
    assert_eq!(
        rig.story(),
        "(Revoking), revoked [o0 o1 p0], leaving Unsubscribed, LeaveGroup, (Unjoined)"
    );
    rig.input(Input::Subscribe(topics(&["orders", "payments"])));
    rig.run_for(100);
    assert_has(&rig.story(), "assigned [o0 o1 p0], (Stable)");
    assert_eq!(rig.last_join().member_id, "m2");
}

#[test]
fn leader_watches_the_whole_groups_topics() {
    let mut rig = Rig::new(config(Java, &[("metadata.max.age.ms", "20000")]));
    rig.broker.peers = Some(vec![peer("z", 3, |it| it.topics = topics(&["refunds"]))]);
    let mut rig = rig.settled();
    rig.run_for(30_000);
    assert_lacks(&rig.story(), "rejoining");
    rig.broker.topics.insert("refunds".into(), 2);
    rig.run_for(10_000);
    assert_has(&rig.story(), "rejoining PartitionsChanged");
    assert_eq!(rig.last_join().reason.unwrap(), "cached metadata has changed");
    rig.run_for(60_000);
    assert_lacks(&rig.story(), "rejoining");
}

#[test]
fn follower_does_not_rejoin_for_new_partitions() {
    let mut rig = Rig::stable(Java, &[]);
    rig.broker.topics.insert("orders".into(), 8);
    rig.run_for(301_000);
    assert_eq!(rig.gaps(ApiKey::METADATA), [300_001]);
    assert_lacks(&rig.story(), "rejoining");
}

#[test]
fn follower_rejoins_when_its_own_subscription_changes() {
    let mut rig = Rig::stable(Java, &[]);
    rig.input(Input::Subscribe(topics(&["orders", "payments", "orders"])));
    assert_eq!(rig.story(), "", "these are the same topics");
    rig.input(Input::Subscribe(topics(&["orders", "payments", "refunds"])));
    rig.run_for(100);
    assert_has(&rig.story(), "Metadata, rejoining SubscriptionChanged");
    assert_eq!(rig.last_join().reason.unwrap(), "subscription has changed");
}

#[test]
fn assignment_for_an_old_subscription_is_declined() {
    let mut rig = Rig::new(config(Java, &[]));
    rig.parked = vec![SYNC];
    rig.run_for(100);
    rig.input(Input::Subscribe(topics(&["orders"])));
    rig.parked.clear();
    rig.run_for(0);
    assert_lacks(&rig.story(), "assigned");
    assert_eq!(
        rig.last_join().reason.unwrap(),
        "received assignment does not match the current subscription"
    );
}
