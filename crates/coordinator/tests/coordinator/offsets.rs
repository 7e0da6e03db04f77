//! OffsetCommit and OffsetFetch.

use groupscope_coordinator::StoreError;
use groupscope_wire::Uuid;
use groupscope_wire::messages::{
    OffsetCommitRequest, OffsetFetchRequest, OffsetFetchResponseTopic,
};

use crate::client::{Client, TOPIC, TOPIC_ID, committed_topic, dynamic, fixed, wanted_topic};
use crate::harness::Broker;

const ABSENT_ID: Uuid = Uuid([9; 16]);

/// For each topic of the reply, its partitions with their error codes.
fn codes(broker: &mut Broker, version: i16, request: OffsetCommitRequest) -> Vec<Vec<(i32, i16)>> {
    let topics = body!(OffsetCommit, broker.call(version, request)).topics.into_iter();
    topics
        .map(|t| t.partitions.iter().map(|p| (p.partition_index, p.error_code.0)).collect())
        .collect()
}

fn fetched(
    broker: &mut Broker,
    version: i16,
    request: OffsetFetchRequest,
) -> Vec<OffsetFetchResponseTopic> {
    let mut reply = body!(OffsetFetch, broker.call(version, request));
    if version < 8 { reply.topics } else { reply.groups.remove(0).topics }
}

#[test]
fn a_negative_generation_creates_an_empty_group_and_commits() {
    let mut broker = Broker::new();
    assert_eq!(broker.code(9, dynamic("tool").commit(-1, 5)), 0);
    broker.reload();
    assert_eq!((broker.state().as_str(), broker.offsets()), ("Empty", vec![5, -1]));
}

#[test]
fn a_generation_for_an_unknown_group_is_22_and_from_version_9_is_69() {
    let mut broker = Broker::new();
    let codes = [1, 8, 9, 10].map(|version| broker.code(version, dynamic("a").commit(0, 5)));
    assert_eq!((codes, broker.state().as_str()), ([22, 22, 69, 69], "Dead"));
}

#[test]
fn an_empty_group_takes_a_negative_generation_from_anyone_and_no_other() {
    let (mut broker, [a]) = Broker::stable([dynamic("a")]);
    broker.leave(&a);
    assert_eq!((broker.code(9, a.commit(-1, 5)), broker.code(9, a.commit(2, 6))), (0, 25));
    assert_eq!(broker.offsets(), [5, -1]);
}

#[test]
fn a_commit_is_checked_for_a_sender_then_identity_then_generation_then_state() {
    let (mut broker, [a]) = Broker::completing([fixed("a")]);
    assert_eq!(broker.code(9, dynamic("tool").commit(-1, 5)), 25);
    assert_eq!(broker.code(9, dynamic("x").with_id("x").commit(9, 5)), 25);
    assert_eq!(broker.code(9, a.with_id("x").commit(9, 5)), 82);
    assert_eq!([9, -1].map(|generation| broker.code(9, a.commit(generation, 5))), [22; 2]);
    assert_eq!((broker.commit(&a, 5), broker.offsets()), (27, vec![-1, -1]));
}

#[test]
fn stable_and_preparing_groups_take_commits_which_renew_the_session() {
    let (stable, [a]) = Broker::stable([Client { rebalance_ms: 200_000, ..dynamic("a") }]);
    let mut preparing = stable.clone();
    preparing.enter(&mut dynamic("b"));
    for mut broker in [stable, preparing] {
        broker.pass(40_000);
        assert_eq!((broker.commit(&a, 5), broker.offsets()), (0, vec![5, -1]));
        assert_eq!(broker.jump(), 45_000);
    }
}

#[test]
fn neither_ownership_nor_forward_movement_is_checked() {
    let (mut broker, [a, b]) = Broker::stable([dynamic("a"), dynamic("b")]);
    assert_eq!((broker.commit(&a, 100), broker.commit(&b, 3)), (0, 0));
    assert_eq!(broker.offsets(), [3, -1]);
}

#[test]
fn metadata_over_4096_characters_fails_its_partition_alone() {
    let mut broker = Broker::new();
    let mut topic = committed_topic(TOPIC, TOPIC_ID, &[0, 1], 5);
    topic.partitions[0].committed_metadata = Some("e".repeat(4_097));
    topic.partitions[1].committed_metadata = Some("é".repeat(4_096));
    let request = OffsetCommitRequest { topics: vec![topic], ..dynamic("tool").commit(-1, 0) };
    assert_eq!(codes(&mut broker, 9, request), [[(0, 12), (1, 0)]]);
    assert_eq!(broker.offsets(), [-1, 5]);
}

#[test]
fn a_missing_offset_is_minus_one_without_an_error() {
    let request = dynamic("tool").fetch_of(Some(vec![wanted_topic("absent", ABSENT_ID)]));
    let missing = fetched(&mut Broker::new(), 9, request).remove(0).partitions.remove(0);
    assert_eq!((missing.committed_offset, missing.committed_leader_epoch), (-1, -1));
    assert_eq!((missing.metadata.as_deref(), missing.error_code.0), (Some(""), 0));
}

