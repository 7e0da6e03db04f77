//! The tables that Kafka's consumer-groups tool, `rpk` and `kcat -L` print.

mod layout;

pub use layout::{GroupLayout, PartitionRow, TableMember};
