//! TOML or JSON into one tree whose every key and value knows its place.

use std::ops::{Range, RangeInclusive};

use groupscope_events::Millis;
use jsonc_parser::ast;
use jsonc_parser::common::Ranged;
use toml_edit::{Item, TableLike};

use super::problem::{Place, Places, quote};
use super::{MAX_TEXT_BYTES, Problem};

/// A scenario needs five levels. The TOML parser has its own limit of 80.
const MAX_JSON_DEPTH: usize = 32;
const MAX_DURATION_MS: Millis = 24 * 60 * 60 * 1000;

#[derive(Debug)]
pub(super) struct Node {
    pub place: Place,
    pub value: Value,
}

#[derive(Debug)]
pub(super) enum Value {
    Null,
    Bool(bool),
    Integer(i64),
    Float(f64),
    Text(String),
    List(Vec<Node>),
    Table(Vec<Entry>),
}

#[derive(Debug)]
pub(super) struct Entry {
    pub key: String,
    pub place: Place,
    pub node: Node,
}

/// A key with the dots that TOML took for nesting put back: `session.timeout.ms` needs no quotes.
pub(super) struct Field<'a> {
    pub key: String,
    pub place: Place,
    pub node: &'a Node,
}

pub(super) fn parse(text: &str) -> Result<Node, Problem> {
    if text.len() > MAX_TEXT_BYTES {
        return Err(Place::START.problem("the scenario is over the limit of 1 MiB"));
    }
    let text = tidy(text);
    if is_json(&text) { parse_json(&text) } else { parse_toml(&text) }
}

pub(super) fn is_json(text: &str) -> bool {
    text.trim_start().starts_with('{')
}

/// Undoes what copying from a web page or a terminal adds, keeping every line and column.
pub(super) fn tidy(text: &str) -> String {
    let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n");
    let lines = text.split('\n').map(|line| {
        if ["```", "~~~", "$ "].iter().any(|noise| line.trim_start().starts_with(noise)) {
            return String::new();
        }
        let line = line.replace(['\u{a0}', '\u{202f}', '\u{200b}'], " ");
        if line.contains(['"', '#']) { line } else { line.replace(['“', '”'], "\"") }
    });
    lines.collect::<Vec<_>>().join("\n")
}

fn parse_toml(text: &str) -> Result<Node, Problem> {
    let places = Places::new(text);
    let document = toml_edit::Document::parse(text).map_err(|error| {
        let place = places.at(error.span().map_or(0, |span| span.start));
        let problem = place.problem(format!("not valid TOML: {}", error.message().trim()));
        match error.message() {
            said if said.contains("quoted") => {
                problem.with_help("names and times go in quotes, as in `at = \"10s\"`")
            }
            said if said.contains("dotted key") => {
                problem.with_help("put the whole key in quotes, as in `\"client.id\"`")
            }
            _ => problem,
        }
    })?;
    Ok(Node { place: Place::START, value: toml_table(document.as_table(), Place::START, &places) })
}

fn toml_table(table: &dyn TableLike, place: Place, places: &Places<'_>) -> Value {
    let entries = table.iter().map(|(key, item)| {
        let place = locate(table.key(key).and_then(toml_edit::Key::span), place, places);
        let node = match item {
            Item::None => Node { place, value: Value::Null },
            Item::Value(value) => toml_value(value, place, places),
            Item::Table(table) => Node { place, value: toml_table(table, place, places) },
            Item::ArrayOfTables(tables) => {
                let nodes = tables.iter().map(|table| {
                    let place = locate(table.span(), place, places);
                    Node { place, value: toml_table(table, place, places) }
                });
                Node { place, value: Value::List(nodes.collect()) }
            }
        };
        Entry { key: key.to_owned(), place, node }
    });
    Value::Table(entries.collect())
}

fn toml_value(value: &toml_edit::Value, place: Place, places: &Places<'_>) -> Node {
    use toml_edit::Value as Toml;
    let place = locate(value.span(), place, places);
    let value = match value {
        Toml::String(text) => Value::Text(text.value().clone()),
        Toml::Integer(number) => Value::Integer(*number.value()),
        Toml::Float(number) => Value::Float(*number.value()),
        Toml::Boolean(flag) => Value::Bool(*flag.value()),
        Toml::Datetime(moment) => Value::Text(moment.value().to_string()),
        Toml::Array(items) => {
            Value::List(items.iter().map(|item| toml_value(item, place, places)).collect())
        }
        Toml::InlineTable(table) => toml_table(table, place, places),
    };
    Node { place, value }
}

fn locate(span: Option<Range<usize>>, fallback: Place, places: &Places<'_>) -> Place {
    span.map_or(fallback, |span| places.at(span.start))
}

