//! Logs in the shapes that people have posted.

use serde_json::json;

use super::{causes, findings, list, report, text};

#[test]
fn a_quoted_broker_log_gives_the_expiry_and_its_length() {
    let report = report(&[text("logs/field/session-expiry.md")]);
    let [row] = list(&report["rebalances"]) else { panic!("{report}") };
    assert_eq!(json!([row["generation"], row["cause"]]), json!([14, "session_expired"]));
    let at = |key: &str| row[key].as_i64().unwrap();
    assert_eq!((at("started_ms"), at("completed_ms") - at("started_ms")), (95_300, 9800));
    assert_eq!(row["places"]["started"]["line"], 6);
    assert_eq!(findings(&report), "");
}

#[test]
fn an_overrun_of_88_ms_is_a_missed_poll_and_no_figure_to_add() {
    let said = "Application maximum poll interval (300000ms) exceeded by 88ms";
    for paste in [
        said.to_owned(),
        format!("{said}{said}"),
        format!(
            "cimpl.KafkaException: KafkaError{{code=_MAX_POLL_EXCEEDED,val=-147,str=\"{said}\"}}"
        ),
        format!(
            "%4|1551234567.890|MAXPOLL|rdkafka#consumer-1| [thrd:main]: {said} (adjust \
             max.poll.interval.ms for long-running message processing): leaving group\n\
             Consumer error: KafkaError{{code=_MAX_POLL_EXCEEDED,val=-147,str=\"{said}\"}}"
        ),
    ] {
        let report = report(&[&paste]);
        assert_eq!(
            (findings(&report).as_str(), causes(&report).as_str()),
            ("poll_interval_exceeded", "")
        );
        let finding = &report["findings"][0];
        assert!(finding["title"].as_str().unwrap().ends_with("once"), "{finding}");
        assert!(
            !finding["advice"].to_string().contains("88") && list(&finding["changes"]).is_empty()
        );
    }
}

#[test]
fn a_log_reads_alike_without_backticks_or_line_breaks_and_as_an_array() {
    let log = super::log("java-eager", "broker.log");
    let array = json!(log.lines().map(|it| json!({ "message": it })).collect::<Vec<_>>());
    let wanted = report(&[&log]);
    for changed in [log.replace('`', ""), log.replace('\n', " "), array.to_string()] {
        let found = report(&[changed]);
        assert_eq!(causes(&found), causes(&wanted));
        assert_eq!(found["findings"][0]["title"], wanted["findings"][0]["title"]);
    }
}

#[test]
fn a_lone_line_says_what_it_shows() {
    let expiry = "Member app-1 in group g has failed, removing it from the group";
    assert!(super::has_note(&report(&[expiry]), "app-1's session expired"));
    let timeout = "%4|1712345678.123|SESSTMOUT|app#consumer-1| Consumer group session timed out";
    assert!(super::has_note(&report(&[timeout]), "app heard nothing from its coordinator"));
}

#[test]
fn a_missed_poll_is_of_the_group_that_its_log_names() {
    let [broker, eager, quiet] =
        ["broker", "eager-a", "quiet"].map(|it| text(&format!("logs/kafka-3.9/{it}.log")));
    let report = super::report_on(Some("eager"), &[broker, eager + &quiet]);
    assert_eq!(findings(&report), "poll_interval_exceeded");
}

#[test]
fn an_old_java_client_is_one_consumer_and_its_stall_ends() {
    let log = "10:00:00 WARN AbstractCoordinator: consumer poll timeout has expired.\n\
               10:00:20 INFO AbstractCoordinator: (Re-)joining group billing\n\
               10:00:23 INFO AbstractCoordinator: Successfully joined group billing with generation 8\n\
               10:00:23 INFO ConsumerCoordinator: Setting newly assigned partitions [inv-0] for group billing";
    let incident = groupscope_explain::explain(&[super::input(log).unwrap()]).unwrap();
    assert_eq!(incident.trace.clients.len(), 1);
    let scenario =
        groupscope_explain::rehearse(&incident, groupscope_trace::GroupId(0)).unwrap().scenario;
    assert!(
        scenario.contains("for = \"5m23s\"") && scenario.contains("duration = \"6m8s\""),
        "{scenario}"
    );
}
