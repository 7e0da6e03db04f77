//! Maps, sets and sorts that are std's own, except in wasm, where they are compact stand-ins.
//!
//! std compiles a whole B-tree or sort for each type, at 1 to 2 KB of download apiece. The
//! stand-ins answer alike and share nearly all their code. They have only the methods in use: when
//! the wasm build misses one, add it with std's signature and compare the two in the tests.

#[cfg(any(target_family = "wasm", test))]
mod compact;

use std::cmp::Ordering;
#[cfg(not(target_family = "wasm"))]
pub use std::collections::{BTreeMap as SortedMap, BTreeSet as SortedSet};

#[cfg(target_family = "wasm")]
pub use compact::{SortedMap, SortedSet};

/// Equal items keep their order.
pub fn sort<T: Ord>(items: &mut [T]) {
    sort_by(items, T::cmp);
}

/// Equal items keep their order.
pub fn sort_by<T>(items: &mut [T], compare: impl Fn(&T, &T) -> Ordering) {
    #[cfg(target_family = "wasm")]
    compact::sort_by(items, compare);
    #[cfg(not(target_family = "wasm"))]
    items.sort_by(compare);
}
