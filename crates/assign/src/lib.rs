//! Kafka's client assignors and the measures of an assignment.
