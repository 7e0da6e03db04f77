//! The output of `tcpdump -x`, `-X` and `-XX`.
//!
//! It is read word by word, so that it does not matter what became of the line breaks.

use std::iter::Peekable;

use super::packet::Segment;
use super::{Dump, stream};
use crate::ImportError;
use crate::text::is_blank;

const ROW_BYTES: usize = 16;

#[derive(Default)]
struct Packet<'a> {
    bytes: Vec<u8>,
    /// How many of the last bytes may really be an ASCII column that looks like hex.
    doubtful_bytes: usize,
    /// The sender and the receiver, as the summary line names them.
    names: Option<(&'a str, &'a str)>,
}

pub(super) fn is_recognised(text: &str) -> bool {
    words(text).any(|word| row_offset(word).is_some())
}

pub(super) fn read(text: &str) -> Result<Dump, ImportError> {
    let (packets, has_ascii) = packets(text)?;
    let segments: Vec<_> = packets
        .iter()
        .filter_map(|it| Some((Segment::find(&it.bytes, it.doubtful_bytes)?, it.names)))
        .collect();
    let mut notes = Vec::new();
    let (total, others) = (packets.len(), packets.len() - segments.len());
    if others > 0 {
        notes.push(format!("Skipped packets that are not TCP: {others} of {total}."));
    }
    let cut = segments.iter().filter(|(segment, _)| segment.is_cut).count();
    if cut > 0 {
        notes.push(format!(
            "Packets that end early: {cut} of {total}. Copy every row, and capture with `-s 0`."
        ));
    }
    let runs = stream::reassemble(&segments);
    if runs.is_empty() {
        return Err(ImportError::new("none of these packets carries TCP data")
            .with_help("include packets whose summary line ends in a length above 0"));
    }
    Ok(Dump { form: if has_ascii { "tcpdump -X" } else { "tcpdump -x" }, runs, notes })
}

/// Also says whether any row has an ASCII column.
fn packets(text: &str) -> Result<(Vec<Packet<'_>>, bool), ImportError> {
    let mut packets = Vec::<Packet>::new();
    let mut has_ascii = false;
    let mut names = None;
    let mut previous = ["", ""];
    let mut words = words(text).peekable();
    while let Some(word) = words.next() {
        let Some(offset) = row_offset(word) else {
            if let ([sender, ">"], Some(receiver)) = (previous, word.strip_suffix(':')) {
                names = Some((sender, receiver));
            }
            previous = [previous[1], word];
            continue;
        };
        if offset == 0 {
            packets.push(Packet { names: names.take(), ..Packet::default() });
        }
        match packets.last_mut() {
            Some(packet) if packet.bytes.len() == offset => {
                has_ascii |= read_row(&mut words, packet);
            }
            packet => {
                let held = packet.map_or(0, |packet| packet.bytes.len());
                let cause = format!("this row is at byte {offset}, but {held} bytes precede it");
                return Err(ImportError::new(cause)
                    .at(text, word)
                    .with_help("a row above is missing or damaged; copy each packet from 0x0000"));
            }
        }
    }
    Ok((packets, has_ascii))
}

/// Reads the words after a row's offset, and says whether an ASCII column ended them.
fn read_row<'a>(words: &mut Peekable<impl Iterator<Item = &'a str>>, packet: &mut Packet) -> bool {
    let bytes = &mut packet.bytes;
    let start = bytes.len();
    while bytes.len() - start < ROW_BYTES
        && (bytes.len() - start).is_multiple_of(2)
        && let Some(&word) = words.peek()
        && let Some(group) = hex_value(word).filter(|_| matches!(word.len(), 2 | 4))
    {
        let group = &group.to_be_bytes()[4 - word.len() / 2..];
        packet.doubtful_bytes = if is_ascii_of(&bytes[start..], word) { group.len() } else { 0 };
        bytes.extend_from_slice(group);
        words.next();
    }
    words.next_if(|word| is_ascii_of(&bytes[start..], word)).is_some()
}

fn is_ascii_of(row: &[u8], word: &str) -> bool {
    word.bytes().eq(row.iter().map(|&byte| if byte.is_ascii_graphic() { byte } else { b'.' }))
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(is_blank).filter(|word| !word.is_empty())
}

/// Reads `0x0010:`, also behind the quote or backtick that opens a pasted text.
fn row_offset(word: &str) -> Option<usize> {
    let digits = word.trim_start_matches(['`', '"', '>']).strip_prefix("0x")?.strip_suffix(':')?;
    hex_value(digits).filter(|_| digits.len() >= 4).map(|offset| offset as usize)
}

fn hex_value(digits: &str) -> Option<u32> {
    u32::from_str_radix(digits, 16).ok().filter(|_| !digits.starts_with('+'))
}
