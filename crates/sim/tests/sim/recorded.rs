//! The simulator against what Apache Kafka and real clients did.

use groupscope_trace::Cause;
use groupscope_wire::ApiKey;

use crate::support::{Run, run};

const HEARTBEAT_INTERVAL_MS: u64 = 3000;

macro_rules! recording {
    ($name:literal) => {
        [
            include_str!(concat!("../../../../tests/fixtures/recorded/", $name, "/scenario.toml")),
            include_str!(concat!("../../../../tests/fixtures/recorded/", $name, "/broker.log")),
            include_str!(concat!("../../../../tests/fixtures/recorded/", $name, "/zero.txt")),
        ]
    };
}

#[test]
fn java_eager_gives_kafkas_generations() {
    assert_eq!(check(recording!("java-eager")).summary.rebalances.len(), 7);
}

#[test]
fn java_cooperative_gives_kafkas_generations() {
    assert_eq!(check(recording!("java-cooperative")).summary.rebalances.len(), 10);
}

#[test]
fn java_kip848_gives_kafkas_epochs() {
    const SERVER_INTERVAL_MS: u64 = 5000;
    let [scenario, log, zero] = recording!("java-kip848");
    let run = run(scenario);
    let lines: Vec<_> = log.lines().collect();
    let bumps: Vec<_> =
        lines.windows(2).filter(|it| it[1].contains("Bumped group epoch")).collect();
    assert_eq!((run.summary.rebalances.len(), bumps.len()), (8, 8));
    for (ours, pair) in run.summary.rebalances.iter().zip(bumps) {
        let (why, bump) = (pair[0], pair[1]);
        assert!(bump.contains(&format!("epoch to {} with", ours.generation)), "{ours:?}, {bump}");
        let recorded_ms = time_of_day_ms(&bump[1..]) - time_of_day_ms(zero);
        let ours_ms = ours.started_ms.unwrap();
        println!("epoch {}: {ours_ms} ms against Kafka's {recorded_ms}", ours.generation);
        assert!(ours_ms.abs_diff(recorded_ms) <= SERVER_INTERVAL_MS, "{ours:?} against {bump}");
        let reason = match ours.cause {
            Cause::MemberJoined => "joins the consumer group",
            Cause::MemberLeft | Cause::PollIntervalExceeded => "left the consumer group",
            Cause::SessionExpired => "the member session expired",
            other => panic!("Kafka had no epoch for {other:?}"),
        };
        assert!(why.contains(reason), "{ours:?} against {why}");
    }
    let triggers: Vec<_> = run.causes().into_iter().map(|(_, who)| who).collect();
    assert_eq!(triggers, ["b", "c", "b", "c", "d", "d", "d"]);
}

#[test]
fn librdkafka_sends_the_captured_first_join() {
    let frames = include_str!("../../../../tests/fixtures/join-capture/frames.hex");
    let captured = hex::decode(frames.lines().next().unwrap()).unwrap();
    let run = run("version = 1
        group = 'my-consumer-group'
        topics = { test-topic = 3 }
        consumer = { client = 'librdkafka', 'client.id' = 'this_is_client_id' }
        events = [{ at = '0s', start = 'a' }]");
    let mut messages = run.simulation.trace().steps.iter().filter_map(|step| step.message());
    let join = messages.find(|message| message.api == ApiKey::JOIN_GROUP).unwrap();
    let without_correlation_id = |frame: &[u8]| [&frame[..8], &frame[12..]].concat();
    assert_eq!(
        without_correlation_id(join.bytes.as_ref().unwrap()),
        without_correlation_id(&captured)
    );
}

/// Compares each generation's number, size, time and cause with the broker's log.
fn check([scenario, log, zero]: [&str; 3]) -> Run {
    let run = run(scenario);
    let lines = |words| log.lines().filter(move |line| line.contains(words));
    assert_eq!(run.summary.rebalances.len(), lines("Stabilized group").count());
    let recorded = lines("Preparing to rebalance").zip(lines("Stabilized group"));
    for (ours, (start, end)) in run.summary.rebalances.iter().zip(recorded) {
        let formed = format!("generation {} with {} members", ours.generation, ours.members.len());
        assert!(end.contains(&formed), "we have {formed}, but Kafka logged {end}");
        let recorded_ms = time_of_day_ms(&end[1..]) - time_of_day_ms(zero);
        assert!(
            ours.joined_ms.unwrap().abs_diff(recorded_ms) <= HEARTBEAT_INTERVAL_MS,
            "{ours:?} against {end}"
        );
        let who = ours.trigger.as_deref().unwrap();
        let reason = match ours.cause {
            Cause::MemberJoined => format!("Adding new member {who}-"),
            Cause::MemberLeft | Cause::PollIntervalExceeded => format!("request for ({who}-"),
            Cause::SessionExpired => format!("removing member {who}-"),
            Cause::CooperativeSecondRound => "need to revoke partitions".to_owned(),
            other => panic!("Kafka had no rebalance for {other:?}"),
        };
        assert!(start.contains(&reason), "{ours:?} against {start}");
    }
    let missed_polls =
        run.causes().iter().filter(|(cause, _)| *cause == Cause::PollIntervalExceeded).count();
    assert_eq!(missed_polls, lines("poll timeout has expired").count());
    run
}

/// From `2026-12-25 09:14:52,102`.
fn time_of_day_ms(stamp: &str) -> u64 {
    let parts: Vec<u64> =
        stamp[11..23].split([':', ',']).map(|part| part.parse().unwrap()).collect();
    ((parts[0] * 60 + parts[1]) * 60 + parts[2]) * 1000 + parts[3]
}
