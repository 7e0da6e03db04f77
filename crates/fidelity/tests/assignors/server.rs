//! The broker's assignors, on the same stories with a topic id for each topic.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;
use groupscope_assign::json::read_layouts;
use groupscope_assign::{Assignment, Layout, Measures, ServerAssignor, fewest_moves};

use crate::ROUNDS;
use crate::generate::Story;
use crate::java::{self, Java};
use crate::judge::{check_complete, subscribe_alike};

/// Layouts and identical answers, by Java's name for the answer and the kind of subscriptions.
pub(crate) type Counts = BTreeMap<(&'static str, &'static str), (usize, usize)>;

/// Kafka answers three times. In the third it starts from its own earlier target, whose hash
/// tables show the order they were filled in. A layout cannot say that, so owners may differ.
const ANSWERS: [(&str, ServerAssignor, bool); 3] = [
    ("range", ServerAssignor::Range, true),
    ("uniform", ServerAssignor::Uniform, true),
    ("uniform-carried", ServerAssignor::Uniform, false),
];

pub(crate) fn compare(seeds: &[u64]) -> Result<Counts, String> {
    let mut java = Java::start("server");
    let mut counts = Counts::new();
    for &seed in seeds {
        let (mut story, mut rng) = (Story::new(seed), Rng::with_seed(seed));
        let mut ids = BTreeMap::new();
        for round in 0..ROUNDS {
            let mut layout = without_second_claims(story.layout());
            for name in layout.topics.keys() {
                ids.entry(name.clone()).or_insert_with(|| rng.u128(..).to_be_bytes());
            }
            layout.topic_ids = ids.clone();
            let text = java::to_json(&layout);
            let layout = read_layouts(&text).expect("the layout is well formed").remove(0);
            let answers = java.ask(&text);
            let kind = if subscribe_alike(&layout) { "equal" } else { "unequal" };
            for (name, assignor, must_be_identical) in ANSWERS {
                let (ours, theirs) = (assignor.assign(&layout), answers[name].clone()?);
                judge(&layout, &ours, &theirs, must_be_identical).map_err(|why| {
                    format!(
                        "seed {seed}, round {round}, {name}: {why}\n\
                         java: {theirs:?}\nours: {ours:?}\n{text}"
                    )
                })?;
                let (layouts, identical) = counts.entry((name, kind)).or_default();
                *layouts += 1;
                *identical += usize::from(ours == theirs);
            }
            let result = answers["uniform-carried"].clone()?;
            let moved = Measures::of(&layout, &result).moved();
            if kind == "equal" && moved != fewest_moves(&layout) {
                return Err(format!("seed {seed}: {moved} moves are not the fewest\n{text}"));
            }
            story.advance(&result);
        }
    }
    Ok(counts)
}

fn judge(
    layout: &Layout,
    ours: &Assignment,
    theirs: &Assignment,
    must_be_identical: bool,
) -> Result<(), String> {
    check_complete(layout, ours)?;
    let figures = |assignment: &Assignment| {
        let loads = assignment.values().map(|share| share.values().map(Vec::len).sum());
        (loads.collect::<Vec<usize>>(), Measures::of(layout, assignment).moved())
    };
    if figures(ours) != figures(theirs) {
        Err("a member's total or the number of moves differs".into())
    } else if must_be_identical && ours != theirs {
        Err("the owners differ".into())
    } else {
        Ok(())
    }
}

/// A target gives each partition to one member at most.
fn without_second_claims(layout: &Layout) -> Layout {
    let (mut layout, mut claimed) = (layout.clone(), BTreeSet::new());
    for member in &mut layout.members {
        member.owned.retain(|topic, numbers| {
            numbers.retain(|&number| claimed.insert((topic.clone(), number)));
            !numbers.is_empty()
        });
    }
    layout
}
