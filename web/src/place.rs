//! Where a playground stands, as a link holds it and as scripts hear of it.

use groupscope_sim::Scenario;
use js_sys::{Object, Reflect};
use wasm_bindgen::JsValue;

use crate::shared::Shared;

/// An empty text stands for the default. `static/js/link.js` has the same keys.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Place {
    pub scenario: String,
    /// What is in the editor, if that is not what runs.
    pub draft: String,
    pub step: String,
    /// The step that is being read, if it is an earlier one.
    pub selected: String,
    pub field: String,
    pub panel: String,
    pub shows_routine: bool,
}

/// What a playground tells its owner after each change.
#[derive(Clone, PartialEq)]
pub(crate) struct Standing {
    pub place: Place,
    pub scenario: Shared<Scenario>,
    pub at_ms: u64,
    /// Of the selected step.
    pub title: String,
    pub narration: String,
    /// How often the scenario has been replaced whole, which deserves an entry in the history.
    pub replacements: u32,
}

impl Place {
    pub(crate) fn from_js(object: &JsValue) -> Self {
        let text = |key: &str| property(object, key).as_string().unwrap_or_default();
        Self {
            scenario: text("scenario"),
            draft: text("draft"),
            step: text("step"),
            selected: text("selected"),
            field: text("field"),
            panel: text("panel"),
            shows_routine: property(object, "every").is_truthy(),
        }
    }

    /// As scripts hear of it.
    pub(crate) fn standing(
        &self,
        at_ms: Option<u64>,
        title: &str,
        narration: &str,
        replacements: u32,
    ) -> JsValue {
        let Self { scenario, draft, step, selected, field, panel, shows_routine } = self;
        let place = object(&[
            ("scenario", scenario.into()),
            ("draft", draft.into()),
            ("step", step.into()),
            ("selected", selected.into()),
            ("field", field.into()),
            ("panel", panel.into()),
            ("every", (*shows_routine).into()),
        ]);
        object(&[
            ("place", place),
            ("timeMs", at_ms.map_or(JsValue::NULL, |ms| (ms as f64).into())),
            ("title", title.into()),
            ("narration", narration.into()),
            ("replacements", replacements.into()),
        ])
    }
}

impl Standing {
    pub(crate) fn to_js(&self) -> JsValue {
        self.place.standing(Some(self.at_ms), &self.title, &self.narration, self.replacements)
    }
}

pub(crate) fn property(object: &JsValue, key: &str) -> JsValue {
    Reflect::get(object, &key.into()).unwrap_or_default()
}

pub(crate) fn object(entries: &[(&str, JsValue)]) -> JsValue {
    let object = Object::new();
    for (key, value) in entries {
        // A new plain object takes any key.
        let _ = Reflect::set(&object, &(*key).into(), value);
    }
    object.into()
}
