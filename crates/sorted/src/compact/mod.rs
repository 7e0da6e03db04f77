//! Items stay in the slots of a vector, in any order. Only their slot numbers are kept sorted,
//! which takes the same code for every type.

#![cfg_attr(not(target_family = "wasm"), allow(unreachable_pub))]

mod entry;
mod map;
mod order;
mod serialize;
mod set;
mod sort;
#[cfg(test)]
mod tests;

pub use self::map::SortedMap;
pub use self::set::SortedSet;
pub(super) use self::sort::sort_by;
