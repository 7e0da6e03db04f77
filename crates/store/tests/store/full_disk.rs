//! Writes that the disk refuses.

use std::sync::atomic::{AtomicBool, Ordering};

use fastrand::Rng;
use groupscope_store::{PartitionId, Store, Syncs, TestDisk};
use groupscope_wire::ErrorCode;

use crate::support::*;

const STORAGE_ERROR: ErrorCode = ErrorCode::KAFKA_STORAGE_ERROR;

/// Holds one batch of producer 9, and one commit.
fn stocked() -> (TestDisk, Store, PartitionId) {
    let disk = TestDisk::new();
    let store = Store::on_test_disk(&disk).unwrap();
    let partition = create(&store, 1, 1);
    append(&store, partition, &numbered(0)).unwrap();
    wait(|done| store.write_group_records(vec![commit("a", 0, Some(1))], done)).unwrap();
    (disk, store, partition)
}

fn numbered(sequence: i32) -> Vec<u8> {
    batch((9, 0, sequence), &[0], &[sequence as u8; 5000])
}

fn log_of(batches: i32) -> Vec<u8> {
    (0..batches).flat_map(|number| placed(&numbered(number), number.into())).collect()
}

#[track_caller]
fn assert_holds(store: &Store, batches: i32) {
    assert_eq!(store.topics(), [topic(1, 1)]);
    assert_eq!(store.bounds(partition(1, 0)).unwrap().end, i64::from(batches));
    assert!(read_all(store, partition(1, 0)) == log_of(batches));
    assert_eq!(wait(|done| store.load_group_records(done)).unwrap(), [commit("a", 0, Some(1))]);
}

#[test]
fn every_kind_of_write_is_refused_and_changes_nothing() {
    let (disk, store, partition) = stocked();
    disk.set_capacity(Some(0));
    let refusal = append(&store, partition, &numbered(1)).unwrap_err();
    assert_eq!(
        refusal.to_string(),
        "56 KAFKA_STORAGE_ERROR: The data directory failed: no storage space."
    );
    let codes = [
        code(append(&store, partition, &numbered(1))),
        code(wait(|done| store.create_topic(topic(2, 1), done))),
        code(wait(|done| store.grow_topic(partition.topic, 2, done))),
        code(wait(|done| store.delete_topic(partition.topic, done))),
        code(wait(|done| store.delete_records(partition, 1, done))),
        code(wait(|done| store.new_producer_id(done))),
        code(wait(|done| store.write_group_records(vec![commit("a", 0, None)], done))),
    ];
    assert_eq!(codes, [STORAGE_ERROR; 7]);
    assert_holds(&store, 1);

    disk.set_capacity(None);
    assert_eq!(append(&store, partition, &numbered(1)).unwrap().base_offset, 1);
    assert_holds(&store, 2);
    assert_holds(&Store::on_test_disk(&disk.power_cut(0)).unwrap(), 2);
}

#[test]
fn a_retry_in_the_same_commit_as_its_original_fails_with_it() {
    let (disk, store, partition) = stocked();
    let hold = hold_writer(&store);
    disk.set_capacity(Some(0));
    let answers = [1, 1]
        .map(|sequence| begin(|done| store.append(partition, checked(&numbered(sequence)), done)));
    drop(hold);
    assert_eq!(
        answers.map(|answer| code(answer.recv_timeout(PATIENCE).unwrap())),
        [STORAGE_ERROR; 2]
    );
}

#[test]
fn a_disk_that_fills_at_any_point_keeps_exactly_what_was_acknowledged() {
    for seed in 0..25 {
        let (disk, store, partition) = stocked();
        disk.set_capacity(Some(Rng::with_seed(seed).u64(30_000..250_000)));
        let held = (1..100)
            .find(|sequence| append(&store, partition, &numbered(*sequence)).is_err())
            .unwrap();
        assert_holds(&store, held);

        // The disk is still full when the server starts again.
        let disk = disk.power_cut(seed);
        let store = Store::on_test_disk(&disk).unwrap();
        assert_holds(&store, held);
        disk.set_capacity(None);
        append(&store, partition, &numbered(held)).unwrap();
        assert_holds(&store, held + 1);
    }
}

#[test]
fn a_write_whose_sync_failed_is_stored_by_its_retry() {
    // The sync that fails is a commit's at some sizes, and at others the one that grows the file.
    for held in 1..12 {
        let (disk, store, partition) = stocked();
        for sequence in 1..held {
            append(&store, partition, &numbered(sequence)).unwrap();
        }
        disk.set_syncs(Syncs::Fail);
        assert_eq!(code(append(&store, partition, &numbered(held))), STORAGE_ERROR);
        assert_holds(&store, held);
        disk.set_syncs(Syncs::Work);
        append(&store, partition, &numbered(held)).unwrap();
        assert_holds(&Store::on_test_disk(&disk.power_cut(held as u64)).unwrap(), held + 1);
    }
}

#[test]
fn deleting_records_makes_room_for_more() {
    let (disk, store, partition) = stocked();
    disk.set_capacity(Some(400_000));
    for sequence in 1..200 {
        append(&store, partition, &numbered(sequence)).unwrap();
        wait(|done| store.delete_records(partition, sequence.into(), done)).unwrap();
    }
}

#[test]
fn readers_never_notice_the_disk_filling_and_emptying() {
    let (disk, store, partition) = stocked();
    let (is_writing, whole_log) = (AtomicBool::new(true), log_of(30));
    let codes: Vec<_> = std::thread::scope(|scope| {
        scope.spawn(|| {
            while is_writing.load(Ordering::Relaxed) {
                let fetched = store.read(partition, 0, usize::MAX, false).unwrap();
                assert!(
                    fetched.bytes
                        == whole_log[..fetched.bounds.end as usize * whole_log.len() / 30]
                );
            }
        });
        let append_at = |capacity, sequence| {
            disk.set_capacity(capacity);
            code(append(&store, partition, &numbered(sequence)))
        };
        let codes = (1..30)
            .map(|sequence| [append_at(Some(0), sequence), append_at(None, sequence)])
            .collect();
        is_writing.store(false, Ordering::Relaxed);
        codes
    });
    assert_eq!(codes, [[STORAGE_ERROR, ErrorCode::NONE]; 29]);
}
