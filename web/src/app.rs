//! The page's tabs. Its script keeps the address, and says which one shows.

use groupscope_lesson::View;
use groupscope_sim::Scenario;
use wasm_bindgen::prelude::*;
use yew::prelude::*;

use crate::lab::News;
use crate::parts::{Lazy, Part};
use crate::place::{Place, Standing};
use crate::playground::{self, Opening, Playground};
use crate::schemes::{self, SchemesProps};
use crate::shared::Shared;
use crate::{compare, explain, lessons};

#[wasm_bindgen]
extern "C" {
    #[derive(Clone, PartialEq)]
    #[wasm_bindgen(typescript_type = "import('./js/types.js').Host")]
    pub type Host;

    #[wasm_bindgen(method)]
    fn moved(this: &Host, desk: &str, standing: JsValue);
    #[wasm_bindgen(method, js_name = handTo)]
    fn hand_to(this: &Host, desk: &str);
    #[wasm_bindgen(method, js_name = keepInputs)]
    pub(crate) fn keep_inputs(this: &Host, inputs: JsValue);
    #[wasm_bindgen(method, js_name = keptInputs)]
    pub(crate) fn kept_inputs(this: &Host) -> JsValue;
}

#[wasm_bindgen]
pub struct Page(AppHandle<App>);

#[wasm_bindgen]
impl Page {
    /// Draws the tabs inside `root`, in place of whatever is there. None shows until it is told to.
    #[wasm_bindgen(constructor)]
    pub fn new(root: web_sys::Element, host: Host, place: &JsValue) -> Self {
        let props = AppProps { host, first: Opening::at(Place::from_js(place)) };
        Self(yew::Renderer::<App>::with_root_and_props(root, props).render())
    }

    /// The Live tab is the caller's to draw. `lesson` is empty for the list of them.
    pub fn show(&self, tab: String, lesson: String) {
        self.0.send_message(Message::Show(tab, lesson));
    }

    /// `desk` is `playground` or `schemes`, the two tabs that have a scenario of their own.
    pub fn open(&self, desk: &str, place: &JsValue) {
        let open = if desk == "schemes" { Message::OpenSchemes } else { Message::Open };
        self.0.send_message(open(Opening::at(Place::from_js(place))));
    }
}

enum Message {
    Show(String, String),
    Open(Shared<Opening>),
    OpenSchemes(Shared<Opening>),
    Moved(Standing),
}

#[derive(Properties, PartialEq)]
struct AppProps {
    host: Host,
    first: Shared<Opening>,
}

struct App {
    tab: String,
    lesson: AttrValue,
    opening: Shared<Opening>,
    scenario: Option<Shared<Scenario>>,
    schemes: SchemesProps,
    on_standing: Callback<Standing>,
    on_rehearse: Callback<AttrValue>,
    on_leave_lesson: Callback<(View, Place)>,
}

impl Component for App {
    type Message = Message;
    type Properties = AppProps;

    fn create(context: &Context<Self>) -> Self {
        let host = context.props().host.clone();
        let replace = context.link().callback(move |(source, view, place)| {
            host.hand_to(if view == View::Schemes { "schemes" } else { "playground" });
            let open = if view == View::Schemes { Message::OpenSchemes } else { Message::Open };
            open(Opening { place, source: Some(source) }.into())
        });
        let host = context.props().host.clone();
        let on_news = Callback::from(move |news| {
            if let News::Placed { place, title, replacements } = news {
                host.moved("schemes", place.standing(None, &title, "", replacements));
            }
        });
        let opening = Opening::at(Place::default());
        let rehearsal = |text: AttrValue| Place { scenario: text.to_string(), ..Place::default() };
        Self {
            tab: String::new(),
            lesson: AttrValue::default(),
            opening: context.props().first.clone(),
            scenario: None,
            schemes: SchemesProps {
                visible: false,
                is_tab: true,
                is_read_only: false,
                opening,
                on_news,
            },
            on_standing: context.link().callback(Message::Moved),
            on_rehearse: replace
                .reform(move |text| ("This rehearsal", View::Playground, rehearsal(text))),
            on_leave_lesson: replace.reform(|(view, place)| ("The lesson's scenario", view, place)),
        }
    }

    fn update(&mut self, context: &Context<Self>, message: Message) -> bool {
        match message {
            Message::Show(tab, lesson) if tab == "lessons" => {
                (self.tab, self.lesson) = (tab, lesson.into())
            }
            Message::Show(tab, _) => self.tab = tab,
            Message::Open(opening) => self.opening = opening,
            Message::OpenSchemes(opening) => self.schemes.opening = opening,
            Message::Moved(standing) => {
                context.props().host.moved("playground", standing.to_js());
                let scenario = Some(standing.scenario);
                return std::mem::replace(&mut self.scenario, scenario) != self.scenario;
            }
        }
        true
    }

    fn view(&self, context: &Context<Self>) -> Html {
        let [is_playground, is_compare, is_explain, is_lessons] =
            ["playground", "compare", "explain", "lessons"].map(|tab| self.tab == tab);
        let (opening, on_standing) = (self.opening.clone(), self.on_standing.clone());
        let playground = move |()| {
            html! {
                <Playground visible={is_playground} opening={opening.clone()} on_standing={&on_standing} intro={intro()} />
            }
        };
        let (scenario, lesson) = (self.scenario.clone(), self.lesson.clone());
        let (host, on_rehearse) = (context.props().host.clone(), self.on_rehearse.clone());
        let on_open = self.on_leave_lesson.clone();
        let schemes = SchemesProps { visible: self.tab == "schemes", ..self.schemes.clone() };
        // Every tab stays mounted, so that leaving one loses nothing.
        html! {
            <main hidden={self.tab == "live"}>
                if playground::is_in_first_load(&context.props().first.place) {
                    {playground(())}
                } else {
                    <div class="slot" hidden={!is_playground}><Lazy part={Part::Editing} visible=true view={playground} /></div>
                }
                <Lazy part={Part::Compare} visible={is_compare}
                    view={move |()| compare::tab(is_compare, scenario.clone(), compare::Setting::Page)} />
                <Lazy part={Part::Explain} visible={is_explain}
                    view={move |()| explain::tab(is_explain, host.clone(), on_rehearse.clone())} />
                <Lazy part={Part::Lessons} visible={is_lessons}
                    view={move |()| lessons::tab(is_lessons, lesson.clone(), on_open.clone())} />
                <Lazy part={Part::Schemes} visible={schemes.visible} view={move |()| schemes::view(schemes.clone())} />
            </main>
        }
    }
}

fn intro() -> Html {
    html! {
        <p class="simulated muted">
            {"A simulated group: press "}<b>{"Step"}</b>{", or add a consumer. New to this? "}
            <a href="#lessons">{"Take the lessons"}</a>{"."}
        </p>
    }
}
