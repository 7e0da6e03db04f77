//! Cuts one direction of a connection into frames, and finds the next frame when its place is lost.

use super::dialogue::{Dialogue, Place, Verdict};
use super::{Found, Stamp};

/// How far a frame is searched for byte by byte. After that, only segments' starts are tried.
const SEARCH_BYTES: usize = 4 << 20;
/// The same where a connection opens with something else, such as a proxy's preamble.
const OPENING_SEARCH_BYTES: usize = 512;
const MAX_MARKS: usize = 4096;

pub(super) struct Framer {
    side: usize,
    buffer: Vec<u8>,
    /// Where the bytes that are still to be read start in `buffer`.
    start: usize,
    /// The segments in `buffer`, by their offsets.
    marks: Vec<(usize, Stamp)>,
    /// How many bytes must follow `start` before it is worth another look.
    wanted: usize,
    /// Whether a frame is known to begin at `start`.
    is_aligned: bool,
    /// Whether what is awaited is only guessed to be a frame.
    is_guessing: bool,
    search_bytes_left: usize,
    /// The last frame's end, which no later frame's precedes.
    latest: Stamp,
}

/// What may be waited for.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Patience {
    Anything,
    NoGuesses,
    Nothing,
}

impl Framer {
    pub(super) fn new(side: usize) -> Self {
        Self {
            side,
            buffer: Vec::new(),
            start: 0,
            marks: Vec::new(),
            wanted: 0,
            is_aligned: false,
            is_guessing: false,
            search_bytes_left: SEARCH_BYTES,
            latest: Stamp::default(),
        }
    }

    pub(super) fn start_at_a_frame(&mut self) {
        (self.is_aligned, self.search_bytes_left) = (true, OPENING_SEARCH_BYTES);
    }

    pub(super) fn held_bytes(&self) -> usize {
        self.buffer.capacity() + self.marks.capacity() * size_of::<(usize, Stamp)>()
    }

    /// Takes a segment's bytes, and returns how many of those that follow are not wanted.
    pub(super) fn push(
        &mut self,
        bytes: &[u8],
        stamp: Stamp,
        dialogue: &mut Dialogue,
        found: &mut Found,
    ) -> usize {
        if dialogue.sees_tls(bytes) {
            self.search_bytes_left = 0;
        }
        // Only a segment that a frame may start in needs a mark of its own.
        let is_merged = self.marks.len() >= if self.is_aligned { 3 } else { MAX_MARKS }
            && self.marks[self.marks.len() - 2].0 >= self.start + Dialogue::HEAD_BYTES;
        let merged = is_merged.then(|| self.marks.pop()).flatten();
        if let Some(((_, earlier), (_, later))) = self.marks.last_mut().zip(merged) {
            *earlier = later.max(*earlier);
        }
        self.marks.push((self.buffer.len(), stamp));
        self.buffer.extend_from_slice(bytes);
        if self.buffer.len() - self.start < self.wanted {
            return 0;
        }
        self.read(Patience::Anything, dialogue, found);
        self.tidy()
    }

    /// The other side has spoken, so this one is unlikely to be in the middle of a frame. Returns
    /// how many bytes to pass over.
    pub(super) fn stop_guessing(&mut self, dialogue: &mut Dialogue, found: &mut Found) -> usize {
        if !self.is_guessing {
            return 0;
        }
        self.read(Patience::NoGuesses, dialogue, found);
        self.tidy()
    }

    /// The next `lost` bytes will not come. Returns how many to pass over, which includes those.
    pub(super) fn lose(
        &mut self,
        lost: usize,
        dialogue: &mut Dialogue,
        found: &mut Found,
    ) -> usize {
        self.read(Patience::Nothing, dialogue, found);
        let rest_of_frame = self.tidy();
        if lost > rest_of_frame && std::mem::take(&mut self.is_aligned) {
            self.search_bytes_left = SEARCH_BYTES;
        }
        lost.max(rest_of_frame)
    }

