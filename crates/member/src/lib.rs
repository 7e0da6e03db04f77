//! A Kafka consumer's side of the group protocol, without I/O.
