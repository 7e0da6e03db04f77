//! Who owns what: as the input ends, and as each table has it.

use std::collections::BTreeMap;
use std::io::{self, Write};

use groupscope_explain::Report;
use groupscope_logs::{GroupLayout, PartitionRow, TableMember};
use groupscope_trace::words;

use super::text::paragraph;
use crate::output::{Align, Table, Text, style};

/// More members than this are left to `--json`.
const MAX_MEMBERS: usize = 50;

pub(super) fn write_owners(out: &mut dyn Write, report: &Report, width: usize) -> io::Result<()> {
    let owners = report.owners();
    let has_table = report.layouts.iter().any(|(_, layout)| !layout.members.is_empty());
    if owners.is_empty() || (has_table && report.rows.is_empty()) {
        return Ok(());
    }
    let end = report.analysis.latest();
    let last = report.summary.rebalances.last();
    let is_partial =
        report.incident.trace.origin.is_some() && last.is_none_or(|it| it.gaps.members);
    let heading = if is_partial { "Members in sight at the end" } else { "Members at the end" };
    let state = end.state.filter(|_| !is_partial && last.is_none_or(|it| !it.gaps.end));
    let state = state.map(|it| format!(": {}", it.name())).unwrap_or_default();
    writeln!(out, "\n{}", Text::new(style::HEADING, format!("{heading}{state}")))?;
    let row = |(id, owned): &(String, Option<_>)| {
        let owns = owned.as_ref().map_or(words::UNKNOWN.to_owned(), words::all_partitions);
        vec![report.name(id), owns, id.clone()]
    };
    write_fitting(out, &["member", "owns", "member id"], 2, owners.iter().map(row).collect(), width)
}

pub(super) fn write(
    out: &mut dyn Write,
    report: &Report,
    input: usize,
    layout: &GroupLayout,
    width: usize,
) -> io::Result<()> {
    let place = match report.incident.sources.len() {
        1 => format!("line {}", layout.line),
        _ => format!("[{}:{}]", input + 1, layout.line),
    };
    let of = layout.group.as_ref().map(|name| format!(" of group {name}")).unwrap_or_default();
    let facts = [
        layout.state.clone().or(layout.is_rebalancing.then(|| "rebalancing".to_owned())),
        layout.assignor.clone(),
        layout.group_epoch.map(|epoch| format!("group epoch {epoch}")),
        layout.member_count.map(|count| words::count(count, "member")),
    ];
    let facts = facts.into_iter().flatten().collect::<Vec<_>>().join(", ");
    let colon = if facts.is_empty() { "" } else { ": " };
    writeln!(out)?;
    paragraph(out, "", &format!("The table{of} at {place}{colon}{facts}"), style::HEADING, width)?;

    let mut by_owner: BTreeMap<&str, Vec<&PartitionRow>> = BTreeMap::new();
    for row in &layout.offsets {
        by_owner.entry(row.owner.as_deref().unwrap_or_default()).or_default().push(row);
    }
    let row = |member: &TableMember| {
        let owns = match (&member.assignment, member.partition_count) {
            (Some(partitions), _) => words::all_partitions(partitions),
            (None, Some(count)) => words::count(count, "partition"),
            (None, None) => words::UNKNOWN.to_owned(),
        };
        let lag = by_owner.get(member.member_id.as_str()).and_then(|rows| lag_of(rows));
        let target = member.target.as_ref().filter(|it| Some(*it) != member.assignment.as_ref());
        let cells = [
            Some(report.name(&member.member_id)),
            Some(owns),
            target.map(words::all_partitions),
            lag,
            member.host.clone(),
            member.instance_id.clone(),
        ];
        cells.map(Option::unwrap_or_default).to_vec()
    };
    let columns = ["member", "owns", "target", "lag", "host", "instance id"];
    write_fitting(out, &columns, 4, layout.members.iter().map(row).collect(), width)?;

    let mut sentences = Vec::new();
    let topic = |(name, count): (&String, &i32)| {
        let bound = if layout.counted_topics.contains(name) { "" } else { "at least " };
        format!("{name} has {bound}{}", words::count(*count as usize, "partition"))
    };
    if !layout.topics.is_empty() {
        sentences.push(format!(
            "{}.",
            words::list(&layout.topics.iter().map(topic).collect::<Vec<_>>())
        ));
    }
    let unowned = layout.offsets.iter().filter(|row| row.is_unowned).count();
    if unowned > 0 {
        sentences.push(format!("It shows no owner for {}.", words::count(unowned, "partition")));
    }
    let lag = lag_of(&layout.offsets.iter().collect::<Vec<_>>());
    sentences.extend(lag.map(|lag| format!("The lag is {lag} in all.")));
    if sentences.is_empty() {
        return Ok(());
    }
    paragraph(out, "", &sentences.join(" "), style::PLAIN, width)
}

/// A partition with no committed offset has no lag to add.
fn lag_of(rows: &[&PartitionRow]) -> Option<String> {
    let sum = rows.iter().filter_map(|row| row.lag).reduce(i64::saturating_add)?;
    let bound = if rows.iter().any(|row| row.lag.is_none()) { "at least " } else { "" };
    Some(format!("{bound}{sum}"))
}

/// Leaves out empty columns and, from the right, those after the first `needed` that do not fit.
fn write_fitting(
    out: &mut dyn Write,
    headings: &[&str],
    needed: usize,
    rows: Vec<Vec<String>>,
    width: usize,
) -> io::Result<()> {
    if rows.is_empty() {
        return Ok(());
    }
    let shown = &rows[..rows.len().min(MAX_MEMBERS)];
    let is_filled = |column: &usize| shown.iter().any(|row| !row[*column].is_empty());
    let mut columns: Vec<usize> = (0..headings.len()).filter(is_filled).collect();
    loop {
        let mut table = Table::new(columns.iter().map(|it| (headings[*it], Align::Left)));
        for row in shown {
            table.row(columns.iter().map(|it| Text::plain(&row[*it])));
        }
        if table.width() <= width || columns.pop_if(|last| *last >= needed).is_none() {
            table.write(out)?;
            break;
        }
    }
    match rows.len() - shown.len() {
        0 => Ok(()),
        more => writeln!(out, "and {more} more, which --json lists"),
    }
}
