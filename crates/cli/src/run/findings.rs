//! What is wrong, how the trace shows it, and what to change.

use std::io::{self, Write};

use groupscope_trace::{Finding, Severity};

use crate::output::{Align, Table, Text, style};

const WIDTH: usize = 110;

pub(super) fn write(out: &mut dyn Write, findings: &[Finding]) -> io::Result<()> {
    write_within(out, findings, WIDTH)
}

pub(crate) fn write_within(
    out: &mut dyn Write,
    findings: &[Finding],
    width: usize,
) -> io::Result<()> {
    if !findings.is_empty() {
        writeln!(out, "\n{}", Text::new(style::HEADING, "Findings"))?;
    }
    for (index, finding) in findings.iter().enumerate() {
        if index > 0 {
            writeln!(out)?;
        }
        write_finding(out, finding, width)?;
    }
    Ok(())
}

fn write_finding(out: &mut dyn Write, finding: &Finding, width: usize) -> io::Result<()> {
    let tone = match finding.severity {
        Severity::Error => style::ERROR,
        Severity::Warning => style::NOTICE,
        Severity::Note => style::STRONG,
    };
    let (lead, kind) = (format!("{}: ", finding.severity.name()), finding.kind.name());
    let title = format!("{}  [{kind}]", finding.title.replace('\n', "\\n"));
    let lines = textwrap::wrap(&title, wrapping(width.saturating_sub(lead.len())));
    for (at, line) in lines.iter().enumerate() {
        let lead = if at == 0 { lead.clone() } else { " ".repeat(lead.len()) };
        let tag = line.rfind('[').filter(|_| at + 1 == lines.len());
        let (words, tag) = line.split_at(tag.unwrap_or(line.len()));
        let line = Text::new(tone, lead).then(style::STRONG, words).then(style::FAINT, tag);
        writeln!(out, "{line}")?;
    }
    for evidence in &finding.evidence {
        write_wrapped(out, "  - ", &evidence.text, width)?;
    }
    if let Some(found) = &finding.table {
        let mut table = Table::new(found.headings.iter().map(|it| (it.as_str(), Align::Left)));
        found.rows.iter().for_each(|row| table.row(row.iter().map(Text::plain)));
        let mut lines = Vec::new();
        table.write(&mut lines)?;
        for line in String::from_utf8_lossy(&lines).lines() {
            writeln!(out, "    {line}")?;
        }
    }
    write_wrapped(out, "  Fix: ", &finding.advice, width)?;
    for change in &finding.changes {
        writeln!(out, "       {}", Text::new(style::STRING, change))?;
    }
    Ok(())
}

fn wrapping<'a>(width: usize) -> textwrap::Options<'a> {
    textwrap::Options::new(width).word_splitter(textwrap::WordSplitter::NoHyphenation)
}

fn write_wrapped(out: &mut dyn Write, lead: &str, text: &str, width: usize) -> io::Result<()> {
    let indent = " ".repeat(lead.len());
    let options = wrapping(width).initial_indent(lead).subsequent_indent(&indent);
    // A line break in a name must not start a line of its own.
    let text = text.replace('\n', "\\n");
    textwrap::wrap(&text, options)
        .iter()
        .try_for_each(|line| writeln!(out, "{}", Text::plain(line)))
}
