//! Our server's memory while members and groups come and go.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use groupscope_trace::words::figure;

use super::member::Member;
use super::process::{Kind, Server};
use super::{block_on, gather, settle};
use crate::measure::{self, megabytes};

const MINUTES: u64 = 10;
const GROUP_PAUSE: Duration = Duration::from_millis(40);
const GROUP_SIZE: usize = 5;
/// By default an empty group's offsets stay for a week, as in Kafka.
const RETENTION: [&str; 2] =
    ["offsets.retention.minutes=1", "offsets.retention.check.interval.ms=5000"];

pub(crate) fn run() -> Result<()> {
    measure::heading(
        "Ten minutes of churn",
        &["minute", "groups so far", "members so far", "memory"],
    );
    block_on(churn(&Server::start(Kind::Ours, &RETENTION)?))
}

async fn churn(server: &Server) -> Result<()> {
    let mut lasting = gather(server, "lasting", GROUP_SIZE).await?;
    lasting[0].create_topic(GROUP_SIZE as i32).await?;
    lasting = settle(lasting).await?;
    let (began, mut pace, mut groups) = (Instant::now(), tokio::time::interval(GROUP_PAUSE), 0);
    let mut sizes = Vec::new();
    for minute in 1..=MINUTES {
        while began.elapsed().as_secs() < 60 * minute {
            pace.tick().await;
            groups += 1;
            live_and_die(server, groups).await?;
            lasting.remove(0).leave().await?;
            lasting.push(Member::connect(server.address, "lasting").await?);
            lasting = settle(lasting).await?;
        }
        let size = measure::memory(server.pid(), "VmRSS")?;
        sizes.push(size);
        measure::row([
            minute.to_string(),
            figure(groups),
            figure(groups * (GROUP_SIZE as u64 + 1)),
            megabytes(size),
        ]);
    }
    // The first groups expire in the second minute.
    ensure!(sizes[sizes.len() - 1] * 4 <= sizes[1] * 5, "the memory has grown by over a quarter");
    Ok(())
}

/// The members of every other group leave, and the rest vanish.
async fn live_and_die(server: &Server, number: u64) -> Result<()> {
    let mut members = gather(server, &format!("group-{number}"), GROUP_SIZE).await?;
    members.iter_mut().for_each(|member| member.session_ms = 6000);
    members = settle(members).await?;
    for (member, partition) in members.iter_mut().zip(0..) {
        member.heartbeat().await?;
        member.commit(partition, 1).await?;
    }
    for member in members.iter_mut().filter(|_| number.is_multiple_of(2)) {
        member.leave().await?;
    }
    Ok(())
}
