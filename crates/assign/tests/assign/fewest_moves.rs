//! Sticky against a search through every possible assignment.

use groupscope_assign::{Assignor, Layout, Measures, compare};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use crate::group;

/// Ids that sort in one order and hash in another.
const IDS: [&str; 4] = ["a", "p", "BB", "Aa"];

proptest! {
    #![proptest_config(Config {
        cases: 400,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    })]

    #[test]
    fn with_equal_subscriptions_sticky_is_as_even_as_possible_with_the_fewest_moves(
        member_count in 1..=IDS.len(),
        // A place past the last member stands for no owner.
        former_owners in prop::collection::vec(0..=IDS.len(), 1..=7),
        split in 0..=4usize,
    ) {
        let layout = owned_layout(member_count, &former_owners, split);
        let best = search(member_count, &former_owners);

        let comparison = compare::layout(&layout);
        let eager = Measures::of(&layout, &Assignor::Sticky.assign(&layout));
        let cooperative = &comparison.outcomes[3];
        for measures in [&eager, &cooperative.measures] {
            prop_assert_eq!((measures.spread.gap(), measures.moved()), best);
            prop_assert!(measures.unowned.is_empty());
        }
        prop_assert_eq!(cooperative.paused, best.1);
        prop_assert_eq!(cooperative.rounds, if best.1 == 0 { 1 } else { 2 });
    }
}

/// The first `split` partitions form one topic, and the rest another.
fn owned_layout(member_count: usize, former_owners: &[usize], split: usize) -> Layout {
    let (x, y) = former_owners.split_at(split.min(former_owners.len()));
    let mut layout = group(&[("x", x.len() as i32), ("y", y.len() as i32)], &IDS[..member_count]);
    for (topic, owners) in [("x", x), ("y", y)] {
        for (&owner, number) in owners.iter().zip(0..) {
            if let Some(member) = layout.members.get_mut(owner) {
                member.owned.entry(topic.into()).or_default().push(number);
            }
        }
    }
    layout
}

/// The least gap of any assignment, and the fewest moves that reach it.
fn search(member_count: usize, former_owners: &[usize]) -> (usize, usize) {
    let scores = (0..member_count.pow(former_owners.len() as u32)).map(|mut digits| {
        let mut totals = vec![0; member_count];
        let mut moves = 0;
        for &former in former_owners {
            let owner = digits % member_count;
            digits /= member_count;
            totals[owner] += 1;
            moves += usize::from(former < member_count && former != owner);
        }
        (totals.iter().max().unwrap() - totals.iter().min().unwrap(), moves)
    });
    scores.min().unwrap()
}
