//! The codec against the `kafka-protocol` crate, Apache Kafka's own encoders, and hostile bytes.

mod allocation;
mod blobs;
mod damage;
mod generate;
mod java;
mod peer;

use groupscope_wire::inspect::{self, Context, Inspection};
use groupscope_wire::{ApiKey, DecodeError, Direction, RequestFrame, ResponseFrame};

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

impl Shape {
    fn all() -> Vec<Self> {
        let mut shapes = Vec::new();
        for &api in ApiKey::SUPPORTED {
            for direction in [Direction::Request, Direction::Response] {
                let versions = api.versions().unwrap();
                shapes.extend(versions.map(|version| Self { api, direction, version }));
            }
        }
        shapes
    }

    fn decode(self, frame: &[u8]) -> Result<Decoded, DecodeError> {
        Ok(match self.direction {
            Direction::Request => {
                let it = RequestFrame::decode(frame)?;
                Decoded { debug: format!("{:#?}", it.body), encoded: it.encode().unwrap() }
            }
            Direction::Response => {
                let it = ResponseFrame::decode(frame, self.api, self.version)?;
                Decoded { debug: format!("{:#?}", it.body), encoded: it.encode().unwrap() }
            }
        })
    }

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
