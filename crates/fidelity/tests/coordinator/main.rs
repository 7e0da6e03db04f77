//! Our coordinator against Apache Kafka's: the same requests must get the same replies.

mod cast;
mod compare;
mod driver;
mod exchange;
mod kafka;
mod ours;
mod random;
mod runner;
mod script;
mod shrink;
mod tally;

use std::path::Path;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use groupscope_wire::Request;

use crate::kafka::Kafka;
use crate::runner::Runner;
use crate::script::Script;

const QUICK_SEEDS: u64 = 60;
const FULL_SEEDS: u64 = 2_000;

#[test]
fn random_scripts_get_kafkas_replies() -> Result<()> {
    let _alone = alone();
    let seeds = 0..if is_full() { FULL_SEEDS } else { QUICK_SEEDS };
    let scripts: Vec<_> = seeds.map(random::script).collect();
    let tally = Runner::new(&Kafka::shared()?, 8).run(&scripts)?;
    println!("{tally:#}");
    // A generator that only ever got refusals would pass too.
    for outcome in [
        "JoinGroup parked",
        "JoinGroup INCONSISTENT_GROUP_PROTOCOL",
        "SyncGroup NONE",
        "SyncGroup parked",
        "SyncGroup ILLEGAL_GENERATION",
        "Heartbeat REBALANCE_IN_PROGRESS",
        "LeaveGroup NONE",
        "OffsetCommit NONE",
    ] {
        ensure!(tally.outcomes.contains_key(outcome), "no script met {outcome}");
    }
    Ok(())
}

#[test]
fn written_scripts_get_kafkas_replies() -> Result<()> {
    let _alone = alone();
    let kafka = Kafka::shared()?;
    let (timed, untimed): (Vec<_>, _) = written("")?.into_iter().partition(Script::is_timed);
    print!("without waits: {}", Runner::new(&kafka, 8).run(&untimed)?);
    print!("with waits: {}", Runner::new(&kafka, 25).run(&timed)?);
    if is_full() {
        // This broker's own times cannot be stretched.
        let (kafka, paces) = (Kafka::start_own()?, &[(1, 2); 20]);
        let runner = Runner { paces, ..Runner::new(&kafka, 5) };
        print!("on a broker of their own: {}", runner.run(&written("own-broker")?)?);
        print!("alone on it: {}", Runner::new(&kafka, 1).run(&written("own-broker/last")?)?);
    } else {
        println!("the scripts in own-broker/ run only with --full");
    }
    Ok(())
}

#[test]
fn a_wrong_field_is_named_and_its_script_shrinks() -> Result<()> {
    let text = "script s
        a join v3; a sync; b join; b join; a heartbeat; a join; b sync; a sync; b commit note=3
        S join protocols=sticky,range; b describe v2; b heartbeat v1 gen=old; a leave; b fetch";
    let report = report_when_tampered(text, |request| {
        if let Request::OffsetCommit(commit) = request {
            commit.topics[0].partitions[0].committed_offset = 77;
        }
    })?;
    let (cause, short) = report.trim().split_once('\n').context("no script")?;
    assert!(cause.ends_with("we have groups[0].topics[0].partitions[0].committed_offset = 77"));
    assert_eq!(script::parse(short)?, script::parse("script s\nb commit")?);
    Ok(())
}

#[test]
fn a_request_that_only_we_park_is_noticed() -> Result<()> {
    let text = "script s\na join v3; b join v3; a join; a sync; b join rebalance=99999";
    let report = report_when_tampered(text, |request| {
        if let Request::JoinGroup(join) = request
            && join.rebalance_timeout_ms == 99999
        {
            join.protocols[0].metadata.push(0);
        }
    })?;
    assert!(report.contains("`b join rebalance=99999`: "), "{report}");
    Ok(())
}

#[test]
fn a_timer_that_is_early_or_late_is_noticed() -> Result<()> {
    let text = "script s\na join v3 session=1000; wait 2000";
    fn scale_session<const PERCENT: i32>(request: &mut Request) {
        if let Request::JoinGroup(join) = request {
            join.session_timeout_ms = join.session_timeout_ms * PERCENT / 100;
        }
    }
    let early = report_when_tampered(text, scale_session::<50>)?;
    assert!(early.contains("we have groups[0].group_state = \"Empty\""), "{early}");
    let late = report_when_tampered(text, scale_session::<160>)?;
    assert!(late.contains("Kafka has groups[0].group_state = \"Empty\""), "{late}");
    Ok(())
}

fn report_when_tampered(text: &str, tamper: fn(&mut Request)) -> Result<String> {
    let _alone = alone();
    let (kafka, scripts) = (Kafka::shared()?, script::parse(text)?);
    let runner = Runner { tamper, ..Runner::new(&kafka, 1) };
    // One pace at a time, until the verdict is not that the machine was too busy.
    let mut report = String::new();
    for paces in runner.paces.chunks(1) {
        report = Runner { paces, ..runner }.run(&scripts).err().context("it passed")?.to_string();
        if !report.contains("ms behind") && !report.contains("Kafka keeps it parked") {
            break;
        }
    }
    Ok(report)
}

fn written(subdir: &str) -> Result<Vec<Script>> {
    let dir = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/kafka/scripts").join(subdir);
    let mut scripts = Vec::new();
    for entry in fs::read_dir(&dir)? {
        let path = entry?.path();
        if path.is_file() {
            let parsed = script::parse(&fs::read_to_string(&path)?);
            scripts.extend(parsed.with_context(|| path.display().to_string())?);
        }
    }
    ensure!(!scripts.is_empty(), "no scripts in {}", dir.display());
    Ok(scripts)
}

fn is_full() -> bool {
    env::var_os("GROUPSCOPE_FULL").is_some()
}

/// One test's load would make another's timed scripts late.
fn alone() -> MutexGuard<'static, ()> {
    static BROKER: Mutex<()> = Mutex::new(());
    BROKER.lock().unwrap_or_else(PoisonError::into_inner)
}
