//! Finds which template a line fits, in time that is linear in the line.

use groupscope_sorted::SortedMap;

use crate::envelope::head;
use crate::holes::field;
use crate::patterns::{PATTERNS, Scope};

/// A message must start this early in its line.
const MAX_START: usize = 2048;
/// At most this many places in one line are compared with templates in full.
const MAX_STARTS: usize = 8;
/// The most that a hole takes, unless it is a list.
const MAX_HOLE_BYTES: usize = 1024;
const LISTS: [&str; 3] = ["partitions", "set", "names"];
const KEY_BYTES: usize = 4;

pub(crate) type Filled<'a> = Vec<(&'static str, &'a str)>;

pub(crate) struct Template {
    /// The words that it starts with.
    lead: &'static str,
    /// Each hole with the words after it, which only the last may lack.
    holes: Vec<(&'static str, &'static str)>,
    keys: &'static str,
}

pub(crate) struct Match<'a> {
    /// A position in [`PATTERNS`].
    pub row: usize,
    pub start: usize,
    pub filled: Filled<'a>,
    pub has_fields: bool,
}

impl Template {
    pub(crate) fn new(text: &'static str) -> Self {
        let (text, keys) = text.split_once(" ; ").unwrap_or((text, ""));
        let (lead, mut next) = until_hole(text);
        let mut holes = Vec::new();
        while let Some((name, rest)) = next {
            let words;
            (words, next) = until_hole(rest);
            holes.push((name, words));
        }
        Self { lead, holes, keys }
    }

    /// What the holes hold, if the template fits somewhere in the text.
    pub(crate) fn find<'a>(&self, text: &'a str) -> Option<Filled<'a>> {
        self.fit(&text[text.find(self.lead)?..])
    }

    fn fit<'a>(&self, text: &'a str) -> Option<Filled<'a>> {
        let mut rest = text.strip_prefix(self.lead)?;
        self.keys.split_whitespace().try_for_each(|key| field(rest, key).map(drop))?;
        let mut filled = Vec::new();
        for &(name, words) in &self.holes {
            let reach = if LISTS.contains(&name) { rest } else { head(rest, MAX_HOLE_BYTES) };
            let end = if words.is_empty() { rest.len() } else { reach.find(words)? };
            filled.push((name, &rest[..end]));
            rest = &rest[end + words.len()..];
        }
        Some(filled)
    }
}

/// The fixed words that the text starts with, and the name of the hole after them with what follows.
fn until_hole(text: &'static str) -> (&'static str, Option<(&'static str, &'static str)>) {
    let hole = text.match_indices('{').find_map(|(at, _)| {
        let (name, rest) = text[at + 1..].split_once('}')?;
        name.bytes().all(|it| it.is_ascii_lowercase() || it == b'_').then_some((at, name, rest))
    });
    hole.map_or((text, None), |(at, name, rest)| (&text[..at], Some((name, rest))))
}

pub(crate) struct Table {
    templates: Vec<Template>,
    /// The rows that may start a message, by their first bytes.
    rows: SortedMap<u32, Vec<usize>>,
    /// Whether any row's first bytes have this hash, which spares most words the look-up.
    sieve: Vec<bool>,
}

impl Table {
    pub(crate) fn new() -> Self {
        let templates: Vec<Template> = PATTERNS.iter().map(|row| Template::new(row.2)).collect();
        let (mut rows, mut sieve) = (SortedMap::<u32, Vec<usize>>::new(), vec![false; 1 << 12]);
        for (row, template) in templates.iter().enumerate() {
            if let (Scope::Line(_) | Scope::More(_), Some(key)) =
                (PATTERNS[row].0, key(template.lead.as_bytes()))
            {
                rows.entry(key).or_default().push(row);
                sieve[hash(key)] = true;
            }
        }
        Self { templates, rows, sieve }
    }

    /// Offers each fit to `take`, best first, until it makes something of one.
    pub(crate) fn search<'a, T>(
        &self,
        text: &'a str,
        take: &mut dyn FnMut(Match<'a>) -> Option<T>,
    ) -> Option<T> {
        let bytes = text.as_bytes();
        let (mut starts, mut is_in_word) = (0, false);
        for (start, byte) in bytes.iter().enumerate().take(MAX_START) {
            let was_in_word = std::mem::replace(&mut is_in_word, byte.is_ascii_alphanumeric());
            if was_in_word {
                continue;
            }
            let Some(key) = key(&bytes[start..]).filter(|it| self.sieve[hash(*it)]) else {
                continue;
            };
            let mut is_compared = false;
            for &row in self.rows.get(&key).into_iter().flatten() {
                let (template, message) = (&self.templates[row], &text[start..]);
                is_compared |= message.starts_with(template.lead);
                let Some(filled) = template.fit(message) else { continue };
                let has_fields = !template.keys.is_empty();
                if let Some(taken) = take(Match { row, start, filled, has_fields }) {
                    return Some(taken);
                }
            }
            starts += usize::from(is_compared);
            if starts == MAX_STARTS {
                break;
            }
        }
        None
    }

    /// The first row of this scope that fits anywhere in the text.
    pub(crate) fn within<'a>(&self, scope: Scope, text: &'a str) -> Option<(usize, Filled<'a>)> {
        let mut rows = (0..PATTERNS.len()).filter(|row| PATTERNS[*row].0 == scope);
        rows.find_map(|row| Some((row, self.templates[row].find(text)?)))
    }
}

fn key(bytes: &[u8]) -> Option<u32> {
    bytes.first_chunk::<KEY_BYTES>().copied().map(u32::from_le_bytes)
}

fn hash(key: u32) -> usize {
    (key.wrapping_mul(0x9e37_79b1) >> 20) as usize
}
