use groupscope_explain::{Incident, anonymise, rehearse};
use groupscope_trace::{Message, Stimulus, narrate};
use groupscope_wire::{Direction, RequestFrame, ResponseFrame};

use crate::*;

/// Every seeded name has this in it.
const MARK: &str = "zqx";

/// Everything that a user can pass on. Each frame is also there as bytes.
fn exports(incident: &Incident) -> Vec<Vec<u8>> {
    let mut texts = vec![format!("{incident:?}"), incident.trace_file().unwrap()];
    for group in (0..incident.trace.groups.len()).map(GroupId) {
        texts.push(serde_json::to_string(&incident.report(group)).unwrap());
        texts.extend(rehearse(incident, group).ok().map(|it| it.scenario));
        let mut now = Analysis::new(&incident.trace, group).before(&incident.trace, 0);
        let steps = (0..incident.trace.steps.len()).take(150);
        texts.extend(steps.map(|step| format!("{:?}", narrate(&incident.trace, step, &mut now))));
    }
    let frames = messages(incident).filter_map(|it| Some(it.bytes.as_ref()?.to_vec()));
    texts
        .into_iter()
        .map(String::into_bytes)
        .chain(pcapng(&incident.trace, None))
        .chain(frames)
        .collect()
}

fn messages(incident: &Incident) -> impl Iterator<Item = &Message> {
    incident.trace.steps.iter().filter_map(|it| it.message())
}

/// The name itself, and the part of its base64 that is the same wherever it starts.
fn spellings(name: &str) -> Vec<Vec<u8>> {
    const DIGITS: &[u8] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    let bits: Vec<u8> =
        name.bytes().flat_map(|byte| (0..8).rev().map(move |at| byte >> at & 1)).collect();
    let digit = |bits: &[u8]| DIGITS[bits.iter().fold(0, |sum, bit| sum * 2 + *bit as usize)];
    let shifted = [0, 2, 4].map(|shift| bits[shift..].chunks_exact(6).map(digit).collect());
    // A few digits would turn up by chance.
    shifted.into_iter().filter(|it: &Vec<u8>| it.len() >= 7).chain([name.into()]).collect()
}

fn finds(exports: &[Vec<u8>], name: &str) -> Option<String> {
    let spellings = spellings(name);
    exports.iter().find_map(|bytes| {
        let text = String::from_utf8_lossy(bytes);
        let at = spellings.iter().find_map(|it| text.find(std::str::from_utf8(it).unwrap()))?;
        Some(
            String::from_utf8_lossy(&text.as_bytes()[at.saturating_sub(200)..at + name.len()])
                .into(),
        )
    })
}

/// All of the rows and findings that is not a name.
fn shape(incident: &Incident) -> Vec<String> {
    let groups = (0..incident.trace.groups.len()).map(|it| summary(&incident.trace, GroupId(it)));
    let lines = groups.flat_map(|summary| {
        let rows = summary.rebalances.into_iter().map(|it| {
            let times = (it.started_ms, it.joined_ms, it.completed_ms);
            let who = (it.trigger.is_some(), it.waited_for.is_some(), it.members.len());
            format!("{:?}", (it.generation, it.protocol, it.cause, times, who, it.moved))
        });
        let findings = summary.findings.into_iter().map(|it| {
            let steps: Vec<_> = it.evidence.iter().map(|it| it.step).collect();
            format!("{:?}", (it.kind, it.severity, steps, it.changes.len()))
        });
        let totals = format!("{:?} {}", summary.totals, summary.errors.len());
        rows.chain(findings).chain([totals])
    });
    lines.collect()
}

#[track_caller]
fn assert_hides(incident: &Incident, names: &[&str]) -> Incident {
    let hidden = anonymise(incident);
    let (before, after) = (exports(incident), exports(&hidden));
    for name in names {
        assert!(finds(&before, name).is_some(), "{name} was never there");
        assert_eq!(finds(&after, name), None, "{name}");
    }
    assert_eq!(shape(&hidden), shape(incident));
    for (old, new) in messages(incident).zip(messages(&hidden)).filter(|it| it.0.bytes.is_some()) {
        let bytes = new.bytes.as_deref().unwrap();
        match new.direction {
            Direction::Request => drop(RequestFrame::decode_lenient(bytes).unwrap()),
            Direction::Response => {
                drop(ResponseFrame::decode(bytes, new.api, new.version).unwrap())
            }
        }
        let [old, new] = [old, new].map(|it| it.inspect().unwrap().fields.len());
        assert_eq!(old, new);
    }
    hidden
}

