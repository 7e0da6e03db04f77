//! One row for each rebalance. A row opens on the frames or lines that show it.

use groupscope_events::Millis;
use groupscope_explain::{Emptying, Row};
use groupscope_trace::{Cause, InProgress, RebalanceRow, words};
use yew::prelude::*;

use super::account::{Account, Episode, Report};
use super::answer::AnswerProps;
use super::evidence::Evidence;
use super::{Action, pages};
use crate::controls::{flag, send};
use crate::icons::Icon;
use crate::shared::Shared;
use crate::viewer::utc_time;
use crate::views::Timeline;

const ROWS_PER_PAGE: usize = 50;
const HEADINGS: [&str; 6] = ["When", "Took", "Set off by", "Waited for", "Moved", "Members"];

/// An episode, ready to be drawn.
struct Line {
    generation: Html,
    cells: [Html; HEADINGS.len()],
    /// The steps that show it, each with what it shows.
    steps: Vec<(&'static str, usize)>,
}

#[component]
pub(super) fn Rebalances(AnswerProps { account, act }: &AnswerProps) -> Html {
    let (position, opened) = (use_state(|| 0), use_state(|| None::<usize>));
    let cursor_ms = use_state(|| None::<Millis>);
    let Some(report) = account.report() else { return Html::default() };
    let (all, length) = (&report.summary.rebalances, report.history.len());
    let page = pages::around(*position, length, ROWS_PER_PAGE);
    let longest_ms = all.iter().filter_map(took_ms).max().unwrap_or(0);
    let toggle = {
        let (opened, cursor_ms) = (opened.clone(), cursor_ms.setter());
        Callback::from(move |index| {
            opened.set(Some(index).filter(|_| *opened != Some(index)));
            cursor_ms.set(None);
        })
    };
    let on_seek = {
        let (account, cursor_ms) = (account.clone(), cursor_ms.setter());
        let (position, opened) = (position.setter(), opened.setter());
        Callback::from(move |at_ms: Millis| {
            let history = account.report().map_or(&[][..], |report| &report.history);
            let nearest = (0..history.len()).min_by_key(|&nth| history[nth].0.abs_diff(at_ms));
            cursor_ms.set(Some(at_ms));
            position.set(nearest.unwrap_or(0));
            opened.set(nearest);
        })
    };
    let rows = page.clone().filter_map(|index| {
        let (at_ms, episode) = &report.history[index];
        let (line, nth) = match episode {
            Episode::Rebalance(nth) => {
                let line = finished(account, *at_ms, &all[*nth], &report.rows[*nth], longest_ms);
                (line, Some(*nth))
            }
            Episode::Emptying(emptying) => (emptied(account, emptying), None),
            Episode::Open(step) => {
                (open(account, report.summary.in_progress.as_ref()?, *step), None)
            }
        };
        Some(row(account, nth, line, *opened == Some(index), send(&toggle, index), act))
    });
    let end_ms = account.incident.trace.end_ms;
    let at_ms = cursor_ms.or(opened.map(|index| report.history[index].0)).unwrap_or(end_ms);
    let drawn = account.recording.clone().filter(|_| account.incident.is_timed() && length > 1);
    html! {
        <section class="card story-of-group" aria-label="Rebalances">
            if let Some(recording) = drawn { <Timeline {recording} {at_ms} duration_ms={end_ms} {on_seek} /> }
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
    match rows.iter().filter(|row| row.is_kip848).count() {
        0 => "Gen",
        epochs if epochs == rows.len() => "Epoch",
        _ => "Gen/epoch",
    }
}

fn row(
    account: &Shared<Account>,
    nth: Option<usize>,
    Line { generation, cells, mut steps }: Line,
    is_open: bool,
    toggle: Callback<MouseEvent>,
    act: &Callback<Action>,
) -> Html {
    // One step may show two things, and then goes by the first.
    steps.dedup_by_key(|(_, step)| *step);
    let location = steps.iter().find_map(|(_, it)| account.location(account.incident.place(*it)?));
    let cells = HEADINGS.into_iter().zip(cells);
    html! {
        <tbody class={is_open.then_some("open")}>
            <tr class="cause" onclick={(!steps.is_empty()).then_some(toggle)}>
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
                    <Evidence account={account.clone()} row={nth} {steps} {act} />
                </td></tr>
            }
        </tbody>
    }
}

fn finished(
    account: &Account,
    first_ms: Millis,
    row: &RebalanceRow,
    places: &Row,
    longest_ms: Millis,
) -> Line {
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
        generation: generation(row.generation),
        cells: [
            when(account, row.started_ms.unwrap_or(first_ms), row.started_ms.is_none()),
            took,
            cause(account, row.cause, row.trigger.as_deref()),
            waited_for,
            row.moved.map_or_else(unknown, Html::from),
            row.member_count.map_or_else(unknown, Html::from),
        ],
        steps: steps.into_iter().filter_map(|(label, step)| Some((label, step?))).collect(),
    }
}

fn emptied(account: &Account, emptying: &Emptying) -> Line {
    Line {
        generation: generation(emptying.generation),
        cells: [
            when(account, emptying.at_ms, emptying.cause == Cause::Unknown),
            remark("left it empty"),
            cause(account, emptying.cause, emptying.trigger.as_deref()),
            remark("nobody"),
            0.into(),
            0.into(),
        ],
        steps: vec![("What set it off", emptying.step)],
    }
}

fn open(account: &Account, open: &InProgress, step: usize) -> Line {
    let waiting = match open.waiting_for.as_slice() {
        [] if open.is_wait_unknown => unknown(),
        [] => remark("nobody"),
        [name] => account.name_tag(name),
        names => words::list(names).into(),
    };
    Line {
        generation: "open".into(),
        cells: [
            when(account, open.started_ms, open.cause == Cause::Unknown),
            remark("not seen to end"),
            cause(account, open.cause, open.trigger.as_deref()),
            waiting,
            unknown(),
            unknown(),
        ],
        steps: vec![("What set it off", step)],
    }
}

fn took_ms(row: &RebalanceRow) -> Option<Millis> {
    Some(row.completed_ms?.saturating_sub(row.started_ms?))
}

fn generation(number: i32) -> Html {
    if number < 0 { unknown() } else { number.into() }
}

/// `is_bound` if this is only the first sign of it.
fn when(account: &Account, at_ms: Millis, is_bound: bool) -> Html {
    if !account.incident.is_timed() {
        return unknown();
    }
    let clock =
        account.incident.began_unix_ms.map(|began_ms| utc_time(began_ms.saturating_add(at_ms)));
    html! {
        <>
            if is_bound { <span class="muted" title="The input does not show its start">{"by "}</span> }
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
