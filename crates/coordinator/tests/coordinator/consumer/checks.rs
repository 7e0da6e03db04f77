//! What is refused, and in which words.

use super::*;
use crate::client::dynamic;

#[test]
fn a_malformed_heartbeat_is_42_and_makes_no_group() {
    let blank = || Some(" ".to_owned());
    let mut broker = Broker::new();
    for (beat, message) in [
        (join(""), "member_id is blank."),
        (Beat { group_id: String::new(), ..join("a") }, "group_id is blank."),
        (Beat { instance_id: blank(), ..join("a") }, "instance_id is blank."),
        (Beat { rack_id: blank(), ..join("a") }, "rack_id is blank."),
        (holding("a", 0, &[]), "A join needs rebalance_timeout_ms."),
        (
            Beat { topic_partitions: None, ..join("a") },
            "A join needs an empty list as topic_partitions.",
        ),
        (
            Beat { subscribed_topic_names: None, ..join("a") },
            "A join needs topic names or a pattern.",
        ),
        (beat("a", -2), "Epoch -2 needs an instance_id."),
        (beat("a", -3), "No epoch is below -2."),
    ] {
        assert_eq!(broker.refused(beat), format!("42 {message}"));
    }
    assert_eq!(broker.refused(beat("a", 2)), "69 Group g not found.");
    assert_eq!(broker.refused(beat("a", -1)), "69 Group g not found.");
    assert_eq!(broker.view(), None);
}

#[test]
fn version_0_is_given_an_id_which_is_unique_whatever_the_entropy() {
    let mut broker = Broker::new();
    let ids = [(); 2]
        .map(|()| body!(ConsumerGroupHeartbeat, broker.call(0, join(""))).member_id.unwrap());
    assert_eq!(ids[0], "A".repeat(22));
    assert_ne!(ids[0], ids[1]);
}

#[test]
fn only_the_previous_epoch_is_forgiven_and_only_with_a_report_inside_the_assignment() {
    let mut broker = Broker::with_a_and_b();
    let fenced = |epoch| format!("110 The member sent epoch {epoch}, and is at epoch 3 here.");
    assert_eq!(broker.refused(beat("a", 4)), fenced(4));
    assert_eq!(broker.refused(holding("a", 1, &[0])), fenced(1));
    assert_eq!(broker.refused(beat("a", 2)), fenced(2));
    assert_eq!(broker.refused(holding("a", 2, &[0, 1])), fenced(2));
    assert_eq!(broker.told(holding("a", 2, &[0])), (3, None));
    assert_eq!(broker.told(join("a")), (3, Some(vec![0])));
}

#[test]
fn a_full_group_refuses_strangers_before_it_asks_who_they_are() {
    let mut broker = Broker::with_a(&[("group.consumer.max.size", "1")]);
    let full = "81 The group is full: group.consumer.max.size is 1.";
    assert_eq!(broker.refused(join("b")), full);
    assert_eq!(broker.refused(beat("b", 2)), full);
    assert_eq!(broker.told(join("a")).0, 2);
}

#[test]
fn a_member_has_to_fit_a_batch_and_a_group_48_mib() {
    let large = |id: &str, count: usize| {
        let names = (0..count).map(|place| format!("{place:030000}"));
        Beat { subscribed_topic_names: Some(names.collect()), ..join(id) }
    };
    let mut broker = Broker::new();
    assert_eq!(broker.refused(large("a", 35)), "-1 ");
    assert_eq!(broker.view(), None);
    let codes: Vec<_> = (0..50).map(|id| broker.code(1, large(&id.to_string(), 34))).collect();
    assert_eq!(codes, [vec![0; 49], vec![81]].concat());
    assert_eq!(broker.refused(beat(&"m".repeat(32_767), 2)), "25 ");
}

#[test]
fn with_group_version_0_both_apis_are_unsupported() {
    let mut broker = Broker::with(&[("group.version", "0")]);
    assert_eq!(broker.refused(join("a")), "35 ");
    assert_eq!(broker.describe_consumers(1).error_code.0, 35);
}

#[test]
fn each_kind_of_group_is_described_by_its_own_api_and_listed_with_its_type() {
    let mut broker = Broker::with_a(&[]);
    let described =
        body!(DescribeGroups, broker.call(6, dynamic("tool").describe())).groups.remove(0);
    assert_eq!(described.error_message.as_deref(), Some("Group g is not a classic group."));
    assert_eq!(broker.state(), "Dead");
    let listed = body!(ListGroups, broker.call(5, ListGroupsRequest::default())).groups.remove(0);
    assert_eq!(
        [listed.protocol_type, listed.group_type, listed.group_state],
        ["consumer", "consumer", "Stable"]
    );

    let (mut broker, _) = Broker::stable([dynamic("a")]);
    let message = broker.describe_consumers(1).error_message;
    assert_eq!(message.as_deref(), Some("Group g is not a consumer group."));
    assert_eq!(broker.refused(beat("a", 1)), "69 Group g is not a consumer group.");
}

#[test]
fn settings_that_would_stop_a_broker_are_refused() {
    for (key, value, cause) in [
        (
            "group.consumer.session.timeout.ms",
            "10000",
            "`group.consumer.min.session.timeout.ms` (45000) must not",
        ),
        (
            "group.consumer.heartbeat.interval.ms",
            "15001",
            "above `group.consumer.max.heartbeat.interval.ms` (15000)",
        ),
        ("group.consumer.assignors", "range,range", "must be `uniform`, `range` or both"),
        (
            "group.consumer.migration.policy",
            "both",
            "bidirectional, upgrade, downgrade or disabled, not `both`",
        ),
    ] {
        let mut config = groupscope_coordinator::BrokerConfig::default();
        let error = config.set(key, value).and_then(|()| config.validate()).unwrap_err();
        assert_eq!(error.key(), key);
        assert!(error.to_string().contains(cause), "{error}");
    }
}
