//! A run reduced to the columns that are drawn, so that its trace need not be kept.

use groupscope_events::Millis;
use groupscope_trace::{Analysis, Flow, Holder};

use crate::Simulation;

pub(super) const COLUMNS: usize = 760;
/// Of more partitions than this, an even sample is drawn.
pub(super) const MAX_LANES: usize = 120;
pub(super) const COLOURS: usize = 8;
/// What fills a column of a lane, where that is not a consumer's colour.
pub(super) const UNREAD: u8 = COLOURS as u8;
const BLANK: u8 = UNREAD + 1;
/// Of more consumers than this, colours would tell nobody apart.
pub(super) const MAX_NAMES: usize = 16;
/// A lane then takes these in turn, as its partition changes hands.
const SHADES: [u8; 2] = [0, 2];

#[derive(Debug, Clone, PartialEq)]
pub(super) struct Plot {
    pub partitions: usize,
    pub lanes: Vec<[u8; COLUMNS]>,
    /// The columns in which a rebalance began.
    pub rebalances: Vec<usize>,
    /// At the edge of each column; empty if no topic has records.
    pub lag: Vec<u64>,
}

impl Plot {
    pub(super) fn new(run: &Simulation, analysis: &Analysis, names: &[String]) -> Self {
        let trace = run.trace();
        let end_ms = trace.end_ms.max(1);
        let column = |at_ms: Millis| (at_ms * COLUMNS as u64 / end_ms) as usize;
        let place = |name: &String| names.iter().position(|it| it == name).unwrap_or(0);
        let places: Vec<usize> = trace.clients.iter().map(|client| place(&client.name)).collect();
        let all: Vec<_> = analysis.ownership().lanes().map(|(_, _, stretches)| stretches).collect();
        let held = all.iter().flat_map(|stretches| stretches.iter());
        let held = held.filter(|it| matches!(it.holder, Holder::Reader(_) | Holder::Stuck(_)));
        let first_ms = held.map(|stretch| stretch.from_ms).min().unwrap_or(0);

        let mut lanes = Vec::new();
        for stretches in all.iter().step_by(all.len().div_ceil(MAX_LANES).max(1)) {
            let mut lane = [BLANK; COLUMNS];
            // Unread time is at least one column wide, so that a short gap still shows.
            let mut free = 0;
            let (mut owner, mut moves) = (None, 0);
            for (index, stretch) in stretches.iter().enumerate() {
                let to_ms = stretches.get(index + 1).map_or(end_ms, |next| next.from_ms);
                let (from, to) =
                    (column(stretch.from_ms.max(first_ms)).min(COLUMNS - 1), column(to_ms));
                match stretch.holder {
                    Holder::Reader(client) => {
                        let place = places[client.0];
                        moves += usize::from(owner.replace(place).is_some_and(|it| it != place));
                        let is_crowd = names.len() > MAX_NAMES;
                        let fill =
                            if is_crowd { SHADES[moves % 2] } else { (place % COLOURS) as u8 };
                        lane[from.max(free).min(to)..to].fill(fill)
                    }
                    Holder::Nobody | Holder::Stuck(_) if to_ms > first_ms => {
                        free = to.max(from + 1);
                        lane[from..free].fill(UNREAD);
                    }
                    _ => {}
                }
            }
            lanes.push(lane);
        }

        let starts = analysis.rebalances().iter().filter_map(|it| it.start.as_ref());
        let mut rebalances: Vec<usize> = starts.map(|start| column(start.at_ms)).collect();
        rebalances.dedup();
        let times_ms: Vec<Millis> =
            (0..=COLUMNS as u64).map(|at| at * end_ms / COLUMNS as u64).collect();
        let flow = run.scenario().has_records().then(|| Flow::new(trace, Simulation::GROUP));
        let lag = flow.and_then(|flow| flow.lag_series(analysis, &times_ms)).unwrap_or_default();
        Self {
            partitions: all.len(),
            lanes,
            rebalances,
            lag: lag.iter().map(|it| it.processing).collect(),
        }
    }
}
