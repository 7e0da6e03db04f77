//! The plainest TOML, so that the page can open its first example before it has the whole parser.
//!
//! That is comment lines, `[table]`, `[[list]]` and `key = value`, where a value is a whole number,
//! a string without escapes, or a list of those. Anything else, errors too, is left to the parser.

use crate::problem::{Place, Places};
use crate::syntax::{Entry, Node, Value};

/// Finding a repeated key takes quadratic time.
const MAX_BYTES: usize = 4096;

pub(crate) fn parse(text: &str) -> Option<Node> {
    if text.len() > MAX_BYTES || text.contains(|c: char| c.is_control() && c != '\n') {
        return None;
    }
    let reader = Reader { text, places: Places::new(text) };
    let mut root = Vec::new();
    let mut section = None;
    for line in text.split('\n').filter(|line| !line.is_empty() && !line.starts_with('#')) {
        if let Some(name) = between(line, "[[", "]]") {
            let key = key(name)?;
            let known = root.iter().position(|entry: &Entry| entry.key == key);
            if known.is_none() {
                reader.add(&mut root, name, reader.node(name, Value::List(Vec::new())))?;
            } else if known != section {
                return None;
            }
            section = Some(root.len() - 1);
            let Value::List(tables) = &mut root.last_mut()?.node.value else { return None };
            tables.push(reader.node(line, Value::Table(Vec::new())));
        } else if let Some(name) = between(line, "[", "]") {
            reader.add(&mut root, name, reader.node(name, Value::Table(Vec::new())))?;
            section = Some(root.len() - 1);
        } else {
            let (name, value) = line.split_once(" = ")?;
            let table = match section {
                Some(index) => open_table(&mut root[index].node)?,
                None => &mut root,
            };
            reader.add(table, name, reader.value(value)?)?;
        }
    }
    Some(Node { place: Place::START, value: Value::Table(root) })
}

/// Each `piece` is a slice of `text`.
struct Reader<'a> {
    text: &'a str,
    places: Places<'a>,
}

impl Reader<'_> {
    fn place(&self, piece: &str) -> Place {
        self.places.at(piece.as_ptr().addr() - self.text.as_ptr().addr())
    }

    fn node(&self, piece: &str, value: Value) -> Node {
        Node { place: self.place(piece), value }
    }

    fn add(&self, table: &mut Vec<Entry>, piece: &str, node: Node) -> Option<()> {
        let key = key(piece).filter(|key| table.iter().all(|entry| entry.key != *key))?;
        table.push(Entry { key: key.to_owned(), place: self.place(piece), node });
        Some(())
    }

    fn value(&self, piece: &str) -> Option<Node> {
        let Some(items) = between(piece, "[", "]") else { return self.scalar(piece) };
        let mut nodes = Vec::new();
        for item in items.split(", ") {
            nodes.push(self.scalar(item)?);
        }
        Some(self.node(piece, Value::List(nodes)))
    }

    fn scalar(&self, piece: &str) -> Option<Node> {
        let value = match piece.as_bytes() {
            [b'0'] | [b'1'..=b'9', ..] => Value::Integer(piece.parse().ok()?),
            _ => Value::Text(string(piece)?.to_owned()),
        };
        Some(self.node(piece, value))
    }
}

fn open_table(section: &mut Node) -> Option<&mut Vec<Entry>> {
    match &mut section.value {
        Value::Table(entries) => Some(entries),
        Value::List(tables) => open_table(tables.last_mut()?),
        _ => None,
    }
}

fn key(piece: &str) -> Option<&str> {
    let is_bare = |byte: u8| byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'_');
    if !piece.is_empty() && piece.bytes().all(is_bare) { Some(piece) } else { string(piece) }
}

fn string(piece: &str) -> Option<&str> {
    between(piece, "\"", "\"").filter(|inside| !inside.contains(['"', '\\']))
}

fn between<'a>(piece: &'a str, open: &str, close: &str) -> Option<&'a str> {
    piece.strip_prefix(open)?.strip_suffix(close)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use crate::syntax::parse_toml;

    #[rustfmt::skip]
    const LINES: &[&str] = &[
        "", "# é", "[a]", "[b]", "[\"a\"]", "[[a]]", "[[c]]", "[[c]]", "[[\"c\"]]", "a = 0", "b = 17", "c = [\"x\", 2]", "d = \"é # \"",
        "\"d\" = 1", "\"é.f\" = \"\"", "\"\" = 1", "[]", "[[]]", "[a.b]", "e = 01", "e = 1_0", "e = 9223372036854775808", "e = \"",
        "e = \"\"\"", "e = \"\\n\"", "e = [\", \"]", "e = []", "e.f = 1", " = 1", "e = 1 # c", "# \u{7f}", "e = 1979-05-27",
    ];

    fn assert_as_parsed(text: &str, plain: &super::Node) {
        assert_eq!(format!("{plain:?}"), format!("{:?}", parse_toml(text).unwrap()), "{text}");
    }

    #[test]
    fn the_first_example_is_plain() {
        let text = include_str!("../../../static/examples/two-consumers.toml");
        assert_as_parsed(text, &super::parse(text).unwrap());
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 8192, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn what_is_read_is_what_the_parser_reads(lines in prop::collection::vec(prop::sample::select(LINES), 0..6)) {
            let text = lines.join("\n");
            if let Some(plain) = super::parse(&text) {
                assert_as_parsed(&text, &plain);
            }
        }
    }
}
