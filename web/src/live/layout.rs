//! The playground's views, laid out around a real group's trace.

use groupscope_events::Millis;
use web_sys::Element;
use yew::prelude::*;

use super::api::Failure;
use super::state::{Mode, State};
use super::viewer::{Move, Viewer};
use super::{Action, Handlers, extras, sidebar, transport};
use crate::controls::{flag, icon_button, send, send_if, with_code};
use crate::icons::Icon;
use crate::parts::{Lazy, Part};
use crate::views::{Details, GroupBar, Members, Sequence, Source, Timeline};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Panel {
    Step,
    Rebalances,
    Findings,
}

pub(super) fn views(state: &State, viewer: &Viewer, panel: Panel, handlers: &Handlers) -> Html {
    let (act, moment, at_ms) = (&handlers.act, &viewer.moment, viewer.cursor.at_ms);
    let (from_ms, end_ms) = (viewer.reel().at_step(0).at_ms, viewer.reel().trace().end_ms);
    let duration_ms = if state.mode() == Mode::File { end_ms } else { horizon_ms(from_ms, end_ms) };
    html! {
        <>
            {sidebar::view(state, viewer, act)}
            <div class="stage">
                {notices(state, act)}
                {sidebar::narrow_picker(state, viewer, act)}
                <GroupBar moment={moment.clone()} {at_ms} />
                <Members moment={moment.clone()} />
                <Sequence moment={moment.clone()} selected={viewer.selected} min_weight={viewer.min_weight}
                    on_select={&handlers.select} hint={None} keeps_scroll={viewer.is_same_place} />
                if viewer.is_outdated() && state.mode() == Mode::Live {
                    <div class="notice" role="status">
                        <span>{"The server no longer has this step. The page keeps its copy until you move past the end."}</span>
                    </div>
                }
            </div>
            {side_panel(viewer, panel, handlers)}
            {transport::bar(viewer, state.mode(), act)}
            <Timeline recording={viewer.recording_with_time()} {at_ms} {duration_ms}
                on_seek={act.reform(|at_ms| Action::Go(Move::Seek(at_ms)))} />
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

fn side_panel(viewer: &Viewer, shown: Panel, Handlers { act, jump, .. }: &Handlers) -> Html {
    let tab = |panel: Panel, label: &'static str| {
        html! { <button aria-pressed={flag(shown == panel)} onclick={send(act, Action::Show(panel))}>{label}</button> }
    };
    // The message that someone has begun to read must not give way to the next.
    let onclick = send_if(act, |event: MouseEvent| {
        event.target_dyn_into::<Element>()?.closest(".inspector").ok()??;
        Some(Action::Go(Move::Hold))
    });
    let latest = viewer.reel().latest_step(viewer.cursor.step, viewer.min_weight);
    html! {
        <aside class="side" aria-label="Details" {onclick}>
            <div class="tabs">
                {tab(Panel::Step, "This step")}{tab(Panel::Rebalances, "Rebalances")}{tab(Panel::Findings, "Findings")}
            </div>
            {match shown {
                Panel::Step => html! {
                    <Details recording={viewer.moment.recording.clone()} step={viewer.selected}
                        on_jump={(viewer.selected < latest).then(|| jump.clone())} />
                },
                Panel::Rebalances => {
                    let (recording, step, jump) = (viewer.recording(), viewer.cursor.step, jump.clone());
                    html! { <Lazy part={Part::Extras} visible=true view={move |()| extras::rebalances(recording.clone(), step, jump.clone())} /> }
                }
                Panel::Findings => {
                    let (recording, jump) = (viewer.recording_with_time(), jump.clone());
                    html! { <Lazy part={Part::Extras} visible=true view={move |()| extras::findings(recording.clone(), jump.clone())} /> }
                }
            }}
        </aside>
    }
}
