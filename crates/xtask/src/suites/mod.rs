//! `cargo xtask test`.

mod aeron;
mod browser;
mod clients;
mod hunt;
mod install;
mod kafka;
mod lint;
mod site;
mod wasm;

use std::env;
use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Result, bail, ensure};

use crate::process::Run;
use crate::workspace::{Workspace, files_ending};

const FULL_PROPTEST_CASES: &str = "4096";

/// A suite, or one step of it.
type Check = (&'static str, fn(&Workspace) -> Result<()>);

pub(crate) fn run(arguments: &[&str]) -> Result<()> {
    let suites = select(arguments)?;
    let workspace = Workspace::find()?;
    let is_browser_late = suites.iter().skip(1).any(|(name, _)| ["browser", "site"].contains(name));
    let head_start = is_browser_late.then(|| browser::build_page_meanwhile(&workspace)).flatten();
    let outcome = run_all(&workspace, &suites);
    head_start.map(|mut build| build.wait());
    outcome
}

fn select(arguments: &[&str]) -> Result<Vec<Check>> {
    let is_full = arguments.contains(&"--full");
    let installs_really = is_full || arguments.contains(&"install");
    // Those that need the page come last, so that the server is compiled with it only once.
    let suites: [Check; 10] = [
        ("lint", lint::run),
        ("native", if is_full { native_full } else { native }),
        ("clients", if is_full { clients::full } else { clients::quick }),
        ("kafka", if is_full { kafka::full } else { kafka::quick }),
        ("aeron", if is_full { aeron::full } else { aeron::quick }),
        ("hunt", hunt::run),
        ("wasm", wasm::run),
        ("browser", if is_full { browser::full } else { browser::quick }),
        ("site", if is_full { site::full } else { site::quick }),
        if installs_really {
            ("install", install::full)
        } else {
            ("install (quick)", install::quick)
        },
    ];
    let known = suites.map(|(name, _)| name.trim_end_matches(" (quick)"));
    let names: Vec<_> = arguments.iter().copied().filter(|name| *name != "--full").collect();
    if let Some(unknown) = names.iter().find(|name| !known.contains(name)) {
        bail!("no suite is called `{unknown}`: choose from {}", known.join(", "));
    }
    // A plain run has the first seeds of the hunt in `native`.
    let is_default = |name: &str| names.is_empty() && (is_full || name != "hunt");
    Ok(suites.into_iter().filter(|(name, _)| is_default(name) || names.contains(name)).collect())
}

/// Goes on after a failure, so that one run shows everything that is wrong.
fn run_all(workspace: &Workspace, checks: &[Check]) -> Result<()> {
    let mut failures = Vec::new();
    for (name, check) in checks {
        eprintln!("==> {name}");
        let start = Instant::now();
        let outcome = check(workspace);
        let verdict = if outcome.is_ok() { "passed" } else { "FAILED" };
        eprintln!("==> {name} {verdict} in {} s", start.elapsed().as_secs());
        failures.extend(outcome.err().map(|error| format!("{name}: {error:#}")));
    }
    ensure!(failures.is_empty(), "{}", failures.join("\n       "));
    Ok(())
}

fn test_files(dir: &Path) -> Result<Vec<PathBuf>> {
    files_ending(dir, ".test.mjs")
}

fn is_among(starts: &[&str], file: &Path) -> bool {
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    starts.iter().any(|start| name.starts_with(start))
}

/// A plain run does without the files whose names start with one of `slow`, and says so.
fn share_of_files(dir: &Path, slow: &[&str], is_full: bool) -> Result<Vec<PathBuf>> {
    let mut files = test_files(dir)?;
    if !is_full {
        eprintln!("LEFT OUT until --full: {}", slow.join(", "));
        files.retain(|file| !is_among(slow, file));
    }
    Ok(files)
}

fn native(workspace: &Workspace) -> Result<()> {
    cargo_test(workspace).run()
}

fn native_full(workspace: &Workspace) -> Result<()> {
    let cases = env::var_os("PROPTEST_CASES").unwrap_or(FULL_PROPTEST_CASES.into());
    cargo_test(workspace).env("PROPTEST_CASES", cases).env("GROUPSCOPE_FULL", "1").run()
}

fn cargo_test(workspace: &Workspace) -> std::process::Command {
    let mut cargo = workspace.cargo();
    cargo.args(["test", "--workspace", "--features", "groupscope-web/live", "--no-fail-fast"]);
    cargo.args(["--exclude", kafka::PACKAGE]);
    cargo
}

#[cfg(test)]
mod tests {
    use super::*;

    fn selected(arguments: &[&str]) -> Result<Vec<&'static str>> {
        Ok(select(arguments)?.into_iter().map(|(name, _)| name).collect())
    }

    #[test]
    fn names_pick_suites_and_a_wrong_one_is_refused() {
        let all = [
            "lint", "native", "clients", "kafka", "aeron", "hunt", "wasm", "browser", "site",
            "install",
        ];
        assert_eq!(selected(&["--full"]).unwrap(), all);
        assert_eq!(selected(&[]).unwrap(), [&all[..5], &all[6..9], &["install (quick)"]].concat());
        assert_eq!(selected(&["hunt"]).unwrap(), ["hunt"]);
        assert_eq!(selected(&["install"]).unwrap(), ["install"]);
        assert_eq!(selected(&["browser", "--full", "lint"]).unwrap(), ["lint", "browser"]);
        assert!(selected(&["lint", "browsr"]).unwrap_err().to_string().contains("`browsr`"));
    }

    #[test]
    fn every_failure_is_reported() {
        let workspace = Workspace { root: ".".into(), target_dir: ".".into() };
        let checks: [Check; 3] =
            [("a", |_| bail!("one")), ("b", |_| Ok(())), ("c", |_| bail!("two"))];
        assert_eq!(run_all(&workspace, &checks).unwrap_err().to_string(), "a: one\n       c: two");
    }
}
