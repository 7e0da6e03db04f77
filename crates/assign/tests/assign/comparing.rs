use groupscope_assign::compare::{self, Comparison, History, MAX_STEPS, Outcome, Step};
use groupscope_assign::{LayoutMember, MAX_PARTITIONS};

use crate::measuring::{even_by_count_only, show_moves};
use crate::{claim, group, layout, show};

fn join(id: &str) -> Step {
    Step::Join(LayoutMember::new(id, ["x"]))
}

fn leave(id: &str) -> Step {
    Step::Leave(id.into())
}

fn play(ids: &[&str], steps: Vec<Step>) -> Vec<Comparison> {
    compare::play(&History::new(group(&[("x", 6)], ids), steps)).unwrap()
}

fn each(comparison: &Comparison, figure: fn(&Outcome) -> usize) -> Vec<usize> {
    comparison.outcomes.iter().map(figure).collect()
}

#[test]
fn each_assignor_carries_its_own_ownership_through_a_history() {
    let [start, joined, left] = &play(&["a", "b"], vec![join("c"), leave("a")])[..] else {
        panic!("expected the start and two steps");
    };
    assert_eq!(each(start, |it| it.paused), [0; 4]);
    assert_eq!(
        start.why,
        "They differ in who gets what: range hands out each topic in blocks, while roundrobin deals \
         one partition at a time."
    );

    assert_eq!(each(joined, |it| it.measures.moved()), [3, 4, 2, 2]);
    assert_eq!(each(joined, |it| it.paused), [6, 6, 6, 2]);
    assert_eq!(each(joined, |it| it.rounds), [1, 1, 1, 2]);
    assert_eq!(show(&joined.outcomes[3].assignment), "a: x0 x2 | b: x1 x3 | c: x4 x5");
    assert_eq!(
        joined.why,
        "Since sticky keeps what it can, it moves 2 partitions, against 3 under range and 4 under \
         roundrobin. Taking 2 rounds, cooperative-sticky pauses 2 partitions, where the others \
         pause 6."
    );

    assert_eq!(show_moves(&left.outcomes[3].measures), ["x0 a>b", "x2 a>c"]);
    assert_eq!(each(left, |it| it.paused), [6, 6, 6, 2]);
    assert_eq!(each(left, |it| it.rounds), [1; 4]);
}

#[test]
fn a_group_may_empty_and_fill_again() {
    let steps = play(&["a"], vec![leave("a"), join("a")]);
    assert_eq!(steps[0].why, "All four arrive at the same assignment.");
    assert_eq!(steps[1].why, "The group has no members, so there is nobody to assign to.");
    assert_eq!(each(&steps[1], |it| it.rounds), [0; 4]);
    assert_eq!(each(&steps[1], |it| it.measures.moved()), [6; 4]);
    assert_eq!(steps[2], steps[0]);
}

#[test]
fn the_reason_names_idle_members_and_uneven_totals() {
    assert_eq!(
        compare::layout(&group(&[("x", 1), ("y", 1)], &["a", "b"])).why,
        "Because range splits each topic on its own, it leaves 1 member idle, where sticky leaves \
         none."
    );
    let why = compare::layout(&group(&[("x", 3), ("y", 3)], &["a", "b"])).why;
    assert!(why.ends_with("gives each member 2 to 4 partitions, where sticky gives 3."), "{why}");
}

#[test]
fn the_reason_names_roundrobin_when_it_is_the_least_even() {
    let members = vec![LayoutMember::new("a", ["x", "y"]), LayoutMember::new("b", ["y", "z"])];
    let why = compare::layout(&layout(&[("x", 1), ("y", 1), ("z", 2)], members)).why;
    assert!(why.starts_with("Because roundrobin skips members that do not subscribe"), "{why}");
}

#[test]
fn the_reason_names_a_topic_that_sticky_leaves_uneven() {
    let why = compare::layout(&even_by_count_only()).why;
    assert!(why.contains("0 to 2 partitions of \"x\", where range gives 1."), "{why}");
}

#[test]
fn the_reason_admits_when_sticky_moves_more() {
    let mut layout = group(&[("x", 3), ("y", 3)], &["a", "b"]);
    claim(&mut layout.members[0], 1, "x0 x1 y0 y1");
    claim(&mut layout.members[1], 1, "x2 y2");
    let why = compare::layout(&layout).why;
    assert!(why.contains("sticky evens out the totals, it moves 1 partition,"), "{why}");
}

#[test]
fn an_impossible_history_is_refused_with_its_step() {
    let refusal = |count, steps| {
        let history = History::new(group(&[("x", count)], &["a"]), steps);
        compare::play(&history).unwrap_err().to_string()
    };
    assert_eq!(refusal(1, vec![join("b"), join("b")]), "step 2: two members have the id \"b\"");
    assert_eq!(
        refusal(1, vec![leave("b")]),
        "step 1: \"b\" cannot leave, because it is not a member"
    );
    assert!(refusal(MAX_PARTITIONS as i32 + 1, vec![]).starts_with("step 0: the topics have more"));
    assert!(refusal(1, vec![join("b"); MAX_STEPS + 1]).contains("more than 1000 steps"));
    assert!(refusal(1_000_000, vec![join("b"); 5]).contains("is over 5000000"));
}
