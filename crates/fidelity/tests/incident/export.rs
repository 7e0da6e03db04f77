//! tcpdump as the judge of an exported trace.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use groupscope_fidelity::{Kind, pick_named};
use groupscope_sim::{Scenario, Simulation};
use groupscope_trace::Fate;

use crate::tcpdump;

/// The leader's frames are many segments long.
const LARGE: &str = r#"version = 1
duration = "20s"
topics = { orders = 10000, payments = 10000 }
events = [{ at = "0s", start = "a" }, { at = "5s", start = "b" }, { at = "15s", kill = "b" }]
"#;

#[test]
fn tcpdump_finds_an_export_to_be_sound_tcp() {
    let scenarios = vec![
        ("every-event", include_str!("../../../../tests/scenarios/every-event.toml")),
        ("large", LARGE),
    ];
    for (name, text) in pick_named(Kind::Export, scenarios, |it| it.0.to_owned(), |_| true) {
        let simulation = Simulation::run(Scenario::parse(text).unwrap()).unwrap();
        let trace = simulation.trace();
        let file = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("{name}.pcapng"));
        fs::write(&file, groupscope_explain::pcapng(trace, None).unwrap()).unwrap();
        let output =
            tcpdump::command().args(["-n", "-S", "-vv", "-r"]).arg(&file).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));

        let messages = trace.steps.iter().filter_map(|step| step.message());
        let delivered = messages.filter(|message| message.fate == Fate::Delivered);
        let bytes: usize = delivered.map(|message| message.bytes.as_ref().unwrap().len()).sum();
        assert_eq!(follow(&String::from_utf8(output.stdout).unwrap()), bytes, "{name}");
    }
}

/// Checks each packet's checksums and numbers, and adds up the payloads.
fn follow(printed: &str) -> usize {
    assert!(!printed.contains("bad cksum"));
    let mut next = BTreeMap::<(&str, &str), u32>::new();
    let mut total = 0;
    for line in printed.lines().filter(|line| line.contains("Flags [")) {
        let words: Vec<_> = line.split([' ', ',', ':']).filter(|word| !word.is_empty()).collect();
        let after = |key| words.iter().position(|word| *word == key).map(|at| words[at + 1]);
        let number = |key| after(key).map(|word| word.parse::<u32>().unwrap());
        let (from, to, flags) = (words[0], words[2], after("Flags").unwrap());
        assert!(line.contains("(correct)"), "{line}");
        assert!(from.ends_with(".9092") != to.ends_with(".9092"), "{line}");
        let (sequence, length) = (number("seq").unwrap(), number("length").unwrap());
        assert!(length <= 1460, "{line}");
        let takes = length + u32::from(flags.contains(['S', 'F']));
        let expected = next.insert((from, to), sequence.wrapping_add(takes));
        assert_eq!(expected, (!flags.contains('S')).then_some(sequence), "{line}");
        assert_eq!(number("ack"), next.get(&(to, from)).copied(), "{line}");
        total += length as usize;
    }
    total
}
