//! What is known of one connection, and its frames that no group has claimed yet.

use std::sync::Arc;

use groupscope_events::Millis;
use groupscope_sorted::SortedSet;
use groupscope_trace::Happening;
use groupscope_wire::{ApiKey, ErrorCode};

const MAX_UNCLAIMED: usize = 8;
/// Of each frame that waits to be claimed. A larger one waits without its bytes.
const MAX_UNCLAIMED_BYTES: usize = 8 << 10;
/// An older exchange is not what led up to a request.
const MAX_AGE_MS: Millis = 30_000;

#[derive(Debug, Default)]
pub(crate) struct Connection {
    pub client_id: String,
    /// The software's name and version, if ApiVersions gave them.
    pub library: String,
    /// Those in which a client uses this connection.
    pub groups: SortedSet<String>,
    /// The groups that have recorded its request, and wait for the reply.
    pub awaited_by: Vec<String>,
    /// What hit the request that comes next.
    pub fault: Option<Happening>,
    /// When the request came that a fault, or an earlier request, is holding.
    pub held_since_ms: Option<Millis>,
    unclaimed: Vec<Exchange>,
    is_last_unclaimed: bool,
}

/// A request, with its reply once there is one.
#[derive(Debug, Clone)]
pub(crate) struct Exchange {
    pub broker: i32,
    pub api: ApiKey,
    pub version: i16,
    pub fault: Option<Happening>,
    pub request: Frame,
    /// Earlier than the frame's time if a fault has held it.
    pub sent_ms: Millis,
    pub reply: Option<(Frame, ErrorCode)>,
    /// The only group that may claim it.
    pub group: Option<String>,
}

#[derive(Debug, Clone)]
pub(crate) struct Frame {
    pub at_ms: Millis,
    /// Where a transcriber's caller has it.
    pub mark: usize,
    pub bytes: Option<Arc<[u8]>>,
}

impl Frame {
    pub(crate) fn new(at_ms: Millis, mark: usize, bytes: &[u8], max_bytes: usize) -> Self {
        Self { at_ms, mark, bytes: (bytes.len() <= max_bytes).then(|| bytes.into()) }
    }
}

impl Connection {
    pub(crate) fn begin_request(&mut self) {
        self.awaited_by.clear();
        self.is_last_unclaimed = false;
    }

    pub(crate) fn set_aside(&mut self, mut exchange: Exchange) {
        exchange.request.bytes.take_if(|bytes| bytes.len() > MAX_UNCLAIMED_BYTES);
        if self.unclaimed.len() == MAX_UNCLAIMED {
            // A client that waits for a topic repeats Metadata, which must not push out the rest.
            let repeated = self.unclaimed.iter().position(|old| old.api == exchange.api);
            self.unclaimed.remove(repeated.unwrap_or(0));
        }
        self.unclaimed.push(exchange);
        self.is_last_unclaimed = true;
    }

    /// Completes the exchange that was set aside, if the last one was.
    pub(crate) fn set_reply_aside(
        &mut self,
        at_ms: Millis,
        mark: usize,
        bytes: &[u8],
        error: ErrorCode,
    ) {
        if std::mem::take(&mut self.is_last_unclaimed)
            && let Some(exchange) = self.unclaimed.last_mut()
        {
            exchange.reply = Some((Frame::new(at_ms, mark, bytes, MAX_UNCLAIMED_BYTES), error));
        }
    }

    pub(crate) fn has_looked_up(&self, group: &str, now_ms: Millis) -> bool {
        let is_lookup = |it: &&Exchange| it.api == ApiKey::FIND_COORDINATOR;
        self.unclaimed.iter().filter(is_lookup).any(|it| it.led_up_to(group, now_ms))
    }

    pub(crate) fn claim(&mut self, group: &str, now_ms: Millis) -> Vec<Exchange> {
        self.unclaimed.extract_if(.., |it| it.led_up_to(group, now_ms)).collect()
    }
}

impl Exchange {
    /// A held request gets no reply. Another exchange follows if the delay runs its course.
    pub(crate) fn is_held(&self) -> bool {
        matches!(self.fault, Some(Happening::Tampered { delay_ms: Some(_), .. }))
    }

    fn led_up_to(&self, group: &str, now_ms: Millis) -> bool {
        (self.reply.is_some() || self.is_held())
            && now_ms.saturating_sub(self.request.at_ms) <= MAX_AGE_MS
            && self.group.as_ref().is_none_or(|own| own == group)
    }
}