    /// May leave `start` beyond the buffer, at the end of a frame that is not all there.
    fn read(&mut self, patience: Patience, dialogue: &mut Dialogue, found: &mut Found) {
        (self.wanted, self.is_guessing) = (0, false);
        while let Some(bytes @ [_, ..]) = self.buffer.get(self.start..) {
            let mark = self.mark_at(self.start);
            let place = match self.marks[mark].0 == self.start {
                _ if self.is_aligned => Place::Boundary,
                true => Place::SegmentStart,
                false => Place::Anywhere,
            };
            let is_last = patience == Patience::Nothing;
            let (length, kind) = match dialogue.judge(self.side, bytes, place, is_last, found) {
                Verdict::Needs(length) => return self.wanted = length,
                Verdict::Guess(length) if patience == Patience::Anything => {
                    return (self.wanted, self.is_guessing) = (length, true);
                }
                Verdict::Guess(_) | Verdict::Nothing => {
                    self.search(dialogue.may_hide_frames(self.side));
                    continue;
                }
                Verdict::Skip(length) => (length, None),
                Verdict::Frame(length, kind) => (length, Some(kind)),
            };
            if let Some(kind) = kind {
                let is_guess = kind.is_guess() && !self.is_aligned;
                let waits = patience == Patience::Anything || !is_last && !is_guess;
                if bytes.len() < length && waits {
                    return (self.wanted, self.is_guessing) = (length, is_guess);
                }
                let bytes = &bytes[..length.min(bytes.len())];
                let last_mark = self.mark_at(self.start + bytes.len() - 1);
                let marks = &self.marks[mark..=last_mark];
                let ended = marks.iter().fold(self.latest, |latest, it| latest.max(it.1));
                let next_mark = self.marks.get(last_mark + 1).map_or(self.buffer.len(), |it| it.0);
                let fills_segments =
                    place == Place::SegmentStart && next_mark == self.start + bytes.len();
                let is_sure = self.is_aligned || fills_segments;
                let span = (marks[0].1.packet, ended);
                if !dialogue.take(self.side, bytes, kind, is_sure, span, found) {
                    self.search(dialogue.may_hide_frames(self.side));
                    continue;
                }
                self.latest = ended;
            }
            self.start += length;
            self.is_aligned = true;
            if dialogue.is_kafka {
                self.search_bytes_left = SEARCH_BYTES;
            }
        }
    }

    /// Moves on to the next place where a frame might start.
    fn search(&mut self, is_thorough: bool) {
        self.is_aligned = false;
        let next_mark = self.marks.get(self.mark_at(self.start) + 1);
        let end = next_mark.map_or(self.buffer.len(), |mark| mark.0);
        let from = self.start + 1;
        self.start = end;
        if is_thorough && self.search_bytes_left > 0 {
            // The size of any frame that is kept starts with a zero.
            let may_start =
                |at: &usize| self.buffer[*at] == 0 && self.buffer.get(*at..at + 4) != Some(&[0; 4]);
            self.start = (from..end).find(may_start).unwrap_or(end);
            self.search_bytes_left = self.search_bytes_left.saturating_sub(self.start - from + 1);
        }
    }

    fn mark_at(&self, offset: usize) -> usize {
        self.marks.partition_point(|mark| mark.0 <= offset) - 1
    }

    /// Lets go of what has been read. Returns how far `start` lies beyond the buffer.
    fn tidy(&mut self) -> usize {
        if let Some(beyond) = self.start.checked_sub(self.buffer.len()) {
            (self.buffer, self.marks, self.start) = (Vec::new(), Vec::new(), 0);
            return beyond;
        }
        // A segment's first byte stays with its mark. Waiting for half keeps the copying linear.
        let first_mark = self.mark_at(self.start);
        let read = self.marks[first_mark].0;
        if read > self.buffer.len() / 2 {
            self.buffer = self.buffer.split_off(read);
            self.marks.drain(..first_mark);
            self.marks.iter_mut().for_each(|mark| mark.0 -= read);
            self.start -= read;
        }
        0
    }
}
