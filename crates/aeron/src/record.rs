//! What a scheme did, as it writes it down while it plays.

use serde::Serialize;

use crate::Millis;

#[derive(Debug, Default)]
pub(crate) struct Record {
    /// In time order.
    pub deliveries: Vec<Delivery>,
    pub moments: Vec<Moment>,
    /// For each shard, the stretches in which no worker was reading it.
    pub stalls: Vec<Vec<(Millis, Millis)>>,
    /// For each shard, the first cursor that a worker would still read, had the run gone on.
    pub frontiers: Vec<usize>,
    /// The shards that each worker reads at the end.
    pub assignment: Vec<Vec<usize>>,
}

/// A message had its effect.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Delivery {
    pub message: u32,
    pub at_ms: Millis,
    pub worker: u8,
}

/// Something that explains a scheme's figures.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Moment {
    pub at_ms: Millis,
    pub kind: &'static str,
    pub text: String,
}

impl Record {
    pub(crate) fn new(shards: usize) -> Self {
        Self { stalls: vec![Vec::new(); shards], ..Self::default() }
    }

    pub(crate) fn deliver(&mut self, at_ms: Millis, worker: usize, message: u32) {
        self.deliveries.push(Delivery { message, at_ms, worker: worker as u8 });
    }

    pub(crate) fn tell(&mut self, at_ms: Millis, kind: &'static str, text: String) {
        self.moments.push(Moment { at_ms, kind, text });
    }

    /// `read` has a bit for each shard that some worker reads in the millisecond from `now_ms`.
    pub(crate) fn watch(&mut self, now_ms: Millis, read: u32) {
        if read.trailing_ones() as usize >= self.stalls.len() {
            return;
        }
        for (_, stalls) in self.stalls.iter_mut().enumerate().filter(|it| read >> it.0 & 1 == 0) {
            match stalls.last_mut() {
                Some((_, until_ms)) if *until_ms == now_ms => *until_ms += 1,
                _ => stalls.push((now_ms, now_ms + 1)),
            }
        }
    }
}
