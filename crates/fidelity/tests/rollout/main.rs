//! A rolling restart of six real Java consumers on Apache Kafka, beside the simulator's prediction.

use std::collections::BTreeMap;
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};
use groupscope_fidelity::{OwnBroker, is_full, is_left_out, variable};
use groupscope_sim::{Scenario, Simulation};
use groupscope_trace::Analysis;

const SCENARIO: &str = include_str!("restart.toml");
/// What `RollingRestart.java` printed with kafka-clients and Apache Kafka 4.4.0.
const RECORDED: &str = include_str!("recorded.txt");
const SCENARIO_SETTING: &str = r#""partition.assignment.strategy" = "range""#;
const FIRST_STOP_MS: u64 = 19_500;
const STRATEGY: &str = "partition.assignment.strategy";
const SETTINGS: [(&str, &str); 3] = [
    (STRATEGY, "org.apache.kafka.clients.consumer.RangeAssignor"),
    (STRATEGY, "org.apache.kafka.clients.consumer.CooperativeStickyAssignor"),
    ("group.protocol", "consumer"),
];

/// From the first stop to the end.
#[derive(Debug)]
struct Cost {
    rebalances: u64,
    unread_partition_ms: u64,
}

#[test]
fn a_recorded_restart_costs_what_was_predicted() -> Result<()> {
    if is_left_out() { Ok(()) } else { compare(RECORDED) }
}

#[test]
fn a_new_restart_costs_what_was_predicted() -> Result<()> {
    if is_left_out() || !is_full() {
        println!("a new restart takes three minutes, and is measured only with --full");
        return Ok(());
    }
    let broker = OwnBroker::start(env!("CARGO_TARGET_TMPDIR"), &[])?;
    let output = Command::new(variable("GROUPSCOPE_JAVA"))
        .args(["-cp", &variable("GROUPSCOPE_CLASS_PATH"), "RollingRestart", &broker.address])
        .args(SETTINGS.map(|(key, value)| format!("{key}={value}")))
        .output()?;
    ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    compare(&String::from_utf8(output.stdout)?)
}

fn compare(log: &str) -> Result<()> {
    let mut misses = Vec::new();
    for (key, value) in SETTINGS {
        let group = value.rsplit('.').next().unwrap_or(value);
        let (real, ours) = (measure(log, group)?, predict(key, value)?);
        println!("{group}: measured {real:?}, predicted {ours:?}");
        let gap_ms = ours.unread_partition_ms.abs_diff(real.unread_partition_ms);
        if ours.rebalances != real.rebalances || gap_ms * 5 > real.unread_partition_ms {
            misses.push(group);
        }
    }
    ensure!(misses.is_empty(), "the rebalances differ, or the unread time by 20%: {misses:?}");
    Ok(())
}

fn predict(key: &str, value: &str) -> Result<Cost> {
    let text = SCENARIO.replace(SCENARIO_SETTING, &format!("{key:?} = {value:?}"));
    let simulation = Simulation::run(Scenario::parse(&text)?)?;
    let trace = simulation.trace();
    let analysis = Analysis::new(trace, Simulation::GROUP);
    let starts = analysis.rebalances().iter().filter_map(|rebalance| rebalance.start.as_ref());
    let unread_ms = |until_ms| analysis.ownership().unread_partition_ms(until_ms);
    Ok(Cost {
        rebalances: starts.filter(|start| start.at_ms >= FIRST_STOP_MS).count() as u64,
        unread_partition_ms: unread_ms(trace.end_ms) - unread_ms(FIRST_STOP_MS),
    })
}

/// A partition is unread from the start of its revoke callback to the start of its next assigned one.
fn measure(log: &str, group: &str) -> Result<Cost> {
    let (mut first_generation, mut freed_ms, mut unread_partition_ms) = (None, BTreeMap::new(), 0);
    for line in log.lines() {
        let [name, at_ms, _, what, detail] = line.split(' ').collect::<Vec<_>>()[..] else {
            bail!("cannot read `{line}`");
        };
        let at_ms: u64 = at_ms.parse()?;
        match (what, first_generation) {
            _ if name != group => {}
            ("stops", None) => first_generation = Some(detail.parse::<u64>()?),
            ("stops", _) | (_, None) => {}
            ("ends", Some(first)) => {
                ensure!(freed_ms.is_empty(), "some partitions end unread: {freed_ms:?}");
                return Ok(Cost {
                    rebalances: detail.parse::<u64>()? - first,
                    unread_partition_ms,
                });
            }
            ("assigned", _) => {
                for partition in detail.split(',') {
                    let since_ms = freed_ms.remove(partition);
                    unread_partition_ms += at_ms - since_ms.context("two owners at once")?;
                }
            }
            _ => freed_ms.extend(detail.split(',').map(|partition| (partition, at_ms))),
        }
    }
    bail!("the run of {group} has no end")
}
