//! Given the replies that a real client got, a member sends the bytes that it sent, when it did.

use std::collections::VecDeque;

use groupscope_events::Millis;
use groupscope_member::{Action, Client, Input, Log, Member, MemberConfig};
use groupscope_wire::consumer::Assignment;
use groupscope_wire::{ApiKey, Request, RequestFrame};

use crate::rig::{COOPERATIVE, Rig, config, topics};

const JAVA_RUN: [(&str, &str); 2] =
    [("session.timeout.ms", "10000"), ("max.poll.interval.ms", "15000")];
const LIBRDKAFKA_RUN: [(&str, &str); 4] = [
    // It shows in no request, and lets the recorded commits stand in for the log.
    ("auto.offset.reset", "earliest"),
    ("session.timeout.ms", "6000"),
    ("max.poll.interval.ms", "8000"),
    ("topic.metadata.refresh.interval.ms", "20000"),
];

#[test]
fn java_eager_leader() {
    let recording = include_str!("recorded/java-eager-a.txt");
    replay(recording, java("a", &[]), vec![], 120_000);
}

#[test]
fn java_eager_follower_that_closes() {
    let recording = include_str!("recorded/java-eager-b.txt");
    replay(recording, java("b", &[]), vec![(29_816, Input::Close)], 40_000);
}

#[test]
fn java_cooperative_leader() {
    let recording = include_str!("recorded/java-cooperative-a.txt");
    replay(&with_sorted_shares(recording), java("a", &[COOPERATIVE]), vec![], 120_000);
}

#[test]
fn java_cooperative_follower_that_stalls() {
    let recording = include_str!("recorded/java-cooperative-d.txt");
    let stall = (16_528, Input::Stall { until_ms: 41_550 });
    replay(recording, java("d", &[COOPERATIVE]), vec![stall], 57_000);
}

#[test]
fn librdkafka_eager_leader_with_new_partitions_and_topics() {
    let recording = include_str!("recorded/librdkafka-eager-leader.txt");
    let inputs = vec![(52_030, Input::Subscribe(topics(&["orders"]))), (61_990, Input::Close)];
    replay(&with_sorted_shares(recording), librdkafka("e", "ea", &[]), inputs, 70_000);
}

#[test]
fn librdkafka_cooperative_follower_that_stalls() {
    let recording = include_str!("recorded/librdkafka-cooperative-follower.txt");
    let inputs = vec![(7_009, Input::Stall { until_ms: 21_009 }), (39_970, Input::Close)];
    replay(recording, librdkafka("c", "cb", &[COOPERATIVE]), inputs, 50_000);
}

#[test]
fn librdkafka_static_member_that_stalls() {
    let recording = include_str!("recorded/librdkafka-static.txt");
    let config = librdkafka("s", "sa", &[("group.instance.id", "s-1"), ("client.rack", "r1")]);
    // The real client looks at its poll timer twice a second, and noticed 460 ms late.
    let inputs = vec![(8_450, Input::Stall { until_ms: 21_950 }), (29_960, Input::Close)];
    replay(&with_sorted_shares(recording), config, inputs, 40_000);
}

#[test]
fn librdkafka_first_join_is_the_published_frame() {
    let frames = include_str!("../../../../tests/fixtures/join-capture/frames.hex");
    let captured = hex::decode(frames.lines().next().unwrap()).unwrap();
    let (group, client) = ("my-consumer-group", "this_is_client_id");
    let mut rig =
        Rig::new(MemberConfig::new(Client::Librdkafka, group, client, topics(&["test-topic"])));
    rig.broker.topics.insert("test-topic".into(), 3);
    rig.run_for(100);
    let join = &rig.sent(ApiKey::JOIN_GROUP)[0];
    assert_eq!(without_correlation_id(&join.frame), without_correlation_id(&captured));
}

fn java(client_id: &str, settings: &[(&str, &str)]) -> MemberConfig {
    config(Client::Java, &[&JAVA_RUN[..], &[("client.id", client_id)], settings].concat())
}

fn librdkafka(group: &str, client_id: &str, settings: &[(&str, &str)]) -> MemberConfig {
    let mut config =
        MemberConfig::new(Client::Librdkafka, group, client_id, topics(&["orders", "payments"]));
    for (key, value) in LIBRDKAFKA_RUN.iter().chain(settings) {
        config.set(key, value).unwrap();
    }
    config
}

#[derive(Clone)]
struct Exchange {
    sent_ms: Millis,
    answered_ms: Millis,
    request: Vec<u8>,
    reply: Vec<u8>,
}

/// A real client lags by its start-up and its coarse timers.
const SLACK_MS: Millis = 1_100;
/// How often a client asks these depends on its fetching, which is not simulated.
const LOOKUPS: [ApiKey; 3] = [ApiKey::API_VERSIONS, ApiKey::METADATA, ApiKey::FIND_COORDINATOR];

