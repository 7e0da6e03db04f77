//! `groupscope assign`

mod choice;
mod pasted;
mod racks;
mod table;

use std::io::{self, Write};
use std::path::PathBuf;

use groupscope_assign::json::{MAX_INPUT_BYTES, read_layouts};
use groupscope_assign::{Assignment, Layout, Measures, ServerAssignor, compare};
use serde::Serialize;

use self::choice::Choice;
use crate::failure::Failure;
use crate::input::Input;
use crate::output;

const SERVER_REMARK: &str = "Under KIP-848 the broker runs uniform or server-range instead. There are \
    no rounds, and only the partitions that move are paused.";

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// A layout in JSON, one a line, or a table from kafka-consumer-groups or rpk; `-` is standard input
    file: PathBuf,
    /// range, roundrobin, sticky, cooperative-sticky (its first round), or KIP-848's uniform or
    /// server-range [default: all six]
    #[arg(long, value_name = "NAME", value_parser = Choice::parse)]
    assignor: Option<Choice>,
    /// Print a line of JSON for each layout and nothing else
    #[arg(long)]
    json: bool,
}

/// What one assignor made of one layout.
#[derive(Serialize)]
struct Answer<'a> {
    assignment: &'a Assignment,
    moved: usize,
    assignor: Choice,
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
    server_outcomes: &'a [Answer<'a>],
}

pub(crate) fn run(arguments: &Arguments) -> Result<(), Failure> {
    let input = Input::read(&arguments.file, MAX_INPUT_BYTES)?;
    let layouts = match pasted::read(&input)? {
        Some(layouts) => layouts,
        None => {
            let layouts = read_layouts(&input.text)
                .map_err(|error| input.failure_at(error.line, error.column, error.cause))?;
            layouts.into_iter().map(|layout| (layout, Vec::new())).collect()
        }
    };
    output::print(|out| {
        layouts.iter().enumerate().try_for_each(|(index, (layout, assumptions))| {
            if arguments.json {
                table::write_assumptions(&mut anstream::stderr(), assumptions)?;
            } else {
                table::write_heading(out, index + 1, layout)?;
                table::write_assumptions(out, assumptions)?;
            }
            match arguments.assignor {
                Some(assignor) => write_one(out, layout, assignor, arguments.json),
                None => write_all(out, layout, arguments.json),
            }
        })
    })
}

fn write_one(out: &mut dyn Write, layout: &Layout, assignor: Choice, json: bool) -> io::Result<()> {
    let assignment = &assignor.assign(layout);
    let measures = &Measures::of(layout, assignment);
    let answer =
        Answer { assignment, moved: measures.moved(), assignor, measures, rebalance: None };
    if json {
        return output::write_json(out, &answer);
    }
    let answers = [answer];
    let notes = racks::notes(layout, &answers, |blind| vec![assignor.assign(blind)]);
    table::write(out, layout, &answers, &[assignor.description()], &notes)
}

fn write_all(out: &mut dyn Write, layout: &Layout, json: bool) -> io::Result<()> {
    let comparison = compare::layout(layout);
    let answers = comparison.outcomes.iter().map(|outcome| Answer {
        assignment: &outcome.assignment,
        moved: outcome.measures.moved(),
        assignor: Choice::Client(outcome.assignor),
        measures: &outcome.measures,
        rebalance: Some(Rebalance { paused: outcome.paused, rounds: outcome.rounds }),
    });
    let targets = ServerAssignor::ALL.iter().map(|&assignor| {
        let target = assignor.assign(layout);
        (Choice::Server(assignor), Measures::of(layout, &target), target)
    });
    let targets: Vec<_> = targets.collect();
    let server_answers = targets.iter().map(|(assignor, measures, assignment)| Answer {
        assignment,
        moved: measures.moved(),
        assignor: *assignor,
        measures,
        rebalance: Some(Rebalance { paused: measures.moved(), rounds: 0 }),
    });
    let answers: Vec<_> = answers.chain(server_answers).collect();
    let (outcomes, server_outcomes) = answers.split_at(comparison.outcomes.len());
    if json {
        let why = &comparison.why;
        return output::write_json(out, &SideBySide { outcomes, why, server_outcomes });
    }
    let notes = racks::notes(layout, outcomes, |blind| {
        compare::layout(blind).outcomes.into_iter().map(|it| it.assignment).collect()
    });
    table::write(out, layout, &answers, &[&comparison.why, SERVER_REMARK], &notes)
}
