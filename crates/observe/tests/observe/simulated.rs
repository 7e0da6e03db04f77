//! The simulator knows what each consumer did and why. The recorder must work it out from frames.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use groupscope_events::Partitions;
use groupscope_observe::Limits;
use groupscope_sim::{Scenario, Simulation};
use groupscope_trace::file::Saved;
use groupscope_trace::{
    Analysis, Cause, GroupId, Happening, Message, Rebalance, Snapshot, Step, Trace, narrate,
};
use groupscope_wire::ApiKey;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use crate::replay::{EPOCH_MS, Replay};

#[test]
fn every_scenario_is_recorded_as_it_was_simulated() {
    let mut causes = BTreeSet::new();
    for (name, trace) in scenarios() {
        for shared_client_id in [None, Some("rdkafka")] {
            println!("{name}, with the client id {shared_client_id:?}");
            causes
                .extend(compare(&trace, shared_client_id).iter().map(|cause| format!("{cause:?}")));
        }
    }
    let expected = [
        "CooperativeSecondRound",
        "MemberJoined",
        "MemberLeft",
        "PartitionsChanged",
        "PollIntervalExceeded",
        "SessionExpired",
        "SubscriptionChanged",
    ];
    assert!(expected.iter().all(|cause| causes.contains(*cause)), "{causes:?}");
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(4), failure_persistence: None, cases: cases(), ..Config::default() })]

    #[test]
    fn random_stories_are_recorded_as_they_were_simulated(text in stories(Just(0)), is_shared: bool) {
        compare(&simulate(&text), is_shared.then_some("rdkafka"));
    }

    #[test]
    fn so_are_those_with_kip_848_consumers(text in stories(prop_oneof![Just(u16::MAX), any::<u16>()]), is_shared: bool) {
        compare(&simulate(&text), is_shared.then_some("rdkafka"));
    }
}

#[test]
fn a_second_round_keeps_its_cause_across_a_coordinator_move() {
    let text = "version = 1\nduration = '15s'\nevents = [\n\
        { at = '0ms', start = 'c2', client = 'librdkafka', group.instance.id = 'c2' },\n\
        { at = '3235ms', start = 'c3' }, { at = '6022ms', move_coordinator = 2 },\n\
        { at = '6044ms', start = 'c0', client = 'librdkafka' }]\n\
        [topics]\norders = 6\n[consumer]\npartition.assignment.strategy = 'cooperative-sticky'";
    assert_eq!(compare(&simulate(text), None)[2], Cause::CooperativeSecondRound);
}

#[test]
fn a_members_handshake_comes_before_its_join() {
    let trace = example("two-consumers");
    let observed = Replay::new(&trace, Limits::default()).play_all().saved().unwrap();
    let requests = |trace: &Trace, name: &str, zero_ms: u64| -> Vec<(u64, ApiKey)> {
        let sent =
            trace.steps.iter().filter_map(|step| Some((step.at_ms + zero_ms, step.message()?)));
        let own = sent.filter(|(_, it)| it.request.is_none() && trace.name(it.client) == name);
        own.map(|(at_ms, it)| (at_ms, it.api)).collect()
    };
    for name in ["a", "b"] {
        let seen = requests(&observed.trace, name, observed.began_unix_ms.unwrap());
        assert_eq!(seen, requests(&trace, name, EPOCH_MS));
        assert_eq!(seen[0].1, ApiKey::API_VERSIONS);
    }
}

#[test]
fn each_rebalance_is_reported_in_a_line() {
    let texts = |name| -> Vec<String> {
        let trace = example(name);
        let reports = Replay::new(&trace, Limits::default()).play_all().reports;
        reports.into_iter().map(|it| format!("{}: {}", it.generation, it.text)).collect()
    };
    assert_eq!(
        texts("slow-consumer"),
        [
            "1: 2 members (a and b) settled on range in 6 s. The rebalance began because a joined.",
            "2: 2 members (a and c) settled on range in 16 s. The rebalance began because c joined. It waited for b.",
            "3: 3 members (a, b and c) settled on range in 2 s. The rebalance began because b joined. It waited for c.",
        ]
    );
}

#[test]
fn narration_claims_nothing_about_the_inside_of_a_real_client() {
    const INSIDES: [&str; 7] =
        ["poll()", "application", "process", "callback", "thread", "starts reading", "will use"];
    let (mut simulated, mut observed) = (String::new(), String::new());
    for (_, trace) in scenarios() {
        simulated += &story(&trace);
        observed +=
            &story(&Replay::new(&trace, Limits::default()).play_all().saved().unwrap().trace);
    }
    for words in INSIDES {
        assert!(simulated.contains(words), "{words}");
        assert_eq!(observed.lines().find(|line| line.contains(words)), None);
    }
}

