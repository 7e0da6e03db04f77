//! Runs a range of seeds on all cores.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use rayon::prelude::*;

use crate::{Finding, Story, judge};

/// A search ends with the batch in which it first finds something, however many threads it has.
const BATCH: u64 = 50;

#[derive(Debug, Clone, Default)]
pub struct Tally {
    pub seeds: u64,
    /// What was looked for, by seed.
    pub found: BTreeMap<u64, Finding>,
    /// How many seeds met each hazard.
    pub hazards: BTreeMap<&'static str, u64>,
    pub counts: BTreeMap<&'static str, u64>,
}

/// Looks for the `wanted` checker or hazard, or else for any violation.
pub fn search(seeds: Range<u64>, wanted: Option<&str>, keeps_going: bool) -> Tally {
    let mut tally = Tally::default();
    for first in seeds.clone().step_by(BATCH as usize) {
        let batch = (first..first.saturating_add(BATCH).min(seeds.end)).into_par_iter();
        let verdicts: Vec<_> =
            batch.map(|seed| (seed, judge(&Story::from_seed(seed).text()))).collect();
        for (seed, verdict) in verdicts {
            tally.seeds += 1;
            tally.found.extend(verdict.find(wanted).map(|finding| (seed, finding.clone())));
            for name in verdict.hazards.iter().map(|it| it.name).collect::<BTreeSet<_>>() {
                *tally.hazards.entry(name).or_default() += 1;
            }
            for (what, count) in verdict.counts {
                *tally.counts.entry(what).or_default() += count;
            }
        }
        if !keeps_going && !tally.found.is_empty() {
            break;
        }
    }
    tally
}
