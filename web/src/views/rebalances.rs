//! One row for each rebalance, which jumps to its start.

use groupscope_trace::{Rebalance, RebalanceRow, words};
use yew::prelude::*;

use super::Recording;
use crate::controls::send;

const MAX_ROWS: usize = 200;

#[derive(Properties, PartialEq)]
pub(crate) struct RebalancesProps {
    pub recording: Recording,
    /// Later rebalances are drawn as still to come.
    pub step: usize,
    pub on_jump: Callback<usize>,
}

#[component]
pub(crate) fn Rebalances(RebalancesProps { recording, step, on_jump }: &RebalancesProps) -> Html {
    let source = recording.read();
    let all = source.analysis().rebalances();
    let row = |rebalance: &Rebalance| {
        let row = RebalanceRow::new(source.trace(), source.analysis(), rebalance);
        let start = rebalance.started_step.unwrap_or(0);
        let mut facts = vec![match row.completed_ms.zip(row.started_ms) {
            Some((completed_ms, started_ms)) => {
                format!("took {}", words::span(completed_ms - started_ms))
            }
            None => "never completed".to_owned(),
        }];
        facts.extend(row.waited_for.as_ref().map(|name| format!("waited for {name}")));
        facts.push(format!("{} moved", row.moved));
        html! {
            <li class={(start > *step).then_some("to-come")}>
                <button onclick={send(on_jump, start)} title="Go to the start of this rebalance">
                    <span class="generation">{format!("gen {}", row.generation)}</span>
                    <b>{row.reason()}</b>
                    <span class="muted">{format!("at {}", words::span(row.started_ms.unwrap_or(row.joined_ms)))}</span>
                    <span class="muted facts">{facts.join(" · ")}</span>
                </button>
            </li>
        }
    };
    // A long run shows the rows around the cursor.
    let reached = all.partition_point(|rebalance| rebalance.started_step <= Some(*step));
    let first = reached.saturating_sub(MAX_ROWS / 2).min(all.len().saturating_sub(MAX_ROWS));
    html! {
        <ol class="rebalances" aria-label="Rebalances">
            {for all.iter().skip(first).take(MAX_ROWS).map(row)}
            if all.is_empty() { <li class="muted">{"No join phase ends in this run."}</li> }
        </ol>
    }
}
