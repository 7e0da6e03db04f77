//! What one run cost.

use groupscope_events::{Millis, Rate};
use groupscope_trace::{Analysis, FindingKind, Lag, Records, Summary};

use super::fewest::fewest_moves;
use super::plot::Plot;
use crate::costs::{Costs, SAMPLED, UNCOUNTED};
use crate::{Judgement, Simulation};

#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Outcome {
    /// The assignor that ran last, named as on the wire.
    pub assignor: Option<String>,
    pub rebalances: usize,
    pub moved: u64,
    /// What the run's own changes needed, had each gone to the nearest balanced assignment.
    /// It is above `moved` if the run saved moves by staying unbalanced, or ended before making them.
    pub fewest_moves: u64,
    pub unread_partition_ms: Millis,
    /// How long the rollouts that began from `measure_from` on took in all.
    /// `None` if there were none, or one did not finish.
    pub rollout_ms: Option<Millis>,
    pub duplicates: u64,
    pub lost: u64,
    pub peak_lag: Lag,
    /// The most partitions that a running consumer owns at the end, less the fewest.
    pub partition_spread: usize,
    /// The same for the records a second that arrive in them.
    pub load_spread: Rate,
    /// Why the figures may flatter it: consumers that failed, or a rollout that did not finish.
    pub troubles: Vec<String>,
    pub judgements: Vec<Judgement>,
    /// Each kind once, the gravest first.
    pub findings: Vec<FindingKind>,
    pub(super) has_records: bool,
    pub(super) plot: Plot,
}

impl Outcome {
    pub(super) fn new(
        run: &Simulation,
        analysis: &Analysis,
        names: &[String],
    ) -> Result<Self, String> {
        let summary = run.summary(analysis);
        let costs = Costs::new(run, analysis, &summary);
        let (records, at_end) = costs.records.zip(summary.records.as_ref()).ok_or(UNCOUNTED)?;
        let owned = summary.assignment.values();
        let counts: Vec<usize> = owned.map(|it| it.values().map(Vec::len).sum()).collect();
        let mut findings: Vec<FindingKind> = summary.findings.iter().map(|it| it.kind).collect();
        findings.dedup();
        let mut troubles = troubles(run, analysis, &summary);
        troubles.extend(
            records.is_peak_sampled.then(|| format!("The lag may have been higher: {SAMPLED}.")),
        );
        Ok(Self {
            assignor: summary.rebalances.iter().rev().find_map(|row| row.protocol.clone()),
            rebalances: costs.rebalances,
            moved: costs.moved,
            fewest_moves: fewest_moves(run.trace(), analysis, run.scenario().measure_from_ms),
            unread_partition_ms: costs.unread_partition_ms,
            rollout_ms: rollout_ms(run),
            duplicates: records.duplicates,
            lost: records.lost,
            peak_lag: records.peak_lag,
            partition_spread: counts.iter().max().unwrap_or(&0) - counts.iter().min().unwrap_or(&0),
            load_spread: at_end.load_spread,
            troubles,
            judgements: run.judge_by(analysis, &summary, &costs),
            findings,
            has_records: run.scenario().has_records(),
            plot: Plot::new(run, analysis, names),
        })
    }
}

fn rollout_ms(run: &Simulation) -> Option<Millis> {
    let mut rollouts = run.rollouts();
    rollouts.retain(|it| it.started_ms >= run.scenario().measure_from_ms);
    rollouts.first()?;
    rollouts.iter().map(|it| Some(it.finished_ms? - it.started_ms)).sum()
}

fn troubles(run: &Simulation, analysis: &Analysis, summary: &Summary) -> Vec<String> {
    let mut troubles = Vec::from_iter(run.casualties(analysis).map(|it| it + "."));
    troubles.extend(summary.records.as_ref().and_then(Records::overload));
    let unfinished = run.rollouts().into_iter().find(|it| it.finished_ms.is_none());
    troubles.extend(unfinished.map(|it| it.sentence()));
    troubles.extend(summary.records.iter().flat_map(|it| &it.no_progress).map(|it| it.describe()));
    if !summary.assignment.is_empty() {
        troubles.extend(run.unrest(analysis).map(|why| format!("At the end, {why}.")));
    }
    troubles
}
