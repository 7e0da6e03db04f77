//! One rule of Kafka's assignors for each test.

use groupscope_assign::Assignor::{self, CooperativeSticky, Range, RoundRobin, Sticky};
use groupscope_assign::{Layout, LayoutMember, Measures};

use crate::{claim, group, layout, show};

#[track_caller]
fn check(assignor: Assignor, layout: &Layout, expected: &str) {
    assert_eq!(show(&assignor.assign(layout)), expected, "{assignor}");
}

#[test]
fn static_members_come_first_by_instance_id() {
    let mut layout = group(&[("x", 4)], &["a", "b", "c", "d"]);
    layout.members[2].instance_id = Some("pod-2".into());
    layout.members[3].instance_id = Some("pod-10".into());
    for assignor in [Range, RoundRobin] {
        check(assignor, &layout, "a: x2 | b: x3 | c: x1 | d: x0");
    }
    check(Sticky, &layout, "a: x0 | b: x1 | c: x2 | d: x3");
}

#[test]
fn ids_sort_as_java_strings() {
    let layout = group(&[("x", 4)], &["\u{ff21}", "\u{1f600}", "c2", "c10"]);
    for &assignor in Assignor::ALL {
        check(assignor, &layout, "c10: x0 | c2: x1 | \u{ff21}: x3 | \u{1f600}: x2");
    }
}

#[test]
fn topics_without_metadata_or_subscribers_are_skipped() {
    let members = ["a", "b"].map(|id| LayoutMember::new(id, ["empty", "missing", "x"]));
    let layout = layout(&[("empty", 0), ("unread", 5), ("x", 2)], members.into());
    for &assignor in Assignor::ALL {
        check(assignor, &layout, "a: x0 | b: x1");
    }
}

#[test]
fn members_racks_change_nothing_while_no_replica_has_one() {
    let mut layout = group(&[("x", 4)], &["a", "b"]);
    layout.members[0].rack = Some("west".into());
    layout.members[1].rack = Some("east".into());
    check(Range, &layout, "a: x0 x1 | b: x2 x3");
    check(Sticky, &layout, "a: x0 x2 | b: x1 x3");
}

#[test]
fn range_splits_each_topic_alone_with_extras_to_the_first() {
    let layout = group(&[("x", 5), ("y", 4)], &["a", "b", "c"]);
    check(Range, &layout, "a: x0 x1 y0 y1 | b: x2 x3 y2 | c: x4 y3");
}

#[test]
fn roundrobin_carries_its_cursor_over_and_skips_non_subscribers() {
    let mut layout = group(&[("x", 1), ("y", 3), ("z", 2)], &["a", "b", "c"]);
    layout.members[2].topics = vec!["x".into(), "z".into()];
    check(RoundRobin, &layout, "a: x0 y1 z1 | b: y0 y2 | c: z0");
}

#[test]
fn range_and_roundrobin_ignore_listing_order_and_claims() {
    let plain = group(&[("x", 5), ("y", 2)], &["Aa", "BB", "c"]);
    let mut shuffled = group(&[("y", 2), ("x", 5)], &["c", "BB", "Aa"]);
    claim(&mut shuffled.members[0], 3, "x0 x1 y0");
    for assignor in [Range, RoundRobin] {
        assert_eq!(assignor.assign(&plain), assignor.assign(&shuffled));
    }
}

#[test]
fn over_its_quota_a_member_keeps_its_lowest_by_number_then_topic() {
    let mut layout = group(&[("x", 3), ("y", 3)], &["a", "b"]);
    claim(&mut layout.members[0], 1, "x0 x1 x2 y0 y1 y2");
    check(Sticky, &layout, "a: x0 x1 y0 | b: x2 y1 y2");
}

#[test]
fn hash_order_decides_who_keeps_the_extra_partition() {
    let with_first = |first, second| {
        let mut layout = group(&[("x", 4)], &[first, second, "z"]);
        claim(&mut layout.members[0], 1, "x0 x1");
        claim(&mut layout.members[1], 1, "x2 x3");
        layout
    };
    // "p" is in bucket 0 and "a" in bucket 1.
    check(Sticky, &with_first("a", "p"), "a: x0 | p: x2 x3 | z: x1");
    // "Aa" and "BB" share a bucket, so the one listed first wins.
    check(Sticky, &with_first("Aa", "BB"), "Aa: x0 x1 | BB: x2 | z: x3");
    check(Sticky, &with_first("BB", "Aa"), "Aa: x2 | BB: x0 x1 | z: x3");
}

