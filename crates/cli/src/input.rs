//! The file that a command reads.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use groupscope_import::{ImportError, Position};

use crate::failure::Failure;

/// A file or standard input, which has yet to be read.
pub(crate) struct Source {
    /// The path as it was given, or `<stdin>`.
    pub name: String,
    /// `None` for a pipe.
    pub total_bytes: Option<u64>,
    reader: Box<dyn Read>,
}

pub(crate) struct Input {
    pub name: String,
    pub text: String,
}

impl Source {
    /// `-` is standard input.
    pub(crate) fn open(path: &Path) -> Result<Self, Failure> {
        if path == Path::new("-") {
            let name = "<stdin>".to_owned();
            return Ok(Self { name, total_bytes: None, reader: Box::new(io::stdin()) });
        }
        let name = path.display().to_string();
        let file = File::open(path).map_err(|cause| unreadable(&name, &cause))?;
        let total_bytes = file.metadata().ok().filter(|it| it.is_file()).map(|it| it.len());
        Ok(Self { name, total_bytes, reader: Box::new(file) })
    }

    /// Appends the next `count` bytes, or all that are left.
    pub(crate) fn read(&mut self, count: usize, bytes: &mut Vec<u8>) -> Result<(), Failure> {
        let outcome = self.reader.by_ref().take(count as u64).read_to_end(bytes);
        outcome.map(drop).map_err(|cause| unreadable(&self.name, &cause))
    }

    /// Appends all that is left, unless that makes more than the limit.
    pub(crate) fn read_rest(
        &mut self,
        limit_bytes: usize,
        bytes: &mut Vec<u8>,
    ) -> Result<(), Failure> {
        self.read(limit_bytes + 1 - bytes.len(), bytes)?;
        if bytes.len() > limit_bytes {
            let limit = match limit_bytes >> 20 {
                0 => format!("{} KiB", limit_bytes >> 10),
                mebibytes => format!("{mebibytes} MiB"),
            };
            return Err(Failure::new(format!("{} is over the limit of {limit}", self.name)));
        }
        Ok(())
    }

    /// For a file that has no lines to quote.
    pub(crate) fn refusal(&self, error: ImportError) -> Failure {
        Input { name: self.name.clone(), text: String::new() }.refusal(error)
    }
}

impl Input {
    /// Reads UTF-8 or UTF-16 from `path`, or from standard input if that is `-`.
    pub(crate) fn read(path: &Path, limit_bytes: usize) -> Result<Self, Failure> {
        let (mut source, mut bytes) = (Source::open(path)?, Vec::new());
        source.read_rest(limit_bytes, &mut bytes)?;
        Self::new(&source, &bytes)
    }

    pub(crate) fn new(source: &Source, bytes: &[u8]) -> Result<Self, Failure> {
        let text = groupscope_import::text_from_bytes(bytes).map_err(|it| source.refusal(it))?;
        Ok(Self { name: source.name.clone(), text })
    }

    /// A failure that quotes the line. Both count from 1, and columns count characters.
    pub(crate) fn failure_at(&self, line: usize, column: usize, cause: impl ToString) -> Failure {
        // Every reader counts its lines and columns in the cleaned text.
        Failure::new(cause).at(&self.name, &groupscope_import::clean(&self.text), line, column)
    }

    pub(crate) fn refusal(&self, error: ImportError) -> Failure {
        let failure = match error.position {
            Some(Position { line, column }) => self.failure_at(line, column, error.cause),
            None => Failure::new(format!("{}: {}", self.name, error.cause)),
        };
        failure.with_help(error.help)
    }
}

fn unreadable(name: &str, cause: &io::Error) -> Failure {
    Failure::new(format!("cannot read {name}: {cause}"))
}
