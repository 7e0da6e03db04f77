//! KIP-848 members against our coordinator. Expectations are what the real clients did against
//! Apache Kafka, in crates/fidelity/tests/members/consumer.

use groupscope_sim::{Scenario, Simulation};
use groupscope_trace::Cause;
use groupscope_wire::{ApiKey, Direction, Request, RequestFrame};
use proptest::prelude::*;

use crate::support::{Run, run, seeded};

const CLIENTS: [&str; 3] = ["java", "librdkafka", "franz-go"];
const TWO: [&str; 2] = ["at = '0s', start = 'a'", "at = '2s', start = 'b'"];

/// Six partitions, a 10 s session and a 15 s poll limit. `more` goes on from `[consumer]`.
fn text(client: &str, duration: &str, more: &str, events: &[impl AsRef<str>]) -> String {
    let events: String = events.iter().map(|it| format!("{{ {} }},\n", it.as_ref())).collect();
    format!(
        "version = 1\nduration = '{duration}'\nevents = [\n{events}]\n[topics]\norders = 6\n\
         [broker]\ngroup.consumer.session.timeout.ms = 10000\n\
         group.consumer.min.session.timeout.ms = 10000\n\
         [consumer]\nclient = '{client}'\ngroup.protocol = 'consumer'\n\
         max.poll.interval.ms = 15000\n{more}\n"
    )
}

fn two(client: &str, more: &str, events: &[&str]) -> Run {
    run(&text(client, "90s", more, &[&TWO[..], events].concat()))
}

fn counts(run: &Run) -> Vec<usize> {
    let owners = run.summary.assignment.values();
    owners.map(|owned| owned.values().map(Vec::len).sum()).collect()
}

fn requests(run: &Run, api: ApiKey) -> Vec<RequestFrame> {
    let messages = run.simulation.trace().steps.iter().filter_map(|step| step.message());
    let frames = messages.filter(|it| it.api == api && it.direction == Direction::Request);
    frames.map(|it| RequestFrame::decode(it.bytes.as_ref().unwrap()).unwrap()).collect()
}

#[test]
fn each_client_shares_and_leaves() {
    for client in CLIENTS {
        let run = two(client, "", &["at = '30s', start = 'c'", "at = '60s', stop = 'b'"]);
        let joined = |name| (Cause::MemberJoined, name);
        assert_eq!(run.causes(), [joined("b"), joined("c"), (Cause::MemberLeft, "b")], "{client}");
        assert_eq!((counts(&run), run.summary.errors.len()), (vec![3, 3], 0), "{client}");
        assert!(requests(&run, ApiKey::JOIN_GROUP).is_empty(), "{client}");
    }
}

#[test]
fn a_missed_poll_makes_java_leave_and_librdkafka_fall_silent() {
    let removed_ms = CLIENTS.map(|client| {
        let run = two(client, "", &["at = '20s', stall = 'b', for = '40s'"]);
        assert_eq!(counts(&run), [3, 3], "{client}");
        run.summary.rebalances.get(2).map(|row| row.started_ms.unwrap() / 1000)
    });
    // The limit ends at 35 s. b's heartbeats are at 32 s and 37 s, and a session lasts 10 s.
    assert_eq!(removed_ms, [Some(37), Some(42), None]);
}

#[test]
fn a_static_restart_is_free_unless_the_client_leaves_without_its_instance_id() {
    for (client, codes) in CLIENTS.into_iter().zip([vec![], vec![], vec![42, 111]]) {
        let events = ["at = '0s', start = 'a', group.instance.id = 'i'", "at = '20s', stop = 'a'"];
        let events = [&events[..], &["at = '22s', start = 'a'"]].concat();
        let run = run(&text(client, "60s", "", &events));
        let mut seen = run.error_codes("a");
        seen.dedup();
        assert_eq!(run.summary.rebalances.len() == 1, codes.is_empty(), "{client}");
        assert_eq!((seen, counts(&run)), (codes, vec![6]), "{client}");
    }
}

#[test]
fn a_held_instance_id_ends_java_and_librdkafka() {
    for (client, left) in CLIENTS.into_iter().zip([vec![], vec![], vec![6]]) {
        let events =
            ["at = '0s', start = 'a'", "at = '20s', kill = 'a'", "at = '21s', start = 'a'"];
        let run = run(&text(client, "60s", "group.instance.id = 'i'", &events));
        assert_eq!((run.error_codes("a")[0], counts(&run)), (111, left), "{client}");
    }
}

#[test]
fn only_franz_go_outlives_a_broker_without_the_protocol() {
    for (client, left) in CLIENTS.into_iter().zip([vec![], vec![], vec![3, 3]]) {
        let off = text(client, "30s", "", &TWO).replace("[broker]", "[broker]\ngroup.version = 0");
        let run = run(&off);
        assert_eq!(requests(&run, ApiKey::JOIN_GROUP).is_empty(), left.is_empty(), "{client}");
        assert_eq!((run.error_codes("a")[0], counts(&run)), (35, left), "{client}");
    }
}

#[test]
fn only_franz_go_lets_a_pattern_match_part_of_a_name() {
    for (client, count) in CLIENTS.into_iter().zip([6, 6, 8]) {
        let more = "topics = []\npattern = 'ord.*'\n[topics.old-orders]\npartitions = 2";
        assert_eq!(counts(&two(client, more, &[])).iter().sum::<usize>(), count, "{client}");
    }
}

