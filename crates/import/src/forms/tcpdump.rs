//! The output of `tcpdump -x`, `-X` and `-XX`.
//!
//! It is read word by word, so that it does not matter what became of the line breaks.

use std::iter::Peekable;

use super::Form;
use super::scan::{Find, Scan, Standing};
use super::stream::{self, Packet};
use super::times::{self, Stamp};
use crate::ImportError;

const ROW_BYTES: usize = 16;

#[derive(Default)]
struct Printout<'a> {
    packets: Vec<Packet<'a>>,
    /// One for each packet.
    stamps: Vec<Option<Stamp>>,
    spans: Vec<std::ops::Range<usize>>,
    has_ascii: bool,
    /// The offset of each row that does not follow from the one before, and why.
    damage: Vec<(&'a str, String)>,
}

pub(super) fn find(scan: &mut Scan<'_>) {
    if !(scan.allows(Form::TCPDUMP) && scan.text.contains("0x0")) {
        return;
    }
    let Printout { packets, stamps, spans, has_ascii, mut damage } = printout(scan);
    let Some(first) = spans.first() else { return };
    let form = if has_ascii { "tcpdump -X" } else { "tcpdump -x" };
    let mut dump = match stream::reassemble(form, &packets) {
        Ok(dump) => dump,
        Err(error) if damage.is_empty() => return scan.fault(&scan.text[first.clone()], error),
        Err(_) => {
            let (row, cause) = damage.swap_remove(0);
            let help = "a row above is missing or damaged; copy each packet from 0x0000";
            return scan.fault(row, ImportError::new(cause).with_help(help));
        }
    };
    dump.notes.extend(damage.iter().map(|(row, cause)| {
        format!("Skipped the rest of a packet from line {}: {cause}.", scan.line(row))
    }));
    match times::resolve(&stamps) {
        Ok((times, has_dates)) => {
            let timed = packets.iter().zip(times);
            dump.times = timed.filter_map(|(packet, at_us)| Some((packet.order, at_us?))).collect();
            dump.has_dates = has_dates;
        }
        Err(note) => dump.notes.push(note),
    }
    scan.offer(Find { dump, spans, standing: Standing::Declared });
}

fn printout<'a>(scan: &Scan<'a>) -> Printout<'a> {
    let mut printout = Printout::default();
    let (mut names, mut stamp, mut summary) = (None, None, None);
    let mut is_damaged = false;
    let mut previous = ["", ""];
    let mut words = scan.text.split_ascii_whitespace().peekable();
    while let Some(word) = words.next() {
        let has_bytes = words.peek().is_some_and(|next| group(next).is_some());
        let Some(offset) = row_offset(word).filter(|_| has_bytes) else {
            if let ([sender, ">"], Some(receiver)) = (previous, word.strip_suffix(':')) {
                (names, summary) = (Some((sender, receiver)), Some(scan.order(word)));
            }
            stamp = Stamp::parse(previous[1], word).or(stamp);
            previous = [previous[1], word];
            continue;
        };
        // A summary line starts a packet even if its first row is lost.
        let summary = summary.take();
        let held = printout.packets.last().map_or(0, |packet| packet.bytes.len());
        if offset == 0 || printout.packets.is_empty() || summary.is_some() && offset != held {
            let order = summary.unwrap_or(scan.order(word));
            printout.packets.push(Packet { names: names.take(), order, ..Packet::default() });
            printout.stamps.push(stamp.take());
            is_damaged = false;
        }
        let Some(packet) = printout.packets.last_mut() else { continue };
        let held = packet.bytes.len();
        if offset != held && !std::mem::replace(&mut is_damaged, true) {
            let cause = format!("this row is at byte {offset}, but {held} bytes precede it");
            printout.damage.push((word, cause));
            // A short row may have lost bytes from its middle.
            packet.bytes.truncate(held - held % ROW_BYTES);
            packet.doubtful_bytes = 0;
        }
        let mut skipped = Packet::default();
        printout.has_ascii |= read_row(&mut words, if is_damaged { &mut skipped } else { packet });
        let end = words.peek().map_or(scan.text.len(), |next| scan.order(next));
        printout.spans.push(scan.order(word)..end);
    }
    printout
}

/// Reads the words after a row's offset, and says whether an ASCII column ended them.
fn read_row<'a>(words: &mut Peekable<impl Iterator<Item = &'a str>>, packet: &mut Packet) -> bool {
    let bytes = &mut packet.bytes;
    let start = bytes.len();
    while bytes.len() - start < ROW_BYTES
        && (bytes.len() - start).is_multiple_of(2)
        && let Some(&word) = words.peek()
        && let Some(group) = group(word)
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

fn group(word: &str) -> Option<u32> {
    hex_value(word).filter(|_| matches!(word.len(), 2 | 4))
}

/// Reads `0x0010:`, also behind the quote or backtick that opens a pasted text.
fn row_offset(word: &str) -> Option<usize> {
    let digits = word.trim_start_matches(['`', '"', '>']).strip_prefix("0x")?.strip_suffix(':')?;
    hex_value(digits).filter(|_| matches!(digits.len(), 4 | 5)).map(|offset| offset as usize)
}

fn hex_value(digits: &str) -> Option<u32> {
    u32::from_str_radix(digits, 16).ok().filter(|_| !digits.starts_with('+'))
}
