//! Warns of a join that can never succeed. It starts no rebalance, so nothing else would show it.

use groupscope_wire::{ErrorCode, Request, RequestFrame};

const HOPELESS: [ErrorCode; 5] = [
    ErrorCode::INCONSISTENT_GROUP_PROTOCOL,
    ErrorCode::INVALID_GROUP_ID,
    ErrorCode::INVALID_SESSION_TIMEOUT,
    ErrorCode::GROUP_MAX_SIZE_REACHED,
    ErrorCode::FENCED_INSTANCE_ID,
];

/// Who asked to join what, in words.
pub(super) struct Joiner(String);

impl Joiner {
    pub(super) fn of(frame: &RequestFrame) -> Option<Self> {
        let Request::JoinGroup(request) = &frame.body else { return None };
        let client_id = frame.client_id.as_deref().unwrap_or_default();
        Some(Self(format!(
            "client `{client_id:.100}` cannot join group `{:.100}`",
            request.group_id
        )))
    }

    pub(super) fn warning(&self, error: ErrorCode) -> Option<String> {
        let meaning = error.meaning().filter(|_| HOPELESS.contains(&error))?;
        Some(format!("{}: {error}. {meaning}", self.0))
    }
}
