//! The playground, as a tab or in a widget: it owns the timers around one [`State`].

mod compact;
mod consumers;
mod edit;
mod editing;
mod examples;
mod layout;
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
mod transport;

use gloo_timers::callback::{Interval, Timeout};
use groupscope_lesson::View;
use groupscope_trace::narrate;
use yew::prelude::*;

use crate::parts::Part;
use crate::place::{Place, Standing};
use crate::shared::Shared;
use crate::views::{Recording, Source};
use crate::{dom, saving};
use edit::Edit;
use run::Target;
use state::{Action, Notice, State};

pub(crate) use editing::link_deferred;

const FRAME_MS: u32 = 33;
/// A tab in the background gets few ticks, and must not leap ahead when it returns.
const MAX_TICK_MS: f64 = 250.0;
const TYPING_PAUSE_MS: u32 = 350;

#[derive(Properties, PartialEq)]
pub(crate) struct PlaygroundProps {
    pub visible: bool,
    /// Each new one is gone to, once.
    pub opening: Shared<Opening>,
    pub on_standing: Callback<Standing>,
    #[prop_or(View::Playground)]
    pub view: View,
    #[prop_or_default]
    pub is_read_only: bool,
    /// Shown above the views.
    #[prop_or_default]
    pub intro: Html,
}

impl PlaygroundProps {
    fn is_compact(&self) -> bool {
        self.view != View::Playground
    }
}

#[derive(Debug)]
pub(crate) struct Opening {
    pub place: Place,
    /// What to call it in a notice, if it comes from another tab and replaces the user's own.
    pub source: Option<&'static str>,
}

impl Opening {
    pub(crate) fn at(place: Place) -> Shared<Self> {
        Self { place, source: None }.into()
    }
}

/// Whether the page can go there without its editing part.
pub(crate) fn is_in_first_load(place: &Place) -> bool {
    examples::or_first(&place.scenario) == examples::FIRST && place.draft.is_empty()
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
    Text,
    Rebalances,
    Results,
    Bytes,
    Timeline,
}

impl Panel {
    fn name(self) -> &'static str {
        ["sequence", "text", "rebalances", "results", "bytes", "timeline"][self as usize]
    }

    /// The one of that name, if the view has it, or else the one that the view opens on.
    fn named(name: &str, view: View) -> Self {
        let panels = match view {
            View::Playground => [Self::Step, Self::Text, Self::Rebalances, Self::Results],
            View::Bytes => [Self::Bytes, Self::Step, Self::Timeline, Self::Text],
            View::Timeline => [Self::Timeline, Self::Step, Self::Bytes, Self::Text],
            _ => [Self::Step, Self::Bytes, Self::Timeline, Self::Text],
        };
        panels.into_iter().find(|panel| panel.name() == name).unwrap_or(panels[0])
    }
}

pub(crate) struct Playground {
    state: State,
    panel: Panel,
    root: NodeRef,
    /// An action that needs the editing part, and those that came after it.
    waiting: Vec<Action>,
    /// What the owner last heard, and the step that its words are of.
    told: Option<Standing>,
    told_of: Option<(Recording, usize)>,
    /// Whether the step is not the first one shown, which needs no announcing.
    was_moved: bool,
    /// Made once, since a new callback would make every view draw again.
    act: Callback<Action>,
    on_edit: Callback<Edit>,
    on_jump: Callback<usize>,
    on_select: Callback<usize>,
    on_visit: Callback<usize>,
    on_field: Callback<String>,
    /// Each is cancelled when it is dropped.
    clock: Option<Interval>,
    next_slice: Option<Timeout>,
    typing_pause: Option<Timeout>,
}

impl Component for Playground {
    type Message = Message;
    type Properties = PlaygroundProps;

    fn create(context: &Context<Self>) -> Self {
        // A text that cannot be read comes back in the editor, with its error.
        let state = State::new(examples::or_first(&context.props().opening.place.scenario))
            .or_else(|_| State::new(examples::FIRST))
            .expect("tests run every example");
        let act = context.link().callback(Message::Act);
        let mut playground = Self {
            state,
            panel: Panel::Step,
            root: NodeRef::default(),
            waiting: Vec::new(),
            told: None,
            told_of: None,
            was_moved: false,
            on_field: act.reform(Action::SelectField),
            on_edit: act.reform(Action::Edit),
            on_jump: act.reform(Action::Jump),
            on_select: act.reform(Action::Select),
            on_visit: context.link().callback(Message::Visit),
            act,
            clock: None,
            next_slice: None,
            typing_pause: None,
        };
        playground.carry_out(context, opening(context.props()));
        playground.settle(context);
        playground
    }

