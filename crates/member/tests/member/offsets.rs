//! What a member commits. In the rig every partition gains a record each second.

use groupscope_member::Client::{Java, Librdkafka};

use crate::rig::*;

fn committed(rig: &Rig) -> Vec<i64> {
    let partitions = rig.last_commit().topics.into_iter().flat_map(|it| it.partitions);
    partitions.map(|it| it.committed_offset).collect()
}

#[test]
fn polling_member_commits_the_end_of_each_partition() {
    for client in [Java, Librdkafka] {
        let mut rig = Rig::stable(client, &[]);
        rig.run_for(10_000);
        assert_eq!(rig.gaps(COMMIT), [5_000]);
        assert_eq!(committed(&rig), [10, 10, 10]);
        assert_eq!(rig.last_commit().topics[0].partitions[0].committed_leader_epoch, 4);
    }
}

#[test]
fn java_commits_after_a_stall_only_what_it_read_before() {
    let mut rig = Rig::stable(Java, &[]);
    rig.run_for(2_000);
    rig.stall_for(20_000);
    rig.run_for(20_000);
    assert_eq!(rig.times(COMMIT), [22_100]);
    assert_eq!(committed(&rig), [2, 2, 2]);
}

#[test]
fn librdkafka_commits_in_a_stall_until_nothing_has_advanced() {
    let mut rig = Rig::stable(Librdkafka, &[]);
    rig.run_for(2_000);
    rig.stall_for(20_000);
    rig.run_for(24_000);
    assert_eq!(rig.times(COMMIT), [5_000, 25_000]);
}

#[test]
fn reading_starts_at_the_committed_offset() {
    let mut rig = Rig::new(config(Java, &[]));
    rig.broker.committed_offset = 77;
    rig.run_for(6_000);
    assert_eq!(committed(&rig), [77, 77, 77]);
}

#[test]
fn offset_reset_decides_whether_old_records_are_read() {
    for (reset, commits) in [("earliest", 1), ("latest", 0)] {
        let mut rig = Rig::new(config(Librdkafka, &[("auto.offset.reset", reset)]));
        rig.parked = vec![FETCH];
        rig.run_for(2_000);
        rig.parked.clear();
        rig.run_for(1);
        rig.stall_for(10_000);
        rig.run_for(9_000);
        assert_eq!(rig.sent(COMMIT).len(), commits, "{reset}");
    }
}

#[test]
fn missing_offset_without_a_reset_ends_java_but_not_librdkafka() {
    let mut rig = Rig::new(config(Java, &[("auto.offset.reset", "none")]));
    rig.run_for(100);
    assert_has(&rig.story(), "has no committed offset");

    let mut rig = Rig::stable(Librdkafka, &[("auto.offset.reset", "error")]);
    rig.run_for(7_000);
    assert_eq!(rig.story(), "Heartbeat, Heartbeat");
}

#[test]
fn nothing_is_committed_with_auto_commit_off() {
    for client in [Java, Librdkafka] {
        let mut rig = Rig::stable(client, &[NO_COMMITS]);
        rig.run_for(10_000);
        rig.rebalance();
        rig.input(groupscope_member::Input::Close);
        rig.run_for(100);
        let story = rig.story();
        assert_has(&story, "(Closed)");
        assert_lacks(&story, "OffsetCommit");
    }
}