#[test]
fn what_any_version_commits_every_version_fetches() {
    let (mut broker, tool) = (Broker::new(), dynamic("tool"));
    for commit_version in 0..=10 {
        let mut request = tool.commit(-1, commit_version.into());
        request.topics[0].partitions[0].committed_leader_epoch = 3;
        request.topics[0].partitions[0].committed_metadata = Some("note".to_owned());
        assert_eq!(broker.code(commit_version, request), 0);
        for version in 0..=10 {
            let got = fetched(&mut broker, version, tool.fetch()).remove(0).partitions.remove(0);
            let epoch = if commit_version >= 6 && version >= 5 { 3 } else { -1 };
            assert_eq!(
                (got.committed_offset, got.committed_leader_epoch),
                (commit_version.into(), epoch)
            );
            assert_eq!(got.metadata.as_deref(), Some("note"));
        }
    }
}

#[test]
fn partitions_that_do_not_exist_fail_first_and_keep_their_own_error() {
    let topics = vec![
        committed_topic(TOPIC, TOPIC_ID, &[0, 5], 1),
        committed_topic("absent", ABSENT_ID, &[0], 1),
    ];
    let from = |generation| OffsetCommitRequest {
        topics: topics.clone(),
        ..dynamic("a").commit(generation, 0)
    };
    let mut broker = Broker::new();
    assert_eq!(codes(&mut broker, 9, from(1)), [vec![(5, 3), (0, 69)], vec![(0, 3)]]);
    assert_eq!(codes(&mut broker, 10, from(-1)), [vec![(5, 3), (0, 0)], vec![(0, 100)]]);
}

#[test]
fn a_commit_of_nothing_that_exists_creates_no_group() {
    let mut broker = Broker::new();
    let topics = vec![committed_topic("absent", ABSENT_ID, &[0], 1)];
    assert_eq!(broker.code(9, OffsetCommitRequest { topics, ..dynamic("tool").commit(-1, 0) }), 3);
    assert_eq!(broker.state(), "Dead");
}

#[test]
fn version_10_fetches_by_topic_id_and_puts_unknown_ids_last() {
    let wanted = vec![wanted_topic("", ABSENT_ID), wanted_topic("", TOPIC_ID)];
    let topics = fetched(&mut Broker::new(), 10, dynamic("tool").fetch_of(Some(wanted)));
    let topics: Vec<_> =
        topics.iter().map(|t| (t.topic_id, t.partitions[0].error_code.0)).collect();
    assert_eq!(topics, [(TOPIC_ID, 0), (ABSENT_ID, 100)]);
}

#[test]
fn null_topics_fetch_all_that_was_committed_even_for_the_empty_group_id() {
    let (mut broker, tool) = (Broker::new(), Client { group: "", ..dynamic("tool") });
    assert_eq!(fetched(&mut broker, 2, tool.fetch_of(None)), []);
    assert_eq!(broker.code(8, tool.commit(-1, 5)), 0);
    for (version, name, id) in [(2, TOPIC, Uuid::default()), (10, "", TOPIC_ID)] {
        let all = fetched(&mut broker, version, tool.fetch_of(None));
        let all: Vec<_> = all.iter().map(|t| (&*t.name, t.topic_id, t.partitions.len())).collect();
        assert_eq!(all, [(name, id, 1)]);
    }
}

#[test]
fn each_group_of_a_batched_fetch_has_its_own_error() {
    let mut broker = Broker::new();
    broker.resign();
    let mut request = dynamic("tool").fetch();
    request.groups.extend(Client { group: "checkout", ..dynamic("tool") }.fetch().groups);
    let groups = body!(OffsetFetch, broker.call(8, request)).groups;
    let groups: Vec<_> = groups.iter().map(|g| (g.error_code.0, g.topics.len())).collect();
    assert_eq!(groups, [(16, 0), (0, 1)]);
}

#[test]
fn a_commit_shows_once_stored_and_a_stable_fetch_waits_for_it() {
    for (outcome, code, offset) in [(Ok(()), 0, 5), (Err(StoreError::Unavailable), 15, -1)] {
        let (mut broker, [a]) = Broker::stable([dynamic("a")]);
        broker.holds_writes = true;
        let commit = broker.send(9, a.commit(1, 5));
        let fetch = broker.send(7, OffsetFetchRequest { require_stable: true, ..a.fetch() });
        assert_eq!((broker.offsets(), broker.unanswered_count()), (vec![-1, -1], 2));
        broker.finish_write(outcome);
        let fetched = body!(OffsetFetch, broker.reply(fetch)).topics[0].partitions.remove(0);
        assert_eq!((broker.error(commit), fetched.committed_offset), (Some(code), offset));
    }
}
