//! tcpdump as the judge of an exported trace, and in a full run tshark too.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::path::Path;
use std::process::Command;

use groupscope_fidelity::{Kind, is_full, pick_named, variable};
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
fn an_export_is_sound_tcp_that_holds_the_frames() {
    let scenarios = vec![
        ("every-event", include_str!("../../../../tests/scenarios/every-event.toml")),
        ("large", LARGE),
    ];
    for (name, text) in pick_named(Kind::Export, scenarios, |it| it.0.to_owned(), |_| true) {
        let simulation = Simulation::run(Scenario::parse(text).unwrap()).unwrap();
        let trace = simulation.trace();
        let file = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("{name}.pcapng"));
        fs::write(&file, groupscope_explain::pcapng(trace, None).unwrap()).unwrap();
        let messages = trace.steps.iter().filter_map(|step| step.message());
        let delivered = messages.filter(|message| message.fate == Fate::Delivered);
        let lengths: Vec<_> = delivered.map(|it| it.bytes.as_ref().unwrap().len()).collect();
        let packets = printed(tcpdump::command().args(["-n", "-S", "-vv"]), &file);
        assert_eq!(follow(&packets), lengths.iter().sum::<usize>(), "{name}");
        if is_full() {
            assert_eq!(kafka_frame_lengths(&file), lengths, "{name}");
        } else {
            println!("{name}: tshark reads it only with --full");
        }
    }
}

/// The file is standard input, as AppArmor may keep these tools from opening it.
fn printed(tool: &mut Command, file: &Path) -> String {
    let output = tool.args(["-r", "-"]).stdin(File::open(file).unwrap()).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// Of what tshark takes for Kafka without being told to. It must find no fault with the TCP.
fn kafka_frame_lengths(file: &Path) -> Vec<usize> {
    let tshark = |arguments: &[&str]| {
        printed(Command::new(variable("GROUPSCOPE_TSHARK")).arg("-n").args(arguments), file)
    };
    assert_eq!(tshark(&["-Y", "tcp.analysis.flags"]), "");
    let sizes = tshark(&["-T", "fields", "-e", "kafka.len"]);
    sizes.split_whitespace().map(|size| 4 + size.parse::<usize>().unwrap()).collect()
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
