//! Members' bytes that another client cannot read. `docs/field-cases.md` has the readers' outcomes.

use groupscope_import::Reading;
use groupscope_wire::messages::{
    JoinGroupMember, JoinGroupProtocol, JoinGroupRequest, JoinGroupResponse,
};
use groupscope_wire::{RequestFrame, ResponseFrame};

use crate::*;

/// Written by KafkaJS 2.2.1 for the topic `orders`.
const KAFKAJS: &str = "00010000000100066f726465727300000000";
/// Written by kafka-clients 4.4.0, for partitions 0 and 1 of `orders` in generation 7.
const STICKY: &str = "0000000100066f726465727300000002000000000000000100000007";
const COOPERATIVE: &str = "00000007";

fn subscription(version: u16, user_data: &str, rest: &str) -> String {
    format!("{version:04x}0000000100066f7264657273{:08x}{user_data}{rest}", user_data.len() / 2)
}

fn request(assignor: &str, metadata: &str) -> String {
    let (name, metadata) = (assignor.into(), hex::decode(metadata).unwrap());
    let protocols = vec![JoinGroupProtocol { name, metadata, ..Default::default() }];
    let join =
        JoinGroupRequest { protocol_type: "consumer".into(), protocols, ..Default::default() };
    hex::encode(RequestFrame::new(5, 4, "billing", join.into()).encode().unwrap())
}

fn only_frame(text: &str) -> PastedFrame {
    let mut frames = read(text).frames;
    assert_eq!(frames.len(), 1, "{text}");
    frames.remove(0)
}

#[track_caller]
fn assert_says(frame: &PastedFrame, parts: &[&str]) {
    let [diagnosis] = &frame.diagnoses()[..] else { panic!("{:?}", frame.diagnoses()) };
    assert!(parts.iter().all(|part| diagnosis.contains(part)), "{diagnosis}");
}

#[test]
fn version_1_written_as_version_0_names_the_writer_and_the_readers() {
    let bare = only_frame(KAFKAJS);
    let missing = "at byte 18, in `owned_partitions.length`: needs 4 bytes, but only 0 are left";
    assert_eq!(last_problem(&bare), missing);
    let says = "says version 1 but is written as version 0, with no `owned_partitions`";
    assert_says(&bare, &["Unless the paste is cut", says, "A Java leader fails", "kafka-go"]);
    assert_says(&only_frame(&request("range", KAFKAJS)), &["Client \"billing\" is at fault", says]);

    // The leader's reply is where it hurts, and before version 7 that names no protocol type.
    let members = [("java-1", subscription(1, "", "00000000")), ("go-1", KAFKAJS.to_owned())];
    let members = members.map(|(id, metadata)| JoinGroupMember {
        member_id: id.into(),
        metadata: hex::decode(metadata).unwrap(),
        ..Default::default()
    });
    let protocol_name = Some("range".into());
    let reply = JoinGroupResponse { protocol_name, members: members.into(), ..Default::default() };
    let reply = only_frame(&hex::encode(ResponseFrame::new(5, 4, reply.into()).encode().unwrap()));
    let place = format!("at byte {}, in `members[1].metadata.owned_partitions", reply.bytes.len());
    assert!(last_problem(&reply).starts_with(&place));
    assert_says(&reply, &["Member \"go-1\" is at fault", says]);
}

#[test]
fn later_versions_that_stop_short_fail_more_readers() {
    for (version, rest, says) in [
        (2, "00000000", ["no `generation_id`", "sarama and franz-go fail"]),
        (3, "00000000ffffffff", ["no `rack_id`", "sarama and franz-go fail"]),
        (3, "", ["no `owned_partitions`", "franz-go fails on it too, and sarama reads it"]),
    ] {
        assert_says(&only_frame(&request("range", &subscription(version, "", rest))), &says);
    }
}

#[test]
fn bare_sticky_user_data_is_a_reading_of_its_own() {
    for (text, says) in [
        (STICKY, "Java writes this layout under sticky"),
        (COOPERATIVE, "Java writes this bare generation"),
        (&STICKY[..48], "kafka-python 2.0.2 runs 4 bytes short"),
        (&STICKY[..40], "A sarama leader fails"),
    ] {
        let frame = only_frame(text);
        assert_eq!(frame.reading, Reading::StickyUserData, "{text}");
        assert_says(&frame, &[says]);
    }
    let inspection = only_frame(STICKY).inspect();
    assert_eq!(inspection.fields[inspection.find("generation").unwrap()].value.to_string(), "7");
    let cut = last_problem(&only_frame(&STICKY[..40]));
    assert!(cut.starts_with("at byte 20, in `previous_assignment[0].partitions[1]`"), "{cut}");
}

#[test]
fn sticky_user_data_is_judged_inside_a_subscription() {
    let cut = subscription(0, &STICKY[..40], "");
    assert!(last_problem(&only_frame(&cut)).starts_with("at byte 38, in `user_data.previous_"));
    assert_says(&only_frame(&request("sticky", &cut)), &["Client \"billing\"", "ends early"]);
    let old = request("sticky", &subscription(0, &STICKY[..48], ""));
    assert_says(&only_frame(&old), &["older layout"]);
    let long = request("cooperative-sticky", &subscription(1, STICKY, "00000000"));
    assert_says(&only_frame(&long), &["takes the count of topics"]);
}

#[test]
fn sound_or_merely_cut_frames_blame_nobody() {
    let short = request("range", &subscription(1, "", "00000000"));
    for text in [
        FRAMES,
        &request("sticky", &subscription(0, STICKY, "")),
        &request("cooperative-sticky", &subscription(1, COOPERATIVE, "00000000")),
        &request("cooperative-sticky", &subscription(2, STICKY, "0000000000000007")),
        &short[..short.len() - 8],
    ] {
        assert!(read(text).frames.iter().all(|frame| frame.diagnoses().is_empty()), "{text}");
    }
}
