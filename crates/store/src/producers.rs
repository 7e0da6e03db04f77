//! What is remembered of idempotent producers, so that a retry is stored once.

use std::collections::BTreeMap;

use groupscope_wire::{ErrorCode, Uuid};

use crate::batch::Header;
use crate::{Batch, PartitionId, Refusal};

/// Pairs of a partition and a producer. Past this, the pair that has been idle longest is forgotten.
const MAX_PRODUCERS: usize = 100_000;
const REMEMBERED_BATCHES: usize = 5;

/// A partition and a producer id.
pub(crate) type ProducerKey = (PartitionId, i64);

#[derive(Debug, Default)]
pub(crate) struct Producers {
    states: BTreeMap<ProducerKey, Producer>,
    by_last_use: BTreeMap<u64, ProducerKey>,
}

#[derive(Debug, Clone)]
pub(crate) struct Producer {
    /// Higher for a producer that wrote later.
    pub(crate) last_use: u64,
    pub(crate) epoch: i16,
    /// Oldest first.
    pub(crate) batches: Vec<Sent>,
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Sent {
    pub(crate) first_sequence: i32,
    pub(crate) count: i32,
    pub(crate) base_offset: i64,
}

impl Producers {
    /// Whether the batch is the producer's next. For a retry, gives the offset of the original.
    pub(crate) fn check(
        &self,
        partition: PartitionId,
        batch: &Batch,
    ) -> Result<Option<i64>, Refusal> {
        let Header { producer_id, producer_epoch: epoch, first_sequence, count, .. } = batch.header;
        let Some(known) = self.states.get(&(partition, producer_id)) else {
            if batch.follows_a_gap {
                let message =
                    format!("Producer {producer_id} must first send its refused batch again.");
                return Err(Refusal::new(ErrorCode::OUT_OF_ORDER_SEQUENCE_NUMBER, message));
            }
            // Kafka lets a producer that it does not know start anywhere.
            return Ok(None);
        };
        if epoch < known.epoch {
            let message =
                format!("Producer {producer_id} sent epoch {epoch} after epoch {}.", known.epoch);
            return Err(Refusal::new(ErrorCode::INVALID_PRODUCER_EPOCH, message));
        }
        let earlier = if epoch == known.epoch { known.batches.as_slice() } else { &[] };
        if let Some(original) =
            earlier.iter().find(|sent| (sent.first_sequence, sent.count) == (first_sequence, count))
        {
            return Ok(Some(original.base_offset));
        }
        // After `i32::MAX` comes 0.
        let expected = earlier
            .last()
            .map_or(0, |sent| sent.first_sequence.wrapping_add(sent.count) & i32::MAX);
        if first_sequence != expected {
            let message = format!(
                "Producer {producer_id} sent sequence number {first_sequence}, and {expected} is next."
            );
            return Err(Refusal::new(ErrorCode::OUT_OF_ORDER_SEQUENCE_NUMBER, message));
        }
        Ok(None)
    }

    /// Notes a batch that passed `check`, and returns the producer's new state.
    pub(crate) fn note(
        &mut self,
        partition: PartitionId,
        batch: &Header,
        base_offset: i64,
    ) -> Producer {
        let key = (partition, batch.producer_id);
        let last_use = self.by_last_use.last_key_value().map_or(0, |(latest, _)| latest + 1);
        let same_epoch = self.remove(key).filter(|known| known.epoch == batch.producer_epoch);
        let mut batches = same_epoch.map(|known| known.batches).unwrap_or_default();
        if batches.len() >= REMEMBERED_BATCHES {
            batches.remove(0);
        }
        batches.push(Sent {
            first_sequence: batch.first_sequence,
            count: batch.count,
            base_offset,
        });
        let producer = Producer { last_use, epoch: batch.producer_epoch, batches };
        self.insert(key, producer.clone());
        producer
    }

    pub(crate) fn insert(&mut self, key: ProducerKey, producer: Producer) {
        self.by_last_use.insert(producer.last_use, key);
        self.states.insert(key, producer);
    }

    pub(crate) fn forget_one_past_limit(&mut self) -> Option<ProducerKey> {
        let idlest =
            *self.by_last_use.values().next().filter(|_| self.states.len() > MAX_PRODUCERS)?;
        self.remove(idlest);
        Some(idlest)
    }

    pub(crate) fn forget_topic(&mut self, topic: Uuid) {
        let keys = (PartitionId { topic, index: 0 }, 0)
            ..=(PartitionId { topic, index: i32::MAX }, i64::MAX);
        while let Some((&key, _)) = self.states.range(keys.clone()).next() {
            self.remove(key);
        }
    }

    fn remove(&mut self, key: ProducerKey) -> Option<Producer> {
        let producer = self.states.remove(&key)?;
        self.by_last_use.remove(&producer.last_use);
        Some(producer)
    }
}
