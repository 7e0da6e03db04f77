//! What bytes look like, where their place in a stream does not say what they are.

use groupscope_wire::ApiKey;

use crate::Reading;
use crate::fit::{Candidate, Judge};
use crate::frame::{i16_at, i32_at};

/// How much of a long reply decides whether the rest of it is collected.
pub(super) const SAMPLE_BYTES: usize = 1024;
/// A correlation id, a throttle time, an error code and a short name.
const SMALLEST_NAMING_REPLY_BYTES: usize = 20;
/// What may be spent on bytes that turn out to be no frame, which bounds the time for any file.
const MAX_WASTED_BYTES: usize = 32 << 20;
const TRIAL_COST_BYTES: usize = 256;
/// Above any API's key and version for years to come.
pub(super) const MAX_API_KEY: i16 = 127;
const MAX_VERSION: i16 = 32;

/// The replies that say something of a group without their request.
const TELLING_APIS: [ApiKey; 6] = [
    ApiKey::JOIN_GROUP,
    ApiKey::SYNC_GROUP,
    ApiKey::CONSUMER_GROUP_HEARTBEAT,
    ApiKey::FIND_COORDINATOR,
    ApiKey::DESCRIBE_GROUPS,
    ApiKey::CONSUMER_GROUP_DESCRIBE,
];

/// The start of a request.
#[derive(Clone, Copy)]
pub(super) struct Header {
    pub api: ApiKey,
    pub version: i16,
    pub id: i32,
    /// Whether it has a client id that reads as text, which chance seldom gives.
    pub is_named: bool,
}

pub(super) struct Shapes {
    judge: Judge,
    wasted_bytes: usize,
}

impl Header {
    /// The size prefix, the fixed fields and the start of the client id.
    pub(super) const BYTES: usize = 14 + 16;

    /// `frame` starts with its size, and may be cut.
    pub(super) fn of(frame: &[u8], size: usize) -> Option<Self> {
        let api = i16_at(frame, 4).filter(|key| (0..=MAX_API_KEY).contains(key))?;
        let version = i16_at(frame, 6).filter(|it| (0..=MAX_VERSION).contains(it))?;
        let id = i32_at(frame, 8).filter(|&id| id >= 0)?;
        let name_length = i16_at(frame, 12).filter(|&length| length >= -1)?.max(0) as usize;
        let name = &frame[14..frame.len().min(14 + name_length).min(Self::BYTES)];
        let is_named = (1..=1024).contains(&name_length) && !name.iter().any(u8::is_ascii_control);
        (10 + name_length <= size).then_some(Self { api: ApiKey(api), version, id, is_named })
    }

    pub(super) fn reply(self) -> Reading {
        Reading::Response { api: self.api, version: self.version }
    }
}

impl Shapes {
    pub(super) fn new() -> Self {
        Self { judge: Judge::new(None), wasted_bytes: 0 }
    }

    pub(super) fn fits(&mut self, reading: Reading, frame: &[u8]) -> bool {
        let fits = self.wasted_bytes < MAX_WASTED_BYTES
            && Candidate { reading, lacks_size: false }.fits_whole(frame);
        let cost = if fits { 0 } else { frame.len() + TRIAL_COST_BYTES };
        self.wasted_bytes = self.wasted_bytes.saturating_add(cost);
        fits
    }

    /// Whether these may be the first bytes of a reply that is worth keeping without its request.
    pub(super) fn opens_a_reply(&mut self, sample: &[u8]) -> bool {
        !self.openings(sample).is_empty()
    }

    /// Whether `frame` may be a reply at all, and the readings of it that are worth keeping.
    pub(super) fn replies(&mut self, frame: &[u8]) -> (bool, Vec<Reading>) {
        if frame.len() < SMALLEST_NAMING_REPLY_BYTES {
            return (true, Vec::new());
        }
        if frame.len() > SAMPLE_BYTES {
            let mut readings = self.openings(&frame[..SAMPLE_BYTES]);
            readings.retain(|&reading| self.fits(reading, frame));
            return (!readings.is_empty(), readings);
        }
        let (fit, fitting) = self.judge.search(frame, &[false]);
        (
            fit.is_whole,
            if fit.is_whole && fit.text_bytes > 0 { telling(fitting) } else { Vec::new() },
        )
    }

    fn openings(&mut self, sample: &[u8]) -> Vec<Reading> {
        let (fit, fitting) = self.judge.search(sample, &[false]);
        if fit.text_bytes > 0 { telling(fitting) } else { Vec::new() }
    }
}

fn telling(candidates: Vec<Candidate>) -> Vec<Reading> {
    let tells =
        |it: &Reading| matches!(it, Reading::Response { api, .. } if TELLING_APIS.contains(api));
    candidates.into_iter().map(|candidate| candidate.reading).filter(tells).collect()
}

/// A content type, a protocol version, and a length of at most 18 KiB.
pub(super) fn opens_tls_record(bytes: &[u8]) -> bool {
    matches!(bytes, [0x14..=0x17, 3, 0..=4, 0..=0x48, _, ..])
}
