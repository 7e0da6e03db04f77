//! Dumps whose rows have offsets: xxd, hexdump, od, and Wireshark's packets and followed streams.

use super::likeness::{likeness, size_at};
use super::packet::Segment;
use super::rows::{Ascii, Row, rows};
use super::scan::{Find, Scan, Standing};
use super::stream::{self, Packet};
use super::{Form, Run, follow};
use crate::{ImportError, MAX_PASTE_BYTES};

/// Rows without a colon or an ASCII column are a dump only if they are at least this wide.
const MIN_BARE_ROW_BYTES: usize = 8;

/// The rows of one dump, each with its distance in bytes from the first.
struct Table<'a> {
    rows: Vec<(usize, Row<'a>)>,
    /// Known once two rows have been seen to follow one another.
    radix: Option<u32>,
}

pub(super) fn find(scan: &mut Scan<'_>) {
    let mut tables = tables(scan.text);
    tables.retain(|table| table.radix.is_some() || table.first().is_unmistakable());
    let repeated = tables.iter().map(Table::repeated_bytes).fold(0, usize::saturating_add);
    if repeated > MAX_PASTE_BYTES {
        let cause = format!("the `*` rows stand for over {} MiB", MAX_PASTE_BYTES >> 20);
        return scan.fault(tables[0].first().text, ImportError::new(cause));
    }
    take_packets(scan, &mut tables);
    let mut tables = tables.iter().peekable();
    while let Some(table) = tables.next() {
        let reply = tables.next_if(|next| {
            scan.allows(Form::FOLLOW)
                && table.is_followed()
                && next.is_followed()
                && next.first().indent != table.first().indent
        });
        match reply {
            Some(reply) => take_stream(scan, [table, reply]),
            None if scan.chosen == Some(Form::FOLLOW) => take_stream(scan, [table]),
            None => take(scan, table),
        }
    }
}

fn tables(text: &str) -> Vec<Table<'_>> {
    let mut tables = Vec::<Table>::new();
    for row in rows(text) {
        // The two directions of a followed stream take turns.
        let open = (tables.len().saturating_sub(2)..tables.len()).rev();
        let steps = open.filter_map(|index| {
            let (is_next, distance, radix) = tables[index].step_to(&row)?;
            let is_aligned = tables[index].last().indent == row.indent;
            let is_latest = index + 1 == tables.len();
            (is_next || is_aligned || is_latest).then_some((
                (is_next, is_aligned, index),
                distance,
                radix,
            ))
        });
        if let Some(((is_next, _, index), distance, radix)) = steps.max() {
            let table = &mut tables[index];
            table.radix = table.radix.or(is_next.then_some(radix));
            table.rows.push((table.rows[table.rows.len() - 1].0.saturating_add(distance), row));
        } else if row.is_unmistakable() || row.is_first() && !row.bytes.is_empty() {
            tables.push(Table { rows: vec![(0, row)], radix: None });
        }
    }
    tables
}

/// Takes the tables that are network packets, and drops Wireshark's others, which repeat them.
fn take_packets(scan: &mut Scan<'_>, tables: &mut Vec<Table<'_>>) {
    if !scan.allows(Form::WIRESHARK) {
        return;
    }
    let (mut packets, mut spans, mut notes) = (Vec::new(), Vec::new(), Vec::new());
    let mut offset_digits = 0;
    tables.retain(|table| {
        let (runs, damage) = table.runs(scan, false);
        let Some(Run { bytes, .. }) = runs.into_iter().next() else { return true };
        if Segment::find(&bytes, 0).is_none() {
            return true;
        }
        packets.push(Packet { bytes, order: scan.order(table.first().text), ..Packet::default() });
        spans.extend(table.spans(scan));
        notes.extend(damage);
        offset_digits = table.first().offset.len();
        false
    });
    let is_beside_packets = |table: &Table<'_>| offset_digits < 7 && table.first().offset.len() < 7;
    if let Some(first) = spans.first().cloned() {
        let others = tables.extract_if(.., |table| is_beside_packets(table));
        spans.extend(others.flat_map(|table| table.spans(scan)));
        match stream::reassemble(Form::WIRESHARK.name(), &packets) {
            Ok(dump) => {
                scan.offer(Find { dump, spans, standing: Standing::Declared }.noting(notes));
            }
            Err(error) => scan.fault(&scan.text[first], error),
        }
    }
}

fn take_stream<const N: usize>(scan: &mut Scan<'_>, tables: [&Table<'_>; N]) {
    let start = scan.order(tables[0].first().text);
    let mut find = Find::new(Form::FOLLOW, Vec::new(), start..start, Standing::Declared);
    let peers = follow::peers_before(scan, start);
    for table in tables {
        let (runs, damage) = table.runs(scan, false);
        let is_reply = tables.iter().any(|other| other.first().indent < table.first().indent);
        let flow = follow::flow(start, &peers, usize::from(is_reply));
        find.dump.runs.extend(runs.into_iter().map(|run| Run { flow: Some(flow.clone()), ..run }));
        find.dump.notes.extend(damage);
        find.spans.extend(table.spans(scan));
    }
    scan.offer(find);
}

