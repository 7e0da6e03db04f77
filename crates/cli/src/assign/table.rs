//! Assignments for a terminal: a row for each member and topic, and a column for each assignor.

use std::collections::BTreeSet;
use std::io::{self, Write};

use groupscope_assign::{Layout, Measures};

use super::Answer;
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

pub(super) fn write(out: &mut dyn Write, answers: &[Answer<'_>], remark: &str) -> io::Result<()> {
    let titles = ["member", "topic"].into_iter().chain(answers.iter().map(|it| it.assignor.name()));
    let mut table = Table::new(titles.map(|title| (title, Align::Left)));
    add_members(&mut table, answers);
    add_unowned(&mut table, answers);
    table.rule();
    add_totals(&mut table, answers);
    table.write(out)?;

    writeln!(out)?;
    if answers.iter().any(|answer| answer.moved > 0) {
        let legend = Text::new(style::NOTICE, "*").then(style::FAINT, " taken from its last owner");
        writeln!(out, "{legend}")?;
    }
    wrap(remark).iter().try_for_each(|line| writeln!(out, "{}", Text::plain(line)))
}

fn add_members(table: &mut Table, answers: &[Answer<'_>]) {
    for (index, member) in answers[0].assignment.keys().enumerate() {
        let shares = || answers.iter().map(|answer| &answer.assignment[member]);
        let topics: BTreeSet<&str> =
            shares().flat_map(|it| it.keys().map(String::as_str)).collect();
        let mut name = Text::new(style::member(index), member);
        let idle_row = topics.is_empty().then_some("");
        for topic in topics.into_iter().chain(idle_row) {
            let cells = answers.iter().zip(shares());
            let cells = cells.map(|(it, share)| partitions(topic, share.get(topic), it.measures));
            table.row([std::mem::take(&mut name), Text::plain(topic)].into_iter().chain(cells));
        }
    }
}

fn add_unowned(table: &mut Table, answers: &[Answer<'_>]) {
    let topics: BTreeSet<_> = answers.iter().flat_map(|it| it.measures.unowned.keys()).collect();
    let mut name = Text::new(style::NOTICE, "(nobody)");
    for topic in topics {
        let measures = answers.iter().map(|answer| answer.measures);
        let cells = measures.map(|it| partitions(topic, it.unowned.get(topic), it));
        table.row([std::mem::take(&mut name), Text::plain(topic)].into_iter().chain(cells));
    }
}

fn add_totals(table: &mut Table, answers: &[Answer<'_>]) {
    let mut add = |label: &str, figure: fn(&Answer<'_>) -> Option<String>| {
        if let Some(figures) = answers.iter().map(figure).collect::<Option<Vec<_>>>() {
            let labels = [Text::new(style::STRONG, label), Text::default()];
            table.row(labels.into_iter().chain(figures.iter().map(Text::plain)));
        }
    };
    add("each has", |it| Some(it.measures.spread.to_string()));
    add("idle", |it| Some(it.measures.idle.len().to_string()));
    add("rack-local", |it| Some(it.measures.rack_locality?.to_string()));
    add("moved", |it| Some(it.moved.to_string()));
    add("paused", |it| Some(it.rebalance?.paused.to_string()));
    add("rounds", |it| Some(it.rebalance?.rounds.to_string()));
}

/// Such as `0-2 5 7*`, with a star on what moved.
fn partitions(topic: &str, numbers: Option<&Vec<i32>>, measures: &Measures) -> Text {
    let Some(numbers) = numbers else {
        return Text::new(style::FAINT, "·");
    };
    let has_moved = |number: i32| {
        let moves = &measures.moves;
        moves.binary_search_by_key(&(topic, number), |it| (&it.topic, it.partition)).is_ok()
    };
    let mut text = Text::default();
    let mut gap = "";
    for run in numbers.chunk_by(|&a, &b| a + 1 == b && has_moved(a) == has_moved(b)) {
        let (style, mark) =
            if has_moved(run[0]) { (style::NOTICE, "*") } else { (style::PLAIN, "") };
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
