//! The file that a command reads.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use groupscope_import::{ImportError, Position};

use crate::failure::Failure;

pub(crate) struct Input {
    /// The path as it was given, or `<stdin>`.
    pub name: String,
    /// Without a byte order mark or a Markdown fence, and with LF where lines ended in CR alone.
    pub text: String,
}

impl Input {
    /// Reads UTF-8 or UTF-16 from `path`, or from standard input if that is `-`.
    pub(crate) fn read(path: &Path, limit_bytes: usize) -> Result<Self, Failure> {
        let is_stdin = path == Path::new("-");
        let name = if is_stdin { "<stdin>".to_owned() } else { path.display().to_string() };
        let mut bytes = Vec::new();
        let mut read =
            |source: &mut dyn Read| source.take(limit_bytes as u64 + 1).read_to_end(&mut bytes);
        let outcome = if is_stdin {
            read(&mut io::stdin())
        } else {
            File::open(path).and_then(|mut file| read(&mut file))
        };
        outcome.map_err(|cause| Failure::new(format!("cannot read {name}: {cause}")))?;
        if bytes.len() > limit_bytes {
            let limit = match limit_bytes >> 20 {
                0 => format!("{} KiB", limit_bytes >> 10),
                mebibytes => format!("{mebibytes} MiB"),
            };
            return Err(Failure::new(format!("{name} is over the limit of {limit}")));
        }

        let mut input = Self { name, text: String::new() };
        input.text = groupscope_import::text_from_bytes(&bytes).map_err(|it| input.refusal(it))?;
        if input.text.contains('\r') {
            // One kind of line ending, so that every reader numbers the lines as the excerpt does.
            let lines = input.text.split('\n').map(|line| line.trim_end_matches('\r'));
            input.text = lines.collect::<Vec<_>>().join("\n").replace('\r', "\n");
        }
        remove_fence(&mut input.text);
        Ok(input)
    }

    /// A failure that quotes the line. Both count from 1, and columns count characters.
    pub(crate) fn failure_at(&self, line: usize, column: usize, cause: impl ToString) -> Failure {
        Failure::new(cause).at(&self.name, &self.text, line, column)
    }

    pub(crate) fn refusal(&self, error: ImportError) -> Failure {
        let failure = match error.position {
            Some(Position { line, column }) => self.failure_at(line, column, error.cause),
            None => Failure::new(format!("{}: {}", self.name, error.cause)),
        };
        failure.with_help(error.help)
    }
}

/// Empties the first and last lines if they are a Markdown fence, so that line numbers hold.
fn remove_fence(text: &mut String) {
    let start = text.len() - text.trim_start().len();
    if let Some(fenced) = text.trim().strip_prefix("```").and_then(|it| it.strip_suffix("```"))
        && let Some(language_bytes) = fenced.find('\n')
        && ["", "json", "jsonl", "toml", "text"].contains(&fenced[..language_bytes].trim())
    {
        text.truncate(start + 3 + fenced.len());
        text.replace_range(start..start + 3 + language_bytes, "");
    }
}
