//! The handle by which `<groupscope-lab>` drives what is drawn inside it.

use groupscope_lesson::View;
use wasm_bindgen::prelude::*;
use yew::prelude::*;

use super::{Lab, LabProps, News, Refusal};
use crate::place::{Place, object};
use crate::playground::Opening;

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(typescript_type = "import('./js/types.js').Listener")]
    pub type Listener;

    #[wasm_bindgen(method)]
    fn moved(this: &Listener, standing: JsValue);
    #[wasm_bindgen(method)]
    fn showing(this: &Listener, step: &str, field: &str, title: &str);
    #[wasm_bindgen(method)]
    fn refused(this: &Listener, refusal: JsValue);
}

#[wasm_bindgen]
pub struct Widget {
    app: AppHandle<Lab>,
    props: LabProps,
}

#[wasm_bindgen]
impl Widget {
    #[wasm_bindgen(constructor)]
    pub fn new(
        root: web_sys::Element,
        view: &str,
        is_read_only: bool,
        place: &JsValue,
        listener: Listener,
    ) -> Self {
        let on_news = Callback::from(move |news| match news {
            News::Moved(standing) => listener.moved(standing.to_js()),
            News::Placed { place, title, replacements } => {
                listener.moved(place.standing(None, &title, "", replacements))
            }
            News::Showing { step, field, title } => listener.showing(&step, &field, &title),
            News::Refused(Refusal { message, position }) => {
                let (line, column) = position.map(|it| (it.0 as u32, it.1 as u32)).unzip();
                let number = |it: Option<u32>| it.map_or(JsValue::NULL, JsValue::from);
                let entries = [
                    ("message", message.into()),
                    ("line", number(line)),
                    ("column", number(column)),
                ];
                listener.refused(object(&entries));
            }
        });
        let view = View::named(view).unwrap_or(View::Sequence);
        let props =
            LabProps { view, is_read_only, opening: Opening::at(Place::from_js(place)), on_news };
        Self { app: yew::Renderer::<Lab>::with_root_and_props(root, props.clone()).render(), props }
    }

    pub fn open(&mut self, place: &JsValue) {
        self.props.opening = Opening::at(Place::from_js(place));
        self.app.update(self.props.clone());
    }

    /// Stops its timers, and frees its run.
    pub fn destroy(self) {
        self.app.destroy();
    }
}
