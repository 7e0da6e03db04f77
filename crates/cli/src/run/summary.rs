//! The rebalances, who owns what at the end, and the totals.

use std::io::{self, Write};

use groupscope_trace::{Analysis, RebalanceRow, Summary, Trace, words};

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
    writeln!(out, "\n{}", heading(format!("At {}: {state}", words::span(trace.end_ms))))?;
    let mut table =
        Table::new([("consumer", Align::Left), ("status", Align::Left), ("owns", Align::Left)]);
    for (client, consumer) in &end.consumers {
        table.row([
            Text::new(style::member(client.0), trace.name(*client)),
            match &consumer.trouble {
                Some(why) => Text::new(style::ERROR, format!("{}: {why}", consumer.status())),
                None => Text::plain(consumer.status()),
            },
            Text::plain(words::all_partitions(&consumer.owned)),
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

    if let Some((moved, unread_ms)) = summary.totals.moved.zip(summary.totals.unread_partition_ms) {
        let (moved, unread) = (words::count(moved as usize, "partition"), words::span(unread_ms));
        writeln!(out, "\n{moved} moved; {unread} unread, summed over partitions.")?;
    }
    Ok(())
}

fn rebalance_table(rows: &[RebalanceRow]) -> Table {
    use Align::{Left, Right};
    let mut table = Table::new([
        ("gen", Right),
        ("started", Right),
        ("took", Right),
        ("cause", Left),
        ("waited for", Left),
        ("assignor", Left),
        ("moved", Right),
        ("members", Left),
    ]);
    let or_dash =
        |text: Option<String>| text.map_or_else(|| Text::new(style::FAINT, "-"), Text::plain);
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
