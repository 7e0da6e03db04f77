//! The schemes side by side: their figures, and a card for each.

use groupscope_aeron::{Fate, Moment, Play, Report, Scheme};
use groupscope_trace::words;
use yew::prelude::*;

use super::{Action, chart};
use crate::controls::colour;
use crate::shared::Shared;

const MAX_MOMENTS: usize = 60;

pub(super) fn table(report: &Report) -> Html {
    let row = |Play { scheme, outcome }: &Play| {
        let cell = |(text, label): (String, &&'static str)| {
            let class = match (text.as_str(), *label) {
                ("0" | "0 s", _) => Some("muted"),
                (_, "lost") => Some("alarm"),
                _ => None,
            };
            html! { <td data-label={*label} {class}>{text}</td> }
        };
        html! {
            <tr>
                <th scope="row">{title(*scheme)}</th>
                {match outcome {
                    Ok(outcome) => outcome.cells().into_iter().zip(&Report::HEADINGS[1..]).map(cell).collect(),
                    Err(why) => html! { <td class="unplayed muted" colspan="6">{"Not played: "}{*why}{"."}</td> },
                }}
            </tr>
        }
    };
    html! {
        <>
            {for report.caveats().into_iter().map(|text| html! { <p class="warning">{text}</p> })}
            <div class="sideways card" role="group" aria-label="Costs of each scheme" tabindex="0">
                <table class="strategies">
                    <thead><tr>{for Report::HEADINGS.map(|heading| html! { <th scope="col">{heading}</th> })}</tr></thead>
                    <tbody>{for report.plays.iter().map(row)}</tbody>
                </table>
            </div>
        </>
    }
}

pub(super) fn title(scheme: Scheme) -> Html {
    html! { <>{scheme.title()}if scheme == Scheme::Replicated { {" "}<span class="note">{"model"}</span> }</> }
}

pub(super) fn cards(
    report: &Shared<Report>,
    selected: usize,
    is_roomy: bool,
    act: &Callback<Action>,
) -> Html {
    let card = |Play { scheme, outcome }: &Play| {
        html! {
            <article class="card" aria-label={scheme.title()}>
                <header>
                    // Only the tab has a heading above these.
                    <@{if is_roomy { "h3" } else { "h2" }}>{title(*scheme)}</@>
                    if is_roomy { <p class="muted">{scheme.description()}</p> }
                </header>
                {match outcome {
                    Err(why) => html! { <p class="unplayed muted">{"Not played: "}{*why}{"."}</p> },
                    Ok(outcome) => html! {
                        <>
                            {chart::lanes(report, *scheme, outcome, selected, act)}
                            <details open={is_roomy}>
                                <summary>{"What happened"}</summary>
                                if !is_roomy { <p>{scheme.description()}</p> }
                                if outcome.moments.is_empty() { <p>{"Nothing failed."}</p> } else { {moments(&outcome.moments)} }
                                <p class="adding"><b>{"Adding a worker. "}</b>{&outcome.adding}</p>
                            </details>
                        </>
                    },
                }}
            </article>
        }
    };
    let worker = |(index, name): (usize, &String)| {
        html! {
            <b class={classes!("who", "dot", colour(index))}><span class="name">{name}</span></b>
        }
    };
    let fate = |fate: Fate| html! { <span>{chart::swatch(fate)}{fate.name()}</span> };
    html! {
        <>
            <p class="key muted">
                <span class="caption">{"Who processed each shard's messages, by when they were sent:"}</span>
                {for report.scenario.workers.iter().enumerate().map(worker)}
                {for Fate::ALL[1..].iter().copied().map(fate)}
            </p>
            <div class="scheme-cards">{for report.plays.iter().map(card)}</div>
        </>
    }
}

fn moments(moments: &[Moment]) -> Html {
    let line = |moment: &Moment| {
        let tenths = moment.at_ms / 100;
        html! { <li><span class="muted number">{format!("{}.{} s", tenths / 10, tenths % 10)}</span><span>{&moment.text}</span></li> }
    };
    html! {
        <ol class="moments">
            {for moments.iter().take(MAX_MOMENTS).map(line)}
            if moments.len() > MAX_MOMENTS {
                <li class="muted"><span /><span>{format!("and {}", words::count(moments.len() - MAX_MOMENTS, "more event"))}</span></li>
            }
        </ol>
    }
}
