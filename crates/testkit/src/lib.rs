//! Bare, blocking Kafka and HTTP clients for the server's tests. They panic on a reply that makes
//! no sense, and return an error when the connection fails.

mod client;
pub mod http;
mod member;
pub mod records;
mod workload;

pub use client::Client;
pub use member::Member;
pub use workload::Workload;
