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

/// The order in which `new HashSet<>(initial_capacity)` yields distinct items with these hash
/// codes, as their indexes. It builds no set.
#[doc(hidden)]
pub fn order_of_distinct(hash_codes: &[i32], initial_capacity: usize) -> Vec<usize> {
    let mut bucket_count = initial_capacity.next_power_of_two();
    for (index, &code) in hash_codes.iter().enumerate() {
        let shares_bucket =
            |other: &&i32| bucket_index(**other, bucket_count) == bucket_index(code, bucket_count);
        let may_crowd = index >= LONGEST_PLAIN_BUCKET && bucket_count < FEWEST_BUCKETS_FOR_TREES;
        let bucket_len =
            if may_crowd { hash_codes[..=index].iter().filter(shares_bucket).count() } else { 1 };
        bucket_count = buckets_after_put(bucket_count, index + 1, bucket_len);
    }
    let mut order: Vec<usize> = (0..hash_codes.len()).collect();
    let bucket = |index: &usize| bucket_index(hash_codes[*index], bucket_count);
    groupscope_sorted::sort_by(&mut order, |a, b| bucket(a).cmp(&bucket(b)));
    order
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::JavaHashSet;

    #[test]
    fn the_order_is_that_of_a_set_also_when_buckets_are_crowded() {
        for (count, stride, capacity) in
            (0..120).flat_map(|it| [(it, 7, 16), (it, 16, 16), (it, 32, 3), (it, 65_599, 40)])
        {
            let codes: Vec<i32> = (0..count).map(|it| it * stride - 100).collect();
            let mut set = JavaHashSet::with_capacity(capacity);
            codes.iter().enumerate().for_each(|(index, &code)| set.insert(code, index));
            assert_eq!(order_of_distinct(&codes, capacity), set.iter().collect::<Vec<_>>());
        }
    }
}
