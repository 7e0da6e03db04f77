//! Agreement with the `kafka-protocol` crate, which is generated from Kafka's own definitions.

use bytes::{Bytes, BytesMut};
use groupscope_wire::consumer::{Assignment, Subscription, TopicPartitions, Versioned};
use groupscope_wire::inspect::Context;
use groupscope_wire::{ApiKey, Direction};
use kafka_protocol::messages as theirs;
use kafka_protocol::protocol::{Decodable, Encodable, HeaderVersion, Message};

use crate::generate::{self, Values, for_tapes};
use crate::{Shape, assert_covers};

#[test]
fn every_shared_version_has_the_same_fields_values_and_bytes() {
    for_tapes(24, |tape| {
        let mut only_ours = Vec::new();
        for shape in Shape::all() {
            let (frame, written) = generate::frame(shape, tape);
            let ours = shape.decode(&frame).unwrap_or_else(|error| panic!("{shape:?}: {error}"));
            assert_eq!(ours.encoded, frame, "{shape:?}");
            let our_values = values_in(&ours.debug);
            assert_holds(&our_values, &written, shape);
            let inspection = shape.inspect(&frame, Context::default());
            assert_eq!(inspection.problems.is_empty(), !shape.is_broker(), "{shape:?}");
            assert_covers(&inspection, &frame);

            let Some(their_values) = read_with_peer(shape, &frame) else {
                only_ours.push(format!(
                    "{} {} {}",
                    shape.api,
                    shape.direction.name(),
                    shape.version
                ));
                continue;
            };
            assert_holds(&their_values, &written, shape);
            // What the version leaves out takes Kafka's default.
            for (path, value) in our_values.iter().filter(|(_, value)| *value != "None") {
                assert!(their_values.get(path).is_none_or(|it| it == value), "{shape:?} {path}");
            }
        }
        for shape in only_ours {
            assert!(crate::java::FRAMES.contains(&format!("\n{shape} ")), "{shape} has no oracle");
        }
    });
}

#[test]
fn consumer_blobs_have_the_same_fields_values_and_bytes() {
    for_tapes(64, |tape| {
        let name = |at: usize| "aé-z".repeat(usize::from(tape[at] % 3)) + &tape[at + 1].to_string();
        let numbers =
            |at: usize| tape[at..][..usize::from(tape[at] % 4)].iter().map(|&it| it.into());
        let owned =
            |at: usize| TopicPartitions { topic: name(at), partitions: numbers(at + 2).collect() };
        let owned: Vec<_> = (0..usize::from(tape[0] % 3)).map(|it| owned(10 + 10 * it)).collect();
        let user_data = (tape[1] % 3 > 0).then(|| tape[50..][..usize::from(tape[2] % 4)].to_vec());
        for version in 0..=3 {
            let subscription = Subscription {
                topics: (0..usize::from(tape[3] % 3)).map(|it| name(60 + 2 * it)).collect(),
                user_data: user_data.clone(),
                owned_partitions: if version >= 1 { owned.clone() } else { Vec::new() },
                generation_id: if version >= 2 { tape[4].into() } else { -1 },
                rack_id: (version >= 3 && tape[5] % 2 == 0).then(|| name(70)),
            };
            let ours = Versioned::new(version, subscription);
            let bytes = ours.encode().unwrap();
            assert_eq!(Subscription::decode(&bytes).unwrap(), ours);
            let read = read_body::<theirs::ConsumerProtocolSubscription>(&bytes[2..], version);
            assert_eq!(read, values_in(&format!("{:#?}", ours.body)));

            let body =
                Assignment { assigned_partitions: owned.clone(), user_data: user_data.clone() };
            let ours = Versioned::new(version, body);
            let bytes = ours.encode().unwrap();
            assert_eq!(Assignment::decode(&bytes).unwrap(), ours);
            let read = read_body::<theirs::ConsumerProtocolAssignment>(&bytes[2..], version);
            assert_eq!(read, values_in(&format!("{:#?}", ours.body)));
        }
    });
}

fn assert_holds(read: &Values, written: &Values, shape: Shape) {
    for (path, value) in written {
        assert_eq!(read.get(path), Some(value), "{shape:?} {path} in {read:#?}");
    }
}

