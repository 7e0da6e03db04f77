//! One row for each rebalance, and what moved in it.

use std::io::{self, Write};

use groupscope_explain::{Emptying, Report};
use groupscope_trace::{Cause, Move, RebalanceRow, words};
use jiff::Timestamp;

use super::text::{cite, legend, paragraph};
use crate::output::{Align, Table, Text, style};

/// More moves than this in one rebalance are left to `--json`.
const MAX_MOVES: usize = 12;
const NOTHING: &str = "-";

/// A rebalance in words.
struct Line {
    step: usize,
    generation: String,
    clock: String,
    started: String,
    took: String,
    cause: String,
    wait: String,
    members: String,
    moved: String,
    moves: Vec<String>,
}

pub(super) fn write(out: &mut dyn Write, report: &Report, width: usize) -> io::Result<()> {
    let (summary, rows) = (&report.summary, &report.summary.rebalances);
    // A table alone is one moment, in which there is nothing to count.
    if rows.is_empty() && report.incident.trace.is_untimed && !report.layouts.is_empty() {
        return Ok(());
    }
    let count = if rows.is_empty() {
        "No whole rebalance".to_owned()
    } else {
        words::count(rows.len(), "rebalance")
    };
    writeln!(out)?;
    let heading = format!("{count} in group {}{}", summary.group, assignors(rows));
    paragraph(out, "", &heading, style::HEADING, width)?;

    let mut lines: Vec<Line> = (0..rows.len()).map(|at| Line::of(report, at)).collect();
    lines.extend(report.emptyings.iter().map(|it| Line::of_emptying(report, it)));
    lines.sort_by_key(|line| line.step);
    if !lines.is_empty() {
        let counter = match rows.iter().filter(|row| row.is_kip848).count() {
            0 => "gen",
            epochs if epochs == lines.len() => "epoch",
            _ => "gen/epoch",
        };
        let table = table(counter, &lines);
        if table.width() <= width {
            table.write(out)?;
            write_moves(out, counter, &lines, width)?;
        } else {
            lines.iter().try_for_each(|line| line.write_block(out, counter, width))?;
        }
    }
    if let Some((open, start)) = summary.in_progress.as_ref().zip(report.analysis.open_rebalance())
    {
        let since = match report.incident.trace.is_untimed {
            true => String::new(),
            false => format!(" by {}", words::time(open.started_ms)),
        };
        let why = if open.cause == Cause::Unknown {
            String::new()
        } else {
            format!(", when {},", open.reason())
        };
        let place = cite(report, Some(start.step));
        let line = format!("A rebalance that had begun{since}{place}{why} is {}.", open.outlook());
        paragraph(out, "", &line, style::NOTICE, width)?;
    }
    write_totals(out, report, width)
}

fn write_totals(out: &mut dyn Write, report: &Report, width: usize) -> io::Result<()> {
    let (incident, totals) = (report.incident, &report.summary.totals);
    let mut sentences = Vec::new();
    if let Some(moved) = totals.moved.filter(|_| !report.rows.is_empty()) {
        let unread = totals.unread_partition_ms.map(words::span);
        let unread = unread.map(|span| format!("; {span} unread, summed over partitions"));
        let moved = words::count(moved as usize, "partition");
        sentences.push(format!("{moved} moved{}.", unread.unwrap_or_default()));
    }
    if let Some(began) = wall_clock(report, 0) {
        let length = words::span(incident.trace.end_ms);
        sentences
            .push(format!("The input covers {length} from {} UTC.", began.strftime("%F %T%.3f")));
    }
    sentences.extend(legend(report).map(str::to_owned));
    if sentences.is_empty() {
        return Ok(());
    }
    if report.rows.iter().any(|row| !row.moves.as_ref().unwrap_or(&row.given).is_empty()) {
        writeln!(out)?;
    }
    paragraph(out, "", &sentences.join(" "), style::FAINT, width)
}

/// Such as ` (range)`, or ` (range, then cooperative-sticky)`.
fn assignors(rows: &[RebalanceRow]) -> String {
    let mut names: Vec<&str> = rows.iter().filter_map(|row| row.protocol.as_deref()).collect();
    names.dedup();
    match names.len() {
        0 => String::new(),
        1..=4 => format!(" ({})", names.join(", then ")),
        _ => " (several assignors)".to_owned(),
    }
}

fn wall_clock(report: &Report, at_ms: u64) -> Option<Timestamp> {
    let began_ms = report.incident.began_unix_ms.filter(|_| report.incident.is_timed())?;
    Timestamp::from_millisecond(began_ms.checked_add(at_ms)?.try_into().ok()?).ok()
}

/// The time of day and the time since the start. `is_bound` if it may have been earlier.
fn times(report: &Report, at_ms: u64, is_bound: bool) -> (String, String) {
    const DAY_MS: u64 = 86_400_000;
    let trace = &report.incident.trace;
    if trace.is_untimed {
        return (String::new(), words::UNKNOWN.to_owned());
    }
    let format = if trace.end_ms < DAY_MS { "%T" } else { "%m-%d %T" };
    let clock = wall_clock(report, at_ms).map(|it| it.strftime(format).to_string());
    let by = if is_bound { "by " } else { "" };
    (clock.unwrap_or_default(), format!("{by}{}", words::time(at_ms)))
}

