//! What a run cost from its scenario's `measure_from` on.

use groupscope_events::Millis;
use groupscope_trace::{Analysis, Flow, Lag, Summary};

use crate::Simulation;

pub(crate) const UNCOUNTED: &str = "the records take too much work to count";

pub(crate) struct Costs {
    pub rebalances: usize,
    pub moved: u64,
    pub unread_partition_ms: Millis,
    /// `None` for the reason in [`UNCOUNTED`].
    pub records: Option<RecordCosts>,
}

#[derive(Clone, Copy)]
pub(crate) struct RecordCosts {
    pub duplicates: u64,
    pub lost: u64,
    pub peak_lag: Lag,
}

impl Costs {
    pub(crate) fn new(run: &Simulation, analysis: &Analysis, summary: &Summary) -> Self {
        let (from_ms, end_ms) = (run.scenario().measure_from_ms, run.trace().end_ms);
        let ownership = analysis.ownership();
        let moved_before = from_ms.checked_sub(1).map_or(0, |at_ms| ownership.moved(at_ms));
        let starts_ms = summary.rebalances.iter().map(|row| row.started_ms.unwrap_or(from_ms));
        Self {
            rebalances: starts_ms.filter(|&at_ms| at_ms >= from_ms).count(),
            moved: ownership.moved(end_ms).saturating_sub(moved_before),
            unread_partition_ms: ownership.unread_partition_ms(end_ms)
                - ownership.unread_partition_ms(from_ms.min(end_ms)),
            records: RecordCosts::new(run, analysis, summary),
        }
    }
}

impl RecordCosts {
    fn new(run: &Simulation, analysis: &Analysis, summary: &Summary) -> Option<Self> {
        let (all, from_ms) = (summary.records.as_ref()?, run.scenario().measure_from_ms);
        if from_ms == 0 || !run.scenario().has_records() {
            let peak_lag = all.peak_lag;
            return Some(Self { duplicates: all.duplicates, lost: all.lost, peak_lag });
        }
        // Records are counted as a trace ends, so this takes a trace that ends there.
        let mut scenario = run.scenario().clone();
        scenario.duration_ms = from_ms - 1;
        let early = Simulation::run(scenario).ok()?;
        let before = early.summary(&Analysis::new(early.trace(), Simulation::GROUP)).records?;
        let flow = Flow::new(run.trace(), Simulation::GROUP);
        Some(Self {
            duplicates: all.duplicates.saturating_sub(before.duplicates),
            lost: all.lost.saturating_sub(before.lost),
            peak_lag: flow.peak_lag(analysis, from_ms, run.trace().end_ms)?,
        })
    }
}
