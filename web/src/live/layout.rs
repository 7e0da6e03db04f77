//! The playground's views, laid out around a real group's trace.

use groupscope_events::Millis;
use yew::prelude::*;

use super::api::Failure;
use super::state::State;
use super::{Action, Handlers, extras, sidebar};
use crate::controls::{icon_button, send, with_code};
use crate::icons::Icon;
use crate::parts::{Lazy, Part};
use crate::viewer::{self, Controls, Mode, Move, Panel, Viewer};
use crate::views::{Source, Timeline};

pub(super) fn views(state: &State, viewer: &Viewer, panel: Panel, handlers: &Handlers) -> Html {
    let (Handlers { act, controls }, at_ms) = (handlers, viewer.cursor.at_ms);
    let (from_ms, end_ms) = (viewer.reel().at_step(0).at_ms, viewer.reel().trace().end_ms);
    let duration_ms = if state.mode() == Mode::File { end_ms } else { horizon_ms(from_ms, end_ms) };
    html! {
        <>
            {sidebar::view(state, viewer, act)}
            <div class="stage">
                {notices(state, act)}
                {sidebar::narrow_picker(state, viewer, act)}
                {viewer::stage(viewer, controls)}
                if viewer.is_outdated() && state.mode() == Mode::Live {
                    <div class="notice" role="status">
                        <span>{"The server no longer has this step. The page keeps its copy until you move past the end."}</span>
                    </div>
                }
            </div>
            {viewer::side(panel, controls, panel_content(viewer, panel, controls))}
            {viewer::transport(viewer, state.mode(), &controls.go, file_actions(act))}
            <Timeline recording={viewer.recording_with_time()} {at_ms} {duration_ms}
                on_seek={controls.go.reform(Move::Seek)} />
        </>
    }
}

/// What is wrong with the server, the chosen group or a file.
pub(super) fn notices(state: &State, act: &Callback<Action>) -> Html {
    let warning = match (&state.outage, &state.trace_problem) {
        _ if state.mode() == Mode::File => None,
        (Some(Failure::Refused(sentence)), _) | (None, Some(sentence)) => Some(sentence.as_str()),
        _ if state.viewer().is_none() || state.mode() == Mode::Live => None,
        (Some(_), _) => Some(
            "The server is not answering. This is the last that it sent; the page carries on when it is back.",
        ),
        (None, _) => Some("The server no longer has this group. This is the last that it sent."),
    };
    html! {
        <>
            if let Some(warning) = warning { <p class="warning" role="status">{with_code(warning)}</p> }
            if let Some(problem) = &state.file_problem {
                <div class="notice problem" role="alert">
                    <span>{with_code(problem)}</span>
                    {icon_button(Icon::Close, "Dismiss".to_owned(), Some(send(act, Action::DismissFileProblem)))}
                </div>
            }
        </>
    }
}

/// Where the timeline ends. It grows in leaps, so that the picture stands still between them.
fn horizon_ms(from_ms: Millis, end_ms: Millis) -> Millis {
    const LEAST_LEAP_MS: Millis = 15_000;
    let length_ms = end_ms.saturating_sub(from_ms);
    let leap_ms = LEAST_LEAP_MS * (length_ms / (8 * LEAST_LEAP_MS) + 1).next_power_of_two();
    from_ms + (length_ms / leap_ms + 1).max(2) * leap_ms
}

fn panel_content(viewer: &Viewer, shown: Panel, controls: &Controls) -> Html {
    let jump = controls.jump.clone();
    match shown {
        Panel::Step => viewer::details(viewer, controls, None),
        Panel::Rebalances => {
            let (recording, step) = (viewer.recording(), viewer.cursor.step);
            html! { <Lazy part={Part::Extras} visible=true view={move |()| extras::rebalances(recording.clone(), step, jump.clone())} /> }
        }
        Panel::Findings => {
            let recording = viewer.recording_with_time();
            html! { <Lazy part={Part::Extras} visible=true view={move |()| extras::findings(recording.clone(), jump.clone())} /> }
        }
    }
}

fn file_actions(act: &Callback<Action>) -> Html {
    html! {
        <>
            <button class="quiet" onclick={send(act, Action::Save)}>{"Save trace"}</button>
            <button class="quiet" onclick={send(act, Action::SavePcapng)}>{"Save as pcapng"}</button>
            <button class="quiet" onclick={send(act, Action::PickFile)}>{"Open a trace"}</button>
        </>
    }
}
