//! Agreement with what Apache Kafka's Java classes wrote and list.

use groupscope_wire::inspect::Context;
use groupscope_wire::schema::{FieldSchema, Kind};
use groupscope_wire::{ApiKey, Direction, ErrorCode, ResponseFrame};

use crate::{Shape, assert_covers, value_at};

pub(crate) const FRAMES: &str = include_str!("java_frames.txt");
const NAMES: &str = include_str!("java_names.txt");

fn rows(table: &str) -> impl Iterator<Item = Vec<&str>> {
    table.lines().filter(|line| !line.starts_with('#')).map(|line| line.split(' ').collect())
}

#[test]
fn frames_from_kafkas_encoders_hold_the_values_that_they_were_given() {
    for row in rows(FRAMES) {
        let direction = if row[1] == "request" { Direction::Request } else { Direction::Response };
        let api = ApiKey::from_name(row[0]).unwrap();
        let shape = Shape { api, direction, version: row[2].parse().unwrap() };
        let frame = hex::decode(row[3]).unwrap();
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
    Shape::all().iter().for_each(|shape| check(shape.api.schema(shape.direction).unwrap()));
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
