use std::cmp::Ordering;
use std::mem;

pub(crate) fn sort_by<T>(items: &mut [T], compare: impl Fn(&T, &T) -> Ordering) {
    let sources = sorted_indexes(items.len(), &|a, b| compare(&items[a], &items[b]));
    permute(sources, &mut |a, b| items.swap(a, b));
}

fn sorted_indexes(len: usize, compare: &dyn Fn(usize, usize) -> Ordering) -> Vec<usize> {
    let mut indexes: Vec<usize> = (0..len).collect();
    indexes.sort_by(|&a, &b| compare(a, b));
    indexes
}

/// Swaps until each slot holds what its source held.
pub(super) fn permute(mut sources: Vec<usize>, swap: &mut dyn FnMut(usize, usize)) {
    for start in 0..sources.len() {
        let mut slot = start;
        loop {
            let source = mem::replace(&mut sources[slot], slot);
            if source == start {
                break;
            }
            swap(slot, source);
            slot = source;
        }
    }
}
