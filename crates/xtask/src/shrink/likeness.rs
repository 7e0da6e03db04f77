//! Lines up function bodies so that each follows those that it resembles.

use std::collections::HashMap;

const PHRASE_BYTES: usize = 6;
/// A phrase that more bodies share says little about any two, and is slow to count.
const MAX_SHARERS: usize = 500;
/// How much a body's pull on the others weakens with each one that is placed after it.
const FADING: f64 = 0.7;

/// The place of each body in the line. The same bodies always get the same places.
pub(super) fn ranks(bodies: &[&[u8]]) -> Vec<usize> {
    let phrases: Vec<_> = bodies.iter().map(|body| distinct_phrases(body)).collect();
    let mut sharers = HashMap::<&[u8], Vec<usize>>::new();
    for (body, phrases) in phrases.iter().enumerate() {
        for phrase in phrases {
            sharers.entry(phrase).or_default().push(body);
        }
    }

    let mut ranks = vec![0; bodies.len()];
    let mut waiting: Vec<(usize, f64)> = (0..bodies.len()).map(|body| (body, 0.0)).collect();
    for rank in 0..bodies.len() {
        let most_pulled = (0..waiting.len()).max_by(|&a, &b| waiting[a].1.total_cmp(&waiting[b].1));
        let (placed, _) = waiting.swap_remove(most_pulled.unwrap_or(0));
        ranks[placed] = rank;

        let mut shared_counts = vec![0; bodies.len()];
        let groups = phrases[placed].iter().map(|phrase| &sharers[phrase]);
        for &body in groups.filter(|group| group.len() <= MAX_SHARERS).flatten() {
            shared_counts[body] += 1;
        }
        for (body, pull) in &mut waiting {
            let shared = shared_counts[*body];
            let in_either = phrases[placed].len() + phrases[*body].len() - shared;
            *pull = *pull * FADING + shared as f64 / in_either.max(1) as f64;
        }
    }
    ranks
}

fn distinct_phrases(body: &[u8]) -> Vec<&[u8]> {
    let mut phrases: Vec<_> = body.windows(PHRASE_BYTES).collect();
    phrases.sort_unstable();
    phrases.dedup();
    phrases
}

#[cfg(test)]
mod tests {
    #[test]
    fn like_bodies_become_neighbours() {
        let bodies = ["insert a key", "", "drop a vector", "insert a value", "x", "drop a string"];
        let mut ranks = super::ranks(&bodies.map(str::as_bytes));
        assert_eq!([ranks[0].abs_diff(ranks[3]), ranks[2].abs_diff(ranks[5])], [1, 1]);
        ranks.sort_unstable();
        assert_eq!(ranks, [0, 1, 2, 3, 4, 5]);
    }
}
