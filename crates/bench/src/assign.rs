//! The assignors, beside kafka-clients' and franz-go's.

use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use groupscope_assign::{Assignor, Layout, ServerAssignor, Shares};
use groupscope_jvm::string_hash;

use crate::layouts::{self, SIZES, Size};
use crate::measure::{self, duration, tool};

const BUDGET: Duration = Duration::from_millis(400);
/// A peer's first run may take this long, or 60 times ours if that is longer.
const CAP: Duration = Duration::from_secs(8);

/// A program that holds one layout, and times the assignor that each line of input names.
struct Peer {
    child: Child,
    lines: Receiver<String>,
}

#[derive(Clone, Copy)]
struct Timing {
    time: Duration,
    is_capped: bool,
}

/// The same as in `AssignPeer.java`.
const MIXER: i64 = 0x2545_f491_4f6c_dd1d;

/// How many partitions have an owner, and a sum that depends on who has which.
type Digest = (u64, i64);

pub(crate) fn run(has_peers: bool) -> Result<()> {
    let columns = [
        "members × partitions",
        "subscriptions",
        "group",
        "assignor",
        "ours",
        "as maps",
        "Java",
        "franz-go",
        "against Java",
        "against franz-go",
        "as maps, against Java",
        "as maps, against franz-go",
    ];
    measure::heading("Assignors", &columns);
    for (size, is_alike) in SIZES.into_iter().flat_map(|size| [(size, true), (size, false)]) {
        let fresh = size.fresh(is_alike);
        compare(size, is_alike, "fresh", &fresh, has_peers)?;
        compare(size, is_alike, "one left", &layouts::after_a_leave(&fresh), has_peers)?;
    }
    let columns = [
        "members × partitions",
        "subscriptions",
        "uniform, fresh",
        "uniform, one left",
        "server-range",
    ];
    measure::heading("The broker's assignors, which neither peer has", &columns);
    for (size, is_alike) in SIZES.into_iter().flat_map(|size| [(size, true), (size, false)]) {
        let fresh = size.fresh(is_alike);
        let runs = [
            (ServerAssignor::Uniform, &fresh),
            (ServerAssignor::Uniform, &layouts::after_a_leave(&fresh)),
            (ServerAssignor::Range, &fresh),
        ];
        let times =
            runs.map(|(it, layout)| duration(measure::time(BUDGET, || walk(it.shares(layout)))));
        measure::row([size.name(), subscriptions(is_alike)].into_iter().chain(times));
    }
    Ok(())
}

fn subscriptions(is_alike: bool) -> String {
    if is_alike { "equal" } else { "unequal" }.to_owned()
}

fn compare(
    size: Size,
    is_alike: bool,
    group: &str,
    layout: &Layout,
    has_peers: bool,
) -> Result<()> {
    let mut file = tempfile::NamedTempFile::new()?;
    if has_peers {
        file.write_all(layouts::to_json(layout).as_bytes())?;
    }
    let mut peers = [None, None];
    for &assignor in Assignor::ALL {
        let ours = measure::time(BUDGET, || walk(assignor.shares(layout)));
        let as_maps = measure::time(BUDGET, || assignor.assign(layout));
        let mut cells = vec![
            size.name(),
            subscriptions(is_alike),
            group.into(),
            assignor.to_string(),
            duration(ours),
            duration(as_maps),
        ];
        let targets = match assignor {
            Assignor::Sticky | Assignor::CooperativeSticky if !is_alike => [50.0, 1.0],
            _ if size == SIZES[0] => [2.0; 2],
            _ => [5.0; 2],
        };
        let mut ratios = [Vec::new(), Vec::new()];
        for ((peer, is_java), target) in
            peers.iter_mut().zip([true, false]).zip(targets).filter(|_| has_peers)
        {
            let mut running = peer.take().map_or_else(|| Peer::start(is_java, file.path()), Ok)?;
            let (timing, found) = running.time(assignor, CAP.max(60 * ours))?;
            found
                .map(|it| check(is_java, assignor, it, digest(&assignor.shares(layout))))
                .transpose()?;
            *peer = (!timing.is_capped).then_some(running);
            let bound = if timing.is_capped { "over " } else { "" };
            cells.push(format!("{bound}{}", duration(timing.time)));
            for (ratios, time) in ratios.iter_mut().zip([ours, as_maps]) {
                let ratio = measure::ratio(timing.time.div_duration_f64(time), target);
                ratios.push(format!("{bound}{ratio}"));
            }
        }
        measure::row(cells.into_iter().chain(ratios.concat()));
    }
    Ok(())
}

