//! The tree of fields, folded to what is worth seeing first.

use groupscope_wire::inspect::{Field, Inspection, Name, Value};
use yew::prelude::*;

use super::{Action, Inspector};
use crate::controls::{flag, send};
use crate::icons::Icon;

const ROWS_PER_PAGE: usize = 200;
/// In a longer array the items start folded.
const MAX_OPEN_ITEMS: usize = 4;
const INDENTS: [&str; 9] = ["i0", "i1", "i2", "i3", "i4", "i5", "i6", "i7", "i8"];

impl Inspector {
    pub(super) fn field_rows(&self, inspection: &Inspection, act: &Callback<Action>) -> Html {
        let visible = self.visible(inspection);
        let start = visible.partition_point(|&index| index < self.first_field);
        let page = &visible[start..visible.len().min(start + ROWS_PER_PAGE)];
        let tab_stop = self.selected.filter(|index| page.contains(index)).or(page.first().copied());
        let turn = |to: usize, label: &'static str| {
            html! {
                <button class="page" onclick={send(act, Action::ShowFieldsFrom(visible[to]))}>{label}</button>
            }
        };
        html! {
            <>
                if start > 0 { {turn(start.saturating_sub(ROWS_PER_PAGE), "Earlier fields")} }
                {for page.iter().map(|&index| self.row(inspection, index, tab_stop == Some(index), act))}
                if start + page.len() < visible.len() { {turn(start + page.len(), "Later fields")} }
            </>
        }
    }

    pub(super) fn page_to(&mut self, inspection: &Inspection, index: usize) {
        let visible = self.visible(inspection);
        let position = visible.partition_point(|&other| other < index);
        self.first_field = visible.get(position - position % ROWS_PER_PAGE).copied().unwrap_or(0);
    }

    fn visible(&self, inspection: &Inspection) -> Vec<usize> {
        let mut hidden_below = None;
        let indexes = inspection.fields.iter().enumerate().filter_map(|(index, field)| {
            if hidden_below.is_some_and(|depth| field.depth > depth) {
                return None;
            }
            hidden_below = (!self.is_open(inspection, index)).then_some(field.depth);
            Some(index)
        });
        indexes.collect()
    }

    fn is_open(&self, inspection: &Inspection, index: usize) -> bool {
        let field = &inspection.fields[index];
        let parent = field.parent.map(|parent| &inspection.fields[parent].value);
        let starts_folded = field.name == Name::Field("header")
            || inline_list(inspection, index).is_some()
            || matches!(parent, Some(Value::Array(Some(items))) if *items > MAX_OPEN_ITEMS);
        field.is_leaf() || self.opened.get(&index).copied().unwrap_or(!starts_folded)
    }

    fn row(
        &self,
        inspection: &Inspection,
        index: usize,
        is_tab_stop: bool,
        act: &Callback<Action>,
    ) -> Html {
        let field = &inspection.fields[index];
        let is_open = (!field.is_leaf()).then(|| self.is_open(inspection, index));
        let is_selected = self.selected == Some(index);
        let is_framing = matches!(field.name, Name::Field("size" | "length" | "tags"));
        let is_wrong = field.name == Name::Field("unread")
            || matches!(field.value, Value::Error(code) if code.is_error());
        let class = classes!(
            "field",
            INDENTS[usize::from(field.depth).min(INDENTS.len() - 1)],
            is_framing.then_some("framing"),
            is_wrong.then_some("wrong"),
        );
        let act = act.clone();
        // The first click on a container selects and opens it; the next ones fold and unfold it.
        let onclick = move |_| {
            if let Some(is_open) = is_open {
                act.emit(Action::SetOpen(index, !(is_open && is_selected)));
            }
            act.emit(Action::SelectField(index));
        };
        html! {
            <button {class} {onclick} data-walk="" data-path={inspection.path(index)}
                aria-pressed={flag(is_selected)} aria-expanded={is_open.map(flag)}
                tabindex={if is_tab_stop { "0" } else { "-1" }}>
                if is_open.is_some() { {Icon::Chevron} }
                <span class="name">{field.name.to_string()}</span>
                <span class={classes!("value", matches!(field.value, Value::Text(_) | Value::Record).then_some("tail"))}>
                    <bdi>{summary(inspection, index)}</bdi>
                </span>
            </button>
        }
    }
}

/// The value cut to `max_chars`, without writing all of a large one first.
pub(super) fn preview(value: &Value, max_chars: usize) -> String {
    match value {
        Value::Bytes(bytes) if bytes.len() > max_chars / 2 => {
            format!("{}…", Value::Bytes(bytes[..max_chars / 2].to_vec()))
        }
        Value::Text(text) if text.chars().nth(max_chars).is_some() => {
            format!("{}…", Value::Text(text.chars().take(max_chars).collect()))
        }
        _ => value.to_string(),
    }
}

fn summary(inspection: &Inspection, index: usize) -> String {
    const MAX_CHARS: usize = 100;
    let field = &inspection.fields[index];
    match (&field.value, inspection.correlation_id) {
        (Value::Record, Some(id)) if field.name == Name::Field("header") => {
            format!("correlation {id}")
        }
        // A record is best known by its first piece of text, which is usually its name.
        (Value::Record, _) => children(inspection, index)
            .find(|child| matches!(child.value, Value::Text(_) | Value::Api(_) | Value::Uuid(_)))
            .map(|child| preview(&child.value, MAX_CHARS))
            .unwrap_or_default(),
        (value, _) => inline_list(inspection, index).unwrap_or_else(|| preview(value, MAX_CHARS)),
    }
}

/// An array of plain values, as one line.
fn inline_list(inspection: &Inspection, index: usize) -> Option<String> {
    const MAX_ITEMS: usize = 12;
    let Value::Array(count) = inspection.fields[index].value else { return None };
    let Some(count) = count else { return Some("null".to_owned()) };
    let items = children(inspection, index).skip(1).take(MAX_ITEMS);
    let items: Option<Vec<_>> =
        items.map(|item| item.is_leaf().then(|| preview(&item.value, 40))).collect();
    Some(format!("[{}{}]", items?.join(", "), if count > MAX_ITEMS { ", …" } else { "" }))
}

fn children(inspection: &Inspection, index: usize) -> impl Iterator<Item = &Field> {
    let depth = inspection.fields[index].depth;
    let inside = inspection.fields[index + 1..].iter().take_while(move |field| field.depth > depth);
    inside.filter(move |field| field.parent == Some(index))
}
