//! The habits of the JVM that show in what Kafka does.
//!
//! Kafka picks a new group leader, breaks tied votes and lists members in the order a
//! `java.util.HashMap` yields them, and sorts ids as Java sorts strings.

mod hash_map;
mod hash_set;
mod string;
mod table;

pub use hash_map::{DEFAULT_CAPACITY, JavaHashMap, hash_map_order};
pub use hash_set::{JavaHashSet, capacity_for_copy};
pub use string::{compare_strings, string_hash};
pub use table::order_of_distinct;
