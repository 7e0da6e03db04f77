//! A quick share of the search, and the search's own parts.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::process::Command;

use groupscope_hunt::{Hazard, PLANTS, Story, judge, names, search};
use groupscope_sim::{Scenario, Verb};

const CRATE: &str = env!("CARGO_MANIFEST_DIR");

#[test]
fn the_first_seeds_pass_and_give_every_checker_work() {
    let tally = search(0..300, None, false);
    if let Some((seed, finding)) = tally.found.first_key_value() {
        let shrunk =
            Story::from_seed(*seed).shrink(|it| judge(it).find(Some(finding.name)).is_some());
        panic!("seed {seed}: {finding}\n\n{}", shrunk.text());
    }
    assert_eq!(tally.seeds, 300);
    for what in [
        "runs in which a fenced owner overlaps its heir",
        "requests from outside the generation",
        "moves that undo a generation",
        "parked requests",
        "commits read back after a move",
        "partitions after healing",
    ] {
        assert!(tally.counts.contains_key(what), "no {what}");
    }
}

#[test]
fn stories_are_repeatable_scenarios_with_every_kind_of_event() {
    let mut verbs = BTreeSet::new();
    for seed in 0..30 {
        let text = Story::from_seed(seed).text();
        assert_eq!(text, Story::from_seed(seed).text());
        let scenario = Scenario::parse(&text).unwrap();
        assert!(scenario.warnings().is_empty(), "{text}");
        verbs.extend(scenario.events().iter().map(|event| event.action.verb().key()));
    }
    let all = "disconnect grow kill move_coordinator stall start stop subscribe";
    assert_eq!(verbs, all.split(' ').collect());
}

#[test]
fn shrinking_keeps_only_the_events_that_matter() {
    let fails = |text: &str| text.contains("stall = ") && Scenario::parse(text).is_ok();
    let is_long = |it: &Story| fails(&it.text()) && it.text().matches("[[events]]").count() > 8;
    let story = (0..100).map(Story::from_seed).find(is_long).unwrap();
    let shrunk = Scenario::parse(&story.shrink(fails).text()).unwrap();
    let verbs: Vec<_> = shrunk.events().iter().map(|event| event.action.verb()).collect();
    assert_eq!(verbs, [Verb::Start, Verb::Stall]);
}

#[test]
fn each_hazard_has_a_scenario_that_shows_it() {
    for name in Hazard::ALL.map(Hazard::name) {
        let verdict = judge(&fs::read_to_string(format!("{CRATE}/hazards/{name}.toml")).unwrap());
        assert_eq!(verdict.violations, [], "{name}");
        assert!(verdict.find(Some(name)).is_some(), "{name}: {:?}", verdict.hazards);
    }
}

#[test]
fn a_static_member_is_known_under_a_leader_too_old_to_be_told() {
    let verdict = judge(
        "version = 1
        topics = { orders = 2, audit = 2 }
        events = [
          { at = '0s', start = 'a', api_versions = { JoinGroup = 3 } },
          { at = '1s', start = 'b', client = 'librdkafka', group.instance.id = 'b' },
          { at = '10s', kill = 'b' },
          { at = '11s', start = 'b', topics = ['orders'] },
        ]",
    );
    assert_eq!(verdict.violations, []);
    assert!(verdict.find(Some("static-changes-topics")).is_some());
}

#[test]
fn every_checker_has_a_planted_bug_that_still_applies() {
    for plant in PLANTS {
        let source = fs::read_to_string(Path::new(CRATE).join("../..").join(plant.file)).unwrap();
        assert_ne!(plant.apply(&source).unwrap(), source);
        assert!(plant.apply("").unwrap_err().to_string().contains("no longer applies"));
    }
    let checkers = names().into_iter().take_while(|name| *name != "refused");
    assert_eq!(BTreeSet::from_iter(checkers), PLANTS.iter().map(|it| it.checker).collect());
}

#[test]
fn the_program_prints_what_it_finds_as_a_scenario() {
    let (code, scenario, log) = hunt(&["0..1000", "--find", "shared-instance-id"]);
    assert_eq!(code, Some(1), "{log}");
    assert!(scenario.starts_with("# shared-instance-id at "), "{scenario}");
    assert!(judge(&scenario).find(Some("shared-instance-id")).is_some(), "{scenario}");
}

#[test]
fn the_program_refuses_bad_arguments() {
    for (arguments, cause) in [
        (&[][..], "no seeds"),
        (&["many"], "not a range"),
        (&["5..5"], "holds no seeds"),
        (&["0..18446744073709551615"], "seeds end at"),
        (&["0..1", "--find", "luck"], "one of owners"),
        (&["0..1", "--fast"], "no option"),
        (&["missing.toml"], "cannot read"),
    ] {
        let (code, _, log) = hunt(arguments);
        assert!(code == Some(2) && log.contains(cause), "{arguments:?}: {log}");
    }
}

fn hunt(arguments: &[&str]) -> (Option<i32>, String, String) {
    let output = Command::new(env!("CARGO_BIN_EXE_hunt")).args(arguments).output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    (output.status.code(), text(output.stdout), text(output.stderr))
}
