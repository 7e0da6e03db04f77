//! One row for each rebalance. A row opens on the frames or lines that show it.

use groupscope_events::Millis;
use groupscope_explain::Row;
use groupscope_trace::{Cause, InProgress, RebalanceRow, words};
use yew::prelude::*;

use super::account::{Account, Report, Shared};
use super::answer::AnswerProps;
use super::evidence::Evidence;
use super::{Action, pages};
use crate::controls::{flag, send};
use crate::icons::Icon;
use crate::viewer::utc_time;

const ROWS_PER_PAGE: usize = 50;
const HEADINGS: [&str; 6] = ["When", "Took", "Set off by", "Waited for", "Moved", "Members"];

/// A finished rebalance or the open one, ready to be drawn.
struct Line {
    generation: Html,
    cells: [Html; HEADINGS.len()],
    /// The steps that show it, each with what it shows.
    steps: Vec<(&'static str, usize)>,
}

#[component]
pub(super) fn Rebalances(AnswerProps { account, act }: &AnswerProps) -> Html {
    let (position, opened) = (use_state(|| 0), use_state(|| None::<usize>));
    let Some(report) = account.report() else { return Html::default() };
    let all = &report.summary.rebalances;
    let length = all.len() + usize::from(report.summary.in_progress.is_some());
    let page = pages::around(*position, length, ROWS_PER_PAGE);
    let longest_ms = all.iter().filter_map(took_ms).max().unwrap_or(0);
    let toggle = {
        let opened = opened.clone();
        Callback::from(move |index| opened.set(Some(index).filter(|_| *opened != Some(index))))
    };
    let rows = page.clone().filter_map(|index| {
        let line = match all.get(index).zip(report.rows.get(index)) {
            Some((row, places)) => finished(account, row, places, longest_ms),
            None => open(account, report.summary.in_progress.as_ref()?),
        };
        Some(row(account, index, line, *opened == Some(index), &toggle, act))
    });
    html! {
        <section class="card" aria-label="Rebalances">
            <table class="causes">
                <thead><tr>
                    <th scope="col">{noun(report)}</th>
                    {for HEADINGS.iter().map(|&heading| html! { <th scope="col">{heading}</th> })}
                    <th scope="col">{"Shown in"}</th>
                </tr></thead>
                {for rows}
            </table>
            {pages::pager("rebalances", &page, length, &Callback::from(move |to| position.set(to)))}
        </section>
    }
}

fn noun(report: &Report) -> &'static str {
    let rows = &report.summary.rebalances;
    if !rows.is_empty() && rows.iter().all(|row| row.is_kip848) { "Epoch" } else { "Gen" }
}

fn row(
    account: &Shared<Account>,
    index: usize,
    Line { generation, cells, mut steps }: Line,
    is_open: bool,
    toggle: &Callback<usize>,
    act: &Callback<Action>,
) -> Html {
    // One step may show two things, and then goes by the first.
    steps.dedup_by_key(|(_, step)| *step);
    let location = steps.iter().find_map(|(_, it)| account.location(account.incident.place(*it)?));
    let cells = HEADINGS.into_iter().zip(cells);
    html! {
        <tbody class={is_open.then_some("open")}>
            <tr class="cause" onclick={(!steps.is_empty()).then(|| send(toggle, index))}>
                <th scope="row">{generation}</th>
                {for cells.map(|(label, cell)| html! { <td data-label={label}>{cell}</td> })}
                <td>
                    if !steps.is_empty() {
                        <button class="quiet" aria-expanded={flag(is_open)}>
                            {location.unwrap_or_else(|| "its step".to_owned())}{Icon::Chevron}
                        </button>
                    }
                </td>
            </tr>
            if is_open {
                <tr class="shown"><td colspan={(HEADINGS.len() + 2).to_string()}>
                    <Evidence key={index} account={account.clone()} row={index} {steps} {act} />
                </td></tr>
            }
        </tbody>
    }
}

