//! What the proxy and the application have seen of one consumer, and a way to wait for more.

use std::collections::BTreeSet;
use std::sync::{Arc, Condvar, Mutex};
use std::time::Duration;

use groupscope_wire::{ApiKey, ErrorCode, Response};

/// Only a failing test waits this long.
const PATIENCE: Duration = Duration::from_secs(120);

#[derive(Clone, Default)]
pub(crate) struct Timeline(Arc<(Mutex<Vec<Entry>>, Condvar)>);

#[derive(Debug, Clone)]
pub(crate) enum Entry {
    Exchange(Box<Exchange>),
    /// Partitions are written `topic:number`.
    Callback(Callback, BTreeSet<String>),
    Read {
        partition: String,
        offset: i64,
    },
    Default {
        key: String,
        value: String,
    },
    Share {
        member: String,
        partitions: BTreeSet<String>,
    },
    /// An error that the client hands to the application, and outlives.
    Warned(String),
    Failed {
        cause: Option<ErrorCode>,
        text: String,
    },
    Closed,
    /// The story found the consumer at rest.
    Steady,
}

#[derive(Debug, Clone)]
pub(crate) struct Exchange {
    pub(crate) request: Vec<u8>,
    pub(crate) reply: Response,
    pub(crate) is_injected: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Callback {
    Assigned,
    Revoked,
    Lost,
}

impl Timeline {
    pub(crate) fn push(&self, entry: Entry) {
        self.0.0.lock().unwrap().push(entry);
        self.0.1.notify_all();
    }

    pub(crate) fn entries(&self) -> Vec<Entry> {
        self.0.0.lock().unwrap().clone()
    }

    /// False if it never came true.
    #[must_use]
    pub(crate) fn wait_until(&self, is_met: impl Fn(&[Entry]) -> bool) -> bool {
        let (entries, changed) = &*self.0;
        let waited =
            changed.wait_timeout_while(entries.lock().unwrap(), PATIENCE, |it| !is_met(it));
        !waited.unwrap().1.timed_out()
    }
}

impl Entry {
    pub(crate) fn exchange(&self) -> Option<&Exchange> {
        match self {
            Self::Exchange(exchange) => Some(exchange),
            _ => None,
        }
    }

    pub(crate) fn is_answer(&self, api: ApiKey, error: ErrorCode) -> bool {
        self.exchange().is_some_and(|it| it.reply.api() == api && it.reply.error() == error)
    }

    pub(crate) fn is_success(&self, api: ApiKey) -> bool {
        self.is_answer(api, ErrorCode::NONE)
    }

    pub(crate) fn is_injected(&self) -> bool {
        self.exchange().is_some_and(|it| it.is_injected)
    }

    /// Why the consumer will read no more, if this entry says so.
    pub(crate) fn breakdown(&self) -> Option<String> {
        match self {
            Self::Failed { cause, .. } => {
                Some(format!("a fatal error: {}", cause.and_then(ErrorCode::name).unwrap_or("?")))
            }
            Self::Warned(text) if text.starts_with("Failed to fetch committed offsets") => {
                Some("an error for the application".into())
            }
            _ => None,
        }
    }

    /// The member id that this reply gives the consumer.
    pub(crate) fn given_id(&self) -> Option<&str> {
        match &self.exchange()?.reply {
            Response::JoinGroup(reply) if !reply.member_id.is_empty() => Some(&reply.member_id),
            Response::ConsumerGroupHeartbeat(reply) => reply.member_id.as_deref(),
            _ => None,
        }
    }
}

/// What follows the last entry of a kind, or all if there is none.
pub(crate) fn since(entries: &[Entry], is_mark: impl Fn(&Entry) -> bool) -> &[Entry] {
    &entries[entries.iter().rposition(is_mark).map_or(0, |place| place + 1)..]
}
