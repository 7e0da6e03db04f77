//! Pasted text into Kafka frames.
