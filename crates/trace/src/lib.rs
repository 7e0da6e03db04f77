//! The trace of a consumer group, and what is derived from it.