    fn update(&mut self, context: &Context<Self>, message: Message) -> bool {
        match message {
            Message::Show(panel) => self.panel = panel,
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
            Message::Act(action)
                if self.needs_editing(context, &action) && !Part::Editing.is_loaded() =>
            {
                self.waiting.push(action);
                Part::Editing.load(context.link().callback(Message::Loaded));
            }
            Message::Act(action) => self.carry_out(context, action),
            Message::Loaded(is_loaded) => {
                for action in std::mem::take(&mut self.waiting) {
                    if is_loaded || !self.needs_editing(context, &action) {
                        self.carry_out(context, action);
                    }
                }
                if !is_loaded {
                    self.state.notice = Some(Notice::error(Part::Editing.failure()));
                    dom::show(&self.root, ".group-bar");
                }
            }
        }
        self.settle(context);
        true
    }

    fn changed(&mut self, context: &Context<Self>, old: &PlaygroundProps) -> bool {
        if old.opening != context.props().opening {
            self.act.emit(opening(context.props()));
        }
        if !context.props().visible {
            (self.state.playback, self.clock) = (None, None);
        }
        true
    }

    fn view(&self, context: &Context<Self>) -> Html {
        if context.props().is_compact() { self.compact(context) } else { self.whole(context) }
    }
}

fn opening(props: &PlaygroundProps) -> Action {
    let fallback = match props.view {
        View::Bytes => Target::FirstJoin,
        View::Timeline => Target::Time(u64::MAX),
        _ => Target::FirstRest,
    };
    Action::Go(props.opening.clone(), fallback)
}

impl Playground {
    /// A compact one comes with the simulator, which is all that running another text takes.
    fn needs_editing(&self, context: &Context<Self>, action: &Action) -> bool {
        match action {
            Action::Go(opening, _) => {
                !context.props().is_compact() && self.state.would_change(&opening.place)
            }
            _ => action.changes_scenario(),
        }
    }

    fn carry_out(&mut self, context: &Context<Self>, action: Action) {
        let props = context.props();
        match &action {
            _ if props.is_read_only && action.changes_scenario() => return,
            Action::Type(_) => {
                self.typing_pause = Some(self.after(TYPING_PAUSE_MS, Action::ReadText))
            }
            Action::Select(_) => self.panel = Panel::Step,
            Action::Go(opening, _) => {
                self.panel = Panel::named(&opening.place.panel, props.view);
                // The button that sent it is on a tab that has just been hidden.
                if opening.source.is_some() {
                    dom::focus(&self.root, ".transport .primary");
                    dom::show(&self.root, ".group-bar");
                }
            }
            _ if props.is_compact() => {}
            // On a phone the controls are far below what they change.
            Action::Edit(
                Edit::Consumer(..) | Edit::MoveCoordinator(_) | Edit::Rollout(..) | Edit::Try(_),
            )
            | Action::Open(_) => dom::show(&self.root, ".group-bar"),
            _ => {}
        }
        let is_opening = matches!(action, Action::Go(..));
        self.state.reduce(action);
        if is_opening && self.state.problem.is_some() {
            self.panel = Panel::Text;
        }
    }

    /// After every change.
    fn settle(&mut self, context: &Context<Self>) {
        self.set_timers();
        let state = &self.state;
        let Some(mut place) = state.place().filter(|_| self.waiting.is_empty()) else { return };
        place.panel = self.panel.name().to_owned();
        let step = Some((state.moment.recording.clone(), state.selected));
        let (title, narration) = match &self.told {
            Some(told) if self.told_of == step => (told.title.clone(), told.narration.clone()),
            _ => {
                let (run, step) = (state.run(), state.selected);
                let told =
                    narrate(run.trace(), step, &mut run.analysis().before(run.trace(), step));
                (told.title.clone(), told.paragraph())
            }
        };
        let (scenario, at_ms, replacements) =
            (state.scenario.clone(), state.cursor.at_ms, state.replacements);
        let standing = Standing { place, scenario, at_ms, title, narration, replacements };
        self.was_moved |= self.told.as_ref().is_some_and(|it| it.place.step != standing.place.step);
        if self.told.as_ref() != Some(&standing) {
            context.props().on_standing.emit(standing.clone());
        }
        (self.told, self.told_of) = (Some(standing), step);
    }

    fn save_pcapng(&self) -> Result<(), String> {
        let run = self.state.run();
        saving::pcapng(run.trace().groups.first().map_or("", String::as_str), run.trace(), None)
    }

    fn set_timers(&mut self) {
        let is_simulating = !(self.state.run().is_finished() || self.state.is_stopped);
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
}
