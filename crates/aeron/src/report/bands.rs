//! A shard's messages as a few stretches that can be drawn.

use super::{Fate, Outcome, Report};
use crate::Millis;

/// The run is cut into this many slots, each of which shows its most worrying message.
const SLOTS: u64 = 500;

/// Messages that were sent in one stretch of time, and fared alike.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Band {
    pub from_ms: Millis,
    pub until_ms: Millis,
    pub fate: Fate,
    /// A bit for each worker that processed them.
    workers: u16,
}

impl Band {
    pub fn workers(&self) -> Vec<usize> {
        (0..u16::BITS as usize).filter(|worker| self.workers >> worker & 1 == 1).collect()
    }
}

impl Report {
    pub fn bands(&self, outcome: &Outcome, shard: usize) -> Vec<Band> {
        let duration_ms = u64::from(self.scenario.duration_ms);
        let sent_ms = |number: &u32| self.stream.messages[*number as usize].sent_ms;
        let slot = |number: &u32| u64::from(sent_ms(number)) * SLOTS / duration_ms;
        let end_ms = self.stream.messages.len() as u64 * 1000 / u64::from(self.scenario.rate);
        let until_ms = end_ms.min(duration_ms) as Millis;
        let mut bands: Vec<Band> = Vec::new();
        for numbers in self.stream.shards[shard].chunk_by(|a, b| slot(a) == slot(b)) {
            let worst = numbers
                .iter()
                .map(|&it| it as usize)
                .max_by_key(|&it| outcome.fate(it))
                .unwrap_or(0);
            let workers = outcome.receipts(worst).fold(0, |bits, it| bits | 1 << it.worker);
            let from_ms = if bands.is_empty() { 0 } else { sent_ms(&numbers[0]) };
            let band = Band { from_ms, until_ms, fate: outcome.fate(worst), workers };
            match bands.last_mut() {
                Some(last) if (last.fate, last.workers) == (band.fate, band.workers) => continue,
                Some(last) => last.until_ms = from_ms,
                None => {}
            }
            bands.push(band);
        }
        bands
    }
}
