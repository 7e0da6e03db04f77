//! Puts TCP segments back into the streams that they were cut from.

use groupscope_sorted::{SortedMap, sort};

use super::packet::Segment;
use super::{Flow, Mark, Run};

/// A segment, with names for its sender and receiver if the text gave any.
type Named<'a> = (Segment<'a>, Option<(&'a str, &'a str)>);

/// Repeated bytes are dropped, and a gap starts a new run.
pub(super) fn reassemble(segments: &[Named<'_>]) -> Vec<Run> {
    // For each connection, its number and the first sequence number seen in each direction.
    let mut connections = SortedMap::new();
    let mut places = Vec::new();
    for (order, (segment, _)) in segments.iter().enumerate() {
        if segment.payload.is_empty() {
            continue;
        }
        let ends = (segment.sender.min(segment.receiver), segment.sender.max(segment.receiver));
        let (connection, origins) = connections.entry(ends).or_insert((order, [None; 2]));
        let is_forward = segment.sender < segment.receiver;
        let origin = *origins[usize::from(is_forward)].get_or_insert(segment.sequence);
        let position = i64::from(segment.sequence.wrapping_sub(origin) as i32);
        places.push((*connection, is_forward, position, order));
    }
    sort(&mut places);

    let mut runs = Vec::<Run>::new();
    let mut previous_flow = None;
    let mut end = 0;
    for (connection, is_forward, position, order) in places {
        let (segment, names) = &segments[order];
        let flow = Some((connection, is_forward));
        if std::mem::replace(&mut previous_flow, flow) != flow || position > end {
            let endpoints = match *names {
                Some((sender, receiver)) => (sender.to_owned(), receiver.to_owned()),
                None => (segment.sender.name(), segment.receiver.name()),
            };
            let flow = Some(Flow { connection, is_forward, endpoints });
            runs.push(Run { flow, ..Run::default() });
            end = position;
        }
        let fresh = segment.payload.get((end - position) as usize..).unwrap_or_default();
        if let Some(run) = runs.last_mut().filter(|_| !fresh.is_empty()) {
            run.marks.push(Mark { offset: run.bytes.len(), order, is_set_apart: false });
            run.bytes.extend_from_slice(fresh);
            end += fresh.len() as i64;
        }
    }
    runs
}
