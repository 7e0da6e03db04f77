//! What the publisher sends, which is the same under every scheme.

use groupscope_trace::words;
use groupscope_wire::inspect::Inspection;

use crate::scenario::{Action, Deal};
use crate::{Frame, Millis, Publication, Scenario, frames};

const FIRST_STREAM_ID: i32 = 1000;

#[derive(Debug)]
pub struct Stream {
    /// A message's number is its index.
    pub messages: Vec<Message>,
    /// The numbers of each shard's messages. A cursor is an index into one of these.
    pub(crate) shards: Vec<Vec<u32>>,
    seed: u64,
    mtu: u32,
    term_length: u32,
}

#[derive(Debug, Clone, Copy)]
pub struct Message {
    pub sent_ms: Millis,
    pub key: u32,
    pub shard: usize,
    pub payload: u32,
    /// Each session of the publisher makes one for each shard, in order.
    pub recording: u32,
    /// The position before it, and before any padding.
    pub start: u64,
    /// The position after it, which is the one to save.
    pub position: u64,
}

/// How far a shard has been read, as a worker stores it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Progress {
    pub recording: u32,
    pub position: u64,
}

impl Stream {
    pub(crate) fn publish(scenario: &Scenario) -> Self {
        let &Scenario { seed, mtu, term_length, shards, .. } = scenario;
        let mut stream =
            Self { messages: Vec::new(), shards: vec![Vec::new(); shards], seed, mtu, term_length };
        let restarts = scenario.events.iter().filter(|it| it.action == Action::RestartPublisher);
        let mut restarts = restarts.map(|event| event.at_ms).peekable();
        let (mut session, mut positions) = (0, vec![0; shards]);
        for number in 0..scenario.messages {
            let sent_ms = (u64::from(number) * 1000 / u64::from(scenario.rate)) as Millis;
            while restarts.next_if(|&at_ms| at_ms <= sent_ms).is_some() {
                session += 1;
                positions.fill(0);
            }
            let key = (split_mix(seed, number) % u64::from(scenario.keys)) as u32;
            let shard = if scenario.deal == Deal::Key { key } else { number } as usize % shards;
            let payload = scenario.payloads[number as usize % scenario.payloads.len()];
            let (recording, start) = ((session * shards + shard) as u32, positions[shard]);
            let position = stream.publication(recording).end_of(start, payload);
            positions[shard] = position;
            stream.shards[shard].push(number);
            stream.messages.push(Message {
                sent_ms,
                key,
                shard,
                payload,
                recording,
                start,
                position,
            });
        }
        stream
    }

    pub fn shard_count(&self) -> usize {
        self.shards.len()
    }

    pub fn publication(&self, recording: u32) -> Publication {
        let bits = split_mix(!self.seed, recording);
        Publication {
            mtu: self.mtu,
            term_length: self.term_length,
            session_id: bits as i32,
            stream_id: FIRST_STREAM_ID + (recording as usize % self.shards.len()) as i32,
            initial_term_id: (bits >> 32) as i32,
        }
    }

    pub fn frames(&self, message: &Message) -> impl Iterator<Item = Frame> + use<> {
        self.publication(message.recording).frames(message.start, message.payload)
    }

    /// A message's frames with their labels. Its payload starts as the Java example's does.
    pub fn inspect(&self, number: usize) -> (Vec<u8>, Inspection) {
        let message = &self.messages[number];
        let opening = [&(number as u64).to_le_bytes()[..], &message.key.to_le_bytes()].concat();
        let frames: Vec<_> = self.frames(message).collect();
        frames::inspect(&self.publication(message.recording), &frames, &opening)
    }

    pub fn describe(&self, message: &Message) -> String {
        let Message { key, shard, .. } = message;
        let fragments = self.frames(message).filter(|it| !it.is_padding).count();
        let padding = self.frames(message).find(|it| it.is_padding).map(|it| it.length.into());
        let padding = padding
            .map(|bytes| format!(", after {} bytes that pad the term", words::figure(bytes)));
        let [payload, start, end] =
            [message.payload.into(), message.start, message.position].map(words::figure);
        format!(
            "Sent at {} with key {key}, on shard {shard}. Its {payload}-byte payload takes {}{}, \
             and moves the publisher from position {start} to {end}.",
            words::time(message.sent_ms.into()),
            if fragments == 1 { "one frame".to_owned() } else { format!("{fragments} fragments") },
            padding.unwrap_or_default(),
        )
    }

    /// The first message that `shard` is sent from `at_ms` on, or else its last.
    pub fn nearest(&self, shard: usize, at_ms: Millis) -> Option<usize> {
        let numbers = self.shards.get(shard)?;
        numbers.get(self.live_cursor(shard, at_ms)).or(numbers.last()).map(|&it| it as usize)
    }

    pub(crate) fn at(&self, shard: usize, cursor: usize) -> Option<(u32, &Message)> {
        self.shards[shard].get(cursor).map(|&number| (number, &self.messages[number as usize]))
    }

    /// Where a subscriber starts that joins at `at_ms`.
    pub(crate) fn live_cursor(&self, shard: usize, at_ms: Millis) -> usize {
        self.shards[shard].partition_point(|&it| self.messages[it as usize].sent_ms < at_ms)
    }

    /// `None` before the first message.
    pub(crate) fn progress(&self, shard: usize, cursor: usize) -> Option<Progress> {
        self.at(shard, cursor.checked_sub(1)?).map(|(_, message)| message.progress())
    }

    /// Where a replay from `progress` starts.
    pub(crate) fn cursor(&self, shard: usize, progress: Option<Progress>) -> usize {
        self.shards[shard]
            .partition_point(|&it| Some(self.messages[it as usize].progress()) <= progress)
    }
}

impl Message {
    fn progress(&self) -> Progress {
        Progress { recording: self.recording, position: self.position }
    }
}

/// SplitMix64, which is also what Java's `SplittableRandom` gives, so the example deals the same keys.
fn split_mix(seed: u64, nth: u32) -> u64 {
    let mut bits = seed.wrapping_add((u64::from(nth) + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15));
    for (shift, factor) in [(30, 0xbf58_476d_1ce4_e5b9), (27, 0x94d0_49bb_1331_11eb), (31, 1)] {
        bits = (bits ^ (bits >> shift)).wrapping_mul(factor);
    }
    bits
}
