//! `groupscope assign`

mod pasted;
mod racks;
mod table;

use std::io::{self, Write};
use std::path::PathBuf;

use groupscope_assign::json::{MAX_INPUT_BYTES, read_layouts};
use groupscope_assign::{Layout, compare};
use groupscope_report::assign::{Answer, Choice, SideBySide};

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
    let answers = [Answer::new(layout, assignor)];
    if json {
        return output::write_json(out, &answers[0]);
    }
    let notes = racks::notes(layout, &answers, |blind| vec![assignor.assign(blind)]);
    table::write(out, layout, &answers, &[assignor.description()], &notes)
}

fn write_all(out: &mut dyn Write, layout: &Layout, json: bool) -> io::Result<()> {
    let all = SideBySide::new(layout);
    if json {
        return output::write_json(out, &all);
    }
    let notes = racks::notes(layout, &all.outcomes, |blind| {
        compare::layout(blind).outcomes.into_iter().map(|it| it.assignment).collect()
    });
    let answers: Vec<_> = all.outcomes.into_iter().chain(all.server_outcomes).collect();
    table::write(out, layout, &answers, &[&all.why, SERVER_REMARK], &notes)
}
