//! The tab's inputs and choices, which the page's script keeps over a reload.

use js_sys::Array;
use wasm_bindgen::{JsCast, JsValue};

use super::inputs::{Entry, Origin};
use super::{Explain, View, sidebar};
use crate::place::{object, property};

const VIEWS: [View; 5] = [View::Answer, View::Replay, View::Frames, View::Lines, View::Rehearsal];

impl Explain {
    pub(super) fn to_keep(&self) -> JsValue {
        let input = |entry: &Entry| {
            let content = match &entry.origin {
                Origin::Box(text) => ("boxed", text.as_str().into()),
                Origin::Kept(text) => ("text", text.as_str().into()),
                Origin::File(file) => ("file", file.into()),
            };
            let choice = sidebar::names_of(entry.choice).map(JsValue::from);
            object(&[
                ("name", (&entry.name).into()),
                content,
                ("choice", Array::from_iter(choice).into()),
            ])
        };
        object(&[
            ("inputs", self.inputs.entries.iter().map(input).collect::<Array>().into()),
            ("isAnonymous", self.is_anonymous.into()),
            ("group", self.group.clone().into()),
            ("view", VIEWS.iter().position(|it| Some(*it) == self.view).map(|it| it as u32).into()),
        ])
    }

    /// With names replaced, the code that replaces them must be there before this is called.
    pub(super) fn restore(&mut self, kept: &JsValue) {
        let list = |list: JsValue| list.dyn_into::<Array>().unwrap_or_default();
        for input in list(property(kept, "inputs")) {
            let text = |key| property(&input, key).as_string();
            let origin = match (text("boxed"), text("text"), property(&input, "file").dyn_into()) {
                (Some(text), ..) => Origin::Box(text.into()),
                (_, Some(text), _) => Origin::Kept(text.into()),
                (.., Ok(file)) => Origin::File(file),
                _ => continue,
            };
            let names: Vec<_> =
                list(property(&input, "choice")).iter().filter_map(|it| it.as_string()).collect();
            self.inputs.restore(text("name").unwrap_or_default(), origin, sidebar::named(&names));
        }
        self.is_anonymous = is_anonymous(kept);
        self.group = property(kept, "group").as_string();
        self.view = property(kept, "view").as_f64().and_then(|at| VIEWS.get(at as usize).copied());
    }
}

pub(super) fn is_anonymous(kept: &JsValue) -> bool {
    property(kept, "isAnonymous").is_truthy()
}
