//! Settings: their defaults, and what is said about wrong ones.

use groupscope_member::Client::{Java, Librdkafka};
use groupscope_member::{Client, MemberConfig};
use groupscope_wire::ApiKey;

use crate::rig::*;

#[test]
fn clients_go_by_their_names() {
    assert_eq!(
        ["java", "librdkafka", "Java"].map(Client::from_name),
        [Some(Java), Some(Librdkafka), None]
    );
}

/// The manual's table is the expectation, so that the two cannot drift apart.
#[test]
fn defaults_are_those_in_the_manual() {
    let manual = include_str!("../../../../docs/clients.md");
    for key in MemberConfig::KEYS.iter().filter(|key| **key != "client.id") {
        let row = manual.lines().find(|line| line.starts_with(&format!("| `{key}` |")));
        let cells = row.unwrap_or_else(|| panic!("{key} is not in the manual")).split('|').skip(2);
        for (cell, &client) in cells.zip(Client::ALL) {
            let documented = cell.split('`').nth(1);
            assert_eq!(config(client, &[]).get(key).as_deref(), documented, "{client:?} {key}");
        }
    }
}

#[test]
fn what_get_returns_can_be_set() {
    for &client in Client::ALL {
        let own = match client {
            Client::KafkaJs => ("heartbeat_in_handler", "true"),
            _ => COOPERATIVE,
        };
        let mut wanted =
            config(client, &[STATIC, own, NO_COMMITS, ("client.rack", "r"), SHORT_POLL[0]]);
        // Whether these were set matters under KIP-848, even at their defaults.
        for key in MemberConfig::CLASSIC_KEYS {
            wanted.set(key, &wanted.get(key).unwrap()).unwrap();
        }
        let mut copy = config(client, &[("client.id", "other")]);
        for (key, value) in
            MemberConfig::KEYS.iter().filter_map(|key| Some((key, wanted.get(key)?)))
        {
            copy.set(key, &value).unwrap();
        }
        assert_eq!(copy, wanted);
    }
}

#[test]
fn assignors_go_by_short_or_class_name() {
    let list = " org.apache.kafka.clients.consumer.StickyAssignor , range,RangeAssignor,";
    assert_eq!(config(Java, &[(STRATEGY, list)]).get(STRATEGY).unwrap(), "sticky,range");
}

#[test]
fn wrong_values_are_explained() {
    let cases = [
        (Java, STRATEGY, "round-robin", "did you mean `roundrobin`?"),
        (Java, STRATEGY, "cooperative", "did you mean `cooperative-sticky`?"),
        (
            Java,
            STRATEGY,
            "org.apache.kafka.CooperativeStickyAssigner",
            "mean `cooperative-sticky`?",
        ),
        (Java, STRATEGY, "uniform", "choose range, roundrobin, sticky or cooperative-sticky"),
        (Java, STRATEGY, " ,", "names no assignor"),
        (Librdkafka, STRATEGY, "sticky", "librdkafka has no `sticky` assignor"),
        (Java, "session.timeout.ms", "10s", "whole milliseconds from 1 to 2147483647, not `10s`"),
        (Java, "heartbeat.interval.ms", "0", "from 1 to"),
        (Librdkafka, "session.timeout.ms", "3600001", "from 1 to 3600000"),
        (Librdkafka, "metadata.max.age.ms", "1", "takes `topic.metadata.refresh.interval.ms`"),
        (Librdkafka, "auto.offset.reset", "none", "latest, earliest, error"),
        (Java, "enable.auto.commit", "\x1b[2J", "takes true or false, not `\\u{1b}[2J`"),
        (Client::Sarama, "group.protocol", "consumer", "has only the classic protocol"),
        (Java, "sesion.timeout.ms", "1", "unknown key `sesion.timeout.ms`"),
    ];
    for (client, key, value, explanation) in cases {
        let mut changed = config(client, &[]);
        let error = changed.set(key, value).unwrap_err();
        assert_eq!(error.key(), key);
        assert_has(&error.to_string(), explanation);
        assert_eq!(changed, config(client, &[]));
    }
}

#[test]
fn each_client_refuses_at_start_up_what_the_other_accepts() {
    let cases = [
        (Librdkafka, Java, (STRATEGY, "range,cooperative-sticky"), "mixes eager and cooperative"),
        (
            Librdkafka,
            Java,
            ("max.poll.interval.ms", "10000"),
            "at least `session.timeout.ms` (45000)",
        ),
        (Librdkafka, Java, ("reconnect.backoff.ms", "20000"), "`reconnect.backoff.max.ms` (10000)"),
        (Java, Librdkafka, ("heartbeat.interval.ms", "45000"), "below `session.timeout.ms`"),
        (Java, Librdkafka, ("session.timeout.ms", "3000"), "below `session.timeout.ms` (3000)"),
        (Java, Librdkafka, ("group.instance.id", "a b"), "refuses the instance id `a b`"),
    ];
    for (refuses, accepts, setting, explanation) in cases {
        let error = config(refuses, &[setting]).validate().unwrap_err();
        assert_eq!(error.key(), setting.0);
        assert_has(&error.to_string(), explanation);
        assert_eq!(config(accepts, &[setting]).validate(), Ok(()));
    }
}

#[test]
fn strings_that_cannot_be_sent_are_refused() {
    let long = "x".repeat(32_768);
    let cases = [
        ("group.id", "", "a", "t"),
        ("group.id", &long[..], "a", "t"),
        ("client.id", "g", &long[37..], "t"),
        ("topics", "g", "a", &long[..]),
        ("topics", "g", "a", " "),
    ];
    for (key, group, client, topic) in cases {
        let config = MemberConfig::new(Java, group, client, topics(&[topic]));
        assert_eq!(config.validate().unwrap_err().key(), key);
    }
}

#[test]
fn pins_that_cannot_work_are_refused() {
    let mut pinned = config(Java, &[STATIC]);
    let mut refusal = |api, version| pinned.pin_version(api, version).unwrap_err().to_string();
    assert_eq!(refusal(JOIN, 10), "JoinGroup has versions 0 to 9, not 10");
    assert_has(&refusal(ApiKey::LIST_GROUPS, 0), "a consumer does not send ListGroups");
    pinned.pin_version(JOIN, 4).unwrap();
    assert_eq!(pinned.validate().unwrap_err().key(), "group.instance.id");
    for (api, version) in [(JOIN, 5), (COMMIT, 10), (ApiKey::METADATA, 9)] {
        pinned.pin_version(api, version).unwrap();
    }
    assert_eq!(pinned.validate().unwrap_err().key(), "OffsetCommit");
}

#[test]
fn member_with_refused_settings_fails_before_it_connects() {
    let story = Rig::new(config(Librdkafka, &[(STRATEGY, "range,cooperative-sticky")])).story();
    assert!(story.starts_with("(Discovering), failed: librdkafka refuses"), "{story}");
    assert!(story.ends_with("alone, (Closed)"), "{story}");
}
