//! What is known of the Kafka on one connection: who asks, what is unanswered, and so what the next
//! bytes are.

use std::net::SocketAddr;

use groupscope_sorted::SortedMap;
use groupscope_wire::{ApiKey, MAX_FRAME_BYTES};

use super::kept::Frame;
use super::shapes::{self, Header};
use super::{Found, Stamp};
use crate::frame::i32_at;
use crate::{Basis, Reading};

/// The largest frame that is kept.
pub(super) const MAX_KEPT_FRAME_BYTES: usize = 16 << 20;
/// The largest that is tried as a reply whose request was not captured.
const MAX_LONE_REPLY_BYTES: usize = 4 << 20;
/// After so many in a row have fitted nothing, a connection's lone replies are not tried.
const MAX_MISFITS: usize = 8;
const MAX_UNANSWERED: usize = 8192;
const MAX_UNANSWERED_LEFT_OUT: usize = 8;
const MAX_BROKERS: usize = 256;
/// Java numbers the requests of all its connections from one counter.
const MAX_ID_STEP: i32 = 1 << 16;
const SASL_HANDSHAKE: ApiKey = ApiKey(17);

/// Where in a stream some bytes are.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Place {
    /// After a frame, or the handshake.
    Boundary,
    SegmentStart,
    Anywhere,
}

/// Lengths include the size prefix.
pub(super) enum Verdict {
    /// No frame starts here.
    Nothing,
    /// It takes this many bytes to tell.
    Needs(usize),
    /// The same, with little to suggest that it is a frame.
    Guess(usize),
    /// A frame that is not wanted.
    Skip(usize),
    Frame(usize, Kind),
}

#[derive(Clone, Copy)]
pub(super) enum Kind {
    Request(Header),
    Reply(Unanswered),
    /// It answers no request that was seen.
    LoneReply,
}

#[derive(Clone, Copy)]
pub(super) struct Unanswered {
    header: Header,
    /// Its place among the kept frames, if there was room for it.
    index: Option<usize>,
}

pub(super) struct Dialogue {
    ends: [SocketAddr; 2],
    /// The side that sends requests.
    pub client: Option<usize>,
    pub is_kafka: bool,
    /// How often bytes were missing.
    pub gaps: usize,
    /// The connection's number, once it has a frame that is kept.
    number: Option<usize>,
    /// The requests that are kept, by correlation id.
    unanswered: SortedMap<i32, Unanswered>,
    /// For each side, the first and last id of its other requests since all were answered. A range
    /// does not grow with Produce requests that want no reply.
    skipped_ids: [Option<(i32, i32)>; 2],
    /// The first version of SASL's handshake is followed by tokens that have no header.
    is_authenticating: bool,
    is_tls: bool,
    misfits: usize,
    unread_replies: usize,
}

impl Kind {
    pub(super) fn is_guess(self) -> bool {
        matches!(self, Self::LoneReply)
    }
}

impl Dialogue {
    /// The most of a frame that is looked at before it is skipped.
    pub(super) const HEAD_BYTES: usize = shapes::SAMPLE_BYTES;

    pub(super) fn new(ends: [SocketAddr; 2]) -> Self {
        Self {
            ends,
            client: None,
            is_kafka: false,
            gaps: 0,
            number: None,
            unanswered: SortedMap::new(),
            skipped_ids: [None; 2],
            is_authenticating: false,
            is_tls: false,
            misfits: 0,
            unread_replies: 0,
        }
    }

    pub(super) fn has_frames(&self) -> bool {
        self.number.is_some()
    }

    pub(super) fn opened_by(&mut self, client: usize) {
        self.client.get_or_insert(client);
    }

    /// Whether a segment opens a TLS record, on a connection that has shown no Kafka.
    pub(super) fn sees_tls(&mut self, segment: &[u8]) -> bool {
        self.is_tls = !self.is_kafka && (self.is_tls || shapes::opens_tls_record(segment));
        self.is_tls
    }

    /// Whether a search inside this side's segments could find anything.
    pub(super) fn may_hide_frames(&self, side: usize) -> bool {
        self.client != Some(1 - side) || !self.unanswered.is_empty()
    }

