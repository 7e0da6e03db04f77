//! Logs into rows: whole and cut, alone and together, from each library and on each kind of clock.

mod clocks;
mod field;
mod libraries;
mod recorded;

use groupscope_explain::{Input, Intake, Options, explain};
use groupscope_trace::GroupId;
use serde_json::Value;

const JOINED: &str = "member_joined";
const LEFT: &str = "member_left";
const EXPIRED: &str = "session_expired";
const MISSED: &str = "poll_interval_exceeded";
const FREED: &str = "cooperative_second_round";
const UNKNOWN: &str = "unknown";

const RUNS: [&str; 3] = ["java-eager", "java-cooperative", "java-kip848"];
const LOGS: [&str; 5] =
    ["broker.log", "client-a.log", "client-b.log", "client-c.log", "client-d.log"];

fn bytes(path: &str) -> Vec<u8> {
    let path = format!("{}/../../tests/fixtures/{path}", env!("CARGO_MANIFEST_DIR"));
    std::fs::read(&path).unwrap_or_else(|error| panic!("{path}: {error}"))
}

fn text(path: &str) -> String {
    String::from_utf8(bytes(path)).unwrap()
}

fn log(run: &str, file: &str) -> String {
    text(&format!("recorded/{run}/{file}"))
}

fn capture(run: &str) -> Input {
    let mut intake = Intake::new("capture", None, Options::default()).unwrap();
    intake.feed(&bytes(&format!("recorded/{run}/capture.pcap"))).unwrap();
    intake.finish().unwrap()
}

/// `None` if no line of it is about a group.
fn input(text: &str) -> Option<Input> {
    Input::from_text("log", text, Options::default()).ok()
}

fn report_of(inputs: &[&Input], group: Option<&str>) -> Value {
    let incident = explain(inputs).unwrap();
    let group =
        group.map_or(incident.main_group().or(Some(GroupId(0))), |it| incident.group_named(it));
    serde_json::to_value(incident.report(group.expect("no such group"))).unwrap()
}

fn report_on(group: Option<&str>, texts: &[impl AsRef<str>]) -> Value {
    let inputs: Vec<Input> = texts.iter().map(|it| input(it.as_ref()).unwrap()).collect();
    report_of(&inputs.iter().collect::<Vec<_>>(), group)
}

fn report(texts: &[impl AsRef<str>]) -> Value {
    report_on(None, texts)
}

fn list(value: &Value) -> &[Value] {
    value.as_array().unwrap_or_else(|| panic!("{value} is no list"))
}

/// One key of each item, in one line.
fn column(items: &Value, key: &str) -> String {
    let word = |it: &Value| it[key].as_str().map_or(it[key].to_string(), str::to_owned);
    list(items).iter().map(word).collect::<Vec<_>>().join(" ")
}

fn causes(report: &Value) -> String {
    column(&report["rebalances"], "cause")
}

fn findings(report: &Value) -> String {
    column(&report["findings"], "kind")
}

fn has_note(report: &Value, words: &str) -> bool {
    report["notes"].to_string().contains(words)
}

fn each_line(text: &str, change: impl Fn(&str) -> String) -> String {
    text.lines().map(|line| change(line) + "\n").collect()
}
