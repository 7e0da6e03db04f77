use std::fmt;

use crate::string_hash;
use crate::table::{bucket_index, buckets_after_put};

/// The capacity of `new HashMap<>()`.
pub const DEFAULT_CAPACITY: usize = 16;

/// The order in which `new HashMap<>(initial_capacity)` yields `keys` after a `put` of each in
/// turn. A repeated key appears once. A `HashSet` behaves alike.
pub fn hash_map_order<'a>(
    keys: impl IntoIterator<Item = &'a str>,
    initial_capacity: usize,
) -> Vec<&'a str> {
    let mut map = JavaHashMap::with_capacity(initial_capacity);
    for key in keys {
        map.insert(key, key);
    }
    map.values().copied().collect()
}

/// A map with string keys that iterates as Java's `HashMap` would after the same calls to `put`
/// and `remove`. Its table never shrinks, so the order depends on how large the map once was.
///
/// The one exception: nine or more keys in one bucket of a table of 64 buckets or more stay in
/// insertion order, where Java would reorder them among themselves.
#[derive(Clone)]
pub struct JavaHashMap<V> {
    /// The length is a power of two.
    buckets: Vec<Vec<(String, V)>>,
    len: usize,
}

impl<V> JavaHashMap<V> {
    /// Java's `new HashMap<>()`.
    pub fn new() -> Self {
        Self::with_capacity(DEFAULT_CAPACITY)
    }

    /// Java's `new HashMap<>(initial_capacity)`, which counts buckets and not keys.
    pub fn with_capacity(initial_capacity: usize) -> Self {
        let mut buckets = Vec::new();
        buckets.resize_with(initial_capacity.next_power_of_two(), Vec::new);
        Self { buckets, len: 0 }
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    pub fn contains_key(&self, key: &str) -> bool {
        self.locate(key).is_some()
    }

    pub fn get(&self, key: &str) -> Option<&V> {
        let (bucket, slot) = self.locate(key)?;
        Some(&self.buckets[bucket][slot].1)
    }

    pub fn get_mut(&mut self, key: &str) -> Option<&mut V> {
        let (bucket, slot) = self.locate(key)?;
        Some(&mut self.buckets[bucket][slot].1)
    }

    /// Java's `put`. A key that is already there keeps its place, and its old value is returned.
    pub fn insert(&mut self, key: impl Into<String>, value: V) -> Option<V> {
        let key = key.into();
        if let Some(present) = self.get_mut(&key) {
            return Some(std::mem::replace(present, value));
        }
        let bucket = bucket_index(string_hash(&key), self.buckets.len());
        self.buckets[bucket].push((key, value));
        self.len += 1;
        let wanted = buckets_after_put(self.buckets.len(), self.len, self.buckets[bucket].len());
        if wanted > self.buckets.len() {
            self.resize(wanted);
        }
        None
    }

    pub fn remove(&mut self, key: &str) -> Option<V> {
        let (bucket, slot) = self.locate(key)?;
        self.len -= 1;
        Some(self.buckets[bucket].remove(slot).1)
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, &V)> {
        let entries = self.buckets.iter().flatten();
        entries.map(|(key, value)| (key.as_str(), value))
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = (&str, &mut V)> {
        let entries = self.buckets.iter_mut().flatten();
        entries.map(|(key, value)| (key.as_str(), value))
    }

    pub fn keys(&self) -> impl Iterator<Item = &str> {
        self.iter().map(|(key, _)| key)
    }

    pub fn values(&self) -> impl Iterator<Item = &V> {
        self.iter().map(|(_, value)| value)
    }

    pub fn values_mut(&mut self) -> impl Iterator<Item = &mut V> {
        self.iter_mut().map(|(_, value)| value)
    }

    fn locate(&self, key: &str) -> Option<(usize, usize)> {
        let bucket = bucket_index(string_hash(key), self.buckets.len());
        let slot = self.buckets[bucket].iter().position(|(k, _)| k == key)?;
        Some((bucket, slot))
    }

    fn resize(&mut self, bucket_count: usize) {
        let mut resized = Self::with_capacity(bucket_count).buckets;
        for entry in self.buckets.drain(..).flatten() {
            let bucket = bucket_index(string_hash(&entry.0), resized.len());
            resized[bucket].push(entry);
        }
        self.buckets = resized;
    }
}

impl<V> Default for JavaHashMap<V> {
    fn default() -> Self {
        Self::new()
    }
}

impl<V: fmt::Debug> fmt::Debug for JavaHashMap<V> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_map().entries(self.iter()).finish()
    }
}
