//! A scenario or a paste in one of a widget's views. Lessons show their figures with it too.

pub(crate) mod pasted;
mod widget;

use groupscope_lesson::{View, is_scenario};
use groupscope_sim::{Problem, Scenario};
use yew::prelude::*;

use crate::compare::{self, Setting};
use crate::controls::with_code;
use crate::parts::{Lazy, Part};
use crate::place::{Place, Standing};
use crate::playground::{Opening, Playground};
use crate::schemes::{self, SchemesProps};
use crate::shared::Shared;

pub use widget::{Listener, Widget};

#[derive(Clone, Properties, PartialEq)]
pub(crate) struct LabProps {
    pub view: View,
    pub is_read_only: bool,
    pub opening: Shared<Opening>,
    pub on_news: Callback<News>,
}

pub(crate) enum News {
    Moved(Box<Standing>),
    /// Pasted frames have no scenario, and a comparison has no step.
    Showing {
        step: String,
        field: String,
        title: String,
    },
    /// Aeron's schemes have a scenario of their own kind.
    Placed {
        place: Place,
        title: String,
        replacements: u32,
    },
    Refused(Refusal),
}

#[derive(Clone, PartialEq)]
pub(crate) struct Refusal {
    pub message: String,
    /// A line and a column.
    pub position: Option<(usize, usize)>,
}

#[component]
pub(crate) fn Lab(props: &LabProps) -> Html {
    let is_paste = props.view == View::Bytes && !is_scenario(&props.opening.place.scenario);
    let part = match props.view {
        _ if is_paste => Part::Frames,
        View::Playground => Part::Editing,
        View::Compare => Part::Compare,
        View::Schemes => Part::Schemes,
        _ => Part::Simulator,
    };
    let props = props.clone();
    let view = move |()| match props.clone() {
        props if is_paste => pasted::view(props),
        LabProps { view: View::Schemes, is_read_only, opening, on_news } => {
            schemes::view(SchemesProps {
                visible: true,
                is_tab: false,
                is_read_only,
                opening,
                on_news,
            })
        }
        props => html! { <Simulated ..props /> },
    };
    html! { <div class="lab"><Lazy {part} visible=true {view} /></div> }
}

#[component]
fn Simulated(LabProps { view, is_read_only, opening, on_news }: &LabProps) -> Html {
    let scenario = use_memo(opening.place.scenario.clone(), |text| {
        let outcome =
            Scenario::parse(text).map(Shared::from).map_err(|problem| Refusal::of(&problem));
        match &outcome {
            Err(refusal) => on_news.emit(News::Refused(refusal.clone())),
            Ok(_) if *view == View::Compare => {
                let (step, field, title) = Default::default();
                on_news.emit(News::Showing { step, field, title });
            }
            Ok(_) => {}
        }
        outcome
    });
    let on_standing =
        use_callback(on_news.clone(), |it: Standing, on_news| on_news.emit(News::Moved(it.into())));
    match &*scenario {
        Err(refusal) => refusal.view("This scenario has an error:", &opening.place.scenario),
        Ok(scenario) if *view == View::Compare => {
            let starts_on_layout = opening.place.step == "layout";
            let setting = Setting::Lab { starts_on_layout, is_read_only: *is_read_only };
            compare::tab(true, Some(scenario.clone()), setting)
        }
        Ok(_) => html! {
            <Playground visible=true view={*view} is_read_only={*is_read_only} opening={opening.clone()} {on_standing} />
        },
    }
}

impl Refusal {
    pub(crate) fn of(problem: &Problem) -> Self {
        Self { message: problem.to_string(), position: Some((problem.line, problem.column)) }
    }

    pub(crate) fn view(&self, heading: &'static str, text: &str) -> Html {
        const MAX_QUOTED_CHARS: usize = 200;
        let line = self.position.and_then(|(line, _)| text.lines().nth(line.saturating_sub(1)));
        let line = line.filter(|it| !it.trim().is_empty());
        html! {
            <div class="refusal" role="alert">
                <p class="problem"><b>{heading}</b>{" "}{with_code(&self.message)}</p>
                if let Some(line) = line { <pre>{line.chars().take(MAX_QUOTED_CHARS).collect::<String>()}</pre> }
            </div>
        }
    }
}
