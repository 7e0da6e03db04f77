//! What the commands about scenarios share, and `groupscope schema`.

use std::io::Write;
use std::path::Path;

use groupscope_sim::{MAX_TEXT_BYTES, Problem, Scenario};

use crate::failure::Failure;
use crate::input::Input;
use crate::output::{self, Text, style};

pub(crate) fn read(path: &Path) -> Result<(Input, Scenario), Failure> {
    parse(Input::read(path, MAX_TEXT_BYTES)?)
}

/// Reads a consumer group's scenario, and prints its warnings.
pub(crate) fn parse(input: Input) -> Result<(Input, Scenario), Failure> {
    let scenario = Scenario::parse(&input.text).map_err(|problem| refusal(&input, problem))?;
    for warning in scenario.warnings() {
        let line = Text::new(style::NOTICE, "warning: ")
            .then(style::PLAIN, format!("{}, {warning}", input.name));
        // A closed standard error is no reason to withhold the run.
        let _ = writeln!(anstream::stderr(), "{line}");
    }
    Ok((input, scenario))
}

pub(crate) fn refusal(input: &Input, problem: Problem) -> Failure {
    input.failure_at(problem.line, problem.column, problem.message).with_help(problem.help)
}

pub(crate) fn print_schema() -> Result<(), Failure> {
    output::print(|out| writeln!(out, "{:#}", Scenario::json_schema()))
}
