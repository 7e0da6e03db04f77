//! `groupscope run`.

mod exchange;
mod summary;

use std::io::Write;
use std::path::PathBuf;

use groupscope_sim::{MAX_TEXT_BYTES, Problem, Scenario, Simulation};
use groupscope_trace::{Analysis, Summary, Weight};
use serde::Serialize;

use crate::failure::Failure;
use crate::input::Input;
use crate::output::{self, Text, style};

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
}

#[derive(Serialize)]
struct Report<'a> {
    #[serde(flatten)]
    summary: &'a Summary,
    trace_hash: String,
}

pub(crate) fn run(arguments: &Arguments) -> Result<(), Failure> {
    let input = Input::read(&arguments.scenario, MAX_TEXT_BYTES)?;
    let refuse = |it: Problem| input.failure_at(it.line, it.column, it.message).with_help(it.help);
    let scenario = Scenario::parse(&input.text).map_err(refuse)?;
    for warning in scenario.warnings() {
        let line = Text::new(style::NOTICE, "warning: ")
            .then(style::PLAIN, format!("{}, {warning}", input.name));
        // A closed standard error is no reason to withhold the run.
        let _ = writeln!(anstream::stderr(), "{line}");
    }
    let simulation = Simulation::run(scenario).map_err(refuse)?;
    let trace = simulation.trace();
    let analysis = Analysis::new(trace, Simulation::GROUP);
    let summary = simulation.summary(&analysis);
    output::print(|out| {
        if arguments.json {
            return output::write_json(
                out,
                &Report { summary: &summary, trace_hash: trace.hash() },
            );
        }
        if !arguments.summary {
            let min_weight = if arguments.all { Weight::Routine } else { Weight::Notable };
            exchange::write(out, trace, &analysis, min_weight, arguments.explain)?;
            writeln!(out)?;
        }
        summary::write(out, trace, &analysis, &summary)
    })
}
