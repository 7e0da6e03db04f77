//! Directories that earlier versions wrote must always open.

use std::path::Path;

use groupscope_coordinator::Record;
use groupscope_store::{Bounds, Found, Seek, Store, Topic};
use serde_json::{Value, json};

use crate::support::*;

/// The last producer id that the fixture gave out.
const FIXTURE_PRODUCER_ID: i64 = 1_798_210_276_126_531;

#[test]
fn format_1_opens_whole() {
    let dir = tempfile::tempdir().unwrap();
    std::fs::copy(fixture("format-1/groupscope.db"), dir.path().join("groupscope.db")).unwrap();
    let store = Store::open(dir.path()).unwrap();
    assert_holds_sample(&store);
    assert_eq!(wait(|done| store.new_producer_id(done)), Ok(FIXTURE_PRODUCER_ID + 1));

    // A retry finds its original, and the producer carries on.
    assert_eq!(append(&store, partition(2, 0), &idempotent(0)).unwrap().base_offset, 0);
    assert_eq!(append(&store, partition(2, 0), &idempotent(4)).unwrap().base_offset, 4);

    // Today's keys find the stored records.
    let tombstones = group_records().into_iter().map(|mut record| {
        record.as_object_mut().unwrap().values_mut().for_each(|entry| entry["value"] = Value::Null);
        serde_json::from_value(record).unwrap()
    });
    wait(|done| store.write_group_records(tombstones.collect(), done)).unwrap();
    assert_eq!(wait(|done| store.load_group_records(done)), Ok(Vec::new()));
}

/// Also leaves the directory that a new format's fixture is copied from.
#[test]
fn todays_format_opens_whole() {
    let dir = Path::new(env!("CARGO_TARGET_TMPDIR")).join("store-sample");
    drop(std::fs::remove_dir_all(&dir));
    println!("producer id {}", write_sample(&Store::open(&dir).unwrap()));
    assert_holds_sample(&Store::open(&dir).unwrap());
}

/// Puts something in every table, and returns the producer id that it was given.
pub(crate) fn write_sample(store: &Store) -> i64 {
    let hold = hold_writer(store);
    for topic in topics() {
        store.create_topic(topic, drop);
    }
    for client in ClientBatch::all() {
        store.append(partition(1, 2), checked(&client.bytes()), drop);
    }
    store.delete_records(partition(1, 2), 8, drop);
    for sequence in [0, 2] {
        store.append(partition(2, 0), checked(&idempotent(sequence)), drop);
    }
    let records =
        group_records().into_iter().map(|record| serde_json::from_value::<Record>(record).unwrap());
    store.write_group_records(records.collect(), drop);
    let producer_id = begin(|done| store.new_producer_id(done));
    drop(hold);
    producer_id.recv_timeout(PATIENCE).unwrap().unwrap()
}

pub(crate) fn assert_holds_sample(store: &Store) {
    assert_eq!(store.topics(), topics());
    let bounds = [0, 1, 2].map(|index| store.bounds(partition(1, index)).unwrap());
    assert_eq!(bounds, [Bounds::default(), Bounds::default(), Bounds { start: 8, end: 90 }]);
    assert_eq!(
        read_all(store, partition(2, 0)),
        [placed(&idempotent(0), 0), placed(&idempotent(2), 2)].concat()
    );
    let latest = store.find_time(partition(2, 0), Seek::MaxTimestamp).unwrap();
    assert_eq!(latest, Some(Found { offset: 3, timestamp: 3 }));
    // Recording the clients again changes their bytes, so the checksum of each stands in for them.
    for offset in (12..=90).step_by(6) {
        let stored = store.read(partition(1, 2), offset - 1, 0, true).unwrap().bytes;
        assert_eq!(placed(&stored, offset - 6), stored);
        checked(&placed(&stored, 0));
    }
    let records = wait(|done| store.load_group_records(done)).unwrap();
    assert_eq!(
        without_nulls(serde_json::to_value(records).unwrap()),
        Value::Array(group_records())
    );
}

/// A record may gain an optional field within a format. The sample sets every field that it knows.
fn without_nulls(value: Value) -> Value {
    match value {
        Value::Array(items) => items.into_iter().map(without_nulls).collect(),
        Value::Object(fields) => {
            let set = fields.into_iter().filter(|(_, field)| !field.is_null());
            set.map(|(name, field)| (name, without_nulls(field))).collect()
        }
        other => other,
    }
}

fn topics() -> [Topic; 2] {
    [
        Topic { configs: [("retention.ms".to_owned(), "-1".to_owned())].into(), ..topic(1, 3) },
        topic(2, 1),
    ]
}

fn idempotent(sequence: i32) -> Vec<u8> {
    batch((9, 1, sequence), &[sequence.into(), i64::from(sequence) + 1], b"an acknowledged value")
}

fn group_records() -> Vec<Value> {
    let member = json!({
        "member_id": "app-1", "instance_id": "pod-0", "client_id": "app", "client_host": "/127.0.0.1",
        "session_timeout_ms": 45_000, "rebalance_timeout_ms": 300_000, "metadata": [0, 1], "assignment": [2, 3],
    });
    let group = json!({
        "generation": 4, "protocol_type": "consumer", "protocol": "range", "leader": "app-1", "state_since_ms": 5, "members": [member],
    });
    let offset = json!({
        "offset": 8, "leader_epoch": 0, "metadata": "é", "committed_ms": 6, "expires_ms": 7, "topic_id": topic(1, 3).id.0,
    });
    vec![
        json!({"group": {"group_id": "billing", "value": group}}),
        json!({"offset": {"group_id": "billing", "topic": "topic-1", "partition": 2, "value": offset}}),
    ]
}
