//! Writes valid frames from a schema, with an encoder that shares no code with the crate's.

use std::collections::BTreeMap;

use groupscope_wire::schema::{FieldSchema, Kind};
use groupscope_wire::{ApiKey, Direction};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};

use crate::{Shape, mend_size};

/// Values by path, as `Debug` prints them. Bytes and ids are a list of numbers.
pub(crate) type Values = BTreeMap<String, String>;

/// Runs `check` on seeded tapes of choices. A failing tape shrinks towards a simple frame.
pub(crate) fn for_tapes(cases: u32, check: impl Fn(&[u8])) {
    let config = Config {
        cases,
        rng_seed: RngSeed::Fixed(848),
        failure_persistence: None,
        max_shrink_iters: 200,
        ..Config::default()
    };
    let tapes = prop::collection::vec(any::<u8>(), 251);
    let outcome = TestRunner::new(config).run(&tapes, |tape| {
        check(&tape);
        Ok(())
    });
    outcome.unwrap();
}

/// A valid frame, and the values in its body.
pub(crate) fn frame(shape: Shape, tape: &[u8]) -> (Vec<u8>, Values) {
    let mut writer = Generator::new(shape, tape);
    writer.header(shape);
    writer.record(shape.schema(), "");
    mend_size(&mut writer.bytes);
    (writer.bytes, writer.values)
}

/// A frame in which the array at `path` holds `count` items, and all else is as short as it can
/// be. With `tagged`, every flexible record also has one unknown tag.
pub(crate) fn dense_frame(shape: Shape, path: &str, count: usize, tagged: bool) -> Vec<u8> {
    let mut writer = Generator::new(shape, &[0]);
    writer.dense = Some(Dense { path, count, tagged });
    writer.header(shape);
    writer.record(shape.schema(), "");
    mend_size(&mut writer.bytes);
    writer.bytes
}

#[derive(Clone, Copy)]
struct Dense<'a> {
    path: &'a str,
    count: usize,
    tagged: bool,
}

struct Generator<'a> {
    tape: std::iter::Cycle<std::slice::Iter<'a, u8>>,
    version: i16,
    flexible: bool,
    dense: Option<Dense<'a>>,
    bytes: Vec<u8>,
    values: Values,
}

impl<'a> Generator<'a> {
    fn new(shape: Shape, tape: &'a [u8]) -> Self {
        let (tape, version) = (tape.iter().cycle(), shape.version);
        Self {
            tape,
            version,
            flexible: false,
            dense: None,
            bytes: vec![0; 4],
            values: Values::new(),
        }
    }

    fn header(&mut self, shape @ Shape { api, direction, version }: Shape) {
        if direction == Direction::Request {
            self.bytes.extend([api.0.to_be_bytes(), version.to_be_bytes()].concat());
        }
        self.value(Kind::Int32, false, "");
        if direction == Direction::Request {
            self.value(Kind::String, true, "");
        }
        self.flexible = shape.is_flexible();
        if direction == Direction::Request || api != ApiKey::API_VERSIONS {
            self.record(&[], "");
        }
        self.values.clear();
    }

    fn record(&mut self, fields: &[FieldSchema], path: &str) {
        let version = self.version;
        for field in fields.iter().filter(|it| it.rules.is_inline(version)) {
            self.value(
                field.kind,
                field.rules.is_nullable(version),
                &format!("{path}.{}", field.name),
            );
        }
        if !self.flexible {
            return;
        }
        let mut tags = Vec::new();
        for field in fields {
            let path = format!("{path}.{}", field.name);
            if let Some(tag) = field.rules.tag_in(version)
                && self.dense.map_or_else(|| self.pick(2) == 1, |dense| dense.path == path)
            {
                let outer = std::mem::take(&mut self.bytes);
                self.value(field.kind, false, &path);
                tags.push((tag as usize, std::mem::replace(&mut self.bytes, outer)));
            }
        }
        if self.pick(4) == 3 || self.dense.is_some_and(|dense| dense.tagged) {
            tags.push((10 + self.pick(100), self.draw(0..3)));
        }
        if self.pick(8) == 7 {
            tags.push((200 + self.pick(256) * 1000, self.draw(0..200)));
        }
        self.varint(tags.len());
        for (tag, data) in tags {
            self.varint(tag);
            self.varint(data.len());
            self.bytes.extend(data);
        }
    }

