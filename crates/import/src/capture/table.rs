//! Finds each segment's connection, and bounds what all of them hold.

use std::collections::VecDeque;
use std::net::SocketAddr;

use groupscope_sorted::{SortedMap, sort};

use super::connection::Connection;
use super::{Found, Stamp};
use crate::forms::packet::Segment;

const MAX_CONNECTIONS: usize = 20_000;
/// For segments that wait their turn and frames that are not yet whole.
const MAX_HELD_BYTES: usize = 64 << 20;
/// A segment waits for one to two of these, so that frames are found in roughly their order.
const ROUND_PACKETS: usize = 50_000;
/// The copies of a packet follow it closely.
const MAX_RECENT_PACKETS: usize = 256;

/// A segment's numbers, its length and TCP's timestamp option. Address translation changes none
/// of them, and no other connection has the same.
type Fingerprint = (u32, Option<u32>, usize, [u8; 12]);

#[derive(Default)]
pub(super) struct Table {
    /// By their ends, the lesser first.
    connections: SortedMap<[SocketAddr; 2], Box<Connection>>,
    held_bytes: usize,
    recent: VecDeque<Fingerprint>,
    /// The packet at which this round began.
    round_start: usize,
}

impl Table {
    pub(super) fn take(&mut self, segment: &Segment<'_>, stamp: Stamp, found: &mut Found) {
        let has_data = segment.payload.len() + segment.missing_bytes > 0 && !segment.resets();
        if !has_data && !segment.opens() && !segment.closes() {
            return;
        }
        if self.connections.len() >= MAX_CONNECTIONS {
            self.forget_half(found);
        }
        if stamp.packet - self.round_start >= ROUND_PACKETS {
            let before = std::mem::replace(&mut self.round_start, stamp.packet);
            self.release(&mut |connection| connection.stop_waiting(before, found));
        }
        let side = usize::from(segment.sender > segment.receiver);
        let mut ends = [segment.sender.socket(), segment.receiver.socket()];
        ends.swap(0, side);
        let connection =
            self.connections.entry(ends).or_insert_with(|| Box::new(Connection::new(ends)));
        self.held_bytes -= connection.held_bytes();
        if connection.is_over_before(side, segment) {
            std::mem::replace(&mut **connection, Connection::new(ends)).finish(found);
        }
        if has_data && let Some(&options) = segment.options.first_chunk() {
            let print = (segment.sequence, segment.acknowledged, segment.payload.len(), options);
            connection.is_copy |= !connection.has_data && self.recent.contains(&print);
            self.recent.truncate(MAX_RECENT_PACKETS - 1);
            self.recent.push_front(print);
        }
        connection.take(side, segment, stamp, found);
        self.held_bytes += connection.held_bytes();
        if self.held_bytes > MAX_HELD_BYTES {
            self.make_room(found);
        }
    }

    pub(super) fn finish(self, found: &mut Found) {
        for connection in self.connections.into_values() {
            connection.finish(found);
        }
    }

    /// Stops waiting for late segments and, if that is not enough, for the ends of frames.
    fn make_room(&mut self, found: &mut Found) {
        self.release(&mut |connection| connection.stop_waiting(usize::MAX, found));
        if self.held_bytes > MAX_HELD_BYTES / 2 {
            self.release(&mut |connection| connection.cut_frames(found));
        }
    }

    fn release(&mut self, from: &mut dyn FnMut(&mut Connection)) {
        for connection in self.connections.values_mut() {
            self.held_bytes -= connection.held_bytes();
            from(connection);
            self.held_bytes += connection.held_bytes();
        }
    }

    /// A connection that is forgotten and goes on is picked up again in mid-stream.
    fn forget_half(&mut self, found: &mut Found) {
        let mut ranked: Vec<_> =
            self.connections.iter().map(|(ends, connection)| (connection.worth(), *ends)).collect();
        sort(&mut ranked);
        for ((matters, _), ends) in &ranked[..ranked.len() / 2] {
            if let Some(connection) = self.connections.remove(ends) {
                found.tally.forgotten_connections += usize::from(*matters);
                self.held_bytes -= connection.held_bytes();
                connection.finish(found);
            }
        }
    }
}