    /// What starts at `bytes`. If they are the last, it does not ask for more.
    pub(super) fn judge(
        &mut self,
        side: usize,
        bytes: &[u8],
        place: Place,
        is_last: bool,
        found: &mut Found,
    ) -> Verdict {
        let wait_for = |length| match place {
            _ if is_last => Verdict::Nothing,
            Place::Anywhere => Verdict::Guess(length),
            _ => Verdict::Needs(length),
        };
        let Some(size) = i32_at(bytes, 0) else { return wait_for(4) };
        let is_aligned = place == Place::Boundary;
        let largest = if is_aligned { MAX_FRAME_BYTES } else { MAX_KEPT_FRAME_BYTES - 4 };
        let Some(size) = usize::try_from(size).ok().filter(|&it| it <= largest) else {
            return Verdict::Nothing;
        };
        let length = 4 + size;
        let bytes = &bytes[..length.min(bytes.len())];
        if bytes.len() < length.min(Header::BYTES) && !is_last {
            return wait_for(length.min(Header::BYTES));
        }
        if self.client.is_none() && place != Place::Anywhere {
            self.client = (0..2).find(|&side| found.brokers.contains(&self.ends[1 - side]));
        }
        let id = i32_at(bytes, 4).filter(|&id| id >= 0 && self.client != Some(side));
        if let Some(verdict) = id.and_then(|id| self.as_reply(side, id, length, place, found)) {
            return verdict;
        }
        if self.client != Some(1 - side)
            && let Some(header) = Header::of(bytes, size)
            && let Some(verdict) = self.as_request(side, header, length, place, found)
        {
            return verdict;
        }
        if is_aligned && self.is_authenticating {
            return Verdict::Skip(length);
        }
        if id.is_none() || place == Place::Anywhere || size < 6 {
            return Verdict::Nothing;
        }
        let sample = length.min(shapes::SAMPLE_BYTES);
        let is_worth_trying = self.misfits < MAX_MISFITS && length <= MAX_LONE_REPLY_BYTES;
        if is_worth_trying && length > sample && bytes.len() < sample && !is_last {
            return if is_aligned { Verdict::Needs(sample) } else { Verdict::Guess(sample) };
        }
        let sample_bytes = &bytes[..sample.min(bytes.len())];
        if is_worth_trying && (length == sample || found.shapes.opens_a_reply(sample_bytes)) {
            return Verdict::Frame(length, Kind::LoneReply);
        }
        self.misfits += 1;
        self.unread_replies += usize::from(is_aligned);
        if is_aligned { Verdict::Skip(length) } else { Verdict::Nothing }
    }

    /// Takes a frame, or what there is of it, unless it turns out to be none. `is_sure` if its place
    /// speaks for it. `span` is its first packet and its end.
    pub(super) fn take(
        &mut self,
        side: usize,
        bytes: &[u8],
        kind: Kind,
        is_sure: bool,
        (packet, ended): (usize, Stamp),
        found: &mut Found,
    ) -> bool {
        let (reading, basis, alternatives) = match kind {
            Kind::Request(header) => {
                let is_sure = is_sure && (header.is_named || self.is_kafka);
                if !is_sure && !found.shapes.fits(Reading::Request, bytes) {
                    return false;
                }
                self.is_authenticating = false;
                (Reading::Request, Basis::Header, Vec::new())
            }
            Kind::Reply(Unanswered { header, index }) => {
                if !is_sure && !found.shapes.fits(header.reply(), bytes) {
                    return false;
                }
                self.unanswered.remove(&header.id);
                // Once a request has found no room, nothing else does.
                (header.reply(), Basis::Paired { request: index.unwrap_or(0) }, Vec::new())
            }
            Kind::LoneReply => {
                let (fits_some, mut readings) = found.shapes.replies(bytes);
                if readings.is_empty() {
                    self.misfits += usize::from(!fits_some);
                    let is_reply = is_sure && (fits_some || self.is_kafka);
                    self.unread_replies += usize::from(is_reply);
                    return is_reply;
                }
                (readings.remove(0), Basis::Shape, readings)
            }
        };
        self.confirm(if reading == Reading::Request { side } else { 1 - side }, found);
        self.misfits = 0;
        let ends = [self.ends[1 - self.server()], self.ends[self.server()]];
        let frame = Frame { bytes, reading, basis, alternatives, packet, ended };
        let index = found.kept.keep(frame, &mut self.number, ends);
        if let Kind::Request(header) = kind {
            found.tally.count_request(header.api);
            // Past the limit on frames, requests are only remembered to count their replies.
            let most = if index.is_some() { MAX_UNANSWERED } else { MAX_UNANSWERED_LEFT_OUT };
            if self.unanswered.len() >= most
                && let Some(oldest) = self.unanswered.first_entry()
            {
                oldest.remove();
            }
            self.unanswered.insert(header.id, Unanswered { header, index });
        }
        true
    }

