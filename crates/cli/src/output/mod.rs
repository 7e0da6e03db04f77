//! Standard output, for people and for programs.

pub(crate) mod style;
mod table;
mod text;

use std::io::{self, BufWriter, ErrorKind, Write};

pub(crate) use groupscope_trace::words::count;
pub(crate) use table::{Align, Table};
pub(crate) use text::Text;

use crate::failure::Failure;

/// Prints what `write` writes. Styles are dropped unless a terminal wants them.
pub(crate) fn print(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<(), Failure> {
    let mut out = BufWriter::new(anstream::stdout().lock());
    match write(&mut out).and_then(|()| out.flush()) {
        // A reader such as `head` has seen all that it wants.
        Err(cause) if cause.kind() != ErrorKind::BrokenPipe => {
            Err(Failure::new(format!("cannot write the output: {cause}")))
        }
        _ => Ok(()),
    }
}

/// The columns that output may fill: as `COLUMNS` or the terminal says, within reason.
pub(crate) fn width() -> usize {
    const WIDEST: usize = 120;
    let asked = std::env::var("COLUMNS").ok().and_then(|columns| columns.parse().ok());
    asked.unwrap_or(WIDEST).clamp(60, 2 * WIDEST)
}

/// Writes `value` as one line of JSON.
pub(crate) fn write_json(out: &mut dyn Write, value: &impl serde::Serialize) -> io::Result<()> {
    value.serialize(&mut serde_json::Serializer::with_formatter(&mut *out, TerminalSafe))?;
    writeln!(out)
}

/// Also escapes the control characters that JSON allows in a string.
struct TerminalSafe;

impl serde_json::ser::Formatter for TerminalSafe {
    fn write_string_fragment<W>(&mut self, out: &mut W, fragment: &str) -> io::Result<()>
    where
        W: ?Sized + Write,
    {
        let mut written = 0;
        for (offset, unsafe_char) in fragment.char_indices().filter(|it| text::is_unsafe(it.1)) {
            write!(out, "{}\\u{:04x}", &fragment[written..offset], u32::from(unsafe_char))?;
            written = offset + unsafe_char.len_utf8();
        }
        out.write_all(&fragment.as_bytes()[written..])
    }
}
