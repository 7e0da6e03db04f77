//! One simulated hour of a large group, natively and in wasm.

use std::hint::black_box;
use std::io::Write;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use groupscope_sim::{Scenario, Simulation};
use groupscope_trace::Analysis;
use groupscope_trace::words::figure;

use crate::measure::{self, duration, tool};

const HOUR: &str = include_str!("../hour.toml");
const STRATEGY: &str = r#""partition.assignment.strategy" = "range""#;
const OTHERS: [(&str, &str); 2] = [
    ("cooperative-sticky", r#""partition.assignment.strategy" = "cooperative-sticky""#),
    ("KIP-848", r#""group.protocol" = "consumer""#),
];

pub(crate) fn run(has_wasm: bool) -> Result<()> {
    let columns = [
        "strategy",
        "steps",
        "native",
        "against real time",
        "with its analysis",
        "that in wasm",
        "wasm over native",
    ];
    measure::heading(
        "One simulated hour: 200 members, 2,000 partitions, a rolling restart",
        &columns,
    );
    for (name, setting) in [("range", STRATEGY)].into_iter().chain(OTHERS) {
        let text = hour_with(&[(STRATEGY, setting)])?;
        let (first, second) = (Timed::run(&text)?, Timed::run(&text)?);
        let Timed { steps, hash, native, analysed } =
            if first.analysed < second.analysed { first } else { second };
        let mut cells = vec![
            name.into(),
            figure(steps as u64),
            duration(native),
            measure::ratio(3600.0 / native.as_secs_f64(), 5000.0),
        ];
        cells.push(duration(analysed));
        if has_wasm {
            let wasm = in_wasm(&text, &hash)?;
            cells.extend([duration(wasm), measure::factor(wasm.div_duration_f64(analysed), 3.0)]);
        }
        measure::row(cells);
    }
    Ok(())
}

struct Timed {
    steps: usize,
    hash: String,
    native: Duration,
    analysed: Duration,
}

impl Timed {
    fn run(text: &str) -> Result<Self> {
        let began = Instant::now();
        let simulation = simulate(text)?;
        let (native, trace) = (began.elapsed(), simulation.trace());
        let _analysis = black_box(Analysis::new(trace, Simulation::GROUP));
        let analysed = began.elapsed();
        let done: Vec<usize> = simulation.rollouts().iter().map(|it| it.done).collect();
        ensure!(done == [200, 200], "the restart did not end");
        Ok(Self { steps: trace.steps.len(), hash: trace.hash(), native, analysed })
    }
}

pub(crate) fn simulate(text: &str) -> Result<Simulation> {
    Ok(Simulation::run(Scenario::parse(text)?)?)
}

/// The hour's first six minutes, with its members and its partitions multiplied. The restart has as many turns.
pub(crate) fn start_of_hour(members: usize, partitions: usize) -> Result<String> {
    hour_with(&[
        ("to = 200", &format!("to = {}", 200 * members)),
        ("orders = 2000", &format!("orders = {}", 2000 * partitions)),
        ("batch = 1", &format!("batch = {members}")),
        ("\"1h\"", "\"6m\""),
    ])
}

fn hour_with(changes: &[(&str, &str)]) -> Result<String> {
    changes.iter().try_fold(HOUR.to_owned(), |text, (old, new)| {
        ensure!(text.contains(old), "hour.toml has no `{old}`");
        Ok(text.replace(old, new))
    })
}

fn in_wasm(text: &str, hash: &str) -> Result<Duration> {
    let mut node = Command::new(tool("GROUPSCOPE_NODE")?);
    node.args(["tests/browser/bench/simulate.mjs", &tool("GROUPSCOPE_PACKAGE")?]);
    let mut node = node.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
    node.stdin.take().context("no pipe")?.write_all(text.as_bytes())?;
    let output = String::from_utf8(node.wait_with_output()?.stdout)?;
    let (ms, their_hash) = output.trim().split_once(' ').context("the run in wasm failed")?;
    ensure!(their_hash == hash, "wasm gives another trace");
    Ok(Duration::from_secs_f64(ms.parse::<f64>()? / 1e3))
}
