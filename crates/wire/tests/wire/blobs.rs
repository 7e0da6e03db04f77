//! The consumer protocol inside JoinGroup and SyncGroup.

use groupscope_wire::consumer::{
    Assignment, CooperativeUserData, StickyUserData, Subscription, TopicPartitions, Versioned,
};
use groupscope_wire::inspect::{self, Context, Inspection};
use groupscope_wire::messages::{JoinGroupProtocol, JoinGroupRequest};
use groupscope_wire::{Flaw, RequestFrame};

use crate::{assert_covers, value_at};

/// Written by kafka-clients 4.4 in versions 0 to 3, for topics b and a, owning b-1 and a-2 since
/// generation 9, in rack r1.
const JAVA_SUBSCRIPTIONS: [&str; 4] = [
    "000000000002000161000162ffffffff",
    "000100000002000161000162ffffffff0000000200016100000001000000020001620000000100000001",
    "000200000002000161000162ffffffff000000020001610000000100000002000162000000010000000100000009",
    "000300000002000161000162ffffffff00000002000161000000010000000200016200000001000000010000000900027231",
];
/// Written by kafka-clients 4.4 for a-0 and a-2. Its other versions differ in the version alone.
const JAVA_ASSIGNMENT: &str = "000300000001000161000000020000000000000002ffffffff";
/// What Java's two sticky assignors wrote after being given a-2 in generation 9.
const JAVA_STICKY_DATA: &str = "00000001000161000000010000000200000009";
const JAVA_COOPERATIVE_DATA: &str = "00000009";
/// From the JoinGroup capture.
const LIBRDKAFKA_SUBSCRIPTION: &str =
    "000300000001000a746573742d746f7069630000000000000000ffffffff0000";

pub(crate) const EXAMPLES: [&str; 4] = [
    JAVA_SUBSCRIPTIONS[3],
    JAVA_ASSIGNMENT,
    LIBRDKAFKA_SUBSCRIPTION,
    "0000000000010001610000001300000001000161000000010000000200000009",
];

#[test]
fn each_subscription_version_adds_its_field() {
    for (version, text) in (0..).zip(JAVA_SUBSCRIPTIONS) {
        let owned = vec![partitions("a", &[2]), partitions("b", &[1])];
        let expected = Subscription {
            topics: vec!["a".into(), "b".into()],
            user_data: None,
            owned_partitions: if version >= 1 { owned } else { Vec::new() },
            generation_id: if version >= 2 { 9 } else { -1 },
            rack_id: (version >= 3).then(|| "r1".into()),
        };
        let expected = Versioned::new(version, expected);
        assert_eq!(Subscription::decode(&bytes(text)).unwrap(), expected);
        assert_eq!(expected.encode().unwrap(), bytes(text));
    }
}

#[test]
fn assignment_versions_share_one_layout() {
    for version in 0..=3 {
        let blob = bytes(&format!("000{version}{}", &JAVA_ASSIGNMENT[4..]));
        let body =
            Assignment { assigned_partitions: vec![partitions("a", &[0, 2])], user_data: None };
        assert_eq!(Assignment::decode(&blob).unwrap(), Versioned::new(version, body));
    }
}

#[test]
fn a_higher_version_is_read_as_3_and_a_negative_one_is_refused() {
    let future = bytes(&format!("0009{}beef", &JAVA_SUBSCRIPTIONS[3][4..]));
    let read = Subscription::decode(&future).unwrap();
    assert_eq!(read.body, Subscription::decode(&bytes(JAVA_SUBSCRIPTIONS[3])).unwrap().body);
    assert_eq!(read.encode().unwrap(), future);
    let future = bytes(&format!("0009{}beef", &JAVA_ASSIGNMENT[4..]));
    assert_eq!(Assignment::decode(&future).unwrap().extra, [0xbe, 0xef]);

    let negative = bytes("ffff00000000ffffffff");
    assert_eq!(Subscription::decode(&negative).unwrap_err().flaw, Flaw::NegativeVersion(-1));
    assert_eq!(Assignment::decode(&negative).unwrap_err().path, "version");
}

#[test]
fn empty_user_data_and_rack_stay_apart_from_null() {
    let read = Subscription::decode(&bytes(LIBRDKAFKA_SUBSCRIPTION)).unwrap();
    assert_eq!((&read.body.user_data, &read.body.rack_id), (&Some(vec![]), &Some(String::new())));
    assert_eq!(read.encode().unwrap(), bytes(LIBRDKAFKA_SUBSCRIPTION));
}

#[test]
fn a_blob_is_not_flexible_in_a_flexible_frame() {
    let inspection = inspect_join("consumer", "range", bytes(JAVA_SUBSCRIPTIONS[3]));
    assert_eq!(inspection.problems, []);
    assert_eq!(value_at(&inspection, "protocols[0].metadata.rack_id"), "\"r1\"");
}

