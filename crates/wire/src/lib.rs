//! Kafka messages to and from bytes, with the span of every field.
//!
//! Each message is declared once, in [`messages`]. The declaration yields the type, its encoder and
//! decoder, and a [`schema`] that [`inspect`] walks to label bytes. Typed decoding records no spans.
//! The messages that only the native server needs are kept apart, in [`broker`].
//!
//! Kafka adds fields over time, so build messages with `..Default::default()`.

#[macro_use]
mod declare;
#[macro_use]
mod frame_types;
#[macro_use]
mod table;

mod api;
pub mod broker;
mod codec;
pub mod consumer;
mod error;
mod error_code;
mod frame;
pub mod inspect;
pub mod messages;
mod reader;
pub mod schema;
mod writer;

pub use api::{ApiKey, Request, RequestFrame, Response, ResponseFrame};
pub use codec::{TaggedField, Uuid};
pub use error::{DecodeError, EncodeError, Flaw};
pub use error_code::ErrorCode;
pub use frame::{Direction, MAX_FRAME_BYTES, RequestHead};

/// For the page, which fetches the codecs of some APIs after its first load.
#[doc(hidden)]
pub fn link_deferred() {
    api::link_deferred();
    broker::link_deferred();
}
