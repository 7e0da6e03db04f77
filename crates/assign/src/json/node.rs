//! JSON values that stay slices of the input, so that any fault can point at its place.

use groupscope_sorted::SortedSet;
use std::fmt;

use serde::de::{Deserialize, Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

const LONGEST_QUOTE_CHARS: usize = 40;
const LEAST_SIMILARITY_TO_SUGGEST: f64 = 0.8;

/// The text of one well-formed JSON value.
#[derive(Clone, Copy)]
pub(super) struct Node<'a>(&'a str);

pub(super) struct Fault<'a> {
    /// A slice of the input that starts at the fault.
    place: &'a str,
    pub(super) cause: String,
}

impl<'a> Node<'a> {
    /// Cuts the next value off the front of `text`.
    pub(super) fn take_first(text: &mut &'a str) -> Result<Option<Self>, Fault<'a>> {
        // Files that were joined together have a byte order mark at each seam.
        let start = text.trim_start_matches(|c: char| c.is_whitespace() || c == '\u{feff}');
        let mut values = serde_json::Deserializer::from_str(start).into_iter::<&RawValue>();
        let value = values.next().transpose().map_err(|error| Fault::syntax(start, &error))?;
        *text = &start[values.byte_offset()..];
        Ok(value.map(|value| Self(value.get())))
    }

    /// An object's values for `keys`, with `null` as absent. Any other key is refused.
    pub(super) fn fields<const N: usize>(
        self,
        what: &str,
        keys: [&str; N],
    ) -> Result<[Option<Self>; N], Fault<'a>> {
        let mut fields = [None; N];
        for (name, key, value) in self.entries(what)? {
            let Some(index) = keys.iter().position(|&known| known == name) else {
                let hint = hint(&name, &keys);
                return Err(key.fault(format!("unknown key {} in {what}; {hint}", key.quote())));
            };
            fields[index] = Some(value).filter(|value| !value.is_null());
        }
        Ok(fields)
    }

    /// An object's names, each with its key and its value. A repeated name is refused.
    pub(super) fn entries(self, what: &str) -> Result<Vec<(String, Self, Self)>, Fault<'a>> {
        let Entries(entries) = self.parse("an object", what)?;
        let mut names = SortedSet::new();
        let named = entries.into_iter().map(|(key, value)| {
            let name = key.string("a key")?;
            if !names.insert(name.clone()) {
                return Err(key.fault(format!("the key {} appears twice", key.quote())));
            }
            Ok((name, key, value))
        });
        named.collect()
    }

    pub(super) fn is_null(self) -> bool {
        self.0 == "null"
    }

    pub(super) fn is_list(self) -> bool {
        self.0.starts_with('[')
    }

    pub(super) fn items(self, what: &str) -> Result<Vec<Self>, Fault<'a>> {
        let items: Vec<&RawValue> = self.parse("a list", what)?;
        Ok(items.into_iter().map(|item| Self(item.get())).collect())
    }

    pub(super) fn string(self, what: &str) -> Result<String, Fault<'a>> {
        self.parse("a string", what)
    }

    /// Also reads `3.0`, which is how many programs write 3.
    pub(super) fn integer(self, what: &str) -> Result<i32, Fault<'a>> {
        let whole = self.0.trim_end_matches('0').strip_suffix('.').unwrap_or(self.0);
        whole.parse().map_err(|_| self.mismatch("a 32-bit whole number", what))
    }

    pub(super) fn at_least(self, least: i32, what: &str) -> Result<i32, Fault<'a>> {
        match self.integer(what)? {
            number if number >= least => Ok(number),
            number => Err(self.fault(format!("{what} must be {least} or more, found {number}"))),
        }
    }

    pub(super) fn fault(self, cause: impl Into<String>) -> Fault<'a> {
        Fault::new(self.0, cause.into())
    }

    fn parse<T: Deserialize<'a>>(self, shape: &str, what: &str) -> Result<T, Fault<'a>> {
        serde_json::from_str(self.0).map_err(|_| self.mismatch(shape, what))
    }

    fn mismatch(self, shape: &str, what: &str) -> Fault<'a> {
        let found = match self.0.as_bytes().first() {
            Some(b'{') => "an object".into(),
            Some(b'[') => "a list".into(),
            _ => self.quote(),
        };
        self.fault(format!("expected {shape} for {what}, found {found}"))
    }

    /// The value as it was written, cut short and safe to print.
    fn quote(self) -> String {
        let mut chars = self.0.chars().map(|c| if c.is_control() { '\u{fffd}' } else { c });
        let start: String = chars.by_ref().take(LONGEST_QUOTE_CHARS).collect();
        if chars.next().is_some() { start + "…" } else { start }
    }
}

impl<'a> Fault<'a> {
    pub(super) fn new(place: &'a str, cause: String) -> Self {
        Self { place, cause }
    }

    pub(super) fn offset_in(&self, input: &str) -> usize {
        self.place.as_ptr().addr() - input.as_ptr().addr()
    }

    fn syntax(text: &'a str, error: &serde_json::Error) -> Self {
        if error.is_eof() {
            return Self::new(text, "the input ends before this layout is closed".into());
        }
        // serde_json counts columns in bytes, and ends its message with the position.
        let lines_before = text.split_inclusive('\n').take(error.line().saturating_sub(1));
        let offset = lines_before.map(str::len).sum::<usize>() + error.column();
        let place = (0..offset).rev().find_map(|offset| text.get(offset..)).unwrap_or(text);
        let before = text[..text.len() - place.len()].trim_end();
        let message = error.to_string();
        let cause = if before.ends_with(',') && place.starts_with([']', '}']) {
            "a comma before the closing bracket"
        } else {
            message.split(" at line ").next().unwrap_or(&message)
        };
        Self::new(place, format!("not valid JSON: {cause}"))
    }
}

fn hint(unknown: &str, keys: &[&str]) -> String {
    let unknown = unknown.chars().take(LONGEST_QUOTE_CHARS).collect::<String>().to_lowercase();
    let scored = keys.iter().map(|key| (strsim::jaro_winkler(&unknown, key), key));
    match scored.max_by(|a, b| a.0.total_cmp(&b.0)) {
        Some((score, key)) if score >= LEAST_SIMILARITY_TO_SUGGEST => {
            format!("did you mean {key:?}?")
        }
        _ => format!("the keys are {}", keys.join(", ")),
    }
}

/// An object's keys and values as written, repeats included.
struct Entries<'a>(Vec<(Node<'a>, Node<'a>)>);

impl<'a> Deserialize<'a> for Entries<'a> {
    fn deserialize<D: Deserializer<'a>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self(Vec::new()))
    }
}

impl<'a> Visitor<'a> for Entries<'a> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'a>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some((key, value)) = map.next_entry::<&RawValue, &RawValue>()? {
            self.0.push((Node(key.get()), Node(value.get())));
        }
        Ok(self)
    }
}
