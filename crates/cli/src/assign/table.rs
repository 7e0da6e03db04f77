//! Assignments for a terminal: a row for each member and topic, and a column for each assignor.

use std::collections::BTreeSet;
use std::io::{self, Write};
use std::mem::take;

use groupscope_assign::{Layout, Measures};

use super::{Answer, racks};
use crate::output::{Align, Table, Text, count, style};

const PROSE_WIDTH: usize = 88;

pub(super) fn write_heading(out: &mut dyn Write, number: usize, layout: &Layout) -> io::Result<()> {
    let partitions = layout.topics.values().map(|&it| it.unsigned_abs() as usize).sum();
    let sizes = format!(
        "  {}, {}, {}",
        count(layout.members.len(), "member"),
        count(layout.topics.len(), "topic"),
        count(partitions, "partition"),
    );
    let heading = Text::new(style::HEADING, format!("Layout {number}")).then(style::PLAIN, sizes);
    writeln!(out, "{}{heading}\n", if number > 1 { "\n" } else { "" })
}

pub(super) fn write_assumptions(out: &mut dyn Write, assumptions: &[String]) -> io::Result<()> {
    if assumptions.is_empty() {
        return Ok(());
    }
    let lines = wrap(&assumptions.join(" "));
    lines.iter().try_for_each(|line| writeln!(out, "{}", Text::plain(line)))?;
    writeln!(out)
}

pub(super) fn write(
    out: &mut dyn Write,
    layout: &Layout,
    answers: &[Answer],
    remarks: &[&str],
    rack_notes: &[String],
) -> io::Result<()> {
    let mut rows = Rows::new(layout, answers);
    rows.add_members(layout);
    rows.add_unowned();
    rows.table.rule();
    rows.add_totals();
    rows.table.write(out)?;

    writeln!(out)?;
    let some_moved = answers.iter().any(|answer| answer.moved > 0);
    let mut localities = answers.iter().filter_map(|answer| answer.measures.rack_locality);
    let some_remote = localities.any(|it| it.local < it.known);
    for (is_used, mark, meaning) in [
        (some_moved, "*", " taken from its last owner"),
        (some_remote, "~", " no replica in its owner's rack"),
    ] {
        if is_used {
            writeln!(out, "{}", Text::new(style::NOTICE, mark).then(style::FAINT, meaning))?;
        }
    }
    let paragraphs = remarks.iter().copied().chain(rack_notes.iter().map(String::as_str));
    paragraphs.flat_map(wrap).try_for_each(|line| writeln!(out, "{}", Text::plain(&line)))
}

struct Rows<'a> {
    table: Table,
    answers: &'a [Answer],
    has_rack_column: bool,
}

impl<'a> Rows<'a> {
    fn new(layout: &Layout, answers: &'a [Answer]) -> Self {
        let has_rack_column = layout.members.iter().any(|it| racks::of_member(it).is_some());
        let labels = [Some("member"), has_rack_column.then_some("rack"), Some("topic")];
        let titles =
            labels.into_iter().flatten().chain(answers.iter().map(|it| it.assignor.name()));
        Self {
            table: Table::new(titles.map(|title| (title, Align::Left))),
            answers,
            has_rack_column,
        }
    }

    fn add(&mut self, name: Text, rack: Text, topic: &str, cells: impl Iterator<Item = Text>) {
        let labels = [Some(name), self.has_rack_column.then_some(rack), Some(Text::plain(topic))];
        self.table.row(labels.into_iter().flatten().chain(cells));
    }

    fn add_members(&mut self, layout: &Layout) {
        let answers = self.answers;
        let member_racks = racks::by_member(layout);
        for (index, member) in answers[0].assignment.keys().enumerate() {
            let shares = || answers.iter().map(|answer| &answer.assignment[member]);
            let topics: BTreeSet<&str> =
                shares().flat_map(|it| it.keys().map(String::as_str)).collect();
            let rack = member_racks.get(member.as_str()).copied();
            let mut name = Text::new(style::member(index), member);
            let mut rack_cell = rack.map_or_else(|| Text::new(style::FAINT, "·"), Text::plain);
            let idle_row = topics.is_empty().then_some("");
            for topic in topics.into_iter().chain(idle_row) {
                let is_remote = |number| racks::is_remote(layout, rack, topic, number);
                let cells = answers.iter().zip(shares());
                let cells = cells.map(|(it, share)| {
                    partitions(topic, share.get(topic), &it.measures, is_remote)
                });
                self.add(take(&mut name), take(&mut rack_cell), topic, cells);
            }
        }
    }

    fn add_unowned(&mut self) {
        let measures = self.answers.iter().map(|answer| &answer.measures);
        let topics: BTreeSet<_> = measures.clone().flat_map(|it| it.unowned.keys()).collect();
        let mut name = Text::new(style::NOTICE, "(nobody)");
        for topic in topics {
            let cells =
                measures.clone().map(|it| partitions(topic, it.unowned.get(topic), it, |_| false));
            self.add(take(&mut name), Text::default(), topic, cells);
        }
    }

    fn add_totals(&mut self) {
        let mut add = |label: &str, figure: fn(&Answer) -> Option<String>| {
            if let Some(figures) = self.answers.iter().map(figure).collect::<Option<Vec<_>>>() {
                let label = Text::new(style::STRONG, label);
                self.add(label, Text::default(), "", figures.iter().map(Text::plain));
            }
        };
        add("each has", |it| Some(it.measures.spread.to_string()));
        add("idle", |it| Some(it.measures.idle.len().to_string()));
        add("rack-local", |it| Some(it.measures.rack_locality?.to_string()));
        add("moved", |it| Some(it.moved.to_string()));
        add("paused", |it| Some(it.rebalance?.paused.to_string()));
        add("rounds", |it| Some(it.rebalance?.rounds.to_string()));
    }
}

/// Such as `0-2 5~ 7*`, with a star on what moved and a tilde on what is remote.
fn partitions(
    topic: &str,
    numbers: Option<&Vec<i32>>,
    measures: &Measures,
    is_remote: impl Fn(i32) -> bool,
) -> Text {
    let Some(numbers) = numbers else {
        return Text::new(style::FAINT, "·");
    };
    let has_moved = |number: i32| {
        let moves = &measures.moves;
        moves.binary_search_by_key(&(topic, number), |it| (&it.topic, it.partition)).is_ok()
    };
    let mut text = Text::default();
    let mut gap = "";
    let mark_of = |number| match (has_moved(number), is_remote(number)) {
        (true, true) => "*~",
        (true, false) => "*",
        (false, true) => "~",
        (false, false) => "",
    };
    for run in numbers.chunk_by(|&a, &b| a + 1 == b && mark_of(a) == mark_of(b)) {
        let mark = mark_of(run[0]);
        let style = if mark.is_empty() { style::PLAIN } else { style::NOTICE };
        let span = match run {
            [first, .., last] => format!("{first}–{last}"),
            _ => run[0].to_string(),
        };
        text = text.then(style, format!("{gap}{span}{mark}"));
        gap = " ";
    }
    text
}

fn wrap(prose: &str) -> Vec<String> {
    let mut lines = Vec::<String>::new();
    for word in prose.split(' ') {
        match lines.last_mut() {
            Some(line) if line.len() + word.len() < PROSE_WIDTH => *line += &format!(" {word}"),
            _ => lines.push(word.to_owned()),
        }
    }
    lines
}
