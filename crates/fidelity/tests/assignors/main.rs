//! Our assignors against kafka-clients' own, on seeded layouts and histories.

mod generate;
mod java;
mod judge;
mod tally;

use groupscope_assign::Assignor;
use groupscope_assign::json::read_layouts;

use self::generate::Story;
use self::java::Java;
use self::judge::Verdict;
use self::tally::Tally;

const ROUNDS: u64 = 5;
const QUICK_LAYOUTS: u64 = 1_000;
const FULL_LAYOUTS: u64 = 10_000;

#[test]
fn seeded_layouts_get_javas_answers() {
    let full = std::env::var("GROUPSCOPE_FULL").is_ok_and(|it| it == "1");
    let layouts = if full { FULL_LAYOUTS } else { QUICK_LAYOUTS };
    let mut java = Java::start();
    let mut tally = Tally::default();
    let mut failures = Vec::new();
    for seed in 0..layouts / ROUNDS {
        let mut story = Story::new(seed);
        for round in 0..ROUNDS {
            let text = java::to_json(story.layout());
            let layout = read_layouts(&text).expect("the layout is well formed").remove(0);
            let answers = java.assign(&text);
            tally.add_layout(&layout);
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
    assert_eq!(tally.rare_traits(), [""; 0], "the generator has stopped producing these");
}

/// Few seeded layouts make Java loop, so a known one shows that the oracle gets out of it.
#[test]
fn where_java_goes_round_in_circles_ours_is_valid_and_level() {
    let text = include_str!("endless.json").trim();
    let layout = read_layouts(text).unwrap().remove(0);
    let answers = Java::start().assign(text);
    for assignor in [Assignor::Sticky, Assignor::CooperativeSticky] {
        let verdict = judge::verdict(assignor, &layout, &answers[&assignor]);
        assert_eq!(verdict, Verdict::JavaFailed("EndlessLoop".into()));
    }
}
