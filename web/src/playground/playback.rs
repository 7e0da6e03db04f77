//! Play: virtual time runs at the chosen speed, and lingers on each message long enough to see it.

use groupscope_events::Millis;
use groupscope_trace::Weight;

use super::run::Run;
use crate::views::{Cursor, Source};

/// Messages are a millisecond apart, so without this a whole rebalance would pass in one frame.
const LINGER_MS: Millis = 500;

#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Playback {
    linger_ms: Millis,
}

impl Playback {
    /// Spends `budget_ms`, which is real time multiplied by the speed.
    pub(super) fn advance(
        &mut self,
        run: &Run,
        mut cursor: Cursor,
        min_weight: Weight,
        mut budget_ms: Millis,
    ) -> Cursor {
        loop {
            let lingered_ms = self.linger_ms.min(budget_ms);
            self.linger_ms -= lingered_ms;
            budget_ms -= lingered_ms;
            if budget_ms == 0 {
                return cursor;
            }
            let next = run.next_step(cursor.step, min_weight).map(|step| run.at_step(step));
            let Some(next) = next.filter(|next| next.at_ms <= cursor.at_ms + budget_ms) else {
                return run.at_time((cursor.at_ms + budget_ms).min(run.trace().end_ms));
            };
            budget_ms -= next.at_ms.saturating_sub(cursor.at_ms);
            self.linger_ms = LINGER_MS;
            cursor = next;
        }
    }
}
