//! Waits that double after each failure.

use groupscope_events::Millis;

/// Kafka's clients vary each wait by up to this much, so that they do not all retry at once.
const JITTER_PERCENT: u64 = 20;

#[derive(Debug, Clone)]
pub(crate) struct Backoff {
    first_ms: Millis,
    max_ms: Millis,
    failures: u32,
    random: u64,
    /// No retry before this time.
    pub(crate) until_ms: Millis,
}

/// Each backoff draws its own random numbers, so that one retry does not shift the others.
#[derive(Clone, Copy)]
pub(crate) enum Purpose {
    AnyBroker = 1,
    CoordinatorConnection,
    Lookup,
    Metadata,
    Heartbeat,
    Offsets,
}

impl Backoff {
    pub(crate) fn new(first_ms: Millis, max_ms: Millis, seed: u64, purpose: Purpose) -> Self {
        let random = scramble(seed ^ scramble(purpose as u64));
        Self { first_ms, max_ms, failures: 0, random, until_ms: 0 }
    }

    pub(crate) fn fail(&mut self, now_ms: Millis) {
        self.random = scramble(self.random);
        let percent = 100 - JITTER_PERCENT + self.random % (2 * JITTER_PERCENT + 1);
        let doubled_ms = (self.first_ms << self.failures.min(20)).min(self.max_ms);
        // Never zero, so that time passes between retries.
        let wait_ms = (doubled_ms * percent / 100).min(self.max_ms).max(1);
        self.until_ms = self.until_ms.max(now_ms.saturating_add(wait_ms));
        self.failures = self.failures.saturating_add(1);
    }

    pub(crate) fn succeed(&mut self) {
        self.failures = 0;
    }
}

/// One step of SplitMix64.
pub(crate) fn scramble(state: u64) -> u64 {
    let mut bits = state.wrapping_add(0x9e37_79b9_7f4a_7c15);
    bits = (bits ^ (bits >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    bits = (bits ^ (bits >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    bits ^ (bits >> 31)
}
