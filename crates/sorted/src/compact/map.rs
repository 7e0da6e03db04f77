use std::borrow::Borrow;
use std::iter::Zip;
use std::ops::{Index, Range};
use std::{fmt, mem, slice, vec};

use super::order::Slots;
use super::set::{self, SortedSet};

/// The part of `BTreeMap` that the page needs.
#[derive(Clone)]
pub struct SortedMap<K, V> {
    pub(super) keys: SortedSet<K>,
    /// Each in the same slot as its key.
    pub(super) values: Vec<V>,
}

pub struct Iter<'a, K, V> {
    map: &'a SortedMap<K, V>,
    slots: Slots<'a>,
}

impl<K, V> SortedMap<K, V> {
    pub const fn new() -> Self {
        Self { keys: SortedSet::new(), values: Vec::new() }
    }

    pub fn len(&self) -> usize {
        self.values.len()
    }

    pub fn is_empty(&self) -> bool {
        self.values.is_empty()
    }

    pub fn iter(&self) -> Iter<'_, K, V> {
        Iter { map: self, slots: self.keys.order.slots() }
    }

    pub fn iter_mut(&mut self) -> Zip<slice::Iter<'_, K>, slice::IterMut<'_, V>> {
        self.line_up();
        self.keys.items.iter().zip(&mut self.values)
    }

    pub fn keys(&self) -> set::Iter<'_, K> {
        self.keys.iter()
    }

    pub fn values(&self) -> set::Iter<'_, V> {
        set::Iter { items: &self.values, slots: self.keys.order.slots() }
    }

    pub fn values_mut(&mut self) -> slice::IterMut<'_, V> {
        self.line_up();
        self.values.iter_mut()
    }

    pub fn into_values(mut self) -> vec::IntoIter<V> {
        self.line_up();
        self.values.into_iter()
    }

    pub fn first_key_value(&self) -> Option<(&K, &V)> {
        self.iter().next()
    }

    pub fn clear(&mut self) {
        *self = Self::new();
    }

    fn in_slot(&self, slot: usize) -> Option<(&K, &V)> {
        self.keys.items.get(slot).zip(self.values.get(slot))
    }

    fn line_up(&mut self) {
        self.keys.order.line_up(&mut |a, b| {
            self.keys.items.swap(a, b);
            self.values.swap(a, b);
        });
    }
}

impl<K: Ord, V> SortedMap<K, V> {
    pub fn contains_key<Q: Ord + ?Sized>(&self, key: &Q) -> bool
    where
        K: Borrow<Q>,
    {
        self.keys.contains(key)
    }

    pub fn get<Q: Ord + ?Sized>(&self, key: &Q) -> Option<&V>
    where
        K: Borrow<Q>,
    {
        self.values.get(self.keys.find(key).1?)
    }

    pub fn get_key_value<Q: Ord + ?Sized>(&self, key: &Q) -> Option<(&K, &V)>
    where
        K: Borrow<Q>,
    {
        self.in_slot(self.keys.find(key).1?)
    }

    pub fn get_mut<Q: Ord + ?Sized>(&mut self, key: &Q) -> Option<&mut V>
    where
        K: Borrow<Q>,
    {
        self.values.get_mut(self.keys.find(key).1?)
    }

    pub fn range(&self, range: Range<K>) -> impl Iterator<Item = (&K, &V)> {
        let slots = self.keys.order.slots_from(self.keys.find(&range.start).0);
        Iter { map: self, slots }.take_while(move |(key, _)| **key < range.end)
    }

    pub fn insert(&mut self, key: K, value: V) -> Option<V> {
        let (place, slot) = self.keys.find(&key);
        if let Some(slot) = slot {
            return Some(mem::replace(&mut self.values[slot], value));
        }
        self.keys.insert_at(place, key);
        self.values.push(value);
        None
    }

    pub fn remove<Q: Ord + ?Sized>(&mut self, key: &Q) -> Option<V>
    where
        K: Borrow<Q>,
    {
        let (place, Some(_)) = self.keys.find(key) else { return None };
        Some(self.values.swap_remove(self.keys.remove_at(place).0))
    }

    pub fn retain(&mut self, mut keep: impl FnMut(&K, &mut V) -> bool) {
        for (key, mut value) in mem::take(self) {
            if keep(&key, &mut value) {
                self.insert(key, value);
            }
        }
    }
}

impl<K, V> Default for SortedMap<K, V> {
    fn default() -> Self {
        Self::new()
    }
}

impl<K: PartialEq, V: PartialEq> PartialEq for SortedMap<K, V> {
    fn eq(&self, other: &Self) -> bool {
        self.keys == other.keys && self.values().eq(other.values())
    }
}

impl<K: Eq, V: Eq> Eq for SortedMap<K, V> {}

impl<K: fmt::Debug, V: fmt::Debug> fmt::Debug for SortedMap<K, V> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_map().entries(self).finish()
    }
}

impl<K: Ord + Borrow<Q>, Q: Ord + ?Sized, V> Index<&Q> for SortedMap<K, V> {
    type Output = V;

    fn index(&self, key: &Q) -> &V {
        self.get(key).expect("the map has the key")
    }
}

impl<K: Ord, V> Extend<(K, V)> for SortedMap<K, V> {
    fn extend<I: IntoIterator<Item = (K, V)>>(&mut self, entries: I) {
        for (key, value) in entries {
            self.insert(key, value);
        }
    }
}

impl<K: Ord, V> FromIterator<(K, V)> for SortedMap<K, V> {
    fn from_iter<I: IntoIterator<Item = (K, V)>>(entries: I) -> Self {
        let mut map = Self::new();
        map.extend(entries);
        map
    }
}

impl<K: Ord, V, const N: usize> From<[(K, V); N]> for SortedMap<K, V> {
    fn from(entries: [(K, V); N]) -> Self {
        Self::from_iter(entries)
    }
}

impl<K, V> IntoIterator for SortedMap<K, V> {
    type Item = (K, V);
    type IntoIter = Zip<vec::IntoIter<K>, vec::IntoIter<V>>;

    fn into_iter(mut self) -> Self::IntoIter {
        self.line_up();
        self.keys.items.into_iter().zip(self.values)
    }
}

impl<'a, K, V> IntoIterator for &'a SortedMap<K, V> {
    type Item = (&'a K, &'a V);
    type IntoIter = Iter<'a, K, V>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

impl<'a, K, V> IntoIterator for &'a mut SortedMap<K, V> {
    type Item = (&'a K, &'a mut V);
    type IntoIter = Zip<slice::Iter<'a, K>, slice::IterMut<'a, V>>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter_mut()
    }
}

impl<K, V> Clone for Iter<'_, K, V> {
    fn clone(&self) -> Self {
        Self { map: self.map, slots: self.slots.clone() }
    }
}

impl<'a, K, V> Iterator for Iter<'a, K, V> {
    type Item = (&'a K, &'a V);

    fn next(&mut self) -> Option<Self::Item> {
        self.map.in_slot(self.slots.next()?)
    }
}

impl<K, V> DoubleEndedIterator for Iter<'_, K, V> {
    fn next_back(&mut self) -> Option<Self::Item> {
        self.map.in_slot(self.slots.next_back()?)
    }
}
