//! groupscope and its peers on the same work. `cargo xtask bench` sets it up, and `docs/performance.md` has the method.

mod assign;
mod layouts;
mod measure;
mod scale;
mod server;
mod simulate;
mod wire;

use std::env;

use anyhow::{Result, bail};

/// As in the `groupscope` binary.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> Result<()> {
    let arguments: Vec<String> = env::args().skip(1).collect();
    let mut words: Vec<&str> = arguments.iter().map(String::as_str).collect();
    // For profiling, since the peers take most of a run.
    let has_peers = words.pop_if(|last| *last == "--alone").is_none();
    match words[..] {
        ["assign"] => assign::run(has_peers),
        ["wire"] => wire::run(),
        ["server"] => server::run(has_peers),
        ["simulate"] => simulate::run(has_peers),
        ["scale"] => scale::run(),
        ["scale", job, factor] => scale::run_job(job, factor.parse()?),
        ["churn"] => server::churn::run(),
        _ => bail!("run this through `cargo xtask bench`"),
    }
}
