//! Sticky, uniform and `fewest_moves` against a search through every possible assignment.

use std::collections::BTreeSet;

use groupscope_assign::{Assignor, Layout, Measures, ServerAssignor, compare, fewest_moves};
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
    fn with_equal_subscriptions_sticky_and_uniform_are_as_even_as_possible_with_the_fewest_moves(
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
        let uniform = Measures::of(&layout, &ServerAssignor::Uniform.assign(&layout));
        for measures in [&eager, &uniform, &cooperative.measures] {
            prop_assert_eq!((measures.spread.gap(), measures.moved()), best);
            prop_assert!(measures.unowned.is_empty());
        }
        prop_assert_eq!(cooperative.paused, best.1);
        prop_assert_eq!(cooperative.rounds, if best.1 == 0 { 1 } else { 2 });
    }

    #[test]
    fn no_assignment_of_the_best_balance_moves_fewer(
        member_count in 1..=IDS.len(),
        topics in prop::collection::vec(
            (0..16u8, prop::collection::vec(prop::sample::select(&[0, 1, 1, 1, 2, 2, 4, 8, 5u8]), 0..=5)),
            1..=4,
        ),
    ) {
        let (_, fewest) = all_scores(member_count, &topics).into_iter().min().unwrap();
        prop_assert_eq!(fewest_moves(&unequal_layout(member_count, &topics)), fewest);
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

/// For each topic, its subscribers and each partition's claimants, as sets of bits.
type Topics = Vec<(u8, Vec<u8>)>;

fn unequal_layout(member_count: usize, topics: &Topics) -> Layout {
    let mut layout = group(&[], &IDS[..member_count]);
    for (name, (subscribers, claimants)) in ["w", "x", "y", "z"].into_iter().zip(topics) {
        layout.topics.insert(name.into(), claimants.len() as i32);
        for (place, member) in layout.members.iter_mut().enumerate() {
            member.topics.extend((subscribers >> place & 1 == 1).then(|| name.into()));
            for (_, number) in claimants.iter().zip(0..).filter(|(it, _)| *it >> place & 1 == 1) {
                member.owned.entry(name.into()).or_default().push(number);
            }
        }
    }
    layout
}

/// The totals from the largest down and the moves, of every way to hand out the partitions.
fn all_scores(member_count: usize, topics: &Topics) -> Vec<(Vec<usize>, usize)> {
    let everyone = (1 << member_count) - 1;
    let mut scores = vec![(vec![0; member_count], 0)];
    for (subscribers, claimants) in topics {
        let owners: Vec<_> = (0..member_count).filter(|it| subscribers >> it & 1 == 1).collect();
        for claimants in claimants.iter().map(|it| it & everyone) {
            let mut next = BTreeSet::new();
            for (totals, moves) in scores {
                if owners.is_empty() {
                    next.insert((totals.clone(), moves + usize::from(claimants != 0)));
                }
                for &owner in &owners {
                    let mut totals = totals.clone();
                    totals[owner] += 1;
                    next.insert((totals, moves + usize::from(claimants & !(1 << owner) != 0)));
                }
            }
            scores = next.into_iter().collect();
        }
    }
    scores.iter_mut().for_each(|(totals, _)| totals.sort_by(|a, b| b.cmp(a)));
    scores
}

#[test]
fn a_large_group_that_doubles_has_to_move_half() {
    let ids: Vec<String> = (0..400).map(|number| format!("c{number}")).collect();
    let mut layout = group(&[("x", 100_000)], &ids.iter().map(String::as_str).collect::<Vec<_>>());
    for (member, first) in layout.members.iter_mut().zip((0..100_000).step_by(500)) {
        member.owned.insert("x".into(), (first..first + 500).collect());
    }
    assert_eq!(fewest_moves(&layout), 50_000);
}
