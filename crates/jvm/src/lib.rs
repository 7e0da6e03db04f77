//! The habits of the JVM that show in what Kafka does.
//!
//! Kafka picks a new group leader, breaks tied votes and lists members in the order a
//! `java.util.HashMap` yields them, and sorts ids as Java sorts strings.
//!
//! [`SortedMap`], [`SortedSet`] and [`sort`] keep the page small, and every crate in it uses them.

mod hash_map;
mod hash_set;
mod sorted;
mod string;
mod table;

pub use hash_map::{DEFAULT_CAPACITY, JavaHashMap, hash_map_order};
pub use hash_set::JavaHashSet;
pub use sorted::{SortedMap, SortedSet, sort, sort_by};
pub use string::{compare_strings, string_hash};
