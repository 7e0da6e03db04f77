//! What the commands about scenarios share, and `groupscope schema`.

use std::io::Write;
use std::path::Path;

use groupscope_sim::{Judgement, MAX_TEXT_BYTES, Problem, Scenario};
use serde_json::{Value, json};

use crate::failure::Failure;
use crate::input::Input;
use crate::output::{self, Text, style};

/// Reads a scenario, and prints its warnings.
pub(crate) fn read(path: &Path) -> Result<(Input, Scenario), Failure> {
    let input = Input::read(path, MAX_TEXT_BYTES)?;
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

pub(crate) fn expectations_json(judgements: &[Judgement]) -> Vec<Value> {
    let row = |it: &Judgement| {
        json!({
            "key": it.key,
            "wanted": value_json(&it.wanted),
            "measured": it.measured.as_ref().map(value_json),
            "detail": it.detail,
            "passed": it.passed,
        })
    };
    judgements.iter().map(row).collect()
}

fn value_json(value: &groupscope_sim::Value) -> Value {
    use groupscope_sim::Value::{Consumers, Count, Flag, Millis};
    match value {
        Count(number) | Millis(number) => json!(number),
        Flag(flag) => json!(flag),
        Consumers(names) => json!(names),
        other => json!(other.to_string()),
    }
}

pub(crate) fn print_schema() -> Result<(), Failure> {
    output::print(|out| writeln!(out, "{:#}", Scenario::json_schema()))
}
