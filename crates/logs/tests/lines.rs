//! Log lines, in each wording, envelope, time stamp and order.

use std::fmt::Write;

use groupscope_events::Partitions;
use groupscope_logs::{Clock, Entry, Fact, MAX_BYTES, MAX_LINES, read};
use proptest::prelude::*;
use serde_json::json;

const STABILIZED: &str = "INFO [GroupCoordinator 1]: Stabilized group g generation 7";
/// From `date -u -d 2026-12-25T09:14:52.508Z +%s%3N`.
const MOMENT_MS: i64 = 1_798_190_092_508;
const DAY_MS: i64 = 86_400_000;

fn fixture(name: &str) -> String {
    std::fs::read_to_string(format!("{}/../../tests/fixtures/{name}", env!("CARGO_MANIFEST_DIR")))
        .unwrap()
}

fn list(partitions: &Partitions) -> String {
    partitions.iter().map(|(topic, numbers)| format!("{topic}{numbers:?}")).collect()
}

/// What an entry says, as `wordings.txt` writes it.
fn gist(it: &Entry) -> String {
    let shares = it.shares.iter().map(|(member, share)| format!("{member}:{}", list(share)));
    let fields = [
        ("member", it.member.clone()),
        ("other", it.other.clone()),
        ("instance", it.instance.clone()),
        ("generation", it.generation.map(|it| it.to_string())),
        ("count", it.count.map(|it| it.to_string())),
        ("protocol", it.protocol.clone()),
        ("trigger", it.trigger.map(|it| format!("{it:?}"))),
        ("quoted", it.quoted.map(|it| format!("{it:?}"))),
        ("error", it.error.map(|it| it.to_string())),
        ("names", Some(it.names.join(",")).filter(|it| !it.is_empty())),
        ("partitions", it.partitions.as_ref().map(list)),
        ("shares", Some(shares.collect::<Vec<_>>().join(";")).filter(|it| !it.is_empty())),
    ];
    let mut gist = format!("{:?} {}", it.fact, it.group.as_deref().unwrap_or("-"));
    for (name, value) in fields {
        value.iter().for_each(|value| write!(gist, " {name}={value}").unwrap());
    }
    gist
}

fn story(text: &str) -> Vec<String> {
    let tell =
        |it: &Entry| format!("{} {:?} {:?}", gist(it), it.stamp.map(|it| it.ms), it.settings);
    read(text).entries.iter().map(tell).collect()
}

fn each_line(text: &str, mut wrap: impl FnMut(usize, &str) -> String) -> String {
    text.lines().enumerate().map(|(at, line)| wrap(at + 1, line) + "\n").collect()
}

