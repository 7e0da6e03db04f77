//! The bar that moves the cursor, and the costs of the run up to it.

use groupscope_trace::{Records, Weight, words};
use yew::prelude::*;

use super::edit::Edit;
use super::state::{Action, State};
use crate::controls::{Select, checkbox, figure, flag, send, send_if};
use crate::icons::Icon;
use crate::views::{Source, totals};

const SPEEDS: [u64; 5] = [1, 2, 5, 20, 100];

pub(super) fn buttons(state: &State, act: &Callback<Action>) -> Html {
    // A button that is really disabled would drop the keyboard's focus.
    let button = |icon: Icon,
                  label: &'static str,
                  keys: &'static str,
                  action: Action,
                  enabled: bool| {
        html! {
            <button class={(action == Action::Step).then_some("primary")} aria-disabled={flag(!enabled)}
                title={format!("{label} ({keys})")} aria-keyshortcuts={(action == Action::TogglePlay).then_some("p")}
                onclick={send(act, action)}>
                {icon}<span>{label}</span>
            </button>
        }
    };
    let run = state.run();
    let has_moved = state.cursor != run.at_step(0);
    let (play_icon, play_label) =
        if state.playback.is_some() { (Icon::Pause, "Pause") } else { (Icon::Play, "Play") };
    html! {
        <div class="transport" role="group" aria-label="Move through the run">
            {button(Icon::Restart, "Restart", "Shift ←", Action::Restart, has_moved)}
            {button(Icon::Back, "Back", "←", Action::Back, has_moved)}
            {button(Icon::Step, "Step", "→", Action::Step, state.next_step().is_some())}
            {button(Icon::ToEnd, "Run to stable", "Shift →", Action::RunToStable, run.next_rest(state.cursor.step).is_some())}
            {button(play_icon, play_label, "P", Action::TogglePlay, true)}
        </div>
    }
}

pub(super) fn bar(state: &State, act: &Callback<Action>, save: Callback<MouseEvent>) -> Html {
    let shows_routine = state.min_weight == Weight::Routine;
    let set_speed = send_if(act, |speed: String| {
        speed.trim_end_matches('×').parse().ok().map(Action::SetSpeed)
    });
    html! {
        <>
            {buttons(state, act)}
            <div class="readout">
                <Select label="Speed" value={format!("{}×", state.speed)} on_change={set_speed}
                    options={SPEEDS.map(|speed| format!("{speed}×")).to_vec()} />
                <span class="clock" role="timer">{words::time(state.cursor.at_ms)}</span>
                {checkbox("Every message", shows_routine, act.reform(move |_| Action::ShowRoutine(!shows_routine)))}
            </div>
            <div class="costs-so-far">
                {costs(state)}{progress(state, act)}
                <span class="file-actions">
                    <button class="quiet" title="Save the whole run for Wireshark"
                        disabled={!state.run().is_finished()} onclick={save}>{"Save as pcapng"}</button>
                    <button class="quiet changes" title="Make the run a minute longer" onclick={send(act, Action::Edit(Edit::RunLonger))}>
                        {Icon::Plus}{"1 min"}
                    </button>
                </span>
            </div>
        </>
    }
}

pub(super) fn costs(state: &State) -> Html {
    let run = state.run();
    html! {
        if run.is_finished() {
            <span class="totals">
                {totals(&*run, state.cursor)}
                {run.results().filter(|_| run.flow.has_records()).and_then(|it| it.records.as_ref()).map(record_totals)}
            </span>
        }
    }
}

pub(super) fn progress(state: &State, act: &Callback<Action>) -> Html {
    let (at_ms, duration_ms) = (state.run().trace().end_ms, state.scenario.duration_ms());
    let (status, label) =
        if state.is_stopped { ("stopped", "Carry on") } else { ("simulating,", "Stop") };
    html! {
        if !state.run().is_finished() {
            <span class="totals under-way">
                <progress aria-label="Simulated" max={duration_ms.to_string()} value={at_ms.to_string()} />
                <button class="link" onclick={send(act, Action::SetStopped(!state.is_stopped))}>{label}</button>
                <span>{format!("{status} at {}", words::span(at_ms / 1000 * 1000))}</span>
            </span>
        }
    }
}

/// Whether a record is lost is known only as the run ends, so these do not follow the cursor.
fn record_totals(records: &Records) -> Html {
    let count = |count: u64, what: &str| {
        html! { <span class={(count > 0).then_some("alarm")}>
        {format!("{} {what}", figure(count))}</span> }
    };
    html! {
        <>
            <span>{"by the end: "}{count(records.duplicates, "duplicated")}{", "}{count(records.lost, "lost")}</span>
            if let Some(verdict) = &records.no_progress {
                <span class="note bad" title={verdict.describe()}>{format!("no progress since {}", words::span(verdict.since_ms))}</span>
            }
        </>
    }
}