    fn value(&mut self, kind: Kind, nullable: bool, path: &str) {
        let length_bytes = if matches!(kind, Kind::String) { 2 } else { 4 };
        let shown = match kind {
            _ if nullable && self.pick(3) == 2 => {
                match kind {
                    Kind::Record(_) => self.bytes.push(0xff),
                    _ => self.length(None, length_bytes),
                }
                "None".to_owned()
            }
            Kind::Record(fields) => {
                self.bytes.extend(nullable.then_some(1));
                return self.record(fields, path);
            }
            Kind::Array(item) => return self.array(*item, path),
            Kind::Bool => {
                let bit = self.pick(2);
                self.bytes.push(bit as u8);
                (bit == 1).to_string()
            }
            Kind::Int8 => self.integer(1),
            Kind::Int16 | Kind::ErrorCode | Kind::ApiKey => self.integer(2),
            Kind::Int32 => self.integer(4),
            Kind::Int64 => self.integer(8),
            Kind::String => {
                let letter =
                    |byte: &u8| ['a', 'b', 'c', 'z', '-', '0', 'é', '日'][usize::from(byte % 8)];
                let limit = if self.pick(16) == 15 { 200 } else { 6 };
                let text: String = self.draw(0..limit).iter().map(letter).collect();
                self.length(Some(text.len()), length_bytes);
                self.bytes.extend(text.as_bytes());
                format!("{text:?}")
            }
            Kind::Bytes if self.pick(3) == 2 => {
                let blob =
                    hex::decode(crate::blobs::EXAMPLES[self.pick(crate::blobs::EXAMPLES.len())]);
                self.raw(&blob.unwrap(), true)
            }
            Kind::Bytes | Kind::Uuid => {
                let has_length = matches!(kind, Kind::Bytes);
                let data = self.draw(if has_length { 0..9 } else { 16..17 });
                self.raw(&data, has_length)
            }
            other => panic!("no generator for {other:?}"),
        };
        if !shown.is_empty() && self.dense.is_none() {
            self.values.insert(path.to_owned(), shown);
        }
    }

    fn array(&mut self, item: Kind, path: &str) {
        let count = match self.dense {
            Some(dense) if dense.path == path => dense.count,
            Some(dense) => dense.path.starts_with(&format!("{path}.")).into(),
            None => self.pick(3),
        };
        self.length(Some(count), 4);
        for index in 0..count {
            let index = if self.dense.is_some() { String::new() } else { format!("[{index}]") };
            self.value(item, false, &format!("{path}{index}"));
        }
    }

    fn integer(&mut self, width: usize) -> String {
        let bytes = self.draw(width..width + 1);
        self.bytes.extend(&bytes);
        let sign = i64::from(bytes[0] as i8);
        bytes[1..].iter().fold(sign, |value, &byte| value << 8 | i64::from(byte)).to_string()
    }

    fn raw(&mut self, data: &[u8], has_length: bool) -> String {
        if has_length {
            self.length(Some(data.len()), 4);
        }
        self.bytes.extend(data);
        data.iter().map(u8::to_string).collect::<Vec<_>>().join(" ")
    }

    fn length(&mut self, length: Option<usize>, width: usize) {
        if self.flexible {
            self.varint(length.map_or(0, |length| length + 1));
        } else {
            let signed = length.map_or(-1, |length| length as i32);
            self.bytes.extend(&signed.to_be_bytes()[4 - width..]);
        }
    }

    fn varint(&mut self, value: usize) {
        self.bytes.push((value % 128) as u8 + if value < 128 { 0 } else { 128 });
        if value >= 128 {
            self.varint(value / 128);
        }
    }

    fn draw(&mut self, lengths: std::ops::Range<usize>) -> Vec<u8> {
        let length = lengths.start + self.pick(lengths.len());
        self.tape.by_ref().take(length).copied().collect()
    }

    fn pick(&mut self, choices: usize) -> usize {
        usize::from(*self.tape.next().unwrap()) % choices
    }
}
