use groupscope_explain::{Incident, rehearse};
use groupscope_sim::{Action, Scenario};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::*;

/// A JVM takes this long from its start to its first JoinGroup, give or take.
const TOLERANCE_MS: u64 = 3500;

/// An event, and its times.
type Timed = (String, Vec<u64>);

fn scenario(incident: &Incident) -> String {
    rehearse(incident, GROUP).unwrap().scenario
}

/// Each event's verb and consumer, numbered by first start, with the moments that it spans. With
/// `by_effect`, a kill or a stall is dated by the end of its timeout.
fn events(text: &str, by_effect: bool) -> Vec<Timed> {
    let scenario = Scenario::parse(text).unwrap();
    let shared_ms =
        text.lines().find_map(|it| it.strip_prefix("\"group.consumer.session.timeout.ms\" = "));
    let mut started = Vec::new();
    let mut events = Vec::new();
    for event in scenario.events() {
        let name = event.action.consumer().unwrap();
        started.extend(event.action.starts());
        let number = started.iter().position(|it| it.0 == name).unwrap();
        let ms = |key: &str| started[number].1.get(key).map_or(45_000, |it| it.parse().unwrap());
        let after = |ms| event.at_ms + if by_effect { ms } else { 0 };
        let times = match event.action {
            Action::Kill { .. } => {
                vec![after(shared_ms.map_or(ms("session.timeout.ms"), |it| it.parse().unwrap()))]
            }
            Action::Stall { for_ms, .. } => {
                vec![after(ms("max.poll.interval.ms")), event.at_ms + for_ms]
            }
            _ => vec![event.at_ms],
        };
        events.push((format!("{} {number}", event.action.verb().key()), times));
    }
    events.sort_by_key(|it| it.1[0]);
    events
}

#[track_caller]
fn assert_matches_the_recording(run: &str, files: &[&str], by_effect: bool) -> String {
    let incident = recorded(run, files);
    let text = scenario(&incident);
    let real = String::from_utf8(fixture(&format!("recorded/{run}/scenario.toml"))).unwrap();
    let (ours, theirs) = (events(&text, by_effect), events(&real, by_effect));
    let is_close = |(a, b): (&Timed, &Timed)| {
        a.0 == b.0 && a.1.iter().zip(&b.1).all(|(a, b)| a.abs_diff(*b) <= TOLERANCE_MS)
    };
    let is_alike = ours.len() == theirs.len() && ours.iter().zip(&theirs).all(is_close);
    assert!(is_alike, "{run} {files:?}\n{ours:?}\n{theirs:?}\n{text}");
    let [ours, theirs] = [&text, &real].map(|it| Scenario::parse(it).unwrap());
    assert_eq!((ours.group(), ours.topics()), (theirs.group(), theirs.topics()));
    assert_eq!(ours.warnings(), []);

    let mut expected = causes(&incident.trace);
    if run == "java-kip848" && !files.contains(&"client-d.log") {
        // The leave gives no reason. The rehearsal goes by the member's return, and says so.
        assert!(text.contains("came back under the same id"));
        let leave = expected.len() - 2;
        assert_eq!(expected[leave], Cause::MemberLeft);
        expected[leave] = Cause::PollIntervalExceeded;
    }
    assert_eq!(causes(&simulate(&text)), expected, "{run} {files:?}\n{text}");
    text
}

#[test]
fn a_capture_gives_back_the_scenario_that_was_played() {
    for run in RUNS {
        let text = assert_matches_the_recording(run, &["capture.pcap"], false);
        assert!(text.contains("\"max.poll.interval.ms\" = 15000"), "{text}");
        assert!(text.contains("session.timeout.ms\" = 10000"), "{text}");
        assert_eq!(text.contains("\"cooperative-sticky\""), run == "java-cooperative");
    }
}

#[test]
fn a_brokers_log_with_tables_gives_its_events_though_not_its_timeouts() {
    for run in RUNS {
        let text =
            assert_matches_the_recording(run, &[&["broker.log"], &TABLES[..]].concat(), true);
        assert!(text.contains("max.poll.interval.ms is not shown"), "{text}");
    }
}

#[test]
fn clients_logs_settle_what_a_leave_was() {
    for run in RUNS {
        for first in ["broker.log", "capture.pcap"] {
            assert_matches_the_recording(
                run,
                &[&[first], &CLIENT_LOGS[..], &TABLES[..]].concat(),
                true,
            );
        }
    }
}

#[test]
fn any_one_recorded_file_makes_a_scenario_that_runs() {
    for run in RUNS {
        for file in CLIENT_LOGS.iter().chain(&TABLES).chain(&["broker.log"]) {
            assert!(
                !causes(&simulate(&scenario(&recorded(run, &[file])))).is_empty(),
                "{run} {file}"
            );
        }
    }
}

