//! What callers hand to the store and get back.

use std::collections::BTreeMap;

use groupscope_wire::Uuid;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Topic {
    pub name: String,
    pub id: Uuid,
    pub partitions: i32,
    /// Kept for whoever asks. The store acts on none of them.
    pub configs: BTreeMap<String, String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct PartitionId {
    pub topic: Uuid,
    pub index: i32,
}

/// A partition holds the offsets `start..end`.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Bounds {
    pub start: i64,
    pub end: i64,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Appended {
    /// For a batch that its producer had sent before, where it went the first time.
    pub base_offset: i64,
    pub log_start_offset: i64,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Fetched {
    /// Whole batches. The first may begin before the offset that was asked for.
    pub bytes: Vec<u8>,
    pub bounds: Bounds,
    pub has_zstd: bool,
    /// Whether a batch was left out for lack of room.
    pub has_more: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Seek {
    /// The first record whose timestamp is this or later.
    AtOrAfter(i64),
    /// The first record with the partition's largest timestamp.
    MaxTimestamp,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Found {
    pub offset: i64,
    pub timestamp: i64,
}
