//! TOML or JSON into one tree whose every key and value knows its place.

use std::ops::Range;

use jsonc_parser::ast;
use jsonc_parser::common::Ranged;
use toml_edit::{Item, TableLike};

use crate::problem::{Place, Places};
use crate::{MAX_TEXT_BYTES, Problem, plain};

/// A scenario needs five levels. The TOML parser has its own limit of 80.
const MAX_JSON_DEPTH: usize = 32;

#[derive(Debug)]
pub struct Node {
    pub place: Place,
    pub value: Value,
}

#[derive(Debug)]
pub enum Value {
    Null,
    Bool(bool),
    Integer(i64),
    Float(f64),
    Text(String),
    List(Vec<Node>),
    Table(Vec<Entry>),
}

#[derive(Debug)]
pub struct Entry {
    pub key: String,
    pub place: Place,
    pub node: Node,
}

pub fn parse(text: &str) -> Result<Node, Problem> {
    if text.len() > MAX_TEXT_BYTES {
        return Err(Place::START.problem("the scenario is over the limit of 1 MiB"));
    }
    let text = groupscope_text::document(text);
    let plain = if groupscope_deferred::IS_SPLIT { plain::parse(&text) } else { None };
    plain.map_or_else(|| parse_any(&text), Ok)
}

groupscope_deferred::deferred! {
    pub(crate) fn link_deferred;

    fn parse_any(text: &str) -> Result<Node, Problem> {
        if is_json(text) { parse_json(text) } else { parse_toml(text) }
    }
}

pub(crate) fn is_json(text: &str) -> bool {
    let mut lines = text.lines().map(str::trim_start);
    let is_comment = |line: &str| line.starts_with('#') || line.starts_with("//");
    lines
        .find(|line| !line.is_empty() && !is_comment(line))
        .is_some_and(|line| line.starts_with('{'))
}

pub(crate) fn parse_toml(text: &str) -> Result<Node, Problem> {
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
    let lines =
        text.split('\n').map(|line| if line.trim_start().starts_with('#') { "" } else { line });
    let text = &lines.collect::<Vec<_>>().join("\n");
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
