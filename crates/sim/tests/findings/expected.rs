//! Findings under `[expect]`, and in a comparison.

use groupscope_sim::{Comparison, Scenario, Simulation};
use groupscope_trace::{Analysis, FindingKind};

const IDLE: &str = "version = 1\nduration = '30s'\ntopics = { x = 1, y = 1 }\n\
    events = [{ at = 0, scale = 'w', to = 2 }]\n[expect]\n";

#[test]
fn a_finding_can_be_required_or_forbidden() {
    let judge = |keys: &str| {
        let run = Simulation::run(Scenario::parse(&format!("{IDLE}{keys}")).unwrap()).unwrap();
        let judgements = run.judge(&Analysis::new(run.trace(), Simulation::GROUP));
        judgements.iter().map(|it| format!("{} {}", it.key, it.passed)).collect::<Vec<_>>()
    };
    assert_eq!(
        judge("findings = ['idle_members', 'no_progress']\nno_findings = ['rebalance_loop']"),
        [
            "findings.idle_members true",
            "findings.no_progress false",
            "no_findings.rebalance_loop true"
        ]
    );
    assert_eq!(judge("no_findings = ['idle_members']"), ["no_findings.idle_members false"]);
    assert_eq!(judge("no_findings = true"), ["no_findings false"]);
}

#[test]
fn a_list_that_could_check_nothing_is_refused() {
    for (keys, message) in [
        ("findings = ['idle_member']", "unknown finding `idle_member`"),
        ("findings = []", "a list like"),
        ("findings = true", "a list like"),
        ("no_findings = false", "true, or a list"),
        ("findings = ['no_progress']\nno_findings = ['no_progress']", "listed twice"),
    ] {
        let problem = Scenario::parse(&format!("{IDLE}{keys}")).unwrap_err().to_string();
        assert!(problem.contains(message), "{problem}");
    }
}

#[test]
fn each_row_of_a_comparison_has_its_own() {
    let comparison = Comparison::run(&Scenario::parse(IDLE).unwrap());
    for row in comparison.rows() {
        let is_range = row.strategy.name() == "range";
        let expected = Vec::from_iter(is_range.then_some(FindingKind::IdleMembers));
        assert_eq!(row.outcome.as_ref().unwrap().findings, expected, "{}", row.title());
    }
    assert!(comparison.notes().contains(&"range, both: Finding idle_members.".to_owned()));
    assert_eq!(comparison.csv().matches(",idle_members,").count(), 2);
}
