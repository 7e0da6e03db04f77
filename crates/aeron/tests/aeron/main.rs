mod frames;
mod outcomes;
mod random;
mod reading;

use groupscope_aeron::{Outcome, Report, Scenario, Scheme};

/// `events` is such as `9s kill b; 20s start b`. Workers a, b and c start at 0 s.
fn text(settings: &str, events: &str) -> String {
    let event = |event: &str| {
        let words: Vec<&str> = event.split_whitespace().collect();
        let length = words.get(3).map(|it| format!("for = \"{it}\"\n")).unwrap_or_default();
        format!("[[events]]\nat = \"{}\"\n{} = \"{}\"\n{length}", words[0], words[1], words[2])
    };
    let events: String = events.split_terminator(';').map(event).collect();
    format!(
        "version = 1\nkind = \"schemes\"\n{settings}\n[[events]]\nat = \"0s\"\nstart = [\"a\", \"b\", \"c\"]\n{events}"
    )
}

#[track_caller]
fn run(settings: &str, events: &str) -> Report {
    Report::run(Scenario::parse(&text(settings, events)).unwrap())
}

#[track_caller]
fn outcome(report: &Report, scheme: Scheme) -> &Outcome {
    report.plays[scheme as usize].outcome.as_ref().unwrap()
}
