//! `groupscope run`, for a scenario of the kind `schemes`.

use std::io::{self, Write};

use groupscope_aeron::{Document, Play, Report, Scenario, Scheme};
use groupscope_trace::words;

use crate::failure::Failure;
use crate::input::Input;
use crate::output::{self, Align, Table, Text, style};
use crate::scenario;

pub(crate) struct Wanted {
    pub json: bool,
    pub moments: bool,
    pub messages: bool,
}

pub(crate) fn run(input: &Input, wanted: &Wanted) -> Result<(), Failure> {
    let report =
        Report::run(Scenario::parse(&input.text).map_err(|it| scenario::refusal(input, it))?);
    output::print(|out| {
        if wanted.json {
            return output::write_json(out, &Document::new(&report, wanted.messages));
        }
        if wanted.messages {
            write_messages(out, &report)?;
        }
        for play in report.plays.iter().filter(|_| wanted.moments) {
            write_moments(out, play)?;
        }
        write_figures(out, &report)
    })
}

fn write_moments(out: &mut dyn Write, Play { scheme, outcome }: &Play) -> io::Result<()> {
    let Ok(outcome) = outcome else { return Ok(()) };
    writeln!(out, "{}", Text::new(style::HEADING, scheme.title()))?;
    for moment in &outcome.moments {
        let time = Text::new(style::FAINT, format!("{:>11}  ", words::time(moment.at_ms.into())));
        writeln!(out, "{}", time.then(style::PLAIN, &moment.text))?;
    }
    writeln!(
        out,
        "{}\n",
        Text::new(style::STRONG, "  Adding a worker. ").then(style::PLAIN, &outcome.adding)
    )
}

fn write_figures(out: &mut dyn Write, report: &Report) -> io::Result<()> {
    writeln!(out, "{}\n", report.workload())?;
    let aligns = [Align::Left].into_iter().chain(std::iter::repeat(Align::Right));
    let mut table = Table::new(Report::HEADINGS.into_iter().zip(aligns));
    let mut notes = Vec::new();
    for Play { scheme, outcome } in &report.plays {
        match outcome {
            Ok(outcome) => table.row(
                [scheme.name().to_owned()].into_iter().chain(outcome.cells()).map(Text::plain),
            ),
            Err(why) => notes.push(format!("{} is not played: {why}.", scheme.name())),
        }
        if outcome.is_ok() && *scheme == Scheme::Replicated {
            notes.push(
                "replicated is a model of Aeron Cluster's guarantees, not of its protocol.".into(),
            );
        }
    }
    table.write(out)?;
    writeln!(out)?;
    notes
        .iter()
        .map(String::as_str)
        .chain(report.caveats())
        .try_for_each(|it| writeln!(out, "{it}"))
}

fn write_messages(out: &mut dyn Write, report: &Report) -> io::Result<()> {
    let numbers =
        ["message", "sent", "key", "shard", "recording", "position"].map(|it| (it, Align::Right));
    let mut table =
        Table::new(numbers.into_iter().chain(Scheme::ALL.map(|it| (it.name(), Align::Left))));
    for (number, message) in report.stream.messages.iter().enumerate() {
        let readers = report.plays.iter().map(|play| {
            let Ok(outcome) = &play.outcome else { return "-".to_owned() };
            let names: Vec<&str> =
                outcome.receipts(number).map(|it| &*report.scenario.workers[it.worker]).collect();
            if names.is_empty() {
                format!("({})", outcome.fate(number).name())
            } else {
                names.join(" ")
            }
        });
        let place =
            [message.key.into(), message.shard as u64, message.recording.into(), message.position];
        let head = [number.to_string(), words::time(message.sent_ms.into())];
        table.row(
            head.into_iter().chain(place.map(|it| it.to_string())).chain(readers).map(Text::plain),
        );
    }
    table.write(out)?;
    writeln!(out)
}
