//! OffsetDelete, and the offsets of deleted topics.

use groupscope_coordinator::{Input, Record, StoreError};
use groupscope_wire::Uuid;
use groupscope_wire::consumer::{Subscription, Versioned};

use crate::client::{Client, TOPIC, TOPIC_ID, committed_topic, dynamic, fixed};
use crate::harness::Broker;

const OTHER: &str = "payments";
const OTHER_ID: Uuid = Uuid([8; 16]);
const REBORN_ID: Uuid = Uuid([9; 16]);

/// The group has offset 5 in both partitions of both topics, and has never had a member.
fn with_offsets() -> Broker {
    let mut broker = Broker::new();
    broker.cluster.set_topic(OTHER, OTHER_ID, 2);
    let mut commit = dynamic("tool").commit(-1, 5);
    let both = |(name, id)| committed_topic(name, id, &[0, 1], 5);
    commit.topics = [(TOPIC, TOPIC_ID), (OTHER, OTHER_ID)].map(both).into();
    assert_eq!(broker.code(9, commit), 0);
    broker
}

fn subscription(topic: &str) -> Vec<u8> {
    let subscription = Subscription { topics: vec![topic.to_owned()], ..Default::default() };
    Versioned::new(3, subscription).encode().unwrap()
}

fn reading(topic: &str, client: Client) -> Client {
    Client { metadata: Some(subscription(topic)), ..client }
}

/// The reply as `topic partition:code…`, or else its own error.
fn delete(broker: &mut Broker, topics: &[(&str, &[i32])]) -> String {
    let reply = body!(OffsetDelete, broker.call(0, dynamic("tool").delete_offsets(topics)));
    let mut words: Vec<_> =
        reply.error_code.is_error().then(|| reply.error_code.0.to_string()).into_iter().collect();
    for topic in reply.topics {
        words.push(topic.name);
        let codes = topic.partitions.iter();
        words.extend(codes.map(|p| format!("{}:{}", p.partition_index, p.error_code.0)));
    }
    words.join(" ")
}

fn delete_both(broker: &mut Broker) -> String {
    delete(broker, &[(TOPIC, &[0]), (OTHER, &[0])])
}

/// Of every offset that the group has, as `topic partition`.
fn kept(broker: &mut Broker) -> Vec<String> {
    let topics = body!(OffsetFetch, broker.call(5, dynamic("tool").fetch_of(None))).topics;
    let partitions = topics.iter().flat_map(|t| t.partitions.iter().map(move |p| (t, p)));
    partitions.map(|(topic, p)| format!("{} {}", topic.name, p.partition_index)).collect()
}

#[test]
fn the_group_is_checked_before_the_topics() {
    let mut broker = Broker::new();
    for topics in [&[(TOPIC, &[0][..])][..], &[("absent", &[0])], &[]] {
        assert_eq!(delete(&mut broker, topics), "69");
    }
    let nameless = Client { group: "", ..dynamic("tool") };
    assert_eq!(broker.code(9, nameless.commit(-1, 5)), 0);
    assert_eq!(broker.code(0, nameless.delete_offsets(&[(TOPIC, &[0])])), 24);
}

#[test]
fn unknown_partitions_lead_the_reply_and_repeats_are_repeated() {
    let broker = with_offsets();
    let answer = |topics: &[(&str, &[i32])]| delete(&mut broker.clone(), topics);
    assert_eq!(
        answer(&[(TOPIC, &[0, 9, 0, 1]), ("absent", &[0]), (OTHER, &[])]),
        "orders 9:3 0:0 0:0 1:0 absent 0:3"
    );
    assert_eq!(
        answer(&[(TOPIC, &[0]), ("absent", &[0]), (OTHER, &[9]), (TOPIC, &[1])]),
        "absent 0:3 payments 9:3 orders 0:0 1:0"
    );
    assert_eq!((answer(&[]), answer(&[("absent", &[])])), (String::new(), "absent".to_owned()));
}

#[test]
fn only_the_named_offsets_go_and_the_group_outlives_the_last() {
    let mut broker = with_offsets();
    delete(&mut broker, &[(TOPIC, &[0, 1]), (OTHER, &[0])]);
    assert_eq!(kept(&mut broker), ["payments 1"]);
    broker.reload();
    assert_eq!(kept(&mut broker), ["payments 1"]);
    assert_eq!(delete(&mut broker, &[(OTHER, &[0, 1])]), "payments 0:0 1:0");
    assert_eq!((kept(&mut broker).len(), broker.state().as_str()), (0, "Empty"));
}

