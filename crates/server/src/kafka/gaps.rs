//! Keeps an idempotent producer's later batches from overtaking one that was refused.
//!
//! A partition lets a producer that it does not know start at any sequence number. So if the first
//! batch fails and the next is in flight already, that one would be stored, and the producer would
//! take its success to cover both.

use std::collections::BTreeMap;

use groupscope_store::Sequence;
use groupscope_wire::Uuid;

/// Past this, an arbitrary one is forgotten.
const MAX_GAPS: usize = 10_000;

/// The refused batches of one connection that have not been sent again.
#[derive(Default)]
pub(super) struct Gaps(BTreeMap<(Destination, i64), Sequence>);

/// A partition as the request names it, since a refusal may come before it is looked up.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Destination {
    pub(super) topic: String,
    pub(super) topic_id: Uuid,
    pub(super) index: i32,
}

impl Gaps {
    pub(super) fn lie_before(&self, destination: &Destination, batch: Sequence) -> bool {
        !self.0.is_empty()
            && (self.0.get(&(destination.clone(), batch.producer_id)))
                .is_some_and(|refused| refused.epoch == batch.epoch && refused.first < batch.first)
    }

    pub(super) fn note(&mut self, destination: Destination, batch: Sequence, is_stored: bool) {
        if is_stored {
            self.0.remove(&(destination, batch.producer_id));
        } else if !self.lie_before(&destination, batch) {
            if self.0.len() >= MAX_GAPS {
                self.0.pop_first();
            }
            self.0.insert((destination, batch.producer_id), batch);
        }
    }
}
