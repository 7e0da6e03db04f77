//! Each job at its size and at ten times that, in a process of its own so that the peak memory is the job's.

use std::env;
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use groupscope_assign::Assignor;
use groupscope_wire::{ApiKey, ResponseFrame};

use crate::layouts::{self, SIZES, Size};
use crate::measure::{self, duration, megabytes};
use crate::{assign, server, simulate, wire};

const BUDGET: Duration = Duration::from_millis(300);
const JOBS: [(&str, &str); 8] = [
    ("range", "range, from 2,000 × 1,000,000"),
    ("roundrobin", "roundrobin, the same"),
    ("sticky", "sticky after a leave, the same"),
    ("unequal", "sticky, unequal and after a leave, from 1,000 × 50,000"),
    ("wire", "a JoinGroup reply both ways, from 1,000 members"),
    ("rebalance", "the server's CPU for a rebalance, from 1,000 members"),
    ("members", "the hour's first six minutes, from 200 members"),
    ("partitions", "the same, from 2,000 partitions"),
];

pub(crate) fn run() -> Result<()> {
    let columns =
        ["job", "time", "at ten times", "growth", "peak memory", "at ten times", "growth"];
    measure::heading("At ten times the size", &columns);
    for (job, title) in JOBS {
        let [(time, memory), (large_time, large_memory)] = [in_child(job, 1)?, in_child(job, 10)?];
        let growths = [large_time.div_duration_f64(time), large_memory as f64 / memory as f64];
        let [time_growth, memory_growth] = growths.map(|it| measure::factor(it, 10.0));
        measure::row([
            title.into(),
            duration(time),
            duration(large_time),
            time_growth,
            megabytes(memory),
            megabytes(large_memory),
            memory_growth,
        ]);
    }
    Ok(())
}

fn in_child(job: &str, factor: usize) -> Result<(Duration, u64)> {
    let output =
        Command::new(env::current_exe()?).args(["scale", job, &factor.to_string()]).output()?;
    ensure!(output.status.success(), "{job}: {}", String::from_utf8_lossy(&output.stderr));
    let line = String::from_utf8(output.stdout)?;
    let (time, memory) = line.trim().split_once(' ').context("no figures")?;
    Ok((Duration::from_nanos(time.parse()?), memory.parse()?))
}

pub(crate) fn run_job(job: &str, factor: usize) -> Result<()> {
    let grown = |size: Size| Size {
        members: size.members * factor,
        partitions_each: size.partitions_each * factor as i32,
        ..size
    };
    let assign = |assignor: Assignor, layout| {
        measure::time(BUDGET, || assign::walk(assignor.shares(layout)))
    };
    let mut memory = None;
    let time = match job {
        "range" | "roundrobin" => assign(job.parse()?, &grown(SIZES[2]).fresh(true)),
        "sticky" => assign(Assignor::Sticky, &layouts::after_a_leave(&grown(SIZES[2]).fresh(true))),
        "unequal" => {
            assign(Assignor::Sticky, &layouts::after_a_leave(&grown(SIZES[1]).fresh(false)))
        }
        "wire" => {
            let frame = ResponseFrame::new(9, 0, wire::exchange(1000 * factor)?.1);
            measure::time(BUDGET, || {
                frame.encode().map(|it| ResponseFrame::decode(&it, ApiKey::JOIN_GROUP, 9))
            })
        }
        "rebalance" => {
            let (cpu, peak) = server::our_rebalance(1000 * factor)?;
            memory = Some(peak);
            cpu
        }
        "members" | "partitions" => {
            let (members, partitions) = if job == "members" { (factor, 1) } else { (1, factor) };
            let text = simulate::start_of_hour(members, partitions)?;
            simulate::simulate(&text)?;
            measure::time(BUDGET, || simulate::simulate(&text))
        }
        _ => bail!("no job is called {job}"),
    };
    let memory = memory.map_or_else(|| measure::memory(std::process::id(), "VmHWM"), Ok)?;
    println!("{} {memory}", time.as_nanos());
    Ok(())
}
