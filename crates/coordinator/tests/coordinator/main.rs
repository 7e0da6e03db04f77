//! The coordinator, driven through its public API. Expected replies are Apache Kafka 4.4's, and
//! error codes are written as the numbers that it sends.

#[macro_use]
mod harness;

mod admin;
mod barrier;
mod client;
mod consumer;
mod delete_groups;
mod delete_offsets;
mod discovery;
mod durability;
mod events;
mod hash_order;
mod join_checks;
mod leave;
mod limits;
mod loading;
mod member_ids;
mod offsets;
mod operator;
mod random;
mod refusals;
mod retention;
mod sessions;
mod settings;
mod static_members;
mod sync;
