//! Our coordinator against Apache Kafka's: the same requests must get the same replies.

mod cast;
mod clock;
mod compare;
mod driver;
mod exchange;
mod ids;
mod kafka;
mod ours;
mod probes;
mod random;
mod retries;
mod runner;
mod script;
mod shrink;
mod tally;
mod tampering;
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
    let kafka = Kafka::shared()?;
    if is_picking() {
        scripts.iter().for_each(|script| println!("{script}"));
        return report("random", Runner::new(&kafka, 8), &scripts);
    }
    let tally = Runner::new(&kafka, 8).run(&scripts)?;
    println!("{tally:#}");
    for (api, outcomes) in REQUIRED_OUTCOMES {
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
    let (timed, untimed): (Vec<_>, _) =
        written.on(Stage::Shared).into_iter().partition(Script::is_timed);
    report("without waits", Runner::new(&kafka, 8), &untimed)?;
    report("with waits", Runner::new(&kafka, 25), &timed)?;
    let (own, last) = (written.on(Stage::OwnBroker), written.on(Stage::Last));
    if own.is_empty() && last.is_empty() {
        println!("the scripts in own-broker/ run only with --full, or when picked");
        return Ok(());
    }
    let kafka = Kafka::start_own()?;
    let runner = Runner { paces: &retries::FIXED, ..Runner::new(&kafka, 5) };
    report("on a broker of their own", runner, &own)?;
    report("alone on it", Runner { workers: 1, ..runner }, &last)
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
