//! The store against what Apache Kafka did with the same batches.

use groupscope_store::{Seek, Store, TestDisk};
use groupscope_wire::ErrorCode;
use serde::Deserialize;

use crate::support::*;

/// Where we refuse, and Kafka accepts or has no code for the case.
fn own_answer(name: &str, kafkas: ErrorCode) -> ErrorCode {
    match name {
        "three bytes after the batch" | "half a batch after the batch" | "offsets out of order" => {
            ErrorCode::INVALID_RECORD
        }
        "length of 30" => ErrorCode::CORRUPT_MESSAGE,
        _ if kafkas == ErrorCode::UNKNOWN_SERVER_ERROR => ErrorCode::INVALID_RECORD,
        _ => kafkas,
    }
}

#[test]
fn real_clients_batches_are_stored_as_sent_and_searched_as_kafka_does() {
    for store in both_kinds() {
        for (number, client) in (1..).zip(ClientBatch::all()) {
            let (partition, name, bytes) =
                (create(&store, number, 1), &client.name, client.bytes());
            assert_eq!(checked(&bytes).is_zstd(), name.ends_with("zstd"), "{name}");
            let offsets = append(&store, partition, &bytes).unwrap().base_offset
                ..store.bounds(partition).unwrap().end;
            assert_eq!(offsets, 0..6, "{name}");
            let fetched = store.read(partition, 2, 0, true).unwrap();
            assert_eq!(
                (fetched.bytes, fetched.has_zstd),
                (bytes, name.ends_with("zstd")),
                "{name}"
            );
            for &(at, offset, timestamp) in &client.seeks {
                let seek = if at == -3 { Seek::MaxTimestamp } else { Seek::AtOrAfter(at) };
                let found = store.find_time(partition, seek).unwrap();
                assert_eq!(
                    found.map_or((-1, -1), |found| (found.offset, found.timestamp)),
                    (offset, timestamp),
                    "{name} {seek:?}"
                );
            }
        }
    }
}

#[test]
fn odd_batches_get_kafkas_answers() {
    #[derive(Deserialize)]
    struct Case {
        name: String,
        error: i16,
        sent: String,
        stored_after_offset: Option<String>,
    }
    let store = Store::in_memory(u64::MAX);
    let partition = create(&store, 1, 1);
    for Case { name, error, sent, stored_after_offset } in rows("crafted.jsonl") {
        let result = append(&store, partition, &hex::decode(sent).unwrap());
        assert_eq!(code(result.clone()), own_answer(&name, ErrorCode(error)), "{name}: {result:?}");
        if let Ok(appended) = result {
            let stored = store.read(partition, appended.base_offset, 0, true).unwrap().bytes;
            assert_eq!(Some(hex::encode(&stored[8..])), stored_after_offset, "{name}");
        }
    }
}

#[derive(Deserialize)]
struct Script {
    name: String,
    steps: Vec<(Sent, (i16, i64))>,
}

/// A producer id, an epoch, a first sequence number and a count.
type Sent = (i64, i16, i32, usize);

fn play(script: &Script, mut store: Store, mut before_step: impl FnMut(Store) -> Store) {
    let partition = create(&store, 1, 1);
    for (step, &((id, epoch, sequence, count), kafkas)) in script.steps.iter().enumerate() {
        store = before_step(store);
        let result =
            append(&store, partition, &batch((id, epoch, sequence), &vec![0; count], b"value"));
        let ours = result
            .map_or_else(|refusal| (refusal.code.0, -1), |appended| (0, appended.base_offset));
        assert_eq!(ours, kafkas, "{}, step {step}", script.name);
    }
}

#[test]
fn sequences_get_kafkas_answers() {
    for script in rows("sequences.jsonl") {
        both_kinds().into_iter().for_each(|store| play(&script, store, |store| store));
    }
}

#[test]
fn sequences_get_the_same_answers_with_a_power_cut_before_each() {
    for script in rows("sequences.jsonl") {
        let (mut disk, mut seed) = (TestDisk::new(), 0);
        play(&script, Store::on_test_disk(&disk).unwrap(), |_| {
            (disk, seed) = (disk.power_cut(seed), seed + 1);
            Store::on_test_disk(&disk).unwrap()
        });
    }
}
