//! Subscriptions by pattern.

use groupscope_events::{ConsumerGroupEvent, GroupEvent};
use groupscope_wire::Uuid;

use super::*;

fn by_pattern(id: &str, pattern: &str) -> Beat {
    Beat {
        subscribed_topic_names: None,
        subscribed_topic_regex: Some(pattern.to_owned()),
        ..join(id)
    }
}

#[test]
fn a_new_pattern_is_resolved_after_the_reply_and_a_known_one_counts_at_once() {
    let mut broker = Broker::with(&[AT_ONCE]);
    assert_eq!(broker.told(by_pattern("a", "ord.*")), (1, Some(vec![])));
    assert_eq!((broker.jump(), broker.epochs()), (0, (GroupState::Assigning, 2, 1)));
    assert_eq!(broker.told(beat("a", 1)), (2, Some(vec![0, 1])));
    assert_eq!(broker.told(by_pattern("b", "ord.*")).0, 3);
}

#[test]
fn a_new_topic_is_found_by_the_first_heartbeat_over_ten_seconds_after_the_last_search() {
    let mut broker = Broker::with(&[AT_ONCE]);
    broker.told(by_pattern("a", "ord.*"));
    broker.pass(0);
    broker.told(beat("a", 1));
    broker.cluster.set_topic("ordinals", Uuid([8; 16]), 1);
    broker.reload();
    for (wait_ms, epoch) in [(10_000, 2), (1, 3)] {
        broker.pass(wait_ms);
        broker.told(beat("a", 2));
        broker.pass(0);
        assert_eq!(broker.epochs().1, epoch);
    }
    assert_eq!(broker.told(beat("a", 2)), (3, Some(vec![0, 1, 0])));
    let dropped = Beat { subscribed_topic_regex: Some(String::new()), ..holding("a", 3, &[]) };
    assert_eq!(broker.told(dropped), (4, Some(vec![])));
}

#[test]
fn patterns_are_limited_in_size_depth_and_number() {
    let mut broker = Broker::new();
    for pattern in ["(a{1000}){1000}".to_owned(), "(".repeat(5_000) + &")".repeat(5_000)] {
        assert!(
            broker
                .refused(by_pattern("a", &pattern))
                .ends_with(": too large or too deeply nested.")
        );
    }
    for name in (0..256).map(|number| number.to_string()) {
        broker.told(by_pattern(&name, &name));
    }
    assert!(broker.refused(by_pattern("a", "a")).ends_with(": the group has too many patterns."));
}

/// `Patterns.java` recorded the fixture: topics, then each pattern with its matches, or `refused`.
#[test]
fn patterns_match_and_fail_as_in_re2j() {
    let mut lines = include_str!("../../fixtures/patterns.txt").lines();
    let mut blank = Broker::with(&[("offsets.topic.num.partitions", "1")]);
    for (place, topic) in lines.next().unwrap().split(' ').enumerate() {
        blank.cluster.set_topic(topic, Uuid([100 + place as u8; 16]), 1);
    }
    let mut differences = Vec::new();
    for (pattern, expected) in lines.map(|line| line.split_once(' ').unwrap()) {
        let mut broker = blank.clone();
        let refusal = broker.refused(by_pattern("a", pattern));
        broker.pass(0);
        let matches = broker.take_events().into_iter().find_map(|event| match event {
            GroupEvent::Consumer(ConsumerGroupEvent::PatternResolved { topics, .. }) => {
                Some(topics)
            }
            _ => None,
        });
        let refusal = if refusal.starts_with("128 ") { "refused".to_owned() } else { refusal };
        let ours = matches.map_or(refusal, |topics| format!("[{}]", topics.join(", ")));
        if ours != expected {
            differences.push(format!("{pattern} gives {ours}, not {expected}"));
        }
    }
    assert!(differences.is_empty(), "{}", differences.join("\n"));
}
