//! Kafka's group coordinator as a state machine without I/O.
