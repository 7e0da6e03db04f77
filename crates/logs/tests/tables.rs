//! Tables as the real tools printed them, and as people then mangle them.

use groupscope_logs::{GroupLayout, Reading, read};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

const GO: &str = "app@box (github.com/segmentio/kafka-go)";
const A: &str = "a-a8f1795d-dd71-4863-a13b-4f4b1e746b6c";
const B: &str = "b-2780c64f-c699-40c8-a0e8-17c57efdea98";
const OFFSETS: &str =
    "GROUP TOPIC PARTITION CURRENT-OFFSET LOG-END-OFFSET LAG CONSUMER-ID HOST CLIENT-ID";
const VERSIONS: [&str; 4] = ["2.2.2", "2.8.2", "3.8.1", "4.4.0"];

fn fixture(path: &str) -> String {
    let root = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/fixtures");
    std::fs::read_to_string(format!("{root}/{path}")).unwrap()
}

fn printed(version: &str) -> String {
    let missed = "Error: Consumer group 'next' does not exist.";
    fixture(&format!("tables/kafka-{version}.txt")).replace(missed, "")
}

/// What the command that ends with these options printed, without its prompt.
fn output(version: &str, options: &str) -> String {
    let text = printed(version);
    let mut outputs = text.split("$ kafka").filter_map(|it| it.split_once('\n'));
    outputs.find(|it| it.0.ends_with(options)).unwrap().1.to_owned()
}

fn group(reading: &Reading, name: &str) -> GroupLayout {
    let found: Vec<_> =
        reading.layouts.iter().filter(|it| it.group.as_deref() == Some(name)).collect();
    assert_eq!(found.len(), 1, "{:?} {:?}", reading.notes, reading.problems);
    found[0].clone()
}

/// Each member's client id and partitions.
fn shares(layout: &GroupLayout) -> Vec<String> {
    let shares = layout.members.iter().map(|it| {
        let held = it.assignment.as_ref().map_or("?".to_owned(), |it| format!("{it:?}"));
        format!("{} {}", it.client_id.as_deref().unwrap_or("?"), held.replace(['"', ' '], ""))
    });
    shares.collect()
}

/// What range gives these subscriptions.
fn shop() -> Vec<String> {
    vec![
        format!("{GO} {{orders:[0,1,2,3,4,5],payments:[0]}}"),
        "spare {payments:[1]}".into(),
        "spare2 {}".into(),
        "till {orders:[6,7,8,9,10,11]}".into(),
    ]
}

fn busy_shop() -> Vec<String> {
    shop().into_iter().filter(|it| !it.ends_with("{}")).collect()
}

fn each_line(text: &str, change: impl Fn(&str) -> String) -> String {
    text.lines().map(|line| change(line) + "\n").collect()
}

fn cells(line: &str) -> Vec<&str> {
    line.split("  ").map(str::trim).filter(|it| !it.is_empty()).collect()
}

fn problems(text: &str) -> Vec<String> {
    read(text).problems.iter().map(|it| format!("{}: {}", it.line, it.cause)).collect()
}

