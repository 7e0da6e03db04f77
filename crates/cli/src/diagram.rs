//! `groupscope diagram`.

use std::path::PathBuf;

use groupscope_report::diagram::Picture;
use groupscope_sim::Simulation;
use groupscope_trace::{Analysis, Bookmark, Weight};

use crate::failure::Failure;
use crate::{output, scenario};

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// A TOML or JSON scenario, or - for standard input
    scenario: PathBuf,
    /// Print SVG, which is the default
    #[arg(long, group = "format")]
    svg: bool,
    /// Print Mermaid's text
    #[arg(long, group = "format")]
    mermaid: bool,
    /// The first step: a time such as `10s`, or a message such as `b JoinGroup request 2`
    #[arg(long, value_name = "STEP", default_value = "start")]
    from: Bookmark,
    /// The last step
    #[arg(long, value_name = "STEP", default_value = "end")]
    to: Bookmark,
    /// Also draw the heartbeats, commits and handshakes that change nothing
    #[arg(long)]
    all: bool,
}

pub(crate) fn run(arguments: &Arguments) -> Result<(), Failure> {
    let (input, scenario) = scenario::read(&arguments.scenario)?;
    let simulation = Simulation::run(scenario).map_err(|it| scenario::refusal(&input, it))?;
    let trace = simulation.trace();
    let analysis = Analysis::new(trace, Simulation::GROUP);
    let min_weight = if arguments.all { Weight::Routine } else { Weight::Notable };
    let picture = Picture::new(trace, &analysis, &arguments.from, &arguments.to, min_weight)
        .map_err(|cause| {
            let help = "choose a part with --from and --to; `groupscope run` lists the steps";
            Failure::new(format!("{}: {cause}", input.name)).with_help(Some(help))
        })?;
    let text = if arguments.mermaid { picture.mermaid() } else { picture.svg() };
    output::print(|out| out.write_all(text.as_bytes()))
}
