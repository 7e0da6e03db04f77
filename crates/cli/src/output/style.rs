//! The palette. It keeps to the terminal's own colours, so that it suits light and dark themes.

use anstyle::{AnsiColor, Style};

pub(crate) const PLAIN: Style = Style::new();
pub(crate) const STRONG: Style = Style::new().bold();
pub(crate) const FAINT: Style = Style::new().dimmed();
pub(crate) const HEADING: Style = AnsiColor::Cyan.on_default().bold();
pub(crate) const ERROR: Style = AnsiColor::Red.on_default().bold();
pub(crate) const NOTICE: Style = AnsiColor::Yellow.on_default().bold();
pub(crate) const STRING: Style = AnsiColor::Green.on_default();
pub(crate) const NUMBER: Style = AnsiColor::Cyan.on_default();

/// The colour of the consumer at `index`. Red and yellow are kept for trouble.
pub(crate) fn member(index: usize) -> Style {
    use AnsiColor::{Blue, Cyan, Green, Magenta};
    [Blue, Green, Magenta, Cyan][index % 4].on_default().bold()
}
