//! Searches a range of seeds, or judges one scenario.

use std::ops::Range;
use std::process::ExitCode;
use std::{env, fs, io};

use anyhow::{Context, Result, bail, ensure};
use groupscope_hunt::{HEALING_MS, Plot, REFUSED, Survey, judge, names, search};

const USAGE: &str = "\
usage: hunt SEED|FROM..TO [--find NAME] [--keep-going]
       hunt SEED --print
       hunt FILE.toml|- [--find NAME]

Runs one seed, or those from FROM up to but not including TO, and prints the first that fails as a
shrunk scenario. Or checks one scenario, from a file or standard input.
RAYON_NUM_THREADS limits the threads.

  --find NAME    look only for this checker or hazard
  --keep-going   run the whole range, and list every seed that fails
  --print        print the seed's scenario, and check nothing

Exits with 0 if nothing is found, 1 if something is, and 2 if the arguments or scenario are refused.";

/// A scenario's `seed` is a TOML integer.
const MAX_SEED: u64 = i64::MAX as u64;

enum Task<'a> {
    Help,
    Print { seed: u64 },
    Search { seeds: Range<u64>, wanted: Option<&'a str>, keeps_going: bool },
    Judge { file: &'a str, wanted: Option<&'a str> },
}

fn main() -> ExitCode {
    let arguments: Vec<String> =
        env::args_os().skip(1).map(|it| it.to_string_lossy().into_owned()).collect();
    let task = read_task(&arguments).map_err(|error| anyhow::anyhow!("{error:#}\n\n{USAGE}"));
    match task.and_then(run) {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::FAILURE,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::from(2)
        }
    }
}

fn read_task(arguments: &[String]) -> Result<Task<'_>> {
    let (mut subject, mut wanted, mut keeps_going, mut prints) = (None, None, false, false);
    let mut arguments = arguments.iter().map(String::as_str);
    while let Some(argument) = arguments.next() {
        match argument {
            "--help" | "-h" => return Ok(Task::Help),
            "--keep-going" => keeps_going = true,
            "--print" => prints = true,
            "--find" => {
                let name = arguments.next().filter(|it| names().contains(it));
                let problem = || format!("--find takes one of {}", names().join(", "));
                wanted = Some(name.with_context(problem)?);
            }
            _ if argument.starts_with("--") => bail!("there is no option {argument:?}"),
            _ => {
                if let Some(first) = subject.replace(argument) {
                    bail!("give one seed, range or file, and not both {first:?} and {argument:?}");
                }
            }
        }
    }
    let subject = subject.context("no seeds and no file are given")?;
    if subject == "-" || subject.ends_with(".toml") {
        ensure!(
            !keeps_going && !prints,
            "--keep-going and --print are for seeds, and not for a file"
        );
        return Ok(Task::Judge { file: subject, wanted });
    }
    let seeds = read_seeds(subject)?;
    if !prints {
        return Ok(Task::Search { seeds, wanted, keeps_going });
    }
    let is_alone = seeds.end - seeds.start == 1 && wanted.is_none() && !keeps_going;
    ensure!(is_alone, "--print takes one seed, and no other option");
    Ok(Task::Print { seed: seeds.start })
}

fn read_seeds(text: &str) -> Result<Range<u64>> {
    let ends = match text.split_once("..") {
        Some((from, to)) => from.parse().ok().zip(to.parse().ok()),
        None => text.parse::<u64>().ok().map(|seed| (seed, seed.saturating_add(1))),
    };
    let problem = || format!("{text:?} is not a seed, a range such as 0..1000, or a .toml file");
    let (from, to) = ends.with_context(problem)?;
    ensure!(to <= MAX_SEED, "seeds end at {MAX_SEED}");
    ensure!(from < to, "{text} holds no seeds");
    Ok(from..to)
}

/// Returns whether nothing was found.
fn run(task: Task<'_>) -> Result<bool> {
    match task {
        Task::Help => println!("{USAGE}"),
        Task::Print { seed } => print!("{}", Plot::from_seed(seed).text()),
        Task::Search { seeds, wanted, keeps_going } => return hunt(seeds, wanted, keeps_going),
        Task::Judge { file, wanted } => return judge_file(file, wanted),
    }
    Ok(true)
}

fn hunt(seeds: Range<u64>, wanted: Option<&str>, keeps_going: bool) -> Result<bool> {
    let survey = search(seeds, wanted, keeps_going);
    report(&survey, wanted);
    let excesses = if wanted.is_none() { survey.excesses() } else { Vec::new() };
    excesses.iter().for_each(|excess| eprintln!("too many excuses: {excess}"));
    if let Some((&seed, finding)) = survey.found.first_key_value() {
        let find = |text: &str| judge(text).find(Some(finding.name)).cloned();
        let text = Plot::from_seed(seed).shrink(|text| find(text).is_some()).text();
        let finding = find(&text).context("the seed did not fail a second time")?;
        print!("# {}\n{text}", finding.to_string().replace('\n', "\n# "));
    }
    Ok(survey.found.is_empty() && excesses.is_empty())
}

fn judge_file(file: &str, wanted: Option<&str>) -> Result<bool> {
    let text = if file == "-" { io::read_to_string(io::stdin()) } else { fs::read_to_string(file) };
    let judgement = judge(&text.with_context(|| format!("cannot read {file:?}"))?);
    if let Some(refusal) = judgement.find(Some(REFUSED)) {
        bail!("cannot run {file:?}: {}", refusal.message);
    }
    if let Some(name) = wanted {
        let finding = judgement.find(wanted);
        println!("{}", finding.map_or(format!("no finding of {name}"), ToString::to_string));
        return Ok(finding.is_none());
    }
    judgement.hazards.iter().for_each(|hazard| println!("excused as the hazard {hazard}"));
    judgement.violations.iter().for_each(|violation| println!("{violation}"));
    if judgement.find(Some("healing")).is_some() {
        println!(
            "hint: healing judges how the run ends. Leave time to heal after the last fault: the search \
             leaves {} s, and longer timeouts need more. A consumer that the group refuses never heals.",
            HEALING_MS / 1000
        );
    }
    if judgement.violations.is_empty() {
        println!("every checker passes");
    }
    Ok(judgement.violations.is_empty())
}

fn report(survey: &Survey, wanted: Option<&str>) {
    for (what, count) in &survey.counts {
        eprintln!("{what:<52}{count:>10}");
    }
    for (hazard, seeds) in &survey.hazards {
        eprintln!("{:<52}{seeds:>10}", format!("seeds excused as {hazard}"));
    }
    for (seed, finding) in &survey.found {
        eprintln!("seed {seed}: {finding}");
    }
    let sought = wanted.map_or("a violation".to_owned(), |name| format!("a finding of {name}"));
    let plural = if survey.seeds == 1 { "" } else { "s" };
    eprintln!("{} seed{plural} run, {} with {sought}", survey.seeds, survey.found.len());
}
