//! Runs many scripts at once, and shrinks those that differ.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow, bail, ensure};
use groupscope_coordinator::Cluster;
use groupscope_fidelity::side_by_side;
use groupscope_wire::Request;

use crate::driver::{Conditions, Driver};
use crate::kafka::{Kafka, PATIENCE};
use crate::retries::{Pace, SLOWING, play_until_sure};
use crate::script::Script;
use crate::shrink::shrink;
use crate::tally::Tally;

/// Shrinking is slow, and further failures mostly repeat the first.
const MOST_FAILURES: usize = 4;
/// A wrong verdict while shrinking only makes the script a worse example.
const SHRINKING_PATIENCE: Duration = Duration::from_secs(1);
/// After this, Kafka resolves a group's patterns again. In a script without waits our clock stands.
const PATTERN_PAUSE: Duration = Duration::from_secs(10);
const MOST_SLOW_PLAYS: usize = 5;

#[derive(Clone, Copy)]
pub(crate) struct Runner<'a> {
    pub(crate) kafka: &'a Kafka,
    /// At most one for each offsets partition.
    pub(crate) workers: usize,
    /// For the scripts that wait.
    pub(crate) paces: &'a [Pace],
    pub(crate) tamper: fn(&mut Request),
}

impl<'a> Runner<'a> {
    pub(crate) fn new(kafka: &'a Kafka, workers: usize) -> Self {
        Self { kafka, workers, paces: &SLOWING, tamper: |_| {} }
    }

    pub(crate) fn run(self, scripts: &[Script]) -> Result<Tally> {
        let failure_count = AtomicUsize::new(0);
        let outcomes = side_by_side(self.workers, scripts, |worker, script| {
            (failure_count.load(Ordering::Relaxed) < MOST_FAILURES).then(|| {
                let outcome = self.check(script, worker.try_into()?);
                failure_count.fetch_add(outcome.is_err().into(), Ordering::Relaxed);
                outcome
            })
        });
        let (mut tally, mut failures) = (Tally::default(), Vec::new());
        for outcome in outcomes.into_iter().flatten() {
            match outcome {
                Ok(more) => tally.add(more),
                Err(error) => failures.push(format!("{error:#}")),
            }
        }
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
            for _ in 0..MOST_SLOW_PLAYS {
                let start = Instant::now();
                let outcome =
                    Driver::play(self.kafka, self.new_group(partition), script, conditions);
                if outcome.is_ok() || !script.has_patterns() || start.elapsed() < PATTERN_PAUSE {
                    return outcome;
                }
            }
            bail!("it differs, but took too long each time to show that Kafka's clock is not why")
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
        let outcome = play_until_sure(self.paces, |Pace { stretch, margin_ms }| {
            let (patience, tamper) = (Duration::from_millis(margin_ms), self.tamper);
            let conditions = Conditions { stretch, margin_ms: Some(margin_ms), patience, tamper };
            Driver::play(self.kafka, self.new_group(partition), script, conditions)
        });
        outcome.map_err(|errors| anyhow!("{errors}\n{script}"))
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
