//! Scenarios and the seeded simulator that runs them.
