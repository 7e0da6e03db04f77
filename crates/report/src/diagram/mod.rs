//! A sequence diagram for pages that run no scripts.

mod mermaid;
mod svg;

use groupscope_trace::sequence::{Content, Diagram, Row, Window};
use groupscope_trace::{Analysis, Bookmark, Fate, Note, Trace, Weight, words};
use groupscope_wire::{Direction, ErrorCode};

/// Mermaid refuses a longer text by default, and nobody reads a longer picture.
pub const MAX_STEPS: usize = 300;

pub struct Picture {
    title: String,
    /// The consumers, then the coordinator, then the other brokers if any is spoken to.
    lanes: Vec<Lane>,
    coordinator: usize,
    lines: Vec<Line>,
}

struct Lane {
    name: String,
    /// A consumer's number, which gives it its colour.
    consumer: Option<usize>,
}

struct Line {
    time: String,
    mark: Mark,
    /// Each with its lane.
    notes: Vec<(usize, Note)>,
}

enum Mark {
    Arrow(Arrow),
    Event {
        lane: usize,
        title: String,
    },
    /// Routine requests that were left out, in words.
    Fold(String),
}

struct Arrow {
    consumer: usize,
    broker: usize,
    is_reply: bool,
    is_lost: bool,
    is_error: bool,
    name: String,
    gist: String,
}

impl Picture {
    /// Draws the steps between the two that weigh enough. The error is a sentence.
    pub fn new(
        trace: &Trace,
        analysis: &Analysis,
        from: &Bookmark,
        to: &Bookmark,
        min_weight: Weight,
    ) -> Result<Self, String> {
        let find = |step: &Bookmark| step.find(trace, analysis).ok_or_else(|| step.miss());
        let ((mut first, from_ms), (last, _)) = (find(from)?, find(to)?);
        if from.is_time() {
            first = trace.steps.partition_point(|step| step.at_ms < from_ms);
        }
        let is_shown = |step: &usize| analysis.weights().get(*step) >= Some(&min_weight);
        let shown: Vec<usize> = (first..=last).filter(is_shown).collect();
        let Some(&last_step) = shown.last() else {
            return Err("nothing happens in that part of the run".to_owned());
        };
        if shown.len() > MAX_STEPS {
            return Err(format!("{} steps are over a diagram's limit of {MAX_STEPS}", shown.len()));
        }
        let window = Window { last_step, selected: last_step, min_weight, max_rows: shown.len() };
        let diagram = Diagram::new(trace, analysis, &window);
        let lane = |name: &str, consumer| Lane { name: name.to_owned(), consumer };
        let mut lanes: Vec<Lane> =
            diagram.lanes.iter().map(|&it| lane(trace.name(it), Some(it.0))).collect();
        lanes.extend(diagram.has_shared_lane.then(|| lane("the rest", None)));
        let coordinator = lanes.len();
        lanes.push(lane("coordinator", None));
        let lines: Vec<Line> =
            diagram.rows.iter().map(|row| line(trace, &diagram, row, coordinator)).collect();
        if lines.iter().any(|it| matches!(&it.mark, Mark::Arrow(it) if it.broker > coordinator)) {
            lanes.push(lane("other brokers", None));
        }
        let group = trace.groups.get(analysis.latest().group.0).map_or("", String::as_str);
        Ok(Self { title: format!("The messages of group {group}"), lanes, coordinator, lines })
    }
}

fn line(trace: &Trace, diagram: &Diagram, row: &Row, coordinator: usize) -> Line {
    let (step, narration) = match &row.content {
        Content::Step(index, narration) => (&trace.steps[*index], narration),
        Content::Fold(text) => {
            return Line { time: String::new(), mark: Mark::Fold(text.clone()), notes: Vec::new() };
        }
    };
    let lane_of = |client: Option<_>| {
        client.map_or(coordinator, |client| diagram.lane_of(client).min(coordinator))
    };
    let mark = match step.message() {
        None => Mark::Event { lane: lane_of(step.client()), title: narration.title.clone() },
        Some(sent) => Mark::Arrow(Arrow {
            consumer: lane_of(step.client()),
            broker: coordinator + usize::from(row.before.coordinator != Some(sent.broker)),
            is_reply: sent.direction == Direction::Response,
            is_lost: sent.fate != Fate::Delivered,
            is_error: sent.error != ErrorCode::NONE,
            name: match diagram.lanes.contains(&sent.client) {
                true => sent.api.to_string(),
                false => format!("{} {}", trace.name(sent.client), sent.api),
            },
            gist: narration.gist.clone(),
        }),
    };
    let notes = narration.notes.iter().map(|note| (lane_of(note.client), note.clone()));
    Line { time: words::time(step.at_ms), mark, notes: notes.collect() }
}
