use std::borrow::Borrow;
use std::ops::RangeFrom;
use std::{fmt, mem, vec};

use super::order::{Order, Place, Slots};

/// The part of `BTreeSet` that the page needs.
#[derive(Clone)]
pub struct SortedSet<T> {
    pub(super) items: Vec<T>,
    pub(super) order: Order,
}

pub struct Iter<'a, T> {
    pub(super) items: &'a [T],
    pub(super) slots: Slots<'a>,
}

impl<T> SortedSet<T> {
    pub const fn new() -> Self {
        Self { items: Vec::new(), order: Order::new() }
    }

    pub fn len(&self) -> usize {
        self.items.len()
    }

    pub fn is_empty(&self) -> bool {
        self.items.is_empty()
    }

    pub fn iter(&self) -> Iter<'_, T> {
        Iter { items: &self.items, slots: self.order.slots() }
    }

    pub fn first(&self) -> Option<&T> {
        self.iter().next()
    }

    pub fn clear(&mut self) {
        *self = Self::new();
    }
}

impl<T: Ord> SortedSet<T> {
    pub fn contains<Q: Ord + ?Sized>(&self, item: &Q) -> bool
    where
        T: Borrow<Q>,
    {
        self.find(item).1.is_some()
    }

    pub fn insert(&mut self, item: T) -> bool {
        let (place, None) = self.find(&item) else { return false };
        self.insert_at(place, item);
        true
    }

    pub fn remove<Q: Ord + ?Sized>(&mut self, item: &Q) -> bool
    where
        T: Borrow<Q>,
    {
        let (place, Some(_)) = self.find(item) else { return false };
        self.remove_at(place);
        true
    }

    pub fn range(&self, range: RangeFrom<T>) -> Iter<'_, T> {
        Iter { items: &self.items, slots: self.order.slots_from(self.find(&range.start).0) }
    }

    pub fn retain(&mut self, keep: impl FnMut(&T) -> bool) {
        *self = mem::take(self).into_iter().filter(keep).collect();
    }

    /// Where `item` belongs, and its slot if it is there.
    pub(super) fn find<Q: Ord + ?Sized>(&self, item: &Q) -> (Place, Option<usize>)
    where
        T: Borrow<Q>,
    {
        let compare = |slot: usize| self.items[slot].borrow().cmp(item);
        let place = self.order.seek(&|slot| compare(slot).is_lt());
        (place, self.order.get(place).filter(|&slot| compare(slot).is_eq()))
    }

    /// The item takes a new last slot.
    pub(super) fn insert_at(&mut self, place: Place, item: T) {
        self.order.insert(place, self.items.len());
        self.items.push(item);
    }

    /// Also returns the item's slot, into which the last slot's item has moved.
    pub(super) fn remove_at(&mut self, place: Place) -> (usize, T) {
        let slot = self.order.remove(place);
        if let Some(moving) = self.items[slot + 1..].last() {
            self.order.set(self.find(moving).0, slot);
        }
        (slot, self.items.swap_remove(slot))
    }
}

impl<T> Default for SortedSet<T> {
    fn default() -> Self {
        Self::new()
    }
}

impl<T: PartialEq> PartialEq for SortedSet<T> {
    fn eq(&self, other: &Self) -> bool {
        self.iter().eq(other)
    }
}

impl<T: Eq> Eq for SortedSet<T> {}

impl<T: fmt::Debug> fmt::Debug for SortedSet<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self).finish()
    }
}

impl<T: Ord> Extend<T> for SortedSet<T> {
    fn extend<I: IntoIterator<Item = T>>(&mut self, items: I) {
        for item in items {
            self.insert(item);
        }
    }
}

impl<T: Ord> FromIterator<T> for SortedSet<T> {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        let mut set = Self::new();
        set.extend(items);
        set
    }
}

impl<T> IntoIterator for SortedSet<T> {
    type Item = T;
    type IntoIter = vec::IntoIter<T>;

    fn into_iter(mut self) -> Self::IntoIter {
        self.order.line_up(&mut |a, b| self.items.swap(a, b));
        self.items.into_iter()
    }
}

impl<'a, T> IntoIterator for &'a SortedSet<T> {
    type Item = &'a T;
    type IntoIter = Iter<'a, T>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

impl<T> Clone for Iter<'_, T> {
    fn clone(&self) -> Self {
        Self { items: self.items, slots: self.slots.clone() }
    }
}

impl<'a, T> Iterator for Iter<'a, T> {
    type Item = &'a T;

    fn next(&mut self) -> Option<&'a T> {
        self.items.get(self.slots.next()?)
    }
}

impl<T> DoubleEndedIterator for Iter<'_, T> {
    fn next_back(&mut self) -> Option<Self::Item> {
        self.items.get(self.slots.next_back()?)
    }
}
