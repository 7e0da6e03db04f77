//! Decoded frames for a terminal.

use std::io::{self, Write};

use groupscope_import::{Paste, PastedFrame};
use groupscope_wire::inspect::{Field, Name, Value};
use jiff::Timestamp;

use crate::output::{Align, Table, Text, count, style};

/// A longer field shows only its first bytes.
const SHOWN_BYTES: usize = 6;
/// Longer raw values are cut short. `--json` has them whole.
const SHOWN_RAW_BYTES: usize = 32;

pub(super) fn write(out: &mut dyn Write, paste: &Paste, explain: bool) -> io::Result<()> {
    for (index, frame) in paste.frames.iter().enumerate() {
        if index > 0 {
            writeln!(out)?;
        }
        write_frame(out, index + 1, frame, &place(paste, frame), explain)?;
    }
    paste.notes.iter().try_for_each(|note| {
        writeln!(out, "\n{}", Text::new(style::NOTICE, "note: ").then(style::PLAIN, note))
    })
}

fn write_frame(
    out: &mut dyn Write,
    number: usize,
    frame: &PastedFrame,
    place: &str,
    explain: bool,
) -> io::Result<()> {
    let mut heading = Text::new(style::STRONG, format!("Frame {number}  "))
        .then(style::HEADING, frame.title())
        .then(style::PLAIN, format!("  {}", count(frame.bytes.len(), "byte")));
    if let Some((sender, receiver)) = &frame.endpoints {
        heading = heading.then(style::PLAIN, format!("  {sender} → {receiver}"));
    }
    writeln!(out, "{heading}\n{}\n", Text::new(style::FAINT, format!("{place}{}", frame.note())))?;

    let columns = [
        ("offset", Align::Right),
        ("size", Align::Right),
        ("bytes", Align::Left),
        ("field", Align::Left),
        ("value", Align::Left),
    ];
    let mut table =
        Table::new(columns.into_iter().chain(explain.then_some(("meaning", Align::Left))));
    let inspection = frame.inspect();
    for field in &inspection.fields {
        let [offset, size, bytes] = if field.is_leaf() {
            let preview = preview(&frame.bytes[field.span()]);
            [field.offset.to_string(), field.length.to_string(), preview]
        } else {
            Default::default()
        };
        let name_style = if field.is_leaf() { style::PLAIN } else { style::STRONG };
        let indent = "│ ".repeat(field.depth.into());
        // An array's items would only repeat its explanation.
        let meaning = if let Name::Item(_) = field.name { "" } else { field.explanation };
        table.row([
            Text::plain(offset),
            Text::new(style::FAINT, size),
            Text::new(style::FAINT, bytes),
            Text::new(style::FAINT, indent).then(name_style, field.name),
            value(field),
            Text::new(style::FAINT, meaning),
        ]);
    }
    table.write(out)?;

    let mut codes: Vec<_> = inspection.fields.iter().filter_map(error_code).collect();
    codes.sort_unstable();
    codes.dedup();
    if !(codes.is_empty() && inspection.problems.is_empty()) {
        writeln!(out)?;
    }
    for (name, meaning) in codes {
        writeln!(
            out,
            "{}",
            Text::new(style::NOTICE, format!("{name}: ")).then(style::PLAIN, meaning)
        )?;
    }
    inspection.problems.iter().try_for_each(|problem| {
        let line = if super::is_fault(problem) {
            Text::new(style::ERROR, "problem: ").then(style::PLAIN, problem)
        } else {
            Text::new(style::NOTICE, "note: ").then(style::PLAIN, problem.flaw)
        };
        writeln!(out, "{line}")
    })?;
    frame.diagnoses().iter().try_for_each(|diagnosis| {
        writeln!(out, "{}", Text::new(style::NOTICE, "clients: ").then(style::PLAIN, diagnosis))
    })
}

/// Such as `From packet 12 (pcap), at 2024-06-01T23:59:58.250000Z. `
fn place(paste: &Paste, frame: &PastedFrame) -> String {
    let Some(unit) = super::unit(paste) else { return String::new() };
    let time =
        frame.at_us.and_then(|at_us| Timestamp::from_microsecond(at_us.try_into().ok()?).ok());
    let layout = if paste.has_dates { ", at %FT%T%.6fZ" } else { ", at %T%.6f" };
    let time = time.map(|time| time.strftime(layout).to_string());
    format!("From {unit} {} ({}){}. ", frame.line_or_packet, paste.form, time.unwrap_or_default())
}

fn preview(bytes: &[u8]) -> String {
    let pairs: Vec<String> = bytes.iter().take(SHOWN_BYTES).map(|it| format!("{it:02x}")).collect();
    pairs.join(" ") + if bytes.len() > SHOWN_BYTES { " …" } else { "" }
}

fn value(field: &Field) -> Text {
    let style = match &field.value {
        Value::Bytes(bytes) if bytes.len() > SHOWN_RAW_BYTES => {
            return Text::plain(hex::encode(&bytes[..SHOWN_RAW_BYTES])).then(style::FAINT, "…");
        }
        Value::Error(code) if code.is_error() => style::NOTICE,
        Value::Text(_) | Value::Uuid(_) => style::STRING,
        Value::Integer(_) | Value::Bool(_) | Value::Error(_) | Value::Api(_) => style::NUMBER,
        Value::Bytes(bytes) if !bytes.is_empty() => style::PLAIN,
        _ => style::FAINT,
    };
    Text::new(style, &field.value)
}

/// The name and meaning of the error that the field reports, if it reports one.
fn error_code(field: &Field) -> Option<(&'static str, &'static str)> {
    match field.value {
        Value::Error(code) if code.is_error() => code.name().zip(code.meaning()),
        _ => None,
    }
}
