//! A quick share of the search, and the search's own parts.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::process::Command;

use groupscope_hunt::{Cast, Hazard, PLANTS, Plot, Survey, checkers, judge, search};
use groupscope_sim::{Scenario, Verb};

const CRATE: &str = env!("CARGO_MANIFEST_DIR");

/// Runs a cast's first seeds, which must pass and give the checkers each kind of `work`.
#[track_caller]
fn survey(cast: Cast, seeds: u64, work: &[&str]) -> Survey {
    let survey = search(cast.first_seeds(seeds), None, false);
    if let Some((seed, finding)) = survey.found.first_key_value() {
        let shrunk =
            Plot::from_seed(*seed).shrink(|it| judge(it).find(Some(finding.name)).is_some());
        panic!("seed {seed}: {finding}\n\n{}", shrunk.text());
    }
    assert_eq!(survey.seeds, seeds);
    assert_eq!(survey.excesses(), [""; 0]);
    let idle: Vec<_> = work.iter().filter(|it| !survey.counts.contains_key(*it)).collect();
    assert!(idle.is_empty(), "no {idle:?}");
    survey
}

#[test]
fn the_first_classic_seeds_pass_and_give_every_checker_work() {
    let work = [
        "members removed by LeaveGroup",
        "members removed for silence",
        "members removed for a missed JoinGroup",
        "members replaced",
        "generations formed without a static member",
        "runs in which a fenced owner overlaps its heir",
        "requests from outside the generation",
        "moves that undo a generation",
        "parked requests",
        "commits read back after a move",
        "partitions after healing",
    ];
    let mut inflated = survey(Cast::Classic, 300, &work);
    inflated.hazards.insert("sync-meets-load", 3);
    assert_eq!(inflated.excesses().len(), 1);
}

#[test]
fn the_first_kip_848_seeds_pass_and_give_every_checker_work() {
    let work = [
        "KIP-848: runs in which a fenced owner overlaps its heir",
        "KIP-848: members that left",
        "KIP-848: members removed for silence",
        "KIP-848: members removed for a missed revocation",
        "KIP-848: members replaced",
        "KIP-848: requests from outside the group",
        "KIP-848: other requests at a wrong epoch",
        "KIP-848: older commits of partitions held since",
        "KIP-848: group epochs",
        "KIP-848: targets",
        "KIP-848: member epochs",
        "KIP-848: epochs told to members",
        "KIP-848: moves",
        "KIP-848: heartbeats that wait for a write",
        "commits read back after a move",
        "KIP-848: partitions after healing",
    ];
    survey(Cast::Kip848, 50, &work);
}

#[test]
fn the_first_mixed_seeds_pass_and_migrate_both_ways() {
    let work = [
        "KIP-848: upgrades",
        "KIP-848: downgrades",
        "KIP-848: changes of kind that keep every member",
        "KIP-848: members removed by LeaveGroup",
        "KIP-848: moves",
        "generations",
        "commits read back after a move",
        "partitions after healing",
        "KIP-848: partitions after healing",
    ];
    survey(Cast::Mixed, 50, &work);
}

#[test]
fn the_first_seeds_with_all_clients_pass() {
    let work = [
        "members removed for silence",
        "requests from outside the generation",
        "commits read back after a move",
        "partitions after healing",
    ];
    survey(Cast::AllClients, 30, &work);
}

#[test]
fn the_later_casts_have_every_client_and_setting() {
    let seeds = Cast::ALL[1..].iter().flat_map(|cast| cast.first_seeds(20));
    let texts: String = seeds.map(|seed| Plot::from_seed(seed).text()).collect();
    let values = "java librdkafka franz-go sarama kafkajs uniform range sync async before";
    for value in values.split(' ') {
        assert!(texts.contains(&format!(" = {value:?}")), "{value}");
    }
    for key in ["pattern", "process_time", "group.instance.id"] {
        assert!(texts.contains(key), "{key}");
    }
}

