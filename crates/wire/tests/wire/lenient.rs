//! Requests as a broker must read them: irregular spellings, and the limits on size.

use groupscope_wire::messages::{DeleteGroupsRequest, HeartbeatRequest};
use groupscope_wire::{DecodeError, Flaw, RequestFrame, RequestHead, broker};

use crate::java::rows;
use crate::{Shape, mend_size};

const IRREGULAR: &str = include_str!("java_irregular.txt");

#[test]
fn irregular_requests_are_read_or_refused_as_kafka_does() {
    for row in rows(IRREGULAR) {
        let (name, frame) = (row[0], hex::decode(row[1]).unwrap());
        let (exact, lenient) = if broker::APIS.contains(&RequestHead::peek(&frame).unwrap().api) {
            let lenient = broker::RequestFrame::decode_lenient(&frame).map(|it| it.encode());
            (broker::RequestFrame::decode(&frame).is_ok(), lenient)
        } else {
            let lenient = RequestFrame::decode_lenient(&frame).map(|it| it.encode());
            (RequestFrame::decode(&frame).is_ok(), lenient)
        };
        let reading = match lenient {
            Ok(_) if row[2] == "accepted" => "accepted".to_owned(),
            Ok(encoded) => hex::encode(encoded.unwrap()),
            Err(_) => "refused".to_owned(),
        };
        assert_eq!((exact, reading.as_str()), (false, row[2]), "{name}");
    }
}

#[test]
fn a_string_too_long_for_an_old_reply_is_refused() {
    let heartbeat = |length| {
        let request = HeartbeatRequest { group_id: "g".repeat(length), ..Default::default() };
        RequestFrame::new(4, 7, "c", request.into()).encode().unwrap()
    };
    assert_eq!(refusal(&heartbeat(32_767)), None);
    assert_eq!(refusal(&heartbeat(32_768)), Some(Flaw::StringTooLong(32_768)));

    let spoil = |byte: &u8| if *byte == b'g' { 0xff } else { *byte };
    let invalid: Vec<u8> = heartbeat(11_000).iter().map(spoil).collect();
    assert_eq!(refusal(&invalid), Some(Flaw::StringTooLong(33_000)));
}

#[test]
fn a_request_holds_a_million_items_and_tags_at_most() {
    let groups_names = vec![String::new(); 1_000_000];
    let request = DeleteGroupsRequest { groups_names, ..Default::default() };
    let mut frame = RequestFrame::new(2, 7, "c", request.into()).encode().unwrap();
    assert_eq!(refusal(&frame), None);

    frame.pop();
    frame.extend([1, 9, 0]);
    mend_size(&mut frame);
    assert!(RequestFrame::decode(&frame).is_ok());
    assert_eq!(refusal(&frame), Some(Flaw::TooManyRequestItems(1_000_000)));
}

/// Leniency never panics, and changes nothing about a frame that needs none.
pub(crate) fn check_against_exact(shape: Shape, frame: &[u8]) {
    fn check<T: PartialEq>(exact: Result<T, DecodeError>, lenient: Result<T, DecodeError>) -> bool {
        exact.is_err() || exact == lenient
    }
    let agree = if shape.is_broker() {
        check(broker::RequestFrame::decode(frame), broker::RequestFrame::decode_lenient(frame))
    } else {
        check(RequestFrame::decode(frame), RequestFrame::decode_lenient(frame))
    };
    assert!(agree, "{shape:?} {}", hex::encode(frame));
}

fn refusal(frame: &[u8]) -> Option<Flaw> {
    RequestFrame::decode_lenient(frame).err().map(|error| error.flaw)
}
