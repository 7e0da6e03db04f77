//! The sequence diagram. Lanes are placed by class, so that it needs no inline styles.

use groupscope_trace::sequence::{Bars, Content, Diagram, MAX_LANES, Row, Window};
use groupscope_trace::{Fate, Message, Narration, Note, Tone, Trace, Weight, words};
use groupscope_wire::{Direction, ErrorCode};
use yew::prelude::*;

use super::Moment;
use crate::controls::{colour, flag, send, tail};
use crate::dom;
use crate::icons::Icon;

const ROWS_PER_PAGE: usize = 60;
/// A crowd's rows take longer to work out, and a step must fit in a frame.
const ROWS_PER_CROWDED_PAGE: usize = 20;
const CROWD: usize = 50;
const LANE: [&str; MAX_LANES] = ["i0", "i1", "i2", "i3", "i4", "i5", "i6", "i7"];
const LANE_COUNT: [&str; MAX_LANES + 1] = ["n1", "n1", "n2", "n3", "n4", "n5", "n6", "n7", "n8"];

#[derive(Properties, PartialEq)]
pub(crate) struct SequenceProps {
    pub moment: Moment,
    pub selected: usize,
    pub min_weight: Weight,
    pub on_select: Callback<usize>,
    /// Shown below the last row.
    pub hint: Option<&'static str>,
    /// Otherwise a new moment scrolls the diagram to its end.
    #[prop_or_default]
    pub keeps_scroll: bool,
}

#[component]
pub(crate) fn Sequence(props: &SequenceProps) -> Html {
    let SequenceProps { moment, selected, min_weight, .. } = props;
    let (scroller, pages) = (use_node_ref(), use_state(|| 1));
    let is_crowd = moment.now.consumers.len() > CROWD;
    let node = if props.keeps_scroll { NodeRef::default() } else { scroller.clone() };
    use_effect_with((moment.clone(), *min_weight), move |_| dom::reveal(&node, ".end"));

    let source = moment.recording.read();
    let trace = source.trace();
    let window = Window {
        last_step: moment.step,
        selected: *selected,
        min_weight: *min_weight,
        max_rows: *pages * if is_crowd { ROWS_PER_CROWDED_PAGE } else { ROWS_PER_PAGE },
    };
    let diagram = Diagram::new(trace, source.analysis(), &window);
    let heads = diagram.lanes.iter().zip(LANE).map(|(&client, lane)| {
        html! {
            <span class={classes!("head", lane, colour(client.0))}>
                {tail("who", trace.name(client))}
                if moment.now.leader() == Some(client) { {Icon::Crown} }
            </span>
        }
    });
    let lane_count = diagram.lanes.len() + usize::from(diagram.has_shared_lane);
    let show_earlier = move |_| pages.set(*pages + 1);
    // With keys, a step adds a row and leaves the others alone. A fold goes by the row before it.
    let rows = diagram.rows.iter().scan(0, |key, it| {
        *key = if let Content::Step(index, _) = it.content { 2 * index } else { *key + 1 };
        Some(row(*key, trace, &diagram, it, props))
    });
    html! {
        <section class={classes!("sequence", "card", LANE_COUNT[lane_count])} role="group" aria-label="Sequence diagram">
            <div class="heads"><div>
                {for heads}
                if diagram.has_shared_lane { <span class={classes!("head", LANE[lane_count - 1])}>{"rest"}</span> }
                <span class="head coordinator">
                    <b>{"coordinator"}</b>
                    <small>{moment.now.coordinator.filter(|id| *id >= 0).map(|broker| format!("broker {broker}"))}</small>
                </span>
                <span class="head elsewhere"><small>{"other"}</small><small>{"brokers"}</small></span>
            </div></div>
            <div class="lifelines" aria-hidden="true"><div>
                {for LANE[..lane_count].iter().chain(&["coordinator", "elsewhere"]).map(|&lane| html! { <i class={lane} /> })}
            </div></div>
            <div class="rows" ref={scroller} onkeydown={dom::walk_with_arrows}>
                if diagram.has_earlier_rows { <button class="page" onclick={show_earlier}>{"Show earlier"}</button> }
                {rows.collect::<Html>()}
                <p class="end">if let Some(hint) = props.hint { <span>{hint}</span> }</p>
            </div>
        </section>
    }
}

