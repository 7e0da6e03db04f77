//! Acknowledgements against a disk that loses whatever was not synced, or that fills up.

use groupscope_store::{Store, Syncs, TestDisk};
use groupscope_testkit::records::{Sequence, batch, sequenced_batch};
use groupscope_testkit::{Workload, ask};
use groupscope_trace::file::Saved;
use groupscope_trace::{Analysis, GroupId, Summary};
use groupscope_wire::ErrorCode;
use groupscope_wire::broker::{CreatableTopic, CreateTopicsRequest, DeleteTopicsRequest};
use serde_json::json;

use super::{Running, SITE, assert_has, options};
use crate::Options;

#[test]
fn a_hundred_power_cuts_lose_nothing_that_was_acknowledged() {
    let vouched_for = survive_power_cuts(Syncs::Work).unwrap();
    assert!(vouched_for >= 1400, "{vouched_for}");
}

#[test]
fn the_power_cuts_would_catch_a_missing_sync() {
    let loss = survive_power_cuts(Syncs::Lie).unwrap_err();
    assert!(loss.contains("acknowledged") || loss.contains("damaged"), "{loss}");
}

#[test]
fn a_full_disk_fails_writes_until_there_is_room() {
    let disk = TestDisk::new();
    let server = start_on(&disk).unwrap();
    let mut member = server.member("a");
    member.settle_alone();
    member.client.produce("t", 0, batch(&["before"])).unwrap();
    assert_eq!(member.commit(1).unwrap(), ErrorCode::NONE);

    disk.set_capacity(Some(0));
    let refused = member.client.produce("t", 0, batch(&[&"x".repeat(900_000)])).unwrap();
    assert_eq!((refused.error_code, refused.base_offset), (ErrorCode::KAFKA_STORAGE_ERROR, -1));
    assert_eq!(member.commit(2).unwrap(), ErrorCode::NOT_COORDINATOR);
    assert!(member.client.describe_topic("new", true).error_code.is_error());
    assert_has(&server.next_warning(), "space");
    assert_eq!(
        (member.client.read_from("t", 0, 0), member.committed()),
        (vec!["before".into()], 1)
    );

    disk.set_capacity(None);
    assert_eq!(member.client.produce("t", 0, batch(&["after"])).unwrap().base_offset, 1);
    assert_eq!(member.commit(2).unwrap(), ErrorCode::NONE);
}

/// librdkafka takes a later batch's success to mean that the earlier ones were stored too.
#[test]
fn a_batch_in_flight_never_overtakes_one_that_was_refused() {
    let disk = TestDisk::new();
    let server = start_on(&disk).unwrap();
    let mut client = server.client();
    let fill_disk = || disk.set_capacity(Some(0));
    let inject = || drop(server.post("/api/faults", json!({"api": "Produce", "error": 19})));
    for (partition, refuse_next) in [(0, &fill_disk as &dyn Fn()), (1, &inject)] {
        let mut send = |sequence: i32| {
            let batch = sequenced_batch(&[&sequence.to_string()], Sequence(7, 0, sequence));
            client.produce("t", partition, batch).unwrap().error_code
        };
        refuse_next();
        assert!(send(0).is_error());
        disk.set_capacity(None);
        assert_eq!([send(1), send(2)], [ErrorCode::OUT_OF_ORDER_SEQUENCE_NUMBER; 2]);
        assert_eq!([send(0), send(1), send(2)], [ErrorCode::NONE; 3]);
        assert_eq!(client.read_from("t", partition, 0), ["0", "1", "2"]);
    }
}

#[test]
fn the_writes_of_one_admin_request_share_syncs() {
    let disk = TestDisk::new();
    let server = start_on(&disk).unwrap();
    let topic_names: Vec<_> = (0..300).map(|number| format!("topic-{number}")).collect();
    let topic = |name: &String| CreatableTopic {
        name: name.clone(),
        num_partitions: 1,
        replication_factor: 1,
        ..Default::default()
    };
    let create = CreateTopicsRequest {
        topics: topic_names.iter().map(topic).collect(),
        ..Default::default()
    };
    let before = disk.sync_count();
    ask!(server.client(), broker CreateTopics 4, create).unwrap();
    let delete = DeleteTopicsRequest { topic_names, ..Default::default() };
    let deleted = ask!(server.client(), broker DeleteTopics 4, delete).unwrap().responses;
    assert_eq!(deleted.iter().filter(|it| !it.error_code.is_error()).count(), 300);
    assert!(disk.sync_count() - before < 300, "{} syncs", disk.sync_count() - before);
}

#[test]
fn after_a_restart_the_trace_knows_who_owns_what() {
    let disk = TestDisk::new();
    let server = start_on(&disk).unwrap();
    server.pair();
    server.stop();
    let saved = Saved::read(&start_on(&disk).unwrap().get("/api/trace?group=g").body).unwrap();
    let summary = Summary::new(&saved.trace, &Analysis::new(&saved.trace, GroupId(0)));
    let assignment = serde_json::to_value(summary.assignment).unwrap();
    assert_eq!(assignment, json!({"a": {"t": [0]}, "b": {"t": [1]}}));
}

#[test]
fn a_restart_grows_a_topic_but_never_shrinks_it() {
    let disk = TestDisk::new();
    for (spec, partitions) in [("t:2", 2), ("t:5", 5), ("t:3", 5), ("t", 5)] {
        let options = Options { topics: vec![spec.parse().unwrap()], ..options(&[]) };
        let server =
            Running::try_start(SITE, Store::on_test_disk(&disk).unwrap(), options).unwrap();
        assert_eq!(server.client().describe_topic("t", false).partitions.len(), partitions);
        server.stop();
    }
}

fn survive_power_cuts(syncs: Syncs) -> Result<i64, String> {
    let mut disk = TestDisk::new();
    let mut server = start_on(&disk)?;
    let mut workload = Workload::begin(server.address(1));
    for round in 0..100 {
        disk.set_syncs(syncs);
        let (address, mut survivor) = (server.address(1).to_owned(), None);
        workload.run_into(&address, 4 + round as usize % 23, || {
            survivor = Some(disk.power_cut(round));
            server.stop();
        });
        disk = survivor.unwrap();
        server = start_on(&disk)?;
        workload.check(server.address(1)).map_err(|loss| format!("round {round}: {loss}"))?;
    }
    workload.check_all(server.address(1))
}

fn start_on(disk: &TestDisk) -> Result<Running, String> {
    let mut options = options(&[]);
    options.topics.push(Workload::TOPIC_SPEC.parse().unwrap());
    let store = Store::on_test_disk(disk).map_err(|cause| cause.to_string())?;
    Ok(Running::try_start(SITE, store, options).unwrap())
}
