//! Findings: each comes when it should, never in a healthy group, and goes when its advice is taken.

mod cures;
mod expected;
mod healthy;

use groupscope_sim::{Scenario, Simulation};
use groupscope_trace::{Analysis, Finding, FindingKind};
use serde_json::{Value, json};

#[track_caller]
fn findings(text: &str) -> Vec<Finding> {
    let scenario = Scenario::parse(text).unwrap_or_else(|problem| panic!("{problem}\n{text}"));
    let run = Simulation::run(scenario).unwrap();
    let found = run.summary(&Analysis::new(run.trace(), Simulation::GROUP)).findings;
    for finding in &found {
        let mut steps = finding.evidence.iter().filter_map(|it| it.step.zip(it.at_ms)).peekable();
        assert!(steps.peek().is_some() && !finding.advice.is_empty(), "{finding:#?}");
        assert!(steps.all(|(step, at_ms)| run.trace().steps[step].at_ms == at_ms), "{finding:#?}");
        let mut rows = finding.table.iter().flat_map(|it| it.rows.iter().map(move |row| (it, row)));
        assert!(rows.all(|(table, row)| row.len() == table.headings.len()), "{finding:#?}");
    }
    found
}

fn kinds(found: &[Finding]) -> Vec<FindingKind> {
    found.iter().map(|it| it.kind).collect()
}

fn scenario(duration: &str, topics: Value, consumer: Value, events: Value) -> Value {
    json!({ "version": 1, "duration": duration, "topics": topics, "broker": {}, "consumer": consumer, "events": events })
}

/// All that a finding says, on one line.
fn told(finding: &Finding) -> String {
    let mut parts = vec![finding.title.clone()];
    parts.extend(finding.evidence.iter().map(|it| it.text.clone()));
    for table in finding.table.iter() {
        parts.extend([&table.headings].into_iter().chain(&table.rows).map(|row| row.join(" | ")));
    }
    parts.push(finding.advice.clone());
    parts.extend(finding.changes.iter().map(|it| format!("[{it}]")));
    parts.join(" / ")
}
