//! The server, beside Apache Kafka and franz-go's kfake.

pub(crate) mod churn;
mod member;
mod process;

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use tokio::task::JoinSet;

use crate::measure::{self, duration, megabytes, percentile};
use member::Member;
use process::{Kind, Server};

const CONNECTIONS: usize = 100;
const LARGE_GROUP: usize = 1000;
const MEASURED: Duration = Duration::from_secs(5);
const IDLE_PAUSE: Duration = Duration::from_secs(2);

struct Figures {
    start: Duration,
    idle_bytes: u64,
    /// Without the pages of the program's file and its libraries.
    own_bytes: u64,
    heartbeat: Load,
    commit: Load,
    rebalance: Load,
}

/// Of one request, or of one whole rebalance.
struct Load {
    cpu: Duration,
    per_second: f64,
    p99: Duration,
}

pub(crate) fn run(has_peers: bool) -> Result<()> {
    let kinds =
        [Kind::Ours, Kind::Kafka, Kind::Kfake].into_iter().take(if has_peers { 3 } else { 1 });
    let all = kinds.map(|kind| block_on(figures(kind))).collect::<Result<Vec<_>>>()?;
    measure::heading(
        "The server",
        &["", "ours", "Kafka", "kfake", "against Kafka", "against kfake"],
    );
    let row = |title: &str,
               cost: &dyn Fn(&Figures) -> f64,
               text: &dyn Fn(f64) -> String,
               targets: [f64; 2]| {
        let ratios = all[1..]
            .iter()
            .zip(targets)
            .map(|(it, target)| measure::ratio(cost(it) / cost(&all[0]), target));
        measure::row(
            [title.to_owned()].into_iter().chain(all.iter().map(|it| text(cost(it)))).chain(ratios),
        );
    };
    let time = |seconds: f64| duration(Duration::from_secs_f64(seconds));
    row("start to first answered join", &|it| it.start.as_secs_f64(), &time, [500.0, 1.0]);
    row("idle memory", &|it| it.idle_bytes as f64, &|it| megabytes(it as u64), [40.0, 1.0]);
    row("of that, not from files", &|it| it.own_bytes as f64, &|it| megabytes(it as u64), [0.0; 2]);
    for name in ["heartbeat", "commit"] {
        let load = |it: &Figures, figure: fn(&Load) -> f64| {
            figure(if name == "commit" { &it.commit } else { &it.heartbeat })
        };
        row(
            &format!("CPU for a {name}"),
            &|it| load(it, |it| it.cpu.as_secs_f64()),
            &time,
            [2.0, 1.0],
        );
        row(
            &format!("{name}s a second"),
            &|it| load(it, |it| it.per_second.recip()),
            &|it| measure::number(it.recip()),
            [0.0; 2],
        );
        row(&format!("a {name}'s p99"), &|it| load(it, |it| it.p99.as_secs_f64()), &time, [0.0; 2]);
    }
    row(
        "CPU for a 1,000-member rebalance",
        &|it| it.rebalance.cpu.as_secs_f64(),
        &time,
        [2.0, 1.0],
    );
    row("its mean time", &|it| it.rebalance.per_second.recip(), &time, [0.0; 2]);
    Ok(())
}

/// Our CPU for one, and our peak memory.
pub(crate) fn our_rebalance(size: usize) -> Result<(Duration, u64)> {
    // As in Kafka, the whole group must fit in one record.
    let settings = [&format!("max.connections={}", 2 * size), "message.max.bytes=16000000"];
    let server = Server::start(Kind::Ours, &settings)?;
    let load = block_on(rebalances(&server, size, Duration::ZERO))?;
    Ok((load.cpu, measure::memory(server.pid(), "VmHWM")?))
}

/// The load takes one core, and leaves the server the rest.
fn block_on<T>(work: impl Future<Output = Result<T>>) -> Result<T> {
    tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(work)
}

