//! Cut and mutated frames.

use std::cell::Cell;

use groupscope_wire::consumer::{Assignment, Subscription};
use groupscope_wire::inspect::{self, Context};
use groupscope_wire::{ApiKey, Direction, Flaw, RequestFrame, broker};

use crate::generate::{self, for_tapes};
use crate::{Shape, assert_covers, blobs, lenient, mend_size};

const STICKY: Context =
    Context { protocol_type: Some("consumer"), protocol_name: Some("cooperative-sticky") };

/// Checks all that holds for any bytes, and says whether they decode.
fn check(shape: Shape, frame: &[u8]) -> bool {
    let inspection = shape.inspect(frame, Context::default());
    assert_covers(&inspection, frame);
    if matches!(shape.api, ApiKey::JOIN_GROUP | ApiKey::SYNC_GROUP) {
        assert_covers(&shape.inspect(frame, STICKY), frame);
    }
    let decoded = shape.decode(frame);
    let case = || format!("{shape:?} {}: {:?}", hex::encode(frame), inspection.problems);
    if !shape.is_broker() {
        assert_eq!(decoded.is_ok(), inspection.problems.is_empty(), "{}", case());
    }
    if shape.direction == Direction::Request {
        lenient::check_against_exact(shape, frame);
    }
    decoded.inspect(|decoded| assert_eq!(decoded.encoded, frame, "{}", case())).is_ok()
}

#[test]
fn every_truncation_is_refused_and_still_covered() {
    for_tapes(2, |tape| {
        for shape in Shape::all() {
            let (frame, _) = generate::frame(shape, tape);
            for length in 0..frame.len() {
                let mut cut = frame[..length].to_vec();
                assert!(!check(shape, &cut));
                mend_size(&mut cut);
                assert!(!check(shape, &cut), "{shape:?} {}", hex::encode(cut));
            }
        }
    });
}

#[test]
fn a_mutated_frame_is_refused_or_encodes_to_the_same_bytes() {
    let (refused, accepted) = (Cell::new(0), Cell::new(0));
    for_tapes(8, |tape| {
        for shape in Shape::all() {
            let (frame, _) = generate::frame(shape, tape);
            for choices in tape.chunks_exact(4).take(16) {
                let count =
                    if check(shape, &mutate(&frame, choices, true)) { &accepted } else { &refused };
                count.set(count.get() + 1);
            }
        }
    });
    assert!(refused.get() > 2000 && accepted.get() > 2000, "{refused:?} {accepted:?}");
}

#[test]
fn a_damaged_blob_is_refused_or_encodes_to_the_same_bytes() {
    for_tapes(16, |tape| {
        for example in blobs::EXAMPLES.map(|it| hex::decode(it).unwrap()) {
            let cuts = (0..example.len()).map(|length| example[..length].to_vec());
            for blob in cuts.chain(tape.chunks_exact(4).map(|it| mutate(&example, it, false))) {
                let subscription = Subscription::decode(&blob).map(|it| it.encode().unwrap());
                let assignment = Assignment::decode(&blob).map(|it| it.encode().unwrap());
                for (encoded, inspection) in [
                    (subscription, inspect::subscription(&blob, STICKY)),
                    (assignment, inspect::assignment(&blob)),
                ] {
                    assert_covers(&inspection, &blob);
                    // To the codec, user data is opaque.
                    let is_sound =
                        inspection.problems.iter().all(|it| it.path.contains("user_data."));
                    assert_eq!(encoded.ok(), is_sound.then(|| blob.clone()));
                }
            }
        }
    });
}

#[test]
fn spellings_that_would_not_encode_back_are_refused_and_named() {
    let header = "000c0004000000070001630002670000000102";
    for (rest, path, flaw) in [
        ("ff0000", "member_id", Flaw::InvalidUtf8),
        ("6d008000", "tags", Flaw::VarintPadded),
        ("6d000205000500", "tags[1].tag", Flaw::TagOutOfOrder(5)),
        ("6d00ffffffff7f", "tags", Flaw::VarintTooLarge),
        ("6d000000", "", Flaw::TrailingBytes(1)),
    ] {
        let mut frame = hex::decode(format!("00000000{header}{rest}")).unwrap();
        mend_size(&mut frame);
        let error = RequestFrame::decode(&frame).unwrap_err();
        assert_eq!((error.path.as_str(), error.flaw), (path, flaw));
    }
}

#[test]
fn a_false_count_is_blamed_on_its_length_field() {
    let shape = Shape { api: ApiKey::DESCRIBE_GROUPS, direction: Direction::Request, version: 0 };
    let frame = hex::decode("0000000e000f000000000007ffff7fffffff").unwrap();
    let error = shape.decode(&frame).err().unwrap().to_string();
    assert_eq!(
        error,
        "at byte 14, in `groups.length`: claims 2147483647 items, but only 0 bytes are left"
    );
}

#[test]
fn a_cut_produce_is_blamed_on_its_field() {
    let header = "000000000000000300000007ffff";
    let body = "ffff000100000000000000010001740000000100000000000000090102";
    let mut frame = hex::decode(format!("{header}{body}")).unwrap();
    mend_size(&mut frame);
    assert_eq!(
        broker::RequestFrame::decode_lenient(&frame).unwrap_err().to_string(),
        "at byte 41, in `topic_data[0].partition_data[0].records`: needs 9 bytes, but only 2 are left"
    );
}

fn mutate(bytes: &[u8], choices: &[u8], has_size: bool) -> Vec<u8> {
    let mut bytes = bytes.to_vec();
    let at = usize::from(u16::from_be_bytes([choices[0], choices[1]])) % bytes.len();
    match choices[2] % 6 {
        0 => drop(bytes.remove(at)),
        1 => bytes.insert(at, choices[3]),
        2 => bytes[at] = [0, 1, 0x7f, 0x80, 0xff][usize::from(choices[3] % 5)],
        3 => drop(bytes.splice(at..=at, [bytes[at] | 0x80, 0])),
        _ => bytes[at] ^= 1 << (choices[3] % 8),
    }
    if has_size {
        mend_size(&mut bytes);
    }
    bytes
}
