//! One TCP connection: passes on its segments in the order in which they were sent.
//!
//! A segment waits for the bytes before it, and a reply for the requests that it acknowledges. It
//! keeps its own time while it waits, so the wait can be long. What has not come by its end is
//! taken for lost.

use std::net::SocketAddr;

use groupscope_wire::MAX_FRAME_BYTES;

use super::dialogue::Dialogue;
use super::framer::Framer;
use super::order::{Order, Piece, distance};
use super::{Found, Stamp};
use crate::forms::packet::Segment;

/// The most segments and bytes that wait on one connection.
const MAX_WAITING: (usize, usize) = (4096, 4 << 20);
/// The same while, for want of a handshake, it is not known which segment is the first.
const MAX_WAITING_FOR_START: (usize, usize) = (64, 256 << 10);
/// A sequence number that is further off than a whole frame belongs to another connection.
const MAX_JUMP: i64 = 2 * MAX_FRAME_BYTES as i64;
/// More than this is never in flight.
const MAX_WINDOW: i64 = 16 << 20;

/// Arrays are indexed by the side that sends.
pub(super) struct Connection {
    /// Whether it shows another connection's packets again, past address translation.
    pub is_copy: bool,
    pub has_data: bool,
    orders: [Order; 2],
    framers: [Framer; 2],
    dialogue: Dialogue,
    /// The sequence numbers that follow each side's SYN.
    origins: [Option<u32>; 2],
    /// The first FIN or RST, and its sender.
    closing: Option<(Stamp, usize)>,
    last_packet: usize,
}

impl Connection {
    pub(super) fn new(ends: [SocketAddr; 2]) -> Self {
        Self {
            is_copy: false,
            has_data: false,
            orders: Default::default(),
            framers: [Framer::new(0), Framer::new(1)],
            dialogue: Dialogue::new(ends),
            origins: [None; 2],
            closing: None,
            last_packet: 0,
        }
    }

    pub(super) fn held_bytes(&self) -> usize {
        let ([a, b], [c, d]) = (&self.orders, &self.framers);
        a.held_bytes + b.held_bytes + c.held_bytes() + d.held_bytes()
    }

    /// Whether it is an open connection with frames that are kept, and its last packet.
    pub(super) fn worth(&self) -> (bool, usize) {
        (self.closing.is_none() && self.dialogue.has_frames(), self.last_packet)
    }

    /// Whether the segment belongs to a later connection between the same ports.
    pub(super) fn is_over_before(&self, side: usize, segment: &Segment<'_>) -> bool {
        let order = &self.orders[side];
        let Some(position) = order.position() else {
            return segment.opens() && self.closing.is_some();
        };
        let ahead = distance(position, segment.sequence);
        match (segment.opens(), self.origins[side]) {
            (true, Some(origin)) => origin != segment.sequence || self.closing.is_some(),
            // A SYN may be overtaken by the data that follows it.
            (true, None) => self.closing.is_some() || !(-MAX_WINDOW..=0).contains(&ahead),
            (false, _) => !segment.resets() && ahead.abs() > MAX_JUMP,
        }
    }

    pub(super) fn take(
        &mut self,
        side: usize,
        segment: &Segment<'_>,
        stamp: Stamp,
        found: &mut Found,
    ) {
        self.last_packet = stamp.packet;
        if segment.closes() {
            self.closing.get_or_insert((stamp, side));
        }
        if self.is_copy || segment.resets() {
            return;
        }
        if segment.opens() {
            self.open(side, segment.sequence);
            self.dialogue.opened_by(if segment.acknowledged.is_some() { 1 - side } else { side });
            if let Some(origin) = segment.acknowledged {
                self.open(1 - side, origin);
            }
        }
        let Segment { sequence, acknowledged, payload: bytes, missing_bytes, .. } = *segment;
        if bytes.len() + missing_bytes > 0 {
            found.tally.connections += usize::from(!std::mem::replace(&mut self.has_data, true));
            self.offer(side, Piece { sequence, acknowledged, bytes, missing_bytes, stamp }, found);
        }
        self.catch_up(found);
        while self.holds_too_much() {
            self.give_up_on_one(found);
        }
    }

    /// Reads the segments that have waited since before this packet.
    pub(super) fn stop_waiting(&mut self, packet: usize, found: &mut Found) {
        while self.orders.iter().filter_map(Order::first).any(|it| it.stamp.packet < packet) {
            self.give_up_on_one(found);
        }
    }

    /// Ends the frames that are not yet whole.
    pub(super) fn cut_frames(&mut self, found: &mut Found) {
        let client = self.dialogue.client.unwrap_or(0);
        for side in [client, 1 - client] {
            let skipped = self.framers[side].lose(0, &mut self.dialogue, found);
            self.advance(side, skipped);
        }
    }