    /// `closing` is the connection's first FIN or RST, and its sender.
    pub(super) fn finish(self, closing: Option<(Stamp, usize)>, found: &mut Found) {
        if self.is_tls && !self.is_kafka {
            found.tally.count_tls(self.ends[self.server()].port());
        }
        if self.is_kafka {
            found.tally.gaps += self.gaps;
        }
        if let Some(number) = self.number {
            found.tally.unread_replies += self.unread_replies;
            if let Some((stamp, side)) = closing {
                found.kept.close(number, stamp, self.client == Some(side));
            }
        }
    }

    fn as_reply(
        &mut self,
        side: usize,
        id: i32,
        length: usize,
        place: Place,
        found: &mut Found,
    ) -> Option<Verdict> {
        if let Some(&request) = self.unanswered.get(&id) {
            return Some(wanted(length, Kind::Reply(request), found));
        }
        let (first, last) = self.skipped_ids[1 - side].filter(|_| place != Place::Anywhere)?;
        if !(first..=last).contains(&id) {
            return None;
        }
        self.skipped_ids[1 - side] = (id < last).then(|| (id + 1, last));
        self.confirm(1 - side, found);
        Some(Verdict::Skip(length))
    }

    fn as_request(
        &mut self,
        side: usize,
        header: Header,
        length: usize,
        place: Place,
        found: &mut Found,
    ) -> Option<Verdict> {
        let is_from_client = self.client == Some(side);
        if found.kept.wants(header.api) {
            let is_likely = header.is_named || place != Place::Anywhere;
            return is_likely.then(|| wanted(length, Kind::Request(header), found));
        }
        // Its body is not read, so nothing will show that it was no request after all.
        let is_likely = match place {
            Place::Boundary => header.is_named || is_from_client && self.is_kafka,
            Place::SegmentStart => header.is_named,
            Place::Anywhere => header.is_named && is_from_client,
        };
        if !is_likely {
            return None;
        }
        if is_from_client {
            self.confirm(side, found);
        }
        found.tally.count_request(header.api);
        self.is_authenticating = (header.api, header.version) == (SASL_HANDSHAKE, 0);
        let ids = &mut self.skipped_ids[side];
        let goes_on = |&(_, last): &(i32, i32)| (0..MAX_ID_STEP).contains(&(header.id - last));
        *ids = Some((ids.filter(goes_on).map_or(header.id, |(first, _)| first), header.id));
        Some(Verdict::Skip(length))
    }

    fn confirm(&mut self, client: usize, found: &mut Found) {
        self.client = Some(client);
        let broker = self.ends[1 - client];
        if !std::mem::replace(&mut self.is_kafka, true)
            && found.brokers.len() < MAX_BROKERS
            && !found.brokers.contains(&broker)
        {
            found.brokers.push(broker);
        }
    }

    /// Clients' ports are picked from the top of the range.
    fn server(&self) -> usize {
        let by_port = usize::from(self.ends[1].port() < self.ends[0].port());
        self.client.map_or(by_port, |client| 1 - client)
    }
}

fn wanted(length: usize, kind: Kind, found: &mut Found) -> Verdict {
    if length <= MAX_KEPT_FRAME_BYTES {
        return Verdict::Frame(length, kind);
    }
    found.tally.huge_frames += 1;
    Verdict::Skip(length)
}
