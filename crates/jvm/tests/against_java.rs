//! Every expected value here was printed by OpenJDK 17.

use std::cmp::Ordering;

use groupscope_jvm::{
    DEFAULT_CAPACITY, JavaHashMap, JavaHashSet, compare_strings, hash_map_order, string_hash,
};

#[test]
fn strings_hash_over_utf16_and_wrap() {
    assert_eq!(string_hash(""), 0);
    assert_eq!(string_hash("range"), 108_280_125);
    assert_eq!(string_hash("cooperative-sticky"), 1_843_682_987);
    assert_eq!(string_hash("polygenelubricants"), i32::MIN);
    assert_eq!(string_hash("\u{e9}t\u{e9}"), 227_742);
    assert_eq!(string_hash("\u{1f600}"), 1_772_899);
}

#[test]
fn strings_compare_by_utf16_unit() {
    for (low, high) in [("\u{1f600}", "\u{ff21}"), ("c10", "c2"), ("Z", "a"), ("z", "\u{e9}")] {
        assert_eq!(compare_strings(low, high), Ordering::Less);
        assert_eq!(compare_strings(high, low), Ordering::Greater);
        assert_eq!(compare_strings(low, low), Ordering::Equal);
    }
}

#[test]
fn maps_iterate_in_javas_order_after_puts_and_removals() {
    for (capacity, calls, expected) in recorded_orders() {
        let mut map = JavaHashMap::with_capacity(capacity);
        for &call in &calls {
            match call.strip_prefix('-') {
                Some(key) => map.remove(key),
                None => map.insert(call, ()),
            };
        }
        assert_eq!(map.keys().collect::<Vec<_>>(), expected, "{calls:?}");
        assert_eq!(map.len(), expected.len(), "{calls:?}");
    }
}

#[test]
fn sets_yield_the_same_first_key_as_java() {
    for (_, calls, expected) in recorded_orders().into_iter().filter(|case| case.0 == 16) {
        let mut set = JavaHashSet::default();
        for call in calls {
            match call.strip_prefix('-') {
                Some(key) => set.remove(string_hash(key), key),
                None => set.insert(string_hash(call), call),
            }
        }
        for key in expected {
            assert_eq!(set.first(), Some(key));
            set.remove(string_hash(key), key);
        }
        assert_eq!(set.first(), None);
    }
}

#[test]
fn assignor_names_come_out_in_the_order_that_breaks_tied_votes() {
    assert_eq!(
        hash_map_order(["range", "roundrobin", "sticky", "cooperative-sticky"], DEFAULT_CAPACITY),
        ["sticky", "range", "roundrobin", "cooperative-sticky"]
    );
}

#[test]
fn colliding_keys_keep_their_own_values() {
    let mut map = JavaHashMap::new();
    assert_eq!(map.insert("Aa", 1), None);
    assert_eq!(map.insert("BB", 2), None);
    assert_eq!(map.insert("Aa", 3), Some(1));
    *map.get_mut("BB").unwrap() += 10;
    map.values_mut().for_each(|value| *value += 1);
    assert_eq!(map.iter().collect::<Vec<_>>(), [("Aa", &4), ("BB", &13)]);
    assert_eq!(map.remove("Aa"), Some(4));
    assert!(!map.contains_key("Aa"));
    assert_eq!(map.get("BB"), Some(&13));
}

/// The initial capacity, the calls, and the keys afterwards.
fn recorded_orders() -> Vec<(usize, Vec<&'static str>, Vec<&'static str>)> {
    let lines = include_str!("hash_map_orders.txt").lines().filter(|line| !line.starts_with('#'));
    let cases: Vec<_> = lines
        .map(|line| {
            let mut columns = line.split('|').map(|text| text.split_whitespace().collect());
            let mut next = || -> Vec<&str> { columns.next().unwrap() };
            (next()[0].parse().unwrap(), next(), next())
        })
        .collect();
    assert_eq!(cases.len(), 65);
    cases
}
