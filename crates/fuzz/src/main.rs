//! `cargo run -p groupscope-fuzz -- SECONDS [TARGET…]` fuzzes each target for that long.
//! `cargo run -p groupscope-fuzz -- replay FILE` checks one finding again.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use groupscope_fuzz::{Target, findings_dir};

fn main() -> Result<()> {
    let arguments: Vec<String> = env::args().skip(1).collect();
    let names = Target::ALL.map(|target| target.name).join(", ");
    if let [command, file] = &arguments[..]
        && command == "replay"
    {
        return replay(Path::new(file), &names);
    }
    let usage =
        || format!("give `replay FILE`, or the seconds for each target, then any of: {names}");
    let (seconds, wanted) = arguments.split_first().with_context(usage)?;
    let seconds: u32 = seconds.parse().ok().filter(|it| *it > 0).with_context(usage)?;
    let wanted: Option<Vec<_>> = wanted.iter().map(|name| Target::named(name)).collect();
    let wanted = wanted.with_context(usage)?;
    let has_cargo_fuzz =
        Command::new("cargo").args(["fuzz", "--version"]).output()?.status.success();
    ensure!(has_cargo_fuzz, "cargo-fuzz is missing: run `cargo install cargo-fuzz`");

    let mut failed = Vec::new();
    for target in if wanted.is_empty() { Target::ALL.to_vec() } else { wanted } {
        if !fuzz(target, seconds)? {
            failed.push(target.name);
        }
    }
    let findings = findings_dir();
    ensure!(
        failed.is_empty(),
        "{} failed; any input at fault is in {}",
        failed.join(", "),
        findings.display()
    );
    Ok(())
}

/// A check that fails panics, as it did under the fuzzer.
fn replay(file: &Path, names: &str) -> Result<()> {
    let shown = file.display();
    let target = Target::of_finding(file)
        .with_context(|| format!("{shown} must be named TARGET-anything, after one of: {names}"))?;
    let input = fs::read(file).with_context(|| format!("cannot read {shown}"))?;
    let fate = if (target.check)(&input) { "accepted" } else { "refused" };
    println!("{}: the input is {fate}, and every check holds", target.name);
    Ok(())
}

/// The corpus stays beside the build, so each run goes on from the last.
fn fuzz(target: Target, seconds: u32) -> Result<bool> {
    let project = Path::new(env!("CARGO_MANIFEST_DIR")).join("libfuzzer");
    let work: PathBuf = env::current_exe()?.with_file_name("fuzzing");
    let corpus = work.join("corpus").join(target.name);
    fs::create_dir_all(&corpus)?;
    for (number, seed) in (target.seeds)().iter().enumerate() {
        fs::write(corpus.join(format!("seed-{number}")), seed)?;
    }
    // The same versions of the libraries as ship.
    fs::copy(project.join("../../../Cargo.lock"), project.join("Cargo.lock"))?;
    let mut cargo = Command::new("cargo");
    // We have no unsafe code for a sanitizer to watch, and without one stable Rust will do.
    cargo
        .args(["fuzz", "run", "--sanitizer=none", "--codegen-units=16", "--fuzz-dir"])
        .arg(&project);
    cargo.arg("--target-dir").arg(&work).arg("parsers").arg(&corpus);
    cargo.args([
        "--",
        "-timeout=10",
        "-malloc_limit_mb=512",
        "-verbosity=0",
        "-print_final_stats=1",
    ]);
    cargo.arg(format!("-max_total_time={seconds}"));
    cargo.arg(format!("-artifact_prefix={}-", findings_dir().join(target.name).display()));
    eprintln!("==> {}", target.name);
    Ok(cargo.env("GROUPSCOPE_FUZZ_TARGET", target.name).status()?.success())
}