/// Returns the causes that both sides agree on.
fn compare(simulated: &Trace, shared_client_id: Option<&str>) -> Vec<Cause> {
    let mut replay = Replay::new(simulated, Limits::default());
    replay.shared_client_id = shared_client_id;
    let replay = replay.play_all();
    let truth = Analysis::new(simulated, GroupId(0));
    let Some(saved) = replay.saved() else {
        assert_eq!(truth.latest().state, None);
        return Vec::new();
    };
    assert_eq!(Saved::read(&saved.write()).as_ref(), Ok(&saved));
    let (observed, zero_ms) = (&saved.trace, saved.began_unix_ms.unwrap() - EPOCH_MS);
    let seen = Analysis::new(observed, GroupId(0));
    let names: BTreeSet<_> = observed.clients.iter().map(|client| &client.name).collect();
    assert_eq!(names.len(), observed.clients.len());

    let facts =
        |all: &[Rebalance], zero_ms| all.iter().map(|it| outline(it, zero_ms)).collect::<Vec<_>>();
    assert_eq!(facts(seen.rebalances(), zero_ms), facts(truth.rebalances(), 0));
    let mut agreed = Vec::new();
    for (real, inferred) in truth.rebalances().iter().zip(seen.rebalances()) {
        let (real, inferred) = (real.start.as_ref().unwrap(), inferred.start.as_ref().unwrap());
        if real.cause == inferred.cause {
            agreed.push(real.cause);
            continue;
        }
        // A member that joins again after a move reports no new reason, but its frames show one.
        if (real.cause, inferred.cause) == (Cause::MemberRejoined, Cause::SubscriptionChanged) {
            assert!(has_resubscribed(simulated, real.step), "at {}", real.at_ms);
            continue;
        }
        // Where the frame gives no reason, the recorder may say only what it saw.
        let plainer = match real.cause {
            Cause::PollIntervalExceeded => Cause::MemberLeft,
            Cause::PartitionsChanged | Cause::SubscriptionChanged | Cause::AssignmentRefused => {
                Cause::MemberRejoined
            }
            other => other,
        };
        assert_eq!(inferred.cause, plainer, "at {}", real.at_ms);
        assert!(!gives_reason(&simulated.steps[real.step], real.cause), "at {}", real.at_ms);
    }
    for &step in truth.settled_steps() {
        let at_ms = simulated.steps[step].at_ms;
        let real = truth.before(simulated, step + 1);
        // The last reply was sent a millisecond before it arrived.
        let inferred = seen.before(observed, observed.step_at(at_ms - 1 - zero_ms) + 1);
        for member in real.members.iter().filter(|member| is_reading(&real, &member.id)) {
            assert_eq!(
                owned(&inferred, &member.id),
                owned(&real, &member.id),
                "{} at {at_ms}",
                member.id
            );
        }
    }
    let completed =
        truth.rebalances().iter().filter(|it| it.completed_ms.is_some() && !it.members.is_empty());
    let reported = replay.reports.iter().filter(|it| it.text.contains("settled on"));
    assert!(reported.map(|it| it.generation).eq(completed.map(|it| it.generation)));
    agreed
}

fn outline(it: &Rebalance, zero_ms: u64) -> impl PartialEq + std::fmt::Debug + use<> {
    let start = it.start.as_ref().map(|start| (start.at_ms + zero_ms, start.trigger.clone()));
    let times = (it.joined_ms + zero_ms, it.completed_ms.map(|at_ms| at_ms + zero_ms));
    let times = (times, it.overtaken_ms.map(|at_ms| at_ms + zero_ms));
    (it.generation, it.protocol.clone(), start, times, it.waited_for.clone(), it.members.clone())
}

/// Whether the sender of this JoinGroup was given new topics after it last asked for its share.
fn has_resubscribed(trace: &Trace, join: usize) -> bool {
    let earlier = trace.steps[..join].iter().rev();
    let own = earlier.filter(|step| step.client() == trace.steps[join].client());
    let is_sync = |it: &Message| it.api == ApiKey::SYNC_GROUP && it.request.is_none();
    own.take_while(|step| !step.message().is_some_and(is_sync))
        .any(|step| matches!(step.happening(), Some(Happening::Subscribed { .. })))
}

fn gives_reason(step: &Step, cause: Cause) -> bool {
    let words = match cause {
        Cause::PollIntervalExceeded => "poll timeout",
        Cause::PartitionsChanged => "metadata has changed",
        Cause::AssignmentRefused => "does not match the current subscription",
        _ => "subscription has changed",
    };
    String::from_utf8_lossy(step.message().unwrap().bytes.as_ref().unwrap()).contains(words)
}

fn is_reading(now: &Snapshot, member_id: &str) -> bool {
    !now.is_superseded(member_id) && now.consumers[&now.client_of(member_id).unwrap()].is_reading()
}

