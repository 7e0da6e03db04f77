//! What a few log lines are enough to find, and what they are not.

use serde_json::{Value, json};

use crate::{column, explain_paste};

const JAVA: &str = "[Consumer clientId=consumer-billing-1, groupId=billing]";

fn kinds(paste: &str) -> Value {
    column(&explain_paste(paste)["findings"], "kind")
}

/// A broker's lines for one rebalance a minute, each for one of these reasons.
fn brokers_log(reasons: &[String]) -> String {
    let rebalance = |(old, reason): (usize, &String)| {
        let (lead, new) = (format!("[2025-03-04 10:{old:02}"), old + 1);
        format!(
            "{lead}:00,000] INFO [GroupCoordinator 1]: Preparing to rebalance group billing in state \
             PreparingRebalance with old generation {old} (__consumer_offsets-7) (reason: {reason}) \
             (kafka.coordinator.group.GroupCoordinator)\n\
             {lead}:02,000] INFO [GroupCoordinator 1]: Stabilized group billing generation {new} \
             (__consumer_offsets-7) with 5 members (kafka.coordinator.group.GroupCoordinator)\n"
        )
    };
    (10..).zip(reasons).map(rebalance).collect()
}

fn member(number: usize) -> String {
    format!("consumer-billing-1-{number:08}-b620-46af-9403-41ba6410f4db")
}

/// Members that leave for this reason, each followed by one that joins.
fn turnover(why: &str, rounds: usize) -> String {
    let round = |number| {
        [
            format!("Removing member {} on LeaveGroup; client reason: {why}", member(number)),
            format!(
                "Adding new member {} with group instance id None; client reason: not provided",
                member(number + 1)
            ),
        ]
    };
    brokers_log(&(0..rounds).flat_map(round).collect::<Vec<_>>())
}

#[test]
fn one_line_shows_a_missed_poll_and_its_overrun_is_never_the_advice() {
    let report = explain_paste(
        "%4|1700000000.123|MAXPOLL|rdkafka#consumer-1| [thrd:main]: Application maximum poll interval \
         (300000ms) exceeded by 255ms (adjust max.poll.interval.ms for long-running message \
         processing): leaving group\n",
    );
    let finding = &report["findings"][0];
    assert_eq!(
        (&finding["kind"], &finding["changes"]),
        (&json!("poll_interval_exceeded"), &json!([]))
    );
    assert_eq!(finding["evidence"][0]["place"]["line"], 1);
    assert!(finding["evidence"][0]["text"].as_str().unwrap().contains("(5 min)"));
    assert!(!finding["advice"].as_str().unwrap().contains("255"));
}

#[test]
fn missed_polls_make_a_loop_and_a_deploy_does_not() {
    let missed = "consumer poll timeout has expired.";
    assert_eq!(kinds(&turnover(missed, 1)), json!(["poll_interval_exceeded"]));
    assert_eq!(kinds(&turnover(missed, 4)), json!(["rebalance_loop", "poll_interval_exceeded"]));
    assert_eq!(kinds(&turnover("the consumer is being closed", 8)), json!([]));
    let killed = |number| format!("removing member {} on heartbeat expiration", member(number));
    assert_eq!(kinds(&brokers_log(&(0..5).map(killed).collect::<Vec<_>>())), json!([]));
}

#[test]
fn a_clients_own_errors_are_findings() {
    let cases = [
        (
            "ERROR [Consumer instanceId=pod-0, clientId=consumer-billing-pod-0, groupId=billing] Received \
             fatal exception: group.instance.id gets fenced"
                .to_owned(),
            "duplicate_instance_id",
        ),
        (
            format!(
                "ERROR {JAVA} JoinGroup failed due to fatal error: The group member's supported protocols \
                 are incompatible with those of existing members or first group member tried to join \
                 with empty protocol type or empty protocol list."
            ),
            "no_common_assignor",
        ),
        (
            format!(
                "ERROR {JAVA} Offset commit failed on partition orders-0 at offset 17: The coordinator is \
                 not aware of this member."
            ),
            "commit_refused",
        ),
    ];
    for (line, kind) in cases {
        assert_eq!(kinds(&format!("[2025-03-04 10:00:00,000] {line}\n")), json!([kind]), "{line}");
    }
}
