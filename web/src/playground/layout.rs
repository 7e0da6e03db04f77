//! The whole playground, and the views that its compact form shares.

use yew::prelude::*;

use super::edit::Edit;
use super::results::{self, ResultsProps};
use super::setup::Setup;
use super::state::{Action, Notice};
use super::{Message, Panel, Playground, editing, examples, transport};
use crate::controls::{add_button, flag, icon_button, send, send_if, with_code};
use crate::dom;
use crate::editor::{ScenarioTextProps, Typing};
use crate::icons::Icon;
use crate::parts::{Lazy, Part};
use crate::views::{Details, FlowRows, GroupBar, Members, Rebalances, Sequence, Source, Timeline};

impl Playground {
    pub(super) fn whole(&self, context: &Context<Self>) -> Html {
        let (Self { state, act, .. }, props) = (self, context.props());
        let moment = &state.moment;
        html! {
            <div class={classes!("playground", props.is_read_only.then_some("read-only"))} hidden={!props.visible}
                tabindex="-1" ref={self.root.clone()} onkeydown={self.keys()}>
                if !props.is_read_only {
                    <Setup moment={moment.clone()} scenario={state.scenario.clone()} on_edit={&self.on_edit} {act}
                        example={examples::title_of(&state.text)} about={examples::about(&state.text)}
                        locked={state.problem.is_some() && state.has_unread_text()} />
                }
                <div class="stage">
                    {props.intro.clone()}
                    <GroupBar moment={moment.clone()} at_ms={state.cursor.at_ms} />
                    <Members moment={moment.clone()} />
                    {add_button("primary on-phone changes", "Add consumer", send(&self.on_edit, Edit::AddConsumer))}
                    {self.sequence(context)}
                    {self.notices()}
                </div>
                {self.side_panel(context)}
                {transport::bar(state, act, context.link().callback(|_| Message::SavePcapng))}
                {self.timeline()}
                {self.announcement(self.panel != Panel::Step)}
            </div>
        }
    }

    pub(super) fn keys(&self) -> Callback<KeyboardEvent> {
        send_if(&self.act, |event: KeyboardEvent| {
            let action = match (event.key().as_str(), event.shift_key()) {
                _ if dom::is_typing(&event) => return None,
                ("ArrowRight", true) => Action::RunToStable,
                ("ArrowRight", false) => Action::Step,
                ("ArrowLeft", true) => Action::Restart,
                ("ArrowLeft", false) => Action::Back,
                _ => return None,
            };
            event.prevent_default();
            Some(action)
        })
    }

    pub(super) fn sequence(&self, context: &Context<Self>) -> Html {
        let state = &self.state;
        let hint =
            state.hint().filter(|_| !context.props().is_read_only && !context.props().is_compact());
        // It cannot scroll to its end while it is hidden, so it is made anew when it shows.
        html! {
            <Sequence key={context.props().visible.to_string()} moment={state.moment.clone()}
                selected={state.selected} min_weight={state.min_weight} on_select={&self.on_select} {hint} />
        }
    }

    pub(super) fn timeline(&self) -> Html {
        let (recording, at_ms) = (&self.state.moment.recording, self.state.cursor.at_ms);
        let duration_ms = self.state.scenario.duration_ms();
        html! {
            <Timeline recording={recording.clone()} {at_ms} {duration_ms} on_seek={self.act.reform(Action::Seek)}>
                <FlowRows recording={recording.clone()} {at_ms} {duration_ms} on_jump={&self.on_visit} />
            </Timeline>
        }
    }

    pub(super) fn details(&self, context: &Context<Self>) -> Html {
        let state = &self.state;
        let is_in_the_past =
            state.selected < state.run().latest_step(state.cursor.step, state.min_weight);
        // Nor can a hidden inspector scroll to its field.
        let key = format!("{} {}", context.props().visible, self.panel.name());
        html! {
            <Details {key} recording={state.moment.recording.clone()} step={state.selected}
                on_jump={is_in_the_past.then(|| self.on_jump.clone())} is_quiet={state.playback.is_some()}
                field={state.field.clone()} on_field={&self.on_field} />
        }
    }

    /// The story speaks for itself while it shows.
    pub(super) fn announcement(&self, is_story_hidden: bool) -> Html {
        let is_due = is_story_hidden && self.state.playback.is_none() && self.was_moved;
        let told = self.told.as_ref().filter(|_| is_due);
        html! { <p class="unseen" aria-live="polite">{told.map(|it| format!("{}. {}", it.title, it.narration))}</p> }
    }

    pub(super) fn notices(&self) -> Html {
        match &self.state.notice {
            _ if !self.waiting.is_empty() => {
                html! { <div class="notice fetching" role="status">{Part::Editing.loading()}</div> }
            }
            Some(notice) => self.notice(notice),
            None => Html::default(),
        }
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
        html! {
            <aside class="side" aria-label="Details">
                <div class="tabs">
                    {tab(Panel::Step, "This step")}
                    {tab(Panel::Rebalances, "Rebalances")}
                    {tab(Panel::Results, "Results")}
                    {tab(Panel::Text, "Scenario text")}
                </div>
                {match self.panel {
                    Panel::Rebalances => html! { <Rebalances {recording} step={state.cursor.step} on_jump={&self.on_jump} /> },
                    Panel::Results => self.results_panel(),
                    Panel::Text => self.text_panel(context),
                    Panel::Step | Panel::Bytes | Panel::Timeline => self.details(context),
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

    pub(super) fn text_panel(&self, context: &Context<Self>) -> Html {
        let state = &self.state;
        if context.props().is_read_only {
            return html! { <pre class="listing" role="group" aria-label="Scenario text" tabindex="0">{&state.text}</pre> };
        }
        let props = ScenarioTextProps {
            text: state.text.clone().into(),
            problem: state.problem.clone(),
            warnings: state.scenario.warnings().to_vec(),
            is_running: !state.has_unread_text(),
            can_undo: state.can_undo(),
            act: self.act.reform(|typing| match typing {
                Typing::Type(text) => Action::Type(text),
                Typing::Revert => Action::RevertText,
                Typing::Undo => Action::Undo,
            }),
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
