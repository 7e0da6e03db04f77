//! A report for people.

use std::io::{self, Write};

use groupscope_explain::{Kind, Report};
use groupscope_trace::{Weight, words};

use super::{layout, rows};
use crate::output::{self, Text, style};
use crate::run::{exchange, findings};

const MAX_OTHER_GROUPS: usize = 10;
const MAX_TABLES: usize = 3;

pub(super) fn write(out: &mut dyn Write, report: &Report, with_steps: bool) -> io::Result<()> {
    let (incident, width) = (report.incident, output::width());
    for (number, source) in (1..).zip(&incident.sources) {
        let lead = if incident.sources.len() > 1 { format!("[{number}] ") } else { String::new() };
        let line = format!("{lead}{}: {}", source.name, source.read_as);
        paragraph(out, "", &line, style::FAINT, width)?;
    }
    write_other_groups(out, report, width)?;
    if with_steps && !incident.trace.steps.is_empty() {
        writeln!(out)?;
        exchange::write(out, &incident.trace, &report.analysis, Weight::Notable, true)?;
    }
    if !incident.trace.groups.is_empty() {
        rows::write(out, report, width)?;
        layout::write_owners(out, report, width)?;
    }
    let earlier = report.layouts.len().saturating_sub(MAX_TABLES);
    if earlier > 0 {
        writeln!(out, "\nOnly --json has the {}.", words::count(earlier, "earlier table"))?;
    }
    for (input, found) in &report.layouts[earlier..] {
        layout::write(out, report, *input, found, width)?;
    }
    let mut found = report.summary.findings.clone();
    for evidence in found.iter_mut().flat_map(|finding| &mut finding.evidence) {
        evidence.text += &cite(report, evidence.step);
    }
    findings::write_within(out, &found, width)?;
    if !report.notes.is_empty() {
        writeln!(out, "\n{}", Text::new(style::HEADING, "Notes"))?;
    }
    report.notes.iter().try_for_each(|note| paragraph(out, "  - ", note, style::PLAIN, width))
}

fn write_other_groups(out: &mut dyn Write, report: &Report, width: usize) -> io::Result<()> {
    let counts = report.incident.rebalance_counts();
    let groups = report.incident.trace.groups.iter().zip(counts).enumerate();
    let mut others: Vec<_> = groups.filter(|it| it.0 != report.group.0).map(|it| it.1).collect();
    if others.is_empty() {
        return Ok(());
    }
    others.sort_by_key(|(_, count)| std::cmp::Reverse(*count));
    let told = |(name, count): &(&String, usize)| {
        format!("{name} ({})", words::count(*count, "rebalance"))
    };
    let mut listed: Vec<String> = others.iter().take(MAX_OTHER_GROUPS).map(told).collect();
    if others.len() > MAX_OTHER_GROUPS {
        listed.push(format!("and {} more, which --json lists", others.len() - MAX_OTHER_GROUPS));
    }
    let line = format!("Other groups, for --group: {}.", listed.join(", "));
    paragraph(out, "", &line, style::NOTICE, width)
}

/// ` [12]` for a step's packet or line, or ` [2:12]` in the second of several inputs.
pub(super) fn cite(report: &Report, step: Option<usize>) -> String {
    let incident = report.incident;
    let Some(at) = step.and_then(|step| incident.locate(incident.place(step)?)) else {
        return String::new();
    };
    let number = at.packet.or(at.line).unwrap_or_default();
    match incident.sources.len() {
        1 => format!(" [{number}]"),
        _ => format!(" [{}:{number}]", at.input + 1),
    }
}

/// What the brackets of [`cite`] hold.
pub(super) fn legend(report: &Report) -> Option<&'static str> {
    match report.incident.sources.as_slice() {
        [only] if only.kind == Kind::Trace => None,
        [only] if only.kind == Kind::Capture => Some("Brackets give the packet."),
        [_] => Some("Brackets give the line."),
        _ => Some("Brackets give the input, and its packet or line."),
    }
}

pub(super) fn paragraph(
    out: &mut dyn Write,
    lead: &str,
    text: &str,
    style: anstyle::Style,
    width: usize,
) -> io::Result<()> {
    let indent = " ".repeat(lead.chars().count());
    let options = textwrap::Options::new(width)
        .initial_indent(lead)
        .subsequent_indent(&indent)
        .break_words(false)
        .word_splitter(textwrap::WordSplitter::NoHyphenation);
    // A line break in a name must not start a line of its own.
    let text = text.replace('\n', "\\n");
    let lines = textwrap::wrap(&text, options);
    lines.iter().try_for_each(|line| writeln!(out, "{}", Text::new(style, line)))
}