#[test]
fn a_topic_is_protected_by_the_subscriptions_that_its_generation_began_with() {
    let (mut broker, mut a) = (with_offsets(), reading(TOPIC, dynamic("a")));
    let join = broker.enter(&mut a);
    assert_eq!(delete_both(&mut broker), "orders 0:86 payments 0:86");
    broker.wait_for(join);
    assert_eq!(delete_both(&mut broker), "orders 0:86 payments 0:0");
    broker.sync(&a, &[]);
    broker.reload();
    assert_eq!(delete_both(&mut broker), "orders 0:86 payments 0:0");
    assert_eq!(kept(&mut broker), ["orders 0", "orders 1", "payments 1"]);

    let mut b = reading(OTHER, dynamic("b"));
    broker.enter(&mut b);
    assert_eq!(delete_both(&mut broker), "orders 0:86 payments 0:0");
    broker.leave(&a);
    assert_eq!(delete_both(&mut broker), "orders 0:0 payments 0:86");
    broker.leave(&b);
    assert_eq!(delete_both(&mut broker), "orders 0:0 payments 0:0");
    broker.enter(&mut reading(TOPIC, dynamic("c")));
    assert_eq!(delete_both(&mut broker), "orders 0:0 payments 0:0");
}

#[test]
fn a_static_member_that_restarts_with_other_topics_protects_the_old_ones() {
    let mut broker = with_offsets();
    let [a] = broker.form([reading(TOPIC, fixed("a"))]);
    assert_eq!(broker.join_code(&reading(OTHER, a.restarted())), 0);
    assert_eq!(delete_both(&mut broker), "orders 0:86 payments 0:0");
}

#[test]
fn a_subscription_is_read_as_version_0_and_an_unreadable_one_protects_everything() {
    let whole = subscription(TOPIC);
    for (metadata, expected) in [
        (whole[..whole.len() - 10].to_vec(), "orders 0:86 payments 0:0"),
        ([&[0xff], &whole[1..]].concat(), "orders 0:86 payments 0:0"),
        (vec![1], "orders 0:86 payments 0:86"),
    ] {
        let mut broker = with_offsets();
        broker.form([Client { metadata: Some(metadata), ..dynamic("a") }]);
        assert_eq!(delete_both(&mut broker), expected);
    }
}

#[test]
fn another_protocol_type_is_68_until_the_group_is_empty() {
    let mut broker = with_offsets();
    let [a] = broker.form([Client { protocol_type: "connect", ..reading(TOPIC, dynamic("a")) }]);
    assert_eq!(delete_both(&mut broker), "68");
    assert_eq!(delete(&mut broker, &[("absent", &[0])]), "68");
    broker.leave(&a);
    assert_eq!(delete_both(&mut broker), "orders 0:0 payments 0:0");
}

#[test]
fn the_reply_waits_for_the_write_and_a_failed_one_keeps_the_offset() {
    for (outcome, code, offset) in [(Ok(()), 0, -1), (Err(StoreError::Unavailable), 15, 5)] {
        let mut broker = with_offsets();
        broker.holds_writes = true;
        let token = broker.send(0, dynamic("tool").delete_offsets(&[(TOPIC, &[0])]));
        assert_eq!(broker.error(token), None);
        broker.finish_write(outcome);
        assert_eq!((broker.error(token), broker.offsets()), (Some(code), vec![offset, 5]));
    }
}

#[test]
fn a_deleted_topic_takes_its_offsets_with_it_but_not_the_group() {
    let mut broker = with_offsets();
    broker.delete_topic(TOPIC);
    assert_eq!(kept(&mut broker), ["payments 0", "payments 1"]);
    assert_eq!(broker.compacted().len(), 2);
    broker.delete_topic(OTHER);
    assert_eq!((kept(&mut broker).len(), broker.state().as_str()), (0, "Empty"));
}

#[test]
fn a_commit_that_is_being_stored_does_not_outlive_its_topic() {
    let mut broker = Broker::new();
    broker.holds_writes = true;
    let commit = broker.send(9, dynamic("tool").commit(-1, 5));
    broker.delete_topic(TOPIC);
    broker.cluster.set_topic(TOPIC, REBORN_ID, 2);
    broker.finish_write(Ok(()));
    assert_eq!((broker.error(commit), broker.offsets()), (Some(0), vec![-1, -1]));
    broker.finish_write(Ok(()));
    assert_eq!(broker.compacted(), []);
}

#[test]
fn a_load_deletes_the_offsets_of_a_topic_that_is_gone_or_is_another_by_now() {
    for reborn_id in [None, Some(REBORN_ID)] {
        let mut broker = with_offsets();
        broker.resign();
        broker.input(Input::Elected { partition: broker.partition() });
        broker.delete_topic(TOPIC);
        reborn_id.into_iter().for_each(|id| broker.cluster.set_topic(TOPIC, id, 2));
        assert_eq!(broker.compacted().len(), 4);
        broker.reload();
        assert_eq!(kept(&mut broker), ["payments 0", "payments 1"]);
        assert_eq!(broker.compacted().len(), 2);
    }
}

#[test]
fn an_offset_stored_without_a_topic_id_loads() {
    let json = r#"{"offset": {"group_id": "g", "topic": "orders", "partition": 1, "value":
        {"offset": 5, "leader_epoch": -1, "metadata": "", "committed_ms": 0, "expires_ms": null}}}"#;
    let mut broker = Broker::new();
    broker.load(vec![serde_json::from_str::<Record>(json).unwrap()]);
    assert_eq!(broker.offsets(), [-1, 5]);
}