#[test]
fn a_table_alone_settles_as_the_real_group_did() {
    let incident = recorded("java-eager", &TABLES);
    let rehearsal = rehearse(&incident, GROUP).unwrap();
    let assignment = summary(&simulate(&rehearsal.scenario), GROUP).assignment;
    assert_eq!(assignment, summary(&incident.trace, GROUP).assignment);
    let comments: Vec<_> = rehearsal.scenario.split_whitespace().filter(|it| *it != "#").collect();
    for word in ["subscription", "assignor", "library", "session.timeout.ms", "highest partition"] {
        let assumption = rehearsal.assumptions.iter().find(|it| it.contains(word)).expect(word);
        assert!(comments.join(" ").contains(assumption));
    }
}

#[test]
fn a_log_that_starts_midway_and_falls_silent_for_days_stays_short() {
    let log = String::from_utf8(fixture("recorded/java-eager/broker.log")).unwrap();
    let from = log[..log.find("Created a new member id c-").unwrap()].rfind('\n').unwrap() + 1;
    let late = log[..log.find("Created a new member id d-").unwrap()].rfind('\n').unwrap();
    let incident =
        pasted(log[from..late].to_owned() + &log[late..].replace("2026-12-25", "2026-12-29"));
    let text = scenario(&incident);
    assert!(
        text.contains("there from the start") && text.contains("Quiet stretches are cut"),
        "{text}"
    );
    let trace = simulate(&text);
    assert!(trace.end_ms < 600_000);
    assert_eq!(causes(&trace)[1..], causes(&incident.trace), "{text}");
}

#[test]
fn a_capture_shows_subscriptions_growth_and_a_static_restart() {
    for protocol in ["classic", "consumer"] {
        let trace = simulate(&format!(
            r#"version = 1
            duration = "3m"
            topics = {{ t = 2, u = 2 }}
            consumer = {{ topics = ["t"], "metadata.max.age.ms" = 5000, "group.protocol" = "{protocol}" }}
            events = [
              {{ at = "0s", start = "a" }},
              {{ at = "10s", start = "s", "group.instance.id" = "s", client = "librdkafka" }},
              {{ at = "30s", subscribe = "a", topics = ["t", "u"] }},
              {{ at = "60s", grow = "t", partitions = 5 }},
              {{ at = "90s", stop = "s" }}, {{ at = "95s", start = "s" }},
              {{ at = "110s", kill = "a" }}, {{ at = "112s", start = "a" }},
            ]"#
        ));
        let text = scenario(&captured(&trace));
        let again = simulate(&text);
        assert_eq!(causes(&again), causes(&trace), "{text}");
        let wanted = [
            "subscribe = \"a\"",
            "partitions = 5",
            "stop = \"s\"",
            "kill = \"a\"",
            "\"librdkafka\"",
        ];
        assert!(wanted.iter().all(|it| text.contains(it)), "{text}");
    }
}

#[test]
fn what_cannot_be_rehearsed_says_why() {
    let header =
        "GROUP TOPIC PARTITION CURRENT-OFFSET LOG-END-OFFSET LAG CONSUMER-ID HOST CLIENT-ID\n";
    let table = |count: usize, row: &dyn Fn(usize) -> String| {
        let rows: String = (0..count).map(row).collect();
        rehearse(&pasted(format!("{header}{rows}")), GROUP).unwrap_err().cause
    };
    assert!(table(1, &|_| "g t 0 1 1 0 - - -".into()).contains("no member"));
    assert!(
        table(2001, &|it| format!("g t {it} 1 1 0 m{it} /1.1.1.1 c{it}\n"))
            .contains("2001 consumers")
    );
    assert!(table(1001, &|it| format!("g t{it} 0 1 1 0 m /1.1.1.1 c\n")).contains("1001 topics"));
    assert!(
        table(2, &|it| format!("g t{it} 60000 1 1 0 m /1.1.1.1 c\n")).contains("120002 partitions")
    );
    assert!(rehearse(&Incident::default(), GROUP).is_err());
}