#[test]
fn with_unequal_subscriptions_sticky_evens_out_what_roundrobin_does_not() {
    let members = vec![
        LayoutMember::new("a", ["x"]),
        LayoutMember::new("b", ["x", "y"]),
        LayoutMember::new("c", ["x", "y", "z"]),
    ];
    let layout = layout(&[("x", 1), ("y", 2), ("z", 3)], members);
    check(RoundRobin, &layout, "a: x0 | b: y0 | c: y1 z0 z1 z2");
    check(Sticky, &layout, "a: x0 | b: y0 y1 | c: z0 z1 z2");
}

#[test]
fn of_two_claims_the_higher_generation_wins() {
    let mut layout = group(&[("x", 2)], &["a", "b"]);
    claim(&mut layout.members[0], 4, "x0");
    claim(&mut layout.members[1], 5, "x0");
    for assignor in [Sticky, CooperativeSticky] {
        check(assignor, &layout, "a: x1 | b: x0");
    }
}

#[test]
fn of_two_claims_in_one_generation_neither_wins() {
    let mut layout = group(&[("x", 3)], &["a", "b", "c"]);
    claim(&mut layout.members[1], 5, "x0");
    claim(&mut layout.members[2], 5, "x0");
    check(Sticky, &layout, "a: x0 | b: x1 | c: x2");
    check(CooperativeSticky, &layout, "a: | b: x1 | c: x2");
}

#[test]
fn a_stale_claim_stands_if_nobody_disputes_it() {
    let mut layout = group(&[("x", 3)], &["a", "b", "c"]);
    claim(&mut layout.members[0], 1, "x2");
    claim(&mut layout.members[1], 9, "x1");
    check(Sticky, &layout, "a: x2 | b: x1 | c: x0");
}

#[test]
fn a_cooperative_move_takes_two_rounds_and_a_free_partition_one() {
    let mut layout = group(&[("x", 4)], &["a", "b"]);
    claim(&mut layout.members[0], 1, "x0 x1 x2");
    check(CooperativeSticky, &layout, "a: x0 x1 | b: x3");
    claim(&mut layout.members[0], 2, "x0 x1");
    claim(&mut layout.members[1], 2, "x3");
    check(CooperativeSticky, &layout, "a: x0 x1 | b: x2 x3");
}

#[test]
fn claims_on_what_no_longer_exists_are_ignored_and_repeats_count_once() {
    let mut layout = group(&[("x", 2)], &["a", "b"]);
    layout.members[0].topics.push("x".into());
    claim(&mut layout.members[0], 1, "x1 x1 x2 x-1 y0");
    check(Range, &layout, "a: x0 | b: x1");
    for assignor in [Sticky, CooperativeSticky] {
        check(assignor, &layout, "a: x1 | b: x0");
    }
}

#[test]
fn a_group_may_lack_members_or_topics() {
    for &assignor in Assignor::ALL {
        check(assignor, &group(&[("x", 2)], &[]), "");
        check(assignor, &group(&[], &["a"]), "a:");
    }
}

#[test]
fn sticky_levels_a_large_group_with_unequal_subscriptions() {
    let topics: Vec<String> = (0..100).map(|topic| format!("t{topic}")).collect();
    let subscription = |member: usize| topics.iter().skip(member % 3).step_by(1 + member % 4);
    let members = (0..1_000).map(|it| LayoutMember::new(format!("c{it}"), subscription(it)));
    let mut layout =
        Layout::new(topics.iter().map(|it| (it.clone(), 500)).collect(), members.collect());
    layout.members[0].owned = topics.iter().map(|it| (it.clone(), (0..500).collect())).collect();

    let measures = Measures::of(&layout, &Sticky.assign(&layout));
    assert!(measures.unowned.is_empty());
    assert!(measures.spread.gap() <= 2, "{}", measures.spread);
}

#[test]
fn names_and_java_classes_parse() {
    for &assignor in Assignor::ALL {
        assert_eq!(assignor.name().parse(), Ok(assignor));
        assert_eq!(assignor.supports_cooperative(), assignor.name() == "cooperative-sticky");
    }
    assert_eq!(" org.apache.kafka.clients.consumer.RoundRobinAssignor".parse(), Ok(RoundRobin));
    assert_eq!("CooperativeStickyAssignor".parse(), Ok(CooperativeSticky));
    assert_eq!(
        "com.example.RangeAssignor".parse::<Assignor>().unwrap_err().to_string(),
        "unknown assignor \"com.example.RangeAssignor\"; \
         choose range, roundrobin, sticky or cooperative-sticky"
    );
}
