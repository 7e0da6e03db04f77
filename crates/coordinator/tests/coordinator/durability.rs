//! What was acknowledged is there after a restart, and what was refused is not.

use std::collections::BTreeMap;

use groupscope_coordinator::{Record, ReplyToken, StoreError};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use crate::client::{TOPIC, TOPIC_ID, committed_topic, dynamic, fixed};
use crate::harness::Broker;

/// A new process, given the last record of each key: in key order without the tombstones, and in
/// reverse with them.
fn restarts(broker: &Broker) -> [Broker; 2] {
    let log = broker.log.iter().flat_map(|write| &write.records);
    let latest: BTreeMap<_, _> = log.map(|record| (record.key(), record.clone())).collect();
    [broker.compacted(), latest.into_values().rev().collect()].map(|records: Vec<Record>| {
        let json = serde_json::to_string(&records).unwrap();
        let mut restarted = Broker::new();
        restarted.now_ms = broker.now_ms + 3_600_000;
        restarted.load(serde_json::from_str(&json).unwrap());
        restarted
    })
}

#[test]
fn a_stable_group_carries_on_in_its_generation() {
    let both = &["range", "sticky"];
    let (mut broker, [a, b]) = Broker::stable([dynamic("a").offering(both), fixed("b")]);
    let mut b = b.restarted();
    broker.enter(&mut b);
    broker.commit(&a, 5);
    for mut restarted in restarts(&broker) {
        restarted.generation = 1;
        restarted.take_events();
        assert_eq!(restarted.offsets(), [5, -1]);
        for _ in 0..40 {
            restarted.pass(30_000);
            assert_eq!((restarted.heartbeat(&a), restarted.commit(&b, 6)), (0, 0));
        }
        let sync = restarted.sync(&b, &[]);
        assert_eq!(restarted.assignment(sync), b"b");
        assert_eq!(restarted.take_events(), []);
    }
}

#[test]
fn the_assignment_that_was_handed_out_is_the_one_stored_though_the_leader_sent_two() {
    let (mut broker, [a, b]) = Broker::completing([dynamic("a"), dynamic("b")]);
    broker.holds_writes = true;
    let [_, sync] = [broker.sync(&a, &[&a]), broker.sync(&a, &[&b])];
    while !broker.held_writes.is_empty() {
        broker.finish_write(Ok(()));
    }
    for mut restarted in restarts(&broker) {
        let again = restarted.send(5, a.sync(1, &[]));
        assert_eq!(restarted.assignment(again), broker.assignment(sync));
    }
}

#[test]
fn a_failed_first_commit_leaves_no_group() {
    let mut broker = Broker::new();
    broker.holds_writes = true;
    let commit = broker.send(9, dynamic("tool").commit(-1, 5));
    broker.finish_write(Err(StoreError::TooLarge));
    assert_eq!((broker.error(commit), broker.state().as_str()), (Some(-1), "Dead"));
}

proptest! {
    #![proptest_config(Config {
        cases: 100,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    })]

    #[test]
    fn the_offsets_are_those_of_the_acknowledged_requests_before_and_after_a_restart(
        steps in prop::collection::vec((0..9u8, 0..2usize), 0..40),
    ) {
        let (mut broker, mut sent) = (Broker::new(), Vec::new());
        broker.holds_writes = true;
        for (offset, (action, partition)) in (0..).zip(steps) {
            sent.extend(act(&mut broker, action, partition, offset));
            prop_assert_eq!(broker.offsets(), acknowledged(&broker, &sent));
        }
        for mut restarted in restarts(&broker) {
            prop_assert_eq!(restarted.offsets(), acknowledged(&broker, &sent));
        }
    }
}

/// A request, with what its success sets each partition's offset to.
type Sent = (ReplyToken, [Option<i64>; 2]);

fn act(broker: &mut Broker, action: u8, partition: usize, offset: i64) -> Option<Sent> {
    let (tool, partitions) = (dynamic("tool"), [partition as i32]);
    let only = |offset| [0, 1].map(|index| (index == partition).then_some(offset));
    match action {
        0..=2 => {
            let mut commit = tool.commit(-1, offset);
            commit.topics = vec![committed_topic(TOPIC, TOPIC_ID, &partitions, offset)];
            return Some((broker.send(9, commit), only(offset)));
        }
        3 => return Some((broker.send(0, tool.delete_offsets(&[(TOPIC, &partitions)])), only(-1))),
        4 => return Some((broker.send(2, tool.delete_group()), [Some(-1); 2])),
        _ if broker.held_writes.is_empty() => {}
        5 => broker.finish_write(Err(StoreError::NotLeader)),
        _ => broker.finish_write(Ok(())),
    }
    None
}

fn acknowledged(broker: &Broker, sent: &[Sent]) -> [i64; 2] {
    let succeeded = || sent.iter().rev().filter(|(token, _)| broker.error(*token) == Some(0));
    [0, 1].map(|partition| succeeded().find_map(|(_, sets)| sets[partition]).unwrap_or(-1))
}
