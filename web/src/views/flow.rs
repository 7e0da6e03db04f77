//! Commits and lag: rows for the timeline, and the commits as a list.

use groupscope_events::Millis;
use groupscope_trace::{Commit, CommitOutcome, Flow, Lag, words};
use yew::prelude::*;

use super::timeline::{Scale, WIDTH};
use super::{Recording, Source, name_tag};
use crate::controls::{checkbox, colour, figure, send};

/// Commits that are closer than this share of the width have one mark.
const COMMIT_COLUMNS: u64 = 160;
const LAG_SAMPLES: u64 = 400;
const LAG_HEIGHT: u64 = 1000;
const COMMITS_PER_PAGE: usize = 20;

type LagKind = (&'static str, &'static str, fn(&Lag) -> u64);

/// Each has a scale of its own, since the saw of periodic commits would flatten the first.
const LAGS: [LagKind; 2] = [
    ("lag", "Records that nobody has processed yet", |lag| lag.processing),
    ("uncommitted", "Records past the committed offsets: the lag that Kafka's tools show", |lag| {
        lag.commits
    }),
];

#[derive(Properties, PartialEq)]
pub(crate) struct FlowRowsProps {
    pub recording: Recording,
    pub at_ms: Millis,
    pub duration_ms: Millis,
    pub on_jump: Callback<usize>,
}

#[component]
pub(crate) fn FlowRows(
    FlowRowsProps { recording, at_ms, duration_ms, on_jump }: &FlowRowsProps,
) -> Html {
    let scale = Scale::new(recording, *duration_ms);
    let drawing = use_memo((recording.clone(), scale), |(recording, scale)| {
        let source = recording.read();
        let flow = source.flow()?;
        Some(
            html! { <>{commit_row(&*source, flow, *scale, on_jump)}{lag_chart(&*source, flow, *scale)}</> },
        )
    });
    let source = recording.read();
    let flow = source.flow().filter(|flow| flow.has_records());
    let lag = flow.and_then(|flow| flow.lag_series(source.analysis(), &[*at_ms])?.pop());
    html! {
        <>
            {(*drawing).clone()}
            {for lag.iter().flat_map(|lag| LAGS.iter().map(move |&(name, meaning, pick)| html! {
                <p class={classes!("lag-name", name)} title={meaning}><span>{name}</span><b>{figure(pick(lag))}</b></p>
            }))}
        </>
    }
}

fn is_refused(commit: &Commit) -> bool {
    matches!(commit.outcome, CommitOutcome::Refused(_) | CommitOutcome::Withheld)
}

fn commit_row(source: &dyn Source, flow: &Flow, scale: Scale, on_jump: &Callback<usize>) -> Html {
    let column = |commit: &Commit| scale.x(commit.at_ms) * COMMIT_COLUMNS / WIDTH;
    // The refused come last, to lie on top.
    let (mut accepted, mut refused) = (Vec::new(), Vec::new());
    for near in flow.commits().chunk_by(|a, b| column(a) == column(b)) {
        let commit = near.iter().find(|it| is_refused(it)).unwrap_or(&near[0]);
        let (who, when) = (source.trace().name(commit.client), words::time(commit.at_ms));
        let mut title = format!("{who} at {when}: {}", commit.describe());
        if near.len() > 1 {
            title += &format!(" (and {} more near it)", near.len() - 1);
        }
        let (marks, class, d) = match is_refused(commit) {
            true => (&mut refused, "refused", "M-3 5l6 6m0-6-6 6"),
            false if near.iter().any(|it| it.client != commit.client) => {
                (&mut accepted, "several", "M0 5v6")
            }
            false => (&mut accepted, colour(commit.client.0), "M0 5v6"),
        };
        marks.push(html! {
            <svg {class} x={scale.percent(commit.at_ms)} onclick={send(on_jump, commit.step)}>
                <@{"title"}>{title}</@><circle cy="8" r={if class == "refused" { "7" } else { "4" }} /><path {d} />
            </svg>
        });
    }
    html! {
        if !flow.commits().is_empty() {
            <span class="commits-name">{"commits"}</span>
            <svg class="commit-marks" aria-hidden="true">{for accepted}{for refused}</svg>
        }
    }
}

