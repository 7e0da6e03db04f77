//! What a run has compared.

use std::collections::BTreeMap;
use std::fmt;

use groupscope_wire::ApiKey;

#[derive(Debug, Default)]
pub(crate) struct Tally {
    pub(crate) scripts: usize,
    /// Without those to the probes after each step.
    pub(crate) replies: usize,
    /// Parked requests that we refused and Kafka never answered.
    pub(crate) abandoned: usize,
    /// What each request met at once.
    pub(crate) outcomes: BTreeMap<String, usize>,
}

impl Tally {
    pub(crate) fn saw(&mut self, api: ApiKey, outcome: &str) {
        *self.outcomes.entry(format!("{api} {outcome}")).or_default() += 1;
    }

    pub(crate) fn add(&mut self, other: Self) {
        self.scripts += other.scripts;
        self.replies += other.replies;
        self.abandoned += other.abandoned;
        for (outcome, count) in other.outcomes {
            *self.outcomes.entry(outcome).or_default() += count;
        }
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { scripts, replies, abandoned, outcomes } = self;
        let requests: usize = outcomes.values().sum();
        write!(f, "{scripts} scripts, {requests} requests, {replies} equal replies, ")?;
        writeln!(f, "{abandoned} requests that only we answer")?;
        if f.alternate() {
            outcomes.iter().try_for_each(|(outcome, count)| writeln!(f, "{count:>8} {outcome}"))?;
        }
        Ok(())
    }
}