#[test]
fn plots_are_repeatable_scenarios_with_every_kind_of_event() {
    let mut verbs = BTreeSet::new();
    for seed in 0..30 {
        let text = Plot::from_seed(seed).text();
        assert_eq!(text, Plot::from_seed(seed).text());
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
    let is_long = |it: &Plot| fails(&it.text()) && it.text().matches("[[events]]").count() > 8;
    let plot = (0..100).map(Plot::from_seed).find(is_long).unwrap();
    let shrunk = Scenario::parse(&plot.shrink(fails).text()).unwrap();
    let verbs: Vec<_> = shrunk.events().iter().map(|event| event.action.verb()).collect();
    assert_eq!(verbs, [Verb::Start, Verb::Stall]);
}

#[test]
fn each_hazard_has_a_scenario_that_shows_it() {
    for name in Hazard::ALL.map(Hazard::name) {
        let judgement = judge(&fs::read_to_string(format!("{CRATE}/hazards/{name}.toml")).unwrap());
        assert_eq!(judgement.violations, [], "{name}");
        assert!(judgement.find(Some(name)).is_some(), "{name}: {:?}", judgement.hazards);
    }
}

#[test]
fn a_static_member_is_known_under_a_leader_too_old_to_be_told() {
    let judgement = judge(
        "version = 1
        topics = { orders = 2, audit = 2 }
        events = [
          { at = '0s', start = 'a', api_versions = { JoinGroup = 3 } },
          { at = '1s', start = 'b', client = 'librdkafka', group.instance.id = 'b' },
          { at = '10s', kill = 'b' },
          { at = '11s', start = 'b', topics = ['orders'] },
        ]",
    );
    assert_eq!(judgement.violations, []);
    assert!(judgement.find(Some("static-changes-topics")).is_some());
}

#[test]
fn a_newcomer_that_loses_to_a_dead_rival_is_blamed_on_the_move() {
    let text = fs::read_to_string(format!("{CRATE}/hazards/move-forgets-static-id.toml")).unwrap();
    let newcomer = r#""14s", start = "z", "group.instance.id" = "a""#;
    let judgement = judge(&text.replace(r#""14s", start = "a""#, newcomer));
    let [hazard] = &judgement.hazards[..] else { panic!("{judgement:?}") };
    assert_eq!((hazard.name, &hazard.message[..10]), ("move-forgets-static-id", "z gives up"));
}

#[test]
fn every_checker_has_a_planted_bug_that_still_applies() {
    for plant in PLANTS {
        let source = fs::read_to_string(Path::new(CRATE).join("../..").join(plant.file)).unwrap();
        assert_ne!(plant.apply(&source).unwrap(), source);
        assert!(plant.apply("").unwrap_err().to_string().contains("no longer applies"));
    }
    assert_eq!(BTreeSet::from_iter(checkers()), PLANTS.iter().map(|it| it.checker).collect());
}

#[test]
fn the_program_prints_what_it_finds_as_a_scenario() {
    let (code, scenario, log) = hunt(&["0..1000", "--find", "shared-instance-id"]);
    assert_eq!(code, Some(1), "{log}");
    assert!(scenario.starts_with("# shared-instance-id at "), "{scenario}");
    assert!(judge(&scenario).find(Some("shared-instance-id")).is_some(), "{scenario}");
}

#[test]
fn the_program_runs_or_prints_one_seed() {
    assert_eq!(hunt(&["--print", "5"]), (Some(0), Plot::from_seed(5).text(), String::new()));
    let (code, _, log) = hunt(&["--keep-going", "5"]);
    assert!(code == Some(0) && log.ends_with("1 seed run, 0 with a violation\n"), "{log}");
}

#[test]
fn the_program_says_how_a_file_fares() {
    for (arguments, status, ending) in [
        (&["hazards/sync-meets-load.toml"][..], 0, "every checker passes"),
        (&["hazards/sync-meets-load.toml", "--find", "owners"], 0, "no finding of owners"),
        (&["hazards/sync-meets-load.toml", "--find", "sync-meets-load"], 1, "sync-meets-load at"),
        (&["../../static/examples/mixed-clients.toml"], 1, "hint: healing"),
    ] {
        let (code, output, _) = hunt(arguments);
        assert_eq!(code, Some(status), "{arguments:?}: {output}");
        assert!(output.lines().last().unwrap().starts_with(ending), "{output}");
    }
}

#[test]
fn the_program_refuses_bad_arguments() {
    for (arguments, cause) in [
        (&[][..], "no seeds"),
        (&["many"], "not a seed, a range"),
        (&["5..5"], "holds no seeds"),
        (&["0..18446744073709551615"], "seeds end at"),
        (&["0..1", "--find", "luck"], "one of owners"),
        (&["0..1", "--fast"], "no option"),
        (&["0..2", "3..4"], "not both"),
        (&["0..2", "--print"], "takes one seed"),
        (&["a.toml", "--keep-going"], "are for seeds"),
        (&["Cargo.toml"], "cannot run"),
        (&["-"], "cannot run"),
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

/// A move between two timers' writes, and rare forms of three hazards.
#[test]
fn rare_migrations_pass() {
    for seed in [2_008_683, 2_009_629, 2_015_249, 2_026_037, 2_026_904, 2_029_764] {
        let found = search(seed..seed + 1, None, false).found;
        assert!(found.is_empty(), "{seed}: {}", found[&seed]);
    }
}