fn finished(account: &Account, row: &RebalanceRow, places: &Row, longest_ms: Millis) -> Line {
    let took = match (took_ms(row), row.took()) {
        (Some(ms), _) => html! { <>{words::span(ms)}{bar(ms, longest_ms)}</> },
        (None, Some(_)) => unknown(),
        (None, None) if row.is_running => remark("still running"),
        (None, None) => remark("overtaken"),
    };
    let waited_for = match (&row.waited_for, row.laggard()) {
        (Some(name), Some(laggard)) => {
            html! { <>{laggard.strip_suffix(name).unwrap_or_default()}{account.name_tag(name)}</> }
        }
        _ if row.gaps.wait => unknown(),
        _ => remark("nobody"),
    };
    let steps = [
        ("What set it off", places.started_step),
        ("The wait", places.waited_step),
        (
            if row.is_kip848 { "The new epoch" } else { "The new generation" },
            Some(places.joined_step),
        ),
        ("Its end", places.completed_step),
    ];
    Line {
        generation: if row.generation < 0 { unknown() } else { row.generation.into() },
        cells: [
            when(account, row.started_ms),
            took,
            cause(account, row.cause, row.trigger.as_deref()),
            waited_for,
            row.moved.map_or_else(unknown, Html::from),
            row.member_count.map_or_else(unknown, Html::from),
        ],
        steps: steps.into_iter().filter_map(|(label, step)| Some((label, step?))).collect(),
    }
}

fn open(account: &Account, open: &InProgress) -> Line {
    let start = account.recording.as_ref().and_then(|recording| {
        recording.read().analysis().open_rebalance().map(|start| ("What set it off", start.step))
    });
    let waiting = match open.waiting_for.as_slice() {
        [] if open.is_wait_unknown => unknown(),
        [] => remark("nobody"),
        [name] => account.name_tag(name),
        names => words::list(names).into(),
    };
    Line {
        generation: "open".into(),
        cells: [
            when(account, account.incident.is_timed.then_some(open.started_ms)),
            remark("not seen to end"),
            cause(account, open.cause, open.trigger.as_deref()),
            waiting,
            unknown(),
            unknown(),
        ],
        steps: start.into_iter().collect(),
    }
}

fn took_ms(row: &RebalanceRow) -> Option<Millis> {
    Some(row.completed_ms?.saturating_sub(row.started_ms?))
}

fn when(account: &Account, at_ms: Option<Millis>) -> Html {
    let Some(at_ms) = at_ms else { return unknown() };
    let clock =
        account.incident.began_unix_ms.map(|began_ms| utc_time(began_ms.saturating_add(at_ms)));
    html! {
        <>
            {words::span(at_ms)}
            if let Some((date, time)) = clock {
                {" "}<small title={format!("{date}, in UTC or as a log without a zone writes it")}>{time}</small>
            }
        </>
    }
}

fn cause(account: &Account, cause: Cause, trigger: Option<&str>) -> Html {
    const WHO: &str = "\0";
    if cause == Cause::Unknown {
        return unknown();
    }
    let is_trouble = matches!(
        cause,
        Cause::SessionExpired
            | Cause::PollIntervalExceeded
            | Cause::SyncTimedOut
            | Cause::GroupFull
            | Cause::StoreFailed
            | Cause::AssignmentRefused
            | Cause::RevocationTimedOut
            | Cause::JoinTimedOut
    );
    let clause = cause.describe(WHO);
    let who = trigger.map_or_else(|| "a member".into(), |name| account.name_tag(name));
    html! {
        <span class={classes!("reason", is_trouble.then_some("trouble"))}>
            if is_trouble { {Icon::Alert} }
            <span>
                {match clause.split_once(WHO) {
                    Some((before, after)) => html! { <>{before}{who}{after}</> },
                    None => clause.as_str().into(),
                }}
            </span>
        </span>
    }
}

fn bar(length_ms: Millis, longest_ms: Millis) -> Html {
    let width = format!("{}%", (length_ms * 100 / longest_ms.max(1)).max(3));
    html! { <svg class="length" aria-hidden="true"><rect {width} height="100%" rx="2" /></svg> }
}

fn remark(text: &'static str) -> Html {
    html! { <span class="muted">{text}</span> }
}

pub(super) fn unknown() -> Html {
    html! { <span class="unknown" title="The input does not show this">{words::UNKNOWN}</span> }
}