fn number(generation: i32) -> String {
    if generation < 0 { "?".to_owned() } else { generation.to_string() }
}

impl Line {
    fn of(report: &Report, at: usize) -> Self {
        let (named, row) = (&report.summary.rebalances[at], &report.rows[at]);
        let step = row.started_step.unwrap_or(row.joined_step);
        let at_ms = report.incident.trace.steps[step].at_ms;
        let (clock, started) = times(report, at_ms, named.started_ms.is_none());
        let cause =
            if named.cause == Cause::Unknown { words::UNKNOWN.to_owned() } else { named.reason() };
        let is_last = at + 1 == report.rows.len() && report.summary.in_progress.is_none();
        let unfinished = if is_last { "unfinished" } else { "overtaken" };
        let told = |it: &Move| {
            let (what, to) = (words::all_partitions(&it.partitions), report.name(&it.to));
            let place = cite(report, Some(it.step));
            match &it.from {
                Some(from) => format!("{what} from {} to {to}{place}", report.name(from)),
                None => format!("{to} was given {what}{place}"),
            }
        };
        let all = row.moves.as_ref().unwrap_or(&row.given);
        let mut moves: Vec<String> = all.iter().take(MAX_MOVES).map(told).collect();
        if all.len() > MAX_MOVES {
            moves.push(format!("and {} more, which --json lists", all.len() - MAX_MOVES));
        }
        Self {
            step: row.joined_step,
            generation: number(named.generation),
            clock,
            started,
            took: named.took().unwrap_or_else(|| unfinished.to_owned()),
            cause: cause + &cite(report, Some(step)),
            wait: named.wait().map_or(NOTHING.to_owned(), |it| it + &cite(report, row.waited_step)),
            members: named.size(),
            moved: named.moved.map_or(words::UNKNOWN.to_owned(), |it| it.to_string()),
            moves,
        }
    }

    fn of_emptying(report: &Report, emptying: &Emptying) -> Self {
        let (clock, started) = times(report, emptying.at_ms, false);
        let who = emptying.trigger.as_ref().map_or("a member".to_owned(), |id| report.name(id));
        Self {
            step: emptying.step,
            generation: number(emptying.generation),
            clock,
            started,
            took: NOTHING.to_owned(),
            cause: emptying.cause.describe(&who) + &cite(report, Some(emptying.step)),
            wait: NOTHING.to_owned(),
            members: "0".to_owned(),
            moved: NOTHING.to_owned(),
            moves: Vec::new(),
        }
    }

    /// For a terminal that is too narrow for the table.
    fn write_block(&self, out: &mut dyn Write, counter: &str, width: usize) -> io::Result<()> {
        let Self { generation, clock, started, .. } = self;
        let when = if clock.is_empty() { started.clone() } else { format!("{started} ({clock})") };
        let title = Text::new(style::STRONG, format!("{counter} {generation}"));
        let facts = format!("  started: {when}  took: {}  members: {}", self.took, self.members);
        writeln!(out, "{}", title.then(style::PLAIN, facts))?;
        paragraph(out, "    cause       ", &self.cause, style::PLAIN, width)?;
        for (label, text) in [("    waited for  ", &self.wait), ("    moved       ", &self.moved)] {
            if text != NOTHING {
                paragraph(out, label, text, style::PLAIN, width)?;
            }
        }
        let indent = " ".repeat(16);
        self.moves.iter().try_for_each(|it| paragraph(out, &indent, it, style::PLAIN, width))
    }
}

fn table(counter: &str, lines: &[Line]) -> Table {
    use Align::{Left, Right};
    let has_clock = lines.iter().any(|line| !line.clock.is_empty());
    let is_shown = |column: usize| has_clock || column != 1;
    let columns = [
        (counter, Right),
        ("UTC", Left),
        ("started", Right),
        ("took", Right),
        ("cause", Left),
        ("waited for", Left),
        ("members", Right),
        ("moved", Right),
    ];
    let mut table = Table::new((0..).zip(columns).filter(|it| is_shown(it.0)).map(|it| it.1));
    for Line { generation, clock, started, took, cause, wait, members, moved, .. } in lines {
        let cells = (0..).zip([generation, clock, started, took, cause, wait, members, moved]);
        table.row(cells.filter(|it| is_shown(it.0)).map(|(_, text)| {
            let is_faint = text == NOTHING || text.starts_with(words::UNKNOWN);
            Text::new(if is_faint { style::FAINT } else { style::PLAIN }, text)
        }));
    }
    table
}

fn write_moves(out: &mut dyn Write, counter: &str, lines: &[Line], width: usize) -> io::Result<()> {
    let moving = || lines.iter().filter(|line| !line.moves.is_empty());
    let Some(digits) = moving().map(|line| line.generation.len()).max() else { return Ok(()) };
    writeln!(out, "\n{}", Text::new(style::HEADING, "What moved"))?;
    for line in moving() {
        let mut lead = format!("{counter} {:>digits$}  ", line.generation);
        for told in &line.moves {
            paragraph(out, &lead, told, style::PLAIN, width)?;
            lead = " ".repeat(lead.len());
        }
    }
    Ok(())
}
