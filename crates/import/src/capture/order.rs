//! Holds the segments of one direction that cannot be read yet.

use std::collections::VecDeque;

use super::Stamp;

/// What it costs to hold a segment, besides its payload.
const OVERHEAD_BYTES: usize = 128;

/// A segment's payload and its place in the stream.
#[derive(Clone, Copy)]
pub(super) struct Piece<B> {
    pub sequence: u32,
    pub acknowledged: Option<u32>,
    pub bytes: B,
    /// What the capture left out after `bytes`.
    pub missing_bytes: usize,
    pub stamp: Stamp,
}

#[derive(Default)]
pub(super) struct Order {
    /// The sequence number of the first byte that is still wanted, once the start is known.
    pub next: Option<u32>,
    /// By sequence number.
    waiting: VecDeque<Piece<Vec<u8>>>,
    pub held_bytes: usize,
}

/// How far `to` lies after `from`, across a wrap.
pub(super) fn distance(from: u32, to: u32) -> i64 {
    i64::from(to.wrapping_sub(from) as i32)
}

impl<B> Piece<B> {
    pub(super) fn with<C>(&self, bytes: C) -> Piece<C> {
        let Self { sequence, acknowledged, missing_bytes, stamp, .. } = *self;
        Piece { sequence, acknowledged, bytes, missing_bytes, stamp }
    }
}

impl Order {
    pub(super) fn first(&self) -> Option<Piece<&[u8]>> {
        self.waiting.front().map(|piece| piece.with(&piece.bytes[..]))
    }

    pub(super) fn len(&self) -> usize {
        self.waiting.len()
    }

    /// Where the stream is known to have reached.
    pub(super) fn position(&self) -> Option<u32> {
        self.next.or(self.waiting.front().map(|piece| piece.sequence))
    }

    /// Whether all of it has been read or passed over.
    pub(super) fn is_past(&self, piece: Piece<&[u8]>) -> bool {
        let length = (piece.bytes.len() + piece.missing_bytes) as i64;
        self.next.is_some_and(|next| distance(next, piece.sequence) + length <= 0)
    }

    /// Whether no bytes are missing before it.
    pub(super) fn has_reached(&self, piece: Piece<&[u8]>) -> bool {
        self.next.is_some_and(|next| distance(next, piece.sequence) <= 0)
    }

    pub(super) fn hold(&mut self, piece: Piece<&[u8]>) {
        let at = self.waiting.partition_point(|it| distance(it.sequence, piece.sequence) >= 0);
        let is_repeat = at.checked_sub(1).map(|it| &self.waiting[it]).is_some_and(|earlier| {
            earlier.sequence == piece.sequence && earlier.bytes.len() >= piece.bytes.len()
        });
        if !is_repeat {
            self.held_bytes += piece.bytes.len() + OVERHEAD_BYTES;
            self.waiting.insert(at, piece.with(piece.bytes.to_vec()));
        }
    }

    pub(super) fn take_first(&mut self) -> Option<Piece<Vec<u8>>> {
        let piece = self.waiting.pop_front()?;
        self.held_bytes -= piece.bytes.len() + OVERHEAD_BYTES;
        if self.waiting.is_empty() {
            self.waiting = VecDeque::new();
        }
        Some(piece)
    }
}
