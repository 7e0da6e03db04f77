//! The order in which brokers dealt with the frames.
//!
//! A broker takes one request at a time from a connection, so a pipelined request is handled only
//! once the one before it has been answered.

use std::collections::VecDeque;

use groupscope_events::Millis;
use groupscope_import::{Basis, Paste, Reading};
use groupscope_sorted::SortedMap;
use groupscope_trace::file::MAX_TIME_MS;
use groupscope_wire::{ApiKey, RequestHead};

const DAY_US: u64 = 86_400_000_000;
/// Each exchange of a paste that shows no connections gets a number from here on.
const UNCONNECTED: u64 = 1 << 48;

/// A frame or the end of a connection. A position in the list of these is called a tick.
#[derive(Debug, Clone, Copy)]
pub(super) struct Passage {
    pub at_ms: Millis,
    /// For a closing, the last frame on its connection.
    pub frame: usize,
    pub connection: u64,
    pub kind: Kind,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Request { sent_ms: Millis, fate: Fate },
    Reply { request: Option<usize> },
    Closing,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Fate {
    Answered,
    Unanswered,
    /// It is behind a JoinGroup or SyncGroup that was never answered, so nobody may have read it.
    Stuck,
}

#[derive(Debug, Default)]
pub(super) struct Schedule {
    pub passages: Vec<Passage>,
    /// The time of the first frame, on the paste's own clock.
    pub zero_us: Option<u64>,
}

#[derive(Default)]
struct Connection {
    /// The frame whose reply is yet to come.
    serving: Option<usize>,
    queue: VecDeque<(usize, Millis)>,
    is_blocked: bool,
    is_closing: bool,
    last_frame: usize,
}

struct Scheduler<'a> {
    paste: &'a Paste,
    is_answered: Vec<bool>,
    connections: SortedMap<u64, Connection>,
    passages: Vec<Passage>,
    zero_us: u64,
    midnights: u64,
    now_ms: Millis,
}

impl Schedule {
    pub(super) fn new(paste: &Paste) -> Self {
        // Whole milliseconds, so that times agree with the wall clock's.
        let zero_us = paste.frames.iter().find_map(|it| it.at_us).map(|us| us - us % 1000);
        let mut scheduler = Scheduler {
            paste,
            is_answered: vec![false; paste.frames.len()],
            connections: SortedMap::new(),
            passages: Vec::with_capacity(paste.frames.len()),
            zero_us: zero_us.unwrap_or(0),
            midnights: 0,
            now_ms: 0,
        };
        for request in (0..paste.frames.len()).filter_map(|reply| request_of(paste, reply)) {
            scheduler.is_answered[request] = true;
        }
        let mut closings = paste.closings.iter().peekable();
        for (index, frame) in paste.frames.iter().enumerate() {
            let place = (frame.at_us, frame.line_or_packet);
            while let Some(it) = closings.next_if(|it| (it.at_us, it.line_or_packet) < place) {
                scheduler.close(it.connection as u64, it.at_us);
            }
            scheduler.frame(index);
        }
        closings.for_each(|it| scheduler.close(it.connection as u64, it.at_us));
        Self { passages: scheduler.passages, zero_us }
    }

    pub(super) fn ms(&self, tick: usize) -> Millis {
        self.passages.get(tick).or(self.passages.last()).map_or(0, |it| it.at_ms)
    }

    pub(super) fn end_ms(&self) -> Millis {
        self.ms(usize::MAX)
    }

    /// The first tick after this time.
    pub(super) fn after(&self, at_ms: Millis) -> usize {
        self.passages.partition_point(|it| it.at_ms <= at_ms)
    }
}

fn request_of(paste: &Paste, reply: usize) -> Option<usize> {
    let Basis::Paired { request } = paste.frames[reply].basis else { return None };
    (request < reply && paste.frames[request].reading == Reading::Request).then_some(request)
}

impl Scheduler<'_> {
    /// Time never goes back, except that a clock without dates starts again at midnight.
    fn wind_to(&mut self, at_us: Option<u64>) {
        let Some(at_us) = at_us else { return };
        let now_us = self.zero_us.saturating_add(self.now_ms * 1000);
        let dated = |midnights: u64| at_us.saturating_add(midnights.saturating_mul(DAY_US));
        if !self.paste.has_dates && dated(self.midnights).saturating_add(DAY_US / 2) < now_us {
            self.midnights += 1;
        }
        let at_ms = dated(self.midnights).saturating_sub(self.zero_us) / 1000;
        self.now_ms = self.now_ms.max(at_ms.min(MAX_TIME_MS));
    }

    fn frame(&mut self, index: usize) {
        let frame = &self.paste.frames[index];
        self.wind_to(frame.at_us);
        let request = request_of(self.paste, index);
        let first = request.unwrap_or(index);
        let id =
            self.paste.frames[first].connection.map_or(UNCONNECTED + first as u64, |it| it as u64);
        let mut connection = self.connections.remove(&id).unwrap_or_default();
        connection.last_frame = index;
        match frame.reading {
            Reading::Request => connection.queue.push_back((index, self.now_ms)),
            Reading::Response { .. } => {
                let is_overtaking =
                    |it: &Connection| it.queue.front().is_some_and(|next| Some(next.0) <= request);
                while is_overtaking(&connection) {
                    self.serve_next(id, &mut connection);
                }
                let request = connection.serving.take_if(|it| Some(*it) == request);
                self.push(index, id, Kind::Reply { request });
            }
            _ => {}
        }
        self.carry_on(id, connection);
    }

    fn close(&mut self, id: u64, at_us: Option<u64>) {
        if let Some(connection) = self.connections.remove(&id) {
            self.wind_to(at_us);
            self.carry_on(id, Connection { is_closing: true, ..connection });
        }
    }

    fn carry_on(&mut self, id: u64, mut connection: Connection) {
        while connection.serving.is_none() && !connection.queue.is_empty() {
            self.serve_next(id, &mut connection);
        }
        if connection.is_closing && connection.queue.is_empty() {
            connection.is_closing = false;
            self.push(connection.last_frame, id, Kind::Closing);
        }
        if id < UNCONNECTED || connection.serving.is_some() {
            self.connections.insert(id, connection);
        }
    }

    fn serve_next(&mut self, id: u64, connection: &mut Connection) {
        let Some((frame, sent_ms)) = connection.queue.pop_front() else { return };
        let fate = match (self.is_answered[frame], connection.is_blocked) {
            (true, _) => Fate::Answered,
            (false, false) => Fate::Unanswered,
            (false, true) => Fate::Stuck,
        };
        let may_park = RequestHead::peek(&self.paste.frames[frame].bytes)
            .is_some_and(|it| matches!(it.api, ApiKey::JOIN_GROUP | ApiKey::SYNC_GROUP));
        connection.is_blocked = fate == Fate::Stuck || fate == Fate::Unanswered && may_park;
        connection.serving = (fate == Fate::Answered).then_some(frame);
        self.push(frame, id, Kind::Request { sent_ms, fate });
    }

    fn push(&mut self, frame: usize, connection: u64, kind: Kind) {
        self.passages.push(Passage { at_ms: self.now_ms, frame, connection, kind });
    }
}
