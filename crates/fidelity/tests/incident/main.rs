//! Real groups on Apache Kafka go through joins, a clean leave, a kill and a missed poll. `explain`
//! must then name what was done to them, from the capture and from the logs.

mod export;
mod host;
mod relay;
mod story;
mod tcpdump;
mod verdict;

use std::fs;
use std::path::Path;
use std::thread;
use std::time::{Duration, Instant};

use groupscope_fidelity::{Kind, OwnBroker, is_full, pick_named, side_by_side};
use groupscope_testkit::Client;

use host::Library;
use relay::Relay;
use story::{Cast, Group, PARTITIONS};

/// Long enough for a loaded machine. Only a failing test waits this long.
const PATIENCE: Duration = Duration::from_secs(120);

const GROUPS: [Group; 4] = [
    Group { library: Library::Java, is_kip848: false },
    Group { library: Library::Java, is_kip848: true },
    Group { library: Library::Librdkafka, is_kip848: false },
    Group { library: Library::Librdkafka, is_kip848: true },
];

/// The log is at INFO, and laid out as Kafka's own configuration has it, less the logger's name.
const SETTINGS: [&str; 13] = [
    "org.slf4j.simpleLogger.defaultLogLevel=info",
    "org.slf4j.simpleLogger.showDateTime=true",
    "org.slf4j.simpleLogger.dateTimeFormat=[yyyy-MM-dd HH:mm:ss,SSS]",
    "org.slf4j.simpleLogger.showThreadName=false",
    "org.slf4j.simpleLogger.showLogName=false",
    "num.partitions=12",
    "group.initial.rebalance.delay.ms=0",
    "group.min.session.timeout.ms=1",
    "group.consumer.assignment.interval.ms=0",
    "group.consumer.min.heartbeat.interval.ms=300",
    "group.consumer.heartbeat.interval.ms=300",
    "group.consumer.min.session.timeout.ms=6000",
    "group.consumer.session.timeout.ms=6000",
];

#[derive(Debug, Clone, Copy, PartialEq)]
enum Recorder {
    Tcpdump,
    Relay,
}

#[test]
fn explain_names_what_was_done_to_real_groups() {
    let groups = pick_named(Kind::Incident, GROUPS.to_vec(), Group::title, |_| true);
    if groups.is_empty() {
        return;
    }
    let recorders: &[_] = match tcpdump::refusal() {
        Some(refusal) => {
            println!("A relay records the traffic, as tcpdump may not capture: {refusal}");
            &[Recorder::Relay]
        }
        None if is_full() => &[Recorder::Tcpdump, Recorder::Relay],
        None => &[Recorder::Tcpdump],
    };
    for &recorder in recorders {
        let name = format!("incident-{recorder:?}").to_lowercase();
        let dir = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
        println!("The recording is in {}", dir.display());
        record(&groups, recorder, &dir);
        let faults: Vec<_> = groups.iter().flat_map(|it| verdict::faults(*it, &dir)).collect();
        assert!(faults.is_empty(), "{}", faults.join("\n"));
    }
}

/// Leaves `capture.pcap`, `broker.log` and the consumers' logs in `dir`.
fn record(groups: &[Group], recorder: Recorder, dir: &Path) {
    fs::create_dir_all(dir).unwrap();
    let casts: Vec<_> = groups.iter().map(|group| Cast::launch(*group, dir)).collect();
    let relay = (recorder == Recorder::Relay).then(|| Relay::start(dir));
    let detour = relay.as_ref().map(Relay::broker_setting);
    let settings: Vec<_> = SETTINGS.into_iter().chain(detour.as_deref()).collect();
    let mut broker = OwnBroker::start(dir.to_str().unwrap(), &settings).unwrap();
    let mut admin = Client::connect(&broker.address, "admin").unwrap();
    wait_until("the topics are there", || {
        let topics = groups.iter().map(|group| admin.describe_topic(&group.id(), true));
        let led = topics.flat_map(|topic| topic.partitions).filter(|it| it.leader_id >= 0);
        led.count() == groups.len() * PARTITIONS
    });
    // A topic that reached the coordinator after its first member would be one more epoch.
    broker.command("await", "metadata").unwrap();
    let play = || drop(side_by_side(casts.len(), &casts, |_, cast| cast.play(&broker.address)));
    let capture = match relay {
        Some(relay) => relay.record(play),
        None => tcpdump::record(&broker.address, play),
    };
    // The survivors outlive the recording, so that their end is not in it.
    fs::write(dir.join("capture.pcap"), capture).unwrap();
    fs::copy(&broker.log, dir.join("broker.log")).unwrap();
    drop(casts);
}

#[track_caller]
fn wait_until(what: &str, mut is_done: impl FnMut() -> bool) {
    let deadline = Instant::now() + PATIENCE;
    while !is_done() {
        assert!(Instant::now() < deadline, "gave up waiting until {what}");
        thread::sleep(Duration::from_millis(50));
    }
}