fn parse_json(text: &str) -> Result<Node, Problem> {
    let places = Places::new(text);
    let invalid = |error: jsonc_parser::errors::ParseError| {
        places.at(error.range().start).problem(format!("not valid JSON: {}", error.kind()))
    };
    let mut scanner = jsonc_parser::Scanner::new(text, &Default::default());
    let mut depth = 0_usize;
    while let Some(token) = scanner.scan().map_err(invalid)? {
        use jsonc_parser::tokens::Token;
        match token {
            Token::OpenBrace | Token::OpenBracket if depth == MAX_JSON_DEPTH => {
                let message = format!("nested more than {MAX_JSON_DEPTH} levels deep");
                return Err(places.at(scanner.token_start()).problem(message));
            }
            Token::OpenBrace | Token::OpenBracket => depth += 1,
            Token::CloseBrace | Token::CloseBracket => depth = depth.saturating_sub(1),
            _ => {}
        }
    }
    let parsed = jsonc_parser::parse_to_ast(text, &Default::default(), &Default::default());
    let root = parsed.map_err(invalid)?.value;
    Ok(root.map_or(Node { place: Place::START, value: Value::Null }, |root| {
        json_value(&root, &places)
    }))
}

fn json_value(json: &ast::Value<'_>, places: &Places<'_>) -> Node {
    let value = match json {
        ast::Value::NullKeyword(_) => Value::Null,
        ast::Value::BooleanLit(flag) => Value::Bool(flag.value),
        ast::Value::StringLit(text) => Value::Text(text.value.to_string()),
        ast::Value::NumberLit(number) => (number.value.parse().map(Value::Integer))
            .unwrap_or_else(|_| Value::Float(number.value.parse().unwrap_or(f64::NAN))),
        ast::Value::Array(list) => {
            Value::List(list.elements.iter().map(|item| json_value(item, places)).collect())
        }
        ast::Value::Object(object) => {
            let entries = object.properties.iter().map(|property| Entry {
                key: property.name.as_str().to_owned(),
                place: places.at(property.start()),
                node: json_value(&property.value, places),
            });
            // TOML has no null, so in JSON it means what leaving the key out means.
            Value::Table(entries.filter(|entry| !matches!(entry.node.value, Value::Null)).collect())
        }
    };
    Node { place: places.at(json.start()), value }
}

impl Node {
    /// The entries of a table as they were written.
    pub(super) fn entries(&self, name: &str) -> Result<Vec<Field<'_>>, Problem> {
        self.fields_until(name, |_| true)
    }

    /// The entries of a table, with nested tables flattened into dotted keys.
    pub(super) fn fields(&self, name: &str) -> Result<Vec<Field<'_>>, Problem> {
        self.fields_until(name, <[Entry]>::is_empty)
    }

    /// As [`Self::fields`], but keeping whole each table for which `is_whole` holds.
    pub(super) fn fields_until(
        &self,
        name: &str,
        is_whole: fn(&[Entry]) -> bool,
    ) -> Result<Vec<Field<'_>>, Problem> {
        let Value::Table(entries) = &self.value else {
            return Err(self.place.problem(format!("{name} must be a table of keys and values")));
        };
        let mut fields = Vec::new();
        flatten(entries, None, is_whole, &mut fields);
        let mut seen = std::collections::BTreeSet::new();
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
    pub(super) fn unknown(&self, known: &[&str]) -> Problem {
        self.place.problem(format!("unknown key {}", quote(&self.key))).suggesting(&self.key, known)
    }

    pub(super) fn expected(&self, what: &str) -> Problem {
        self.node.place.problem(format!("{} must be {what}", quote(&self.key)))
    }

    /// A name that is safe to print anywhere.
    pub(super) fn name(&self) -> Result<String, Problem> {
        const MAX_NAME_BYTES: usize = 249;
        match &self.node.value {
            Value::Text(text) if text.trim().is_empty() => Err(self.expected("a name, not blank")),
            Value::Text(text) if text.len() > MAX_NAME_BYTES => {
                Err(self.expected(&format!("at most {MAX_NAME_BYTES} bytes long")))
            }
            Value::Text(_) => self.scalar(),
            _ => Err(self.expected("one name in quotes")),
        }
    }

    /// Any value as Kafka's configuration would hold it: as text, with commas for a list.
    pub(super) fn scalar(&self) -> Result<String, Problem> {
        match &self.node.value {
            Value::Bool(flag) => Ok(flag.to_string()),
            Value::Integer(number) => Ok(number.to_string()),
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

    pub(super) fn integer(&self, range: RangeInclusive<i64>) -> Result<i64, Problem> {
        let number = self.scalar().ok().and_then(|text| text.trim().parse().ok());
        number.filter(|number| range.contains(number)).ok_or_else(|| {
            self.expected(&format!("a whole number from {} to {}", range.start(), range.end()))
        })
    }

    pub(super) fn duration_ms(&self) -> Result<Millis, Problem> {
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
        match Millis::try_from(duration.as_millis()) {
            _ if duration.subsec_nanos() % 1_000_000 != 0 => {
                Err(self.expected("whole milliseconds"))
            }
            Ok(ms @ ..=MAX_DURATION_MS) => Ok(ms),
            _ => Err(self.expected("at most 24h")),
        }
    }

    /// The same key with one of its list's items.
    pub(super) fn with<'a>(&self, node: &'a Node) -> Field<'a> {
        Field { key: self.key.clone(), place: self.place, node }
    }
}
