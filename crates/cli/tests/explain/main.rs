//! `groupscope explain`, as someone on call would use it.

#[path = "../common/mod.rs"]
mod common;
mod findings;
mod inputs;
mod outputs;
mod recorded;

use common::groupscope;
use serde_json::Value;

const RUNS: [&str; 3] = ["java-eager", "java-cooperative", "java-kip848"];

fn path(run: &str, file: &str) -> String {
    format!("tests/fixtures/recorded/{run}/{file}")
}

fn bytes_of(path: &str) -> Vec<u8> {
    std::fs::read(format!("{}/../../{path}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

fn text_of(path: &str) -> String {
    String::from_utf8(bytes_of(path)).unwrap()
}

#[track_caller]
fn explain(run: &str, files: &[&str]) -> Value {
    let paths: Vec<String> = files.iter().map(|file| path(run, file)).collect();
    let paths = paths.iter().map(String::as_str);
    groupscope(&["explain", "--json"].into_iter().chain(paths).collect::<Vec<_>>(), "").json()
}

#[track_caller]
fn explain_paste(paste: impl AsRef<[u8]>) -> Value {
    groupscope(&["explain", "-", "--json"], paste).json()
}

fn list(value: &Value) -> &[Value] {
    value.as_array().unwrap_or_else(|| panic!("{value} is no list"))
}

/// One key of each item.
fn column(items: &Value, key: &str) -> Value {
    list(items).iter().map(|item| item[key].clone()).collect()
}
