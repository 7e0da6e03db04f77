//! One workload on Aeron under four schemes, as the Schemes tab and as a widget's view.

mod chart;
mod message;
mod outcome;
mod setup;

use gloo_timers::callback::Timeout;
use groupscope_aeron::{Problem, Report, Scenario, edited};
use groupscope_lesson::Cue;
use yew::prelude::*;

use crate::controls::{flag, send, with_code};
use crate::editor::{ScenarioText, Typing};
use crate::lab::{News, Refusal};
use crate::place::Place;
use crate::playground::Opening;
use crate::shared::Shared;

/// A large run should not start at every key.
const TYPING_PAUSE_MS: u32 = 150;
const MAX_UNDOS: usize = 50;

groupscope_deferred::deferred! {
    pub(crate) fn link_deferred;

    pub(crate) fn view(props: SchemesProps) -> Html { html! { <Schemes ..props /> } }
}

#[derive(Clone, Properties, PartialEq)]
pub(crate) struct SchemesProps {
    pub visible: bool,
    /// The tab has examples, and opens on the first.
    pub is_tab: bool,
    pub is_read_only: bool,
    pub opening: Shared<Opening>,
    pub on_news: Callback<News>,
}

#[derive(Clone)]
enum Action {
    Typing(Typing),
    Set(&'static str, String),
    Replace(&'static str),
    /// With whether to turn to its panel.
    Select(usize, bool),
    Field(String),
    Panel(&'static str),
    Advance,
}

#[derive(Default)]
struct Schemes {
    place: Place,
    problem: Option<Problem>,
    /// It stays until the next is complete.
    shown: Option<Shared<Report>>,
    playing: Option<Report>,
    /// It is cancelled when it is dropped.
    next_slice: Option<Timeout>,
    earlier_texts: Vec<String>,
    replacements: u32,
}

impl Component for Schemes {
    type Message = Action;
    type Properties = SchemesProps;

    fn create(context: &Context<Self>) -> Self {
        let mut schemes = Self::default();
        schemes.open(context);
        schemes
    }

    fn changed(&mut self, context: &Context<Self>, old: &SchemesProps) -> bool {
        if old.opening != context.props().opening {
            self.open(context);
        }
        true
    }

    fn update(&mut self, context: &Context<Self>, action: Action) -> bool {
        match action {
            Action::Typing(Typing::Type(text)) => self.take(context, text, TYPING_PAUSE_MS),
            Action::Typing(Typing::Revert) => self.take(context, self.place.scenario.clone(), 0),
            Action::Typing(Typing::Undo) => {
                self.earlier_texts.pop().into_iter().for_each(|text| self.take(context, text, 0));
            }
            Action::Set(key, value) => {
                // The switches show the scenario that runs, so a draft with an error goes to Undo.
                let running = &self.place.scenario;
                let text = edited(running, key, &value).unwrap_or_else(|_| running.clone());
                self.replace(context, text);
            }
            Action::Replace(text) => {
                (self.place.step, self.replacements) = (String::new(), self.replacements + 1);
                self.replace(context, text.to_owned());
            }
            Action::Select(number, turns) => {
                self.place.step = format!("message {number}");
                if turns {
                    self.place.panel = "bytes".into();
                }
            }
            Action::Field(field) => self.place.field = field,
            Action::Panel(panel) => self.place.panel = panel.into(),
            Action::Advance if self.playing.as_mut().is_some_and(Report::advance) => {
                self.schedule(context, 0);
                return false;
            }
            Action::Advance => {
                self.shown = self.playing.take().map(Shared::from).or(self.shown.take())
            }
        }
        self.tell(context);
        true
    }

    fn view(&self, context: &Context<Self>) -> Html {
        let SchemesProps { visible, is_tab, is_read_only, .. } = *context.props();
        let Some(report) = &self.shown else {
            return match self.refusal().filter(|_| self.playing.is_none()) {
                _ if !visible => Html::default(),
                Some(refusal) => refusal.view("This scenario has an error:", self.text()),
                None => {
                    html! { <p class="loading fetching" role="status">{"Playing the four schemes…"}</p> }
                }
            };
        };
        let act = context.link().callback(|it| it);
        let panel =
            ["bytes", "text"].into_iter().find(|it| *it == self.place.panel).unwrap_or("outcome");
        let tab = |name: &'static str, label: &'static str| {
            html! { <button class={name} aria-pressed={flag(panel == name)} onclick={send(&act, Action::Panel(name))}>{label}</button> }
        };
        let selected = self.selected(report);
        html! {
            <div class="schemes" data-panel={panel} hidden={!visible} aria-busy={flag(self.playing.is_some())}>
                <div class="tabs">{tab("outcome", "Overview")}{tab("bytes", "Message")}{tab("text", "Scenario")}</div>
                <div class="overview" role="group" aria-label="The four schemes" tabindex="0">
                    {setup::header(report, is_tab.then_some(self.place.scenario.as_str()), is_read_only, &act)}
                    {outcome::table(report)}
                    {outcome::cards(report, selected, is_tab, &act)}
                </div>
                <div class="aside">
                    if panel != "text" {
                        if let Err(cause) = Cue::message(&self.place.step, report.stream.messages.len()) {
                            <p class="warning">{with_code(&cause)}</p>
                        }
                        <message::Message report={report.clone()} number={selected} field={self.place.field.clone()} act={&act} />
                    } else if is_read_only {
                        <pre class="listing" role="group" aria-label="Scenario text" tabindex="0">{self.text()}</pre>
                    } else {
                        <ScenarioText text={self.text().to_owned()} problem={self.problem.clone()} warnings={Vec::new()}
                            is_running={self.place.draft.is_empty()} can_undo={!self.earlier_texts.is_empty()}
                            act={act.reform(Action::Typing)} />
                    }
                </div>
            </div>
        }
    }
}

impl Schemes {
    fn text(&self) -> &str {
        if self.problem.is_some() { &self.place.draft } else { &self.place.scenario }
    }

    fn open(&mut self, context: &Context<Self>) {
        let SchemesProps { is_tab, opening, .. } = context.props();
        let Place { scenario, draft, .. } = opening.place.clone();
        if opening.source.is_some() && !self.text().is_empty() {
            self.remember();
        }
        let running = std::mem::take(&mut self.place.scenario);
        self.place = Place { scenario: running, ..opening.place.clone() };
        if *is_tab && (scenario.is_empty() || self.place.scenario.is_empty()) {
            self.take(context, setup::EXAMPLES[0].1.to_owned(), 0);
        }
        for text in [scenario, draft].into_iter().filter(|it| !it.is_empty()) {
            self.take(context, text, 0);
        }
        if !is_tab && self.place.panel.is_empty() && !self.place.step.is_empty() {
            self.place.panel = "bytes".into();
        }
        match self.refusal() {
            Some(_) if *is_tab => self.place.panel = "text".into(),
            Some(refusal) if self.place.scenario.is_empty() => {
                context.props().on_news.emit(News::Refused(refusal))
            }
            _ => {}
        }
        self.tell(context);
    }

    fn remember(&mut self) {
        self.earlier_texts.push(self.text().to_owned());
        self.earlier_texts.drain(..self.earlier_texts.len().saturating_sub(MAX_UNDOS));
    }

    fn replace(&mut self, context: &Context<Self>, text: String) {
        self.remember();
        self.take(context, text, 0);
    }

    /// Runs the text, or keeps it as a draft beside the last good run.
    fn take(&mut self, context: &Context<Self>, text: String, delay_ms: u32) {
        match Scenario::parse(&text) {
            Err(problem) => (self.problem, self.place.draft) = (Some(problem), text),
            Ok(scenario) => {
                (self.problem, self.place.draft, self.place.scenario) = (None, String::new(), text);
                let is_shown = self.shown.as_ref().is_some_and(|it| it.scenario == scenario);
                self.playing = (!is_shown).then(|| Report::new(scenario));
                self.schedule(context, delay_ms);
            }
        }
    }

    fn schedule(&mut self, context: &Context<Self>, delay_ms: u32) {
        let link = context.link().clone();
        self.next_slice = Some(Timeout::new(delay_ms, move || link.send_message(Action::Advance)));
    }

    fn refusal(&self) -> Option<Refusal> {
        self.problem.as_ref().map(Refusal::of)
    }

    fn selected(&self, report: &Report) -> usize {
        Cue::message(&self.place.step, report.stream.messages.len()).unwrap_or(0)
    }

    fn tell(&self, context: &Context<Self>) {
        let Some(report) = &self.shown else { return };
        let (place, title) = (self.place.clone(), format!("Message {}", self.selected(report)));
        context.props().on_news.emit(News::Placed {
            place,
            title,
            replacements: self.replacements,
        });
    }
}
