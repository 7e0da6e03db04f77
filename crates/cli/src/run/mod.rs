//! `groupscope run`.

pub(crate) mod exchange;
pub(crate) mod findings;
mod records;
mod summary;

use std::path::PathBuf;

use groupscope_report::run::Document;
use groupscope_sim::{MAX_TEXT_BYTES, Simulation};
use groupscope_trace::{Analysis, Weight, words};

use crate::failure::Failure;
use crate::input::Input;
use crate::{output, pcapng, scenario, schemes};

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
    /// For Aeron's schemes: also list each message, with its position and who got it
    #[arg(long, conflicts_with = "summary")]
    messages: bool,
}

pub(crate) fn run(arguments: &Arguments) -> Result<(), Failure> {
    let input = Input::read(&arguments.scenario, MAX_TEXT_BYTES)?;
    let &Arguments { json, summary, messages, .. } = arguments;
    if groupscope_aeron::is_schemes(&input.text) {
        let flags = [
            ("pcapng", arguments.pcapng.is_some()),
            ("all", arguments.all),
            ("explain", arguments.explain),
        ];
        return match flags.into_iter().find(|it| it.1) {
            Some((flag, _)) => {
                Err(Failure::of_usage(format!("--{flag} is for a consumer group's scenario")))
            }
            None => schemes::run(&input, &schemes::Wanted { json, moments: !summary, messages }),
        };
    }
    let (input, scenario) = scenario::parse(input)?;
    if messages {
        return Err(Failure::of_usage("--messages is for a scenario with `kind = \"schemes\"`"));
    }
    let simulation = Simulation::run(scenario).map_err(|it| scenario::refusal(&input, it))?;
    let trace = simulation.trace();
    if let Some(path) = &arguments.pcapng {
        pcapng::save(path, trace, None)?;
    }
    let analysis = Analysis::new(trace, Simulation::GROUP);
    let judgements = simulation.judge(&analysis);
    output::print(|out| {
        if arguments.json {
            return output::write_json(out, &Document::new(&simulation, &analysis));
        }
        let (summary, rollouts) = (simulation.summary(&analysis), simulation.rollouts());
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