    pub(super) fn finish(mut self, found: &mut Found) {
        self.stop_waiting(usize::MAX, found);
        self.cut_frames(found);
        self.dialogue.finish(self.closing, found);
    }

    fn open(&mut self, side: usize, origin: u32) {
        self.origins[side].get_or_insert(origin);
        if self.orders[side].next.is_none() {
            self.orders[side].next = Some(origin);
            self.framers[side].start_at_a_frame();
        }
    }

    fn offer(&mut self, side: usize, piece: Piece<&[u8]>, found: &mut Found) {
        if self.orders[1 - side].next.is_some() {
            let order = &mut self.orders[side];
            order.next = order.position().or(Some(piece.sequence));
        }
        if self.orders[side].is_past(piece) {
            return;
        }
        if self.orders[side].len() == 0 && self.is_due(side, piece) {
            self.deliver(side, piece, found);
        } else {
            self.orders[side].hold(piece);
        }
    }

    fn is_due(&self, side: usize, piece: Piece<&[u8]>) -> bool {
        let order = &self.orders[side];
        let unread = self.orders[1 - side].position().zip(piece.acknowledged);
        let answers_unread = self.dialogue.client != Some(side)
            && unread.is_some_and(|(read, sent)| (1..MAX_WINDOW).contains(&distance(read, sent)));
        order.has_reached(piece) && !answers_unread || order.is_past(piece)
    }

    fn catch_up(&mut self, found: &mut Found) {
        let due = |this: &Self, side: usize| {
            let first = this.orders[side].first().filter(|&it| this.is_due(side, it));
            first.map(|piece| (piece.stamp.packet, side))
        };
        while let Some((_, side)) = due(self, 0).into_iter().chain(due(self, 1)).min() {
            self.deliver_first(side, found);
        }
    }

    fn holds_too_much(&self) -> bool {
        let [a, b] = &self.orders;
        let has_start = a.next.is_some() || b.next.is_some();
        let (segments, bytes) = if has_start { MAX_WAITING } else { MAX_WAITING_FOR_START };
        a.len() + b.len() > segments || a.held_bytes + b.held_bytes > bytes
    }

    /// Reads the earliest of the segments that wait, whatever is missing before it.
    fn give_up_on_one(&mut self, found: &mut Found) {
        let follows = |later: Piece<&[u8]>, earlier: Piece<&[u8]>| {
            let read = later.acknowledged.map(|it| distance(earlier.sequence, it));
            read.is_some_and(|read| (1..MAX_WINDOW).contains(&read))
        };
        let side = match (self.orders[0].first(), self.orders[1].first()) {
            (Some(a), Some(b)) if follows(a, b) != follows(b, a) => usize::from(follows(a, b)),
            (Some(a), Some(b)) => usize::from(b.stamp.packet < a.stamp.packet),
            (first, _) => usize::from(first.is_none()),
        };
        for order in &mut self.orders {
            order.next = order.position();
        }
        self.deliver_first(side, found);
        self.catch_up(found);
    }

    fn deliver_first(&mut self, side: usize, found: &mut Found) {
        if let Some(piece) = self.orders[side].take_first() {
            self.deliver(side, piece.with(&piece.bytes[..]), found);
        }
    }

    fn deliver(&mut self, side: usize, piece: Piece<&[u8]>, found: &mut Found) {
        let ahead = |this: &Self, offset: usize| {
            distance(this.orders[side].next.unwrap_or(piece.sequence), piece.sequence)
                + offset as i64
        };
        if let Ok(lost @ 1..) = usize::try_from(ahead(self, 0)) {
            self.dialogue.gaps += 1;
            self.lose(side, lost, found);
        }
        let already_read = usize::try_from(-ahead(self, 0)).unwrap_or(usize::MAX);
        if let Some(fresh @ [_, ..]) = piece.bytes.get(already_read..) {
            let skipped = self.framers[1 - side].stop_guessing(&mut self.dialogue, found);
            self.advance(1 - side, skipped);
            let skipped = self.framers[side].push(fresh, piece.stamp, &mut self.dialogue, found);
            self.advance(side, fresh.len() + skipped);
        }
        if let Ok(lost @ 1..) =
            usize::try_from(ahead(self, piece.bytes.len() + piece.missing_bytes))
        {
            self.lose(side, lost, found);
        }
    }

    fn lose(&mut self, side: usize, lost: usize, found: &mut Found) {
        let skipped = self.framers[side].lose(lost, &mut self.dialogue, found);
        self.advance(side, skipped);
    }

    /// The body of a frame that is not wanted counts as read, so its segments are never held.
    fn advance(&mut self, side: usize, bytes: usize) {
        let next = &mut self.orders[side].next;
        *next = next.map(|next| next.wrapping_add(bytes as u32));
    }
}