fn owned(now: &Snapshot, member_id: &str) -> Partitions {
    now.consumers[&now.client_of(member_id).unwrap()].owned.clone()
}

/// One line for each step.
pub(crate) fn story(trace: &Trace) -> String {
    let mut now = Snapshot::default();
    let told = (0..trace.steps.len()).map(|index| narrate(trace, index, &mut now));
    told.map(|it| format!("{}: {}\n", it.title, it.paragraph())).collect()
}

fn scenario_paths() -> impl Iterator<Item = PathBuf> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let folders =
        ["static/examples", "tests/scenarios"].map(|it| root.join(it).read_dir().unwrap());
    let paths = folders.into_iter().flatten().map(|entry| entry.unwrap().path());
    let paths = paths.filter(|path| path.extension().is_some_and(|it| it == "toml"));
    // One is too long to compare at every step, and one too short to trim. In the third, KafkaJS drops
    // partitions that it was dealt, which no frame shows.
    let unfit = ["deploy.toml", "kip-848-refused.toml", "one-group-different-topics.toml"];
    let paths = paths.filter(move |path| !unfit.iter().any(|name| path.ends_with(name)));
    paths.chain([root.join("crates/observe/tests/observe/migration.toml")])
}

pub(crate) fn scenarios() -> Vec<(String, Trace)> {
    let run = |path: &Path| simulate(&std::fs::read_to_string(path).unwrap());
    scenario_paths()
        .map(|path| (path.file_stem().unwrap().to_string_lossy().into_owned(), run(&path)))
        .collect()
}

pub(crate) fn example(name: &str) -> Trace {
    let path = scenario_paths().find(|path| path.file_stem().is_some_and(|it| it == name));
    simulate(&std::fs::read_to_string(path.unwrap()).unwrap())
}

pub(crate) fn simulate(text: &str) -> Trace {
    Simulation::run(Scenario::parse(text).unwrap()).unwrap().trace().clone()
}

fn cases() -> u32 {
    std::env::var("PROPTEST_CASES").map_or(48, |cases| cases.parse().unwrap())
}

/// Four consumers of either library, some static, to which anything may happen. Each bit of
/// `protocols` says whether the start at that position speaks KIP-848.
pub(crate) fn stories(protocols: impl Strategy<Value = u16>) -> impl Strategy<Value = String> {
    let strategy = prop::sample::select(&["range", "cooperative-sticky"]);
    let events = prop::collection::vec((0..4usize, 0..7usize, 1..9000u64), 2..12);
    (strategy, any::<u8>(), protocols, events).prop_map(|(strategy, traits, protocols, events)| {
        let mut text = String::from(
            "version = 1\nduration = '150s'\n[topics]\norders = 6\naudit = 2\n[broker]\n\
             group.consumer.min.session.timeout.ms = 10000\ngroup.consumer.session.timeout.ms = 12000\n\
             [consumer]\ntopics = ['orders']\nmax.poll.interval.ms = 15000\n\
             metadata.max.age.ms = 20000\ntopic.metadata.refresh.interval.ms = 20000\n"
        );
        let (mut at_ms, mut is_running) = (0, [false; 4]);
        for (position, (who, verb, gap_ms)) in events.into_iter().enumerate() {
            let name = format!("c{who}");
            let library = ["java", "librdkafka"][usize::from(traits >> who & 1)];
            let instance = ["", &name][usize::from(traits >> (who + 4) & 1)];
            // Only one that never switches has settings that KIP-848 would refuse.
            let protocol = match protocols >> position & 1 {
                _ if protocols == 0 || who == 3 && protocols != u16::MAX => {
                    format!("partition.assignment.strategy = '{strategy}'\nsession.timeout.ms = 10000")
                }
                0 => "group.protocol = 'classic'\nmax.poll.interval.ms = 45000".to_owned(),
                _ => "group.protocol = 'consumer'\nmax.poll.interval.ms = 15000".to_owned(),
            };
            let action = match verb {
                _ if !is_running[who] => {
                    format!("start = '{name}'\nclient = '{library}'\ngroup.instance.id = '{instance}'\n{protocol}")
                }
                0 => format!("stop = '{name}'"),
                1 => format!("kill = '{name}'"),
                2 => format!("stall = '{name}'\nfor = '{}ms'", 3 * gap_ms),
                3 => format!("disconnect = '{name}'\nfor = '{}ms'", 3 * gap_ms),
                4 => format!("subscribe = '{name}'\ntopics = ['orders', 'audit']"),
                5 => format!("move_coordinator = {}", gap_ms % 3 + 1),
                _ => format!("grow = 'orders'\npartitions = {}", 7 + position),
            };
            is_running[who] = !is_running[who] || verb > 1;
            text += &format!("[[events]]\nat = '{at_ms}ms'\n{action}\n");
            at_ms += gap_ms;
        }
        text
    })
}
