//! A frame's fields and its bytes, each marking the other.

mod fields;
mod hex;

use std::rc::Rc;
use std::sync::Arc;

use groupscope_sorted::SortedMap;
use groupscope_trace::words;
use groupscope_wire::inspect::{Field, Inspection, Value};
use yew::prelude::*;

use crate::controls::with_code;
use crate::dom;

/// Bytes with their labels. Two are equal only if they are the same one.
#[derive(Clone)]
pub(crate) struct Frame {
    bytes: Arc<[u8]>,
    inspection: Rc<Inspection>,
}

impl Frame {
    pub(crate) fn new(bytes: Arc<[u8]>, inspection: Inspection) -> Self {
        Self { bytes, inspection: inspection.into() }
    }
}

impl PartialEq for Frame {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.bytes, &other.bytes)
    }
}

#[derive(Properties, PartialEq)]
pub(crate) struct InspectorProps {
    pub frame: Frame,
    /// The path to select. Without an owner who minds it, the inspector keeps its own.
    #[prop_or_default]
    pub field: Option<String>,
    #[prop_or_default]
    pub on_field: Callback<String>,
}

#[derive(Clone, Copy)]
pub(crate) enum Action {
    SelectField(usize),
    SelectByte(usize),
    SetOpen(usize, bool),
    ShowFieldsFrom(usize),
    ShowBytesFrom(usize),
}

#[derive(Default)]
pub(crate) struct Inspector {
    selected: Option<usize>,
    /// Outlives the frame, so that a field stays selected while stepping through messages.
    selected_path: Option<String>,
    /// Containers that the user opened or closed.
    opened: SortedMap<usize, bool>,
    first_field: usize,
    first_byte: usize,
    must_reveal: bool,
    fields_node: NodeRef,
    hex_node: NodeRef,
}

impl Component for Inspector {
    type Message = Action;
    type Properties = InspectorProps;

    fn create(context: &Context<Self>) -> Self {
        let mut inspector =
            Self { selected_path: context.props().field.clone(), ..Self::default() };
        inspector.find_selected(&context.props().frame.inspection);
        inspector
    }

    fn update(&mut self, context: &Context<Self>, action: Action) -> bool {
        let inspection = &context.props().frame.inspection;
        match action {
            Action::SelectField(index) => self.select(inspection, index),
            Action::SelectByte(offset) => {
                if let Some(index) = inspection.leaf_at(offset) {
                    let first_byte = self.first_byte;
                    self.select(inspection, index);
                    self.first_byte = first_byte;
                }
            }
            Action::SetOpen(index, is_open) => _ = self.opened.insert(index, is_open),
            Action::ShowFieldsFrom(index) => self.first_field = index,
            Action::ShowBytesFrom(offset) => self.first_byte = offset,
        }
        if let (Action::SelectField(_) | Action::SelectByte(_), Some(path)) =
            (action, &self.selected_path)
        {
            context.props().on_field.emit(path.clone());
        }
        true
    }

    fn changed(&mut self, context: &Context<Self>, old: &InspectorProps) -> bool {
        let InspectorProps { frame, field, .. } = context.props();
        let is_told_anew = *field != old.field && *field != self.selected_path;
        if is_told_anew {
            self.selected_path.clone_from(field);
        }
        if is_told_anew || *frame != old.frame {
            self.find_selected(&frame.inspection);
        }
        true
    }

    fn view(&self, context: &Context<Self>) -> Html {
        let frame = &context.props().frame;
        let act = context.link().callback(|action: Action| action);
        let selected = self.selected.and_then(|index| frame.inspection.fields.get(index));
        html! {
            <div class="inspector">
                {for frame.inspection.problems.iter().map(|problem| html! {
                    <p class="problem" role="alert">{with_code(&problem.to_string())}</p>
                })}
                <div class="panes">
                    <h3 class="eyebrow fields-title">{"Fields"}</h3>
                    <div class="fields" role="group" aria-label="Fields" ref={self.fields_node.clone()}
                        onkeydown={dom::walk_with_arrows}>
                        {self.field_rows(&frame.inspection, &act)}
                    </div>
                    <div class="explanation" aria-live="polite">
                        {match (selected, &self.selected_path) {
                            (Some(field), Some(path)) => explanation(path, field),
                            _ => html! { <p class="muted">{"Select a field or a byte to see what it is for."}</p> },
                        }}
                    </div>
                    <h3 class="eyebrow bytes-title">{"Bytes"}<span>{frame.bytes.len()}</span></h3>
                    <div class="hex" role="group" aria-label="Bytes" tabindex="0" ref={self.hex_node.clone()}>
                        {hex::rows(frame, selected.map(Field::span), self.first_byte, &act)}
                    </div>
                </div>
            </div>
        }
    }

    fn rendered(&mut self, _: &Context<Self>, _: bool) {
        if std::mem::take(&mut self.must_reveal) {
            dom::reveal(&self.fields_node, "[aria-pressed=true]");
            dom::reveal(&self.hex_node, "mark");
        }
    }
}

impl Inspector {
    fn find_selected(&mut self, inspection: &Inspection) {
        (self.selected, self.first_field, self.first_byte) = (None, 0, 0);
        self.opened.clear();
        if let Some(index) = self.selected_path.as_ref().and_then(|path| inspection.find(path)) {
            self.select(inspection, index);
        }
    }

    fn select(&mut self, inspection: &Inspection, index: usize) {
        let Some(field) = inspection.fields.get(index) else { return };
        self.selected = Some(index);
        self.selected_path = Some(inspection.path(index));
        let parents = std::iter::successors(field.parent, |&at| inspection.fields[at].parent);
        self.opened.extend(parents.map(|parent| (parent, true)));
        self.page_to(inspection, index);
        self.first_byte = field.offset - field.offset % hex::BYTES_PER_PAGE;
        self.must_reveal = true;
    }
}

fn explanation(path: &str, field: &Field) -> Html {
    let place = format!(
        "{} · {} from offset {}",
        field.encoding,
        words::count(field.length, "byte"),
        field.offset
    );
    let detail = match &field.value {
        Value::Error(code) if code.is_error() => {
            code.meaning().map(|meaning| format!("{code}: {meaning}"))
        }
        Value::Text(_) | Value::Bytes(_) if field.length > 44 => {
            Some(fields::preview(&field.value, 400))
        }
        _ => None,
    };
    html! {
        <>
            <p class="place"><code>{path}</code><span class="muted">{place}</span></p>
            <p>{field.explanation}</p>
            if let Some(detail) = detail { <p class="detail">{detail}</p> }
        </>
    }
}
