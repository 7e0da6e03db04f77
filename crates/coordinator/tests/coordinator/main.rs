//! The coordinator, driven through its public API. Expected replies are Apache Kafka 4.4's, and
//! error codes are written as the numbers that it sends.

#[macro_use]
mod harness;

mod admin;
mod barrier;
mod client;
mod discovery;
mod events;
mod hash_order;
mod join_checks;
mod leave;
mod loading;
mod member_ids;
mod offsets;
mod random;
mod retention;
mod sessions;
mod settings;
mod static_members;
mod sync;
