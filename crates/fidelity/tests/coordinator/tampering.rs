//! The comparison itself: when our side is sent something else than Kafka, that must be reported.

use anyhow::{Context, Result, bail, ensure};
use groupscope_fidelity::is_left_out;
use groupscope_wire::Request;

use crate::kafka::Kafka;
use crate::runner::Runner;
use crate::{alone, script};

/// A play may lag by a margin and checks a margin away, so it is sure to see twice that.
const TIMER_ERROR_MS: i32 = 1_000;

#[test]
fn a_wrong_field_is_named_and_its_script_shrinks() -> Result<()> {
    if is_left_out() {
        return Ok(());
    }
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
    if is_left_out() {
        return Ok(());
    }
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
fn a_timer_that_is_a_second_early_or_late_is_noticed() -> Result<()> {
    if is_left_out() {
        return Ok(());
    }
    let text = "script s\na join v3 session=1250; wait 2500";
    fn shift_session<const SIGN: i32>(request: &mut Request) {
        if let Request::JoinGroup(join) = request {
            join.session_timeout_ms += SIGN * TIMER_ERROR_MS;
        }
    }
    let early = report_when_tampered(text, shift_session::<-1>)?;
    assert!(early.contains("we have groups[0].group_state = \"Empty\""), "{early}");
    let late = report_when_tampered(text, shift_session::<1>)?;
    assert!(late.contains("Kafka has groups[0].group_state = \"Empty\""), "{late}");
    Ok(())
}

/// Runs the script as any other is run, retries included.
fn report_when_tampered(text: &str, tamper: fn(&mut Request)) -> Result<String> {
    let _alone = alone();
    let (kafka, scripts) = (Kafka::shared()?, script::parse(text)?);
    for _ in 0..5 {
        let tally = match (Runner { tamper, ..Runner::new(&kafka, 1) }).run(&scripts) {
            Ok(tally) => tally,
            Err(report) => return Ok(report.to_string()),
        };
        let is_too_wide = 2 * tally.widest_margin_ms > TIMER_ERROR_MS.try_into()?;
        ensure!(is_too_wide && tally.differing_plays == 0, "it passed: {tally}");
    }
    bail!("the machine is too busy to keep a margin that would show the error")
}
