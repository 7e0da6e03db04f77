//! Pasted logs and tables into facts and layouts.
//!
//! [`read`] takes each line out of its envelopes, and looks it up in one table of patterns.

mod entry;
mod envelope;
mod holes;
mod lists;
mod order;
mod patterns;
mod scan;
mod stamp;
mod tables;
mod template;

pub use entry::{Entry, Fact, Request, Software, Writer};
use scan::Scan;
pub use stamp::{Clock, Stamp};
pub use tables::{GroupLayout, PartitionRow, TableMember};
#[doc(hidden)]
pub use tables::{is_bare_member_id, member_id_stem};

/// One line of a paste, with whatever wrapped it taken off.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Line<'a> {
    /// From 1, as an editor numbers the paste.
    pub number: usize,
    pub text: &'a str,
}

/// All that a text says about groups.
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct Reading {
    /// Oldest first for each writer, and without copies.
    pub entries: Vec<Entry>,
    /// One for each group and moment that tables show.
    pub layouts: Vec<GroupLayout>,
    /// The kinds of log and table that were found, in words for the user.
    pub forms: Vec<&'static str>,
    pub notes: Vec<String>,
    pub problems: Vec<Problem>,
}

/// A line that was recognised and could not be read.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Problem {
    pub line: usize,
    pub cause: String,
}

/// The most text that [`read`] takes.
pub const MAX_BYTES: usize = 128 << 20;
/// The most lines about groups that [`read`] keeps.
const MAX_ENTRIES: usize = 250_000;
/// The most lines of any kind.
pub const MAX_LINES: usize = 2_000_000;

/// Reads text that has LF line ends. Lines that it does not know are passed over.
pub fn read(text: &str) -> Reading {
    let mut reading = Reading::default();
    let lines = match open_within_limits(text) {
        Ok(lines) => lines,
        Err(problem) => return Reading { problems: vec![problem], ..reading },
    };
    let mut scan = Scan::of(&mut lines.iter());
    if order::is_newest_first(&scan.entries) {
        // `tac` turns an entry's own lines round too, and a log viewer does not.
        let chunks = lines.chunk_by(|a, b| a.number == b.number);
        let turned = Scan::of(&mut chunks.rev().flatten());
        if turned.continued >= scan.continued {
            scan = turned;
        } else {
            scan.entries.reverse();
        }
        reading
            .notes
            .push("The newest line comes first, so it was read from the bottom up.".into());
    }
    (reading.entries, reading.problems) = (scan.entries, scan.problems);
    match order::drop_repeats(&mut reading.entries) {
        0 => {}
        1 => reading.notes.push("1 line is a copy of another, and was left out.".into()),
        count => {
            reading.notes.push(format!("{count} lines are copies of others, and were left out."))
        }
    }
    order::follow_clocks(&mut reading.entries);
    for entry in &reading.entries {
        let form = entry.writer.software.form();
        if !reading.forms.contains(&form) {
            reading.forms.push(form);
        }
    }
    let lines: Vec<_> = lines.iter().map(|it| Line { number: it.number, text: &it.text }).collect();
    tables::read(&lines, &mut reading);
    reading
}

fn open_within_limits(text: &str) -> Result<Vec<envelope::Bare<'_>>, Problem> {
    let excess = |line, limit: String| {
        let cause =
            format!("the text is over the limit of {limit}. Keep the lines that name the group");
        Err(Problem { line, cause })
    };
    if text.len() > MAX_BYTES {
        return excess(1, format!("{} MiB", MAX_BYTES >> 20));
    }
    if text.lines().nth(MAX_LINES).is_some() {
        return excess(MAX_LINES + 1, format!("{MAX_LINES} lines"));
    }
    let lines = envelope::open(text);
    match lines.get(MAX_LINES) {
        Some(line) => excess(line.number, format!("{MAX_LINES} lines")),
        None => Ok(lines),
    }
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use super::*;

    fn mark_rows(path: &Path, fitted: &mut [bool]) {
        if path.is_dir() {
            path.read_dir().unwrap().for_each(|it| mark_rows(&it.unwrap().path(), fitted));
        } else if path.extension().is_some_and(|it| it == "log" || it == "txt") {
            let text = std::fs::read_to_string(path).unwrap();
            let lines = text.lines().map(|line| line.split(" => ").next().unwrap());
            let text = lines.collect::<Vec<_>>().join("\n");
            let scan = Scan::of(&mut envelope::open(&text).iter());
            assert_eq!(scan.problems, [], "{}", path.display());
            fitted.iter_mut().zip(scan.rows).for_each(|(fitted, now)| *fitted |= now);
        }
    }

    #[test]
    fn every_pattern_is_the_best_fit_for_some_line() {
        let mut fitted = vec![false; patterns::PATTERNS.len()];
        let fixtures = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/fixtures");
        for folder in ["logs", "recorded"] {
            mark_rows(&fixtures.join(folder), &mut fitted);
        }
        let rows = patterns::PATTERNS.iter().zip(fitted);
        let unused: Vec<&str> = rows.filter(|it| !it.1).map(|it| it.0.2).collect();
        assert!(unused.is_empty(), "{unused:#?}");
    }
}
