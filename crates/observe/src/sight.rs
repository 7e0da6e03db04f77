//! What a server shows the recorder, and what the recorder may ask of it.

use groupscope_coordinator::GroupView;
use groupscope_wire::{ErrorCode, RequestFrame, ResponseFrame};

/// Connection numbers are never used twice, and `bytes` is a whole frame with its size prefix.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub enum Sight<'a> {
    /// A connection has one request at a time.
    Request {
        connection: u64,
        broker: i32,
        frame: &'a RequestFrame,
        bytes: &'a [u8],
    },
    /// One that follows [`Sight::Closed`] was dropped.
    Reply {
        connection: u64,
        frame: &'a ResponseFrame,
        bytes: &'a [u8],
    },
    Closed {
        connection: u64,
    },
    /// A timer fired on this broker, or a write or a load finished.
    Broker(i32),
    /// A topic was created or grew or, with no partitions, was deleted.
    Topic {
        name: &'a str,
        partitions: i32,
    },
    Evicted {
        group: &'a str,
        member_id: &'a str,
    },
    Forced {
        group: &'a str,
    },
    /// The group's partition of the offsets topic has moved, with every group in it.
    Moved {
        group: &'a str,
        broker: i32,
    },
    /// A request has come, and an injected fault delays it. It is seen again as a
    /// [`Sight::Request`] unless its connection closes first.
    Held {
        connection: u64,
        broker: i32,
        frame: &'a RequestFrame,
        bytes: &'a [u8],
        delay_ms: u64,
    },
    /// An injected fault fails the request that is about to be seen on this connection.
    Failed {
        connection: u64,
        error: ErrorCode,
    },
}

pub trait Surroundings {
    /// Each topic with its number of partitions.
    fn topics(&self) -> Vec<(String, i32)>;

    fn offsets_partition(&self, group: &str) -> i32;

    fn coordinator(&self, group: &str) -> i32;

    /// The group as its coordinator holds it now. It is asked for only when a group is loaded or
    /// met in mid-life.
    fn group(&self, group: &str) -> Option<GroupView>;
}
