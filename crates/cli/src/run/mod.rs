//! `groupscope run`.

pub(crate) mod exchange;
pub(crate) mod findings;
mod records;
mod summary;

use std::collections::BTreeMap;
use std::path::PathBuf;

use groupscope_sim::{RolloutProgress, Simulation};
use groupscope_trace::{Analysis, Summary, Weight, words};
use serde::Serialize;
use serde_json::{Value, json};

use crate::failure::Failure;
use crate::{output, pcapng, scenario};

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// A TOML or JSON scenario, or - for standard input
    scenario: PathBuf,
    /// Print the summary as JSON, and nothing else
    #[arg(long, conflicts_with_all = ["all", "explain", "summary"])]
    json: bool,
    /// Also print the heartbeats, commits and handshakes that change nothing
    #[arg(long)]
    all: bool,
    /// Say what each step does and why
    #[arg(long)]
    explain: bool,
    /// Print only the summary
    #[arg(long, conflicts_with_all = ["all", "explain"])]
    summary: bool,
    /// Also write the frames to this file, for Wireshark
    #[arg(long, value_name = "FILE")]
    pcapng: Option<PathBuf>,
}

#[derive(Serialize)]
struct Report<'a> {
    #[serde(flatten)]
    summary: &'a Summary,
    status: BTreeMap<&'a str, &'a str>,
    rollouts: Vec<Value>,
    expectations: Vec<Value>,
    trace_hash: String,
}

pub(crate) fn run(arguments: &Arguments) -> Result<(), Failure> {
    let (input, scenario) = scenario::read(&arguments.scenario)?;
    let simulation = Simulation::run(scenario).map_err(|it| scenario::refusal(&input, it))?;
    let trace = simulation.trace();
    if let Some(path) = &arguments.pcapng {
        pcapng::save(path, trace, None)?;
    }
    let analysis = Analysis::new(trace, Simulation::GROUP);
    let summary = simulation.summary(&analysis);
    let (rollouts, judgements) = (simulation.rollouts(), simulation.judge(&analysis));
    output::print(|out| {
        if arguments.json {
            let report = Report {
                summary: &summary,
                status: (analysis.latest().consumers.iter())
                    .map(|(client, it)| (trace.name(*client), it.status()))
                    .collect(),
                rollouts: rollouts.iter().map(rollout_json).collect(),
                expectations: scenario::expectations_json(&judgements),
                trace_hash: trace.hash(),
            };
            return output::write_json(out, &report);
        }
        if !arguments.summary {
            let min_weight = if arguments.all { Weight::Routine } else { Weight::Notable };
            exchange::write(out, trace, &analysis, min_weight, arguments.explain)?;
            writeln!(out)?;
        }
        summary::write(out, trace, &analysis, &summary)?;
        if simulation.scenario().has_records() {
            records::write(out, summary.records.as_ref())?;
        }
        summary::write_rollouts(out, &rollouts)?;
        findings::write(out, &summary.findings)?;
        summary::write_expectations(out, &judgements)
    })?;
    let failed: Vec<&str> = judgements.iter().filter(|it| !it.passed).map(|it| &*it.key).collect();
    if failed.is_empty() {
        return Ok(());
    }
    let count = output::count(failed.len(), "expectation");
    Err(Failure::new(format!("{}: {count} failed: {}", input.name, words::list(&failed))))
}

fn rollout_json(rollout: &RolloutProgress) -> Value {
    let RolloutProgress { verb, started_ms, finished_ms, done, total, waiting_for, .. } = rollout;
    json!({
        "event": verb.key(),
        "started_ms": started_ms,
        "finished_ms": finished_ms,
        "done": done,
        "total": total,
        "waiting_for": waiting_for,
    })
}
