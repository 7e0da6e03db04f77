//! What a finder is given, and how it hands in what it finds.

use std::ops::Range;

use super::likeness::{CONVINCING, likeness, starts_like_kafka};
use super::{Dump, Form, Run, Source, Survey};
use crate::{ImportError, MAX_FRAMES};

pub(super) struct Scan<'a> {
    /// The source's text, blank where earlier finders took something.
    pub text: &'a str,
    pub source: &'a Source,
    pub chosen: Option<Form>,
    pub survey: &'a mut Survey,
}

pub(super) struct Find {
    pub dump: Dump,
    /// The text that it was read from. There is some.
    pub spans: Vec<Range<usize>>,
    pub standing: Standing,
}

/// How plainly the text says that these are bytes. The less it does, the more the bytes must.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Standing {
    /// The form is used for nothing else.
    Declared,
    /// They have their lines to themselves.
    Alone,
    /// They are among other words.
    Inline,
    /// Lines of nothing but hex.
    PlainHex,
}

impl Find {
    pub(super) fn new(form: Form, runs: Vec<Run>, span: Range<usize>, standing: Standing) -> Self {
        Self {
            dump: Dump { form: form.name(), runs, ..Dump::default() },
            spans: vec![span],
            standing,
        }
    }

    pub(super) fn noting(mut self, notes: impl IntoIterator<Item = String>) -> Self {
        self.dump.notes.extend(notes);
        self
    }

    /// A connection's bytes count whatever they are, since they may start in mid-frame.
    pub(super) fn is_like_kafka(&self) -> bool {
        self.dump.runs.iter().any(|run| run.flow.is_some() || likeness(&run.bytes) >= CONVINCING)
    }

    pub(super) fn may_be_kafka(&self) -> bool {
        self.dump.runs.iter().any(|run| run.flow.is_some() || starts_like_kafka(&run.bytes))
    }
}

impl Scan<'_> {
    pub(super) fn allows(&self, form: Form) -> bool {
        self.chosen.is_none_or(|chosen| chosen == form)
    }

    /// Where `part`, a slice of the text, starts.
    pub(super) fn order(&self, part: &str) -> usize {
        part.as_ptr().addr() - self.text.as_ptr().addr()
    }

    pub(super) fn span(&self, part: &str) -> Range<usize> {
        self.order(part)..self.order(part) + part.len()
    }

    pub(super) fn line(&self, part: &str) -> usize {
        self.source.line_of(self.order(part))
    }

    /// Up to `bytes` of the text before `order`.
    pub(super) fn before(&self, order: usize, bytes: usize) -> &str {
        (order.saturating_sub(bytes)..=order).find_map(|at| self.text.get(at..order)).unwrap_or("")
    }

    /// `Alone` if only quotes share the span's lines, and else `Inline`.
    pub(super) fn standing(&self, span: &Range<usize>) -> Standing {
        let is_noise = |it: char| " \t`\"',;".contains(it);
        let before = self.text[..span.start].trim_end_matches(is_noise);
        let after = self.text[span.end..].trim_start_matches(is_noise);
        let is_alone = (before.is_empty() || before.ends_with('\n')) && after.starts_with('\n');
        if is_alone { Standing::Alone } else { Standing::Inline }
    }

    /// Keeps the find if its bytes make up for its standing, and says whether they do.
    pub(super) fn offer(&mut self, mut find: Find) -> bool {
        find.dump.runs.retain(|run| !run.bytes.is_empty());
        let is_kept = match find.standing {
            Standing::Declared => true,
            Standing::Alone => self.chosen.is_some() || find.may_be_kafka(),
            Standing::Inline if self.chosen.is_some() => find.may_be_kafka(),
            Standing::PlainHex => find.may_be_kafka(),
            Standing::Inline => find.is_like_kafka(),
        };
        let is_kept = is_kept && !find.dump.runs.is_empty();
        // One more than the limit is enough to be refused for it.
        if is_kept && self.survey.finds.len() <= MAX_FRAMES {
            self.survey.finds.push(find);
        }
        is_kept
    }

    /// Reports bytes that cannot be read. That is an error unless others can.
    pub(super) fn fault(&mut self, part: &str, error: ImportError) {
        if self.survey.faults.len() < MAX_FRAMES {
            self.survey.faults.push((self.order(part), error));
        }
    }
}

/// Splits off the next word, and also returns the blanks before it. It stops at a line's end.
pub(super) fn next_word(text: &str) -> (&str, &str, &str) {
    let start = text.trim_start_matches([' ', '\t']);
    let (word, rest) = start.split_at(start.find([' ', '\t', '\n']).unwrap_or(start.len()));
    (&text[..text.len() - start.len()], word, rest)
}

/// Splits where `is_wanted` first fails. It must fail on all that is not ASCII.
pub(super) fn split_while(text: &str, is_wanted: impl Fn(u8) -> bool) -> (&str, &str) {
    text.split_at(text.bytes().take_while(|&byte| is_wanted(byte)).count())
}

/// `None` unless the text is pairs of hex digits.
pub(super) fn hex_bytes(digits: &str) -> Option<Vec<u8>> {
    let digit = |pair: &[u8], index: usize| char::from(*pair.get(index)?).to_digit(16);
    digits.as_bytes().chunks(2).map(|it| Some((digit(it, 0)? << 4 | digit(it, 1)?) as u8)).collect()
}
