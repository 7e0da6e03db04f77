//! The Java client's reaction to each error.

use groupscope_member::Client::Java;
use groupscope_wire::{ApiKey, ErrorCode};

use crate::rig::*;

/// A cooperative member with partitions, just after that request was refused.
fn refused(api: ApiKey, code: i16) -> Rig {
    let mut rig = Rig::stable(Java, &[COOPERATIVE]);
    rig.refuse(api, code);
    if [JOIN, SYNC].contains(&api) {
        rig.refuse(HEARTBEAT, 27);
    }
    while !rig.broker.refusals.is_empty() {
        assert!(rig.now_ms < 6_000, "no {api} was sent");
        rig.run_for(1);
    }
    rig
}

#[test]
fn error_22_resets_the_generation_and_keeps_the_member_id() {
    for api in [HEARTBEAT, SYNC, COMMIT] {
        let mut rig = refused(api, 22);
        assert!(
            rig.story()
                .ends_with("rejoining 22, (Revoking), lost [o0 o1 p0], (Joining), JoinGroup")
        );
        assert_eq!(rig.last_join().member_id, "m1");
        assert_eq!(rig.last_subscription().generation_id, -1);
    }
}

#[test]
fn error_25_resets_both() {
    let reasons = [
        (HEARTBEAT, "encountered UNKNOWN_MEMBER_ID from HEARTBEAT response"),
        (COMMIT, "encountered UNKNOWN_MEMBER_ID from OFFSET_COMMIT response"),
        (JOIN, "rebalance failed due to UnknownMemberIdException"),
        (SYNC, "rebalance failed due to UnknownMemberIdException"),
    ];
    for (api, reason) in reasons {
        let mut rig = refused(api, 25);
        assert!(
            rig.story()
                .ends_with("rejoining 25, (Revoking), lost [o0 o1 p0], (Joining), JoinGroup")
        );
        assert_eq!(rig.last_join().member_id, "");
        assert_eq!(rig.last_join().reason.unwrap(), reason);
        assert_eq!(rig.last_subscription().generation_id, -1);
    }
}

#[test]
fn eager_member_with_a_reset_generation_loses_rather_than_revokes() {
    let mut rig = Rig::stable(Java, &[]);
    rig.refuse(HEARTBEAT, 22);
    rig.run_for(3_000);
    assert_has(&rig.story(), "Heartbeat, rejoining 22, (Revoking), lost [o0 o1 p0], (Joining)");
}

#[test]
fn error_79_rejoins_at_once_with_the_id() {
    let rig = Rig::stable(Java, &[]);
    assert_eq!(rig.gaps(JOIN), [1]);
    assert_eq!(rig.last_join().member_id, "m1");
}

#[test]
fn error_27_rejoins_at_once_and_keeps_partitions() {
    for api in [JOIN, SYNC] {
        let mut rig = refused(api, 27);
        assert_eq!(rig.last(JOIN).at_ms, rig.now_ms);
        assert_eq!(rig.last_subscription().owned_partitions, written("o0 o1 p0"));
        assert_eq!(rig.story().matches("OffsetCommit").count(), 1);
    }
}

#[test]
fn error_27_on_a_commit_rejoins() {
    let mut rig = refused(COMMIT, 27);
    rig.run_for(10);
    assert_eq!(
        rig.last_join().reason.unwrap(),
        "offset commit failed since group is already rebalancing"
    );
}

#[test]
fn error_14_repeats_the_join_after_a_backoff() {
    let mut rig = refused(JOIN, 14);
    let refused_ms = rig.now_ms;
    rig.run_for(1_000);
    assert_eq!(rig.last(JOIN).at_ms, refused_ms + 100);
    assert_lacks(&rig.story(), "FindCoordinator");
}

#[test]
fn errors_15_and_16_rediscover_and_carry_on() {
    for (api, code) in
        [HEARTBEAT, JOIN, SYNC, COMMIT].into_iter().flat_map(|api| [(api, 15), (api, 16)])
    {
        let mut rig = refused(api, code);
        rig.broker.coordinator = 3;
        rig.run_for(200);
        let story = rig.story();
        assert_has(&story, &format!("disconnect, lost coordinator {code}"));
        assert_has(&story, "FindCoordinator, found 3, ApiVersions");
        assert_lacks(&story, "lost [");
        assert_eq!(rig.last(api).broker, 3, "{api}");
    }
}

#[test]
fn error_82_is_fatal_everywhere() {
    for api in [HEARTBEAT, JOIN, SYNC, COMMIT] {
        let ending = format!(
            "failed: {api} failed with 82 FENCED_INSTANCE_ID, lost [o0 o1 p0], disconnect, \
             disconnect, (Closed)"
        );
        assert!(refused(api, 82).story().ends_with(&ending));
    }
}

#[test]
fn errors_23_24_26_30_and_81_are_fatal_on_join() {
    for code in [23, 24, 26, 30, 81] {
        let mut rig = refused(JOIN, code);
        rig.run_for(600_000);
        let story = rig.story();
        assert_has(&story, &format!("failed: JoinGroup failed with {}", ErrorCode(code)));
        assert!(story.ends_with("(Closed)"));
    }
}

#[test]
fn error_30_on_a_heartbeat_is_not_fatal() {
    let mut rig = refused(HEARTBEAT, 30);
    rig.story();
    rig.run_for(200);
    assert_eq!(rig.story(), "Heartbeat");
}

#[test]
fn commit_before_a_join_is_retried_until_it_passes() {
    let mut rig = Rig::stable(Java, &[]);
    rig.refuse(COMMIT, 14);
    rig.refuse(COMMIT, 14);
    rig.rebalance();
    rig.run_for(300);
    assert_has(&rig.story(), "OffsetCommit, OffsetCommit, OffsetCommit, revoked");
    assert_eq!(rig.gaps(COMMIT), [101, 101]);
}

#[test]
fn commit_that_cannot_pass_does_not_hold_up_the_join() {
    let mut rig = Rig::stable(Java, &[]);
    rig.refuse(COMMIT, 12);
    rig.rebalance();
    assert_has(&rig.story(), "(Revoking), OffsetCommit, revoked [o0 o1 p0], (Joining)");
}

#[test]
fn offset_fetch_is_retried() {
    for code in [14, 16, 88] {
        let mut rig = Rig::new(config(Java, &[]));
        rig.refuse(FETCH, code);
        rig.run_for(5_100);
        assert_eq!(rig.sent(FETCH).len(), 2);
        assert_eq!(rig.last_commit().topics.len(), 2);
    }
}