async fn figures(kind: Kind) -> Result<Figures> {
    let (starts, warm_up) = if kind == Kind::Kafka {
        (3, Duration::from_secs(20))
    } else {
        (21, Duration::from_secs(1))
    };
    let mut times = Vec::new();
    let (server, mut first) = loop {
        let server = Server::start(kind, &[])?;
        let mut member = Member::connect(server.address, "first").await?;
        member.join().await?;
        times.push(server.started.elapsed());
        if times.len() == starts {
            break (server, member);
        }
    };
    tokio::time::sleep(IDLE_PAUSE).await;
    let idle_bytes = measure::memory(server.pid(), "VmRSS")?;
    let own_bytes = measure::memory(server.pid(), "RssAnon")?;
    first.create_topic(CONNECTIONS as i32).await?;
    let mut members = settle(gather(&server, "steady", CONNECTIONS).await?).await?;
    let mut loads = Vec::new();
    for commits in [false, true] {
        (members, _) = press(&server, members, commits, warm_up).await?;
        let load;
        (members, load) = press(&server, members, commits, MEASURED).await?;
        loads.push(load);
    }
    let (commit, heartbeat) = (loads.remove(1), loads.remove(0));
    let rebalance = rebalances(&server, LARGE_GROUP, warm_up).await?;
    Ok(Figures {
        start: percentile(&mut times, 50),
        idle_bytes,
        own_bytes,
        heartbeat,
        commit,
        rebalance,
    })
}

async fn gather(server: &Server, group: &str, size: usize) -> Result<Vec<Member>> {
    let mut members = Vec::new();
    for _ in 0..size {
        members.push(Member::connect(server.address, group).await?);
    }
    Ok(members)
}

/// One rebalance of them all.
async fn settle(members: Vec<Member>) -> Result<Vec<Member>> {
    let size = members.len();
    let tasks: JoinSet<_> = (members.into_iter())
        .map(|mut member| async move {
            member.settle(size).await.map(|generation| (member, generation))
        })
        .collect();
    let settled = tasks.join_all().await.into_iter().collect::<Result<Vec<_>>>()?;
    ensure!(
        settled.iter().all(|it| it.1 == settled[0].1),
        "the members are in different generations"
    );
    Ok(settled.into_iter().map(|it| it.0).collect())
}

/// Each member sends its next request as soon as it has its reply.
async fn press(
    server: &Server,
    members: Vec<Member>,
    commits: bool,
    length: Duration,
) -> Result<(Vec<Member>, Load)> {
    let (began, cpu) = (Instant::now(), measure::cpu(server.pid())?);
    let work = |(mut member, partition): (Member, i32)| async move {
        let mut times = Vec::new();
        while began.elapsed() < length {
            let start = Instant::now();
            match commits {
                true => member.commit(partition, times.len() as i64).await?,
                false => member.heartbeat().await?,
            }
            times.push(start.elapsed());
        }
        if commits {
            ensure!(
                member.committed(partition).await? + 1 == times.len() as i64,
                "a commit was lost"
            );
        }
        Ok((member, times))
    };
    let done = members.into_iter().zip(0..).map(work).collect::<JoinSet<_>>().join_all().await;
    let (members, times): (Vec<_>, Vec<_>) =
        done.into_iter().collect::<Result<Vec<_>>>()?.into_iter().unzip();
    Ok((members, Load::new(measure::cpu(server.pid())? - cpu, began.elapsed(), times.concat())))
}

async fn rebalances(server: &Server, size: usize, warm_up: Duration) -> Result<Load> {
    let mut members = settle(gather(server, "large", size).await?).await?;
    let began = Instant::now();
    while began.elapsed() < warm_up {
        members = settle(members).await?;
    }
    let (began, cpu, mut times) = (Instant::now(), measure::cpu(server.pid())?, Vec::new());
    while began.elapsed() < MEASURED {
        let start = Instant::now();
        members = settle(members).await?;
        times.push(start.elapsed());
    }
    Ok(Load::new(measure::cpu(server.pid())? - cpu, began.elapsed(), times))
}

impl Load {
    fn new(cpu: Duration, elapsed: Duration, mut times: Vec<Duration>) -> Self {
        let per_second = times.len() as f64 / elapsed.as_secs_f64();
        Self { cpu: cpu / times.len() as u32, per_second, p99: percentile(&mut times, 99) }
    }
}
