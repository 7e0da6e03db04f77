//! Tests that compare groupscope with Apache Kafka and its clients. They are all in `tests/`.
