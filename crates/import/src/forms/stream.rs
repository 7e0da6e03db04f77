//! Puts TCP segments back into the streams that they were cut from.

use groupscope_sorted::{SortedMap, sort};

use super::packet::Segment;
use super::{Dump, End, Flow, Run};
use crate::ImportError;

#[derive(Default)]
pub(super) struct Packet<'a> {
    pub bytes: Vec<u8>,
    /// How many of the last bytes may really be an ASCII column that looks like hex.
    pub doubtful_bytes: usize,
    /// The sender and the receiver, if the text names them.
    pub names: Option<(&'a str, &'a str)>,
    /// Where it starts in the text.
    pub order: usize,
}

#[derive(Default)]
struct Connection {
    /// The order of its first packet.
    id: usize,
    /// The first sequence number seen in each direction.
    origins: [Option<u32>; 2],
    has_ended: bool,
}

/// Repeated bytes are dropped, and a gap starts a new run.
pub(super) fn reassemble(form: &'static str, packets: &[Packet<'_>]) -> Result<Dump, ImportError> {
    let segments: Vec<_> = packets
        .iter()
        .filter_map(|packet| Some((Segment::find(&packet.bytes, packet.doubtful_bytes)?, packet)))
        .collect();
    let mut dump = Dump { form, ..Dump::default() };
    let (total, others) = (packets.len(), packets.len() - segments.len());
    if others > 0 {
        dump.notes.push(format!("Skipped packets that are not TCP: {others} of {total}."));
    }
    let cut = segments.iter().filter(|(segment, _)| segment.is_cut).count();
    if cut > 0 {
        dump.notes.push(format!(
            "Packets that end early: {cut} of {total}. Copy every row, and capture with `-s 0`."
        ));
    }

    let mut connections = SortedMap::new();
    let mut places = Vec::new();
    for (index, (segment, packet)) in segments.iter().enumerate() {
        let ends = (segment.sender.min(segment.receiver), segment.sender.max(segment.receiver));
        let fresh = || Connection { id: packet.order, ..Connection::default() };
        let connection = connections.entry(ends).or_insert_with(fresh);
        let side = usize::from(segment.sender < segment.receiver);
        if segment.opens() && connection.origins[side].is_some_and(|it| it != segment.sequence) {
            *connection = fresh();
        }
        let origin = *connection.origins[side].get_or_insert(segment.sequence);
        if !segment.payload.is_empty() {
            let position = i64::from(segment.sequence.wrapping_sub(origin) as i32);
            places.push((connection.id, side, position, index));
        }
        if segment.closes() && !std::mem::replace(&mut connection.has_ended, true) {
            dump.ends.push(End { flow: flow(connection.id, segment, packet), order: packet.order });
        }
    }
    sort(&mut places);

    let mut previous_side = None;
    let mut end = 0;
    for (connection, side, position, index) in places {
        let (segment, packet) = &segments[index];
        if previous_side.replace((connection, side)) != Some((connection, side)) || position > end {
            dump.runs.push(Run { flow: Some(flow(connection, segment, packet)), ..Run::default() });
            end = position;
        }
        let fresh = segment.payload.get((end - position) as usize..).unwrap_or_default();
        if let Some(run) = dump.runs.last_mut() {
            run.push(packet.order, fresh);
            end += fresh.len() as i64;
        }
    }
    if dump.runs.is_empty() {
        return Err(ImportError::new("none of these packets carries TCP data")
            .with_help("include packets whose summary line ends in a length above 0"));
    }
    Ok(dump)
}

fn flow(connection: usize, segment: &Segment<'_>, packet: &Packet<'_>) -> Flow {
    let addresses = (segment.sender.name(), segment.receiver.name());
    let (sender, receiver) = packet.names.unwrap_or((&addresses.0, &addresses.1));
    Flow::new(connection, segment.sender < segment.receiver, sender, receiver)
}
