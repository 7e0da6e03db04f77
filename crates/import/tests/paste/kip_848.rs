//! The frames of KIP-848, as Apache Kafka and its Java client write them.

use crate::{read, titles};

const HEARTBEATS: &str = include_str!("../../../../tests/fixtures/kip-848-capture/frames.hex");
const JAVA_FRAMES: &str = include_str!("../../../wire/tests/wire/java_frames.txt");

#[test]
fn each_heartbeat_and_reply_is_recognised_alone_even_without_its_size() {
    let expected = ["request", "response"].map(|it| format!("ConsumerGroupHeartbeat {it} v1"));
    assert_eq!(titles(&read(HEARTBEATS)), [&expected[..]; 11].concat());
    for (frame, title) in HEARTBEATS.lines().zip(expected.iter().cycle()) {
        for text in [frame, &frame[8..]] {
            assert_eq!(titles(&read(text)), [title.as_str()], "{text}");
        }
    }
}

#[test]
fn a_description_is_recognised_alone() {
    let frames: Vec<Vec<&str>> = (JAVA_FRAMES.lines().map(|line| line.split(' ').collect()))
        .filter(|words: &Vec<&str>| words[0] == "ConsumerGroupDescribe")
        .collect();
    assert!(frames.len() >= 2);
    for words in frames {
        assert_eq!(titles(&read(words[3])), [format!("{} {} v{}", words[0], words[1], words[2])]);
    }
}