fn replay(text: &str, config: MemberConfig, inputs: Vec<(Millis, Input)>, end_ms: Millis) {
    let recording = Recording(text.lines().map(parse).collect());
    let mut expected = recording.0.clone();
    expected.retain(|it| !LOOKUPS.contains(&api_of(&it.request)));
    let mut inputs = VecDeque::from(inputs);
    let (mut member, mut effects) = Member::start(0, config, vec![1], 0);
    let mut now_ms = 0;
    while now_ms < end_ms {
        for action in &effects.actions {
            let Action::Send { connection, frame, .. } = action else { continue };
            let (mut bytes, at_ms) = if LOOKUPS.contains(&api_of(frame)) {
                (recording.look_up(frame, now_ms), now_ms + 1)
            } else {
                let exchange = take_expected(&mut expected, frame, now_ms);
                (exchange.reply, exchange.answered_ms.max(now_ms + 1))
            };
            bytes[4..8].copy_from_slice(&frame[8..12]);
            let on_same = |input: &Input| matches!(input, Input::Frame { connection: other, .. } if other == connection);
            let earlier =
                inputs.iter().filter(|(_, input)| on_same(input)).map(|(at_ms, _)| *at_ms);
            let at_ms = earlier.fold(at_ms, Millis::max);
            let place = inputs.partition_point(|(other_ms, _)| *other_ms <= at_ms);
            inputs.insert(place, (at_ms, Input::Frame { connection: *connection, bytes }));
        }
        let timer_ms = effects.next_deadline_ms.unwrap_or(end_ms).min(end_ms);
        let input;
        (now_ms, input) = match inputs.front() {
            Some((at_ms, _)) if *at_ms <= timer_ms => inputs.pop_front().unwrap(),
            _ => (timer_ms, Input::Timer),
        };
        effects = member.handle(now_ms, input, &recording);
    }
    let missed = expected.iter().find(|it| it.sent_ms + SLACK_MS < end_ms);
    assert_eq!(missed.map(|it| (it.sent_ms, api_of(&it.request).to_string())), None, "never sent");
}

fn take_expected(expected: &mut Vec<Exchange>, frame: &[u8], now_ms: Millis) -> Exchange {
    let api = api_of(frame);
    let place = expected.iter().position(|it| api_of(&it.request) == api);
    let exchange = expected.remove(place.unwrap_or_else(|| panic!("extra {api} at {now_ms}")));
    let sent_ms = exchange.sent_ms;
    assert!(now_ms.abs_diff(sent_ms) < SLACK_MS, "{api} at {now_ms}, recorded at {sent_ms}");
    let [ours, theirs] = [frame, &exchange.request].map(without_correlation_id);
    assert_eq!(ours, theirs, "{api} at {now_ms}");
    exchange
}

struct Recording(Vec<Exchange>);

impl Recording {
    fn look_up(&self, frame: &[u8], now_ms: Millis) -> Vec<u8> {
        let request = without_correlation_id(frame);
        let same = self.0.iter().filter(|it| without_correlation_id(&it.request) == request);
        let nearest = same.min_by_key(|it| it.sent_ms.abs_diff(now_ms));
        nearest.unwrap_or_else(|| panic!("never recorded: {request}")).reply.clone()
    }
}

/// A partition ends at the offset that the real client committed next.
impl Log for Recording {
    fn end_offset(&self, topic: &str, partition: i32, at_ms: Millis) -> i64 {
        let soon = self.0.iter().filter(|it| (at_ms..at_ms + 4_500).contains(&(it.sent_ms + 50)));
        let next =
            soon.map(|it| RequestFrame::decode(&it.request).unwrap().body).find_map(|body| {
                match body {
                    Request::OffsetCommit(commit) => Some(commit.topics),
                    _ => None,
                }
            });
        let named = next.into_iter().flatten().filter(|it| it.name == topic);
        let found = named.flat_map(|it| it.partitions).find(|it| it.partition_index == partition);
        found.map_or(0, |it| it.committed_offset)
    }
}

/// Java's sticky leaders and librdkafka's list a share in the order they dealt it. Ours sort it.
fn with_sorted_shares(recording: &str) -> String {
    recording.lines().map(sort_shares).collect()
}

fn sort_shares(line: &str) -> String {
    let Exchange { sent_ms, answered_ms, request, reply } = parse(line);
    let mut frame = RequestFrame::decode(&request).unwrap();
    if let Request::SyncGroup(sync) = &mut frame.body {
        for share in &mut sync.assignments {
            let mut decoded = Assignment::decode(&share.assignment).unwrap();
            let listed = &mut decoded.body.assigned_partitions;
            listed.sort_by_key(|it| it.topic.clone());
            listed.iter_mut().for_each(|it| it.partitions.sort_unstable());
            share.assignment = decoded.encode().unwrap();
        }
    }
    let [request, reply] = [frame.encode().unwrap(), reply].map(hex::encode);
    format!("{sent_ms} {answered_ms} {request} {reply}\n")
}

fn parse(line: &str) -> Exchange {
    let words: Vec<&str> = line.split(' ').collect();
    Exchange {
        sent_ms: words[0].parse().unwrap(),
        answered_ms: words[1].parse().unwrap(),
        request: hex::decode(words[2]).unwrap(),
        reply: hex::decode(words[3]).unwrap(),
    }
}

fn api_of(frame: &[u8]) -> ApiKey {
    ApiKey(i16::from_be_bytes([frame[4], frame[5]]))
}

fn without_correlation_id(frame: &[u8]) -> String {
    hex::encode([&frame[..8], &frame[12..]].concat())
}
