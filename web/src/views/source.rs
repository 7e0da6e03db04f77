//! Whatever owns a trace, and the ways to move through it.

use groupscope_events::Millis;
use groupscope_trace::{Analysis, Flow, Trace, Weight};

/// A point in a trace. Its time may lie between its step and the next.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(crate) struct Cursor {
    pub step: usize,
    pub at_ms: Millis,
}

/// Its trace has at least one step.
pub(crate) trait Source {
    fn trace(&self) -> &Trace;
    fn analysis(&self) -> &Analysis;

    /// Its records and commits, if it keeps track of them.
    fn flow(&self) -> Option<&Flow> {
        None
    }

    /// An import may show only some members' partitions, so that the rest is unknown, not unread.
    fn shows_ownership(&self) -> bool {
        self.trace().origin.is_none() || self.analysis().shows_ownership(self.trace())
    }

    fn at_step(&self, step: usize) -> Cursor {
        let step = step.min(self.trace().steps.len() - 1);
        Cursor { step, at_ms: self.trace().steps[step].at_ms }
    }

    fn at_time(&self, at_ms: Millis) -> Cursor {
        Cursor { step: self.trace().step_at(at_ms), at_ms: at_ms.min(self.trace().end_ms) }
    }

    fn next_step(&self, after: usize, min_weight: Weight) -> Option<usize> {
        let weights = self.analysis().weights();
        (after + 1..weights.len()).find(|&step| weights[step] >= min_weight)
    }

    /// The step itself if it weighs enough, or else the last one before it that does.
    fn latest_step(&self, up_to: usize, min_weight: Weight) -> usize {
        let weights = self.analysis().weights();
        weights.iter().take(up_to + 1).rposition(|weight| *weight >= min_weight).unwrap_or(0)
    }

    /// Where the group next comes to rest or, if it never does, the last thing worth seeing.
    fn next_rest(&self, after: usize) -> Option<usize> {
        let settled = self.analysis().settled_steps().iter().copied().find(|&step| step > after);
        settled.or_else(|| {
            Some(self.latest_step(usize::MAX - 1, Weight::Notable)).filter(|&last| last > after)
        })
    }
}
