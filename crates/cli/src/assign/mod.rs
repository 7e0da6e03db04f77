//! `groupscope assign`

mod racks;
mod table;

use std::io::{self, Write};
use std::path::PathBuf;

use groupscope_assign::json::{MAX_INPUT_BYTES, read_layouts};
use groupscope_assign::{Assignment, Assignor, Layout, Measures, compare};
use serde::Serialize;

use crate::failure::Failure;
use crate::input::Input;
use crate::output;

/// The broker's assignors under KIP-848.
const SERVER_ASSIGNORS: [&str; 2] = ["uniform", "server-range"];

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// A layout in JSON, or one a line; `-` is standard input
    file: PathBuf,
    /// range, roundrobin, sticky or cooperative-sticky (its first round) [default: all four]
    #[arg(long, value_name = "NAME", value_parser = parse_assignor)]
    assignor: Option<Assignor>,
    /// Print a line of JSON for each layout and nothing else
    #[arg(long)]
    json: bool,
}

/// What one assignor made of one layout.
#[derive(Serialize)]
struct Answer<'a> {
    assignment: &'a Assignment,
    moved: usize,
    assignor: Assignor,
    #[serde(flatten)]
    measures: &'a Measures,
    /// Only a comparison plays the whole rebalance.
    #[serde(flatten)]
    rebalance: Option<Rebalance>,
}

#[derive(Clone, Copy, Serialize)]
struct Rebalance {
    paused: usize,
    rounds: usize,
}

#[derive(Serialize)]
struct SideBySide<'a> {
    outcomes: &'a [Answer<'a>],
    why: &'a str,
}

pub(crate) fn run(arguments: &Arguments) -> Result<(), Failure> {
    let input = Input::read(&arguments.file, MAX_INPUT_BYTES)?;
    let layouts = read_layouts(&input.text)
        .map_err(|error| input.failure_at(error.line, error.column, error.cause))?;
    output::print(|out| {
        layouts.iter().enumerate().try_for_each(|(index, layout)| {
            if !arguments.json {
                table::write_heading(out, index + 1, layout)?;
            }
            match arguments.assignor {
                Some(assignor) => write_one(out, layout, assignor, arguments.json),
                None => write_all(out, layout, arguments.json),
            }
        })
    })
}

fn write_one(
    out: &mut dyn Write,
    layout: &Layout,
    assignor: Assignor,
    json: bool,
) -> io::Result<()> {
    let assignment = &assignor.assign(layout);
    let measures = &Measures::of(layout, assignment);
    let answer =
        Answer { assignment, moved: measures.moved(), assignor, measures, rebalance: None };
    if json {
        return output::write_json(out, &answer);
    }
    let answers = [answer];
    let notes = racks::notes(layout, &answers, |blind| vec![assignor.assign(blind)]);
    table::write(out, layout, &answers, assignor.description(), &notes)
}

fn write_all(out: &mut dyn Write, layout: &Layout, json: bool) -> io::Result<()> {
    let comparison = compare::layout(layout);
    let answers = comparison.outcomes.iter().map(|outcome| Answer {
        assignment: &outcome.assignment,
        moved: outcome.measures.moved(),
        assignor: outcome.assignor,
        measures: &outcome.measures,
        rebalance: Some(Rebalance { paused: outcome.paused, rounds: outcome.rounds }),
    });
    let outcomes = &answers.collect::<Vec<_>>();
    if json {
        return output::write_json(out, &SideBySide { outcomes, why: &comparison.why });
    }
    let notes = racks::notes(layout, outcomes, |blind| {
        compare::layout(blind).outcomes.into_iter().map(|it| it.assignment).collect()
    });
    table::write(out, layout, outcomes, &comparison.why, &notes)
}

fn parse_assignor(name: &str) -> Result<Assignor, String> {
    if SERVER_ASSIGNORS.contains(&name) {
        return Err("KIP-848's server-side assignors are not supported yet".to_owned());
    }
    name.parse().map_err(|error| format!("{error}"))
}
