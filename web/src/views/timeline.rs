//! Who read each partition over the whole run, with a cursor to drag.

use std::fmt::Write;

use groupscope_events::Millis;
use groupscope_sorted::SortedMap;
use groupscope_trace::{Holder, Stimulus, Stretch, Trace, words};
use yew::prelude::*;

use super::{Recording, Source};
use crate::controls::{colour, send_if, tail};
use crate::dom;

/// The drawing's width in its own units. Each lane is one unit high.
pub(super) const WIDTH: u64 = 20_000;
/// With more lanes there is no room for words; with more than the second, only a sample is drawn.
const MAX_LABELLED_LANES: usize = 12;
const MAX_DRAWN_LANES: usize = 104;
const MAX_MARKS: usize = 300;
const MAX_PAUSE_MARKS: u64 = 40;

#[derive(Properties, PartialEq)]
pub(crate) struct TimelineProps {
    pub recording: Recording,
    pub at_ms: Millis,
    pub duration_ms: Millis,
    pub on_seek: Callback<Millis>,
    /// Further rows, on the same scale and under the same cursor.
    #[prop_or_default]
    pub children: Html,
}

#[component]
pub(crate) fn Timeline(
    TimelineProps { recording, at_ms, duration_ms, on_seek, children }: &TimelineProps,
) -> Html {
    let scale = Scale::new(recording, *duration_ms);
    let drawing =
        use_memo((recording.clone(), scale), |(recording, scale)| draw(recording, *scale));
    let oninput = send_if(on_seek, |event: InputEvent| dom::value_of(&event).parse().ok());
    let cursor = scale.percent(*at_ms);
    html! {
        <section class="timeline" role="group" aria-label="Ownership timeline">
            {(*drawing).clone()}
            {children.clone()}
            <svg class="cursor" aria-hidden="true">
                <rect x={cursor.clone()} width={scale.width(duration_ms.saturating_sub(*at_ms))} height="100%" />
                <line x1={cursor.clone()} x2={cursor.clone()} y2="100%" />
                <circle cx={cursor} r="4.5" />
            </svg>
            <input type="range" aria-label="Time" aria-valuetext={words::time(*at_ms)}
                min={scale.from_ms.to_string()} max={duration_ms.to_string()} value={at_ms.to_string()} {oninput} />
        </section>
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(super) struct Scale {
    pub from_ms: Millis,
    pub length_ms: Millis,
}

impl Scale {
    pub(super) fn new(recording: &Recording, duration_ms: Millis) -> Self {
        // A trace that was trimmed no longer starts at 0.
        let from_ms = recording.read().at_step(0).at_ms;
        Self { from_ms, length_ms: duration_ms.saturating_sub(from_ms).max(1) }
    }

    pub(super) fn x(self, at_ms: Millis) -> u64 {
        at_ms.saturating_sub(self.from_ms).min(self.length_ms) * WIDTH / self.length_ms
    }

    pub(super) fn percent(self, at_ms: Millis) -> String {
        self.width(at_ms.saturating_sub(self.from_ms))
    }

    fn width(self, length_ms: Millis) -> String {
        percent(length_ms.min(self.length_ms), self.length_ms)
    }
}

fn percent(part: u64, whole: u64) -> String {
    let hundredths = part * 10_000 / whole.max(1);
    format!("{}.{:02}%", hundredths / 100, hundredths % 100)
}

type Lane<'a> = (&'a str, usize, &'a [Stretch]);

fn draw(recording: &Recording, scale: Scale) -> Html {
    let source = recording.read();
    let all: Vec<Lane<'_>> = source.analysis().ownership().lanes().collect();
    let is_labelled = all.len() <= MAX_LABELLED_LANES;
    let lanes = if is_labelled { all.clone() } else { sample_by_first_reader(&all) };
    let rebalances = source.analysis().rebalances();
    let drawn = rebalances.iter().step_by(rebalances.len().div_ceil(MAX_MARKS).max(1));
    let periods = drawn.map(|it| {
        let from_ms = it.start.as_ref().map_or(it.joined_ms, |start| start.at_ms);
        // Only as much is drawn as an import shows.
        let to_ms = if it.gaps.end { Some(it.joined_ms) } else { it.end_ms() };
        (from_ms, to_ms.unwrap_or(source.trace().end_ms).max(from_ms))
    });
    let open = source.analysis().open_rebalance().map(|start| (start.at_ms, source.trace().end_ms));
    let marks = periods.chain(open).map(|(from_ms, to_ms)| {
        let width = scale.width((to_ms - from_ms).max(scale.length_ms / 400));
        html! { <rect x={scale.percent(from_ms)} {width} height="100%" /> }
    });
    let names: Html = match is_labelled {
        true => lanes.iter().map(|(topic, partition, _)| html! {
            <span title={format!("{topic}-{partition}")}>{tail("name", topic)}{format!("-{partition}")}</span>
        }).collect(),
        false => html! {
            <p>{format!("{} partitions", all.len())}
                if lanes.len() < all.len() { {format!(", {} drawn", lanes.len())} }{", by first owner"}</p>
        },
    };
    html! {
        <>
            <span class="band-name">{"rebalancing"}</span>
            <svg class="band" aria-hidden="true">{for marks}{happenings(source.trace(), scale)}</svg>
            <div class="lane-names">{names}</div>
            <div class={classes!("plot", (!is_labelled).then_some("dense"), (!source.shows_ownership()).then_some("partial"))}>
                <svg viewBox={format!("0 0 {WIDTH} {}", lanes.len().max(1))} preserveAspectRatio="none" aria-hidden="true">
                    {for stretch_paths(&*source, &lanes, scale).into_iter().map(|(class, d)| html! { <path {class} {d} /> })}
                    if is_labelled {
                        <path class="gaps" d={(0..=lanes.len()).map(|y| format!("M0 {y}h{WIDTH}")).collect::<String>()} />
                    }
                </svg>
                if is_labelled { <svg class="owners" aria-hidden="true">{owner_labels(source.trace(), &lanes, scale)}</svg> }
            </div>
            <svg class="axis" aria-hidden="true">{ticks(scale)}</svg>
        </>
    }
}

/// A dot for each thing that was done to a consumer or to the cluster.
fn happenings(trace: &Trace, scale: Scale) -> Html {
    let steps =
        trace.steps.iter().skip(1).filter(|step| matches!(step.stimulus, Stimulus::Happening(..)));
    let dots = steps.rev().take(MAX_MARKS).map(|step| html! {
        <circle class={step.client().map(|client| colour(client.0))} cx={scale.percent(step.at_ms)} cy="50%" r="4" />
    });
    dots.collect()
}

/// Thin lanes in partition order would blur every consumer's colour into one.
fn sample_by_first_reader<'a>(all: &[Lane<'a>]) -> Vec<Lane<'a>> {
    let first_reader = |(_, _, stretches): &Lane<'_>| {
        stretches.iter().find_map(|stretch| match stretch.holder {
            Holder::Reader(client) => Some(client),
            _ => None,
        })
    };
    let mut sample = Vec::new();
    for lane in all.iter().step_by(all.len().div_ceil(MAX_DRAWN_LANES).max(1)) {
        let position = sample.partition_point(|other| first_reader(other) <= first_reader(lane));
        sample.insert(position, *lane);
    }
    sample
}

