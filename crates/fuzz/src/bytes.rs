//! Frames, the blobs inside them, and record batches.

use groupscope_store::Batch;
use groupscope_wire::consumer::{Assignment, Subscription};
use groupscope_wire::inspect::{self, Context, Inspection};
use groupscope_wire::{ApiKey, RequestFrame, ResponseFrame, broker};

const CONTEXTS: [Context; 3] = [
    Context { protocol_type: None, protocol_name: None },
    Context { protocol_type: Some("consumer"), protocol_name: Some("sticky") },
    Context { protocol_type: Some("consumer"), protocol_name: Some("cooperative-sticky") },
];

/// The input is an API key and a version, a byte each, and then a frame without its size prefix.
/// The frame is read as a request, and as a reply of that API and version.
pub(crate) fn frame(input: &[u8]) -> bool {
    let [api, version, body @ ..] = input else { return false };
    let (api, version) = (ApiKey((*api).into()), i16::from(*version));
    let frame = [&(body.len() as u32).to_be_bytes(), body].concat();
    for context in CONTEXTS {
        assert_covers(&inspect::request(&frame, context), &frame);
        assert_covers(&inspect::response(&frame, api, version, context), &frame);
    }
    let (request, to_broker) = (RequestFrame::decode(&frame), broker::RequestFrame::decode(&frame));
    let (lenient, lenient_to_broker) =
        (RequestFrame::decode_lenient(&frame), broker::RequestFrame::decode_lenient(&frame));
    assert!(request.is_err() || lenient.is_ok(), "only the exact decoder accepts it");
    assert!(to_broker.is_err() || lenient_to_broker.is_ok(), "only the exact decoder accepts it");
    let encoded = [
        request.ok().map(|it| it.encode()),
        to_broker.ok().map(|it| it.encode()),
        ResponseFrame::decode(&frame, api, version).ok().map(|it| it.encode()),
        broker::ResponseFrame::decode(&frame, api, version).ok().map(|it| it.encode()),
    ];
    encoded.iter().flatten().for_each(|bytes| assert_eq!(bytes.as_ref(), Ok(&frame)));
    encoded.iter().any(Option::is_some)
}

pub(crate) fn blob(input: &[u8]) -> bool {
    for context in CONTEXTS {
        assert_covers(&inspect::subscription(input, context), input);
    }
    assert_covers(&inspect::assignment(input), input);
    let encoded = [
        Subscription::decode(input).ok().map(|it| it.encode()),
        Assignment::decode(input).ok().map(|it| it.encode()),
    ];
    encoded.iter().flatten().for_each(|bytes| assert_eq!(bytes.as_deref(), Ok(input)));
    encoded.iter().any(Option::is_some)
}

/// The length and the checksum are mended first, or no mutation would get past them.
pub(crate) fn batch(input: &[u8]) -> bool {
    const LENGTH: std::ops::Range<usize> = 8..12;
    const CHECKSUM: std::ops::Range<usize> = 17..21;
    let mut bytes = input.to_vec();
    if bytes.len() >= CHECKSUM.end {
        bytes[LENGTH].copy_from_slice(&((input.len() - LENGTH.end) as u32).to_be_bytes());
        bytes[CHECKSUM].copy_from_slice(&crc32c::crc32c(&input[CHECKSUM.end..]).to_be_bytes());
    }
    Batch::check(bytes, usize::MAX).is_ok()
}

/// Every byte is in exactly one field.
pub(crate) fn assert_covers(inspection: &Inspection, bytes: &[u8]) {
    let spans = inspection.leaves().flat_map(|(_, leaf)| leaf.span());
    assert!(spans.eq(0..bytes.len()), "the fields do not cover the bytes: {inspection:?}");
}
