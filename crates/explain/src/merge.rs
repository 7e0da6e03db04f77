//! The frames of several inputs as one paste: the files of a rotating capture, or one from each host.

use groupscope_import::{Basis, Paste, PastedFrame};
use groupscope_sorted::SortedMap;

use crate::{Place, Spot};

/// The merged paste, and where each of its frames came from. `pastes` has each one's input.
pub(crate) fn merge(pastes: &[(usize, &Paste)]) -> Option<(Paste, Vec<Place>)> {
    let mut merged = pastes.iter().map(|it| it.1).min_by_key(|it| it.frames.len())?.clone();
    merged.has_dates = pastes.iter().all(|(_, paste)| paste.has_dates);
    (merged.frames, merged.closings) = (Vec::new(), Vec::new());

    let mut order: Vec<(usize, usize)> = Vec::new();
    for (which, (_, paste)) in pastes.iter().enumerate() {
        order.extend((0..paste.frames.len()).map(|index| (which, index)));
    }
    let frame_at = |&(which, index): &(usize, usize)| &pastes[which].1.frames[index];
    if merged.has_dates {
        groupscope_sorted::sort_by(&mut order, |a, b| frame_at(a).at_us.cmp(&frame_at(b).at_us));
    }

    let mut connections = Connections::default();
    let mut moved_to: Vec<Vec<Option<usize>>> =
        pastes.iter().map(|(_, paste)| vec![None; paste.frames.len()]).collect();
    // By connection and bytes, which hold a correlation id: the paste and the frame that had them.
    let mut seen: SortedMap<(usize, &[u8]), (usize, usize)> = SortedMap::new();
    let mut places = Vec::new();
    for (which, index) in order {
        let original = frame_at(&(which, index));
        let connection = connections.number(which, original);
        if let Some(key) = connection.map(|it| (it, original.bytes.as_slice())) {
            if let Some(&(_, twin)) = seen.get(&key).filter(|it| it.0 != which) {
                moved_to[which][index] = Some(twin);
                continue;
            }
            seen.insert(key, (which, merged.frames.len()));
        }
        let mut frame = original.clone();
        frame.connection = connection;
        // Clocks that count from different moments say nothing of each other.
        frame.at_us = frame.at_us.filter(|_| merged.has_dates);
        if let Basis::Paired { request } = frame.basis {
            let request = moved_to[which].get(request).copied().flatten();
            frame.basis = request.map_or(Basis::Shape, |request| Basis::Paired { request });
        }
        moved_to[which][index] = Some(merged.frames.len());
        merged.frames.push(frame);
        places.push(Place::new(pastes[which].0, Spot::Frame(index)));
    }

    for (which, (_, paste)) in pastes.iter().enumerate().filter(|_| merged.has_dates) {
        for mut closing in paste.closings.iter().copied() {
            if let Some(&number) = connections.numbers.get(&(which, closing.connection)) {
                closing.connection = number;
                merged.closings.push(closing);
            }
        }
    }
    groupscope_sorted::sort_by(&mut merged.closings, |a, b| a.at_us.cmp(&b.at_us));
    Some((merged, places))
}

#[derive(Default)]
struct Connections {
    /// By paste, and number within it.
    numbers: SortedMap<(usize, usize), usize>,
    /// The latest between two ends, and the pastes that have it.
    by_ends: SortedMap<String, (usize, Vec<usize>)>,
    count: usize,
}

impl Connections {
    /// Two pastes with the same two ends have one connection. One paste has two, if it says so.
    fn number(&mut self, paste: usize, frame: &PastedFrame) -> Option<usize> {
        let own = (paste, frame.connection?);
        if let Some(&number) = self.numbers.get(&own) {
            return Some(number);
        }
        let ends = frame.endpoints.as_ref().map(|(a, b)| format!("{} {}", a.min(b), a.max(b)));
        let shared = ends.as_ref().and_then(|ends| self.by_ends.get_mut(ends));
        let number = match shared.filter(|(_, pastes)| !pastes.contains(&paste)) {
            Some((number, pastes)) => {
                pastes.push(paste);
                *number
            }
            None => {
                self.count += 1;
                if let Some(ends) = ends {
                    self.by_ends.insert(ends, (self.count, vec![paste]));
                }
                self.count
            }
        };
        self.numbers.insert(own, number);
        Some(number)
    }
}