#[test]
fn no_name_of_a_recorded_run_survives() {
    for run in RUNS {
        let names = ["checkout", "orders", "payments", "127.0.0.1", "client-a.log"];
        for first in ["capture.pcap", "broker.log"] {
            let incident = recorded(run, &[&[first], &CLIENT_LOGS[..], &TABLES[..]].concat());
            // An exported capture has addresses of its own, and none as text.
            let hidden = assert_hides(&incident, &names);
            assert_eq!(hidden.trace.groups, ["group-1"]);
        }
        let incident = recorded(run, &["capture.pcap"]);
        let reread = captured(&anonymise(&incident).trace);
        assert_eq!(causes(&reread.trace), causes(&incident.trace));
    }
}

#[test]
fn no_seeded_name_survives_whatever_the_client() {
    let kinds = [
        r#""partition.assignment.strategy" = "sticky", "client.rack" = "zqx-rack""#,
        r#""partition.assignment.strategy" = "cooperative-sticky", "group.instance.id" = "zqx-in-{name}""#,
        r#"client = "librdkafka", "partition.assignment.strategy" = "cooperative-sticky""#,
        r#""group.protocol" = "consumer", pattern = "zqx.*", "client.rack" = "zqx-rack""#,
        r#"client = "franz-go", "client.id" = "zqx-client (with spaces)""#,
        r#"client = "kafkajs""#,
        r#"client = "sarama", "partition.assignment.strategy" = "sticky""#,
    ];
    for kind in kinds {
        let trace = simulate(&format!(
            r#"version = 1
            group = "zqx-group"
            duration = "50s"
            topics = {{ zqx-topic = {{ partitions = 2, rate = 1 }}, zqx-other = 1 }}
            consumer = {{ {kind} }}
            events = [
              {{ at = "0s", scale = "zqx-fleet", to = 4 }},
              {{ at = "10s", restart = "zqx-fleet-1", surge = true }},
              {{ at = "20s", grow = "zqx-other", partitions = 2 }},
              {{ at = "30s", subscribe = "zqx-fleet-2", topics = ["zqx-other"] }},
            ]"#
        ));
        for incident in [played(&trace), captured(&trace)] {
            assert_hides(&incident, &[MARK, "zqx-group", "zqx-topic"]);
        }
    }
}

#[test]
fn tables_notes_and_broken_frames_give_nothing_away() {
    let table =
        String::from_utf8(fixture("tables/kafka-2.8.2.txt")).unwrap().replace("next", "zqx");
    assert_hides(&pasted(table), &[MARK, "shop", "till", "spare", "segmentio", "127.0.0.1"]);

    let mut incident = recorded("java-eager", &["capture.pcap"]);
    for step in &mut incident.trace.steps {
        if let Stimulus::Message(Message { bytes: Some(bytes), .. }) = &mut step.stimulus {
            *bytes = bytes[..bytes.len() - 1].into();
        }
    }
    let hidden = anonymise(&incident);
    assert!(messages(&hidden).all(|it| it.bytes.is_none()));
    assert!(hidden.notes.iter().any(|it| it.contains("do not decode")));
}

#[test]
fn stand_ins_sort_as_the_names_did_so_the_assignor_deals_alike() {
    let starts = ["b", "a-2", "a", "Z", "c10", "c9", "d", "e", "f", "g", "h"]
        .map(|name| format!("{{ at = \"0s\", start = \"{name}\" }}"));
    let trace = simulate(&format!(
        "version = 1\nduration = \"10s\"\ntopics = {{ y = 5, x = 8 }}\n\
         consumer = {{ \"partition.assignment.strategy\" = \"roundrobin\" }}\nevents = [{}]",
        starts.join(", ")
    ));
    let hidden = anonymise(&captured(&trace));
    let again = simulate(&rehearse(&hidden, GROUP).unwrap().scenario);
    let assignment = summary(&hidden.trace, GROUP).assignment;
    assert_eq!(summary(&again, GROUP).assignment, assignment);
    assert_eq!(format!("{:?}", assignment["client-01"]), r#"{"topic-1": [0], "topic-2": [3]}"#);
}