fn row(key: usize, trace: &Trace, diagram: &Diagram, row: &Row, props: &SequenceProps) -> Html {
    let bars =
        html! { <>{bars(diagram, &row.before, "above")}{bars(diagram, &row.after, "below")}</> };
    let (index, narration) = match &row.content {
        Content::Step(index, narration) => (*index, narration),
        Content::Fold(text) => {
            return html! { <div {key} class="row fold"><span class="lanes">{bars}<span class="label">{text}</span></span></div> };
        }
    };
    let step = &trace.steps[index];
    let is_selected = index == props.selected;
    let place = step.client().map_or(classes!("coordinator"), |client| {
        classes!(LANE[diagram.lane_of(client)], colour(client.0))
    });
    let is_shared = step.client().is_some_and(|client| !diagram.lanes.contains(&client));
    html! {
        <button {key} class="row" data-walk="" aria-pressed={flag(is_selected)}
            tabindex={if is_selected { "0" } else { "-1" }} onclick={send(&props.on_select, index)}>
            <span class="time">{(!trace.is_untimed).then(|| words::time(step.at_ms))}</span>
            <span class={classes!("lanes", place)}>
                {bars}
                {step.message().map(|message| spoken_route(trace, message))}
                {match step.message() {
                    Some(message) => arrow(message, narration, &row.before, is_shared.then(|| trace.name(message.client))),
                    None => html! { <span class="notes first"><span class="happening">{&narration.title}</span></span> },
                }}
                {notes(&narration.notes)}
            </span>
        </button>
    }
}

fn arrow(message: &Message, narration: &Narration, before: &Bars, sender: Option<&str>) -> Html {
    let class = classes!(
        "message",
        if message.direction == Direction::Request { "request" } else { "reply" },
        (message.broker >= 0 && before.coordinator != Some(message.broker))
            .then_some("to-elsewhere"),
        (message.fate != Fate::Delivered).then_some("astray"),
        match message.error {
            ErrorCode::NONE => None,
            ErrorCode::MEMBER_ID_REQUIRED | ErrorCode::REBALANCE_IN_PROGRESS =>
                Some("expected-error"),
            _ => Some("error"),
        },
    );
    html! {
        <span {class}>
            <span class="label">
                if let Some(sender) = sender { {tail("who", sender)}{" "} }
                <b class="api">{message.api.to_string()}</b>{" "}<span class="gist">{&narration.gist}</span>
            </span>
            <i class="arrow" />
        </span>
    }
}

fn notes(notes: &[Note]) -> Html {
    const MAX_NOTES: usize = 5;
    let tag = |note: &Note| {
        let tone = match note.tone {
            Tone::Busy => "busy",
            Tone::Good => "good",
            Tone::Bad => "bad",
            _ => "plain",
        };
        html! { <span class={classes!("note", tone)}>{&note.text}</span> }
    };
    // The last notes are the outcome, which matters more than a long list of removals.
    let shown = &notes[notes.len().saturating_sub(MAX_NOTES)..];
    let at_coordinator = shown.iter().any(|note| note.client.is_none()).then_some("at-coordinator");
    html! {
        if !shown.is_empty() { <span class={classes!("notes", at_coordinator)}>{for shown.iter().map(tag)}</span> }
    }
}

fn bars(diagram: &Diagram, bars: &Bars, half: &'static str) -> Html {
    let parked = diagram.lanes.iter().zip(LANE).filter(|(client, _)| bars.parked.contains(client));
    html! {
        <>
            {for parked.map(|(client, lane)| html! { <i class={classes!("bar", half, lane, colour(client.0))} /> })}
            if let Some(state) = bars.state { <i class={classes!("bar", half, "coordinator", state.name())} /> }
        </>
    }
}

/// For someone who cannot see which way the arrow points.
fn spoken_route(trace: &Trace, message: &Message) -> Html {
    let way = if message.direction == Direction::Request { "request from" } else { "reply to" };
    html! { <span class="unseen">{format!("{way} {}: ", trace.name(message.client))}</span> }
}