/// Four consumers, each started, and then treated in one way after another.
fn random_scenario() -> impl Strategy<Value = String> {
    let kinds = [
        "client = \"java\"",
        "client = \"java\"\n\"partition.assignment.strategy\" = \"cooperative-sticky\"",
        "client = \"java\"\n\"group.protocol\" = \"consumer\"\n\"max.poll.interval.ms\" = 9000",
        "client = \"java\"\n\"group.instance.id\" = \"{name}\"\n\"max.poll.interval.ms\" = 9000",
        "client = \"librdkafka\"\n\"session.timeout.ms\" = 7000\n\"max.poll.interval.ms\" = 8000",
        "client = \"librdkafka\"\n\"group.protocol\" = \"consumer\"\npattern = \"t.*\"",
        "client = \"sarama\"",
        "client = \"kafkajs\"",
        "client = \"franz-go\"",
        "client = \"franz-go\"\n\"group.protocol\" = \"consumer\"",
    ];
    let deeds = prop::collection::vec((0..4usize, 0..6usize, 0..30_000u64), 1..12);
    (prop::sample::select(kinds.to_vec()), prop::sample::select(kinds.to_vec()), deeds).prop_map(
        |(first, second, deeds)| {
            let mut text = "version = 1\n[topics]\nt = 3\nu = 2\n".to_owned();
            let (mut at_ms, mut is_running, mut count) = (0, [false; 4], 3);
            for (who, what, gap_ms) in deeds {
                at_ms += gap_ms;
                let name = ["a", "b", "c", "d"][who];
                let event = match what {
                    _ if !is_running[who] => {
                        format!("start = \"{name}\"\n{}", if who < 3 { first } else { second })
                    }
                    0 => format!("stop = \"{name}\""),
                    1 => format!("kill = \"{name}\""),
                    2 => format!("stall = \"{name}\"\nfor = \"12s\""),
                    3 => format!("disconnect = \"{name}\"\nfor = \"50s\""),
                    4 => format!("subscribe = \"{name}\"\ntopics = [\"u\"]"),
                    _ => {
                        count += 1;
                        format!("grow = \"t\"\npartitions = {count}")
                    }
                };
                is_running[who] = !is_running[who] || what > 1;
                text += &format!("[[events]]\nat = \"{at_ms}ms\"\n{event}\n");
            }
            text
        },
    )
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(7), failure_persistence: None, max_shrink_iters: 60,
        ..ProptestConfig::with_cases(std::env::var("PROPTEST_CASES").map_or(24, |it| it.parse().unwrap()))
    })]

    #[test]
    fn a_run_or_any_part_of_its_capture_is_rehearsed(text in random_scenario(), skipped in 0..100usize) {
        let run = Scenario::parse(&text).and_then(Simulation::run);
        prop_assume!(run.is_ok());
        let mut trace = run.unwrap().trace().clone();
        let again = scenario(&played(&trace));
        // Member ids and jitter follow from names, so only the start's time differs.
        prop_assert_eq!(causes(&simulate(&again)), causes(&trace), "{}", again);
        simulate(&scenario(&captured(&trace)));

        let skipped = trace.steps.len() * skipped / 200;
        for step in &mut trace.steps[..skipped] {
            if let groupscope_trace::Stimulus::Message(message) = &mut step.stimulus {
                message.bytes = None;
            }
        }
        let capture = pcapng(&trace, None).ok().and_then(|bytes| {
            let mut intake = Intake::new("cut", None, Default::default()).ok()?;
            intake.feed(&bytes).ok()?;
            explain(&[intake.finish().ok()?]).ok()
        });
        match capture.map(|it| rehearse(&it, GROUP)) {
            Some(Ok(rehearsal)) => drop(simulate(&rehearsal.scenario)),
            Some(Err(error)) => prop_assert!(error.cause.contains(" no "), "{}", error),
            None => {}
        }
    }

    #[test]
    fn any_names_are_quoted_or_made_legal(
        names in prop::collection::vec("[a\"'\\\\#.= {}é\u{a0}\u{202e}\u{1b}😀`$-]{0,5}|a{260}|\\{name\\}", 6),
    ) {
        let mut incident = recorded("java-eager", &TABLES);
        let layout = &mut incident.layouts[0].1;
        (layout.members[0].client_id, layout.members[1].instance_id) =
            (Some(names[0].clone()), Some(names[1].clone()));
        incident.trace.groups[0].clone_from(&names[2]);
        incident.layouts.iter_mut().for_each(|it| it.1.group = Some(names[2].clone()));
        let saved = incident.trace_file().unwrap();
        let json = |name: &str| serde_json::to_string(name).unwrap();
        let saved = saved.replace("\"orders\"", &json(&names[4])).replace("\"payments\"", &json(&names[5]));
        incident.trace = groupscope_trace::file::Saved::read(&saved).unwrap().trace;
        incident.trace.clients.iter_mut().for_each(|it| it.name.clone_from(&names[3]));
        let text = scenario(&incident);
        let is_unsafe = |it: char| it.is_control() && it != '\n' || it == '\u{202e}';
        prop_assert!(!text.contains(is_unsafe));
        prop_assert_eq!(summary(&simulate(&text), GROUP).assignment.len(), 2, "{}", text);
    }
}

#[test]
fn a_classic_groups_range_is_not_a_kip_848_members_wish() {
    let trace = simulate(
        r#"version = 1
        duration = "150s"
        topics = { t = 3 }
        events = [
          { at = "0s", start = "a" },
          { at = "16s", start = "d", client = "librdkafka", "group.protocol" = "consumer", pattern = "t.*" },
          { at = "21s", kill = "d" },
        ]"#,
    );
    let text = scenario(&played(&trace));
    assert!(!text.contains("group.remote.assignor"), "{text}");
}
