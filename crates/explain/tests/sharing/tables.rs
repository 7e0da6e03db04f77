use groupscope_explain::{Incident, Spot, explain};
use groupscope_trace::file::Saved;
use groupscope_trace::{Analysis, Severity};

use crate::*;

const OFFSETS: &str =
    "GROUP TOPIC PARTITION CURRENT-OFFSET LOG-END-OFFSET LAG CONSUMER-ID HOST CLIENT-ID\n";
const MEMBERS: &str = "GROUP CONSUMER-ID HOST CLIENT-ID #PARTITIONS\n";
const A: &str = "a-a8f1795d-dd71-4863-a13b-4f4b1e746b6c /10.0.0.1 a";
const B: &str = "b-2780c64f-c699-40c8-a0e8-17c57efdea98 /10.0.0.2 b";

fn titles(incident: &Incident) -> Vec<String> {
    summary(&incident.trace, GROUP).findings.into_iter().map(|it| it.title).collect()
}

#[test]
fn a_table_alone_is_a_group_with_its_unknowns() {
    let incident = recorded("java-eager", &["describe.txt"]);
    let end = Analysis::new(&incident.trace, GROUP).latest().clone();
    assert_eq!((end.state, end.protocol, end.members.len()), (None, None, 2));
    let summary = summary(&incident.trace, GROUP);
    assert_eq!(
        format!("{:?}", summary.assignment["d"]),
        r#"{"orders": [3, 4, 5], "payments": [2]}"#
    );
    assert_eq!((summary.rebalances.len(), summary.findings.len()), (0, 0));
    assert_eq!((summary.totals.moved, summary.totals.unread_partition_ms), (None, None));
}

#[test]
fn the_real_tools_output_gives_each_group_and_its_idle_member() {
    let incident = pasted(fixture("tables/kafka-4.4.0.txt"));
    let of = |name| Analysis::new(&incident.trace, incident.group_named(name).unwrap());
    let next = of("next").latest().clone();
    assert_eq!((next.generation, next.target_epoch), (3, Some(3)));
    assert_eq!(of("gone").latest().state.map(|it| it.name()), Some("Empty"));
    let findings = summary(&incident.trace, incident.group_named("shop").unwrap()).findings;
    assert_eq!(findings.len(), 1);
    assert_eq!(findings[0].title, "1 of 4 members idle: spare2");
    let place = incident.place(findings[0].evidence[0].step.unwrap()).unwrap();
    assert!(matches!(place.spot, Spot::Line(_)));
    assert_eq!(Saved::read(&incident.trace_file().unwrap()).unwrap().trace, incident.trace);
}

#[test]
fn a_table_of_a_simulated_group_gives_the_simulators_finding() {
    for (partitions, severity) in [(2, Severity::Warning), (1, Severity::Note)] {
        let topics = if partitions == 2 { "t = 2\nu = 2" } else { "t = 2" };
        let trace = simulate(&format!(
            "version = 1\n[topics]\n{topics}\n[[events]]\nat = \"0s\"\nscale = \"w\"\nto = 3"
        ));
        let simulated = summary(&trace, GROUP);
        let rows = simulated.assignment.iter().map(|(name, owned)| {
            let count: usize = owned.values().map(Vec::len).sum();
            format!("g {name}-id /10.0.0.1 {name} {count}\n")
        });
        let incident = pasted(format!("{MEMBERS}{}", rows.collect::<String>()));
        let [ours, theirs] = [summary(&incident.trace, GROUP), simulated].map(|it| {
            Vec::from_iter(it.findings.into_iter().map(|it| (it.kind, it.severity, it.title)))
        });
        assert_eq!((&ours, ours[0].1), (&theirs, severity));
    }
}

#[test]
fn a_partition_is_unowned_only_where_the_tables_prove_it() {
    let owned = format!("{OFFSETS}g t 0 1 1 0 {A}\n");
    let unowned = ["Subscribed, but owned by nobody: t 1"];
    let grown = format!("topic \"t\" with 2 partitions:\n{owned}");
    let cases: [(String, &[&str]); 7] = [
        (format!("{owned}g t 1 1 1 0 - - -"), &unowned),
        // These offsets may be left from an earlier subscription.
        (format!("{owned}g old 0 1 1 0 - - -"), &[]),
        (format!("Warning: Consumer group 'g' is rebalancing.\n{owned}g t 1 1 1 0 - - -"), &[]),
        (grown.clone(), &[]),
        (format!("{grown}{MEMBERS}g {A} 1"), &unowned),
        (format!("{grown}{MEMBERS}g {A} 2"), &[]),
        (format!("{MEMBERS}g {A} 0\ng {B} 0"), &[]),
    ];
    for (text, expected) in cases {
        assert_eq!(titles(&pasted(&text)), expected, "{text}");
    }
    assert!(pasted(grown).notes.iter().any(|it| it.contains("has no row for t 1")));
}

#[test]
fn rpk_counts_the_idle_members_that_it_does_not_name() {
    let incident = pasted(
        "GROUP g\nSTATE Stable\nBALANCER range\nMEMBERS 3\n\
         TOPIC PARTITION CURRENT-OFFSET LOG-END-OFFSET LAG MEMBER-ID CLIENT-ID HOST\n\
         t 0 1 1 0 a-a8f1795d-dd71-4863-a13b-4f4b1e746b6c a 10.0.0.1",
    );
    assert_eq!(titles(&incident), ["2 of 3 members idle"]);
    let scenario = groupscope_explain::rehearse(&incident, GROUP).unwrap().scenario;
    assert_eq!(summary(&simulate(&scenario), GROUP).assignment.len(), 3);
}

#[test]
fn the_later_of_two_moments_is_how_the_group_ends() {
    let incident = pasted(format!(
        "{OFFSETS}g t 0 1 1 0 {A}\ng t 1 1 1 0 {A}\n{OFFSETS}g t 0 1 1 0 {A}\ng t 1 1 1 0 {B}"
    ));
    let owned = summary(&incident.trace, GROUP).assignment;
    assert_eq!(format!("{owned:?}"), r#"{"a": {"t": [0]}, "b": {"t": [1]}}"#);
}

#[test]
fn tables_add_counts_hosts_and_client_ids_to_a_log() {
    let alone = recorded("java-kip848", &["broker.log"]);
    let log = input("log", &fixture("recorded/java-kip848/broker.log"));
    // An old tool's table names no group, so the member ids have to.
    let table = String::from_utf8(fixture("recorded/java-kip848/describe.txt")).unwrap();
    let table = table.replace("GROUP           ", "").replace("checkout        ", "");
    let incident = explain(&[log, input("table", table.as_bytes())]).unwrap();
    assert_eq!(incident.trace.groups, ["checkout"]);
    assert_eq!(causes(&incident.trace), causes(&alone.trace));
    let analysis = Analysis::new(&incident.trace, GROUP);
    let end = analysis.latest();
    assert_eq!(format!("{:?}", end.topics), r#"{"orders": 6, "payments": 3}"#);
    let d = end.client_of("TtMBw8e4TTiqlonkU7E8PA").unwrap();
    let settings = &end.consumers[&d].settings;
    assert_eq!([&settings["client.id"], &settings["client.host"]], ["d", "127.0.0.1"]);
    assert_eq!(incident.trace.name(d), "d");
}
