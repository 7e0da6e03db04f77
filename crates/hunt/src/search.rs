//! Runs a range of seeds on all cores.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use rayon::prelude::*;

use crate::{Cast, Finding, Hazard, Plot, judge};

/// A search ends with the batch in which it first finds something, however many threads it has.
const BATCH: u64 = 50;

#[derive(Debug, Clone, Default)]
pub struct Survey {
    pub seeds: u64,
    pub seeds_by_cast: BTreeMap<Cast, u64>,
    /// What was looked for, by seed.
    pub found: BTreeMap<u64, Finding>,
    /// How many seeds met each hazard.
    pub hazards: BTreeMap<&'static str, u64>,
    pub counts: BTreeMap<&'static str, u64>,
}

impl Survey {
    /// The hazards that more seeds met than their [ceiling](Hazard::ceiling) allows.
    pub fn excesses(&self) -> Vec<String> {
        let excess = |hazard: Hazard| {
            let (name, ceiling) = (hazard.name(), hazard.ceiling(&self.seeds_by_cast));
            let met = self.hazards.get(name).filter(|met| **met > ceiling)?;
            Some(format!("{met} seeds meet the hazard {name}, and at most {ceiling} should"))
        };
        Hazard::ALL.into_iter().filter_map(excess).collect()
    }
}

/// Looks for the `wanted` checker or hazard, or else for any violation.
pub fn search(seeds: Range<u64>, wanted: Option<&str>, keeps_going: bool) -> Survey {
    let mut survey = Survey::default();
    for first in seeds.clone().step_by(BATCH as usize) {
        let batch = (first..first.saturating_add(BATCH).min(seeds.end)).into_par_iter();
        let judgements: Vec<_> =
            batch.map(|seed| (seed, judge(&Plot::from_seed(seed).text()))).collect();
        for (seed, judgement) in judgements {
            survey.seeds += 1;
            *survey.seeds_by_cast.entry(Cast::of(seed)).or_default() += 1;
            survey.found.extend(judgement.find(wanted).map(|finding| (seed, finding.clone())));
            for name in judgement.hazards.iter().map(|it| it.name).collect::<BTreeSet<_>>() {
                *survey.hazards.entry(name).or_default() += 1;
            }
            for (what, count) in judgement.counts {
                *survey.counts.entry(what).or_default() += count;
            }
        }
        if !keeps_going && !survey.found.is_empty() {
            break;
        }
    }
    survey
}
