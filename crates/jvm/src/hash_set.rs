use crate::DEFAULT_CAPACITY;
use crate::table::{bucket_index, buckets_after_put};
use groupscope_sorted::SortedMap;

/// The capacity that Java 17 asks for in `new HashSet<>(collection)`. Java 19 and later ask for
/// half as much when the collection has exactly 12, 24, 48... items.
pub fn capacity_for_copy(len: usize) -> usize {
    (len + len / 3 + 1).max(DEFAULT_CAPACITY)
}

/// Java's `new HashSet<>()` for items of any type, given their `hashCode`. It has the same
/// exception for crowded buckets as [`JavaHashMap`](crate::JavaHashMap).
#[derive(Clone, Debug)]
pub struct JavaHashSet<T> {
    /// Hash codes and items by bucket and arrival. With no empty buckets to store or skip, a
    /// small set stays small and a drained one stays quick.
    entries: SortedMap<(usize, u64), (i32, T)>,
    bucket_count: usize,
    arrivals: u64,
}

impl<T: Copy + PartialEq> JavaHashSet<T> {
    /// Java's `new HashSet<>(initial_capacity)`, which counts buckets and not items.
    pub fn with_capacity(initial_capacity: usize) -> Self {
        Self { bucket_count: initial_capacity.next_power_of_two(), ..Self::default() }
    }

    pub fn iter(&self) -> impl Iterator<Item = T> {
        self.entries.values().map(|&(_, item)| item)
    }

    /// What `iterator().next()` returns.
    pub fn first(&self) -> Option<T> {
        self.iter().next()
    }

    pub fn insert(&mut self, hash_code: i32, item: T) {
        if self.bucket(hash_code).any(|(_, present)| present == item) {
            return;
        }
        self.arrivals += 1;
        self.place(self.arrivals, hash_code, item);
        let bucket_len = self.bucket(hash_code).count();
        let wanted = buckets_after_put(self.bucket_count, self.entries.len(), bucket_len);
        if wanted > self.bucket_count {
            self.bucket_count = wanted;
            for ((_, arrival), (hash_code, item)) in std::mem::take(&mut self.entries) {
                self.place(arrival, hash_code, item);
            }
        }
    }

    pub fn remove(&mut self, hash_code: i32, item: T) {
        let found = self.bucket(hash_code).find(|&(_, present)| present == item);
        if let Some((place, _)) = found {
            self.entries.remove(&place);
        }
    }

    fn place(&mut self, arrival: u64, hash_code: i32, item: T) {
        let bucket = bucket_index(hash_code, self.bucket_count);
        self.entries.insert((bucket, arrival), (hash_code, item));
    }

    fn bucket(&self, hash_code: i32) -> impl Iterator<Item = ((usize, u64), T)> {
        let bucket = bucket_index(hash_code, self.bucket_count);
        self.entries.range((bucket, 0)..(bucket + 1, 0)).map(|(&place, &(_, item))| (place, item))
    }
}

impl<T> Default for JavaHashSet<T> {
    fn default() -> Self {
        Self { entries: SortedMap::new(), bucket_count: DEFAULT_CAPACITY, arrivals: 0 }
    }
}
