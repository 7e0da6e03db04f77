//! Where `java.util.HashMap` puts a key and when its table grows, since Java 8.
//!
//! Java walks its buckets by index, and each bucket from its oldest key to its newest.
//!
//! Tree bins are not modelled. Once a table has 64 buckets, Java turns a bucket that receives a
//! ninth key into a tree and shuffles that bucket's keys; here they stay in insertion order. All
//! other keys keep their exact place. With random ids, about one bucket in ten million gets there.

const LONGEST_PLAIN_BUCKET: usize = 8;
const FEWEST_BUCKETS_FOR_TREES: usize = 64;

pub(crate) fn bucket_index(hash_code: i32, bucket_count: usize) -> usize {
    let hash = hash_code.cast_unsigned();
    (hash ^ (hash >> 16)) as usize & (bucket_count - 1)
}

/// The table's size once a new key has brought the map to `len` keys and its bucket to `bucket_len`.
pub(crate) fn buckets_after_put(mut bucket_count: usize, len: usize, bucket_len: usize) -> usize {
    if bucket_len > LONGEST_PLAIN_BUCKET && bucket_count < FEWEST_BUCKETS_FOR_TREES {
        bucket_count *= 2;
    }
    if len > bucket_count * 3 / 4 {
        bucket_count *= 2;
    }
    bucket_count
}
