//! Captures of Apache Kafka, held against what its coordinator and the clients logged meanwhile.

use groupscope_import::{Paste, PastedFrame, Reading};
use groupscope_trace::{Analysis, Cause, GroupId, Rebalance};
use groupscope_wire::RequestFrame;

use super::compare::{Tally, Truth};
use super::strip::{keep, read_capture, trace};

pub(super) const RUNS: [&str; 3] = ["java-eager", "java-cooperative", "java-kip848"];
const CLIENTS: [&str; 4] = ["a", "b", "c", "d"];
/// A broker that has just started takes this long between a frame and its log line.
const LAG_MS: u64 = 120;
const DAY_MS: u64 = 86_400_000;

fn fixture(run: &str, name: &str) -> Vec<u8> {
    let root = env!("CARGO_MANIFEST_DIR");
    std::fs::read(format!("{root}/../../tests/fixtures/recorded/{run}/{name}")).unwrap()
}

pub(super) fn captured(run: &str) -> Paste {
    read_capture(&fixture(run, "capture.pcap")).unwrap()
}

/// The lines that have any of these words, each with its time of day. The hosts' clocks were on UTC.
fn logged(run: &str, name: &str, words: &[&str]) -> Vec<(u64, String)> {
    let log = String::from_utf8(fixture(run, name)).unwrap();
    let lines = log.lines().filter(|line| words.iter().any(|it| line.contains(it)));
    let date = |line: &str| {
        let clock = &line[line.find(':').unwrap() - 2..][..12];
        let parts = clock.split([':', ',', '.']).map(|it| it.parse::<u64>().unwrap());
        parts.zip([3_600_000, 60_000, 1000, 1]).map(|(count, ms)| count * ms).sum()
    };
    lines.map(|line| (date(line), line.to_owned())).collect()
}

/// The capture's rows, and the time of day of its start.
fn rows(run: &str) -> (Vec<Rebalance>, u64) {
    let incident = trace(&captured(run));
    let rows = Analysis::new(&incident.trace, GroupId(0)).rebalances().to_vec();
    (rows, incident.began_unix_ms.unwrap() % DAY_MS)
}

#[track_caller]
fn assert_near(ms: u64, (logged_ms, line): &(u64, String)) {
    assert!(ms.abs_diff(*logged_ms) <= LAG_MS, "{ms} against {logged_ms}: {line}");
}

#[test]
fn each_classic_row_is_what_the_coordinator_logged() {
    for run in &RUNS[..2] {
        let (rows, zero_ms) = rows(run);
        let [starts, joins, ends] = ["Preparing to", "Stabilized", "Assignment received"]
            .map(|words| logged(run, "broker.log", &[words]));
        let requests =
            CLIENTS.map(|it| logged(run, &format!("client-{it}.log"), &["(Re-)joining group"]));
        assert_eq!(rows.len(), joins.len());
        for (at, row) in rows.iter().enumerate() {
            let (start, line) = (row.start.as_ref().unwrap(), &starts[at].1);
            assert_eq!(row.gaps, Default::default(), "{line}");
            assert_near(zero_ms + start.at_ms, &starts[at]);
            assert_near(zero_ms + row.joined_ms, &joins[at]);
            assert_near(zero_ms + row.completed_ms.unwrap(), &ends[at]);
            let words = match start.cause {
                Cause::MemberJoined => "Adding new member",
                Cause::MemberLeft | Cause::PollIntervalExceeded => "explicit `LeaveGroup`",
                Cause::SessionExpired => "on heartbeat expiration",
                Cause::CooperativeSecondRound => "need to revoke partitions",
                other => panic!("{other:?}: {line}"),
            };
            assert!(
                line.contains(words) && line.contains(start.trigger.as_ref().unwrap()),
                "{line}"
            );
            let size = format!("generation {} with {} members", row.generation, row.members.len());
            assert!(joins[at].1.contains(&size), "{}", joins[at].1);

            let asked_ms = |client: &usize| {
                requests[*client].iter().map(|it| it.0).filter(|ms| *ms <= joins[at].0).max()
            };
            let last = CLIENTS[(0..CLIENTS.len()).max_by_key(asked_ms).unwrap()];
            // The first join phase waits out the initial delay.
            let awaited = row.waited_for.as_ref().map(|id| &id[..1]);
            assert_eq!(awaited, (at > 0).then_some(last), "{line}");
        }
    }
}