/// The clock runs until every name and number of the answer has been read.
pub(crate) fn walk(shares: Shares<'_>) -> (usize, Shares<'_>) {
    let sum = |(member, share): (&str, groupscope_assign::Share<'_>)| {
        member.len() + share.map(|(topic, number)| topic.len() + number as usize).sum::<usize>()
    };
    (shares.iter().map(sum).sum(), shares)
}

fn digest(shares: &Shares<'_>) -> Digest {
    let each = shares.iter().flat_map(|(member, share)| {
        let member = i64::from(string_hash(member));
        share.map(move |(topic, number)| {
            // A plain product would let two members swap partitions of the same sum.
            let key = ((member << 20) + i64::from(string_hash(topic))) * 31 + i64::from(number);
            let mixed = key.wrapping_mul(MIXER);
            (mixed ^ (mixed >> 32)).wrapping_mul(MIXER)
        })
    });
    each.fold((0, 0), |(count, sum), it| (count + 1, sum.wrapping_add(it)))
}

/// Java's answer is ours. franz-go deals otherwise, checks its own for wrong and double owners, and withholds other partitions.
fn check(is_java: bool, assignor: Assignor, theirs: Digest, ours: Digest) -> Result<()> {
    let leeway = if assignor.supports_cooperative() { ours.0 / 20 } else { 0 };
    let is_right = if is_java { theirs == ours } else { theirs.0.abs_diff(ours.0) <= leeway };
    ensure!(is_right, "{assignor}: the peer's answer is {theirs:?}, and ours {ours:?}");
    Ok(())
}

impl Peer {
    fn start(is_java: bool, layout: &Path) -> Result<Self> {
        let mut command =
            Command::new(tool(if is_java { "GROUPSCOPE_JAVA" } else { "GROUPSCOPE_GO_PEER" })?);
        match is_java {
            true => command.args([
                "-Xms4g",
                "-Xmx4g",
                "-XX:+UseParallelGC",
                "-cp",
                &tool("GROUPSCOPE_CLASS_PATH")?,
                "AssignPeer",
            ]),
            false => command.arg("assign"),
        };
        let mut child = command.arg(layout).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let (output, (sender, lines)) = (child.stdout.take().context("no pipe")?, mpsc::channel());
        std::thread::spawn(move || {
            BufReader::new(output).lines().map_while(Result::ok).try_for_each(|it| sender.send(it))
        });
        Ok(Self { child, lines })
    }

    /// It prints a line as its first run begins, one as that ends, and then `NANOSECONDS COUNT SUM`.
    fn time(&mut self, assignor: Assignor, cap: Duration) -> Result<(Timing, Option<Digest>)> {
        writeln!(self.child.stdin.as_mut().context("no pipe")?, "{assignor}")?;
        self.lines.recv().context("the peer has ended")?;
        if self.lines.recv_timeout(cap) == Err(RecvTimeoutError::Timeout) {
            return Ok((Timing { time: cap, is_capped: true }, None));
        }
        let line = self.lines.recv().context("the peer has ended")?;
        let [time, count, sum] = line.split(' ').collect::<Vec<_>>()[..] else {
            bail!("the peer said {line}")
        };
        let time = Duration::from_nanos(time.parse()?);
        Ok((Timing { time, is_capped: false }, Some((count.parse()?, sum.parse()?))))
    }
}

impl Drop for Peer {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}