#[test]
fn sticky_data_is_read_with_and_without_its_generation() {
    let older = &JAVA_STICKY_DATA[..JAVA_STICKY_DATA.len() - 8];
    for (text, version, generation) in [(JAVA_STICKY_DATA, 1, 9), (older, 0, -1)] {
        let expected =
            StickyUserData { previous_assignment: vec![partitions("a", &[2])], generation };
        assert_eq!(expected.encode(version).unwrap(), bytes(text));
        assert_eq!(StickyUserData::decode(&bytes(text)).unwrap(), (expected, version));
        let inspection = inspect_user_data("sticky", text);
        assert_eq!(user_data(&inspection, ".previous_assignment[0].partitions[0]"), "2");
    }
}

#[test]
fn cooperative_sticky_data_is_read_in_both_layouts() {
    let java = CooperativeUserData::decode(&bytes(JAVA_COOPERATIVE_DATA)).unwrap();
    assert_eq!((java.generation, java.encode()), (9, bytes(JAVA_COOPERATIVE_DATA)));
    let java = inspect_user_data("cooperative-sticky", JAVA_COOPERATIVE_DATA);
    assert_eq!(user_data(&java, ".generation"), "9");

    let librdkafka = inspect_user_data("cooperative-sticky", JAVA_STICKY_DATA);
    assert_eq!(user_data(&librdkafka, ".previous_assignment[0].topic"), "\"a\"");
    assert_eq!(user_data(&librdkafka, ".generation"), "9");
}

#[test]
fn cut_sticky_data_names_its_missing_field_and_foreign_data_stays_raw() {
    let cut = &JAVA_STICKY_DATA[..JAVA_STICKY_DATA.len() - 16];
    let error = StickyUserData::decode(&bytes(cut)).unwrap_err();
    assert_eq!((error.offset, error.path.as_str()), (7, "user_data"));
    let [problem] = &inspect_user_data("sticky", cut).problems[..] else { panic!() };
    assert!(problem.path.ends_with("user_data.previous_assignment[0].partitions[0]"), "{problem}");
    for (assignor, data) in [("sticky", "ffee00"), ("custom", JAVA_STICKY_DATA)] {
        let inspection = inspect_user_data(assignor, data);
        assert_eq!(inspection.problems, []);
        assert_eq!(user_data(&inspection, ""), data);
    }
}

#[test]
fn connect_metadata_stays_raw_even_if_it_would_fit() {
    let inspection = inspect_join("connect", "sessioned", bytes(JAVA_SUBSCRIPTIONS[0]));
    assert_eq!(inspection.problems, []);
    assert_eq!(value_at(&inspection, "protocols[0].metadata"), JAVA_SUBSCRIPTIONS[0]);
}

/// kafka-go writes these, and a Java leader fails on them.
#[test]
fn a_subscription_that_says_version_1_but_stops_at_0_names_the_missing_field() {
    let blob = bytes(&format!("0001{}", &JAVA_SUBSCRIPTIONS[0][4..]));
    let error = Subscription::decode(&blob).unwrap_err().to_string();
    assert_eq!(
        error,
        "at byte 16, in `owned_partitions.length`: needs 4 bytes, but only 0 are left"
    );

    let inspection = inspect_join("consumer", "range", blob);
    let paths: Vec<_> = inspection.problems.iter().map(|it| &it.path).collect();
    assert_eq!(paths, ["protocols[0].metadata.owned_partitions.length"]);
    assert_eq!(value_at(&inspection, "protocols[0].metadata.topics[1]"), "\"b\"");
    assert_eq!(value_at(&inspection, "reason"), "null");
}

fn inspect_join(protocol_type: &str, name: &str, metadata: Vec<u8>) -> Inspection {
    let protocols = vec![JoinGroupProtocol { name: name.into(), metadata, ..Default::default() }];
    let body =
        JoinGroupRequest { protocol_type: protocol_type.into(), protocols, ..Default::default() };
    let frame = RequestFrame::new(9, 1, "c", body.into()).encode().unwrap();
    let inspection = inspect::request(&frame, Context::default());
    assert_covers(&inspection, &frame);
    inspection
}

fn inspect_user_data(assignor: &str, data: &str) -> Inspection {
    let subscription = Subscription { user_data: Some(bytes(data)), ..Default::default() };
    inspect_join("consumer", assignor, Versioned::new(3, subscription).encode().unwrap())
}

fn user_data(inspection: &Inspection, path: &str) -> String {
    value_at(inspection, &format!("protocols[0].metadata.user_data{path}"))
}

fn partitions(topic: &str, numbers: &[i32]) -> TopicPartitions {
    TopicPartitions { topic: topic.into(), partitions: numbers.to_vec() }
}

fn bytes(text: &str) -> Vec<u8> {
    hex::decode(text).unwrap()
}
