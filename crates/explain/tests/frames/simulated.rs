//! The simulator knows why each rebalance began. The tracer has only the frames.

use std::path::Path;

use groupscope_trace::ClientId;

use super::compare::{Tally, Truth};
use super::stories::{Dice, Protocols, story};
use super::strip::{Vantage, simulate, strip, trace, until};

/// Each scenario's name and text.
pub(super) fn examples() -> Vec<(String, String)> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let folders =
        ["static/examples", "tests/scenarios"].map(|it| root.join(it).read_dir().unwrap());
    let mut paths: Vec<_> = folders.into_iter().flatten().map(|it| it.unwrap().path()).collect();
    paths.retain(|path| path.extension().is_some_and(|it| it == "toml"));
    paths.push(root.join("crates/observe/tests/observe/migration.toml"));
    paths.sort();
    let name = |path: &Path| path.file_stem().unwrap().to_string_lossy().into_owned();
    paths.iter().map(|it| (name(it), std::fs::read_to_string(it).unwrap())).collect()
}

/// Returns the percentages of causes that are named from the brokers, and with the start cut off.
fn judge(
    title: &str,
    scenarios: impl Iterator<Item = (String, String)>,
    known_faults: usize,
) -> [usize; 2] {
    let mut tallies = ["whole", "start cut", "one client", "end cut"]
        .map(|it| Tally::new(format!("{title}, {it}")));
    for (name, text) in scenarios {
        let simulated = simulate(&text);
        let truth = Truth::simulated(&simulated);
        let dice = &mut Dice(text.bytes().map(u64::from).sum());
        let last_change = simulated.steps.iter().rfind(|it| it.happening().is_some()).unwrap();
        let client = Some(ClientId(dice.below(simulated.clients.len() as u64) as usize));
        let from_ms = dice.below(last_change.at_ms + 1);
        let vantages = [
            Vantage::default(),
            Vantage { from_ms, client: None },
            Vantage { from_ms: from_ms * dice.below(2), client },
        ];
        for (tally, vantage) in tallies.iter_mut().zip(vantages) {
            if let Some(paste) = strip(&simulated, vantage) {
                tally.compare(&format!("{name} {vantage:?}"), &truth, &trace(&paste));
            }
        }
        // Most cuts fall within a few heartbeats of a rebalance's start.
        let rows = truth.rebalances();
        let began_ms = rows
            .get(dice.below(rows.len().max(1) as u64) as usize)
            .map_or(0, |it| it.start.as_ref().unwrap().at_ms);
        let end_ms = simulated.end_ms.min(began_ms + dice.below(8000));
        let start = until(&simulated, end_ms);
        if let Some(paste) = strip(&start, Vantage::default()) {
            let name = format!("{name} until {end_ms}");
            tallies[3].compare(&name, &Truth::simulated(&start), &trace(&paste));
        }
    }
    Tally::judge(&tallies, known_faults);
    [tallies[0].named_percent(), tallies[1].named_percent()]
}

/// `known_faults` are those of a full run, which `docs/fidelity.md` counts.
fn judge_stories(title: &str, protocols: Protocols, known_faults: usize) -> [usize; 2] {
    let (count, known_faults) = if super::is_full() { (200, known_faults) } else { (8, 0) };
    let stories = (0..count).map(|seed| (format!("{title} story {seed}"), story(seed, protocols)));
    judge(title, stories, known_faults)
}

#[test]
fn the_examples_read_as_they_were_simulated() {
    let stride = if super::is_full() { 1 } else { 6 };
    let [whole, cut] = judge("examples", examples().into_iter().step_by(stride), 0);
    assert!(whole >= 90 && cut >= 70, "{whole}%, {cut}%");
}

#[test]
fn so_do_classic_stories() {
    let [whole, cut] = judge_stories("classic", Protocols::Classic, 24);
    assert!(whole >= 85 && cut >= 40, "{whole}%, {cut}%");
}

#[test]
fn so_do_kip_848_stories() {
    let [whole, cut] = judge_stories("KIP-848", Protocols::Kip848, 11);
    assert!(whole >= 70 && cut >= 30, "{whole}%, {cut}%");
}

#[test]
fn so_do_stories_of_both_protocols() {
    let [whole, cut] = judge_stories("mixed", Protocols::Mixed, 42);
    assert!(whole >= 75 && cut >= 40, "{whole}%, {cut}%");
}
