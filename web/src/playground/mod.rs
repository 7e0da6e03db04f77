//! The Playground tab: it owns the timers, and lays the views out around one [`State`].

mod consumers;
mod edit;
mod editing;
mod examples;
mod playback;
#[cfg(all(test, not(target_family = "wasm")))]
mod random_use;
mod results;
mod rollouts;
mod run;
mod settings;
mod setup;
mod state;
#[cfg(test)]
mod tests;
mod text;
mod transport;

use std::rc::Rc;

use gloo_timers::callback::{Interval, Timeout};
use yew::prelude::*;

use crate::app::SharedScenario;
use crate::controls::{add_button, flag, icon_button, send, send_if, with_code};
use crate::icons::Icon;
use crate::parts::{Lazy, Part};
use crate::views::{Details, FlowRows, GroupBar, Members, Rebalances, Sequence, Source, Timeline};
use crate::{dom, saving};
use edit::Edit;
use results::ResultsProps;
use setup::Setup;
use state::{Action, Notice, State};
use text::ScenarioTextProps;

pub(crate) use editing::link_deferred;

const FRAME_MS: u32 = 33;
/// A tab in the background gets few ticks, and must not leap ahead when it returns.
const MAX_TICK_MS: f64 = 250.0;
const TYPING_PAUSE_MS: u32 = 350;

#[derive(Properties, PartialEq)]
pub(crate) struct PlaygroundProps {
    pub visible: bool,
    pub on_scenario: Callback<SharedScenario>,
    /// Each new one is opened, once.
    pub rehearsal: Option<Rehearsal>,
}

/// A scenario's text. It is compared by identity, so that the same text can be opened again.
#[derive(Clone)]
pub(crate) struct Rehearsal(pub Rc<AttrValue>);

impl PartialEq for Rehearsal {
    fn eq(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.0, &other.0)
    }
}

#[derive(Clone)]
pub(crate) enum Message {
    Act(Action),
    Show(Panel),
    /// Goes to a step, and shows what it says.
    Visit(usize),
    /// Whether the editing part could be fetched.
    Loaded(bool),
    SavePcapng,
    /// Whether the pcapng part could be fetched.
    WritePcapng(bool),
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Panel {
    Step,
    Rebalances,
    Results,
    Text,
}

pub(crate) struct Playground {
    state: State,
    panel: Panel,
    root: NodeRef,
    /// An action that needs the editing part, and those that came after it.
    waiting: Vec<Action>,
    /// Made once, since a new callback would make every view draw again.
    act: Callback<Action>,
    on_edit: Callback<Edit>,
    on_jump: Callback<usize>,
    on_select: Callback<usize>,
    on_visit: Callback<usize>,
    /// Each is cancelled when it is dropped.
    clock: Option<Interval>,
    next_slice: Option<Timeout>,
    typing_pause: Option<Timeout>,
}

impl Component for Playground {
    type Message = Message;
    type Properties = PlaygroundProps;

    fn create(context: &Context<Self>) -> Self {
        let state = State::new(examples::FIRST).expect("tests run every example");
        context.props().on_scenario.emit(state.scenario.clone());
        let act = context.link().callback(Message::Act);
        let mut playground = Self {
            state,
            panel: Panel::Step,
            root: NodeRef::default(),
            waiting: Vec::new(),
            on_edit: act.reform(Action::Edit),
            on_jump: act.reform(Action::Jump),
            on_select: act.reform(Action::Select),
            on_visit: context.link().callback(Message::Visit),
            act,
            clock: None,
            next_slice: None,
            typing_pause: None,
        };
        playground.set_timers();
        playground
    }

