//! What each assignor made of one step, and what each cost over all of them.

use groupscope_sorted::SortedMap;
use groupscope_trace::words;
use yew::prelude::*;

use super::columns::{Column, Round};
use super::layout::MAX_LISTED;
use super::plan::Plan;
use crate::controls::{chips, colour, tail};

pub(super) fn all(plan: &Plan, results: &[Round], step: usize) -> Html {
    let Some(comparison) = results.get(step) else { return Html::default() };
    html! {
        <>
            <p class="why" aria-live="polite">
                {&comparison.why}
                <small class="muted">
                    {"That is among the four that clients run. Under KIP-848 the broker assigns, and only what moves is paused."}
                </small>
            </p>
            <div class="outcomes">{for comparison.columns.iter().map(|outcome| card(plan, step, outcome))}</div>
            if results.len() > 1 {
                <p class="legend muted"><span class="chip marked">{"4"}</span>{"has a new owner in this step"}</p>
                {totals(plan, results, step)}
            } else {
                <p class="legend muted">{"Add a member, or let one leave, to see what each assignor moves."}</p>
            }
        </>
    }
}

fn card(plan: &Plan, step: usize, outcome: &Column) -> Html {
    let measures = &outcome.measures;
    let came_from: SortedMap<(&str, i32), &str> = measures
        .moves
        .iter()
        .map(|moved| ((&*moved.topic, moved.partition), &*moved.from))
        .collect();
    let mark = |topic: &str, partition| {
        came_from.get(&(topic, partition)).map(|from| format!("moved from {from}"))
    };
    let present = plan.present(step);
    let rows = present.iter().take(MAX_LISTED).map(|&index| {
        let id = &plan.members[index].id;
        let share = outcome.assignment.get(id).filter(|share| !share.is_empty());
        html! {
            <li class={colour(index)}>
                {tail("who name", id)}
                <div>{share.map_or(html! { <span class="note bad">{"idle"}</span> }, |it| chips(it, plan.topics.len() > 1, &mark))}</div>
            </li>
        }
    });
    let fact = |name: String, meaning: &'static str, value: String| {
        html! {
            <div title={meaning}><dt>{name}</dt><dd>{value}</dd></div>
        }
    };
    let by_topic = measures.spread_by_topic.iter().filter(|_| plan.topics.len() > 1).take(8);
    html! {
        <article class="outcome card" aria-label={outcome.name}>
            <header>
                <h2>{outcome.name}if outcome.rounds.is_none() { {" "}<span class="note">{"KIP-848"}</span> }</h2>
                <p class="muted">{outcome.description}</p>
            </header>
            <dl class="headline">
                {fact("moved".into(), "Partitions that changed owner", measures.moved().to_string())}
                {fact("paused".into(), "Partitions that were being read and had to stop", outcome.paused.to_string())}
                {fact("idle".into(), "Members with no partition", measures.idle.len().to_string())}
                {fact(
                    if outcome.rounds == Some(1) { "round" } else { "rounds" }.into(),
                    "Rounds of JoinGroup and SyncGroup",
                    outcome.rounds.unwrap_or(0).to_string(),
                )}
            </dl>
            <ul>
                {for rows}
                if present.len() > MAX_LISTED { <li class="muted">{format!("and {} more", present.len() - MAX_LISTED)}</li> }
            </ul>
            <dl class="spread">
                {fact("partitions each".into(), "The fewest and the most that a member has", measures.spread.to_string())}
                {for by_topic.map(|(topic, spread)| fact(format!("of {topic}"), "Among the topic's subscribers", spread.to_string()))}
            </dl>
        </article>
    }
}

fn totals(plan: &Plan, results: &[Round], current: usize) -> Html {
    let cost = |outcome: &Column| (outcome.measures.moved(), outcome.paused);
    let cell = |(moved, paused): (usize, usize)| {
        html! {
            <td><b>{moved}</b><span class="muted">{format!(" / {paused}")}</span></td>
        }
    };
    let rows = results.iter().enumerate().skip(1).map(|(step, comparison)| {
        html! {
            <tr aria-current={(step == current).then_some("step")}>
                <th scope="row">{plan.title(step)}</th>
                {for comparison.columns.iter().map(cost).map(cell)}
            </tr>
        }
    });
    let sums = (0..results[0].columns.len()).map(|column| {
        let costs = results.iter().map(|comparison| cost(&comparison.columns[column]));
        costs.fold((0, 0), |sum, cost| (sum.0 + cost.0, sum.1 + cost.1))
    });
    html! {
        <div class="sideways card" role="group" aria-label="Costs of each change" tabindex="0"><table class="costs">
            <thead><tr>
                <th scope="col">{"moved"}<span class="muted">{" / paused"}</span></th>
                {for results[0].columns.iter().map(|outcome| html! { <th scope="col"><span>{outcome.name}</span></th> })}
            </tr></thead>
            <tbody>{for rows}</tbody>
            if results.len() > 2 {
                <tfoot><tr><th scope="row">{words::count(results.len() - 1, "change")}</th>{for sums.map(cell)}</tr></tfoot>
            }
        </table></div>
    }
}
