//! The rebalances, who owns what at the end, and the totals.

use std::collections::BTreeSet;
use std::io::{self, Write};

use groupscope_assign::Assignor;
use groupscope_member::Client;
use groupscope_sim::{Judgement, RolloutProgress};
use groupscope_trace::{Analysis, Holder, RebalanceRow, Summary, Trace, words};

use crate::output::{Align, Table, Text, style};

pub(super) fn write(
    out: &mut dyn Write,
    trace: &Trace,
    analysis: &Analysis,
    summary: &Summary,
) -> io::Result<()> {
    let heading = |text: String| Text::new(style::HEADING, text);
    let rebalances = words::count(summary.rebalances.len(), "rebalance");
    writeln!(out, "{}", heading(format!("{rebalances} in group {}", summary.group)))?;
    if !summary.rebalances.is_empty() {
        rebalance_table(&summary.rebalances).write(out)?;
    }

    for note in sticky_notes(analysis, &summary.rebalances) {
        writeln!(out, "{}", Text::new(style::FAINT, note))?;
    }

    if let Some(open) = &summary.in_progress {
        let since = words::time(open.started_ms);
        let line = format!(
            "A rebalance that began at {since}, when {}, is {}.",
            open.reason(),
            open.outlook()
        );
        writeln!(out, "{}", Text::new(style::NOTICE, line))?;
    }

    let end = analysis.latest();
    let state = end.state.map_or("no group", |state| state.name());
    let epochs = end
        .target_epoch
        .map(|target| format!(", group epoch {}, target epoch {target}", end.generation));
    let at = words::span(trace.end_ms);
    writeln!(out, "\n{}", heading(format!("At {at}: {state}{}", epochs.unwrap_or_default())))?;
    let columns = ["consumer", "status", "owns", "epoch", "target"];
    let shown = if end.is_kip848() { columns.len() } else { 3 };
    let mut table = Table::new(columns[..shown].iter().map(|title| (*title, Align::Left)));
    for (client, consumer) in &end.consumers {
        let standing = end.standing_of(*client);
        table.row([
            Text::new(style::member(client.0), trace.name(*client)),
            match &consumer.trouble {
                Some(why) => Text::new(style::ERROR, format!("{}: {why}", consumer.status())),
                None => Text::plain(consumer.status()),
            },
            Text::plain(words::all_partitions(&consumer.owned)),
            or_dash(standing.map(|it| it.progress.epoch.to_string())),
            or_dash(standing.map(|it| words::all_partitions(&it.target))),
        ]);
    }
    if !end.consumers.is_empty() {
        table.write(out)?;
    }
    let unread = end.unread();
    if !unread.is_empty() {
        writeln!(
            out,
            "{}",
            Text::new(style::ERROR, format!("Nobody reads {}.", words::all_partitions(&unread)))
        )?;
    }

    // Unread time counts from the first assignment, so here it would be a comforting 0.
    let mut stretches = analysis.ownership().lanes().flat_map(|(_, _, stretches)| stretches);
    if !unread.is_empty() && !stretches.any(|it| matches!(it.holder, Holder::Reader(_))) {
        writeln!(out, "\nNo partition was ever read.")?;
    } else if let Some((moved, unread_ms)) =
        summary.totals.moved.zip(summary.totals.unread_partition_ms)
    {
        let (moved, unread) = (words::count(moved as usize, "partition"), words::span(unread_ms));
        writeln!(out, "\n{moved} moved; {unread} unread, summed over partitions.")?;
    }
    Ok(())
}

/// Those that took time or have not finished.
pub(super) fn write_rollouts(out: &mut dyn Write, rollouts: &[RolloutProgress]) -> io::Result<()> {
    for rollout in rollouts.iter().filter(|it| it.finished_ms != Some(it.started_ms)) {
        let tone = if rollout.finished_ms.is_some() { style::PLAIN } else { style::NOTICE };
        writeln!(out, "{}", Text::new(tone, rollout.sentence()))?;
    }
    Ok(())
}

pub(super) fn write_expectations(out: &mut dyn Write, judgements: &[Judgement]) -> io::Result<()> {
    if !judgements.is_empty() {
        writeln!(out, "\n{}", Text::new(style::HEADING, "Expectations"))?;
    }
    for judgement in judgements {
        let mark = match judgement.passed {
            true => Text::new(style::STRING, "met     "),
            false => Text::new(style::ERROR, "FAILED  "),
        };
        writeln!(out, "{}", mark.then(style::PLAIN, judgement.sentence()))?;
    }
    Ok(())
}

/// Whose algorithm stands behind each sticky assignor that the group used.
fn sticky_notes(analysis: &Analysis, rows: &[RebalanceRow]) -> BTreeSet<String> {
    let used = [Assignor::Sticky, Assignor::CooperativeSticky]
        .into_iter()
        .filter(|assignor| rows.iter().any(|row| row.protocol.as_deref() == Some(assignor.name())));
    let notes = used.flat_map(|assignor| {
        let consumers = analysis.latest().consumers.values();
        consumers.filter_map(move |it| Client::from_name(&it.library)?.assignor_note(assignor))
    });
    notes.collect()
}

fn or_dash(text: Option<String>) -> Text {
    text.map_or_else(|| Text::new(style::FAINT, "-"), Text::plain)
}

fn rebalance_table(rows: &[RebalanceRow]) -> Table {
    use Align::{Left, Right};
    let counter = match rows.iter().filter(|row| row.is_kip848).count() {
        0 => "gen",
        epochs if epochs == rows.len() => "epoch",
        _ => "gen/epoch",
    };
    let mut table = Table::new([
        (counter, Right),
        ("started", Right),
        ("took", Right),
        ("cause", Left),
        ("waited for", Left),
        ("assignor", Left),
        ("moved", Right),
        ("members", Left),
    ]);
    for row in rows {
        table.row([
            Text::plain(row.generation),
            or_dash(row.started_ms.map(words::time)),
            or_dash(
                row.completed_ms.zip(row.started_ms).map(|(end, start)| words::span(end - start)),
            ),
            Text::plain(row.reason()),
            or_dash(row.laggard()),
            or_dash(row.protocol.clone()),
            or_dash(row.moved.map(|moved| moved.to_string())),
            Text::plain(members(&row.members)),
        ]);
    }
    table
}

fn members(names: &[String]) -> String {
    const MAX_CHARS: usize = 24;
    let listed = words::list(names);
    let is_whole = names.iter().all(|name| listed.contains(name));
    if is_whole && listed.chars().count() <= MAX_CHARS {
        listed
    } else {
        words::count(names.len(), "member")
    }
}
