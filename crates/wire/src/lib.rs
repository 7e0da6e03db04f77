//! Kafka messages to and from bytes, with the span of every field.
