//! `groupscope compare`.

use std::io::{self, Write};
use std::path::PathBuf;

use groupscope_sim::Comparison;

use crate::failure::Failure;
use crate::output::{self, Align, Table, Text, style};
use crate::scenario;

const NOTE_WIDTH: usize = 110;

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// A TOML or JSON scenario, or - for standard input
    scenario: PathBuf,
    /// Print the rows as JSON, and nothing else
    #[arg(long, group = "format")]
    json: bool,
    /// Print the rows as CSV, and nothing else
    #[arg(long, group = "format")]
    csv: bool,
    /// Print an SVG of the table, the ownership timelines and the lag, and nothing else
    #[arg(long, group = "format")]
    svg: bool,
}

pub(crate) fn run(arguments: &Arguments) -> Result<(), Failure> {
    let (input, scenario) = scenario::read(&arguments.scenario)?;
    let comparison = Comparison::run(&scenario);
    let rows = comparison.rows();
    if let Some(Err(why)) = rows.first().map(|row| &row.outcome)
        && rows.iter().all(|row| row.outcome.is_err())
    {
        return Err(Failure::new(format!(
            "{} cannot be played under any strategy: {why}",
            input.name
        )));
    }
    output::print(|out| match arguments {
        Arguments { json: true, .. } => {
            output::write_json(out, &groupscope_report::compare::document(&scenario, &comparison))
        }
        Arguments { csv: true, .. } => out.write_all(comparison.csv().as_bytes()),
        Arguments { svg: true, .. } => out.write_all(comparison.svg().as_bytes()),
        _ => write_table(out, &comparison),
    })
}

fn write_table(out: &mut dyn Write, comparison: &Comparison) -> io::Result<()> {
    let aligns = [Align::Left].into_iter().chain(std::iter::repeat(Align::Right));
    let mut table = Table::new(Comparison::HEADINGS.iter().copied().zip(aligns));
    for row in comparison.rows() {
        let (tone, remark) = match &row.outcome {
            Err(_) => (style::FAINT, Some("not played".to_owned())),
            Ok(outcome) if outcome.troubles.is_empty() => (style::PLAIN, None),
            Ok(_) => (style::NOTICE, None),
        };
        table.row(row.cells().into_iter().chain(remark).map(|cell| Text::new(tone, cell)));
    }
    table.write(out)?;
    writeln!(out)?;
    for note in comparison.notes() {
        for line in
            textwrap::wrap(&note, textwrap::Options::new(NOTE_WIDTH).subsequent_indent("  "))
        {
            writeln!(out, "{}", Text::plain(line))?;
        }
    }
    Ok(())
}
