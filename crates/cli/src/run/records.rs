//! What became of the records.

use std::io::{self, Write};

use groupscope_trace::Records;

use crate::output::{Align, Table, Text, style};

pub(super) fn write(out: &mut dyn Write, records: Option<&Records>) -> io::Result<()> {
    use Align::{Left, Right};
    writeln!(out, "\n{}", Text::new(style::HEADING, "Records"))?;
    let Some(records) = records else {
        return writeln!(
            out,
            "They take too much work to count, as when consumers are busy almost exactly all of the \
             time.\nShorten `duration`, or change `rate` or `process_time` a little."
        );
    };
    let mut table = Table::new([
        ("consumer", Left),
        ("processed", Right),
        ("gets a second", Right),
        ("busy", Right),
        ("lag", Right),
    ]);
    let running: Vec<_> = records.loads.iter().filter(|load| load.is_running).collect();
    for load in &running {
        let tone = if load.busy_percent > 100 { style::ERROR } else { style::PLAIN };
        table.row([
            Text::plain(&load.consumer),
            Text::plain(load.processed),
            Text::plain(load.rate),
            Text::new(tone, format!("{}%", load.busy_percent)),
            Text::plain(load.lag.processing),
        ]);
    }
    if !running.is_empty() {
        table.write(out)?;
    }
    let Records { processed, duplicates, lost, lag, peak_lag, .. } = records;
    let plural = if *duplicates == 1 { "" } else { "s" };
    writeln!(out, "{processed} processed, {duplicates} duplicate{plural}, {lost} lost.")?;
    writeln!(
        out,
        "Lag peaked at {} and ends at {}; by committed offsets, at {} and {}.",
        peak_lag.processing, lag.processing, peak_lag.commits, lag.commits
    )?;
    if let Some(overload) = records.overload() {
        writeln!(out, "{}", Text::new(style::ERROR, overload))?;
    }
    if records.is_peak_sampled {
        writeln!(out, "There were too many pauses to look at each, so the peak may be higher.")?;
    }
    match &records.no_progress {
        Some(verdict) => writeln!(out, "{}", Text::new(style::ERROR, verdict.describe())),
        None => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn unknown_records_say_why() {
        let mut out = Vec::new();
        super::write(&mut out, None).unwrap();
        assert!(String::from_utf8(out).unwrap().contains("too much work to count"));
    }
}
