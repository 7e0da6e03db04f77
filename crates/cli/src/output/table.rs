//! Aligned columns.

use std::io::{self, Write};

use super::{Text, style};

/// A wider cell pushes the rest of its own row along, and leaves the other rows as they are.
const MAX_COLUMN_WIDTH: usize = 72;
const GAP_WIDTH: usize = 2;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Align {
    Left,
    Right,
}

pub(crate) struct Table {
    aligns: Vec<Align>,
    /// An empty row is a rule.
    rows: Vec<Vec<Text>>,
}

impl Table {
    pub(crate) fn new<'a>(columns: impl IntoIterator<Item = (&'a str, Align)>) -> Self {
        let heading = |(title, align)| (Text::new(style::STRONG, title), align);
        let (headings, aligns) = columns.into_iter().map(heading).unzip();
        Self { aligns, rows: vec![headings, Vec::new()] }
    }

    /// Cells beyond the last column are left out.
    pub(crate) fn row(&mut self, cells: impl IntoIterator<Item = Text>) {
        self.rows.push(cells.into_iter().take(self.aligns.len()).collect());
    }

    pub(crate) fn rule(&mut self) {
        self.rows.push(Vec::new());
    }

    /// Of its widest row, in terminal columns.
    pub(crate) fn width(&self) -> usize {
        let width_of = |column: usize| {
            let widths = self.rows.iter().filter_map(|row| row.get(column)).map(Text::width);
            widths.max().unwrap_or(0) + GAP_WIDTH
        };
        (0..self.aligns.len()).map(width_of).sum::<usize>().saturating_sub(GAP_WIDTH)
    }

    pub(crate) fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        let width_of = |column: usize| {
            let widths = self.rows.iter().filter_map(|row| row.get(column)).map(Text::width);
            widths.filter(|&width| width <= MAX_COLUMN_WIDTH).max().unwrap_or(0)
        };
        let widths: Vec<usize> = (0..self.aligns.len()).map(width_of).collect();
        let rule: Vec<Text> =
            widths.iter().map(|&width| Text::new(style::FAINT, "─".repeat(width))).collect();
        for row in &self.rows {
            // Spaces are owed until something follows them, so that no line ends in any.
            let mut owed = 0;
            let cells = if row.is_empty() { &rule } else { row };
            for ((cell, width), &align) in cells.iter().zip(&widths).zip(&self.aligns) {
                let padding = width.saturating_sub(cell.width());
                let lead = if align == Align::Right { padding } else { 0 };
                owed += lead;
                if cell.width() > 0 {
                    write!(out, "{:1$}{cell}", "", std::mem::take(&mut owed))?;
                }
                owed += padding - lead + GAP_WIDTH;
            }
            writeln!(out)?;
        }
        Ok(())
    }
}
