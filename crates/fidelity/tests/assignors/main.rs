//! Our assignors against Kafka's own, on seeded layouts and histories.

mod generate;
mod java;
mod judge;
mod server;
mod tally;

use groupscope_assign::Assignor;
use groupscope_assign::json::read_layouts;
use groupscope_fidelity::{Kind, is_left_out, is_picking, pick_seeds};

use self::generate::Story;
use self::java::Java;
use self::judge::Verdict;
use self::tally::Tally;

const ROUNDS: u64 = 5;
const QUICK_LAYOUTS: u64 = 1_000;
const FULL_LAYOUTS: u64 = 10_000;
/// Java may fail on one layout of this many.
const RAREST_FAILURE: u64 = 100;

#[test]
fn seeded_layouts_get_javas_answers() {
    let seeds = pick_seeds(Kind::Layout, QUICK_LAYOUTS / ROUNDS, FULL_LAYOUTS / ROUNDS);
    if seeds.is_empty() {
        return;
    }
    let layouts = seeds.len() as u64 * ROUNDS;
    let mut java = Java::start("client");
    let mut tally = Tally::default();
    let mut failures = Vec::new();
    let mut unanswered = 0;
    for seed in seeds {
        let mut story = Story::new(seed);
        for round in 0..ROUNDS {
            let text = java::to_json(story.layout());
            let layout = read_layouts(&text).expect("the layout is well formed").remove(0);
            let answers = java.assign(&text);
            tally.add_layout(&layout);
            unanswered += u64::from(answers.values().any(Result::is_err));
            for &assignor in Assignor::ALL {
                let verdict = judge::verdict(assignor, &layout, &answers[&assignor]);
                if let Verdict::Wrong(why) = &verdict {
                    failures.push(format!("seed {seed}, round {round}, {assignor}: {why}\n{text}"));
                }
                tally.add_verdict(assignor, &layout, &verdict);
            }
            let assignor = story.assignor();
            let result = answers[&assignor].clone().unwrap_or_else(|_| assignor.assign(&layout));
            story.advance(&result);
        }
    }
    println!("{tally}");
    let shortest = failures.iter().min_by_key(|it| it.len());
    assert!(shortest.is_none(), "{} failed; the shortest:\n{}", failures.len(), shortest.unwrap());
    if is_picking() {
        return;
    }
    assert!(unanswered * RAREST_FAILURE <= layouts, "Java failed on {unanswered} of {layouts}");
    assert_eq!(tally.rare_traits(), [""; 0], "the generator has stopped producing these");
}

#[test]
fn seeded_layouts_get_the_brokers_answers() {
    let seeds = pick_seeds(Kind::Layout, QUICK_LAYOUTS / ROUNDS, FULL_LAYOUTS / ROUNDS);
    if seeds.is_empty() {
        return;
    }
    let counts = server::compare(&seeds).unwrap_or_else(|why| panic!("{why}"));
    for ((name, kind), (layouts, identical)) in &counts {
        println!("{name:<19}{kind:<9}{identical} of {layouts} identical");
    }
    assert!(is_picking() || counts.len() == 6, "a kind of subscriptions is missing");
}

/// Few seeded layouts make Java loop, so a known one shows that the oracle gets out of it.
#[test]
fn where_java_goes_round_in_circles_ours_is_valid_and_level() {
    if is_left_out() {
        return;
    }
    let text = include_str!("endless.json").trim();
    let layout = read_layouts(text).unwrap().remove(0);
    let answers = Java::start("client").assign(text);
    for assignor in [Assignor::Sticky, Assignor::CooperativeSticky] {
        let verdict = judge::verdict(assignor, &layout, &answers[&assignor]);
        assert_eq!(verdict, Verdict::JavaFailed("EndlessLoop".into()));
    }
}

#[test]
fn only_javas_known_failures_are_excused() {
    if is_left_out() {
        return;
    }
    let unequal = read_layouts(include_str!("endless.json").trim()).unwrap().remove(0);
    let mut equal = unequal.clone();
    equal.members.iter_mut().for_each(|it| it.topics = unequal.topics.keys().cloned().collect());
    for (assignor, layout, exception, is_excused) in [
        (Assignor::Sticky, &unequal, "NullPointerException", true),
        (Assignor::Sticky, &unequal, "IllegalStateException", false),
        (Assignor::Sticky, &equal, "NullPointerException", false),
        (Assignor::Range, &unequal, "NullPointerException", false),
        (Assignor::RoundRobin, &unequal, "EndlessLoop", false),
    ] {
        let verdict = judge::verdict(assignor, layout, &Err(exception.into()));
        assert_eq!(
            matches!(verdict, Verdict::JavaFailed(_)),
            is_excused,
            "{assignor}: {verdict:?}"
        );
    }
}
