//! Warns of a join that can never succeed. It starts no rebalance, so nothing else would show it.

use groupscope_wire::{ErrorCode, Request, RequestFrame, Response};

const HOPELESS: [ErrorCode; 10] = [
    ErrorCode::INCONSISTENT_GROUP_PROTOCOL,
    ErrorCode::INVALID_GROUP_ID,
    ErrorCode::INVALID_SESSION_TIMEOUT,
    ErrorCode::GROUP_MAX_SIZE_REACHED,
    ErrorCode::FENCED_INSTANCE_ID,
    ErrorCode::UNRELEASED_INSTANCE_ID,
    ErrorCode::UNSUPPORTED_ASSIGNOR,
    ErrorCode::INVALID_REGULAR_EXPRESSION,
    ErrorCode::GROUP_ID_NOT_FOUND,
    ErrorCode::UNSUPPORTED_VERSION,
];

/// Who asked to join what, in words.
pub(super) struct Joiner(String);

impl Joiner {
    pub(super) fn of(frame: &RequestFrame) -> Option<Self> {
        let group = match &frame.body {
            Request::JoinGroup(join) => &join.group_id,
            Request::ConsumerGroupHeartbeat(beat) if beat.member_epoch == 0 => &beat.group_id,
            _ => return None,
        };
        let client_id = frame.client_id.as_deref().unwrap_or_default();
        Some(Self(format!("client `{client_id:.100}` cannot join group `{group:.100}`")))
    }

    pub(super) fn warning(&self, reply: &Response) -> Option<String> {
        let error = Some(reply.error()).filter(|error| HOPELESS.contains(error))?;
        let told = match reply {
            Response::ConsumerGroupHeartbeat(reply) => reply.error_message.as_deref(),
            _ => None,
        };
        let meaning = told.or(error.meaning())?;
        Some(format!("{}: {error}. {meaning:.300}", self.0))
    }
}
