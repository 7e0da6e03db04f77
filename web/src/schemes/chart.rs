//! A lane for each shard, coloured by who processed its messages.

use groupscope_aeron::{Band, Fate, Millis, Outcome, Report, Scheme};
use groupscope_trace::words;
use web_sys::Element;
use yew::prelude::*;

use super::Action;
use crate::controls::{colour, send_if};
use crate::shared::Shared;

const GAP_PX: usize = 3;
const AXIS_PX: usize = 16;
/// More shards than this get thin lanes without words.
const MAX_TALL_LANES: usize = 12;
/// Of the lane's width, in the narrowest card.
const PERCENT_PER_LETTER: f64 = 2.4;

pub(super) fn lanes(
    report: &Shared<Report>,
    scheme: Scheme,
    outcome: &Outcome,
    selected: usize,
    act: &Callback<Action>,
) -> Html {
    let (shards, duration_ms) = (report.stream.shard_count(), report.scenario.duration_ms);
    let (pitch, label_step) = if shards > MAX_TALL_LANES { (9, 4) } else { (18, 1) };
    let percent = move |ms: Millis| f64::from(ms) * 100.0 / f64::from(duration_ms);
    let lane = |shard: usize| {
        let draw = |it: &Band| {
            let names: Vec<&str> =
                it.workers().into_iter().map(|it| &*report.scenario.workers[it]).collect();
            let span = (percent(it.from_ms), percent(it.until_ms - it.from_ms));
            band(it.fate, &it.workers(), &names, span, (shard * pitch, pitch - GAP_PX))
        };
        html! {
            <>
                if shard.is_multiple_of(label_step) {
                    <text class="tick" x="-6" y={(shard * pitch + pitch / 2 + 2).to_string()} text-anchor="end">{shard}</text>
                }
                {for report.bands(outcome, shard).iter().map(draw)}
            </>
        }
    };
    let height = shards * pitch;
    let tick = |at_ms: Millis| {
        let anchor = if at_ms == 0 {
            "start"
        } else if percent(at_ms) > 95.0 {
            "end"
        } else {
            "middle"
        };
        html! {
            <text class="tick" x={share(percent(at_ms))} y={(height + 11).to_string()} text-anchor={anchor}>
                {words::span(at_ms.into())}
            </text>
        }
    };
    let message = &report.stream.messages[selected];
    let clicked = report.clone();
    let onclick = send_if(act, move |event: MouseEvent| {
        let frame =
            event.target_dyn_into::<Element>()?.closest("svg").ok()??.get_bounding_client_rect();
        let shard = (f64::from(event.client_y()) - frame.top()) as usize / pitch;
        let at_ms =
            (f64::from(event.client_x()) - frame.left()) / frame.width() * f64::from(duration_ms);
        Some(Action::Select(clicked.stream.nearest(shard, at_ms as Millis)?, true))
    });
    let label = format!(
        "{}: who processed the messages of each shard. The Message panel gives each in words.",
        scheme.title()
    );
    html! {
        <svg class="shards" height={(height + AXIS_PX).to_string()} role="img" aria-label={label} {onclick}>
            {for (0..shards).map(lane)}
            {for (0..=duration_ms).step_by(tick_step_ms(duration_ms)).map(tick)}
            <circle class="picked" r="3.5" cx={share(percent(message.sent_ms))}
                cy={(message.shard * pitch + (pitch - GAP_PX) / 2).to_string()} />
        </svg>
    }
}

/// For the key.
pub(super) fn swatch(fate: Fate) -> Html {
    let workers: &[usize] = if fate < Fate::Waiting { &[0] } else { &[] };
    html! { <svg class="shards swatch" height="11" aria-hidden="true">{band(fate, workers, &[], (0.0, 100.0), (0, 11))}</svg> }
}

/// A stripe for each worker, and two for one that processed the messages twice.
fn band(
    fate: Fate,
    workers: &[usize],
    names: &[&str],
    (left, width): (f64, f64),
    (top, height): (usize, usize),
) -> Html {
    let stripes = workers.len().max(if fate == Fate::Repeated { 2 } else { 1 });
    let pitch = (height + 1) as f64 / stripes as f64;
    let stripe = |nth: usize| {
        let class = workers.get(nth).or(workers.first()).map(|&worker| colour(worker));
        let (y, height) = (top as f64 + nth as f64 * pitch, (pitch - 1.0).max(0.5));
        html! { <rect {class} x={share(left)} width={share(width)} y={hundredths(y)} height={hundredths(height)} /> }
    };
    let label = if workers.is_empty() { fate.name().to_owned() } else { names.join(" ") };
    let has_room = height > 12
        && (label.chars().count() + if stripes > 1 { 4 } else { 1 }) as f64 * PERCENT_PER_LETTER
            < width;
    let plate_px = 3 * label.chars().count() + 4;
    let foot = (top + height - 1).to_string();
    html! {
        <g class={fate.name().replace(' ', "-")}>
            <title>{if names.is_empty() { fate.name().to_owned() } else { format!("{}: {}", fate.name(), words::list(names)) }}</title>
            {for (0..stripes).map(stripe)}
            if fate == Fate::OutOfOrder { <line x1={share(left)} x2={share(left + width)} y1={foot.clone()} y2={foot} /> }
            if has_room && stripes > 1 {
                <svg x={share(left + width / 2.0)} y={(top + 2).to_string()} overflow="visible">
                    <rect class="plate" x={format!("-{plate_px}")} width={(2 * plate_px).to_string()} height="12" rx="3" />
                </svg>
            }
            if has_room { <text x={share(left + width / 2.0)} y={(top + height / 2 + 4).to_string()} text-anchor="middle">{label}</text> }
        </g>
    }
}

fn tick_step_ms(duration_ms: Millis) -> usize {
    const STEPS_MS: [Millis; 9] = [10, 100, 500, 1000, 2000, 5000, 10_000, 30_000, 60_000];
    STEPS_MS.into_iter().find(|step| duration_ms / step <= 5).unwrap_or(120_000) as usize
}

fn share(percent: f64) -> String {
    hundredths(percent) + "%"
}

/// Formatting a float would add kilobytes to the download.
fn hundredths(number: f64) -> String {
    let whole = (number * 100.0 + 0.5) as u32;
    format!("{}.{:02}", whole / 100, whole % 100)
}