#[test]
fn each_kip_848_row_is_what_the_coordinator_logged() {
    let (rows, zero_ms) = rows(RUNS[2]);
    let causes = logged(RUNS[2], "broker.log", &["joins the", "left the", "fenced from"]);
    let rises = logged(RUNS[2], "broker.log", &["Bumped group epoch"]);
    assert_eq!(rows.len(), rises.len());
    for ((row, (_, line)), rise) in rows.iter().zip(causes).zip(rises) {
        let start = row.start.as_ref().unwrap();
        let words = match start.cause {
            Cause::MemberJoined => "joins the",
            Cause::MemberLeft => "left the",
            Cause::SessionExpired => "fenced from the group because the member session expired",
            other => panic!("{other:?}: {line}"),
        };
        assert!(line.contains(&format!("{} {words}", start.trigger.as_ref().unwrap())), "{line}");
        assert!(rise.1.contains(&format!("epoch to {} ", row.generation)), "{}", rise.1);
        // The session timeout is the broker's, and no frame gives it.
        assert_eq!(row.gaps.start, start.cause == Cause::SessionExpired);
        if !row.gaps.start {
            assert_near(zero_ms + start.at_ms, &rise);
        }
    }
}

fn of_client(paste: &Paste, client: &str) -> Paste {
    let is_its = |it: &&PastedFrame| {
        it.reading == Reading::Request
            && RequestFrame::decode_lenient(&it.bytes)
                .is_ok_and(|it| it.client_id.as_deref() == Some(client))
    };
    let connections: Vec<_> = paste.frames.iter().filter(is_its).map(|it| it.connection).collect();
    keep(paste, |it| connections.contains(&it.connection))
}

#[test]
fn part_of_a_capture_says_less_than_the_whole_and_nothing_else() {
    let stride = if super::is_full() { 1 } else { 97 };
    let mut tallies = ["cut", "one client"].map(|it| Tally::new(format!("recorded, {it}")));
    for run in RUNS {
        let paste = captured(run);
        let whole = trace(&paste);
        let truth = Truth::new(&whole.trace, whole.began_unix_ms.unwrap());
        for first in paste.frames.iter().step_by(stride).map(|it| it.line_or_packet) {
            let rest = keep(&paste, |it| it.line_or_packet >= first);
            tallies[0].compare(&format!("{run} from packet {first}"), &truth, &trace(&rest));
        }
        for client in CLIENTS {
            let own = trace(&of_client(&paste, client));
            assert_eq!(own.trace.groups, ["checkout"]);
            tallies[1].compare(&format!("{run} of {client}"), &truth, &own);
        }
    }
    Tally::judge(&tallies, 0);
    assert!(tallies[0].named_percent() >= 70);
}

#[test]
fn a_sync_in_a_stable_group_does_not_put_off_an_expiry() {
    const LOGGED_MS: u64 = ((11 * 60 + 55) * 60 + 32) * 1000 + 542;
    let capture = include_bytes!("../../../../tests/fixtures/late-sync/capture.pcap");
    let incident = trace(&read_capture(capture).unwrap());
    let analysis = Analysis::new(&incident.trace, GroupId(0));
    let start = analysis.rebalances()[5].start.as_ref().unwrap();
    assert_eq!(start.cause, Cause::SessionExpired);
    let ms = incident.began_unix_ms.unwrap() % DAY_MS + start.at_ms;
    assert!(ms.abs_diff(LOGGED_MS) <= 20, "{ms}");
}
