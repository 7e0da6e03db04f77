//! KIP-848: the broker computes a target for each member, and walks it there in its heartbeats.

mod admission;
mod classic_members;
mod deferred;
mod describe;
mod group;
mod heartbeat;
mod holdings;
mod letters;
mod member;
mod members;
mod migration;
mod offsets;
mod patterns;
mod re2;
mod reconcile;
mod stored;
mod subscription;
mod target;
mod view;

pub(crate) use deferred::*;
pub(crate) use describe::describe;
pub(crate) use group::{ConsumerGroup, ConsumerTimer};
pub(crate) use heartbeat::heartbeat;
pub(crate) use stored::{ConsumerWrite, StoredConsumer, StoredConsumerGroup};

use groupscope_wire::ErrorCode;

/// An error code, with a sentence where Kafka sends one too.
struct Refused {
    code: ErrorCode,
    message: Option<String>,
}

impl Refused {
    /// A message that quotes long ids may not fit a string of the protocol, and is then left out.
    fn new(code: ErrorCode, message: String) -> Self {
        Self { code, message: i16::try_from(message.len()).is_ok().then_some(message) }
    }

    fn no_group(id: &str) -> Self {
        Self::new(ErrorCode::GROUP_ID_NOT_FOUND, format!("Group {id} not found."))
    }

    fn classic_group(id: &str) -> Self {
        Self::new(ErrorCode::GROUP_ID_NOT_FOUND, format!("Group {id} is not a consumer group."))
    }
}

impl From<ErrorCode> for Refused {
    fn from(code: ErrorCode) -> Self {
        Self { code, message: None }
    }
}

impl From<Refused> for ErrorCode {
    fn from(refused: Refused) -> Self {
        refused.code
    }
}