/// Each stretch with its start and end. Time before a partition exists or past the trace is blank.
fn spans<'a>(
    trace: &Trace,
    stretches: &'a [Stretch],
) -> impl Iterator<Item = (Holder, Millis, Millis)> + 'a {
    let ends = stretches.iter().skip(1).map(|next| next.from_ms).chain([trace.end_ms]);
    let born_ms = stretches.first().map_or(trace.end_ms, |first| first.from_ms);
    let held =
        stretches.iter().zip(ends).map(|(stretch, to_ms)| (stretch.holder, stretch.from_ms, to_ms));
    held.chain([(Holder::Unwanted, 0, born_ms), (Holder::Unwanted, trace.end_ms, Millis::MAX)])
}

/// One path for each look, however many stretches have it. Unread time shows the hatching beneath.
fn stretch_paths(
    source: &dyn Source,
    lanes: &[Lane<'_>],
    scale: Scale,
) -> SortedMap<String, String> {
    let (trace, is_whole) = (source.trace(), source.shows_ownership());
    let mut paths = SortedMap::<String, String>::new();
    // Unread time counts from then on, and only what counts is hatched.
    let first_reads = lanes.iter().filter_map(|lane| {
        lane.2.iter().find(|it| it.holder != Holder::Nobody && it.holder != Holder::Unwanted)
    });
    let first_read_ms = first_reads.map(|it| it.from_ms).min().unwrap_or(0);
    for (y, (_, _, stretches)) in lanes.iter().enumerate() {
        let mut next_mark_ms = 0;
        for (holder, from_ms, to_ms) in spans(trace, stretches) {
            let class = match holder {
                // An eager rebalance can pause everything for less than a pixel.
                Holder::Nobody if !is_whole => continue,
                Holder::Nobody if to_ms <= first_read_ms => "unwanted".to_owned(),
                Holder::Nobody if to_ms - from_ms < scale.length_ms / 300 && from_ms < to_ms => {
                    // A mark is wider than its pause, and a row of them would pass for an outage.
                    if from_ms >= next_mark_ms {
                        next_mark_ms = from_ms + scale.length_ms / MAX_PAUSE_MARKS;
                        let path = paths.entry("when-paused".to_owned()).or_default();
                        let _ = write!(path, "M{} {y}v1", scale.x(from_ms));
                    }
                    continue;
                }
                Holder::Nobody => continue,
                Holder::Reader(client) => colour(client.0).to_owned(),
                Holder::Stuck(client) => format!("stuck {}", colour(client.0)),
                _ => "unwanted".to_owned(),
            };
            let (from, to) = (scale.x(from_ms), scale.x(to_ms));
            if from < to {
                // Writing to a string cannot fail.
                let _ = write!(paths.entry(class).or_default(), "M{from} {y}H{to}v1H{from}z");
            }
        }
    }
    paths
}

/// Names on the bars, so that colour is not the only signal.
fn owner_labels(trace: &Trace, lanes: &[Lane<'_>], scale: Scale) -> Html {
    let mut labels = Vec::new();
    for (y, (_, _, stretches)) in (0..).zip(lanes) {
        for (holder, from_ms, to_ms) in spans(trace, stretches) {
            let Holder::Reader(client) = holder else { continue };
            let length_ms = to_ms.saturating_sub(from_ms);
            if length_ms >= scale.length_ms / 40 {
                let top = percent(y, lanes.len() as u64);
                labels.push(label(scale, from_ms, length_ms, top, trace.name(client)));
            }
        }
    }
    labels.into_iter().collect()
}

fn ticks(scale: Scale) -> Html {
    const STEPS_S: [u64; 13] = [1, 2, 5, 10, 20, 30, 60, 120, 300, 600, 1800, 3600, 14_400];
    let least_s = scale.length_ms / 7000 + 1;
    let step_s = STEPS_S.into_iter().find(|step| *step >= least_s);
    let step_ms = 1000 * step_s.unwrap_or(least_s.next_multiple_of(28_800));
    let times = (scale.from_ms.div_ceil(step_ms)..).map(|tick| tick * step_ms);
    let times = times.take_while(|at_ms| (at_ms - scale.from_ms) * 100 < scale.length_ms * 92);
    times
        .map(|at_ms| {
            html! {
                <>
                    <line x1={scale.percent(at_ms)} x2={scale.percent(at_ms)} y2="12" />
                    {label(scale, at_ms, step_ms, "0".to_owned(), &words::span(at_ms))}
                </>
            }
        })
        .collect()
}

/// Shows whole or not at all, since `rdkafka#2` cut short is another's name. Only the browser knows
/// what fits, so the text is HTML, which can wrap out of sight.
fn label(scale: Scale, from_ms: Millis, length_ms: Millis, y: String, text: &str) -> Html {
    let room_ms = length_ms.min((scale.from_ms + scale.length_ms).saturating_sub(from_ms));
    html! {
        <@{"foreignObject"} x={scale.percent(from_ms)} {y} width={scale.width(room_ms)} height="15">
            <p xmlns="http://www.w3.org/1999/xhtml"><span>{text}</span></p>
        </@>
    }
}
