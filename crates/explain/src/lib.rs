//! Captures, bytes, logs and tables into an account of a group's rebalances.
