//! What is wrong with a scenario, where, and what to try.

use std::fmt;

#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Problem {
    /// From 1.
    pub line: usize,
    /// From 1, in characters.
    pub column: usize,
    pub message: String,
    pub help: Option<String>,
}

impl Problem {
    #[doc(hidden)]
    pub fn with_help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }

    /// Suggests the candidate closest to `given`, or else lists them.
    #[doc(hidden)]
    pub fn suggesting(self, given: &str, candidates: &[&str]) -> Self {
        suggest(self, given, candidates)
    }

    fn with_suggestion(self, given: &str, candidates: &[&str]) -> Self {
        const MAX_LISTED: usize = 12;
        let given = given.to_lowercase();
        let likeness =
            |name: &str| strsim::normalized_damerau_levenshtein(&given, &name.to_lowercase());
        let scored = candidates.iter().map(|name| (likeness(name), name));
        match scored.rev().max_by(|a, b| a.0.total_cmp(&b.0)) {
            Some((0.55.., name)) => self.with_help(format!("did you mean `{name}`?")),
            Some(_) => {
                let more = if candidates.len() > MAX_LISTED { ", …" } else { "" };
                let listed = candidates[..candidates.len().min(MAX_LISTED)].join("`, `");
                self.with_help(format!("choose from `{listed}`{more}"))
            }
            None => self,
        }
    }
}

groupscope_deferred::deferred! {
    pub(crate) fn link_deferred;

    fn suggest(problem: Problem, given: &str, candidates: &[&str]) -> Problem {
        problem.with_suggestion(given, candidates)
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "line {}: {}", self.line, self.message)?;
        self.help.as_ref().map_or(Ok(()), |help| write!(f, "; {help}"))
    }
}

impl std::error::Error for Problem {}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Place {
    pub line: usize,
    pub column: usize,
}

impl Place {
    pub const START: Self = Self { line: 1, column: 1 };

    pub fn problem(self, message: impl Into<String>) -> Problem {
        Problem { line: self.line, column: self.column, message: message.into(), help: None }
    }
}

/// Turns byte offsets into places without rescanning the text, even if it is all one line.
pub(crate) struct Places<'a> {
    text: &'a [u8],
    /// The place of the first byte of each block.
    blocks: Vec<Place>,
}

impl<'a> Places<'a> {
    const BLOCK_BYTES: usize = 64;

    pub(crate) fn new(text: &'a str) -> Self {
        let text = text.as_bytes();
        let mut blocks = vec![Place::START];
        for block in text.chunks(Self::BLOCK_BYTES) {
            blocks.push(advance(blocks[blocks.len() - 1], block));
        }
        Self { text, blocks }
    }

    pub(crate) fn at(&self, offset: usize) -> Place {
        let offset = offset.min(self.text.len());
        let block = offset / Self::BLOCK_BYTES;
        advance(self.blocks[block], &self.text[block * Self::BLOCK_BYTES..offset])
    }
}

fn advance(from: Place, bytes: &[u8]) -> Place {
    bytes.iter().fold(from, |place, byte| match byte {
        b'\n' => Place { line: place.line + 1, column: 1 },
        0x80..0xc0 => place,
        _ => Place { column: place.column + 1, ..place },
    })
}

/// A user's text, made fit for one line of a message.
pub fn quote(text: &str) -> String {
    const MAX_CHARS: usize = 60;
    let visible = |c: char| if c.is_control() { char::REPLACEMENT_CHARACTER } else { c };
    let shown: String = text.chars().take(MAX_CHARS).map(visible).collect();
    format!("`{shown}{}`", if text.chars().nth(MAX_CHARS).is_some() { "…" } else { "" })
}
