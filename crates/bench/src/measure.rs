//! Clocks, memory, and the tables that they are printed in.

use std::hint::black_box;
use std::time::{Duration, Instant};
use std::{env, fs};

use anyhow::{Context, Result};
use groupscope_trace::words;

/// Linux counts a process's time in these, whatever its timer's rate.
const TICK: Duration = Duration::from_millis(10);

/// Repeats `work` for about `budget`, and returns the median of the later half. A result is dropped off the clock.
pub(crate) fn time<T>(budget: Duration, mut work: impl FnMut() -> T) -> Duration {
    let (began, mut times) = (Instant::now(), Vec::new());
    while times.len() < 4 || began.elapsed() < budget {
        let start = Instant::now();
        let result = black_box(work());
        times.push(start.elapsed());
        drop(result);
    }
    let warm = times.len() / 2;
    percentile(&mut times[warm..], 50)
}

pub(crate) fn percentile(times: &mut [Duration], percent: usize) -> Duration {
    times.sort();
    times[times.len() * percent / 100]
}

/// In bytes. `key` is a line of the process's status, such as `VmRSS` for now or `VmHWM` for the peak.
pub(crate) fn memory(pid: u32, key: &str) -> Result<u64> {
    let status = fs::read_to_string(format!("/proc/{pid}/status")).context("this needs Linux")?;
    let line =
        status.lines().find(|line| line.starts_with(key)).context("the process has ended")?;
    Ok(line.split_whitespace().nth(1).unwrap_or_default().parse::<u64>()? * 1024)
}

/// Of all its threads, in the kernel too.
pub(crate) fn cpu(pid: u32) -> Result<Duration> {
    let stat = fs::read_to_string(format!("/proc/{pid}/stat")).context("this needs Linux")?;
    let fields = stat.rsplit(')').next().unwrap_or_default().split_whitespace();
    Ok(TICK * fields.skip(11).take(2).map(str::parse::<u32>).sum::<Result<u32, _>>()?)
}

/// A path that `cargo xtask bench` has set.
pub(crate) fn tool(name: &str) -> Result<String> {
    env::var(name).with_context(|| format!("{name} is not set: run `cargo xtask bench`"))
}

pub(crate) fn heading(title: &str, columns: &[&str]) {
    println!("\n### {title}\n\n| {} |\n|{}", columns.join(" | "), "---|".repeat(columns.len()));
}

pub(crate) fn row(cells: impl IntoIterator<Item = String>) {
    println!("| {} |", cells.into_iter().collect::<Vec<_>>().join(" | "));
}

/// To about three digits.
pub(crate) fn number(value: f64) -> String {
    match value {
        ..10.0 => format!("{value:.2}"),
        ..100.0 => format!("{value:.1}"),
        _ => words::figure(value.round() as u64),
    }
}

pub(crate) fn duration(time: Duration) -> String {
    match time.as_secs_f64() {
        seconds @ 1.0.. => format!("{} s", number(seconds)),
        seconds @ 1e-3.. => format!("{} ms", number(seconds * 1e3)),
        seconds @ 1e-6.. => format!("{} µs", number(seconds * 1e6)),
        _ => format!("{} ns", time.as_nanos()),
    }
}

pub(crate) fn megabytes(bytes: u64) -> String {
    format!("{} MB", number(bytes as f64 / 1e6))
}

/// It is marked if it falls short of `target`.
pub(crate) fn ratio(value: f64, target: f64) -> String {
    let text = format!("{}×", number(value));
    if value < target { format!("**{text}, short of {target}×**") } else { text }
}

/// It is marked if it is over `limit`.
pub(crate) fn factor(value: f64, limit: f64) -> String {
    let text = format!("{}×", number(value));
    if value > limit { format!("**{text}, over {limit}×**") } else { text }
}
