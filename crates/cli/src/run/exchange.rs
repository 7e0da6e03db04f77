//! The exchange, one line a step.

use std::io::{self, Write};

use groupscope_trace::{Analysis, Narration, Step, Tone, Trace, Weight, narrate, words};
use groupscope_wire::{Direction, ErrorCode};

use crate::output::{Text, style};

const MAX_NAME_WIDTH: usize = 20;
const EXPLANATION_WIDTH: usize = 80;

pub(crate) fn write(
    out: &mut dyn Write,
    trace: &Trace,
    analysis: &Analysis,
    min_weight: Weight,
    explain: bool,
) -> io::Result<()> {
    let widest = trace.clients.iter().map(|client| Text::plain(&client.name).width()).max();
    let name_width = widest.unwrap_or(1).min(MAX_NAME_WIDTH);
    let time_width = words::time(trace.end_ms).len();
    let mut now = analysis.before(trace, 0);
    for ((index, step), weight) in trace.steps.iter().enumerate().zip(analysis.weights()) {
        if *weight < min_weight {
            now.apply(trace, step);
            continue;
        }
        let narration = narrate(trace, index, &mut now);
        let (name, colour) =
            step.client().map_or(("", style::PLAIN), |it| (trace.name(it), style::member(it.0)));
        let padding = " ".repeat(name_width.saturating_sub(Text::plain(name).width()));
        let time = if trace.is_untimed { String::new() } else { words::time(step.at_ms) };
        let lead = Text::new(style::FAINT, format!("{time:>time_width$}  {padding}"))
            .then(colour, name)
            .then(style::FAINT, route(step));
        let indent = " ".repeat(lead.width());
        writeln!(out, "{}", describe(lead, step, &narration))?;
        if explain {
            for line in textwrap::wrap(&narration.paragraph(), EXPLANATION_WIDTH) {
                writeln!(out, "{indent}{}", Text::new(style::FAINT, line))?;
            }
        }
    }
    Ok(())
}

fn route(step: &Step) -> String {
    // An import may not say which broker it was.
    let broker = |id: i32| if id < 0 { "?".to_owned() } else { id.to_string() };
    match step.message() {
        Some(sent) if sent.direction == Direction::Request => {
            format!(" → broker {}  ", broker(sent.broker))
        }
        Some(sent) => format!(" ← broker {}  ", broker(sent.broker)),
        None => " ".repeat(" → broker 1  ".chars().count()),
    }
}

fn describe(lead: Text, step: &Step, narration: &Narration) -> Text {
    let line = match step.message() {
        None => lead.then(style::STRONG, &narration.title),
        Some(message) if narration.gist.is_empty() => lead.then(style::PLAIN, message.api),
        Some(message) => lead.then(style::PLAIN, format!("{} ", message.api)).then(
            match message.error {
                ErrorCode::NONE => style::FAINT,
                ErrorCode::MEMBER_ID_REQUIRED | ErrorCode::REBALANCE_IN_PROGRESS => style::NOTICE,
                _ => style::ERROR,
            },
            &narration.gist,
        ),
    };
    narration.notes.iter().fold(line, |line, note| {
        let tone = match note.tone {
            Tone::Busy => style::NOTICE,
            Tone::Good => style::STRING,
            Tone::Bad => style::ERROR,
            _ => style::PLAIN,
        };
        line.then(tone, format!("  [{}]", note.text))
    })
}
