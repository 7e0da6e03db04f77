//! Inputs to start from, out of the repository's examples and recordings.

use std::fs;
use std::path::Path;

use groupscope_wire::ApiKey;
use groupscope_wire::inspect::{self, Context, Value};

pub(crate) fn frames() -> Vec<Vec<u8>> {
    let seed = |line: &str| {
        let [api, _, version, frame, ..] = line.split(' ').collect::<Vec<_>>()[..] else {
            return None;
        };
        let head = [ApiKey::from_name(api)?.0 as u8, version.parse().ok()?];
        Some([&head, hex::decode(frame).ok()?.get(4..)?].concat())
    };
    let files = files("crates/wire/tests/wire", "frames.txt");
    files.iter().flat_map(|file| text(file).lines().filter_map(seed)).collect()
}

pub(crate) fn blobs() -> Vec<Vec<u8>> {
    let mut blobs = Vec::new();
    for file in files("tests/fixtures/join-capture", "frames.hex") {
        for frame in text(&file).lines().filter_map(|line| hex::decode(line).ok()) {
            let fields = inspect::request(&frame, Context::default()).fields;
            let embedded = fields.iter().filter(|field| matches!(field.value, Value::Embedded(_)));
            // Each span begins with the blob's length.
            blobs.extend(embedded.map(|field| frame[field.span()][4..].to_vec()));
        }
    }
    blobs
}

pub(crate) fn batches() -> Vec<Vec<u8>> {
    let seed = |line: &str| {
        let recorded: serde_json::Value = serde_json::from_str(line).ok()?;
        hex::decode(recorded["batch"].as_str()?).ok()
    };
    let files = files("crates/store/tests/fixtures", "clients.jsonl");
    files.iter().flat_map(|file| text(file).lines().filter_map(seed)).collect()
}

pub(crate) fn scenarios() -> Vec<Vec<u8>> {
    let json = br#"{"version": 1, "duration": "9s", "topics": {"t": 2}, "events": [{"at": "0s", "start": "a"}]}"#;
    [files("static/examples", ".toml"), files("tests/scenarios", ".toml"), vec![json.to_vec()]]
        .concat()
}

pub(crate) fn schemes() -> Vec<Vec<u8>> {
    files("static/examples/schemes", ".toml")
}

pub(crate) fn lessons() -> Vec<Vec<u8>> {
    files("static/lessons", ".md")
}

pub(crate) fn pastes() -> Vec<Vec<u8>> {
    let capture = |ending| files("tests/fixtures/join-capture", ending);
    [capture(".txt"), capture(".hex"), files("crates/import/tests/paste", ".txt")].concat()
}

pub(crate) fn layouts() -> Vec<Vec<u8>> {
    let layout = br#"{"topics": {"t0": 3, "t1": 2}, "topic_ids": {"t0": "q1Sh-9_ISia_zwGINzRvyQ"}, "members": [
        {"id": "a", "topics": ["t0", "t1"], "generation": 4, "owned": {"t0": [0, 1], "t1": [1]}},
        {"id": "b", "topics": ["t0"], "instance_id": "i", "rack": "r", "generation": 3, "owned": {"t0": [1]}},
        {"id": "c", "topics": ["t1", "t0"]}]}"#;
    // Racks that differ by partition, so that the assignors heed them. t0 and t1 are cut alike.
    let with_racks = |topics_of_c: &str| {
        let layout = r#"{"topics": {"t0": 3, "t1": 3, "t2": 2}, "replica_racks": {
            "t0": [["w"], ["e", null], ["n", "w"]], "t1": [["w", "n"], ["e"], []], "t2": [["w"], ["e"]]},
          "members": [
            {"id": "a", "topics": ["t0", "t1", "t2"], "rack": "e", "generation": 4, "owned": {"t0": [0, 1], "t2": [0]}},
            {"id": "b", "topics": ["t0", "t1", "t2"], "rack": "w", "generation": 3, "owned": {"t0": [1]}},
            {"id": "c", "topics": TOPICS}]}"#;
        layout.replace("TOPICS", topics_of_c).into_bytes()
    };
    vec![layout.to_vec(), with_racks(r#"["t0", "t1", "t2"]"#), with_racks(r#"["t0", "t1"]"#)]
}

pub(crate) fn traces() -> Vec<Vec<u8>> {
    files("tests/fixtures/traces", ".json")
}

/// The start of each, which has its first rebalances and leaves the fuzzer quick.
pub(crate) fn captures() -> Vec<Vec<u8>> {
    const KEPT_BYTES: usize = 40_000;
    let mut captures = recorded(".pcap");
    captures.iter_mut().for_each(|capture| capture.truncate(KEPT_BYTES));
    captures
}

pub(crate) fn logs() -> Vec<Vec<u8>> {
    [recorded("broker.log"), recorded("client-d.log")].concat()
}

pub(crate) fn tables() -> Vec<Vec<u8>> {
    [recorded("describe.txt"), recorded("describe-members.txt")].concat()
}

fn recorded(ending: &str) -> Vec<Vec<u8>> {
    let runs = ["java-eager", "java-cooperative", "java-kip848"];
    runs.map(|run| files(&format!("tests/fixtures/recorded/{run}"), ending)).concat()
}

fn files(dir: &str, ending: &str) -> Vec<Vec<u8>> {
    let dir = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(dir);
    let paths = fs::read_dir(dir).unwrap().map(|entry| entry.unwrap().path());
    let mut paths: Vec<_> = paths.filter(|it| it.to_string_lossy().ends_with(ending)).collect();
    paths.sort();
    paths.iter().map(|path| fs::read(path).unwrap()).collect()
}

fn text(file: &[u8]) -> &str {
    std::str::from_utf8(file).unwrap()
}