/// `None` if the peer lacks the version.
fn read_with_peer(shape: Shape, frame: &[u8]) -> Option<Values> {
    macro_rules! by_api {
        ($($api:ident $request:ident $response:ident,)*) => {
            match (shape.api, shape.direction) {
                $(
                    (ApiKey::$api, Direction::Request) => {
                        read_frame::<theirs::RequestHeader, theirs::$request>(frame, shape.version)
                    }
                    (ApiKey::$api, Direction::Response) => {
                        read_frame::<theirs::ResponseHeader, theirs::$response>(frame, shape.version)
                    }
                )*
                _ => panic!("add {} to this table", shape.api),
            }
        };
    }
    by_api! {
        API_VERSIONS ApiVersionsRequest ApiVersionsResponse,
        CONSUMER_GROUP_DESCRIBE ConsumerGroupDescribeRequest ConsumerGroupDescribeResponse,
        CONSUMER_GROUP_HEARTBEAT ConsumerGroupHeartbeatRequest ConsumerGroupHeartbeatResponse,
        CREATE_PARTITIONS CreatePartitionsRequest CreatePartitionsResponse,
        CREATE_TOPICS CreateTopicsRequest CreateTopicsResponse,
        DELETE_GROUPS DeleteGroupsRequest DeleteGroupsResponse,
        DELETE_RECORDS DeleteRecordsRequest DeleteRecordsResponse,
        DELETE_TOPICS DeleteTopicsRequest DeleteTopicsResponse,
        DESCRIBE_CLUSTER DescribeClusterRequest DescribeClusterResponse,
        DESCRIBE_CONFIGS DescribeConfigsRequest DescribeConfigsResponse,
        DESCRIBE_GROUPS DescribeGroupsRequest DescribeGroupsResponse,
        FETCH FetchRequest FetchResponse,
        FIND_COORDINATOR FindCoordinatorRequest FindCoordinatorResponse,
        HEARTBEAT HeartbeatRequest HeartbeatResponse,
        INIT_PRODUCER_ID InitProducerIdRequest InitProducerIdResponse,
        JOIN_GROUP JoinGroupRequest JoinGroupResponse,
        LEAVE_GROUP LeaveGroupRequest LeaveGroupResponse,
        LIST_GROUPS ListGroupsRequest ListGroupsResponse,
        LIST_OFFSETS ListOffsetsRequest ListOffsetsResponse,
        METADATA MetadataRequest MetadataResponse,
        OFFSET_COMMIT OffsetCommitRequest OffsetCommitResponse,
        OFFSET_DELETE OffsetDeleteRequest OffsetDeleteResponse,
        OFFSET_FETCH OffsetFetchRequest OffsetFetchResponse,
        OFFSET_FOR_LEADER_EPOCH OffsetForLeaderEpochRequest OffsetForLeaderEpochResponse,
        PRODUCE ProduceRequest ProduceResponse,
        SYNC_GROUP SyncGroupRequest SyncGroupResponse,
    }
}

fn read_frame<H, B>(frame: &[u8], version: i16) -> Option<Values>
where
    H: Decodable,
    B: Message + HeaderVersion + Decodable + Encodable + std::fmt::Debug,
{
    (B::VERSIONS.min..=B::VERSIONS.max).contains(&version).then(|| {
        let mut rest = Bytes::copy_from_slice(&frame[4..]);
        H::decode(&mut rest, B::header_version(version)).unwrap();
        read_body::<B>(&rest, version)
    })
}

fn read_body<B: Decodable + Encodable + std::fmt::Debug>(bytes: &[u8], version: i16) -> Values {
    let mut rest = Bytes::copy_from_slice(bytes);
    let body = B::decode(&mut rest, version).unwrap();
    assert!(rest.is_empty(), "v{version} left bytes after {body:?}");
    let debug = format!("{body:#?}");
    let mut again = BytesMut::new();
    body.encode(&mut again, version).unwrap();
    // Kafka omits a tagged field that holds its default, where we keep what was sent.
    let has_tags = ["ApiVersionsResponse", "CreateTopicsResponse", "Fetch", "ProduceResponse"];
    let is_trimmed = again.len() < bytes.len() && has_tags.iter().any(|it| debug.starts_with(it));
    assert!(again == bytes || is_trimmed, "v{version} {body:?}");
    values_in(&debug)
}

/// Flattens `{:#?}` output into paths, looking through options and newtypes.
pub(crate) fn values_in(debug: &str) -> Values {
    let mut values = Values::new();
    // Each open bracket's path, and for a list its count of items so far.
    let mut open = vec![(String::new(), None)];
    for line in debug.lines().map(|line| line.trim().trim_end_matches(',')) {
        if matches!(line, "}" | "]" | ")") {
            open.pop();
            continue;
        }
        let (parent, items) = open.last_mut().unwrap();
        let (path, value) = match (line.split_once(": ").filter(|it| !it.0.contains('"')), items) {
            (Some((name, value)), _) => (format!("{parent}.{name}"), value),
            (None, Some(count)) => {
                *count += 1;
                (format!("{parent}[{}]", *count - 1), line)
            }
            (None, None) => (parent.clone(), line),
        };
        if value.ends_with(['{', '[', '(']) {
            open.push((path, value.ends_with('[').then_some(0)));
        } else if !matches!(value, "[]" | "{}" | "b\"\"") && !path.contains("unknown_tag") {
            insert(&mut values, &path, value);
        }
    }
    values
}

/// The two crates hold raw bytes and ids in different types, so both become a list of numbers.
fn insert(values: &mut Values, path: &str, value: &str) {
    let field = path.trim_end_matches(|it: char| it.is_ascii_digit() || it == '[' || it == ']');
    let is_id = field.ends_with("topic_id") || field.ends_with("directory_id");
    let bytes = if let Some(literal) = value.strip_prefix("b\"") {
        unescape(&literal.as_bytes()[..literal.len() - 1])
    } else if is_id && field == path && value != "None" {
        hex::decode(value.replace('-', "")).unwrap()
    } else if field != path
        && (is_id || ["data", "assignment", "records"].iter().any(|it| field.ends_with(it)))
    {
        vec![value.parse().unwrap()]
    } else {
        values.insert(path.to_owned(), value.to_owned());
        return;
    };
    let list = values.entry(field.to_owned()).or_default();
    for byte in bytes {
        *list += &format!("{}{byte}", if list.is_empty() { "" } else { " " });
    }
}

fn unescape(mut literal: &[u8]) -> Vec<u8> {
    let mut bytes = Vec::new();
    while !literal.is_empty() {
        let (byte, width) = match *literal {
            [b'\\', b'x', high, low, ..] => (hex::decode([high, low]).unwrap()[0], 4),
            [b'\\', b'n', ..] => (b'\n', 2),
            [b'\\', b'r', ..] => (b'\r', 2),
            [b'\\', b't', ..] => (b'\t', 2),
            [b'\\', b'0', ..] => (0, 2),
            [b'\\', byte, ..] => (byte, 2),
            _ => (literal[0], 1),
        };
        bytes.push(byte);
        literal = &literal[width..];
    }
    bytes
}