#[test]
fn every_version_reads_alike_however_it_is_spaced() {
    type Mangler = fn(&str) -> String;
    let manglers: [(&str, Mangler); 7] = [
        ("as printed", str::to_owned),
        ("collapsed", |it| it.split_whitespace().collect::<Vec<_>>().join(" ")),
        ("tabs", |it| cells(it).join("\t")),
        ("indented", |it| format!("    {it}")),
        ("double-spaced", |it| format!("{it}\n")),
        ("hosts of another width", |it| it.replace("127.0.0.1 ", "10.100.100.100 ")),
        ("behind compose", |it| format!("kafka-1  | {it}")),
    ];
    for version in VERSIONS {
        for (how, mangle) in manglers {
            let reading = read(&each_line(&printed(version), mangle));
            assert_eq!(reading.problems, [], "{version} {how}");
            assert_eq!(reading.notes, [""; 0], "{version} {how}");
            let layout = group(&reading, "shop");
            assert_eq!(shares(&layout), shop(), "{version} {how}");
            assert_eq!(format!("{:?}", layout.topics), r#"{"orders": 12, "payments": 2}"#);
            let summary = (layout.state.as_deref(), layout.assignor.as_deref(), layout.coordinator);
            assert_eq!(summary, (Some("Stable"), Some("range"), Some(1)), "{version} {how}");
            assert_eq!((layout.member_count, layout.is_partial), (Some(4), false));
            let instances: Vec<_> = layout.members.iter().flat_map(|it| &it.instance_id).collect();
            assert_eq!(instances, if version == "2.2.2" { vec![] } else { vec!["till-1"] });
            if version != "2.2.2" {
                let gone = group(&reading, "gone");
                assert_eq!((gone.state.as_deref(), gone.assignor), (Some("Empty"), None));
                assert!(gone.offsets.iter().all(|it| it.is_unowned && it.committed == Some(3)));
                assert_eq!(gone.offsets.len(), 2);
            }
        }
    }
}

#[test]
fn a_mixed_group_shows_its_epochs_and_who_is_upgraded() {
    let reading = read(&printed("4.4.0"));
    let next = group(&reading, "next");
    assert_eq!((next.is_kip848, group(&reading, "shop").is_kip848), (Some(true), Some(false)));
    assert_eq!(next.assignor.as_deref(), Some("uniform"));
    for member in &next.members {
        assert_eq!(member.is_upgraded, Some(member.client_id.as_deref() == Some("new")));
        assert_eq!((member.epoch, &member.target), (Some(3), &member.assignment));
    }
    assert_eq!((next.members.len(), next.group_epoch), (2, Some(3)));
}

#[test]
fn the_recorded_runs_tables_agree_with_each_other() {
    for run in ["java-eager", "java-cooperative", "java-kip848"] {
        let [offsets, members] = ["describe", "describe-members"]
            .map(|it| group(&read(&fixture(&format!("recorded/{run}/{it}.txt"))), "checkout"));
        assert_eq!(shares(&offsets), shares(&members));
        assert_eq!(format!("{:?}", members.topics), r#"{"orders": 6, "payments": 3}"#);
        assert_eq!((offsets.member_count, members.member_count), (None, Some(2)));
        assert_eq!((offsets.is_kip848, members.is_kip848), (None, Some(run == "java-kip848")));
        assert_eq!((offsets.state, offsets.assignor), (None, None));
    }
}

#[test]
fn sort_may_move_the_header_and_grep_may_drop_it() {
    let tables = [
        ("2.8.2", "--all-groups", busy_shop()),
        ("4.4.0", "--all-groups --verbose", busy_shop()),
        ("2.8.2", "--members --verbose", shop()),
        ("4.4.0", "--members --verbose", shop()),
    ];
    for (version, options, expected) in tables {
        let text = output(version, options);
        let mut lines: Vec<_> = text.lines().collect();
        lines.sort_unstable();
        let sorted = lines.join("\n");
        lines.reverse();
        let reversed = lines.join("\n");
        lines.retain(|it| it.starts_with("shop"));
        for (text, is_partial) in [(sorted, false), (reversed, false), (lines.join("\n"), true)] {
            let reading = read(&text);
            assert_eq!(reading.problems, [], "{text}");
            let layout = group(&reading, "shop");
            assert_eq!(shares(&layout), expected, "{text}");
            assert_eq!(layout.is_partial, is_partial, "{text}");
        }
    }
}

#[test]
fn a_filter_in_the_prompt_or_dots_leave_the_count_unknown() {
    let table = format!("CONSUMER-ID HOST CLIENT-ID #PARTITIONS\n{A} /10.0.0.1 a 1\n");
    let command = "$ kafka-consumer-groups.sh --describe --group=g --members";
    let count = |text: String| group(&read(&text), "g").member_count;
    assert_eq!(count(format!("{command} | sort\n{table}")), Some(1));
    assert_eq!(count(format!("{command} | head -2\n{table}")), None);
    assert_eq!(count(format!("{command}\n{table}...\n")), None);
}

#[test]
fn kafka_3_8_names_no_topics_until_the_offsets_do() {
    let members = output("3.8.1", "--members --verbose");
    assert!(shares(&group(&read(&members), "shop")).contains(&"till ?".to_owned()));
    assert!(problems(&members)[0].contains("the assignment names no topics"));
    let both = read(&(members + &output("3.8.1", "--all-groups")));
    assert_eq!(shares(&group(&both, "shop")), shop());
}

#[test]
fn the_oldest_tools_name_an_owner_by_client_and_host() {
    let commas = "GROUP, TOPIC, PARTITION, CURRENT OFFSET, LOG END OFFSET, LAG, OWNER\n\
        g, t, 0, 6, 9, 3, one_/10.0.0.1\ng, t, 1, unknown, 9, unknown, two_/10.0.0.1\n\
        g, t, 2, 1, 1, 0, none\n";
    let dashes = commas.replace(" OFFSET", "-OFFSET").replace("LOG ", "LOG-").replace(',', " ");
    for text in [commas, &dashes] {
        let reading = read(text);
        let layout = group(&reading, "g");
        assert_eq!(shares(&layout), ["one {t:[0]}", "two {t:[1]}"]);
        let rows: Vec<_> = layout.offsets.iter().map(|it| (it.lag, it.is_unowned)).collect();
        assert_eq!(rows, [(Some(3), false), (None, false), (Some(0), true)]);
        assert!(reading.notes[0].contains("too old to have member ids"));
    }
    let zookeeper = read(
        "TOPIC PARTITION CURRENT-OFFSET LOG-END-OFFSET LAG CONSUMER-ID\n\
         t 0 1 1 0 g_box-1400000000001-0a0a0a0a\n- - - - - g_box-1400000000002-0b0b0b0b",
    );
    assert_eq!(shares(&zookeeper.layouts[0]), ["? {t:[0]}", "? {}"]);
}

#[test]
fn rpk_reads_in_both_forms() {
    let current = format!(
        "GROUP                  g\nCOORDINATOR-NODE       0\n\
         COORDINATOR-PARTITION  __consumer_offsets/13\nSTATE                  Stable\n\
         BALANCER               cooperative-sticky\nMEMBERS                3\nTOTAL-LAG  4\n\n\
         TOPIC  PARTITION  CURRENT-OFFSET  LOG-START-OFFSET  LOG-END-OFFSET  LAG   \
         {:40}INSTANCE-ID  CLIENT-ID  HOST\n\
         t      0          -               0                 0               -     \
         {A}  a            app        10.0.0.1\n\
         t      1          5               0                 9               4     \
         {B}               b          10.0.0.2\n\
         t      2          5               0                 5               0\n",
        "MEMBER-ID"
    );
    let old = format!(
        "GROUP        g\nCOORDINATOR  0\nSTATE        Stable\nBALANCER     cooperative-sticky\n\
         MEMBERS      3\nTOPIC PARTITION CURRENT-OFFSET LOG-END-OFFSET LAG MEMBER-ID CLIENT-ID \
         HOST\nt 0 - 0 - {A} app 10.0.0.1\nt 1 5 9 4 {B} b 10.0.0.2\nt 2 5 5 0\n"
    );
    let collapsed = each_line(&current, |it| cells(it).join(" "));
    let mut lines: Vec<_> = current.lines().collect();
    lines.sort_by_key(|it| it.to_lowercase());
    for text in [&current, &old, &collapsed, &lines.join("\n")] {
        let reading = read(text);
        let layout = group(&reading, "g");
        assert_eq!(shares(&layout), ["app {t:[0]}", "b {t:[1]}"], "{text}");
        assert_eq!((layout.member_count, layout.coordinator), (Some(3), Some(0)));
        assert_eq!(layout.assignor.as_deref(), Some("cooperative-sticky"));
        assert_eq!((layout.offsets[1].end, layout.offsets[2].is_unowned), (Some(9), true));
        assert_eq!(layout.members[0].instance_id.is_some(), *text != old);
        assert_eq!((&reading.forms[..], &reading.problems[..]), (&["rpk table"][..], &[][..]));
    }
    let two = read(&format!("{old}\n{}", old.replace("   g\n", "   h\n")));
    assert_eq!(shares(&group(&two, "h")), shares(&group(&two, "g")));
}

#[test]
fn kcat_states_the_counts() {
    let table = format!("{OFFSETS}\ng orders 0 1 1 0 {A} /10.0.0.1 a\n");
    let reading = read(&(fixture("tables/kcat.txt") + &table));
    let layout = group(&reading, "g");
    assert_eq!((layout.topics["orders"], layout.counted_topics), (12, vec!["orders".to_owned()]));
    let counts = reading.layouts.iter().find(|it| it.is_topics_only()).unwrap();
    assert_eq!((counts.topics["audit"], counts.topics["payments"]), (1, 2));
}

#[test]
fn a_group_that_changed_is_two_moments() {
    let (a, b) = (format!("{A} /10.0.0.1 a"), format!("{B} /10.0.0.2 b"));
    let before = format!("g t 0 1 1 0 {a}\ng t 1 1 1 0 {a}\n");
    let after = format!("g t 0 1 1 0 {a}\ng t 1 1 1 0 {b}\n");
    for header in [&format!("{OFFSETS}\n"), ""] {
        let reading = read(&format!("{header}{before}{header}{after}{header}{after}"));
        let moments: Vec<_> = reading.layouts.iter().map(shares).collect();
        assert_eq!(moments, [vec!["a {t:[0,1]}"], vec!["a {t:[0]}", "b {t:[1]}"]]);
        assert!(reading.notes.iter().any(|it| it.ends_with("its assignment differs.")));
    }
    let sorted = problems(&format!("{OFFSETS}\ng t 1 1 1 0 {a}\ng t 1 1 1 0 {b}\n"));
    assert!(sorted[0].starts_with("3: t-1 is listed again with another owner"), "{sorted:?}");
    let warning = "Warning: Consumer group 'g' is rebalancing.";
    let warned = format!("{OFFSETS}\n{before}\n{warning}\n\n{OFFSETS}\ng t 0 1 1 0 - - -");
    let flags: Vec<_> = read(&warned).layouts.iter().map(|it| it.is_rebalancing).collect();
    assert_eq!(flags, [false, true]);
}

#[test]
fn what_cannot_be_read_is_named_by_line_and_cause() {
    let members = "GROUP CONSUMER-ID GROUP-INSTANCE-ID HOST CLIENT-ID #PARTITIONS";
    let (a, kcat) = (format!("{A} /1.1.1.1 a"), "topic \"t\" with");
    let cases = [
        (format!("{OFFSETS}\ng t 0 1 1 0 a-a8f1795d-dd"), "2: the row does not fit the 9 columns"),
        (format!("{OFFSETS}\ng t 100000 1 1 0 - - -"), "2: a partition needs a topic, and a"),
        (format!("{members}\ng xx /1.1.1.1 a 1\ng xx /1.1.1.2 a 1"), "3: another member has this"),
        (format!("{members}\ng my own id too /1.1.1.1 a 1"), "2: a blank cell or an id with"),
        (format!("{OFFSETS}\ng t 0 1 1 0 {a}\n{members}\ng {a} 2"), "2: the member has 2"),
        ("Error: Consumer group 'g' does not exist.".into(), "1: the tool found no group g"),
        (format!("{kcat} 0 partitions: Broker: Unknown topic"), "1: the broker listed no"),
        (format!("{kcat} 1 partitions:\n{OFFSETS}\ng t 1 1 1 0 - - -"), "1: t has 1 partitions"),
    ];
    for (text, expected) in cases {
        let found = problems(&text);
        assert!(found.len() == 1 && found[0].starts_with(expected), "{text}\n{found:?}");
    }
}

#[test]
fn logs_and_prose_are_no_tables() {
    let table = fixture("recorded/java-eager/describe-members.txt");
    let alone = read(&table).layouts;
    let prose = "We run Kafka 3.8 on 12 hosts\nsee /var/log/kafka for 3\n1 2 3 4 5\nGROUP BY x\n";
    for run in ["java-eager", "java-kip848"] {
        for log in ["broker.log", "client-a.log"] {
            let log = fixture(&format!("recorded/{run}/{log}"));
            assert_eq!(read(&format!("{log}{prose}")).layouts, []);
            assert_eq!(read(&format!("{table}{log}{prose}")).layouts, alone);
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 150, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Default::default()
    })]

    #[test]
    fn damage_never_gives_a_partition_two_owners(
        version in 0..4usize,
        edits in prop::collection::vec(
            (any::<prop::sample::Index>(), 0..40usize, "[ \n|,(é9-]{0,3}"),
            1..30,
        ),
    ) {
        let mut text: Vec<char> = printed(VERSIONS[version]).chars().take(7000).collect();
        for (at, length, new) in edits {
            let at = at.index(text.len());
            text.splice(at..(at + length).min(text.len()), new.chars());
        }
        for layout in read(&text.into_iter().collect::<String>()).layouts {
            let mut seen = std::collections::BTreeSet::new();
            for (topic, numbers) in layout.members.iter().flat_map(|it| &it.assignment).flatten() {
                for number in numbers {
                    prop_assert!(seen.insert((topic, number)) && *number < layout.topics[topic]);
                }
            }
        }
    }
}