    fn update(&mut self, context: &Context<Self>, message: Message) -> bool {
        match message {
            Message::Show(panel) => return std::mem::replace(&mut self.panel, panel) != panel,
            Message::Visit(step) => {
                self.panel = Panel::Step;
                dom::focus(&self.root, ".tabs button");
                context.link().send_message(Message::Act(Action::Jump(step)));
            }
            Message::SavePcapng => Part::Pcapng.load(context.link().callback(Message::WritePcapng)),
            Message::WritePcapng(is_loaded) => {
                let outcome =
                    if is_loaded { self.save_pcapng() } else { Err(Part::Pcapng.failure()) };
                if let Err(problem) = outcome {
                    self.state.notice = Some(Notice::error(problem));
                    dom::show(&self.root, ".group-bar");
                }
            }
            // Time stands still, so that an edit lands where it was made.
            Message::Act(Action::Tick(_)) if !self.waiting.is_empty() => return false,
            Message::Act(action) if !self.waiting.is_empty() => self.waiting.push(action),
            Message::Act(action) if action.changes_scenario() && !Part::Editing.is_loaded() => {
                self.waiting.push(action);
                Part::Editing.load(context.link().callback(Message::Loaded));
            }
            Message::Act(action) => self.carry_out(context, action),
            Message::Loaded(is_loaded) => {
                for action in std::mem::take(&mut self.waiting) {
                    if is_loaded || !action.changes_scenario() {
                        self.carry_out(context, action);
                    }
                }
                if !is_loaded {
                    self.state.notice = Some(Notice::error(Part::Editing.failure()));
                    dom::show(&self.root, ".group-bar");
                }
            }
        }
        self.set_timers();
        true
    }

    fn changed(&mut self, context: &Context<Self>, old: &PlaygroundProps) -> bool {
        let rehearsal = context.props().rehearsal.as_ref();
        if let Some(Rehearsal(text)) = rehearsal.filter(|new| old.rehearsal.as_ref() != Some(new)) {
            self.act.emit(Action::Rehearse(text.to_string()));
        }
        if !context.props().visible {
            (self.state.playback, self.clock) = (None, None);
        }
        true
    }

    fn view(&self, context: &Context<Self>) -> Html {
        let Self { state, act, .. } = self;
        let (moment, at_ms) = (&state.moment, state.cursor.at_ms);
        let duration_ms = state.scenario.0.duration_ms();
        let onkeydown = send_if(act, |event: KeyboardEvent| {
            let action = shortcut(&event)?;
            event.prevent_default();
            Some(action)
        });
        html! {
            <div class="playground" hidden={!context.props().visible} tabindex="-1" ref={self.root.clone()} {onkeydown}>
                <Setup moment={moment.clone()} scenario={state.scenario.clone()} on_edit={&self.on_edit} {act}
                    example={examples::title_of(&state.text)} about={examples::about(&state.text)}
                    locked={state.problem.is_some() && state.has_unread_text()} />
                <div class="stage">
                    <p class="simulated muted">
                        {"This group is a simulation. Real ones are in "}<a href="#live">{"the Live tab"}</a>{"."}
                    </p>
                    <GroupBar moment={moment.clone()} {at_ms} />
                    <Members moment={moment.clone()} />
                    {add_button("primary on-phone", "Add consumer", send(&self.on_edit, Edit::AddConsumer))}
                    <Sequence moment={moment.clone()} selected={state.selected} min_weight={state.min_weight}
                        on_select={&self.on_select} hint={state.hint()} />
                    if self.waiting.is_empty() {
                        {for state.notice.iter().map(|notice| self.notice(notice))}
                    } else {
                        <div class="notice fetching" role="status">{Part::Editing.loading()}</div>
                    }
                </div>
                {self.side_panel(context)}
                {transport::bar(state, act, context.link().callback(|_| Message::SavePcapng))}
                <Timeline recording={moment.recording.clone()} {at_ms} {duration_ms} on_seek={act.reform(Action::Seek)}>
                    <FlowRows recording={moment.recording.clone()} {at_ms} {duration_ms} on_jump={&self.on_visit} />
                </Timeline>
            </div>
        }
    }
}

impl Playground {
    fn carry_out(&mut self, context: &Context<Self>, action: Action) {
        match action {
            Action::Type(_) => {
                self.typing_pause = Some(self.after(TYPING_PAUSE_MS, Action::ReadText))
            }
            Action::Select(_) => self.panel = Panel::Step,
            // On a phone the controls are far below what they change.
            Action::Edit(
                Edit::Consumer(..) | Edit::MoveCoordinator(_) | Edit::Rollout(..) | Edit::Try(_),
            )
            | Action::Open(_) => dom::show(&self.root, ".group-bar"),
            // The button that sent it is on a tab that has just been hidden.
            Action::Rehearse(_) => {
                dom::focus(&self.root, ".transport .primary");
                dom::show(&self.root, ".group-bar");
            }
            _ => {}
        }
        let scenario = self.state.scenario.clone();
        self.state.reduce(action);
        if scenario != self.state.scenario {
            context.props().on_scenario.emit(self.state.scenario.clone());
        }
    }

