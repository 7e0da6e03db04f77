//! The frame or the line behind a step.

use groupscope_explain::{Place, Spot};
use groupscope_trace::{Move, words};
use yew::prelude::*;

use super::Action;
use super::account::Account;
use super::frames::FrameBytes;
use super::lines::Excerpt;
use crate::controls::{flag, send};
use crate::shared::Shared;
use crate::views::Details;

const MAX_MOVES: usize = 24;

#[derive(Properties, PartialEq)]
pub(super) struct EvidenceProps {
    pub account: Shared<Account>,
    /// A position among the report's rows, if it has one.
    pub row: Option<usize>,
    /// Each with what it shows.
    pub steps: Vec<(&'static str, usize)>,
    pub act: Callback<Action>,
}

/// What a rebalance moved, and its steps to choose from.
#[component]
pub(super) fn Evidence(EvidenceProps { account, row, steps, act }: &EvidenceProps) -> Html {
    let chosen = use_state(|| 0);
    let (Some(&(_, step)), Some(recording)) =
        (steps.get(*chosen).or(steps.first()), account.recording.clone())
    else {
        return Html::default();
    };
    let choices = steps.iter().enumerate().map(|(nth, &(label, other))| {
        let chosen = chosen.setter();
        html! { <button aria-pressed={flag(other == step)} onclick={move |_| chosen.set(nth)}>{label}</button> }
    });
    let row = account.report().and_then(|report| report.rows.get((*row)?));
    let moves = row.map(|row| {
        row.moves
            .as_ref()
            .map_or(("Given, from owners unknown", &row.given), |it| ("What moved", it))
    });
    html! {
        <div class="proof">
            {moves.filter(|(_, moves)| !moves.is_empty()).map(|(title, moves)| moved(account, title, moves))}
            <div class="proof-head">
                <div class="steps" role="group" aria-label="Steps of this rebalance">{for choices}</div>
                {account.incident.place(step).map(|place| link(account, place, act))}
                <button class="quiet" onclick={send(act, Action::Replay(step))}>{"Replay from here"}</button>
            </div>
            <div class="proof-body card"><Details {recording} {step} on_jump={None} evidence={of_step(account, step)} /></div>
        </div>
    }
}

/// The line in its context, or the frame from which the step was worked out.
pub(super) fn of_step(account: &Account, step: usize) -> Option<Html> {
    let place = account.incident.place(step)?;
    let Some(input) = account.inputs.get(place.input).cloned().map(Shared) else {
        return Some(
            html! { <p class="no-bytes muted">{"The input is hidden while names are replaced."}</p> },
        );
    };
    Some(match place.spot {
        Spot::Line(line) => html! { <Excerpt {input} line={Some(line)} /> },
        Spot::Frame(frame) => html! { <FrameBytes {input} {frame} /> },
        _ => return None,
    })
}

/// Such as `broker.log, line 12`. It leads there, unless the input is hidden.
pub(super) fn link(account: &Account, place: Place, act: &Callback<Action>) -> Html {
    let location = account.location(place).unwrap_or_default();
    let label = html! { <span class="name">{format!("{}, {location}", account.input_name(place.input))}</span> };
    match account.inputs.is_empty() {
        true => html! { <span class="place muted">{label}</span> },
        false => html! {
            <button class="place quiet" title="Show it in the whole input" onclick={send(act, Action::Visit(place))}>{label}</button>
        },
    }
}

fn moved(account: &Account, title: &'static str, moves: &[Move]) -> Html {
    let item = |it: &Move| {
        html! {
            <li>
                <span>{it.from.as_ref().map(|from| account.name_tag(from))}{" → "}{account.name_tag(&it.to)}</span>
                <code>{words::partitions(&it.partitions)}</code>
            </li>
        }
    };
    html! {
        <ul class="moves" aria-label={title}>
            <li class="eyebrow" aria-hidden="true">{title}</li>
            {for moves.iter().take(MAX_MOVES).map(item)}
            if moves.len() > MAX_MOVES { <li class="muted">{format!("and {} more", moves.len() - MAX_MOVES)}</li> }
        </ul>
    }
}
