//! The Java hashes and orders that decide outcomes in Kafka.
