//! How records arrive, and a consumer's account of how it reads them.

use std::fmt;

use serde::Serialize;

use crate::Millis;

/// A rate times a span in milliseconds counts records in these parts.
pub(crate) const PARTS: u64 = 1_000_000_000;

/// Millionths of a record a second.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(transparent)]
pub struct Rate(pub u64);

impl Rate {
    pub const ONE_A_SECOND: Self = Self(1_000_000);
}

/// Records a second, such as `12.5`.
impl fmt::Display for Rate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let text =
            format!("{}.{:06}", self.0 / Self::ONE_A_SECOND.0, self.0 % Self::ONE_A_SECOND.0);
        f.write_str(text.trim_end_matches('0').trim_end_matches('.'))
    }
}

/// A partition that was empty at `since_ms`, and has gained records evenly ever since.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Supply {
    pub rate: Rate,
    pub since_ms: Millis,
}

impl Supply {
    pub fn new(rate: Rate, since_ms: Millis) -> Self {
        Self { rate, since_ms }
    }

    pub fn end_offset(self, at_ms: Millis) -> u64 {
        let age_ms = at_ms.saturating_sub(self.since_ms);
        let whole = (self.rate.0 / PARTS).saturating_mul(age_ms);
        whole.saturating_add((self.rate.0 % PARTS).saturating_mul(age_ms) / PARTS)
    }

    /// When the record at `offset` arrives.
    #[doc(hidden)]
    pub fn arrival_ms(self, offset: u64) -> Millis {
        let parts = (u128::from(offset) + 1) * u128::from(PARTS);
        let age_ms = parts.div_ceil(self.rate.0.max(1).into());
        self.since_ms.saturating_add(age_ms.try_into().unwrap_or(Millis::MAX))
    }

    /// When the end next moves, after `at_ms`.
    pub(crate) fn next_arrival_ms(self, at_ms: Millis) -> Millis {
        let age_ms = at_ms.saturating_sub(self.since_ms);
        let missing = PARTS - (self.rate.0 % PARTS).saturating_mul(age_ms) % PARTS;
        at_ms.saturating_add(missing.div_ceil(self.rate.0.max(1)))
    }
}

/// How a consumer reads from one poll on, until it reports another way or its process ends. All its
/// progress follows from this.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Reading {
    /// When that poll was, in microseconds.
    pub from_us: u64,
    /// The time spent on each record.
    pub process_us: u64,
    /// The most records that one poll takes.
    pub batch: u64,
    /// Empty when it stops reading.
    pub sources: Vec<Source>,
}

/// Partitions of one topic that fill alike.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Source {
    pub topic: String,
    pub supply: Supply,
    /// Each partition, with the offset of the first record to read.
    pub starts: Vec<(i32, u64)>,
}

impl Source {
    pub fn new(topic: &str, supply: Supply, starts: Vec<(i32, u64)>) -> Self {
        Self { topic: topic.to_owned(), supply, starts }
    }
}

impl Reading {
    pub fn new(from_us: u64, process_us: u64, batch: u64, sources: Vec<Source>) -> Self {
        Self { from_us, process_us, batch, sources }
    }

    /// Each source and partition with its first offset.
    pub fn starts(&self) -> impl Iterator<Item = (&Source, i32, u64)> {
        let sources = self.sources.iter();
        sources.flat_map(|it| it.starts.iter().map(move |&(number, start)| (it, number, start)))
    }
}