/// A report that left a new partition out would free it for another member. This is from the
/// sources of librdkafka and franz-go.
#[test]
fn a_member_that_waits_for_its_callback_reports_no_partitions() {
    let reported = |client, more, events: &[&str]| -> Vec<usize> {
        let run = run(&text(client, "12s", more, events));
        let heartbeats = requests(&run, ApiKey::CONSUMER_GROUP_HEARTBEAT).into_iter();
        let reports = heartbeats.filter_map(|frame| match frame.body {
            Request::ConsumerGroupHeartbeat(it) if it.member_epoch > 0 => Some(it.topic_partitions),
            _ => None,
        });
        let reports: Vec<_> = reports.collect();
        assert!(reports.len() >= 2, "{client}");
        reports.iter().flatten().map(|it| it.iter().map(|it| it.partitions.len()).sum()).collect()
    };
    let stall = [TWO[0], "at = '5ms', stall = 'a', for = '14s'"];
    assert_eq!(reported("librdkafka", "", &stall), [0; 0]);
    // It hears of b at 5 s, and finds its new coordinator at 10 s, in the middle of its callback.
    let moved = [TWO[0], TWO[1], "at = '6s', move_coordinator = 2", "at = '6s', kill = 'b'"];
    let counts = reported("franz-go", "revoke_time = '8s'", &moved);
    assert_eq!(counts.iter().filter(|it| **it == 6).count(), 1, "{counts:?}");
}

#[test]
fn topics_replace_a_pattern() {
    for client in CLIENTS {
        let more = "topics = []\npattern = 'ord.*'\n[topics.audit]\npartitions = 1";
        let events = [TWO[0], "at = '20s', subscribe = 'a', topics = ['audit']"];
        assert_eq!(run(&text(client, "60s", more, &events)).owners(), "a: audit 0", "{client}");
    }
}

#[test]
fn the_remote_assignor_is_asked_for() {
    for client in CLIENTS {
        let run = two(client, "group.remote.assignor = 'range'", &[]);
        let first = requests(&run, ApiKey::CONSUMER_GROUP_HEARTBEAT).remove(0).body;
        let Request::ConsumerGroupHeartbeat(first) = first else { unreachable!() };
        assert_eq!(first.server_assignor.as_deref(), Some("range"), "{client}");
    }
    assert_eq!(two("java", "group.remote.assignor = 'rang'", &[]).error_codes("a"), [112]);
}

#[test]
fn settings_that_a_client_refuses_are_refused_with_their_cause() {
    for (client, more, said) in [
        ("java", "session.timeout.ms = 45000", "the broker's `group.consumer.session.timeout.ms`"),
        ("librdkafka", "partition.assignment.strategy = 'range'", "use `group.remote.assignor`"),
        ("java", "topics = ['orders']\npattern = 'o.*'", "`topics` or `pattern`, not both"),
        ("franz-go", "group.remote.assignor = 'mine'", "uniform or range, not `mine`"),
        ("kafkajs", "", "kafkajs has only the classic protocol"),
        ("java", "api_versions.Metadata = 9", "need Metadata version 12"),
    ] {
        let played = Scenario::parse(&text(client, "9s", more, &TWO)).and_then(Simulation::run);
        let message = played.unwrap_err().message;
        assert!(message.contains(said), "{message}");
    }
}

proptest! {
    #![proptest_config(seeded(48))]

    /// Faults end by 90 s.
    #[test]
    fn the_group_heals_after_any_faults(
        steps in prop::collection::vec((0..3usize, 0..7u8, 0..5000u64, 0..30_000u64), 1..12),
        revoke_ms in 0..400u64,
    ) {
        let (mut at_ms, mut running, mut partitions) = (0, [false; 3], 6);
        let mut events = vec!["at = '0s', start = 'z'".to_owned()];
        for (who, verb, gap_ms, for_ms) in steps {
            at_ms += gap_ms;
            let name = ["a", "b", "c"][who];
            let action = match verb {
                _ if !running[who] => format!("start = '{name}', client = '{}'", CLIENTS[who]),
                0 => format!("stop = '{name}'"),
                1 => format!("kill = '{name}'"),
                2 => format!("stall = '{name}', for = '{for_ms}ms'"),
                3 | 4 => format!("disconnect = '{name}', for = '{for_ms}ms'"),
                5 => format!("move_coordinator = {}", for_ms % 3 + 1),
                _ => {
                    partitions += 1;
                    format!("grow = 'orders', partitions = {partitions}")
                }
            };
            running[who] = !running[who] || verb > 1;
            events.push(format!("at = '{at_ms}ms', {action}"));
        }
        let run = run(&text("java", "200s", &format!("revoke_time = '{revoke_ms}ms'"), &events));
        let owners = run.summary.assignment.values();
        let mut owned: Vec<i32> = owners.flat_map(|it| it.values().flatten().copied()).collect();
        owned.sort_unstable();
        prop_assert_eq!(owned, (0..partitions).collect::<Vec<_>>());
        let counts = counts(&run);
        prop_assert!(counts.iter().max().unwrap() - counts.iter().min().unwrap() <= 1, "{counts:?}");
    }
}
