//! Gaining and losing an offsets partition.

use groupscope_coordinator::{Input, Record, StoreError};
use groupscope_wire::messages::ListGroupsRequest;

use crate::client::{Client, dynamic, fixed};
use crate::harness::Broker;

/// Of JoinGroup, SyncGroup, LeaveGroup, OffsetCommit, OffsetFetch v1, v2 and v8, DescribeGroups,
/// DeleteGroups and OffsetDelete.
fn errors(broker: &mut Broker, client: &Client) -> [i16; 10] {
    [
        broker.join_code(client),
        broker.code(5, client.sync(1, &[])),
        broker.leave(client),
        broker.commit(client, 1),
        broker.code(1, client.fetch()),
        broker.code(2, client.fetch()),
        broker.code(8, client.fetch()),
        broker.code(6, client.describe()),
        broker.code(2, client.delete_group()),
        broker.code(0, client.delete_offsets(&[("absent", &[0])])),
    ]
}

#[test]
fn a_loading_coordinator_answers_14_but_lets_heartbeats_pass() {
    let (mut broker, [a]) = Broker::stable([dynamic("a")]);
    broker.resign();
    broker.input(Input::Elected { partition: broker.partition() });
    assert_eq!(errors(&mut broker, &a), [14; 10]);
    assert_eq!(broker.code(5, ListGroupsRequest::default()), 14);
    assert_eq!((broker.heartbeat(&a), broker.heartbeat(&a.with_id("nobody"))), (0, 0));
}

#[test]
fn a_broker_that_resigned_answers_16_for_that_partition_alone() {
    let (mut broker, [a]) = Broker::stable([dynamic("a")]);
    broker.resign();
    assert_eq!(errors(&mut broker, &a), [16; 10]);
    assert_eq!((broker.heartbeat(&a), broker.deadline_ms), (16, None));
    assert_eq!(broker.join_code(&Client { group: "checkout", ..dynamic("b") }), 79);
}

#[test]
fn a_coordinator_that_has_shut_down_answers_15_before_any_other_check() {
    let (mut broker, [a]) = Broker::stable([dynamic("a")]);
    let parked = broker.enter(&mut dynamic("b"));
    broker.input(Input::ShutDown);
    assert_eq!((broker.error(parked), broker.deadline_ms), (Some(16), None));
    assert_eq!(errors(&mut broker, &a), [15; 10]);
    assert_eq!((broker.heartbeat(&a), broker.code(5, ListGroupsRequest::default())), (15, 15));
    assert_eq!(broker.join_code(&Client { group: "", ..dynamic("c") }), 15);
}

#[test]
fn resigning_answers_parked_joins_with_16() {
    let (mut broker, mut a) = (Broker::new(), dynamic("a"));
    let join = broker.enter(&mut a);
    broker.resign();
    assert_eq!((broker.error(join), broker.joined(join).member_id), (Some(16), a.id));
}

#[test]
fn resigning_answers_parked_syncs_with_16_and_ignores_their_write() {
    let (mut broker, [a, b]) = Broker::completing([dynamic("a"), dynamic("b")]);
    broker.holds_writes = true;
    let syncs = [broker.sync(&b, &[]), broker.sync(&a, &[&a, &b])];
    broker.resign();
    broker.finish_write(Ok(()));
    assert_eq!(syncs.map(|sync| broker.error(sync)), [Some(16); 2]);
}

#[test]
fn resigning_answers_what_waits_for_a_write_with_16() {
    let (mut broker, [a]) = Broker::stable([dynamic("a")]);
    broker.holds_writes = true;
    let waiting = [broker.send(9, a.commit(1, 5)), broker.send(5, a.leave(&[]))];
    assert_eq!(broker.unanswered_count(), 2);
    broker.resign();
    assert_eq!(waiting.map(|token| broker.error(token)), [Some(16); 2]);
}

#[test]
fn a_reloaded_group_is_stable_as_stored_and_forgets_a_half_finished_rebalance() {
    let (mut broker, [a, b]) = Broker::stable([dynamic("a"), fixed("b")]);
    broker.commit(&a, 42);
    let before = broker.describe();
    broker.enter(&mut dynamic("c"));
    broker.join(&a);
    broker.join(&b);
    assert_eq!((broker.state().as_str(), broker.generation), ("CompletingRebalance", 2));

    let json = serde_json::to_string(&broker.compacted()).unwrap();
    broker.load(serde_json::from_str(&json).unwrap());
    assert_eq!((broker.describe(), broker.offsets()), (before, vec![42, -1]));
    assert_eq!((broker.code(4, b.heartbeat(1)), broker.code(4, b.heartbeat(2))), (0, 22));
    assert_eq!(broker.join_now(&b).leader, a.id);
}

#[test]
fn a_reloaded_empty_group_keeps_its_generation() {
    let (mut broker, [a]) = Broker::stable([dynamic("a")]);
    broker.leave(&a);
    broker.reload();
    assert_eq!(broker.state(), "Empty");
    broker.gather([dynamic("b")]);
    assert_eq!(broker.generation, 3);
}

#[test]
fn reloaded_members_get_fresh_sessions() {
    let (mut broker, _) = Broker::stable([dynamic("a")]);
    broker.pass(44_000);
    broker.reload();
    assert_eq!((broker.jump(), broker.state().as_str()), (45_000, "Empty"));
}

#[test]
fn reloaded_members_keep_only_the_selected_protocol() {
    let (mut broker, _) = Broker::stable([dynamic("a").offering(&["range", "sticky"])]);
    let newcomer = dynamic("b").offering(&["sticky"]);
    assert_eq!(broker.join_code(&newcomer), 79);
    broker.reload();
    assert_eq!(broker.join_code(&newcomer), 23);
}

#[test]
fn a_group_loaded_over_the_size_limit_rebalances() {
    let (roomy, _) = Broker::stable([dynamic("a"), dynamic("b")]);
    let mut tight = Broker::with(&[("group.max.size", "1")]);
    tight.load(roomy.compacted());
    assert_eq!(tight.state(), "PreparingRebalance");
}

#[test]
fn the_whole_log_loads_like_the_compacted_one() {
    let (mut broker, [a]) = Broker::stable([dynamic("a")]);
    broker.commit(&a, 1);
    broker.leave(&a);
    broker.pass(8 * 24 * 3_600_000);
    let [b] = broker.form([dynamic("b")]);
    let log: Vec<Record> = broker.log.iter().flat_map(|write| write.records.clone()).collect();
    assert_eq!(log.iter().filter(|record| record.is_tombstone()).count(), 2);
    for records in [log, broker.compacted()] {
        broker.load(records);
        assert_eq!((broker.code(4, b.heartbeat(1)), broker.offsets()), (0, vec![-1, -1]));
    }
}

#[test]
fn a_load_that_ends_after_resigning_is_ignored() {
    let (mut broker, [a]) = Broker::stable([dynamic("a")]);
    broker.resign();
    broker.input(Input::Loaded { partition: broker.partition(), records: broker.compacted() });
    assert_eq!(broker.heartbeat(&a), 16);
}

#[test]
fn a_group_whose_first_record_is_not_stored_is_forgotten() {
    let mut broker = Broker::new();
    broker.holds_writes = true;
    let join = broker.enter(&mut fixed("a"));
    broker.finish_write(Err(StoreError::Unavailable));
    assert_eq!((broker.error(join), broker.state().as_str()), (Some(15), "Dead"));
}
