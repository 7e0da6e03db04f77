//! Searches a range of seeds, or judges one scenario.

use std::ops::Range;
use std::process::ExitCode;

use anyhow::{Context, Result, bail, ensure};
use groupscope_hunt::{Story, Tally, judge, names, search};

const USAGE: &str = "\
usage: hunt FROM..TO [--find NAME] [--keep-going]
       hunt FILE.toml

Runs the seeds from FROM up to but not including TO, and prints the first that fails as a shrunk
scenario. Exits with 1 if it finds one. RAYON_NUM_THREADS limits the threads.

  --find NAME    look only for this checker or hazard
  --keep-going   run the whole range, and list every seed that fails";

/// A scenario's `seed` is a TOML integer.
const MAX_SEED: u64 = i64::MAX as u64;

fn main() -> ExitCode {
    let arguments: Vec<String> =
        std::env::args_os().skip(1).map(|it| it.to_string_lossy().into_owned()).collect();
    match run(&arguments) {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::FAILURE,
        Err(error) => {
            eprintln!("error: {error:#}\n\n{USAGE}");
            ExitCode::from(2)
        }
    }
}

/// Returns whether nothing was found.
fn run(arguments: &[String]) -> Result<bool> {
    let (seeds, options) = match arguments {
        [] => bail!("no seeds are given"),
        [help] if help == "--help" => {
            println!("{USAGE}");
            return Ok(true);
        }
        [file] if file.ends_with(".toml") => return judge_file(file),
        [seeds, options @ ..] => (read_range(seeds)?, options),
    };
    let (mut wanted, mut keeps_going, mut options) = (None, false, options.iter());
    while let Some(option) = options.next() {
        match option.as_str() {
            "--keep-going" => keeps_going = true,
            "--find" => {
                let name = options.next().map(String::as_str).filter(|it| names().contains(it));
                let problem = || format!("--find takes one of {}", names().join(", "));
                wanted = Some(name.with_context(problem)?);
            }
            _ => bail!("there is no option {option:?}"),
        }
    }
    let tally = search(seeds, wanted, keeps_going);
    report(&tally);
    if let Some((&seed, finding)) = tally.found.first_key_value() {
        let find = |text: &str| judge(text).find(Some(finding.name)).cloned();
        let text = Story::from_seed(seed).shrink(|text| find(text).is_some()).text();
        let finding = find(&text).context("the seed did not fail a second time")?;
        print!("# {}\n{text}", finding.to_string().replace('\n', "\n# "));
    }
    Ok(tally.found.is_empty())
}

fn read_range(text: &str) -> Result<Range<u64>> {
    let ends = text.split_once("..").and_then(|(from, to)| from.parse().ok().zip(to.parse().ok()));
    let (from, to) = ends.with_context(|| format!("{text:?} is not a range such as 0..1000"))?;
    ensure!(from < to, "{text} holds no seeds");
    ensure!(to <= MAX_SEED, "seeds end at {MAX_SEED}");
    Ok(from..to)
}

fn judge_file(file: &str) -> Result<bool> {
    let text = std::fs::read_to_string(file).with_context(|| format!("cannot read {file:?}"))?;
    let verdict = judge(&text);
    verdict.hazards.iter().for_each(|hazard| println!("as in Kafka: {hazard}"));
    verdict.violations.iter().for_each(|violation| println!("{violation}"));
    Ok(verdict.violations.is_empty())
}

fn report(tally: &Tally) {
    for (what, count) in &tally.counts {
        eprintln!("{count:>10} {what}");
    }
    for (hazard, seeds) in &tally.hazards {
        eprintln!("{seeds:>10} seeds meet Kafka's hazard {hazard}");
    }
    for (seed, finding) in &tally.found {
        eprintln!("seed {seed}: {finding}");
    }
    eprintln!("{} seeds run, {} found", tally.seeds, tally.found.len());
}
