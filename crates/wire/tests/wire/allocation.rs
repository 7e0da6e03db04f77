//! The memory limits that `docs/decode.md` states.

use groupscope_wire::inspect::Context;
use groupscope_wire::schema::{FieldSchema, Kind};
use groupscope_wire::{Direction, RequestFrame, ResponseFrame, broker};

use crate::generate::{self, for_tapes};
use crate::{Shape, mend_size};

const TYPED_MULTIPLE: u64 = 128;
const INSPECTED_MULTIPLE: u64 = 800;
/// Lets the smallest frames hold their first few fields.
const ALLOWANCE_BYTES: u64 = 4096;
/// Up to this size, a failed typed decode inspects the frame to name the field at fault.
const MAX_LOCATED_BYTES: usize = 64 * 1024;

#[test]
fn the_densest_frames_stay_within_the_limits() {
    for (shape, path) in every_array() {
        // A vector wastes most just after it doubles, and these counts spread over one doubling.
        for count in [1, 129, 171, 206] {
            for tagged in [false, true] {
                check(shape, &generate::dense_frame(shape, &path, count, tagged));
            }
        }
    }
}

#[test]
fn a_large_bad_frame_costs_no_more_than_a_good_one() {
    let is_densest = |(shape, path): &(Shape, String)| {
        shape.direction == Direction::Request && shape.version == 9 && path == ".topics"
    };
    for (shape, path) in every_array().into_iter().filter(is_densest) {
        let mut frame = generate::dense_frame(shape, &path, MAX_LOCATED_BYTES / 2 + 1, false);
        frame.pop();
        mend_size(&mut frame);
        assert!(frame.len() > MAX_LOCATED_BYTES);
        check(shape, &frame);
    }
}

#[test]
fn a_false_length_anywhere_stays_within_the_limits() {
    let lies: [&[u8]; 4] = [
        &[0x7f, 0xff, 0xff, 0xff],
        &[0xff, 0xff, 0xff, 0xff, 0x07],
        &[0, 0, 0x0f, 0],
        &[0xff, 0x1f],
    ];
    for_tapes(1, |tape| {
        for shape in Shape::all() {
            let (frame, _) = generate::frame(shape, tape);
            for offset in field_offsets(shape, &frame) {
                for lie in lies {
                    // The padding makes the smaller lies look possible.
                    let mut lying = [&frame[..offset], lie, &[0xff; 4096]].concat();
                    mend_size(&mut lying);
                    check(shape, &lying);
                }
            }
        }
    });
}

#[test]
fn a_large_produce_copies_its_records_once() {
    const RECORD_BYTES: usize = 1 << 20;
    let records = Some(vec![7; RECORD_BYTES]);
    let partition_data = vec![broker::PartitionProduceData { records, ..Default::default() }; 3];
    let topic_data = vec![broker::TopicProduceData { partition_data, ..Default::default() }];
    let request = broker::ProduceRequest { topic_data, ..Default::default() };
    for version in [3, 13] {
        let sent = broker::RequestFrame::new(version, 7, "c", request.clone().into());
        let frame = sent.encode().unwrap();
        let used = allocation_counter::measure(|| {
            assert!(broker::RequestFrame::decode_lenient(&frame).unwrap() == sent);
        });
        assert!(used.bytes_total <= 3 * RECORD_BYTES as u64 + ALLOWANCE_BYTES, "{used:?}");
    }
}

/// Where a length could be. The inspector does not label the broker's APIs, so there it is anywhere.
fn field_offsets(shape: Shape, frame: &[u8]) -> Vec<usize> {
    if shape.is_broker() {
        return (0..frame.len()).collect();
    }
    let inspection = shape.inspect(frame, Context::default());
    let leaves = inspection.leaves().filter(|(_, it)| !it.encoding.ends_with("int64"));
    leaves.map(|(_, leaf)| leaf.offset).collect()
}

fn check(shape: Shape, frame: &[u8]) {
    let Shape { api, direction, version } = shape;
    let mut is_valid = false;
    // The lenient decoder reads all that the exact one does, and further.
    let typed = allocation_counter::measure(|| {
        is_valid = match (direction, shape.is_broker()) {
            (Direction::Request, false) => RequestFrame::decode_lenient(frame).is_ok(),
            (Direction::Request, true) => broker::RequestFrame::decode_lenient(frame).is_ok(),
            (Direction::Response, false) => ResponseFrame::decode(frame, api, version).is_ok(),
            (Direction::Response, true) => {
                broker::ResponseFrame::decode(frame, api, version).is_ok()
            }
        };
    });
    let inspected = allocation_counter::measure(|| drop(shape.inspect(frame, Context::default())));
    let is_located = !is_valid && frame.len() <= MAX_LOCATED_BYTES;
    let typed_multiple = if is_located { INSPECTED_MULTIPLE } else { TYPED_MULTIPLE };
    for (peak, multiple) in [(typed, typed_multiple), (inspected, INSPECTED_MULTIPLE)] {
        let limit = multiple * frame.len() as u64 + ALLOWANCE_BYTES;
        assert!(peak.bytes_max <= limit, "{shape:?}: {peak:?} for {} bytes", frame.len());
    }
}

fn every_array() -> Vec<(Shape, String)> {
    fn collect(shape: Shape, fields: &[FieldSchema], path: &str, found: &mut Vec<(Shape, String)>) {
        for field in fields {
            let (rules, version) = (field.rules, shape.version);
            if let Kind::Array(item) = field.kind
                && (rules.is_inline(version) || rules.tag_in(version).is_some())
            {
                let path = format!("{path}.{}", field.name);
                if let Kind::Record(inner) = item {
                    collect(shape, inner, &path, found);
                }
                found.push((shape, path));
            }
        }
    }
    let mut found = Vec::new();
    for shape in Shape::all() {
        collect(shape, shape.schema(), "", &mut found);
    }
    found
}
