//! One row for each rebalance, which jumps to its start.

use groupscope_trace::{InProgress, Rebalance, RebalanceRow, Start, words};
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
    let (trace, analysis) = (source.trace(), source.analysis());
    let item = |start: Option<&Start>, generation: String, reason: String, facts: String| {
        let start_step = start.map_or(0, |start| start.step);
        html! {
            <li class={(start_step > *step).then_some("to-come")}>
                <button onclick={send(on_jump, start_step)} title="Go to the start of this rebalance">
                    <span class="generation">{generation}</span>
                    <b>{reason}</b>
                    <span class="muted">{start.filter(|_| !trace.is_untimed).map(|start| format!("at {}", words::span(start.at_ms)))}</span>
                    <span class="muted facts">{facts}</span>
                </button>
            </li>
        }
    };
    let finished = |rebalance: &Rebalance| {
        let row = RebalanceRow::new(trace, analysis, rebalance);
        let noun = if row.is_kip848 { "epoch" } else { "gen" };
        item(
            rebalance.start.as_ref(),
            if row.generation < 0 {
                format!("{noun} ?")
            } else {
                format!("{noun} {}", row.generation)
            },
            row.reason(),
            facts(&row),
        )
    };
    let open = InProgress::of(trace, analysis).map(|open| {
        item(
            analysis.open_rebalance(),
            "open".to_owned(),
            open.reason(),
            format!("{} as the trace ends", open.outlook()),
        )
    });
    // A long run shows the rows around the cursor.
    let all = analysis.rebalances();
    let reached =
        all.partition_point(|it| it.start.as_ref().is_none_or(|start| start.step <= *step));
    let first = reached.saturating_sub(MAX_ROWS / 2).min(all.len().saturating_sub(MAX_ROWS));
    html! {
        <ol class="rebalances" aria-label="Rebalances">
            if all.is_empty() && open.is_none() { <li class="muted">{"This trace has no rebalance."}</li> }
            {for all.iter().skip(first).take(MAX_ROWS).map(finished).chain(open)}
        </ol>
    }
}

fn facts(row: &RebalanceRow) -> String {
    let mut facts = vec![match (row.started_ms, row.completed_ms) {
        (Some(from_ms), Some(to_ms)) => format!("took {}", words::span(to_ms - from_ms)),
        _ if row.gaps.end || row.gaps.start => "length unknown".to_owned(),
        (None, Some(_)) => "began earlier".to_owned(),
        (_, None) if row.is_running => "still running as the trace ends".to_owned(),
        (_, None) if row.is_kip848 => "overtaken by the next change".to_owned(),
        (_, None) => "never completed".to_owned(),
    }];
    facts.extend(row.wait().map(|name| format!("waited for {name}")));
    facts.extend(row.moved.map(|moved| format!("{moved} moved")));
    facts.join(" · ")
}
