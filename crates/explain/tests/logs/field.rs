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
