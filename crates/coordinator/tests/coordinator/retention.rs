//! Offsets expire, and a group with nothing left becomes Dead.

use groupscope_events::{GroupEvent, Millis};
use groupscope_wire::consumer::{Subscription, Versioned};
use groupscope_wire::messages::OffsetCommitRequest;

use crate::client::{Client, TOPIC, dynamic};
use crate::harness::Broker;

const MINUTE_MS: Millis = 60_000;
const WEEK_MS: Millis = 7 * 24 * 60 * MINUTE_MS;

#[test]
fn an_empty_group_without_offsets_dies_at_the_next_ten_minute_check() {
    let (mut broker, [a]) = Broker::stable([dynamic("a")]);
    broker.leave(&a);
    broker.jump();
    assert_eq!((broker.now_ms, broker.state().as_str()), (10 * MINUTE_MS, "Dead"));
    assert_eq!(broker.take_events().pop(), Some(GroupEvent::Deleted));
    assert_eq!((broker.compacted(), broker.deadline_ms), (vec![], None));
}

/// Kafka 4.4 drops a group as it dies, so no request meets the error that Dead would give.
#[test]
fn a_dead_group_answers_as_a_missing_one_and_starts_again_from_generation_1() {
    let (mut broker, [a]) = Broker::stable([dynamic("a")]);
    broker.pass(10 * MINUTE_MS);
    let codes = [broker.join_code(&a), broker.code(5, a.sync(1, &[])), broker.heartbeat(&a)];
    assert_eq!((codes, broker.commit(&a, 1)), ([25; 3], 69));
    broker.gather([a.restarted()]);
    assert_eq!(broker.generation, 1);
}

#[test]
fn offsets_keep_an_empty_group_for_a_week_from_when_it_emptied() {
    let (mut broker, [a]) = Broker::stable([Client { session_ms: 1_800_000, ..dynamic("a") }]);
    broker.commit(&a, 5);
    broker.pass(20 * MINUTE_MS - broker.now_ms);
    broker.leave(&a);
    broker.pass(10 * MINUTE_MS);
    broker.reload();
    broker.pass(WEEK_MS - 10 * MINUTE_MS - 1);
    assert_eq!((broker.state().as_str(), broker.offsets()), ("Empty", vec![5, -1]));
    broker.pass(1);
    assert_eq!((broker.state().as_str(), broker.offsets()), ("Dead", vec![-1, -1]));
}

#[test]
fn a_group_that_never_had_members_loses_each_offset_a_week_after_its_commit() {
    let mut broker = Broker::new();
    broker.code(9, dynamic("tool").commit(-1, 5));
    broker.pass(60 * MINUTE_MS);
    let mut later = dynamic("tool").commit(-1, 6);
    later.topics[0].partitions[0].partition_index = 1;
    broker.code(9, later);
    broker.pass(WEEK_MS - 60 * MINUTE_MS);
    assert_eq!(broker.offsets(), [-1, 6]);
}

#[test]
fn a_stable_consumer_group_loses_only_the_offsets_of_topics_that_nobody_reads() {
    let reading = |topic: &str| {
        let subscription = Subscription { topics: vec![topic.to_owned()], ..Default::default() };
        Versioned::new(0, subscription).encode().unwrap()
    };
    for (protocol_type, metadata, offset) in [
        ("consumer", reading("payments"), -1),
        ("consumer", reading(TOPIC), 5),
        ("consumer", b"unreadable".to_vec(), 5),
        ("connect", reading("payments"), 5),
    ] {
        let mut broker = Broker::with(&[("offsets.retention.minutes", "1")]);
        let a = Client { session_ms: 1_800_000, protocol_type, ..dynamic("a") };
        let [a] = broker.form([Client { metadata: Some(metadata), ..a }]);
        broker.commit(&a, 5);
        broker.pass(10 * MINUTE_MS);
        assert_eq!((broker.offsets()[0], broker.state().as_str()), (offset, "Stable"));
    }
}

#[test]
fn versions_2_to_4_choose_their_own_retention() {
    for (version, offset) in [(2, -1), (4, -1), (5, 5)] {
        let mut broker = Broker::new();
        let request = dynamic("tool").commit(-1, 5);
        broker.code(version, OffsetCommitRequest { retention_time_ms: 1_000, ..request });
        broker.jump();
        assert_eq!(broker.offsets()[0], offset);
    }
}

#[test]
fn a_group_is_kept_while_a_commit_is_being_stored() {
    let mut broker = Broker::new();
    broker.holds_writes = true;
    broker.send(9, dynamic("tool").commit(-1, 5));
    broker.jump();
    assert_eq!(broker.state(), "Empty");
}
