//! A rolling restart, a change of scale or a crash loop: processes ended and started in batches.

use groupscope_events::Millis;
use groupscope_trace::{Readiness, RolloutStage};

use super::{Settings, Verb};

/// What the default duration allows for the group to settle: three of KIP-848's heartbeats.
const SETTLE_MS: Millis = 15_000;

/// Its times are not known in advance, since it waits for processes and for the group.
#[derive(Debug, Clone, PartialEq)]
pub struct Rollout {
    pub(crate) verb: Verb,
    pub(crate) opening: RolloutStage,
    pub(crate) turns: Vec<Replacement>,
    pub(crate) pace: Pace,
}

/// What becomes of one place in the deployment.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Replacement {
    /// The name of the place's first consumer. A surge gives the place to one with another name.
    pub seat: String,
    /// Who the scenario has in the place by then.
    pub old: Option<String>,
    pub new: Option<(String, Settings)>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Pace {
    pub batch: usize,
    pub surge: bool,
    pub kills: bool,
    pub wait_for: Readiness,
    pub down_ms: Millis,
    /// The time down doubles with each batch, up to this.
    pub max_down_ms: Millis,
    pub pause_ms: Millis,
}

impl Pace {
    pub(crate) fn down_ms(&self, batch: usize) -> Millis {
        (self.down_ms << batch.min(32)).min(self.max_down_ms.max(self.down_ms))
    }
}

impl Rollout {
    /// How long it takes at most, if the group settles after each change.
    pub(super) fn allowance_ms(&self, session_ms: Millis) -> Millis {
        let pace = &self.pace;
        let mut total_ms = 0;
        for (nth, batch) in self.turns.chunks(pace.batch).enumerate() {
            let settings = batch.iter().filter_map(|turn| Some(&turn.new.as_ref()?.1));
            let callbacks_ms = settings.map(Settings::revoke_time_ms).max().unwrap_or(0);
            let settle_ms = match pace.wait_for {
                Readiness::Nothing => 0,
                _ => SETTLE_MS + 2 * callbacks_ms + if pace.kills { session_ms } else { 0 },
            };
            total_ms += callbacks_ms + pace.down_ms(nth) + pace.pause_ms;
            total_ms += settle_ms << u8::from(pace.surge);
        }
        total_ms - pace.pause_ms.min(total_ms)
    }
}