/// Offers the table as it is written, or with the bytes of each word the other way round.
fn take(scan: &mut Scan<'_>, table: &Table<'_>) {
    let first = table.first();
    let score = |is_swapped| {
        table.runs(scan, is_swapped).0.first().map_or(0, |run: &Run| likeness(&run.bytes))
    };
    let may_be_swapped = first.group_bytes > 1 && first.ascii.is_none();
    let mut note = None;
    let form = match scan.chosen {
        Some(form @ (Form::DUMP | Form::SWAPPED_DUMP)) => form,
        Some(_) => return,
        None if may_be_swapped && score(true) > score(false) => {
            note = Some(format!(
                "The dump on line {} shows little-endian words. Their bytes were put back in order.",
                scan.line(first.text)
            ));
            Form::SWAPPED_DUMP
        }
        None if may_be_swapped && !first.has_colon && score(true) == score(false) => {
            let cause = "plain hexdump swaps the bytes of each word on most machines, and these do \
                         not show which way round they are";
            let help = "run `hexdump -C`, or choose the form `swapped-dump` or `dump`";
            return scan.fault(first.text, ImportError::new(cause).with_help(help));
        }
        None => Form::DUMP,
    };
    let (runs, damage) = table.runs(scan, form == Form::SWAPPED_DUMP);
    let find = Find { spans: table.spans(scan), ..Find::new(form, runs, 0..0, Standing::Declared) };
    scan.offer(find.noting(note).noting(damage));
}

impl<'a> Table<'a> {
    fn first(&self) -> &Row<'a> {
        &self.rows[0].1
    }

    fn last(&self) -> &Row<'a> {
        &self.rows[self.rows.len() - 1].1
    }

    fn spans(&self, scan: &Scan<'_>) -> Vec<std::ops::Range<usize>> {
        self.rows.iter().map(|(_, row)| scan.span(row.text)).collect()
    }

    /// Whether it is in the style of Wireshark's followed streams.
    fn is_followed(&self) -> bool {
        let Row { offset, has_colon, group_bytes, ascii, .. } = *self.first();
        offset.len() == 8 && !has_colon && group_bytes == 1 && ascii != Some(Ascii::Framed)
    }

    /// If the row can be a later one of this dump: whether it is the very next, how far on it
    /// starts, and in which radix.
    fn step_to(&self, row: &Row<'_>) -> Option<(bool, usize, u32)> {
        let last = self.last();
        let is_alike = (last.offset.len(), last.has_colon) == (row.offset.len(), row.has_colon);
        if !is_alike || last.bytes.is_empty() {
            return None;
        }
        let distance = |radix| {
            let value = |row: &Row<'_>| usize::from_str_radix(row.offset, radix).ok();
            value(row)?.checked_sub(value(last)?).filter(|&distance| distance > 0)
        };
        let is_sure = self.radix.is_some() || last.is_unmistakable();
        // Only od counts in octal. Words are padded, so a dump of them may be a byte shorter.
        let radixes = [16, 10, 8].into_iter().filter(|&radix| {
            self.radix.map_or(radix != 8 || row.offset.len() == 7, |known| known == radix)
        });
        let is_next = |&(distance, _): &(usize, u32)| {
            let is_padded = row.bytes.is_empty() && last.group_bytes > 1;
            distance == last.bytes.len() || is_padded && distance + 1 == last.bytes.len()
        };
        let next = radixes.filter_map(|radix| Some((distance(radix)?, radix))).find(is_next);
        let is_wide = last.bytes.len() >= MIN_BARE_ROW_BYTES || row.offset.len() == 7;
        if let Some((distance, radix)) = next.filter(|_| is_sure || is_wide) {
            return Some((true, distance, radix));
        }
        let radix = self.radix.unwrap_or(16);
        let is_row = row.follows_star || row.group_bytes == self.first().group_bytes;
        (is_sure && (is_row || row.is_unmistakable())).then_some((false, distance(radix)?, radix))
    }

    fn repeated_bytes(&self) -> usize {
        let starred = self.rows.windows(2).filter(|pair| pair[1].1.follows_star);
        starred.map(|pair| pair[1].0 - pair[0].0).fold(0, usize::saturating_add)
    }

    /// The bytes, and a note for each row that is missing or damaged. After one, the bytes resume
    /// where size prefixes say that a frame starts.
    fn runs(&self, scan: &Scan<'_>, is_swapped: bool) -> (Vec<Run>, Vec<String>) {
        let (mut runs, mut notes, mut run) = (Vec::new(), Vec::new(), Run::default());
        let mut run_start = 0_usize;
        for (index, (position, row)) in self.rows.iter().enumerate() {
            let mut bytes = row.bytes.clone();
            if is_swapped {
                bytes.chunks_mut(row.group_bytes.max(1)).for_each(<[u8]>::reverse);
            }
            let next = self.rows.get(index + 1);
            let length = next.map_or(bytes.len(), |(next_position, _)| next_position - position);
            let is_repeated = next.is_some_and(|(_, next)| next.follows_star);
            let is_padded =
                next.is_some_and(|(_, next)| next.bytes.is_empty()) && length + 1 == bytes.len();
            if is_repeated || is_padded {
                bytes = bytes.iter().copied().cycle().take(length).collect();
            }
            let is_damaged = bytes.len() != length;
            if !is_damaged || row.ascii.is_some() || bytes.len() == self.first().bytes.len() {
                let skipped = run_start.saturating_sub(*position).min(bytes.len());
                run.push(scan.order(row.text), &bytes[skipped..]);
            }
            if is_damaged {
                let line = scan.line(row.text);
                notes.push(format!("Bytes are missing from the dump on or after line {line}."));
                let mut end = 0;
                while let Some(size) = size_at(&run.bytes, end) {
                    end += 4 + size;
                }
                let next_frame = run_start.saturating_add(end);
                run_start = if next_frame >= position + length { next_frame } else { usize::MAX };
                runs.push(std::mem::take(&mut run));
            }
        }
        runs.push(run);
        (runs, notes)
    }
}
