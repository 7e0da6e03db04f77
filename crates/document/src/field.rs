//! Typed values out of the parsed tree, each refused at its own place.

use std::ops::RangeInclusive;

use crate::Problem;
use crate::problem::{Place, quote};
use crate::syntax::{Entry, Node, Value};

/// A key with the dots that TOML took for nesting put back: `session.timeout.ms` needs no quotes.
pub struct Field<'a> {
    pub key: String,
    pub place: Place,
    pub node: &'a Node,
}

impl Node {
    /// The entries of a table as they were written.
    pub fn entries(&self, name: &str) -> Result<Vec<Field<'_>>, Problem> {
        self.fields_until(name, |_| true)
    }

    /// The entries of a table, with nested tables flattened into dotted keys.
    pub fn fields(&self, name: &str) -> Result<Vec<Field<'_>>, Problem> {
        self.fields_until(name, <[Entry]>::is_empty)
    }

    /// As [`Self::fields`], but keeping whole each table for which `is_whole` holds.
    pub fn fields_until(
        &self,
        name: &str,
        is_whole: fn(&[Entry]) -> bool,
    ) -> Result<Vec<Field<'_>>, Problem> {
        let Value::Table(entries) = &self.value else {
            return Err(self.place.problem(format!("{name} must be a table of keys and values")));
        };
        let mut fields = Vec::new();
        flatten(entries, None, is_whole, &mut fields);
        let mut seen = groupscope_sorted::SortedSet::new();
        if let Some(repeat) = fields.iter().find(|field| !seen.insert(field.key.as_str())) {
            return Err(repeat.place.problem(format!("{} is given twice", quote(&repeat.key))));
        }
        Ok(fields)
    }
}

fn flatten<'a>(
    entries: &'a [Entry],
    outer: Option<(&str, Place)>,
    is_whole: fn(&[Entry]) -> bool,
    fields: &mut Vec<Field<'a>>,
) {
    for entry in entries {
        let key =
            outer.map_or_else(|| entry.key.clone(), |(outer, _)| format!("{outer}.{}", entry.key));
        let start = outer.map(|(_, place)| place).filter(|place| place.line == entry.place.line);
        let place = start.unwrap_or(entry.place);
        match &entry.node.value {
            Value::Table(inner) if !is_whole(inner) => {
                flatten(inner, Some((&key, place)), is_whole, fields);
            }
            _ => fields.push(Field { key, place, node: &entry.node }),
        }
    }
}

impl Field<'_> {
    pub fn unknown(&self, known: &[&str]) -> Problem {
        self.place.problem(format!("unknown key {}", quote(&self.key))).suggesting(&self.key, known)
    }

    pub fn expected(&self, what: &str) -> Problem {
        self.node.place.problem(format!("{} must be {what}", quote(&self.key)))
    }

    /// A name that is safe to print anywhere.
    pub fn name(&self) -> Result<String, Problem> {
        const MAX_NAME_BYTES: usize = 249;
        match &self.node.value {
            Value::Text(text) if text.trim().is_empty() => Err(self.expected("a name, not blank")),
            Value::Text(text) if text.len() > MAX_NAME_BYTES => {
                Err(self.expected(&format!("at most {MAX_NAME_BYTES} bytes long")))
            }
            Value::Text(_) => Ok(self.scalar()?.trim().to_owned()),
            _ => Err(self.expected("one name in quotes")),
        }
    }

    /// Any value as Kafka's configuration would hold it: as text, with commas for a list.
    pub fn scalar(&self) -> Result<String, Problem> {
        match &self.node.value {
            Value::Bool(flag) => Ok(flag.to_string()),
            Value::Integer(number) => Ok(number.to_string()),
            // Some JSON writers know only one kind of number.
            Value::Float(number @ -1e15..=1e15) if number.fract() == 0.0 => {
                Ok((*number as i64).to_string())
            }
            Value::Text(text) if text.contains(char::is_control) => {
                Err(self.expected("free of control characters"))
            }
            Value::Text(text) => Ok(text.clone()),
            Value::List(items) => {
                let items = items.iter().map(|node| self.with(node).scalar());
                Ok(items.collect::<Result<Vec<_>, _>>()?.join(","))
            }
            _ => Err(self.expected("text, a whole number, true or false")),
        }
    }

    /// Refuses any format version but 1.
    pub fn check_version(&self) -> Result<(), Problem> {
        match self.integer(1..=i64::MAX).map_err(|_| self.expected("1"))? {
            1 => Ok(()),
            newer => Err((self.node.place)
                .problem(format!(
                    "this scenario has version {newer}, and this groupscope reads version 1"
                ))
                .with_help("open it in a newer groupscope")),
        }
    }

    pub fn flag(&self) -> Result<bool, Problem> {
        let flag = self.scalar().ok().and_then(|text| text.parse().ok());
        flag.ok_or_else(|| self.expected("true or false"))
    }

    pub fn integer(&self, range: RangeInclusive<i64>) -> Result<i64, Problem> {
        let number = self.scalar().ok().and_then(|text| text.trim().parse().ok());
        number.filter(|number| range.contains(number)).ok_or_else(|| {
            self.expected(&format!("a whole number from {} to {}", range.start(), range.end()))
        })
    }

    pub fn duration_ms(&self) -> Result<u64, Problem> {
        Ok(self.whole_duration_us(1_000_000, "whole milliseconds", 24)? / 1000)
    }

    pub fn duration_us(&self) -> Result<u64, Problem> {
        self.whole_duration_us(1000, "whole microseconds", 24)
    }

    /// A time that is summed over partitions, and so may outlast any run.
    pub fn total_ms(&self) -> Result<u64, Problem> {
        Ok(self.whole_duration_us(1_000_000, "whole milliseconds", 10_000_000)? / 1000)
    }

    fn whole_duration_us(&self, unit_ns: u32, units: &str, max_hours: u64) -> Result<u64, Problem> {
        let not_a_time = || self.expected("a time with its unit");
        let duration = match &self.node.value {
            Value::Integer(0) => return Ok(0),
            Value::Integer(number @ 1..) => {
                return Err(
                    not_a_time().with_help(format!("write \"{number}s\" or \"{number}ms\""))
                );
            }
            Value::Text(text) => humantime::parse_duration(text).ok(),
            _ => None,
        };
        let duration = duration.ok_or_else(|| {
            not_a_time().with_help("write it like \"250ms\", \"10s\" or \"1m30s\"")
        })?;
        match u64::try_from(duration.as_micros()) {
            _ if duration.subsec_nanos() % unit_ns != 0 => Err(self.expected(units)),
            Ok(us) if us <= max_hours * 3_600_000_000 => Ok(us),
            _ => Err(self.expected(&format!("at most {max_hours}h"))),
        }
    }

    /// The same key with one of its list's items.
    pub fn with<'a>(&self, node: &'a Node) -> Field<'a> {
        Field { key: self.key.clone(), place: self.place, node }
    }
}
