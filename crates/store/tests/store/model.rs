//! Random use of both kinds of store, against plain vectors.

use std::collections::BTreeMap;

use fastrand::Rng;
use groupscope_store::{Appended, Bounds, Found, PartitionId, Refusal, Seek, Store, TestDisk};
use groupscope_wire::ErrorCode;

use crate::support::*;

const BATCH_OVERHEAD_BYTES: usize = 128;

#[test]
fn a_store_in_memory_matches_the_model() {
    (0..30).for_each(|seed| run(seed, Store::in_memory(u64::MAX), usize::MAX, |store| store));
}

#[test]
fn a_capped_store_matches_the_model() {
    (0..30).for_each(|seed| run(seed, Store::in_memory(2500), 2500, |store| store));
}

#[test]
fn a_store_on_disk_matches_the_model_across_restarts() {
    for seed in 0..6 {
        let disk = TestDisk::new();
        run(seed, Store::on_test_disk(&disk).unwrap(), usize::MAX, |store| {
            store.close();
            Store::on_test_disk(&disk).unwrap()
        });
    }
}

fn run(seed: u64, mut store: Store, cap: usize, restart: impl Fn(Store) -> Store) {
    println!("seed {seed}");
    let (random, mut model) = (&mut Rng::with_seed(seed), Model::default());
    for step in 0..250 {
        let (number, index) = (random.u128(1..=2), random.i32(0..3));
        let partition = partition(number, index);
        match random.u8(..40) {
            0..3 => {
                let count = random.i32(0..3);
                same(
                    wait(|done| store.create_topic(topic(number, count), done)),
                    model.create(number, count),
                );
            }
            3 => same(
                wait(|done| store.grow_topic(partition.topic, index + 1, done)),
                model.grow(number, index + 1),
            ),
            4 if random.bool() => {
                same(wait(|done| store.delete_topic(partition.topic, done)), model.delete(number))
            }
            4..8 => {
                let before = random.i64(-2..model.log(partition).map_or(0, |log| log.end()) + 2);
                same(
                    wait(|done| store.delete_records(partition, before, done)),
                    model.delete_records(partition, before),
                );
            }
            8..13 => {
                let mut draw = |_| {
                    (
                        random.choice(["a", "b"]).unwrap(),
                        random.i32(8..12),
                        random.bool().then_some(step),
                    )
                };
                let commits: Vec<_> = (0..3).map(&mut draw).collect();
                let records = commits
                    .iter()
                    .map(|&(group, index, offset)| commit(group, index, offset))
                    .collect();
                wait(|done| store.write_group_records(records, done)).unwrap();
                model.commits.extend(
                    commits.into_iter().map(|(group, index, offset)| ((group, index), offset)),
                );
            }
            13 => store = restart(store),
            _ => {
                let timestamps: Vec<i64> =
                    (0..random.u8(1..5)).map(|_| random.i64(0..20)).collect();
                let bytes =
                    batch(NOT_IDEMPOTENT, &timestamps, &vec![step as u8; random.usize(..60)]);
                same(
                    append(&store, partition, &bytes),
                    model.append(partition, &bytes, timestamps, step, cap),
                );
            }
        }
        model.compare(&store, partition, random);
    }
    assert_eq!(model.has_dropped, cap < usize::MAX, "the run should reach the cap if there is one");
}

#[track_caller]
fn same<T: PartialEq + std::fmt::Debug>(ours: Result<T, Refusal>, expected: Result<T, ErrorCode>) {
    assert_eq!(ours.map_err(|refusal| refusal.code), expected);
}

#[derive(Default)]
struct Model {
    topics: BTreeMap<u128, Vec<Log>>,
    commits: BTreeMap<(&'static str, i32), Option<i64>>,
    has_dropped: bool,
}

#[derive(Default, Clone)]
struct Log {
    start: i64,
    timestamps: Vec<i64>,
    batches: Vec<Stored>,
}

#[derive(Clone)]
struct Stored {
    step: i64,
    end: i64,
    bytes: Vec<u8>,
}

impl Log {
    fn end(&self) -> i64 {
        self.timestamps.len() as i64
    }

    fn batches_from(&self, offset: i64) -> impl Iterator<Item = &Stored> {
        self.batches.iter().filter(move |batch| batch.end > offset)
    }

    fn read(
        &self,
        offset: i64,
        max_bytes: usize,
        at_least_one: bool,
    ) -> Result<Vec<u8>, ErrorCode> {
        if offset < self.start || offset > self.end() {
            return Err(ErrorCode::OFFSET_OUT_OF_RANGE);
        }
        let mut batches: Vec<_> =
            self.batches_from(offset).map(|batch| batch.bytes.as_slice()).collect();
        while batches.concat().len() > max_bytes && batches.len() > usize::from(at_least_one) {
            batches.pop();
        }
        Ok(batches.concat())
    }

