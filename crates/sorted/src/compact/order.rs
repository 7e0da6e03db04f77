use std::iter::Flatten;
use std::{mem, slice};

use super::sort::permute;

/// An insertion shifts one block at most. Tests split blocks early to reach their edges.
const MAX_BLOCK_LEN: usize = if cfg!(test) { 4 } else { 512 };

/// Slot numbers, in the order of what the slots hold. No block is empty.
#[derive(Clone)]
pub(super) struct Order {
    blocks: Vec<Vec<usize>>,
}

#[derive(Clone, Copy)]
pub(super) struct Place {
    block: usize,
    index: usize,
}

/// Hides `Flatten`'s own `fold` and the like, which would be compiled again for every loop.
#[derive(Clone)]
pub(super) struct Slots<'a>(Flatten<slice::Iter<'a, Vec<usize>>>);

impl Order {
    pub(super) const FIRST: Place = Place { block: 0, index: 0 };

    pub(super) const fn new() -> Self {
        Self { blocks: Vec::new() }
    }

    /// The place of the first slot that is not before the one sought, or else the end.
    pub(super) fn seek(&self, is_before: &dyn Fn(usize) -> bool) -> Place {
        let Some((_, earlier)) = self.blocks.split_last() else { return Self::FIRST };
        let block = earlier.partition_point(|slots| is_before(slots[slots.len() - 1]));
        Place { block, index: self.blocks[block].partition_point(|&slot| is_before(slot)) }
    }

    pub(super) fn get(&self, place: Place) -> Option<usize> {
        self.blocks.get(place.block)?.get(place.index).copied()
    }

    pub(super) fn set(&mut self, place: Place, slot: usize) {
        self.blocks[place.block][place.index] = slot;
    }

    pub(super) fn insert(&mut self, place: Place, slot: usize) {
        let Some(block) = self.blocks.get_mut(place.block) else {
            return self.blocks.push(vec![slot]);
        };
        block.insert(place.index, slot);
        if block.len() > MAX_BLOCK_LEN {
            let upper = block.split_off(MAX_BLOCK_LEN / 2);
            self.blocks.insert(place.block + 1, upper);
        }
    }

    pub(super) fn remove(&mut self, place: Place) -> usize {
        let slot = self.blocks[place.block].remove(place.index);
        if self.blocks[place.block].is_empty() {
            self.blocks.remove(place.block);
        }
        slot
    }

    pub(super) fn slots(&self) -> Slots<'_> {
        self.slots_from(Self::FIRST)
    }

    pub(super) fn slots_from(&self, place: Place) -> Slots<'_> {
        let mut slots = self.blocks[place.block..].iter().flatten();
        if let Some(last_skipped) = place.index.checked_sub(1) {
            slots.nth(last_skipped);
        }
        Slots(slots)
    }

    /// Has the owner `swap` the contents of slots until they ascend.
    pub(super) fn line_up(&mut self, swap: &mut dyn FnMut(usize, usize)) {
        let mut sources = Vec::new();
        for slot in self.blocks.iter_mut().flatten() {
            sources.push(mem::replace(slot, sources.len()));
        }
        permute(sources, swap);
    }
}

impl Iterator for Slots<'_> {
    type Item = usize;

    fn next(&mut self) -> Option<usize> {
        self.0.next().copied()
    }
}

impl DoubleEndedIterator for Slots<'_> {
    fn next_back(&mut self) -> Option<usize> {
        self.0.next_back().copied()
    }
}
