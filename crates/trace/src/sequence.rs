//! Which steps the sequence diagram shows, and in which lanes.

use groupscope_events::GroupState;
use groupscope_sorted::{SortedMap, SortedSet};
use groupscope_wire::{ApiKey, Direction};

use crate::{Analysis, ClientId, Narration, Snapshot, Trace, Weight, narrate, words};

/// Any further consumers share one lane.
pub const MAX_LANES: usize = 8;

/// Routine requests inside a quicker exchange are left out without a line that says so.
const MIN_FOLD_MS: u64 = 100;

pub struct Diagram {
    pub rows: Vec<Row>,
    pub lanes: Vec<ClientId>,
    pub has_shared_lane: bool,
    pub has_earlier_rows: bool,
}

pub struct Row {
    pub content: Content,
    pub before: Bars,
    pub after: Bars,
}

pub enum Content {
    Step(usize, Narration),
    /// Routine requests that were left out, in words.
    Fold(String),
}

/// What is drawn along the lifelines between two rows.
#[derive(Clone)]
pub struct Bars {
    pub state: Option<GroupState>,
    pub coordinator: Option<i32>,
    /// The consumers for which the coordinator is holding a request.
    pub parked: Vec<ClientId>,
}

pub struct Window {
    pub last_step: usize,
    /// Shown, with its request, whatever its weight.
    pub selected: usize,
    pub min_weight: Weight,
    pub max_rows: usize,
}

impl Diagram {
    pub fn new(trace: &Trace, analysis: &Analysis, window: &Window) -> Self {
        let its_request = trace.steps.get(window.selected).and_then(|step| step.message()?.request);
        let is_shown = |&index: &usize| {
            analysis.weights().get(index).is_some_and(|weight| {
                *weight >= window.min_weight
                    || index == window.selected
                    || Some(index) == its_request
            })
        };
        let mut backwards = (0..=window.last_step).rev().filter(is_shown);
        let first = backwards.by_ref().take(window.max_rows).last().unwrap_or(0);
        let mut now = analysis.before(trace, first);
        let (mut rows, mut folded, mut active) = (Vec::new(), SortedMap::new(), SortedSet::new());
        let mut shown_ms = 0;
        for (index, step) in trace.steps.iter().enumerate().take(window.last_step + 1).skip(first) {
            if is_shown(&index) {
                let gap_ms = step.at_ms - std::mem::replace(&mut shown_ms, step.at_ms);
                rows.extend(fold(&mut folded, &now).filter(|_| gap_ms >= MIN_FOLD_MS));
                let before = Bars::of(&now);
                let content = Content::Step(index, narrate(trace, index, &mut now));
                rows.push(Row { content, before, after: Bars::of(&now) });
                active.extend(step.client());
                continue;
            }
            now.apply(trace, step);
            if let Some(request) =
                step.message().filter(|sent| sent.direction == Direction::Request)
            {
                let is_heartbeat = request.api == ApiKey::CONSUMER_GROUP_HEARTBEAT;
                *folded
                    .entry(if is_heartbeat { ApiKey::HEARTBEAT } else { request.api })
                    .or_insert(0) += 1;
            }
        }
        rows.extend(fold(&mut folded, &now));

        let running = now.consumers.iter().filter(|(_, consumer)| consumer.is_running());
        let everyone: SortedSet<ClientId> =
            running.map(|(client, _)| *client).chain(active.clone()).collect();
        let has_shared_lane = everyone.len() > MAX_LANES;
        let lanes = if has_shared_lane { latest_speakers(trace, &rows) } else { everyone };
        Self {
            has_shared_lane,
            has_earlier_rows: backwards.next().is_some(),
            lanes: lanes.into_iter().collect(),
            rows,
        }
    }

    pub fn lane_of(&self, client: ClientId) -> usize {
        self.lanes.iter().position(|lane| *lane == client).unwrap_or(self.lanes.len())
    }
}

impl Bars {
    fn of(now: &Snapshot) -> Self {
        let parked = now.consumers.iter().filter(|(_, it)| it.parked.is_some() && it.is_running());
        Self {
            state: now.state,
            coordinator: now.coordinator,
            parked: parked.map(|(client, _)| *client).collect(),
        }
    }
}

fn fold(folded: &mut SortedMap<ApiKey, usize>, now: &Snapshot) -> Option<Row> {
    let parts = std::mem::take(folded).into_iter().rev().map(|(api, count)| match (api, count) {
        (ApiKey::HEARTBEAT, _) => words::count(count, "heartbeat"),
        (ApiKey::OFFSET_COMMIT, _) => words::count(count, "commit"),
        (_, 1) => api.to_string(),
        _ => format!("{count} × {api}"),
    });
    let text = parts.collect::<Vec<_>>().join(", ");
    (!text.is_empty()).then(|| Row {
        content: Content::Fold(text),
        before: Bars::of(now),
        after: Bars::of(now),
    })
}

fn latest_speakers(trace: &Trace, rows: &[Row]) -> SortedSet<ClientId> {
    let mut speakers = SortedSet::new();
    for row in rows.iter().rev() {
        if let (Content::Step(index, _), true) = (&row.content, speakers.len() < MAX_LANES - 1) {
            speakers.extend(trace.steps[*index].client());
        }
    }
    speakers
}