    fn at_or_after(&self, wanted: i64) -> Option<Found> {
        let found = |offset| Found { offset, timestamp: self.timestamps[offset as usize] };
        (self.start..self.end()).map(found).find(|found| found.timestamp >= wanted)
    }

    fn latest(&self) -> Option<Found> {
        self.at_or_after(*self.timestamps[self.start as usize..].iter().max()?)
    }
}

impl Model {
    fn log(&mut self, partition: PartitionId) -> Result<&mut Log, ErrorCode> {
        let logs = self.topics.get_mut(&u128::from_be_bytes(partition.topic.0));
        logs.and_then(|logs| logs.get_mut(partition.index as usize))
            .ok_or(ErrorCode::UNKNOWN_TOPIC_OR_PARTITION)
    }

    fn create(&mut self, number: u128, partitions: i32) -> Result<(), ErrorCode> {
        if self.topics.contains_key(&number) {
            return Err(ErrorCode::TOPIC_ALREADY_EXISTS);
        } else if partitions < 1 {
            return Err(ErrorCode::INVALID_PARTITIONS);
        }
        self.topics.insert(number, vec![Log::default(); partitions as usize]);
        Ok(())
    }

    fn grow(&mut self, number: u128, partitions: i32) -> Result<(), ErrorCode> {
        let logs = self.topics.get_mut(&number).ok_or(ErrorCode::UNKNOWN_TOPIC_ID)?;
        if partitions as usize <= logs.len() {
            return Err(ErrorCode::INVALID_PARTITIONS);
        }
        logs.resize(partitions as usize, Log::default());
        Ok(())
    }

    fn delete(&mut self, number: u128) -> Result<(), ErrorCode> {
        self.topics.remove(&number).map(drop).ok_or(ErrorCode::UNKNOWN_TOPIC_ID)
    }

    fn delete_records(&mut self, partition: PartitionId, before: i64) -> Result<i64, ErrorCode> {
        let log = self.log(partition)?;
        if before < -1 || before > log.end() {
            return Err(ErrorCode::OFFSET_OUT_OF_RANGE);
        }
        log.start = if before == -1 { log.end() } else { before.max(log.start) };
        Ok(log.start)
    }

    fn append(
        &mut self,
        partition: PartitionId,
        bytes: &[u8],
        times: Vec<i64>,
        step: i64,
        cap: usize,
    ) -> Result<Appended, ErrorCode> {
        let log = self.log(partition)?;
        let base_offset = log.end();
        log.timestamps.extend(times);
        log.batches.push(Stored { step, end: log.end(), bytes: placed(bytes, base_offset) });
        while self.held_bytes() > cap {
            let oldest =
                |log: &Log| log.batches_from(log.start).next().map(|batch| (batch.step, batch.end));
            let log = self
                .topics
                .values_mut()
                .flatten()
                .filter(|log| oldest(log).is_some())
                .min_by_key(|log| oldest(log))
                .unwrap();
            log.start = oldest(log).unwrap().1;
            self.has_dropped = true;
        }
        Ok(Appended { base_offset, log_start_offset: self.log(partition)?.start })
    }

    fn held_bytes(&self) -> usize {
        let held = self.topics.values().flatten().flat_map(|log| log.batches_from(log.start));
        held.map(|batch| batch.bytes.len() + BATCH_OVERHEAD_BYTES).sum()
    }

    fn compare(&mut self, store: &Store, probed: PartitionId, random: &mut Rng) {
        let topics: Vec<_> =
            self.topics.iter().map(|(number, logs)| topic(*number, logs.len() as i32)).collect();
        assert_eq!(store.topics(), topics);
        assert_eq!(
            store.topic("topic-2").as_ref(),
            topics.iter().find(|topic| topic.name == "topic-2")
        );
        assert_eq!(store.has_dropped_records(), self.has_dropped);
        for partition in
            (1..=2).flat_map(|number| (-1..4).map(move |index| partition(number, index)))
        {
            assert_eq!(
                store.bounds(partition),
                self.log(partition).ok().map(|log| Bounds { start: log.start, end: log.end() })
            );
        }

        let live = self.commits.iter().filter(|(_, offset)| offset.is_some());
        let records = live.map(|(&(group, index), &offset)| commit(group, index, offset)).collect();
        same(wait(|done| store.load_group_records(done)), Ok(records));

        let log = self.log(probed).map(|log| &*log);
        let offset = log.map_or(0, |log| random.i64(log.start - 1..log.end() + 2));
        let (max_bytes, at_least_one, time) =
            (random.usize(..700), random.bool(), random.i64(0..22));
        let fetched =
            store.read(probed, offset, max_bytes, at_least_one).map(|fetched| fetched.bytes);
        same(fetched, log.and_then(|log| log.read(offset, max_bytes, at_least_one)));
        same(store.find_time(probed, Seek::AtOrAfter(time)), log.map(|log| log.at_or_after(time)));
        same(store.find_time(probed, Seek::MaxTimestamp), log.map(Log::latest));
    }
}
