//! What a run cost from its scenario's `measure_from` on.

use groupscope_events::Millis;
use groupscope_trace::{Analysis, Flow, Lag, Summary};

use crate::Simulation;

pub(crate) const SAMPLED: &str = "there are too many pauses to find the peak lag for certain";
pub(crate) const UNCOUNTED: &str = "the records take too much work to count";

#[doc(hidden)]
pub struct Costs {
    pub rebalances: usize,
    pub moved: u64,
    pub unread_partition_ms: Millis,
    /// `None` if they take too much work to count.
    pub records: Option<RecordCosts>,
}

#[derive(Clone, Copy)]
pub struct RecordCosts {
    pub duplicates: u64,
    pub lost: u64,
    pub peak_lag: Lag,
    pub is_peak_sampled: bool,
}

impl Costs {
    pub fn new(run: &Simulation, analysis: &Analysis, summary: &Summary) -> Self {
        let (from_ms, end_ms) = (run.scenario().measure_from_ms, run.trace().end_ms);
        let ownership = analysis.ownership();
        let moved_before = from_ms.checked_sub(1).map_or(0, |at_ms| ownership.moved(at_ms));
        let starts_ms = summary.rebalances.iter().map(|row| row.started_ms.unwrap_or(from_ms));
        let starts_ms = starts_ms.chain(summary.in_progress.as_ref().map(|it| it.started_ms));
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
        let (mut before, mut peak) = ((0, 0), (all.peak_lag, all.is_peak_sampled));
        if from_ms > 0 && run.scenario().has_records() {
            let trace = run.trace();
            before = Flow::damage_by(trace, Simulation::GROUP, trace.end_ms.min(from_ms - 1))?;
            peak = Flow::new(trace, Simulation::GROUP).peak_lag(analysis, from_ms, trace.end_ms)?;
            // The whole run was not looked at in the very moment of `from_ms`.
            if !all.is_peak_sampled {
                peak.0.processing = peak.0.processing.min(all.peak_lag.processing);
            }
        }
        Some(Self {
            duplicates: all.duplicates.saturating_sub(before.0),
            lost: all.lost.saturating_sub(before.1),
            peak_lag: peak.0,
            is_peak_sampled: peak.1,
        })
    }
}