    fn save_pcapng(&self) -> Result<(), String> {
        let run = self.state.run();
        saving::pcapng(run.trace().groups.first().map_or("", String::as_str), run.trace(), None)
    }

    fn set_timers(&mut self) {
        let is_simulating = !self.state.run().is_finished();
        self.next_slice = is_simulating.then(|| self.after(0, Action::Simulate));
        self.clock =
            self.state.playback.map(|_| self.clock.take().unwrap_or_else(|| self.start_clock()));
    }

    fn after(&self, delay_ms: u32, action: Action) -> Timeout {
        let act = self.act.clone();
        Timeout::new(delay_ms, move || act.emit(action))
    }

    fn start_clock(&self) -> Interval {
        let (act, mut last_ms) = (self.act.clone(), js_sys::Date::now());
        Interval::new(FRAME_MS, move || {
            let now_ms = js_sys::Date::now();
            let passed_ms = now_ms - std::mem::replace(&mut last_ms, now_ms);
            act.emit(Action::Tick(passed_ms.clamp(0.0, MAX_TICK_MS) as u64));
        })
    }

    fn side_panel(&self, context: &Context<Self>) -> Html {
        let state = &self.state;
        let show = context.link().callback(Message::Show);
        let alarms = state.run().results().map_or(0, results::Results::alarms);
        let tab = |panel: Panel, label: &'static str| {
            html! {
                <button aria-pressed={flag(self.panel == panel)} onclick={send(&show, panel)}>
                    {label}
                    if panel == Panel::Results && alarms > 0 { <span class="note bad">{alarms}</span> }
                    if panel == Panel::Text && state.problem.is_some() { <span class="note bad">{"error"}</span> }
                </button>
            }
        };
        let recording = state.moment.recording.clone();
        let is_in_the_past =
            state.selected < state.run().latest_step(state.cursor.step, state.min_weight);
        html! {
            <aside class="side" aria-label="Details">
                <div class="tabs">
                    {tab(Panel::Step, "This step")}
                    {tab(Panel::Rebalances, "Rebalances")}
                    {tab(Panel::Results, "Results")}
                    {tab(Panel::Text, "Scenario text")}
                </div>
                {match self.panel {
                    Panel::Step => html! {
                        <Details {recording} step={state.selected} on_jump={is_in_the_past.then(|| self.on_jump.clone())} />
                    },
                    Panel::Rebalances => html! { <Rebalances {recording} step={state.cursor.step} on_jump={&self.on_jump} /> },
                    Panel::Results => self.results_panel(),
                    Panel::Text => self.text_panel(),
                }}
            </aside>
        }
    }

    fn results_panel(&self) -> Html {
        let props = ResultsProps {
            run: results::SharedRun(self.state.run.clone()),
            recording: self.state.moment.recording.clone(),
            on_jump: self.on_visit.clone(),
            on_edit: self.on_edit.clone(),
        };
        html! { <Lazy key="results" part={Part::Results} visible=true view={move |()| editing::results(props.clone())} /> }
    }

    fn text_panel(&self) -> Html {
        let state = &self.state;
        let props = ScenarioTextProps {
            text: state.text.clone().into(),
            problem: state.problem.clone(),
            warnings: state.scenario.0.warnings().to_vec(),
            is_running: !state.has_unread_text(),
            can_undo: state.can_undo(),
            act: self.act.clone(),
        };
        html! { <Lazy part={Part::Editing} visible=true view={move |()| editing::text(props.clone())} /> }
    }

    fn notice(&self, notice: &Notice) -> Html {
        html! {
            <div class={classes!("notice", notice.is_error.then_some("problem"))} role="status">
                <span>{with_code(&notice.text)}</span>
                if notice.is_fork() {
                    <button class="link" onclick={send(&self.act, Action::KeepLaterEvents)}>{"Keep later events"}</button>
                }
                if !notice.is_error {
                    <button class="link" onclick={send(&self.act, Action::Undo)}>{"Undo"}</button>
                }
                {icon_button(Icon::Close, "Dismiss".to_owned(), Some(send(&self.act, Action::Dismiss)))}
            </div>
        }
    }
}

fn shortcut(event: &KeyboardEvent) -> Option<Action> {
    match (event.key().as_str(), event.shift_key()) {
        _ if dom::is_typing(event) => None,
        ("ArrowRight", true) => Some(Action::RunToStable),
        ("ArrowRight", false) => Some(Action::Step),
        ("ArrowLeft", _) => Some(Action::Back),
        _ => None,
    }
}
