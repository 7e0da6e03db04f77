//! A paste with its wrappings taken off, which still knows the user's line numbers.

use crate::{ImportError, Position, clean};

/// A JSON log line inside a container's JSON log has two.
const MAX_JSON_DEPTH: usize = 3;
/// Longer than the ASCII column of a dump, which can hold anything.
const MIN_JSON_STRING_BYTES: usize = 24;

pub(crate) struct Source {
    /// Each JSON string that had escapes is on lines of its own, and line prefixes are blank.
    pub text: String,
    /// Leaves out the empty ones.
    lines: Vec<Line>,
}

struct Line {
    start: u32,
    number: u32,
    /// Whether its columns are the user's.
    is_verbatim: bool,
}

impl Source {
    pub(crate) fn new(text: &str) -> Self {
        let mut source = Self { text: String::with_capacity(text.len() + 1), lines: Vec::new() };
        for (number, line) in (1..).zip(clean(text).split('\n')) {
            source.unwrap(line, number, 0);
        }
        source
    }

    /// The user's line, from 1, that holds the byte at `order`.
    pub(crate) fn line_of(&self, order: usize) -> usize {
        self.line(order).map_or(1, |line| line.number as usize)
    }

    pub(super) fn place(&self, order: usize, error: ImportError) -> ImportError {
        let verbatim = self.line(order).filter(|line| line.is_verbatim);
        let column = verbatim.map_or(0, |it| self.text[it.start as usize..order].chars().count());
        let position = Position { line: self.line_of(order), column: column + 1 };
        ImportError { position: Some(position), ..error }
    }

    fn line(&self, order: usize) -> Option<&Line> {
        self.lines[..self.lines.partition_point(|line| line.start as usize <= order)].last()
    }

    fn unwrap(&mut self, mut line: &str, number: u32, depth: usize) {
        let mut is_verbatim = depth == 0;
        while depth < MAX_JSON_DEPTH
            && let Some((before, inside, after)) = escaped_string(line)
        {
            self.push(before, number, is_verbatim);
            for inner in clean(&inside).split('\n') {
                self.unwrap(inner, number, depth + 1);
            }
            (line, is_verbatim) = (after, false);
        }
        self.push(line, number, is_verbatim);
    }

    fn push(&mut self, line: &str, number: u32, is_verbatim: bool) {
        if !line.is_empty() {
            self.lines.push(Line { start: self.text.len() as u32, number, is_verbatim });
        }
        let rest = without_prefixes(line);
        self.text.extend(line[..line.len() - rest.len()].chars().map(|_| ' '));
        self.text += rest;
        self.text.push('\n');
    }
}

/// Takes off what Markdown quotes, `docker compose logs` and `--timestamps` put before each line.
fn without_prefixes(mut line: &str) -> &str {
    loop {
        let start = line.trim_start_matches(' ');
        if let Some(rest) = start.strip_prefix('>') {
            line = rest;
            continue;
        }
        let (word, rest) = start.split_once(' ').unwrap_or_default();
        let is_service = word.starts_with(char::is_alphabetic) && !word.contains(['\\', '"', '\'']);
        let is_time = matches!(word.as_bytes(), [b'2', _, _, _, b'-', _, _, b'-', .., b'Z']);
        line = match rest.trim_start_matches(' ').strip_prefix("| ") {
            Some(rest) if is_service => rest,
            _ if is_time => rest,
            _ => return line,
        };
    }
}

/// Splits the line at the first JSON or logfmt value that has escapes, and undoes them.
fn escaped_string(line: &str) -> Option<(&str, String, &str)> {
    let mut from = 0;
    loop {
        let quote = from + line[from..].find(['"', '\\'])?;
        // An escape outside any string belongs to a literal of bytes, whose quotes are not JSON's.
        let inside = line[quote..].strip_prefix('"')?;
        let (text, after) = unescape(inside)?;
        let before = line[..quote].trim_end();
        let is_value = before.is_empty() || before.ends_with([':', '=', ',', '[']);
        let has_escapes = text.len() + 1 < inside.len() - after.len();
        if is_value && has_escapes && text.len() >= MIN_JSON_STRING_BYTES && !text.contains('\0') {
            return Some((&line[..quote], text, after));
        }
        from = line.len() - after.len();
    }
}

/// The rest of a JSON string, and what follows it.
fn unescape(inside: &str) -> Option<(String, &str)> {
    let mut text = String::new();
    let mut characters = inside.chars();
    loop {
        text.push(match characters.next()? {
            '"' => return Some((text, characters.as_str())),
            '\\' => match characters.next()? {
                'n' => '\n',
                'r' => '\r',
                't' => '\t',
                'u' => {
                    let (digits, rest) = characters.as_str().split_at_checked(4)?;
                    characters = rest.chars();
                    char::from_u32(u32::from_str_radix(digits, 16).ok()?).unwrap_or('?')
                }
                plain @ ('"' | '\\' | '/') => plain,
                _ => return None,
            },
            plain => plain,
        });
    }
}