fn lag_chart(source: &dyn Source, flow: &Flow, scale: Scale) -> Html {
    if !flow.has_records() {
        return Html::default();
    }
    let times = (0..=LAG_SAMPLES).map(|nth| scale.from_ms + scale.length_ms * nth / LAG_SAMPLES);
    let times: Vec<Millis> = times.take_while(|at_ms| *at_ms <= source.trace().end_ms).collect();
    let Some(lags) = flow.lag_series(source.analysis(), &times) else {
        return html! { <p class="lag-chart lag">{"There are too many records to follow."}</p> };
    };
    let chart = |&(name, _, pick): &LagKind| {
        let top = round_up(lags.iter().map(pick).max().unwrap_or(0));
        let mut d = format!("M0 {LAG_HEIGHT}");
        for (&at_ms, lag) in times.iter().zip(&lags) {
            let height = (pick(lag).saturating_mul(LAG_HEIGHT) / top).min(LAG_HEIGHT);
            d += &format!(" {} {}", scale.x(at_ms), LAG_HEIGHT - height);
        }
        let label = format!(
            "{name} over time, on a scale of {top} records. It ends at {}.",
            lags.last().map_or(0, pick)
        );
        html! {
            <div class={classes!("lag-chart", name)}>
                <svg viewBox={format!("0 0 {WIDTH} {LAG_HEIGHT}")} preserveAspectRatio="none" role="img" aria-label={label}>
                    <path d={format!("{d}V{LAG_HEIGHT}")} />
                </svg>
                <span>{figure(top)}</span>
            </div>
        }
    };
    LAGS.iter().map(chart).collect()
}

/// To one significant digit, and to at least 10.
fn round_up(number: u64) -> u64 {
    let number = number.clamp(10, u64::MAX / 10);
    number.next_multiple_of(10u64.pow(number.ilog10()))
}

#[derive(Properties, PartialEq)]
pub(crate) struct CommitsProps {
    pub recording: Recording,
    pub on_jump: Callback<usize>,
}

/// The refused commits, or all of them, each leading to its step.
#[component]
pub(crate) fn Commits(CommitsProps { recording, on_jump }: &CommitsProps) -> Html {
    let (listed, shows_all) = (use_state(|| COMMITS_PER_PAGE), use_state(|| false));
    let source = recording.read();
    let all = source.flow().map_or(&[][..], Flow::commits);
    let refused = all.iter().filter(|it| is_refused(it)).count();
    let shown = all.iter().filter(|it| *shows_all || is_refused(it));
    let rows = shown.clone().take(*listed).map(|commit| html! {
        <li><button onclick={send(on_jump, commit.step)}>
            <span class="time">{words::time(commit.at_ms)}</span>
            <span class={is_refused(commit).then_some("refused")}>{name_tag(source.trace(), commit.client)}{" "}{commit.describe()}</span>
        </button></li>
    });
    let left = shown.count().saturating_sub(*listed);
    let (more, count, toggle, is_on) = (listed.setter(), *listed, shows_all.setter(), *shows_all);
    html! {
        <section aria-label="Commits">
            <div class="section-head">
                <h2 class="eyebrow">{"Commits"}</h2>
                {checkbox("List them all", is_on, Callback::from(move |_| toggle.set(!is_on)))}
            </div>
            <p class="muted">{format!("{}, {refused} refused.", words::count(all.len(), "commit"))}</p>
            <ul class="evidence">{for rows}</ul>
            if left > 0 {
                <button class="page" onclick={move |_| more.set(count + COMMITS_PER_PAGE)}>{format!("{left} more")}</button>
            }
        </section>
    }
}
