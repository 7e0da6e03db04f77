//! Agreement with what Apache Kafka's Java classes wrote and list.

use groupscope_wire::inspect::Context;
use groupscope_wire::schema::{FieldSchema, Kind};
use groupscope_wire::{ApiKey, Direction, ErrorCode, RequestHead, ResponseFrame, broker};

use crate::{Shape, assert_covers, mend_size, peer, value_at};

pub(crate) const FRAMES: &str = include_str!("java_frames.txt");
const BROKER_FRAMES: &str = include_str!("java_broker_frames.txt");
const NAMES: &str = include_str!("java_names.txt");

pub(crate) fn rows(table: &str) -> impl Iterator<Item = Vec<&str>> {
    table.lines().filter(|line| !line.starts_with('#')).map(|line| line.split(' ').collect())
}

fn shape_and_frame(row: &[&str]) -> (Shape, Vec<u8>) {
    let direction = if row[1] == "request" { Direction::Request } else { Direction::Response };
    let api = ApiKey::from_name(row[0]).unwrap();
    (Shape { api, direction, version: row[2].parse().unwrap() }, hex::decode(row[3]).unwrap())
}

#[test]
fn frames_from_kafkas_encoders_hold_the_values_that_they_were_given() {
    for row in rows(FRAMES) {
        let (shape, frame) = shape_and_frame(&row);
        assert_eq!(shape.decode(&frame).expect(row[3]).encoded, frame, "{shape:?}");

        let inspection = shape.inspect(&frame, Context::default());
        assert_covers(&inspection, &frame);
        assert_eq!(inspection.correlation_id, Some(7));
        for (path, given) in row[4..].iter().map(|it| it.split_once('=').unwrap()) {
            let shown = value_at(&inspection, path);
            let read = shown.split(' ').next().unwrap().trim_matches('"');
            assert_eq!(read, given, "{shape:?} {path}");
        }
    }
}

#[test]
fn broker_frames_from_kafkas_encoders_hold_the_values_that_they_were_given() {
    let mut seen = Vec::new();
    for row in rows(BROKER_FRAMES) {
        let (shape, frame) = shape_and_frame(&row);
        let decoded = shape.decode(&frame).expect(row[3]);
        assert_eq!(decoded.encoded, frame, "{shape:?}");
        let values = peer::values_in(&decoded.debug);
        for (path, given) in row[4..].iter().map(|it| it.split_once('=').unwrap()) {
            let read = values[&format!(".{path}")].replace(' ', ",").replace("None", "null");
            assert_eq!(read.trim_matches('"'), given, "{shape:?} {path}");
        }
        if shape.direction == Direction::Request {
            let head = RequestHead { api: shape.api, version: shape.version, correlation_id: 7 };
            assert_eq!(RequestHead::peek(&frame[..12]), Some(head));
            assert_eq!(RequestHead::peek(&frame[..11]), None);
        }
        seen.push((shape.api, shape.version));
    }
    seen.dedup();
    let newest = broker::APIS.iter().map(|&api| (api, *broker::versions(api).unwrap().end()));
    assert_eq!(seen, newest.collect::<Vec<_>>());
}

#[test]
fn a_deletion_reports_its_own_error_or_else_its_first_parts() {
    let error_of = |api, body: &str| {
        let mut frame = hex::decode(format!("0000000000000007{body}").replace(' ', "")).unwrap();
        mend_size(&mut frame);
        ResponseFrame::decode(&frame, api, 0).unwrap().body.error().0
    };
    assert_eq!(error_of(ApiKey::DELETE_GROUPS, "00000000 00000001 000161 0000"), 0);
    assert_eq!(error_of(ApiKey::DELETE_GROUPS, "00000000 00000002 000161 0000 000162 0044"), 68);
    let topics = "00000001 000174 00000002 00000000 0000 00000001 0056";
    assert_eq!(error_of(ApiKey::OFFSET_DELETE, &format!("0000 00000000 {topics}")), 86);
    assert_eq!(error_of(ApiKey::OFFSET_DELETE, &format!("0045 00000000 {topics}")), 69);
}

#[test]
fn our_newest_versions_are_kafkas() {
    for api in ApiKey::SUPPORTED {
        let versions = rows(FRAMES).filter(|row| row[0] == api.to_string());
        let newest = versions.map(|row| row[2].parse::<i16>().unwrap()).max();
        assert_eq!(api.versions(), newest.map(|newest| 0..=newest), "{api}");
    }
}

#[test]
fn every_error_code_and_api_has_kafkas_name() {
    for row in rows(NAMES) {
        let number = row[1].parse().unwrap();
        if row[0] == "api" {
            assert_eq!(ApiKey(number).name(), Some(row[2]));
        } else {
            assert_eq!(ErrorCode(number).name(), Some(row[2]));
            assert_is_a_sentence(ErrorCode(number).meaning().unwrap());
        }
    }
    let named = (-99..999).filter_map(|it| ErrorCode(it).name()).count()
        + (-99..999).filter_map(|it| ApiKey(it).name()).count();
    assert_eq!(named, rows(NAMES).count());
}

#[test]
fn every_field_has_an_explanation() {
    fn check(fields: &[FieldSchema]) {
        for field in fields {
            assert_is_a_sentence(field.explanation());
            if let Kind::Record(inner) | Kind::Array(&Kind::Record(inner)) = field.kind {
                check(inner);
            }
        }
    }
    Shape::all().iter().for_each(|shape| check(shape.schema()));
}

#[test]
fn an_api_versions_refusal_is_read_in_version_0() {
    let frame = hex::decode("0000001000000007002300000001001200000002").unwrap();
    let reply = ResponseFrame::decode(&frame, ApiKey::API_VERSIONS, 5).unwrap();
    assert_eq!((reply.version, reply.body.error()), (0, ErrorCode::UNSUPPORTED_VERSION));
    assert_eq!(reply.encode().unwrap(), frame);
}

fn assert_is_a_sentence(text: &str) {
    assert!(text.len() > 5 && text.ends_with('.') && !text.contains('\n'), "{text:?}");
}
