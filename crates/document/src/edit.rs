//! Changes to a text that keep its comments and layout.

use toml_edit::{DocumentMut, InlineTable, Item, Table, TableLike};

use crate::{Node, Place, Problem, Value, syntax};

/// JSON comes out as TOML.
pub fn open(text: &str) -> Result<DocumentMut, Problem> {
    let (root, text) = (syntax::parse(text)?, groupscope_text::document(text));
    let mut document = match to_toml(&root) {
        toml_edit::Value::InlineTable(table) if syntax::is_json(&text) => table.into_table().into(),
        _ => text.parse::<DocumentMut>().map_err(|error| Place::START.problem(error.message()))?,
    };
    // One shape to edit: inline tables and lists of them become sections.
    for (mut key, item) in document.iter_mut().filter(|(_, item)| item.is_value()) {
        *item = match std::mem::take(item).into_table() {
            Ok(table) => Item::Table(table),
            Err(item) => item.into_array_of_tables().map_or_else(|item| item, Item::ArrayOfTables),
        };
        if !item.is_value() {
            key.fmt();
        }
    }
    Ok(document)
}

/// The table of this name, which is added if it is missing.
pub fn section<'a>(document: &'a mut DocumentMut, name: &str) -> &'a mut dyn TableLike {
    let item = document.entry(name).or_insert(Item::None);
    if !item.is_table_like() {
        let mut table = Table::new();
        // Above the events, where a reader looks for it.
        table.set_position(Some(1));
        *item = Item::Table(table);
    }
    item.as_table_like_mut().expect("it was just made a table")
}

pub fn set(table: &mut dyn TableLike, key: &str, mut value: toml_edit::Value) {
    if let Some(old) = find(table, key).and_then(Item::as_value_mut) {
        value.decor_mut().clone_from(old.decor());
        *old = value;
    } else {
        table.insert(key, Item::Value(value));
    }
}

/// Finds a key, whether its dots were quoted or taken for nesting.
pub fn find<'a>(table: &'a mut dyn TableLike, key: &str) -> Option<&'a mut Item> {
    match key.split_once('.').filter(|_| !table.contains_key(key)) {
        Some((outer, inner)) => find(table.get_mut(outer)?.as_table_like_mut()?, inner),
        None => table.get_mut(key),
    }
}

/// Removes a key, whether its dots were quoted or taken for nesting.
pub fn remove(table: &mut dyn TableLike, key: &str) {
    table.remove(key);
    let Some((outer, inner)) = key.split_once('.') else { return };
    if let Some(nested) = table.get_mut(outer).and_then(Item::as_table_like_mut) {
        remove(nested, inner);
        if nested.is_empty() {
            table.remove(outer);
        }
    }
}

fn to_toml(node: &Node) -> toml_edit::Value {
    match &node.value {
        Value::Null => "".into(),
        Value::Bool(flag) => (*flag).into(),
        Value::Integer(number) => (*number).into(),
        Value::Float(number) => (*number).into(),
        Value::Text(text) => text.into(),
        Value::List(items) => items.iter().map(to_toml).collect(),
        Value::Table(entries) => {
            let pairs = entries.iter().map(|entry| (entry.key.as_str(), to_toml(&entry.node)));
            pairs.collect::<InlineTable>().into()
        }
    }
}