#[test]
fn each_wording_says_what_it_should() {
    let mut wrong = Vec::new();
    for line in fixture("logs/wordings.txt").lines().filter(|it| !it.starts_with('#')) {
        let (line, expected) = line.split_once(" => ").unwrap();
        let found = read(line).entries.first().map_or("nothing".to_owned(), gist);
        if found != expected {
            wrong.push(format!("{line}\n  gave {found}\n  not  {expected}"));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn envelopes_change_nothing_however_they_are_stacked() {
    // The collector's clock is close to the writer's, as it is in life.
    const AT: &str = "2026-12-25T09:15:00.123456789Z";
    type Wrap = fn(usize, &str) -> String;
    let envelopes: [(&str, Wrap); 17] = [
        ("compose", |_, it| format!("kafka-1  | {it}")),
        ("docker -t", |_, it| format!("{AT} {it}")),
        ("kubectl", |_, it| format!("[pod/app-0/app] {it}")),
        ("cri", |_, it| format!("{AT} stdout F {it}")),
        ("syslog", |_, it| format!("Dec 25 09:15:00 host app[12]: {it}")),
        ("journald", |_, it| format!("2026-12-25T10:15:00+0100 host app[12]: {it}")),
        ("rfc 5424", |_, it| format!("<14>1 {AT} host app 12 - - {it}")),
        ("json-file", |_, it| json!({"log": format!("{it}\n"), "time": AT}).to_string()),
        ("logstash", |_, it| json!({"@timestamp": AT, "message": it}).to_string()),
        ("ecs", |_, it| json!({"message": it, "host": {"name": "h"}}).to_string()),
        ("journald json", |_, it| json!({"MESSAGE": it, "_HOSTNAME": "h"}).to_string()),
        ("quote", |_, it| format!("> {it}")),
        ("bold", |_, it| format!("**{it}**")),
        ("grep -H", |_, it| format!("logs/server.log:{it}")),
        ("grep -Hn", |at, it| format!("logs/server.log.2026-12-25-09:{at}:{it}")),
        ("grep -n", |at, it| format!("{at}:{it}")),
        ("grep -C", |at, it| format!("logs/server.log-{at}-{it}")),
    ];
    let text = fixture("recorded/java-cooperative/client-b.log");
    let wanted = story(&text);
    assert!(wanted.len() > 20 && wanted[0].contains("cooperative-sticky"), "{wanted:?}");
    for (at, (name, wrap)) in envelopes.iter().enumerate() {
        let once = each_line(&text, wrap);
        assert_eq!(story(&format!("```log\n{once}```\n")), wanted, "{name}");
        for (outer, wrap) in [envelopes[0], envelopes[7], envelopes[11], envelopes[(at + 5) % 17]] {
            assert_eq!(story(&each_line(&once, wrap)), wanted, "{name} in {outer}");
        }
    }
}

#[test]
fn a_json_line_may_hold_a_whole_entry_and_a_runtime_may_split_a_line() {
    let dump = "ConsumerConfig values: \n\tgroup.id = g\n\tsasl.jaas.config = secret\n\tmax.poll.records = 5\n";
    let line = json!({"@timestamp": "2026-12-25T09:14:52.508Z", "message": dump});
    let entry = &read(&format!("\n{line}")).entries[0];
    assert_eq!((entry.line, entry.stamp.unwrap().ms), (2, MOMENT_MS));
    assert_eq!(format!("{:?}", entry.settings), r#"{"max.poll.records": "5"}"#);

    let (start, end) = STABILIZED.split_at(40);
    let split =
        format!("2026-12-25T09:14:52Z stdout P {start}\n2026-12-25T09:14:52Z stdout F {end}");
    assert_eq!(gist(&read(&split).entries[0]), "Stabilized g generation=7");
}

#[test]
fn the_usual_stamps_give_one_moment() {
    let (of_day, of_year) = (MOMENT_MS % DAY_MS, MOMENT_MS % DAY_MS + 358 * DAY_MS);
    for (stamp, ms, clock) in [
        ("[2026-12-25 09:14:52,508]", MOMENT_MS, Clock::NoZone),
        ("2026-12-25 09:14:52.508  INFO 1 --- [main]", MOMENT_MS, Clock::NoZone),
        ("2026-12-25T10:14:52.508+01:00  INFO 1 --- [app]", MOMENT_MS, Clock::Utc),
        ("2026-12-25T09:14:52.508", MOMENT_MS, Clock::NoZone),
        ("[main] 2026-12-25 03:44:52.508123 -0530", MOMENT_MS, Clock::Utc),
        ("time=2026-12-25T09:14:52.508Z", MOMENT_MS, Clock::Utc),
        ("2026/12/25 09:14:52", MOMENT_MS - 508, Clock::NoZone),
        ("25 Dec 2026 09:14:52,508", MOMENT_MS, Clock::NoZone),
        ("Dec 25, 2026 9:14:52 PM", MOMENT_MS - 508 + DAY_MS / 2, Clock::NoZone),
        ("Dec 25 09:14:52 host kafka:", of_year - 508, Clock::NoYear),
        ("Dec 25 09:14:52 host kafka: 09:14:52.508", of_year, Clock::NoYear),
        ("09:14:52.508 [main]", of_day, Clock::TimeOfDay),
        ("12:09:14:52.508 [main]", of_day, Clock::TimeOfDay),
        ("03/04/2026 09:14:52.508", of_day, Clock::TimeOfDay),
        ("%4|1798190092.508|", MOMENT_MS, Clock::Utc),
        ("2026-12-25T09:14:52.511Z [2026-12-25 18:14:52,508]", MOMENT_MS, Clock::Utc),
    ] {
        let found = read(&format!("{stamp} {STABILIZED}")).entries[0].stamp;
        assert_eq!(found.map(|it| (it.ms, it.clock)), Some((ms, clock)), "{stamp}");
    }
    assert_eq!(read(&format!("127.0.0.1:9092 {STABILIZED}")).entries[0].stamp, None);
}

#[test]
fn clocks_go_over_midnight_and_new_year() {
    for (before, after) in
        [("23:59:59", "00:00:01"), ("Dec 31 23:59:59 h k:", "Jan  1 00:00:01 h k:")]
    {
        let entries = read(&format!("{before} {STABILIZED}\n{after} {STABILIZED}8")).entries;
        assert_eq!(entries[1].stamp.unwrap().ms - entries[0].stamp.unwrap().ms, 2000, "{before}");
    }
}

#[test]
fn newest_first_and_repeated_lines_read_as_the_original() {
    for name in ["java-eager/broker.log", "java-kip848/client-b.log"] {
        let text = fixture(&format!("recorded/{name}"));
        let turned: Vec<&str> = text.lines().rev().collect();
        assert_eq!(story(&turned.join("\n")), story(&text), "{name} through tac");
        let marked = text.replace("\n[2026", "\n\0[2026");
        let entries: Vec<&str> = marked.split('\0').collect();
        let viewed: String = entries.iter().rev().copied().collect();
        assert_eq!(story(&viewed), story(&text), "{name} from a viewer");
        assert_eq!(story(&(text.clone() + &entries[5..].concat())), story(&text), "{name} twice");
    }
    let untimed = format!("{STABILIZED}9\n{STABILIZED}8");
    assert_eq!(read(&untimed).entries[0].generation, Some(78));
}

#[test]
fn librdkafka_lists_follow_their_own_handle() {
    let (a, b) = (fixture("logs/kafka-3.9/eager-a.log"), fixture("logs/kafka-3.9/eager-b.log"));
    let mut others = b.lines();
    let woven = each_line(&a, |_, line| format!("{line}\n{}", others.next().unwrap_or_default()));
    let of_a = |text: &str| -> Vec<String> {
        let is_a = |it: &&Entry| it.writer.name.as_deref() == Some("a#consumer-1");
        read(text).entries.iter().filter(is_a).map(gist).collect()
    };
    assert_eq!(of_a(&woven), of_a(&a));
    assert!(of_a(&a).contains(&"Holds - partitions=orders[0, 1]payments[0]".to_owned()));
}

#[test]
fn a_cut_list_is_a_problem_and_not_a_shorter_list() {
    let reading = read("\nAdding newly assigned partitions: [orders-0, orders-1");
    assert_eq!((reading.entries.len(), reading.problems[0].line), (0, 2));
    let cut = "SyncGroup response: Success\nList with 2 partition(s):\n orders [0]\nother things";
    let entry = &read(cut).entries[0];
    assert_eq!((entry.fact, &entry.partitions), (Fact::Holds, &None));
}

#[test]
fn text_over_a_limit_is_refused() {
    for text in ["\n".repeat(MAX_LINES + 1), "x".repeat(MAX_BYTES + 1)] {
        assert!(read(&text).problems[0].cause.contains("over the limit"));
    }
}

/// These would take hours if any step were quadratic in a line.
#[test]
fn long_repetitive_lines_are_read_at_once() {
    for piece in ["Member ", "> ", "a-1-", "{\"log\":", "1:", "topic=", "a(", "group: , "] {
        for start in ["", "Adding newly assigned partitions: ", "synced; group: g, assigned: "] {
            assert!(read(&format!("{start}{}", piece.repeat(30_000))).entries.len() <= 1);
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: proptest::test_runner::RngSeed::Fixed(7),
        ..ProptestConfig::default()
    })]

    #[test]
    fn damaged_lines_give_entries_on_real_lines(
        first in 0..100usize,
        cuts in prop::collection::vec((0..2000usize, 0..40usize, "[é€:|\\[\\]{}\"0-9 >T\n-]{0,4}"), 1..8),
    ) {
        let text = fixture("logs/wordings.txt");
        let lines: Vec<&str> = text.lines().skip(first).take(12).collect();
        let mut letters: Vec<char> = lines.join("\nDec 25 09:14:52 h a[1]: ").chars().collect();
        for (at, length, insert) in cuts {
            let at = at % (letters.len() + 1);
            letters.splice(at..(at + length).min(letters.len()), insert.chars());
        }
        let text: String = letters.into_iter().collect();
        for entry in read(&text).entries {
            prop_assert!((1..=text.lines().count()).contains(&entry.line));
        }
    }
}
