//! Kafka's group coordinator as a state machine without I/O.
//!
//! Each broker has one [`Coordinator`]. [`Coordinator::handle`] takes the time and one [`Input`],
//! and returns all of its [`Effects`]: replies, records to store, events and the next deadline.

mod batch;
mod classic;
mod cluster;
mod config;
mod consumer;
mod context;
mod coordinator;
mod delete_groups;
mod discovery;
mod io;
mod limits;
mod list_groups;
mod membership;
mod offsets;
mod record;
mod refusal;
mod shape;
mod shard;
mod timers;
mod view;
mod writes;

pub use cluster::{BrokerAddress, Cluster, Topic};
pub use config::{BrokerConfig, SettingError};
pub use coordinator::Coordinator;
pub use io::{Effects, Input, Reply, ReplyToken, StoreError, Write, WriteId};
pub use record::{Record, RecordKey};
pub use refusal::refusal;
pub use view::{GroupView, MemberView};

/// For the page, which fetches KIP-848 and the administrative APIs after its first load.
#[doc(hidden)]
pub fn link_deferred() {
    consumer::link_deferred();
    coordinator::link_deferred();
}
