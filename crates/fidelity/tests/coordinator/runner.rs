//! Runs many scripts at once, and shrinks those that differ.

use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;
use std::time::Duration;

use anyhow::{Result, anyhow, ensure};
use groupscope_coordinator::Cluster;
use groupscope_wire::Request;

use crate::driver::{Conditions, Driver, Late};
use crate::kafka::{Kafka, PATIENCE};
use crate::script::Script;
use crate::shrink::shrink;
use crate::tally::Tally;

/// Shrinking is slow, and further failures mostly repeat the first.
const MOST_FAILURES: usize = 4;
/// A timer that fires late inside Kafka looks like a difference, but not this often.
const MOST_DIFFERENCES: usize = 4;
const MARGIN_MS: u64 = 250;
/// A wrong verdict while shrinking only makes the script a worse example.
const SHRINKING_PATIENCE: Duration = Duration::from_secs(1);

#[derive(Clone, Copy)]
pub(crate) struct Runner<'a> {
    pub(crate) kafka: &'a Kafka,
    /// At most one for each offsets partition.
    pub(crate) workers: i32,
    /// A script that waits is tried at each of these paces until it passes, since a busy machine
    /// can miss a margin. Each is how much its times are stretched, and how much the margin is.
    pub(crate) paces: &'a [(u16, u64)],
    pub(crate) tamper: fn(&mut Request),
}

impl<'a> Runner<'a> {
    pub(crate) fn new(kafka: &'a Kafka, workers: i32) -> Self {
        Self { kafka, workers, paces: &[(1, 1), (2, 2), (4, 4), (12, 12)], tamper: |_| {} }
    }

    pub(crate) fn run(self, scripts: &[Script]) -> Result<Tally> {
        let next = AtomicUsize::new(0);
        let results = Mutex::new((Tally::default(), Vec::new()));
        let work = |partition| {
            while let Some(script) = scripts.get(next.fetch_add(1, Ordering::Relaxed)) {
                let outcome = self.check(script, partition);
                let (tally, failures) = &mut *results.lock().expect("no worker panics");
                match outcome {
                    Ok(more) => tally.add(more),
                    Err(error) => failures.push(format!("{error:#}")),
                }
                if failures.len() >= MOST_FAILURES {
                    next.store(scripts.len(), Ordering::Relaxed);
                }
            }
        };
        thread::scope(|scope| (0..self.workers).for_each(|it| drop(scope.spawn(move || work(it)))));
        let (tally, failures) = results.into_inner()?;
        ensure!(failures.is_empty(), "\n{}", failures.join("\n"));
        Ok(tally)
    }

    fn check(self, script: &Script, partition: i32) -> Result<Tally> {
        if script.is_timed() {
            return self.check_timed(script, partition);
        }
        let play = |script: &Script, patience| {
            let conditions =
                Conditions { stretch: 1, margin_ms: None, patience, tamper: self.tamper };
            Driver::play(self.kafka, self.new_group(partition), script, conditions)
        };
        play(script, PATIENCE).map_err(|error| {
            eprintln!("shrinking `{}`: {error:#}", script.name);
            match shrink(script, |shorter| play(shorter, SHRINKING_PATIENCE).err()) {
                Some((short, error)) => anyhow!("# {error:#}\n{short}"),
                None => anyhow!("# {error:#}\n{script}"),
            }
        })
    }

    fn check_timed(self, script: &Script, partition: i32) -> Result<Tally> {
        let (mut errors, mut difference_count) = (String::new(), 0);
        for &(stretch, margins) in self.paces {
            let margin_ms = margins * MARGIN_MS;
            let (patience, tamper) = (Duration::from_millis(margin_ms), self.tamper);
            let conditions = Conditions { stretch, margin_ms: Some(margin_ms), patience, tamper };
            match Driver::play(self.kafka, self.new_group(partition), script, conditions) {
                Ok(tally) => return Ok(tally),
                Err(error) => {
                    errors += &format!("# times × {stretch}: {error:#}\n");
                    difference_count += usize::from(!error.is::<Late>());
                }
            }
            if difference_count == MOST_DIFFERENCES {
                break;
            }
        }
        Err(anyhow!("{errors}{script}"))
    }

    /// Each worker keeps to one offsets partition, so that `resign` touches no other script. The
    /// id's hash has to wrap, and to take a character beyond 16 bits as two.
    fn new_group(self, partition: i32) -> String {
        let cluster = Cluster::new(Vec::new(), &self.kafka.config);
        loop {
            let group = format!("script-é𝄞-{:016x}", fastrand::u64(..));
            if cluster.offsets_partition(&group) == partition {
                return group;
            }
        }
    }
}
