//! The codec against the `kafka-protocol` crate, Apache Kafka's own encoders, and hostile bytes.

mod allocation;
mod blobs;
mod damage;
mod generate;
mod java;
mod lenient;
mod peer;

use groupscope_wire::inspect::{self, Context, Inspection};
use groupscope_wire::schema::FieldSchema;
use groupscope_wire::{ApiKey, DecodeError, Direction, RequestFrame, ResponseFrame, broker};

/// One version of a request or reply.
#[derive(Debug, Clone, Copy)]
struct Shape {
    api: ApiKey,
    direction: Direction,
    version: i16,
}

/// What typed decoding made of a frame.
struct Decoded {
    /// The body's `{:#?}`.
    debug: String,
    encoded: Vec<u8>,
}

/// Takes a frame of any of the four types.
macro_rules! decoded {
    ($frame:expr) => {{
        let frame = $frame?;
        Ok(Decoded { debug: format!("{:#?}", frame.body), encoded: frame.encode().unwrap() })
    }};
}

impl Shape {
    fn all() -> Vec<Self> {
        let mut shapes = Vec::new();
        for &api in ApiKey::SUPPORTED.iter().chain(broker::APIS) {
            for direction in [Direction::Request, Direction::Response] {
                let versions = api.versions().or(broker::versions(api)).unwrap();
                shapes.extend(versions.map(|version| Self { api, direction, version }));
            }
        }
        shapes
    }

    fn is_broker(self) -> bool {
        broker::APIS.contains(&self.api)
    }

    fn is_flexible(self) -> bool {
        self.api.is_flexible(self.version) || broker::is_flexible(self.api, self.version)
    }

    fn schema(self) -> &'static [FieldSchema] {
        self.api.schema(self.direction).or(broker::schema(self.api, self.direction)).unwrap()
    }

    fn decode(self, frame: &[u8]) -> Result<Decoded, DecodeError> {
        let Self { api, version, direction } = self;
        match (direction, self.is_broker()) {
            (Direction::Request, false) => decoded!(RequestFrame::decode(frame)),
            (Direction::Request, true) => decoded!(broker::RequestFrame::decode(frame)),
            (Direction::Response, false) => decoded!(ResponseFrame::decode(frame, api, version)),
            (Direction::Response, true) => {
                decoded!(broker::ResponseFrame::decode(frame, api, version))
            }
        }
    }

    /// The bodies of the broker's APIs come out as one `unread` field.
    fn inspect(self, frame: &[u8], context: Context<'_>) -> Inspection {
        match self.direction {
            Direction::Request => inspect::request(frame, context),
            Direction::Response => inspect::response(frame, self.api, self.version, context),
        }
    }
}

fn mend_size(frame: &mut [u8]) {
    if let Some((size, rest)) = frame.split_first_chunk_mut() {
        *size = (rest.len() as i32).to_be_bytes();
    }
}

fn value_at(inspection: &Inspection, path: &str) -> String {
    let index = inspection.find(path).unwrap_or_else(|| panic!("no `{path}` in {inspection:#?}"));
    inspection.fields[index].value.to_string()
}

#[track_caller]
fn assert_covers(inspection: &Inspection, bytes: &[u8]) {
    let mut end = 0;
    for (index, leaf) in inspection.leaves() {
        assert!(leaf.offset == end && leaf.length > 0, "{leaf:?} in {}", hex::encode(bytes));
        assert!(!leaf.explanation.is_empty());
        assert_eq!(inspection.leaf_at(end), Some(index));
        end += leaf.length;
    }
    assert_eq!(end, bytes.len(), "{}", hex::encode(bytes));
}
