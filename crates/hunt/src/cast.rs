//! Which clients and protocols a seed's story has.

use std::ops::Range;

/// Each million seeds has the next cast, so that a new cast leaves the earlier stories alone.
const SEEDS_EACH: u64 = 1_000_000;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Cast {
    /// Java and librdkafka under the classic protocol.
    Classic,
    /// Java, librdkafka and franz-go under KIP-848.
    Kip848,
    /// Each process chooses its protocol as it starts, so the group migrates both ways.
    Mixed,
    /// All five clients under the classic protocol.
    AllClients,
}

impl Cast {
    pub const ALL: [Self; 4] = [Self::Classic, Self::Kip848, Self::Mixed, Self::AllClients];

    pub fn of(seed: u64) -> Self {
        Self::ALL[(seed / SEEDS_EACH) as usize % Self::ALL.len()]
    }

    pub fn first_seeds(self, count: u64) -> Range<u64> {
        let first = self as u64 * SEEDS_EACH;
        first..first + count.min(SEEDS_EACH)
    }
}
