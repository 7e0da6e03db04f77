use groupscope_assign::{Assignor, Layout, Measures, Spread};

use crate::{claim, group};

fn measure(assignor: Assignor, layout: &Layout) -> Measures {
    Measures::of(layout, &assignor.assign(layout))
}

pub(crate) fn show_moves(measures: &Measures) -> Vec<String> {
    let moves = measures.moves.iter().map(|it| {
        format!("{}{} {}>{}", it.topic, it.partition, it.from, it.to.as_deref().unwrap_or("-"))
    });
    moves.collect()
}

#[test]
fn range_leaves_members_idle_on_topics_of_one_partition() {
    let layout = group(&[("x", 1), ("y", 1)], &["a", "b"]);
    let range = measure(Assignor::Range, &layout);
    assert_eq!((range.spread, range.idle), (Spread { min: 0, max: 2 }, vec!["b".into()]));
    let round_robin = measure(Assignor::RoundRobin, &layout);
    assert_eq!((round_robin.spread, round_robin.idle), (Spread { min: 1, max: 1 }, vec![]));

    let larger = group(&[("x", 1), ("y", 1)], &["a", "b", "c"]);
    assert_eq!(measure(Assignor::Range, &larger).idle, ["b", "c"]);
}

pub(crate) fn even_by_count_only() -> Layout {
    let mut layout = group(&[("x", 4), ("y", 4)], &["a", "b", "c", "d"]);
    for (member, owned) in layout.members.iter_mut().zip(["x0 x1", "x2 y0", "x3 y1", "y2 y3"]) {
        claim(member, 1, owned);
    }
    layout
}

#[test]
fn spread_by_topic_shows_what_even_totals_hide() {
    let sticky = measure(Assignor::CooperativeSticky, &even_by_count_only());
    assert_eq!((sticky.spread.gap(), sticky.moved()), (0, 0));
    assert_eq!(sticky.spread_by_topic["x"], Spread { min: 0, max: 2 });
    let range = measure(Assignor::Range, &even_by_count_only());
    assert_eq!(range.spread_by_topic["x"], Spread { min: 1, max: 1 });
}

#[test]
fn spread_by_topic_counts_subscribers_only() {
    let mut layout = group(&[("x", 4), ("y", 1)], &["a", "b", "c"]);
    layout.members[2].topics = vec!["y".into()];
    assert_eq!(measure(Assignor::Range, &layout).spread_by_topic["x"], Spread { min: 2, max: 2 });
}

#[test]
fn a_withheld_partition_has_moved_and_is_unowned() {
    let mut layout = group(&[("x", 2)], &["a", "b"]);
    claim(&mut layout.members[0], 1, "x0 x1");
    assert_eq!(show_moves(&measure(Assignor::Sticky, &layout)), ["x1 a>b"]);
    let first_round = measure(Assignor::CooperativeSticky, &layout);
    assert_eq!(show_moves(&first_round), ["x1 a>-"]);
    assert_eq!(first_round.unowned, [("x".into(), vec![1])].into());
}

#[test]
fn a_partition_moves_once_however_many_lose_it() {
    let mut layout = group(&[("x", 3)], &["a", "b", "c"]);
    claim(&mut layout.members[0], 1, "x1 x9");
    claim(&mut layout.members[1], 2, "x0 x1");
    claim(&mut layout.members[2], 3, "x0");
    assert_eq!(show_moves(&measure(Assignor::Range, &layout)), ["x0 c>a", "x1 a>b", "x9 a>-"]);
}
