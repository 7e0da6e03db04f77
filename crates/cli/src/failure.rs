//! Why a command failed, and how the user is told.

use std::io::{self, Write};
use std::process::ExitCode;

use crate::output::{Text, style};

/// How much of a long line is quoted before the column at fault, and how much in all.
const EXCERPT_LEAD_CHARS: usize = 60;
const EXCERPT_CHARS: usize = 90;

/// Ends a command with exit status 1, or 2 for bad usage.
pub(crate) struct Failure {
    status: u8,
    cause: String,
    help: Option<String>,
    excerpt: Option<Box<Excerpt>>,
}

struct Excerpt {
    file: String,
    line: usize,
    column: usize,
    /// The line up to the column, and from it on.
    before: String,
    after: String,
}

impl Failure {
    pub(crate) fn new(cause: impl ToString) -> Self {
        Self { status: 1, cause: cause.to_string(), help: None, excerpt: None }
    }

    pub(crate) fn of_usage(cause: impl ToString) -> Self {
        Self { status: 2, ..Self::new(cause) }
    }

    pub(crate) fn with_help(self, help: Option<impl ToString>) -> Self {
        Self { help: help.map(|help| help.to_string()), ..self }
    }

    /// Points at a place in `text`. Both count from 1, and columns count characters.
    pub(crate) fn at(self, file: &str, text: &str, line: usize, column: usize) -> Self {
        let source = text.lines().nth(line.saturating_sub(1)).unwrap_or_default();
        let lead = column.saturating_sub(1);
        let hidden = lead.saturating_sub(EXCERPT_LEAD_CHARS);
        let mut rest = source.chars().skip(hidden).map(|it| if it == '\t' { ' ' } else { it });
        let mut before: String = rest.by_ref().take(lead - hidden).collect();
        let mut after: String = rest.by_ref().take(EXCERPT_CHARS - (lead - hidden)).collect();
        if hidden > 0 {
            before.insert(0, '…');
        }
        after.extend(rest.next().map(|_| '…'));
        let excerpt = Excerpt { file: file.to_owned(), line, column, before, after };
        Self { excerpt: Some(Box::new(excerpt)), ..self }
    }

    pub(crate) fn report(self) -> ExitCode {
        // With standard error closed too, the status is all that is left to say it with.
        let _ = self.write(&mut anstream::stderr().lock());
        ExitCode::from(self.status)
    }

    fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        let heading = Text::new(style::ERROR, "error: ");
        match self.excerpt.as_deref() {
            None => writeln!(out, "{}", heading.then(style::STRONG, &self.cause))?,
            Some(Excerpt { file, line, column, before, after }) => {
                let heading = heading.then(style::PLAIN, format!("{file}:{line}:{column}: "));
                writeln!(out, "{}", heading.then(style::STRONG, &self.cause))?;
                if !(before.is_empty() && after.is_empty()) {
                    let quote = Text::new(style::FAINT, format!("{line:>4} │ "));
                    let gutter = format!("{:>1$}", "│ ", quote.width());
                    let indent = " ".repeat(Text::plain(before).width());
                    let caret = Text::new(style::FAINT, gutter + &indent).then(style::ERROR, "^");
                    writeln!(out, "{}", quote.then(style::PLAIN, format!("{before}{after}")))?;
                    writeln!(out, "{caret}")?;
                }
            }
        }
        self.help.iter().try_for_each(|help| {
            writeln!(out, "{}", Text::new(style::HEADING, "help: ").then(style::PLAIN, help))
        })
    }
}
