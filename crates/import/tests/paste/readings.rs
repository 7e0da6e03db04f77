use groupscope_import::{Basis, Reading};
use groupscope_wire::messages::{JoinGroupRequest, SyncGroupResponse};
use groupscope_wire::{ApiKey, RequestFrame, ResponseFrame};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use crate::*;

const SUBSCRIPTION: &str = "000300000001000a746573742d746f7069630000000000000000ffffffff0000";
const ASSIGNMENT: &str = "000300000001000161000000020000000000000002ffffffff";

fn join_reply(version: i16) -> Reading {
    Reading::Response { api: ApiKey::JOIN_GROUP, version }
}

fn value(frame: &PastedFrame, path: &str) -> Option<String> {
    let inspection = frame.inspect();
    Some(inspection.fields[inspection.find(path)?].value.to_string())
}

#[test]
fn a_request_is_answered_once() {
    let bases: Vec<_> = read(FRAMES).frames.iter().map(|frame| frame.basis).collect();
    let [first, second] = [0, 2].map(|request| Basis::Paired { request });
    assert_eq!(bases[..5], [Basis::Header, first, Basis::Header, second, Basis::Shape]);
}

#[test]
fn a_lone_reply_lists_the_other_versions_that_fit() {
    assert_eq!(read(frame_hex(4)).frames[0].alternatives, []);
    let follower = &read(frame_hex(5)).frames[0];
    assert_eq!(follower.alternatives, [4, 3, 2].map(join_reply));
    assert_eq!(
        follower.note(),
        "Inferred from its shape. It also fits JoinGroup response v4, v3, v2."
    );
}

#[test]
fn a_version_shown_anywhere_in_the_paste_is_preferred() {
    let request = RequestFrame::new(3, 99, "c", JoinGroupRequest::default().into());
    let paste = read(&format!("{}\n{}", frame_hex(5), hex::encode(request.encode().unwrap())));
    assert_eq!(paste.frames[0].reading, join_reply(3));
}

#[test]
fn the_user_can_choose_the_reading() {
    for (text, reading) in [
        (frame_hex(5), join_reply(2)),
        (frame_hex(1), Reading::Request),
        (SUBSCRIPTION, Reading::Assignment),
    ] {
        let paste = read_paste(text, Some(reading)).unwrap();
        let [frame] = &paste.frames[..] else { panic!("{paste:?}") };
        assert_eq!((frame.reading, frame.basis), (reading, Basis::Chosen));
        assert_eq!(hex::encode(&frame.bytes), text);
    }
}

#[test]
fn bare_blobs_are_recognised() {
    let paste = read(&format!("{SUBSCRIPTION}\n{ASSIGNMENT}"));
    assert_eq!(titles(&paste), ["Subscription v3", "Assignment v3"]);
    assert_eq!(titles(&read(&wrap(SUBSCRIPTION, 16, "\n"))), ["Subscription v3"]);

    assert_eq!(paste.frames[1].alternatives, [Reading::Subscription]);
    assert_eq!(titles(&read("0001 00000001 000161 00000000 00000000")), ["Subscription v1"]);

    let sticky = read("0000000000010001610000001300000001000161000000010000000200000009");
    assert_eq!(value(&sticky.frames[0], "user_data.generation").unwrap(), "9");
}

#[test]
fn a_subscription_shorter_than_its_version_names_the_missing_field() {
    let paste = read("0001 00000001 0006 6f7264657273 ffffffff");
    assert_eq!(titles(&paste), ["Subscription v1"]);
    assert!(last_problem(&paste.frames[0]).starts_with("at byte 18, in `owned_partitions.length`"));
}

#[test]
fn the_protocol_type_of_a_join_carries_to_later_frames() {
    let assignment = hex::decode(ASSIGNMENT).unwrap();
    let sync = SyncGroupResponse { assignment, ..Default::default() };
    let sync = hex::encode(ResponseFrame::new(3, 5, sync.into()).encode().unwrap());
    for (kind, expected) in [("consumer", "Assignment"), ("connect", ASSIGNMENT)] {
        let join = JoinGroupRequest { protocol_type: kind.into(), ..Default::default() };
        let join = hex::encode(RequestFrame::new(5, 4, "c", join.into()).encode().unwrap());
        let paste = read(&format!("{join}\n{sync}"));
        assert_eq!(value(&paste.frames[1], "assignment").unwrap(), expected);
    }
}

#[test]
fn other_apis_are_named_and_paired() {
    let paste = read("0000000d 0001 000b 00000009 0001 63 ffff\n0000000a 00000009 00000000 0000");
    assert_eq!(titles(&paste), ["Fetch request v11", "Fetch response v11"]);
}

#[test]
fn bytes_that_fit_nothing_are_not_given_a_name() {
    assert_eq!(read(&"deadbeef".repeat(9)).frames[0].reading, Reading::Unknown);
}

#[test]
fn the_search_for_readings_is_bounded() {
    let paste = read(&format!("{}\n", frame_hex(4)).repeat(4_000));
    assert!(paste.notes[0].starts_with("Too many frames"));
    assert!(paste.frames.iter().all(|frame| frame.reading == join_reply(5)));
}

proptest! {
    #![proptest_config(Config {
        cases: 300,
        rng_seed: RngSeed::Fixed(9091),
        failure_persistence: None,
        ..Config::default()
    })]

    #[test]
    fn damaged_text_is_refused_or_labelled_throughout(
        source in prop::sample::select(&[FRAMES, ONE_CONSUMER, ONE_CONSUMER_COLLAPSED][..]),
        edits in prop::collection::vec(
            (
                any::<prop::sample::Index>(),
                prop::sample::select(&[0_usize, 1, 1, 1, 2, 40][..]),
                prop::sample::select(&["", "0", "f", "7", "00", "\n", " ", "é", "0x", " 0x0000: "][..]),
            ),
            1..4,
        ),
    ) {
        let mut text: Vec<char> = source.chars().collect();
        for (place, removed, inserted) in edits {
            let start = place.index(text.len());
            text.splice(start..text.len().min(start + removed), inserted.chars());
        }
        match read_paste(&String::from_iter(text), None) {
            Err(error) => prop_assert!(error.position.is_some() || error.cause.contains("TCP"), "{}", error),
            Ok(paste) => for frame in paste.frames {
                let labelled: usize = frame.inspect().leaves().map(|(_, leaf)| leaf.length).sum();
                prop_assert_eq!(labelled, frame.bytes.len());
            },
        }
    }
}
