//! Kafka messages to and from bytes, with the span of every field.
//!
//! Each message is declared once, in [`messages`]. The declaration yields the type, its encoder and
//! decoder, and a [`schema`] that [`inspect`] walks to label bytes. Typed decoding records no spans.
//!
//! Kafka adds fields over time, so build messages with `..Default::default()`.

#[macro_use]
mod declare;

mod api;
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

pub use api::{ApiKey, Request, Response};
pub use codec::{TaggedField, Uuid};
pub use error::{DecodeError, EncodeError, Flaw};
pub use error_code::ErrorCode;
pub use frame::{Direction, MAX_FRAME_BYTES, RequestFrame, ResponseFrame};
