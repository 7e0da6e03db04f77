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
    /// Steps that were left out, because they would meet a known difference.
    pub(crate) unsent: usize,
    /// Ours, that passed during a wait.
    pub(crate) deadlines: usize,
    /// Those too close to another, or to a step, for a check on each side.
    pub(crate) crowded_deadlines: usize,
    /// Plays that were repeated because they fell behind.
    pub(crate) late_plays: usize,
    /// Plays that differed, of scripts that then passed at the same margin.
    pub(crate) differing_plays: usize,
    /// 0 if no script waits.
    pub(crate) widest_margin_ms: u64,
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
        self.unsent += other.unsent;
        self.deadlines += other.deadlines;
        self.crowded_deadlines += other.crowded_deadlines;
        self.late_plays += other.late_plays;
        self.differing_plays += other.differing_plays;
        self.widest_margin_ms = self.widest_margin_ms.max(other.widest_margin_ms);
        for (outcome, count) in other.outcomes {
            *self.outcomes.entry(outcome).or_default() += count;
        }
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { scripts, replies, abandoned, outcomes, .. } = self;
        let requests: usize = outcomes.values().sum();
        write!(f, "{scripts} scripts, {requests} requests, {replies} equal replies, ")?;
        writeln!(f, "{abandoned} requests that only we answer")?;
        if self.unsent > 0 {
            writeln!(f, "  {} requests were not sent, as Kafka mishandles them", self.unsent)?;
        }
        if self.widest_margin_ms > 0 {
            let Self { deadlines, crowded_deadlines, late_plays, differing_plays, .. } = self;
            let checked = deadlines - crowded_deadlines;
            writeln!(f, "  deadlines checked on both sides: {checked} of {deadlines}")?;
            write!(
                f,
                "  retries: {late_plays} after lateness, {differing_plays} after a difference"
            )?;
            writeln!(f, "; widest margin: {} ms", self.widest_margin_ms)?;
        }
        if f.alternate() {
            outcomes.iter().try_for_each(|(outcome, count)| writeln!(f, "{count:>8} {outcome}"))?;
        }
        Ok(())
    }
}
