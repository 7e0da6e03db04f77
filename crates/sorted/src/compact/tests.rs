//! The same calls go to a stand-in and to std, and must get the same answers.

use std::collections::{BTreeMap, BTreeSet};

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::{SortedMap, SortedSet, sort_by};

/// Evaluates `$call` with each of the pair as `$it`.
macro_rules! agree {
    ($pair:ident, |$it:ident| $call:expr) => {
        assert_eq!(
            {
                let $it = &mut $pair.0;
                format!("{:?}", $call)
            },
            {
                let $it = &mut $pair.1;
                format!("{:?}", $call)
            },
        )
    };
}

fn listed<T>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    items.into_iter().collect()
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn maps_agree(calls in vec((0..200u8, 0..40u8, 0..100u32), 0..120)) {
        let mut maps = (SortedMap::from([(1, 1), (1, 2)]), BTreeMap::from([(1, 1), (1, 2)]));
        for (call, key, value) in calls {
            let before = (maps.0.clone(), maps.1.clone());
            change_maps(&mut maps, call, key, value);
            assert_eq!(maps.0 == before.0, maps.1 == before.1);
            assert_eq!(maps.0, SortedMap::from_iter(maps.1.clone()));
            agree!(maps, |it| (it.len(), it.is_empty(), it.first_key_value(), &it));
            agree!(maps, |it| (it.get(&key), it.get_key_value(&key), it.contains_key(&key)));
            agree!(maps, |it| listed(it.range(key..key + 9)));
        }
        agree!(maps, |it| (listed(it.iter().rev()), listed(it.keys().map(|key| it[key]))));
        agree!(maps, |it| (listed(it.clone()), listed(it.clone().into_values())));
        let json = serde_json::to_string(&maps.0).unwrap();
        assert_eq!(json, serde_json::to_string(&maps.1).unwrap());
        assert_eq!(maps.0, serde_json::from_str(&json).unwrap());
    }

    #[test]
    fn sorts_agree_on_ties_too(mut ours in vec((0..9u8, any::<u8>()), 0..120)) {
        let mut theirs = ours.clone();
        sort_by(&mut ours, |a, b| a.0.cmp(&b.0));
        theirs.sort_by_key(|it| it.0);
        assert_eq!(ours, theirs);
    }

    #[test]
    fn sets_agree(calls in vec((0..100, 0..40u8), 0..120)) {
        let mut sets = (SortedSet::new(), BTreeSet::new());
        for (call, item) in calls {
            match call {
                0 => agree!(sets, |it| it.clear()),
                1..5 => agree!(sets, |it| it.retain(|other| other % 4 != item % 4)),
                5..40 => agree!(sets, |it| it.remove(&item)),
                _ => agree!(sets, |it| it.insert(item)),
            }
            agree!(sets, |it| (it.len(), it.is_empty(), it.first(), it.contains(&(item / 2)), &it));
            agree!(sets, |it| listed(it.range(item..)));
        }
        agree!(sets, |it| (listed(it.clone()), listed(it.iter().rev())));
    }
}

fn change_maps(maps: &mut (SortedMap<u8, u32>, BTreeMap<u8, u32>), call: u8, key: u8, value: u32) {
    match call {
        0 => agree!(maps, |it| it.clear()),
        1..5 => agree!(maps, |it| it.retain(|_, other| *other % 4 != value % 4)),
        5..10 => agree!(maps, |it| listed(it.values_mut())),
        10..15 => agree!(maps, |it| listed(it)),
        15..30 => agree!(maps, |it| it.first_entry().map(|first| (*first.key(), first.remove()))),
        30..80 => agree!(maps, |it| it.remove(&key)),
        80..90 => agree!(maps, |it| it.get_mut(&key).map(|old| *old += value)),
        90..100 => agree!(maps, |it| it.entry(key).or_default()),
        100..110 => agree!(maps, |it| it.entry(key).and_modify(|old| *old += 1).or_insert(value)),
        110..120 => agree!(maps, |it| it.entry(key).or_insert_with(|| value + 1)),
        _ => agree!(maps, |it| it.insert(key, value)),
    }
}
