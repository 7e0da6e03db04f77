//! What is acknowledged outlives a power cut at any point of a commit.

use std::collections::BTreeSet;

use fastrand::Rng;
use groupscope_store::{Store, Syncs, TestDisk};
use groupscope_wire::ErrorCode;

use crate::support::*;

const CUTS_PER_SEED: usize = 5;

#[test]
fn nothing_acknowledged_is_lost_in_200_power_cuts() {
    let mut cuts_with_refusals = 0;
    for seed in 0..40 {
        cuts_with_refusals +=
            survive(seed, Syncs::Work).unwrap_or_else(|loss| panic!("seed {seed}: {loss}"));
    }
    assert!(cuts_with_refusals >= 150, "only {cuts_with_refusals} cuts fell among the writes");
}

#[test]
fn a_disk_whose_sync_lies_is_caught() {
    let losses: Vec<String> = (0..12).filter_map(|seed| survive(seed, Syncs::Lie).err()).collect();
    assert!(losses.len() >= 10, "{losses:?}");
    assert!(
        losses.iter().any(|loss| loss.starts_with("lost")),
        "the comparison never fired: {losses:?}"
    );
}

#[test]
fn a_power_cut_while_opening_or_closing_loses_nothing() {
    let bytes = plain(&[7; 9000]);
    for (operations, seed) in
        (0..30).flat_map(|operations| (0..3).map(move |seed| (operations, operations * 3 + seed)))
    {
        let disk = TestDisk::new();
        let store = Store::on_test_disk(&disk).unwrap();
        let partition = create(&store, 1, 1);
        append(&store, partition, &bytes).unwrap();
        let disk = disk.power_cut(seed);
        disk.fail_after(operations);
        drop(Store::on_test_disk(&disk));
        let store = Store::on_test_disk(&disk.power_cut(seed))
            .unwrap_or_else(|error| panic!("seed {seed}: {error}"));
        assert!(read_all(&store, partition) == placed(&bytes, 0), "seed {seed}");
    }
}

#[test]
fn queued_writes_share_one_sync() {
    let disk = TestDisk::new();
    let store = Store::on_test_disk(&disk).unwrap();
    let partition = create(&store, 1, 1);
    // A file that must grow costs a sync of its own.
    append(&store, partition, &plain(&vec![0; 600_000])).unwrap();

    let (hold, before) = (hold_writer(&store), disk.sync_count());
    let appends: Vec<_> = (0..200)
        .map(|_| begin(|done| store.append(partition, checked(&plain(b"value")), done)))
        .collect();
    let commits = (0..200).map(|index| {
        begin(|done| store.write_group_records(vec![commit("a", index, Some(1))], done))
    });
    let commits: Vec<_> = commits.collect();
    assert_eq!(store.bounds(partition).unwrap().end, 1, "a write is visible before it is durable");
    drop(hold);
    assert!(appends.iter().all(|answer| answer.recv_timeout(PATIENCE).unwrap().is_ok()));
    assert!(commits.iter().all(|answer| answer.recv_timeout(PATIENCE).unwrap().is_ok()));
    assert_eq!(disk.sync_count() - before, 1);
}

/// One idempotent producer, whose batch number N holds one record and is followed by a commit of N.
#[derive(Default)]
struct Client {
    sent: Vec<Vec<u8>>,
    appended: usize,
    committed: Option<usize>,
    producer_ids: BTreeSet<i64>,
}

/// Returns how many of the cuts made a write fail.
fn survive(seed: u64, syncs: Syncs) -> Result<usize, String> {
    let (random, mut client, mut cuts_with_refusals) =
        (&mut Rng::with_seed(seed), Client::default(), 0);
    let mut disk = TestDisk::new();
    let mut store = Store::on_test_disk(&disk).unwrap();
    create(&store, 1, 1);
    for _ in 0..CUTS_PER_SEED {
        disk.set_syncs(syncs);
        disk.fail_after(random.u64(..70));
        cuts_with_refusals += usize::from(!(0..8).all(|_| client.write_some(&store, random)));
        disk = disk.power_cut(random.u64(..));
        store = Store::on_test_disk(&disk).map_err(|error| error.to_string())?;
        client.check(&store)?;
    }
    Ok(cuts_with_refusals)
}

impl Client {
    /// Retries whatever was not acknowledged, and sends more, all in one commit. Returns whether that worked.
    fn write_some(&mut self, store: &Store, random: &mut Rng) -> bool {
        let hold = hold_writer(store);
        let answers: Vec<_> = (self.appended..self.appended + random.usize(1..5))
            .map(|number| {
                if number == self.sent.len() {
                    let size = if random.u8(..8) == 0 { 40_000 } else { random.usize(..3000) };
                    self.sent.push(batch((9, 0, number as i32), &[0], &vec![random.u8(1..); size]));
                }
                let appended =
                    begin(|done| store.append(partition(1, 0), checked(&self.sent[number]), done));
                (
                    number,
                    appended,
                    begin(|done| {
                        store.write_group_records(vec![commit("a", 0, Some(number as i64))], done)
                    }),
                )
            })
            .collect();
        let producer_id = begin(|done| store.new_producer_id(done));
        drop(hold);
        for (number, appended, committed) in answers {
            match appended.recv_timeout(PATIENCE).unwrap() {
                Ok(appended) => {
                    assert_eq!(appended.base_offset, number as i64);
                    self.appended = number + 1;
                }
                Err(refusal) => assert_eq!(refusal.code, ErrorCode::KAFKA_STORAGE_ERROR),
            }
            if committed.recv_timeout(PATIENCE).unwrap().is_ok() {
                self.committed = Some(number);
            }
        }
        let producer_id = producer_id.recv_timeout(PATIENCE).unwrap();
        producer_id
            .inspect(|id| {
                assert!(self.producer_ids.insert(*id), "producer id {id} was given twice")
            })
            .is_ok()
    }

    fn check(&self, store: &Store) -> Result<(), String> {
        let end = store.bounds(partition(1, 0)).ok_or("lost the topic")?.end as usize;
        if end < self.appended {
            return Err(format!("lost batches {end}..{}", self.appended));
        }
        let expected: Vec<u8> = (0..)
            .zip(&self.sent[..end])
            .flat_map(|(offset, bytes)| placed(bytes, offset))
            .collect();
        if read_all(store, partition(1, 0)) != expected {
            return Err("the log differs from what was sent".to_owned());
        }
        let records = wait(|done| store.load_group_records(done)).unwrap();
        let found =
            (0..self.sent.len()).find(|number| records == [commit("a", 0, Some(*number as i64))]);
        if found < self.committed {
            return Err(format!("lost the commit of {:?}", self.committed));
        }
        Ok(())
    }
}
