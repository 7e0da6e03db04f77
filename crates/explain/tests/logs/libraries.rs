//! Logs that other libraries and Kafka 3.9 wrote. `tests/fixtures/logs/README.md` says what each run did.

use serde_json::{Value, json};

use super::{
    FREED, JOINED, LEFT, MISSED, UNKNOWN, causes, column, findings, has_note, list, report,
    report_on, text,
};

const TELLS_APART: &str = "missed poll from a clean stop";

fn on_kafka(group: &str, files: &[&str]) -> Value {
    let texts: Vec<_> = files.iter().map(|it| text(&format!("logs/kafka-3.9/{it}.log"))).collect();
    report_on(Some(group), &texts)
}

fn on_our_server(files: &[&str]) -> Value {
    report(&files.iter().map(|it| text(&format!("logs/serve/{it}.log"))).collect::<Vec<_>>())
}

#[test]
fn only_librdkafkas_own_log_tells_its_missed_poll_from_its_clean_stop() {
    let alone = on_kafka("eager", &["broker"]);
    assert_eq!(causes(&alone), [JOINED, JOINED, LEFT, JOINED, LEFT].join(" "));
    assert!(has_note(&alone, TELLS_APART) && findings(&alone).is_empty());

    for files in [&["broker", "eager-a", "eager-b"][..], &["eager-a", "eager-b"]] {
        let told = on_kafka("eager", files);
        assert_eq!(causes(&told), [JOINED, JOINED, MISSED, JOINED, LEFT].join(" "), "{files:?}");
        assert_eq!((findings(&told).as_str(), has_note(&told, TELLS_APART)), (MISSED, false));
        for key in ["generation", "trigger", "members"] {
            assert_eq!(column(&told["rebalances"], key), column(&alone["rebalances"], key));
        }
        // Range gives each of two members half of 4 and 2 partitions.
        assert_eq!(column(&told["rebalances"], "moved"), "0 3 3 3 3", "{files:?}");
    }
}

#[test]
fn librdkafkas_log_tells_a_second_round_from_any_other_rejoin() {
    let wanted = [JOINED, JOINED, FREED, MISSED, JOINED, FREED, LEFT].join(" ");
    let vaguer = wanted.replace(FREED, "member_rejoined").replace(MISSED, LEFT);
    assert_eq!(causes(&on_kafka("coop", &["broker"])), vaguer);
    for files in [&["broker", "coop-a", "coop-b"][..], &["coop-a", "coop-b"]] {
        assert_eq!(causes(&on_kafka("coop", files)), wanted, "{files:?}");
    }
}

#[test]
fn a_missed_poll_without_debug_finds_its_leave_by_the_time() {
    let emptied = |files| column(&on_kafka("quiet", files)["emptied"], "cause");
    assert_eq!(emptied(&["broker"]), [LEFT, LEFT].join(" "));
    assert_eq!(emptied(&["broker", "quiet"]), [MISSED, LEFT].join(" "));
    assert_eq!(findings(&on_kafka("eager", &["broker", "quiet"])), "");
}

#[test]
fn either_end_shows_two_processes_with_one_instance_id() {
    for report in [
        on_kafka("static", &["broker"]),
        on_kafka("static", &["broker", "static-a"]),
        report(&[text("logs/kafka-3.9/static-a.log")]),
        on_our_server(&["franz-go-duplicate"]),
        on_our_server(&["librdkafka-kip848-duplicate"]),
    ] {
        assert_eq!(findings(&report), "duplicate_instance_id", "{report}");
    }
}

#[test]
fn a_refused_assignor_is_a_finding_and_no_rebalance() {
    let report = on_our_server(&["librdkafka-no-common-assignor"]);
    assert_eq!(json!([findings(&report), causes(&report)]), json!(["no_common_assignor", ""]));
}

#[test]
fn each_librarys_logs_tell_what_its_two_consumers_did() {
    let runs: [(&str, &[&str], &str); 5] = [
        // KafkaJS logs a join only once it is over, so nothing shows that it came first.
        ("kafkajs", &[JOINED, UNKNOWN, LEFT], ""),
        ("kafka-go", &[JOINED, JOINED, LEFT], ""),
        ("franz-go", &[JOINED, JOINED, FREED, LEFT], ""),
        // At INFO, kafka-python does not say why it rejoined for generation 2.
        ("kafka-python", &[JOINED, UNKNOWN, JOINED, MISSED, JOINED, LEFT], MISSED),
        ("librdkafka-kip848", &[JOINED, JOINED, MISSED, JOINED, LEFT], MISSED),
    ];
    let mut wrong = Vec::new();
    for (library, wanted, finding) in runs {
        let report = on_our_server(&[&format!("{library}-a"), &format!("{library}-b")]);
        let found = (causes(&report), findings(&report));
        if found != (wanted.join(" "), finding.to_owned()) {
            wrong.push(format!("{library}: {found:?}"));
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn kcat_shows_its_assignments_and_no_cause() {
    let report = on_our_server(&["kcat-a"]);
    assert_eq!(causes(&report), [UNKNOWN; 3].join(" "));
    let second = &list(&report["rebalances"])[1];
    assert_eq!(json!([second["generation"], second["started_ms"]]), json!([null, null]));
    assert_eq!(findings(&report), "");
}
