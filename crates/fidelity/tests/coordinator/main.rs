//! Our coordinator against Apache Kafka's: the same requests must get the same replies.

mod cast;
mod clock;
mod compare;
mod derailing;
mod driver;
mod exchange;
mod expectation;
mod ids;
mod kafka;
mod kip848;
mod ours;
mod probes;
mod random;
mod retries;
mod runner;
mod script;
mod shrink;
mod tally;
mod tampering;
mod topics;
mod written;

use std::sync::{Mutex, MutexGuard, PoisonError};

use anyhow::{Result, ensure};
use groupscope_fidelity::{Kind, is_picking, pick_seeds};

use crate::kafka::Kafka;
use crate::runner::Runner;
use crate::script::Script;
use crate::written::{Stage, Written};

const QUICK_SEEDS: u64 = 60;
const FULL_SEEDS: u64 = 2_000;

/// A generator that only ever got refusals would pass too, and so would one that never erred.
const REQUIRED_OUTCOMES: [(&str, &str); 5] = [
    (
        "JoinGroup",
        "NONE parked MEMBER_ID_REQUIRED INCONSISTENT_GROUP_PROTOCOL UNKNOWN_MEMBER_ID FENCED_INSTANCE_ID",
    ),
    ("SyncGroup", "NONE parked ILLEGAL_GENERATION UNKNOWN_MEMBER_ID FENCED_INSTANCE_ID"),
    ("Heartbeat", "NONE REBALANCE_IN_PROGRESS UNKNOWN_MEMBER_ID"),
    ("LeaveGroup", "NONE UNKNOWN_MEMBER_ID"),
    ("OffsetCommit", "NONE ILLEGAL_GENERATION UNKNOWN_MEMBER_ID"),
];

#[test]
fn random_scripts_get_kafkas_replies() -> Result<()> {
    let _alone = alone();
    let seeds = pick_seeds(Kind::Random, QUICK_SEEDS, FULL_SEEDS);
    let scripts: Vec<_> = seeds.into_iter().map(random::script).collect();
    run_random(&Kafka::shared()?, &scripts, &REQUIRED_OUTCOMES)
}

/// `required` has, for each API, the outcomes that some script must meet.
fn run_random(kafka: &Kafka, scripts: &[Script], required: &[(&str, &str)]) -> Result<()> {
    if is_picking() {
        scripts.iter().for_each(|script| println!("{script}"));
        return report("random", Runner::new(kafka, 8), scripts);
    }
    let tally = Runner::new(kafka, 8).run(scripts)?;
    println!("{tally:#}");
    for (api, outcomes) in required {
        for outcome in outcomes.split(' ').map(|outcome| format!("{api} {outcome}")) {
            ensure!(tally.outcomes.contains_key(&outcome), "no script met {outcome}");
        }
    }
    Ok(())
}

#[test]
fn written_scripts_get_kafkas_replies() -> Result<()> {
    let _alone = alone();
    let (written, kafka) = (Written::pick()?, Kafka::shared()?);
    run_written(Runner::new(&kafka, 8), written.on(Stage::Shared))?;
    let (own, last) = (written.on(Stage::OwnBroker), written.on(Stage::Last));
    if own.is_empty() && last.is_empty() {
        println!("the scripts in own-broker/ run only with --full, or when picked");
        return Ok(());
    }
    let kafka = Kafka::start_own(kafka::OWN_SETTINGS)?;
    let runner = Runner { paces: &retries::FIXED, ..Runner::new(&kafka, 5) };
    report("on a broker of their own", runner, &own)?;
    report("alone on it", Runner { workers: 1, ..runner }, &last)
}

fn run_written(runner: Runner, scripts: Vec<Script>) -> Result<()> {
    let (timed, untimed): (Vec<_>, _) = scripts.into_iter().partition(Script::is_timed);
    all_of(vec![
        report("without waits", runner, &untimed),
        report("with waits", Runner { workers: 25, ..runner }, &timed),
    ])
}

/// Fails with every failure, so that one run shows them all.
fn all_of(outcomes: Vec<Result<()>>) -> Result<()> {
    let failures: Vec<_> =
        outcomes.iter().filter_map(|it| Some(format!("{:#}", it.as_ref().err()?))).collect();
    ensure!(failures.is_empty(), "{}", failures.join("\n"));
    Ok(())
}

fn report(title: &str, runner: Runner, scripts: &[Script]) -> Result<()> {
    if !scripts.is_empty() {
        print!("{title}: {}", runner.run(scripts)?);
    }
    Ok(())
}

/// One test's load would make another's timed scripts late.
fn alone() -> MutexGuard<'static, ()> {
    static BROKER: Mutex<()> = Mutex::new(());
    BROKER.lock().unwrap_or_else(PoisonError::into_inner)
}
