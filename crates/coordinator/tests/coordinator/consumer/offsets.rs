//! Offsets, and deleting the group.

use super::*;
use crate::client::{committed_topic, dynamic};

fn commit(broker: &mut Broker, version: i16, id: &str, epoch: i32, partitions: &[i32]) -> i16 {
    let topics = vec![committed_topic(TOPIC, TOPIC_ID, partitions, 7)];
    broker
        .code(version, OffsetCommitRequest { topics, ..dynamic("a").with_id(id).commit(epoch, 7) })
}

#[test]
fn an_older_epoch_commits_only_partitions_held_since_then() {
    let mut broker = Broker::with_a_and_b();
    assert_eq!(commit(&mut broker, 9, "a", 2, &[0, 1]), 113);
    assert_eq!(broker.offsets(), [-1, -1]);
    for (version, id, epoch, partition, code) in [
        (9, "a", 2, 0, 0),
        (10, "a", 2, 0, 0),
        (9, "a", 1, 0, 113),
        (9, "a", 4, 0, 113),
        (9, "b", 2, 1, 113),
        (9, "a", 3, 1, 0),
        (8, "a", 3, 0, 35),
        (9, "", -1, 0, 25),
    ] {
        assert_eq!(commit(&mut broker, version, id, epoch, &[partition]), code, "{id} {epoch}");
    }
}

#[test]
fn a_commit_renews_no_session_and_a_tool_commits_once_the_group_is_empty() {
    let mut broker = Broker::with_a(&[]);
    broker.pass(44_000);
    assert_eq!(commit(&mut broker, 9, "a", 2, &[0]), 0);
    assert_eq!(broker.jump(), 1_000);
    assert_eq!(commit(&mut broker, 2, "", -1, &[1]), 0);
    assert_eq!(broker.offsets(), [7, 7]);
}

#[test]
fn a_members_fetch_needs_its_exact_epoch() {
    let mut broker = Broker::with_a_and_b();
    for (id, epoch, code) in [
        (Some("a"), 3, 0),
        (Some("a"), 2, 113),
        (Some("c"), 3, 25),
        (Some(""), -1, 25),
        (None, -1, 0),
    ] {
        let mut fetch = dynamic("a").fetch();
        (fetch.groups[0].member_id, fetch.groups[0].member_epoch) = (id.map(str::to_owned), epoch);
        assert_eq!(body!(OffsetFetch, broker.call(9, fetch)).groups[0].error_code.0, code);
    }
}

#[test]
fn nothing_is_deleted_while_it_is_read() {
    let (mut broker, tool) = (Broker::with_a(&[]), dynamic("tool"));
    commit(&mut broker, 9, "a", 2, &[0, 1]);
    let codes = |broker: &mut Broker| {
        let deleted = body!(OffsetDelete, broker.call(0, tool.delete_offsets(&[(TOPIC, &[0])])));
        (deleted.topics[0].partitions[0].error_code.0, broker.code(2, tool.delete_group()))
    };
    assert_eq!(codes(&mut broker), (86, 68));
    broker.told(beat("a", -1));
    assert_eq!(codes(&mut broker), (0, 0));
    assert_eq!((broker.view(), broker.compacted()), (None, Vec::new()));
}

#[test]
fn an_offset_ages_from_its_commit_but_stays_while_its_topic_is_read() {
    let check = ("offsets.retention.check.interval.ms", "40000");
    let mut broker = Broker::with_a(&[("offsets.retention.minutes", "1"), check]);
    commit(&mut broker, 9, "a", 2, &[0]);
    for _ in 0..3 {
        broker.pass(39_999);
        broker.told(beat("a", 2));
    }
    assert_eq!(broker.offsets(), [7, -1]);
    broker.told(beat("a", -1));
    assert_eq!(broker.jump(), 3);
    assert_eq!((broker.view(), broker.compacted()), (None, Vec::new()));
}
