//! A paste's frames as typed messages, where they can be read to the end.

use groupscope_import::{Basis, PastedFrame, Reading};
use groupscope_wire::{RequestFrame, RequestHead, ResponseFrame};

/// Whether it is of an API that may concern a group, as a Fetch never does.
pub(super) fn is_relevant(frame: &PastedFrame) -> bool {
    let api = match frame.reading {
        Reading::Request => RequestHead::peek(&frame.bytes).map(|head| head.api),
        Reading::Response { api, .. } => Some(api),
        _ => None,
    };
    api.is_some_and(|api| api.versions().is_some())
}

pub(super) fn request(frame: &PastedFrame) -> Option<RequestFrame> {
    is_relevant(frame).then(|| RequestFrame::decode_lenient(&frame.bytes).ok())?
}

/// A reply whose shape fits another API as well is not read as either.
pub(super) fn reply(frame: &PastedFrame) -> Option<ResponseFrame> {
    let Reading::Response { api, version } = frame.reading else { return None };
    let is_alike =
        |it: &Reading| matches!(it, Reading::Response { api: other, .. } if *other == api);
    let is_sure = frame.basis != Basis::Shape || frame.alternatives.iter().all(is_alike);
    (is_sure && is_relevant(frame))
        .then(|| ResponseFrame::decode(&frame.bytes, api, version).ok())?
}
